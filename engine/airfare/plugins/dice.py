"""The exact chances of a function's answers, by following each way that its draws can fall."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import Any, NoReturn, TypeVar

Answer = TypeVar("Answer")


class Dice(Random):
    """It follows choices among a few things, and comparisons of `random()` with a number.

    Any other use of it raises an error.
    """

    def __init__(self, most_ways: int) -> None:
        super().__init__(0)
        self._most_ways = most_ways
        self.way: list[int] = []  # how each draw falls in the call under way

    def ways(self, ask: Callable[[], Answer]) -> Iterator[tuple[Answer, float]]:
        """What `ask` answers for each way, and the chance of that way."""
        self._ways: list[list[int]] = [[]]
        for self.way in self._ways:  # noqa: B020 (it grows as the draws are met)
            self._drawn, self._chance = 0, 1.0
            yield ask(), self._chance

    def fall(self, weights: Sequence[float]) -> int:
        if self._drawn == len(self.way):
            first, *others = (at for at, weight in enumerate(weights) if weight > 0)
            self._ways += [[*self.way, other] for other in others]
            self.way.append(first)
            self._require_few(len(self._ways))
        outcome, self._drawn = self.way[self._drawn], self._drawn + 1
        self._chance *= weights[outcome] / sum(weights)
        return outcome

    def random(self) -> Any:
        self.fall([1])  # which counts as a draw, whatever is done with it
        return _Uniform(self)

    def choices(
        self, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1
    ) -> list[Any]:
        Random(0).choices(population, weights, cum_weights=cum_weights)  # for its checks
        if cum_weights is not None:
            weights = [high - low for low, high in pairwise([0, *cum_weights])]
        weights = [1] * len(population) if weights is None else list(weights)
        return [population[self.fall(weights)] for _ in range(k)]

    def getrandbits(self, k: int) -> NoReturn:
        self.fall([1])
        raise TypeError("its bits cannot be followed")

    def _randbelow(self, count: int) -> int:
        """Behind choice, randrange, randint, sample and shuffle."""
        self.fall([1])
        self._require_few(count)
        return self.fall([1] * count)

    def _require_few(self, ways: int) -> None:
        if ways > self._most_ways:
            raise OverflowError("its draws can fall in too many ways")


class _Uniform:
    """A draw of which only the range is known. Each comparison narrows that."""

    def __init__(self, dice: Dice) -> None:
        self._dice, self._way, self._low, self._high = dice, dice.way, 0.0, 1.0

    def __lt__(self, number: float) -> bool:
        if self._way is not self._dice.way:
            self._dice.fall([1])
            raise TypeError("a draw was kept from an earlier call")
        cut = min(max(float(number), self._low), self._high)
        below = self._dice.fall([cut - self._low, self._high - cut]) == 0
        self._low, self._high = (self._low, cut) if below else (cut, self._high)
        return below

    def __gt__(self, number: float) -> bool:
        return not self < number

    __le__, __ge__ = __lt__, __gt__
