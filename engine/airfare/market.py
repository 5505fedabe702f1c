"""An airfare scenario as arrays, shared by the simulation and the exact solver."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine.airfare.scenario import AirfareScenario, NormalDemand, Policy, cell_mix
from engine.arrays import Floats, Ints

# Demand this many standard deviations above its mean is rarer than a float can tell.
REACH = 8.5


@dataclass(frozen=True)
class Market:
    capacity: int
    discount: float
    fares: Floats  # [action]
    opening: Floats  # [seats booked]: the chance that a flight opens with that many
    at_most: Floats  # [segment, action, d]: the chance that demand is at most d

    @classmethod
    def of(cls, scenario: AirfareScenario) -> Self:
        opening = np.zeros(scenario.capacity + 1)
        for start in scenario.start:
            fewest, most = start.booked
            opening[fewest : most + 1] += start.weight / (most + 1 - fewest)
        fares = np.array([scenario.fare(adjustment) for adjustment in scenario.adjustments])
        at_most = _demand_distribution(scenario)
        return cls(scenario.capacity, scenario.discount, fares, opening / opening.sum(), at_most)

    @property
    def segments(self) -> int:
        return len(self.at_most)

    def demand_chances(self, segment: int | slice) -> Floats:
        """[action, d]: the chance that demand is exactly d."""
        at_most = self.at_most[segment]
        chances: Floats = at_most.copy()
        chances[..., 1:] -= at_most[..., :-1]
        return chances

    def expected_sales(self, segment: int | slice) -> Floats:
        """[action, room]: E[min(demand, room)]. More room than the table has sells no more."""
        more_than = 1 - self.at_most[segment]
        sales: Floats = more_than.cumsum(axis=-1) - more_than
        return sales


@dataclass(frozen=True)
class Bands:
    """A grouping of seat counts."""

    lowest: Ints  # [band]
    of_seats: Ints  # [seats booked]: its band

    @classmethod
    def of(cls, lowest: list[int], capacity: int) -> Self:
        above = np.searchsorted(lowest, np.arange(capacity + 1), side="right")
        return cls(np.array(lowest), np.maximum(above - 1, 0))

    def __len__(self) -> int:
        return len(self.lowest)

    @property
    def ends(self) -> Ints:
        """One past each band's highest seat count."""
        return np.append(self.lowest[1:], len(self.of_seats))

    def totals(self, per_seat_count: Floats) -> Floats:
        """Sums within each band, along the last axis."""
        return np.add.reduceat(per_seat_count, self.lowest, axis=-1)


@dataclass(frozen=True)
class Plan:
    """A policy as an array."""

    bands: Bands
    chances: Floats  # [segment, band, action]

    @classmethod
    def of(cls, policy: Policy, scenario: AirfareScenario) -> Self:
        bands = Bands.of(policy.bands or scenario.bands, scenario.capacity)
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

    def by_seats(self, segment: int) -> Floats:
        """[action, seats booked]: the chance of each action."""
        chances: Floats = self.chances[segment, self.bands.of_seats].T
        return chances


def cumulative(chances: Floats) -> Floats:
    """Running totals along the last axis that end at exactly 1."""
    totals = chances.cumsum(axis=-1)
    at_most: Floats = totals / totals[..., -1:]
    return at_most


def _demand_distribution(scenario: AirfareScenario) -> Floats:
    """The table stops at the capacity, or where demand runs out; its last entry is the rest."""
    from scipy.special import ndtr, pdtr

    demand, percents = scenario.demand, np.array(scenario.adjustments)[:, np.newaxis]
    if isinstance(demand, NormalDemand):
        mean = np.reshape(demand.mean, (-1, 1, 1)) + demand.mean_per_percent * percents
        sd = np.reshape(demand.sd, (-1, 1, 1)) + demand.sd_per_percent * percents
        counts = np.arange(np.clip(int((mean + REACH * sd).max()) + 1, 1, scenario.capacity) + 1)
        # Rounding down makes "at most d" mean "below d + 1". The nudge keeps a whole-numbered
        # mean whole when the sd is zero.
        at_most: Floats = ndtr((counts + 1 - mean - 1e-9 * (sd < 1e-9)) / np.maximum(sd, 1e-15))
    else:
        mean = np.array(demand.mean)[..., np.newaxis]
        most = mean.max() + REACH * np.sqrt(mean.max()) + 15  # Poisson's tail is the longer
        at_most = pdtr(np.arange(min(int(most), scenario.capacity) + 1), mean)
    at_most[..., -1] = 1
    return at_most
