"""Cutting the booking window into segments, and each flight's rows into one sale a segment."""

import re
from typing import NamedTuple

import numpy as np

from engine.airfare.scenario import MAX_SEGMENTS
from engine.arrays import Flags, Floats, Ints
from engine.fit.bookings.rows import MAX_DAYS, Bookings
from engine.fit.bookings.seats import read_seats
from engine.fit.reading.log import Log
from engine.fit.reading.sheet import listing
from engine.formatting import count

FEWEST_FOUND, FEW_DAYS, MOST_FOUND = 4, 12, 60
MAX_FLIGHT_SEGMENTS = 5_000_000
# Where flights with rows sell this many on average, one with no rows is a gap, not a zero.
_TOO_BUSY_FOR_ZERO = 15


class Flights(NamedTuple):
    """Grids are [flight, segment]."""

    capacity: int
    segment_days: list[int]
    booked: Ints  # when the segment began
    fare: Floats
    sold: Ints
    revenue: Floats
    tried: Floats  # the fare of each row that had seats to sell

    @property
    def on_sale(self) -> Flags:
        return self.booked < self.capacity

    @property
    def sold_out(self) -> Flags:
        return self.booked + self.sold >= self.capacity


def whole_numbers(log: Log, text: str, option: str, most: int) -> list[int]:
    parts = re.split(r"[,\s]+", text.strip("[] "))
    if not all(re.fullmatch("[0-9]{1,9}", part) and int(part) <= most for part in parts):
        raise log.error(f"{option} {text} must be whole numbers up to {most:,}, between commas.")
    return [int(part) for part in parts]


def cut_into_segments(log: Log, rows: Bookings) -> Flights:
    capacity, opening = read_seats(log, rows)
    starts = _starts(log, rows)
    shape = (len(opening), len(starts))
    if shape[0] * shape[1] > MAX_FLIGHT_SEGMENTS:
        raise log.error(
            f"{shape[0]:,} flights of {shape[1]} segments pass the limit of "
            f"{MAX_FLIGHT_SEGMENTS:,} in all. Use fewer --segments, or check --flight."
        )
    cell = rows.flight * len(starts) + np.searchsorted(-starts, -rows.days, side="right") - 1

    def totals(values: Floats | Ints | None) -> Floats:
        return np.bincount(cell, values, shape[0] * shape[1]).reshape(shape).astype(float)

    entries, sold = totals(None), totals(rows.sold).astype(np.int64)
    # A segment with no rows keeps the fare before it, or else takes the flight's first.
    known = np.where(entries > 0, np.arange(shape[1]), (entries > 0).argmax(axis=1)[:, np.newaxis])
    fares = totals(rows.fare) / np.maximum(entries, 1)
    flights = Flights(
        capacity,
        (-np.diff(starts, append=0 if rows.days.min() else -1)).tolist(),
        booked=opening[:, np.newaxis] + sold.cumsum(axis=1) - sold,
        fare=np.take_along_axis(fares, np.maximum.accumulate(known, axis=1), axis=1),
        sold=sold,
        revenue=totals(rows.fare * rows.sold),
        tried=rows.fare,
    )
    if mixed := len(np.unique(cell[1:][(np.diff(cell) == 0) & (np.diff(rows.fare) != 0)])):
        log.notices.append(
            f"The fare changes within {mixed:,} of the flights' segments, which count at the mean "
            "fare of their rows. If fares rose because seats sold, that understates their effect."
        )
    return _whole_flights(log, rows, flights, entries, cell)


