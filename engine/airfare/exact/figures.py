"""What revenue managers read of a policy. All of it is exact."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from engine.airfare.exact.flow import Flow, follow
from engine.airfare.market.bands import Plan
from engine.airfare.market.rules import Market
from engine.arrays import Floats, Ints


class Figures(NamedTuple):
    """Means for a flight. Counts of sales are of the booking window alone."""

    load_factor: float  # the share of the seats that fly filled
    empty_seats: float
    turned_away: float  # would have paid the fare, but the flight was at its booking limit
    denied_boardings: float
    average_fare: float  # of a seat sold, before any refund
    seats_sold: float
    cancellations: float
    no_shows: float
    refunds: float  # in money
    denied_costs: float

    @classmethod
    def of(cls, market: Market, plan: Plan, flow: Flow, demand: Floats) -> Self:
        """`demand[segment, action]` is the mean."""
        attrition, counts = market.attrition, np.arange(market.limit + 1.0)
        held, final = flow.occupancy @ counts, flow.occupancy[-1]
        empty = float(final @ attrition.at_departure(np.maximum(market.capacity - counts, 0)))
        offered = np.einsum("sb,sba->sa", plan.bands.totals(flow.occupancy[:-1]), plan.chances)
        sold, paid = float(flow.sold.sum()), flow.sold @ market.fares
        denied = float(final @ market.denied)
        return cls(
            load_factor=1 - empty / market.capacity,
            empty_seats=empty,
            turned_away=max(0.0, float((offered * demand).sum()) - sold),
            denied_boardings=denied,
            average_fare=float(paid.sum()) / sold if sold else math.nan,
            seats_sold=sold,
            cancellations=float(held[:-1] @ attrition.cancel),
            no_shows=float(held[-1]) * (1 - attrition.show_up),
            refunds=float(paid @ (1 - attrition.kept)),
            denied_costs=denied * market.denied_cost,
        )


class BookingCurve(NamedTuple):
    """Bookings held as each segment begins, and at departure."""

    mean: Floats
    sd: Floats
    low: Ints  # the 5th percentile of flights
    median: Ints
    high: Ints  # the 95th

    @classmethod
    def of(cls, occupancy: Floats) -> Self:
        counts, at_most = np.arange(occupancy.shape[1]), occupancy.cumsum(axis=1)
        mean = occupancy @ counts
        variance = (occupancy * (counts - mean[:, np.newaxis]) ** 2).sum(axis=1)
        # The nudge keeps rounding from deciding where a total is just the share.
        quantiles = ((at_most < share - 1e-12).sum(axis=1) for share in (0.05, 0.5, 0.95))
        return cls(mean, np.sqrt(variance), *quantiles)


class Performance(NamedTuple):
    """How flights go under one policy."""

    plan: Plan
    revenue: float
    figures: Figures
    curve: BookingCurve

    @classmethod
    def of(cls, market: Market, plan: Plan, demand: Floats) -> Self:
        flow = follow(market, plan)
        figures, curve = Figures.of(market, plan, flow, demand), BookingCurve.of(flow.occupancy)
        return cls(plan, float(flow.revenues.sum()), figures, curve)

    def as_data(self) -> dict[str, object]:
        return {"figures": self.figures, "booking_curve": self.curve}


class FareRange(NamedTuple):
    """Neighbouring seat counts at which a policy charges the same."""

    segment: int
    fewest: int
    most: int
    chances: Floats  # [action]


def fare_ranges(market: Market, plan: Plan, fewest: int) -> Iterator[FareRange]:
    """From `fewest` bookings up. A full flight has no fare, unless some of them may cancel."""
    for segment, cancel in enumerate(market.attrition.cancel):
        end = market.limit + bool(cancel)
        chances = plan.by_seats(segment).T[fewest:end]
        firsts = np.flatnonzero(np.diff(chances, axis=0, prepend=-1).any(axis=1)).tolist()
        for first, after in zip(firsts, [*firsts[1:], len(chances)], strict=False):
            yield FareRange(segment, fewest + first, fewest + after - 1, chances[first])
