"""The airline's own policy as the log shows it: its states, its fares and what they were worth."""

from typing import Any

import numpy as np

from engine.airfare.evaluators.monte_carlo import MonteCarlo
from engine.airfare.evaluators.td0 import Td0
from engine.airfare.market import Bands, Sales
from engine.airfare.scenario import MAX_BANDS, STATE
from engine.airfare.simulation import learn_from
from engine.arrays import Floats, Ints
from engine.config.messages import spell
from engine.fit.bookings.segments import Flights, whole_numbers
from engine.fit.reading.log import Log

_BANDS, _START_RANGES = 5, 10


def choose_bands(log: Log, flights: Flights) -> Bands:
    fewest, capacity = int(flights.booked.min()), flights.capacity
    state, booked = log.called("state"), log.find("booked")
    if text := log.options.bands:
        lowest = whole_numbers(log, text, "--bands", capacity)[:MAX_BANDS]
        if lowest != sorted(set(lowest)) or lowest[0] > fewest:
            raise log.error(f"--bands {text} must rise, from {fewest} or fewer seats.")
    elif (
        state
        and booked
        and log.called("evaluator")
        and all(found := [STATE.fullmatch(str(cell)) for cell in state.cells])
    ):
        # A trace names each row's band, which shows where the bands begin.
        band = np.array([int(name[2]) for name in found if name])[state.codes]
        seats = log.counts(booked)
        lowest = sorted({fewest, *(int(seats[band == each].min()) for each in np.unique(band))})
    else:
        lowest = sorted({fewest + (capacity - fewest) * i // _BANDS for i in range(_BANDS)})
    return Bands.of(lowest, capacity)


def opening_ranges(flights: Flights, bands: Bands) -> list[dict[str, Any]]:
    """A scenario's `start`: narrow ranges of seats booked, weighted by their flights."""
    opening = flights.booked[:, 0]
    part = (opening - opening.min()) * _START_RANGES // (np.ptp(opening) + 1)
    part = part + bands.of_seats[opening] * _START_RANGES
    groups = (opening[part == each] for each in np.unique(part))
    return [{"booked": [int(g.min()), int(g.max())], "weight": len(g)} for g in groups]


def policy_table(
    flights: Flights, actions: Ints, bands: Bands, percents: Floats
) -> list[list[float | dict[str, float]]]:
    """How often each fare was set in each state. Unvisited states take a neighbour's usual."""
    times = np.zeros((actions.shape[1], len(bands), len(percents)))
    # The fare of a full flight means nothing, so it counts only where there is no other.
    state = (np.arange(actions.shape[1]), bands.of_seats[flights.booked])
    np.add.at(times, (*state, actions), np.where(flights.on_sale, 1, 1e-12))
    table = []
    for segment in times:
        visited = np.flatnonzero(segment.any(axis=1))
        closest = visited[abs(np.arange(len(bands))[:, np.newaxis] - visited).argmin(axis=1)]
        usual = percents[segment[closest].argmax(axis=1)].tolist()
        table.append([_mix(*pair, percents) for pair in zip(segment, usual, strict=True)])
    return table


def _mix(times: Floats, usual: float, percents: Floats) -> float | dict[str, float]:
    # Rounding the running total keeps the shares adding up to 1.
    shares = np.diff(np.round(1000 * times.cumsum() / (times.sum() or 1)), prepend=0) / 1000
    mix = {spell(float(percents[i])): float(shares[i]) for i in np.flatnonzero(shares)}
    return mix if len(mix) > 1 else usual


def learned_values(flights: Flights, actions: Ints, bands: Bands) -> tuple[Floats, Floats]:
    """[segment, band] by TD(0) and by Monte Carlo, undiscounted; NaN where never visited."""
    # The types of a trace's columns, so that the code compiled for those serves here too.
    booked, sold = (grid.ravel().astype(np.uint16) for grid in (flights.booked, flights.sold))
    sales = Sales(booked, actions.ravel().astype(np.uint8), sold, flights.revenue.ravel())
    td, mc = (learn_from(rule, sales, actions.shape[1], bands) for rule in (Td0(), MonteCarlo()))
    return td, mc
