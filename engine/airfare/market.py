"""The market's rules: what an agent may see, what a fare sells, and what that earns.

A Market holds them as chances, for dynamic programming. An Environment draws from those.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from engine.airfare.attrition import Attrition, Binomials
from engine.airfare.demand import demand_at_most
from engine.airfare.sampling import cumulative, guide, index, pick
from engine.airfare.schema import MarketScenario, Policy, cell_mix
from engine.arrays import Array, Floats, Ints
from engine.jit.compiling import jitable
from engine.jit.streams import Purpose, stream_keys, uniform
from engine.storage.trace import Column, Columns, Layout

NOT_KEPT = np.zeros(0, "<u2")


@jitable
def sell(booked: Any, demand: Any, fare: Any, limit: int) -> tuple[Any, Any, Any]:
    """For a flight or an array of them: seats sold, bookings then held, and what that earns."""
    sold = np.minimum(demand, limit - booked)
    return sold, booked + sold, sold * fare


class Sales(NamedTuple):
    """The market's columns of a trace. The last two are empty if no booking can be lost."""

    booked: Array  # when the segment began
    action: Array
    sold: Array
    reward: Floats
    cancelled: Array = NOT_KEPT
    no_shows: Array = NOT_KEPT  # in a flight's last row

    @staticmethod
    def layout(scenario: MarketScenario) -> Layout:
        seats = Column("<u2", low=0, high=scenario.booking_limit)
        action = Column("u1", low=0, high=len(scenario.adjustments) - 1)
        layout = {"booked": seats, "action": action, "sold": seats, "reward": Column("<f8", low=0)}
        losses = {"reward": Column("<f8"), "cancelled": seats, "no_shows": seats}
        return layout | losses if scenario.loses_bookings else layout

    @classmethod
    def of(cls, columns: Columns) -> Self:
        return cls(*(columns.get(field, NOT_KEPT) for field in cls._fields))

    @jitable
    def held(self, rows: int | slice) -> Any:
        """The bookings held once those rows' segments were sold."""
        held = self.booked[rows] + self.sold[rows]
        return held - self.cancelled[rows] if len(self.cancelled) else held

    def showed(self, rows: int | slice) -> Any:
        """The passengers who turned up, for rows that end a flight."""
        return self.held(rows) - self.no_shows[rows] if len(self.no_shows) else self.held(rows)


@dataclass(frozen=True)
class Market:
    """In each segment the fare is set, then bookings cancel, then seats sell up to the limit.

    The last segment's reward bears the cost of the passengers left behind at departure.
    """

    capacity: int
    discount: float
    fares: Floats  # [action]
    opening: Floats  # [seats booked]: the chance that a flight opens with that many
    at_most: Floats  # [segment, action, d]: the chance that demand is at most d
    attrition: Attrition
    denied_cost: float

    @classmethod
    def of(cls, scenario: MarketScenario) -> Self:
        opening = np.zeros(scenario.booking_limit + 1)
        for start in scenario.start:
            fewest, most = start.booked
            opening[fewest : most + 1] += start.weight / (most + 1 - fewest)
        return cls(
            scenario.capacity,
            scenario.discount,
            scenario.fares,
            opening / opening.sum(),
            demand_at_most(scenario),
            Attrition.of(scenario),
            scenario.denied_cost,
        )

    def in_base_fares(self, scenario: MarketScenario) -> Self:
        cost = self.denied_cost / scenario.base_fare
        return replace(self, fares=scenario.relative_fares, denied_cost=cost)

    @property
    def segments(self) -> int:
        return len(self.at_most)

    @property
    def limit(self) -> int:
        """The most bookings that a flight may hold."""
        return self.attrition.limit

    @property
    def fewest_possible(self) -> int:
        """No flight ever holds fewer bookings."""
        return 0 if self.attrition.cancel.any() else int(self.opening.nonzero()[0][0])

    @cached_property
    def demand(self) -> Floats:
        """[segment, action, d]: the chance that demand is exactly d."""
        chances = self.at_most.copy()
        chances[..., 1:] -= self.at_most[..., :-1]
        return chances

    @cached_property
    def net_fares(self) -> Floats:
        """[segment, action]: a fare, less the refund to be expected on it."""
        return np.outer(self.attrition.kept, self.fares)

    @cached_property
    def sales(self) -> Floats:
        """[segment, action, room]: E[min(demand, room)]. More room sells no more."""
        more_than = 1 - self.at_most
        sales: Floats = more_than.cumsum(axis=-1) - more_than
        return sales

    @cached_property
    def denied(self) -> Floats:
        """[bookings held at departure]: how many passengers are left behind, on average."""
        excess = np.maximum(np.arange(self.limit + 1.0) - self.capacity, 0)
        return self.attrition.at_departure(excess)

    def expected_sales(self, segment: int, seats: slice = slice(None)) -> Floats:
        """[action, bookings held once any have cancelled]"""
        sales: Floats = self.sales[segment].take(self._room[seats], axis=1)
        return sales

    @cached_property
    def _room(self) -> Ints:
        """[bookings held]: the seats left, as far as demand reaches."""
        return np.arange(self.limit, -1, -1).clip(max=self.at_most.shape[2] - 1)

    def costs_denials(self, segment: int) -> bool:
        return segment == self.segments - 1 and self.limit > self.capacity


