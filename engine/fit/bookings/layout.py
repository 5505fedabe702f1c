"""The rows, columns and entries of a fare table: segments of time, bands of seats, and fares."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.airfare.market.bands import Bands
from engine.airfare.scenario import STATE
from engine.airfare.schema import MAX_BANDS, MAX_SEGMENTS
from engine.arrays import Floats, Ints
from engine.experiment.statistics import significant
from engine.fit.bookings.flights import Flights
from engine.fit.bookings.rows import MAX_DAYS
from engine.fit.reading.log import Log
from engine.formatting import plain

_FEWEST_SEGMENTS, _SEGMENTS_IF_DAILY = 4, 8
_BANDS, _PARTS_OF_A_BAND = 5, 3
_MOST_FARES, _FARES_OF_MANY = 20, 12


class Layout(NamedTuple):
    starts: Ints  # [segment]: its first step
    segment_days: list[int]
    periods: Ints  # the steps from which customers may respond to fares in a new way
    states: Bands  # for TD and Monte Carlo values
    bands: Bands  # for fares
    fares: Floats
    base_fare: float

    def nearest(self, fares: Floats) -> Ints:
        return _nearest(self.fares, fares)


def choose_layout(log: Log, flights: Flights) -> Layout:
    starts = periods = _natural_starts(flights)
    lengths = np.add.reduceat(flights.lengths, starts).tolist()
    if text := log.options.segments:
        starts, lengths = _chosen_segments(log, text, flights)
    lowest, capacity = _lowest_seats(log, flights, starts), flights.capacity
    parts = 1 if log.options.bands else _PARTS_OF_A_BAND
    places = np.arange(len(lowest) * parts) / parts
    finer = np.interp(places, range(len(lowest) + 1), [*lowest, capacity]).astype(int)
    bands = Bands.of(lowest, capacity), Bands.of(np.unique(finer)[:MAX_BANDS].tolist(), capacity)
    return Layout(starts, lengths, periods, *bands, *_fares(log, flights))


def _whole_numbers(log: Log, text: str, option: str, most: int) -> list[int]:
    parts = re.split(r"[,\s]+", text.strip("[] "))
    if not all(re.fullmatch("[0-9]{1,9}", part) and int(part) <= most for part in parts):
        raise log.error(f"{option} {text} must be whole numbers up to {most:,}, between commas.")
    return [int(part) for part in parts]


def _natural_starts(flights: Flights) -> Ints:
    """Where fares change, then where sales and fares shift most, until there are enough."""
    scheduled, seen = flights.repricings is not None, ~np.isnan(flights.fare)
    starts = {0} if flights.repricings is None else set(flights.repricings[:MAX_SEGMENTS].tolist())
    sold, steps = flights.sold.sum(axis=0) + 1, len(flights.days)
    pace = np.log(sold / (flights.on_sale.sum(axis=0) + 1) / flights.lengths)
    fare = np.log(np.where(seen, flights.fare, 1)).sum(axis=0) / seen.sum(axis=0).clip(1)
    # The last of these halves a stretch in which nothing else shifts.
    signs = np.array([pace, fare, sold.cumsum() / sold.sum()])

    def scatter(first: int, end: int) -> float:
        part, weight = signs[:, first:end], sold[first:end] * seen[:, first:end].any(axis=0) + 1e-9
        return float(((part.T - part @ weight / weight.sum()) ** 2).sum(axis=1) @ weight)

    while len(starts) < min(steps, _FEWEST_SEGMENTS if scheduled else _SEGMENTS_IF_DAILY):
        splits = (
            (scatter(first, step) + scatter(step, end) - scatter(first, end), step)
            for first, end in pairwise([*sorted(starts), steps])
            for step in range(first + 1, end)
        )
        starts.add(min(splits)[1])
    return np.array(sorted(starts))


def _chosen_segments(log: Log, text: str, flights: Flights) -> tuple[Ints, list[int]]:
    lengths, days = _whole_numbers(log, text, "--segments", MAX_DAYS + 1), flights.days
    most, window = min(len(days), MAX_SEGMENTS), int(flights.lengths.sum())
    if len(lengths) == 1 and 1 <= lengths[0] <= most:
        starts = np.arange(lengths[0]) * len(days) // lengths[0]
        return starts, np.add.reduceat(flights.lengths, starts).tolist()
    if not (1 < len(lengths) <= most and min(lengths) > 0 and sum(lengths) >= window):
        raise log.error(
            f"--segments {text} must be a number from 1 to {most}, or the days in each segment, "
            f"adding up to at least the {window:,} that the log covers."
        )
    starts = np.searchsorted(-days, -(np.cumsum(lengths[::-1])[::-1] - (days[-1] == 0)))
    if (np.diff(starts, append=len(days)) == 0).any():
        raise log.error(f"--segments {text} makes a segment in which the log has no rows.")
    return starts, lengths


def _lowest_seats(log: Log, flights: Flights, starts: Ints) -> list[int]:
    fewest, capacity = int(flights.booked[:, starts].min()), flights.capacity
    if text := log.options.bands:
        lowest = _whole_numbers(log, text, "--bands", capacity)
        if len(lowest) > MAX_BANDS:
            raise log.error(f"--bands gives {len(lowest):,} bands; the limit is {MAX_BANDS:,}.")
        if lowest != sorted(set(lowest)) or lowest[0] > fewest:
            raise log.error(f"--bands {text} must rise, from {fewest} or fewer seats.")
        return lowest
    state, booked = log.called("state"), log.find("booked")
    found = [STATE.fullmatch(str(cell)) for cell in state.cells] if state else []
    if state and booked and log.called("evaluator") and all(found):
        # A trace names each row's band, which shows where the bands begin.
        band = np.array([int(name[2]) for name in found if name])[state.codes]
        seats = log.counts(booked)
        return sorted({fewest, *(int(seats[band == each].min()) for each in np.unique(band))})
    return sorted({fewest + (capacity - fewest) * i // _BANDS for i in range(_BANDS)})


def _nearest(listed: Floats, fares: Floats) -> Ints:
    return np.searchsorted(np.sqrt(listed[1:] * listed[:-1]), fares)


def _fares(log: Log, flights: Flights) -> tuple[Floats, float]:
    """The fares to choose among, all of them from the log, and the one most often logged."""
    price = log.find("price")
    assert price is not None
    logged = significant(flights.fare[flights.on_sale & ~np.isnan(flights.fare)], 7)
    # On a day when the fare changed, the flight has a mean that nobody paid.
    paid = np.isin(logged, significant(log.amounts(price), 7))
    logged = logged[paid] if paid.any() else logged
    fares, times = np.unique(logged, return_counts=True)
    if len(fares) < 2:
        raise log.error(
            f"only one fare was tried, {plain(fares[0])}, so the log cannot say how demand changes "
            "with the fare.",
            "To find out, move a random third of flights about 15% up or down for a season.",
        )
    base = float(fares[times.argmax()])
    if fares[-1] > 1_000 * base or fares[0] < base / 1_000:
        raise log.error(
            f"fares run from {plain(fares[0])} to {plain(fares[-1])}, over 1,000 times apart. Mend "
            "the odd ones, or leave them out with --where."
        )
    if len(fares) > _MOST_FARES:  # k-medians, so that common fares stay as they are
        logged, rare = np.sort(logged), len(logged) // 200
        fares = np.geomspace(logged[rare], logged[-1 - rare], _FARES_OF_MANY)
        for _ in range(5):
            _, firsts, sizes = np.unique(
                _nearest(fares, logged), return_index=True, return_counts=True
            )
            fares = logged[firsts + sizes // 2]
        base = float(fares[sizes.argmax()])
    if adjustment := log.called("adjustment"):
        # A trace gives each fare's percent above its scenario's base fare.
        bases = 100 * log.amounts(price) / (100 + log.numbers(adjustment)).clip(1e-6, 1e6)
        if np.allclose(bases, bases[0], rtol=1e-6, atol=0):
            base = float(significant(bases, 10)[0])
    return fares, base
