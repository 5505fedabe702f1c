"""Bookings that come to nothing. Each cancels, or fails to turn up, independently of the rest."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from engine.airfare.schema import MarketScenario
from engine.arrays import Floats, Ints
from engine.jit.compiling import jitable

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A chance this small is lost in rounding.
LOST = 1e-17


def reach(bookings: int, chance: float) -> int:
    """A binomial count further than this from its mean is rarer than a float can tell."""
    return min(bookings, int(8.5 * math.sqrt(bookings * chance * (1 - chance))) + 15)


@dataclass(frozen=True)
class Attrition:
    limit: int
    cancel: Floats  # [segment]: the chance for each booking held as it begins
    refund: float  # the share of its fare that a cancelled booking gets back
    show_up: float

    @classmethod
    def of(cls, scenario: MarketScenario) -> Self:
        refund = scenario.cancellations.refund if scenario.cancellations else 0.0
        show_up = scenario.overbooking.show_up if scenario.overbooking else 1.0
        return cls(scenario.booking_limit, scenario.cancel_chances, refund, show_up)

    @cached_property
    def kept(self) -> Floats:
        """[segment]: the share of a fare sold then that the airline can expect to keep.

        Charging each sale its expected refund leaves expected revenue as it is, and spares the
        state from remembering what each booking paid.
        """
        survives = np.append(np.cumprod(1 - self.cancel[:0:-1])[::-1], 1)
        kept: Floats = 1 - self.refund * (1 - survives)
        return kept

    @cached_property
    def staying(self) -> "list[csr_array | None]":
        """[segment][held, still held]: the chance of that outcome. None if nobody cancels."""
        tables = {c: _survivors(self.limit, 1 - c) for c in set(self.cancel.tolist()) if c}
        return [tables.get(chance) for chance in self.cancel.tolist()]

    @cached_property
    def showing(self) -> "csr_array | None":
        """[held, passengers who turn up]. None if all do."""
        return _survivors(self.limit, self.show_up) if self.show_up < 1 else None

    def at_departure(self, by_passengers: Floats) -> Floats:
        """[held]: the mean of `by_passengers` over how many turn up."""
        return by_passengers if self.showing is None else self.showing @ by_passengers


class Binomials(NamedTuple):
    """Draws how many of n bookings are lost at a stage, searching outward from the mean."""

    chances: Floats  # [stage]
    exactly: Floats  # [stage, n]: the chance that the mean, rounded down, are lost
    at_most: Floats  # [stage, n]: that no more are

    @classmethod
    def of(cls, chances: Floats, limit: int) -> Self:
        from scipy.special import bdtr

        n, p = np.arange(limit + 1 if chances.any() else 0), chances[:, np.newaxis]
        lost = (n * p).astype(np.int64)
        return cls(chances, _binomial(lost, n, p), bdtr(lost, n, p))

    @jitable
    def draw(self, stage: int, n: int, u: float) -> int:
        """The quantile u, so that flights with more bookings lose no fewer."""
        chance = self.chances[stage]
        lost = int(n * chance)
        if chance == 0 or chance == 1:
            return lost
        odds, exactly, at_most = (
            chance / (1 - chance),
            self.exactly[stage, n],
            self.at_most[stage, n],
        )
        while at_most <= u and lost < n and exactly > LOST:
            exactly *= odds * (n - lost) / (lost + 1)
            lost, at_most = lost + 1, at_most + exactly
        while at_most - exactly > u and lost > 0 and exactly > LOST:
            lost, at_most = lost - 1, at_most - exactly
            exactly *= (lost + 1) / (odds * (n - lost))
        return lost


def _binomial(k: Ints, n: Ints, chance: float | Floats) -> Floats:
    from scipy.special import gammaln, xlog1py, xlogy

    log_factorial = gammaln(np.arange(n.max(initial=0) + 1) + 1)
    ways = log_factorial[n] - log_factorial[k] - log_factorial[n - k]
    chances: Floats = np.exp(ways + xlogy(k, chance) + xlog1py(n - k, -chance))
    return chances


def _survivors(limit: int, chance: float) -> "csr_array":
    """[n, k]: the chance that k of n bookings survive, if each does with `chance`."""
    from scipy.sparse import csr_array

    held, far = np.arange(limit + 1), reach(limit, chance)
    k = (held * chance).astype(np.int64)[:, np.newaxis] + np.arange(-far, far + 2)
    n = held[:, np.newaxis]
    possible = (k >= 0) & (k <= n)
    chances = _binomial(k * possible, n, chance) * possible
    chances /= chances.sum(axis=1, keepdims=True)
    likely = chances > LOST
    starts = np.append(0, likely.sum(axis=1).cumsum()).astype(np.int32)
    return csr_array((chances[likely], k[likely].astype(np.int32), starts), (limit + 1, limit + 1))
