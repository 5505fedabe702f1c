"""The market's rules, as chances: what a fare sells, and what that earns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from engine.airfare.market.attrition import Attrition
from engine.airfare.market.demand import demand_at_most
from engine.airfare.schema import MarketScenario
from engine.arrays import Floats, Ints
from engine.jit.compiling import jitable


@jitable
def sell(booked: Any, demand: Any, fare: Any, limit: int) -> tuple[Any, Any, Any]:
    """For a flight or an array of them: seats sold, bookings then held, and what that earns."""
    sold = np.minimum(demand, limit - booked)
    return sold, booked + sold, sold * fare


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