class Streams(NamedTuple):
    """Keys of one run's random numbers, the same for every contender."""

    demand: np.uint64
    choices: np.uint64
    opening: np.uint64
    attrition: np.uint64

    @classmethod
    def of(cls, seed: int, run: int) -> Self:
        purposes = (Purpose.CUSTOMERS, Purpose.CHOICES, Purpose.OPENING, Purpose.ATTRITION)
        return cls(*(stream_keys(seed, range(run, run + 1), purpose)[0] for purpose in purposes))


class Environment(NamedTuple):
    """A market to draw from, compiled or not. It keeps no state: step t has its own draws."""

    limit: int
    fares: Floats  # [segment, action], less expected refunds
    relative_fares: Floats
    opening_at_most: Floats
    opening_guide: Array
    demand_at_most: Floats
    demand_guide: Array

    @classmethod
    def of(cls, market: Market, scenario: MarketScenario) -> "Environment | LosingEnvironment":
        opening, demand = cumulative(market.opening), market.at_most
        tables = (opening, guide(opening), demand, guide(demand))
        relative, attrition = market.in_base_fares(scenario), market.attrition
        selling = cls(market.limit, market.net_fares, relative.net_fares, *tables)
        if not scenario.loses_bookings:
            return selling
        losses = Binomials.of(np.append(attrition.cancel, 1 - attrition.show_up), market.limit)
        costs = (market.denied_cost, relative.denied_cost)
        return LosingEnvironment(selling, losses, market.capacity, *costs)

    @jitable
    def reset(self, streams: Streams, t: int) -> int:
        """The seats booked as a flight opens."""
        return pick(self.opening_at_most, self.opening_guide, uniform(streams.opening, t))

    @jitable
    def step(
        self, streams: Streams, t: int, segment: int, booked: int, action: int
    ) -> tuple[int, int, float, float, int]:
        """Seats sold, bookings then held, the reward in money and in base fares, and no-shows.

        The one draw is a quantile of demand, so all fares meet the same shock.
        """
        u = uniform(streams.demand, t)
        demand = pick(self.demand_at_most[segment, action], self.demand_guide[segment, action], u)
        sold, held, revenue = sell(booked, demand, self.fares[segment, action], self.limit)
        return index(sold), index(held), revenue, sold * self.relative_fares[segment, action], 0


class LosingEnvironment(NamedTuple):
    """The same, where bookings cancel and passengers stay away or are left behind."""

    selling: Environment
    losses: Binomials  # a stage for each segment, and one for departure
    capacity: int
    denied_cost: float
    relative_denied_cost: float

    @jitable
    def reset(self, streams: Streams, t: int) -> int:
        return self.selling.reset(streams, t)

    @jitable
    def step(
        self, streams: Streams, t: int, segment: int, booked: int, action: int
    ) -> tuple[int, int, float, float, int]:
        staying = booked - self.losses.draw(segment, booked, uniform(streams.attrition, 2 * t))
        sold, held, revenue, reward, no_shows = self.selling.step(
            streams, t, segment, staying, action
        )
        if segment == len(self.selling.fares) - 1:
            no_shows = self.losses.draw(segment + 1, held, uniform(streams.attrition, 2 * t + 1))
            denied = max(held - no_shows - self.capacity, 0)
            revenue -= denied * self.denied_cost
            reward -= denied * self.relative_denied_cost
        return sold, held, revenue, reward, no_shows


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
