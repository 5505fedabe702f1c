"""The market's rules: what an agent may see, what a fare sells, and what that earns.

A Market holds them as chances, for dynamic programming. An Environment draws from those.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from engine.airfare.sampling import cumulative, guide, index, pick
from engine.airfare.schema import MarketScenario, NormalDemand, Policy, cell_mix
from engine.arrays import Array, Floats, Ints
from engine.jit.compiling import jitable
from engine.jit.streams import Purpose, stream_keys, uniform
from engine.storage.trace import Column, Columns, Layout

# Demand this many standard deviations above its mean is rarer than a float can tell.
REACH = 8.5


@jitable
def held_after(booked: Any, sold: Any) -> Any:
    """The transition, for a count or an array of them."""
    return booked + sold


@jitable
def sell(booked: Any, demand: Any, fare: Any, limit: int) -> tuple[Any, Any, Any]:
    """One segment, for a flight or an array of them: seats sold, bookings then held, reward."""
    sold = np.minimum(demand, limit - booked)
    return sold, held_after(booked, sold), sold * fare


class Sales(NamedTuple):
    """The market's columns of a trace."""

    booked: Array  # when the segment began
    action: Array
    sold: Array
    reward: Floats

    @staticmethod
    def layout(scenario: MarketScenario) -> Layout:
        seats = Column("<u2", low=0, high=scenario.booking_limit)
        action = Column("u1", low=0, high=len(scenario.adjustments) - 1)
        return {"booked": seats, "action": action, "sold": seats, "reward": Column("<f8", low=0)}

    @classmethod
    def of(cls, columns: Columns) -> Self:
        return cls(*(columns[field] for field in cls._fields))

    @jitable
    def held(self, rows: int | slice) -> Any:
        """The bookings held once those rows' segments were sold."""
        return held_after(self.booked[rows], self.sold[rows])


@dataclass(frozen=True)
class Market:
    capacity: int
    discount: float
    fares: Floats  # [action]
    opening: Floats  # [seats booked]: the chance that a flight opens with that many
    at_most: Floats  # [segment, action, d]: the chance that demand is at most d

    @classmethod
    def of(cls, scenario: MarketScenario) -> Self:
        opening = np.zeros(scenario.capacity + 1)
        for start in scenario.start:
            fewest, most = start.booked
            opening[fewest : most + 1] += start.weight / (most + 1 - fewest)
        fares, at_most = scenario.fares, _demand_distribution(scenario)
        return cls(scenario.capacity, scenario.discount, fares, opening / opening.sum(), at_most)

    @property
    def segments(self) -> int:
        return len(self.at_most)

    @cached_property
    def demand(self) -> Floats:
        """[segment, action, d]: the chance that demand is exactly d."""
        chances = self.at_most.copy()
        chances[..., 1:] -= self.at_most[..., :-1]
        return chances

    @cached_property
    def rewards(self) -> Floats:
        """[segment, action, room]: fare × E[min(demand, room)]. More room earns no more."""
        more_than = 1 - self.at_most
        rewards: Floats = self.fares[:, np.newaxis] * (more_than.cumsum(axis=-1) - more_than)
        return rewards


class Streams(NamedTuple):
    """Keys of one run's random numbers, the same for every contender."""

    demand: np.uint64
    choices: np.uint64
    opening: np.uint64

    @classmethod
    def of(cls, seed: int, run: int) -> Self:
        purposes = (Purpose.CUSTOMERS, Purpose.CHOICES, Purpose.OPENING)
        return cls(*(stream_keys(seed, range(run, run + 1), purpose)[0] for purpose in purposes))


class Environment(NamedTuple):
    """A market to draw from, compiled or not. It keeps no state: step t has its own draws."""

    capacity: int
    fares: Floats
    relative_fares: Floats
    opening_at_most: Floats
    opening_guide: Array
    demand_at_most: Floats
    demand_guide: Array

    @classmethod
    def of(cls, market: Market, relative_fares: Floats) -> Self:
        opening, demand = cumulative(market.opening), market.at_most
        tables = (opening, guide(opening), demand, guide(demand))
        return cls(market.capacity, market.fares, relative_fares, *tables)

    @jitable
    def reset(self, streams: Streams, t: int) -> int:
        """The seats booked as a flight opens."""
        return pick(self.opening_at_most, self.opening_guide, uniform(streams.opening, t))

    @jitable
    def step(
        self, streams: Streams, t: int, segment: int, booked: int, action: int
    ) -> tuple[int, int, float, float]:
        """Seats sold, bookings then held, and the reward in money and in base fares.

        The one draw is a quantile of demand, so all fares meet the same shock.
        """
        u = uniform(streams.demand, t)
        demand = pick(self.demand_at_most[segment, action], self.demand_guide[segment, action], u)
        sold, held, revenue = sell(booked, demand, self.fares[action], self.capacity)
        _, _, reward = sell(booked, demand, self.relative_fares[action], self.capacity)
        return index(sold), index(held), revenue, reward


@dataclass(frozen=True)
class Bands:
    """A grouping of seat counts: all that a table sees of them."""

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
    def of(cls, policy: Policy, scenario: MarketScenario) -> Self:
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


def _demand_distribution(scenario: MarketScenario) -> Floats:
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
