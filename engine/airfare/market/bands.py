"""Seat counts in bands, and a policy as a table over them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine.airfare.market.sampling import cumulative
from engine.airfare.schema import MarketScenario, Policy, cell_mix
from engine.arrays import Floats, Ints


@dataclass(frozen=True)
class Bands:
    """A grouping of seat counts: all that a table sees of them.

    Cancellations can take a flight below the first band, and it then counts as in that band.
    """

    lowest: Ints  # [band]
    of_seats: Ints  # [seats booked]: its band

    @classmethod
    def of(cls, lowest: list[int], limit: int) -> Self:
        above = np.searchsorted(lowest, np.arange(limit + 1), side="right")
        return cls(np.array(lowest), np.maximum(above - 1, 0))

    @classmethod
    def each_count(cls, limit: int) -> Self:
        return cls(np.arange(limit + 1), np.arange(limit + 1))

    def __len__(self) -> int:
        return len(self.lowest)

    @property
    def ends(self) -> Ints:
        """One past each band's highest seat count."""
        return np.append(self.lowest[1:], len(self.of_seats))

    @cached_property
    def starts(self) -> Ints:
        """The lowest seat count that counts as in each band."""
        return np.append(0, self.lowest[1:])

    @cached_property
    def evenly(self) -> Floats:
        """[seats booked]: weights that are equal over each band's own counts."""
        return np.where(np.arange(len(self.of_seats)) < self.lowest[0], 0.0, 1.0)

    def totals(self, per_seat_count: Floats) -> Floats:
        """Sums within each band, along the last axis."""
        return np.add.reduceat(per_seat_count, self.starts, axis=-1)

    def means(self, per_seat_count: Floats) -> Floats:
        """The same, averaged over each band's own counts."""
        means: Floats = self.totals(per_seat_count * self.evenly) / (self.ends - self.lowest)
        return means


@dataclass(frozen=True)
class Plan:
    """A policy as an array."""

    bands: Bands
    chances: Floats  # [segment, band, action]

    @classmethod
    def of(cls, policy: Policy, scenario: MarketScenario) -> Self:
        bands = Bands.of(policy.bands or scenario.bands, scenario.booking_limit)
        action = {percent: index for index, percent in enumerate(scenario.adjustments)}
        chances = np.zeros((scenario.segments, len(bands), len(action)))
        for segment, row in enumerate(policy.table):
            for band, cell in enumerate(row):
                for percent, chance in cell_mix(cell):
                    chances[segment, band, action[percent]] += chance
        return cls(bands, chances)

    @classmethod
    def certain(cls, bands: Bands, actions: Ints, choices: int) -> Self:
        """The plan that always takes `actions[segment, band]`."""
        return cls(bands, (actions[..., np.newaxis] == np.arange(choices)).astype(float))

    @cached_property
    def at_most(self) -> Floats:
        return cumulative(self.chances)

    @cached_property
    def first_actions(self) -> Ints:
        """[segment, band]: the first action that has a chance."""
        first: Ints = (self.chances > 0).argmax(axis=2)
        return first

    def by_seats(self, segment: int, seats: slice = slice(None)) -> Floats:
        """[action, seats booked]: the chance of each action."""
        chances: Floats = self.chances[segment].T.take(self.bands.of_seats[seats], axis=1)
        return chances