def _starts(log: Log, rows: Bookings) -> Ints:
    """[segment]: the days before departure at which it begins."""
    days = np.unique(rows.days)[::-1]
    if text := log.options.segments:
        return _chosen_starts(log, text, days)
    a_row_a_segment = (
        len(rows.days) == len(rows.firsts) * len(days) and np.diff(days).min(initial=0) < -1
    )
    if len(days) <= (MAX_SEGMENTS if a_row_a_segment or log.called("evaluator") else FEW_DAYS):
        return days
    places = np.searchsorted(-days, -np.array(_fare_changes(rows)))
    if len(places) > MOST_FOUND:
        places = places[np.linspace(0, len(places), MOST_FOUND, endpoint=False).astype(int)]
    while len(places) < FEWEST_FOUND:  # halve the longest
        lengths = np.diff(places, append=len(days))
        places = np.union1d(places, [(places + lengths // 2)[lengths.argmax()]])
    log.notices.append(
        f"Segments begin where fares change, halved if need be to make {FEWEST_FOUND}; "
        "--segments sets others."
    )
    return days[places]


def _fare_changes(rows: Bookings) -> list[int]:
    """The fewest days such that no flight's fare changes except on one of them.

    A change lies somewhere between two rows. Taking each as late as it can be needs the fewest.
    """
    changed = rows.follows & (np.diff(rows.fare) != 0) & (np.diff(rows.days) != 0)
    last_seen = np.full(MAX_DAYS + 1, MAX_DAYS + 1)
    np.minimum.at(last_seen, rows.days[1:][changed], rows.days[:-1][changed])
    starts = [int(rows.days.max())]
    for day in range(starts[0] - 1, -1, -1):
        if last_seen[day] <= starts[-1]:
            starts.append(day)
    return starts


def _chosen_starts(log: Log, text: str, days: Ints) -> Ints:
    lengths = whole_numbers(log, text, "--segments", MAX_DAYS + 1)
    last_day = min(1, int(days[-1]))
    most, window = min(len(days), MAX_SEGMENTS), days[0] + 1 - last_day
    if len(lengths) == 1 and 1 <= lengths[0] <= most:
        return days.take(np.arange(lengths[0]) * len(days) // lengths[0])
    if not (1 < len(lengths) <= most and min(lengths) > 0 and sum(lengths) >= window):
        raise log.error(
            f"--segments {text} must be a number from 1 to {most}, or the days in each segment, "
            f"adding up to at least the {window:,} that the log covers."
        )
    starts = np.cumsum(lengths[::-1])[::-1] - 1 + last_day
    if len(np.unique(np.searchsorted(-starts, -days, side="right"))) < len(starts):
        raise log.error(f"--segments {text} makes a segment in which the log has no rows.")
    return np.asarray(starts)


def _whole_flights(
    log: Log, rows: Bookings, flights: Flights, entries: Floats, cell: Ints
) -> Flights:
    """Without the flights that the log covers only in part, whose gaps would pass for no demand."""
    silent = (entries == 0) & flights.on_sale
    busy = flights.sold.sum(axis=0) >= _TOO_BUSY_FOR_ZERO * (entries > 0).sum(axis=0)
    partial = (silent & (busy | (rows.sold == 0).any())).any(axis=1)
    if rows.departure is not None:
        dates = rows.departure[rows.flight] - rows.days
        late, early = np.quantile(rows.days, [0.05, 0.95])
        partial |= rows.departure - early < dates.min()
        partial |= (rows.departure - late > dates.max()) & ~flights.sold_out[:, -1]
    counted = ~partial[rows.flight] & flights.on_sale.ravel()[cell]
    if not rows.sold[counted].any():
        raise log.error(
            "no flight with sales is logged from opening to departure. Check --flight, export a "
            "longer period, or use fewer --segments."
        )
    if partial.any():
        numbers = log.row_numbers[rows.row[rows.firsts[partial]]].tolist()
        log.notices.append(
            f"Set aside {count(len(numbers), 'flight')} ({partial[rows.flight].sum():,} rows) "
            f"that the log covers only in part, beginning at row {listing(numbers, 5)}."
        )
    if guessed := int(silent[~partial].sum()):
        log.notices.append(
            f"{guessed:,} of the flights' {silent[~partial].size:,} segments have no row, and "
            "count as no sales at the flight's last known fare, which blurs the effect of fares. "
            "Rows with 0 sold would avoid the guess."
        )
    flights = flights._replace(tried=rows.fare[counted])
    grids = ("booked", "fare", "sold", "revenue")
    return flights._replace(**{name: getattr(flights, name)[~partial] for name in grids})
