"""Learning what states are worth from the sales that were seen.

Both methods make the update V(s) += α (r + γ future − V(s)). They differ in the future: TD(0)
takes the next state's value, and Monte Carlo the return that really followed (Sutton and Barto,
2018, sections 6.1 and 5.1).
"""

import math
from typing import NamedTuple

from engine.airfare.flights import Sales, following, index
from engine.airfare.step_sizes import Pace, step_size
from engine.arrays import Floats, Ints
from engine.jit.compiling import jitable, kernel


class Estimate(NamedTuple):
    band_of: Ints  # [seats booked]
    opening: Floats  # [band]: the chance that a flight opens in it
    discount: float
    values: Floats  # [segment, band]
    visits: Ints  # [segment, band]
    all_visits: Ints  # one entry, which TD keeps


class Updates(NamedTuple):
    """Columns of a trace. A row with no update has a step size of 0."""

    before: Floats
    future: Floats
    alpha: Floats
    after: Floats
    flight_value: Floats


class Schedule(NamedTuple):
    pace: Pace
    count_all: bool
    learned_segments: int


@kernel
def td0(
    estimate: Estimate, schedule: Schedule, sales: Sales, updates: Updates, start: int, stop: int
) -> None:
    """Learn from rows start to stop − 1, of which row 0 begins a flight."""
    values, segments = estimate.values, len(estimate.values)
    segment, value = index(start % segments), flight_value(estimate)
    for row in range(index(start), stop):
        band = index(estimate.band_of[sales.booked[row]])
        if segment < schedule.learned_segments:
            next_band = index(estimate.band_of[sales.booked[row] + sales.sold[row]])
            future = values[segment + 1, next_band] if segment + 1 < segments else 0.0
            n = estimate.all_visits[0] if schedule.count_all else estimate.visits[segment, band]
            alpha = step_size(schedule.pace, index(n))
            update(estimate, updates, row, segment, band, sales.reward[row], future, alpha)
            estimate.all_visits[0] += 1
        if segment == 0:
            value = flight_value(estimate)
        updates.flight_value[row] = value
        segment = following(segment, segments)


@kernel
def monte_carlo(estimate: Estimate, sales: Sales, updates: Updates, start: int, stop: int) -> None:
    """At each departure, average in the returns. A flight meets no state twice, so every visit
    is a first visit."""
    segments, value = len(estimate.values), flight_value(estimate)
    upcoming = start % segments
    for last in range(start, stop):
        upcoming = following(upcoming, segments)
        if upcoming == 0:
            future = 0.0
            for segment in range(segments - 1, -1, -1):
                row = last - (segments - 1) + segment
                band = estimate.band_of[sales.booked[row]]
                alpha = 1 / (1 + estimate.visits[segment, band])
                update(estimate, updates, row, segment, band, sales.reward[row], future, alpha)
                future = sales.reward[row] + estimate.discount * future
            value = flight_value(estimate)
        updates.flight_value[last] = value


@jitable
def update(
    estimate: Estimate,
    updates: Updates,
    row: int,
    segment: int,
    band: int,
    reward: float,
    future: float,
    alpha: float,
) -> None:
    before = estimate.values[segment, band]
    after = before + alpha * (reward + estimate.discount * future - before)
    estimate.values[segment, band] = after
    estimate.visits[segment, band] += 1
    updates.before[row], updates.future[row] = before, future
    updates.alpha[row], updates.after[row] = alpha, after


@jitable
def flight_value(estimate: Estimate) -> float:
    """The opening states' values, weighted by their chances; unvisited states have none."""
    total = weight = 0.0
    for band in range(len(estimate.opening)):
        if estimate.visits[0, band]:
            total += estimate.opening[band] * estimate.values[0, band]
            weight += estimate.opening[band]
    return total / weight if weight else math.nan
