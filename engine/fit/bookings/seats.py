"""How many seats the flights of a log had, and how many were booked when each opened."""

import numpy as np

from engine.airfare.schema import MAX_CAPACITY
from engine.arrays import Floats, Ints
from engine.fit.bookings.rows import Bookings
from engine.fit.reading.log import Log
from engine.formatting import count, plain


def read_seats(log: Log, rows: Bookings) -> tuple[int, Ints]:
    """The capacity, and [flight] the seats booked before its first row."""
    booked, seats = _running(log, rows, "booked", 1), _stated_capacity(log, rows)
    if booked is None and (left := _running(log, rows, "seats_left", -1)) is not None:
        seats = np.full(len(left), left.max()) if seats is None else seats
        booked = seats - left
    if booked is None:
        booked = np.zeros(len(rows.firsts))
    running = rows.sold.cumsum()
    held = (booked - (running - rows.sold)[rows.firsts])[rows.flight] + running
    # A day's rows may come in any order, so only the count at its end is sure.
    nightly = np.append(rows.each_day[1:], len(held)) - 1
    firsts = np.searchsorted(nightly, rows.firsts)
    most = np.maximum(np.maximum.reduceat(held[nightly], firsts), booked)
    if (short := (held[nightly] < 0) & (booked >= 0)[rows.flight[nightly]]).any():
        raise log.error(
            f"row {log.row_numbers[rows.row[nightly[short.argmax()]]]:,}: this flight cancels "
            "more seats than it has sold.",
            "If flights do not open empty, give their running count with --booked COLUMN.",
        )
    if seats is None:
        seats = np.full(len(most), most.max())
        log.notices.append(
            f"The capacity is taken as {plain(most.max())} seats, which "
            f"{count(int((most == seats).sum()), 'flight')} reached and none passed. If there "
            "are more seats, give --capacity: it changes the results."
        )
    if not 1 <= (capacity := seats.max()) <= MAX_CAPACITY or capacity % 1:
        raise log.error(
            f"the capacity comes to {plain(capacity)}; it must be a whole number from 1 to "
            f"{MAX_CAPACITY:,}. Check --capacity, and that --flight tells departures apart."
        )
    if (over := (most > seats) | (booked < 0)).any():
        flight = over.argmax()
        raise log.error(
            f"row {log.row_numbers[rows.row[rows.firsts[flight]]]:,}: this flight holds more than "
            f"its capacity of {plain(seats[flight])} seats.",
            "Give --capacity with any overbooking, and check that --flight and --departure tell "
            "departures apart and that no row is repeated.",
        )
    if seats.min() < capacity:
        log.notices.append(
            f"Aircraft have {plain(seats.min())} to {plain(capacity)} seats. The scenario has the "
            "largest, and counts the seats that a smaller one lacks as booked from the start."
        )
    return int(capacity), (booked + capacity - seats).astype(np.int64)


def _stated_capacity(log: Log, rows: Bookings) -> Floats | None:
    if (capacity := log.number_for("capacity")) is not None:
        return np.full(len(rows.firsts), capacity)
    if column := log.find("capacity"):
        return np.maximum.reduceat(log.counts(column)[rows.row], rows.firsts)
    return None


def _running(log: Log, rows: Bookings, role: str, direction: int) -> Floats | None:
    """[flight]: where a count starts that each sale moves in this direction."""
    if (column := log.find(role)) is None:
        return None
    running, moves = log.counts(column)[rows.row], direction * rows.sold
    each_day = rows.each_day
    # Bookings of one day may come in any order, so compare the counts day by day.
    earliest = np.minimum if direction > 0 else np.maximum
    same_flight = np.diff(rows.flight[each_day]) == 0
    for before in (running, running - moves):  # it may include the row's own sale
        for daily in (earliest.reduceat(before, each_day), before[each_day]):
            adds_up = np.diff(daily) == np.add.reduceat(moves, each_day)[:-1]
            if adds_up[same_flight].all() and before.min() >= 0:
                return np.asarray(daily[np.append(True, ~same_flight)])
    raise log.error(
        f"{column.name} does not follow the seats sold from row to row.",
        "Check that no row of a flight is missing or repeated, or rename that column to ignore it.",
    )
