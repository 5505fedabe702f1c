"""Where a policy's flights go, exactly: the chances of every seat count, carried forward."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.airfare.market.attrition import LOST
from engine.airfare.market.bands import Plan
from engine.airfare.market.rules import Market
from engine.arrays import Floats
from engine.jit.compiling import kernel

# Adds to its last argument the convolution of each row of the first with that of the second.
Convolution = Callable[[Floats, Floats, Floats], None]


def convolve(selling: Floats, demand: Floats, total: Floats) -> None:
    for action in np.flatnonzero(selling.any(axis=1)):
        total += np.convolve(selling[action], demand[action])


@kernel
def convolve_compiled(selling: Floats, demand: Floats, total: Floats) -> None:
    """For a study, which asks thousands of times. A single run does without a compiler."""
    for action in range(len(selling)):
        row = demand[action]
        for seats, chance in enumerate(selling[action]):
            if chance > LOST:
                landing = total[seats:]
                for wanted in range(len(row)):
                    landing[wanted] += chance * row[wanted]


class Moved(NamedTuple):
    mass: Floats  # [seats booked], one segment later
    sold: Floats  # [action]: seats
    revenue: float


class Flow(NamedTuple):
    occupancy: Floats  # [segment, seats booked]: the chance as it begins, then at the end
    sold: Floats  # [segment, action]: seats, on average
    revenues: Floats  # [segment]


def move(
    market: Market,
    plan: Plan,
    segment: int,
    mass: Floats,
    least: float = 0,
    convolution: Convolution = convolve,
) -> Moved:
    """One segment for `mass`, spread over seat counts, less its tails of at most `least`."""
    likely = (mass > least).nonzero()[0]
    seats = slice(int(likely[0]), int(likely[-1]) + 1)
    selling = plan.by_seats(segment, seats) * mass[seats]
    if (staying := market.attrition.staying[segment]) is not None:
        selling = staying.left_of(selling, seats)
        seats = slice(int(selling.any(axis=0).argmax()), seats.stop)
        selling = selling[:, seats].copy()
    sold = np.vecdot(selling, market.expected_sales(segment, seats))

    demand, limit = market.demand[segment], market.limit
    wanted = np.zeros(limit + demand.shape[1])  # bookings plus demand
    reached = wanted[seats.start : seats.stop + demand.shape[1] - 1]
    convolution(selling, demand, reached)
    wanted[limit] = wanted[limit:].sum()
    mass, revenue = wanted[: limit + 1], sold @ market.net_fares[segment]
    if market.costs_denials(segment):
        revenue -= market.denied_cost * (mass @ market.denied)
    return Moved(mass, sold, revenue)


def follow(
    market: Market,
    plan: Plan,
    least: float = LOST,
    convolution: Convolution = convolve,
    pause: Callable[[], None] = lambda: None,
) -> Flow:
    """From opening to departure. Only the values of rare states need a `least` of 0."""
    occupancy = np.empty((market.segments + 1, market.limit + 1))
    sold, revenues = np.empty(market.net_fares.shape), np.empty(market.segments)
    occupancy[0] = market.opening
    for segment in range(market.segments):
        moved = move(market, plan, segment, occupancy[segment], least, convolution)
        occupancy[segment + 1], sold[segment], revenues[segment] = moved
        pause()
    return Flow(occupancy, sold, revenues)
