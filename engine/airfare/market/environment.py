"""A market to draw flights from, one segment at a time."""

from typing import NamedTuple, Self

import numpy as np

from engine.airfare.market.attrition import Binomials
from engine.airfare.market.rules import Market, sell
from engine.airfare.market.sampling import cumulative, guide, index, pick
from engine.airfare.schema import MarketScenario
from engine.arrays import Array, Floats, Keys
from engine.jit.compiling import jitable
from engine.jit.streams import Purpose, stream_keys, uniform


class Streams(NamedTuple):
    """Keys of one run's random numbers, the same for every contender."""

    demand: np.uint64
    choices: np.uint64
    opening: np.uint64
    attrition: np.uint64

    @classmethod
    def of(cls, seed: int, run: int) -> Self:
        return cls(*cls.keys_of(seed, range(run, run + 1))[0])

    @staticmethod
    def keys_of(seed: int, runs: range) -> Keys:
        """[run, field]"""
        purposes = (Purpose.CUSTOMERS, Purpose.CHOICES, Purpose.OPENING, Purpose.ATTRITION)
        return np.column_stack([stream_keys(seed, runs, purpose) for purpose in purposes])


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
    def actions(self) -> int:
        return len(self.fares[0])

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
    def actions(self) -> int:
        return self.selling.actions()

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
