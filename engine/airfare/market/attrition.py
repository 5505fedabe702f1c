"""Bookings that come to nothing. Each cancels, or fails to turn up, independently of the rest."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from engine.airfare.market.distributions import binomial
from engine.airfare.schema import MarketScenario
from engine.arrays import Floats
from engine.jit.compiling import jitable

# A chance this small is lost in rounding.
LOST = 1e-17
BLOCK = 64  # counts of bookings


def reach(bookings: int, chance: float) -> int:
    """A binomial count further than this from its mean is rarer than a float can tell."""
    return min(bookings, int(8.5 * math.sqrt(bookings * chance * (1 - chance))) + 15)


class Survivors:
    """The chance that k of n bookings survive, if each does with `chance`.

    Only a band of that table matters, so it is kept in blocks: some n, their likely k, and [n, k].
    """

    def __init__(self, limit: int, chance: float) -> None:
        self._blocks: list[tuple[slice, slice, Floats]] = []
        for first in range(0, limit + 1, BLOCK):
            last = min(first + BLOCK - 1, limit)
            far = reach(last, chance)
            n = np.arange(first, last + 1)[:, np.newaxis]
            k = np.arange(
                max(0, int(first * chance) - far), min(last, int(last * chance) + far) + 1
            )
            chances = binomial(np.minimum(k, n), n, chance) * (k <= n)
            chances /= chances.sum(axis=1, keepdims=True)
            chances[chances <= LOST] = 0
            self._blocks.append((slice(first, last + 1), slice(k[0], k[-1] + 1), chances))

    def mean_of(self, values: Floats) -> Floats:
        """[..., n]: the mean of `values[..., k]`."""
        return np.concatenate([values[..., k] @ chances.T for _, k, chances in self._blocks], -1)

    def left_of(self, mass: Floats, held: slice) -> Floats:
        """[row, k]: where `mass[row, n]` goes, which covers the counts `held`."""
        blocks = self._blocks[held.start // BLOCK : -(-held.stop // BLOCK)]
        before, after = np.zeros((2, len(mass), blocks[-1][0].stop))
        before[:, held] = mass
        for n, k, chances in blocks:
            after[:, k] += before[:, n] @ chances
        left: Floats = after[:, : held.stop]
        return left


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
    def staying(self) -> list[Survivors | None]:
        """[segment]: of the bookings held as it begins. None if nobody cancels."""
        tables = {c: Survivors(self.limit, 1 - c) for c in set(self.cancel.tolist()) if c}
        return [tables.get(chance) for chance in self.cancel.tolist()]

    @cached_property
    def showing(self) -> Survivors | None:
        """The passengers who turn up. None if all do."""
        return Survivors(self.limit, self.show_up) if self.show_up < 1 else None

    def at_departure(self, by_passengers: Floats) -> Floats:
        """[held]: the mean of `by_passengers` over how many turn up."""
        return by_passengers if self.showing is None else self.showing.mean_of(by_passengers)


class Binomials(NamedTuple):
    """Draws how many of n bookings are lost at a stage, searching outward from the mean."""

    chances: Floats  # [stage]
    exactly: Floats  # [stage, n]: the chance that the mean, rounded down, are lost
    at_most: Floats  # [stage, n]: that no more are

    @classmethod
    def of(cls, chances: Floats, limit: int) -> Self:
        n, p = np.arange(limit + 1 if chances.any() else 0), chances[:, np.newaxis]
        lost = (n * p).astype(np.int64)
        exactly = binomial(lost, n, p)
        # One more booking may be lost, which passes the mean; and the mean may go up by one.
        changes = np.diff(lost) * exactly[:, 1:] - p * exactly[:, :-1]
        return cls(chances, exactly, np.hstack([exactly[:, :1], changes]).cumsum(axis=1))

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
