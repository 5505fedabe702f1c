"""Reading a log of bookings: which flight each row is of, when, at what fare and how many."""

from typing import NamedTuple

import numpy as np

from engine.airfare.scenario import MAX_CAPACITY
from engine.arrays import Flags, Floats, Ints
from engine.figures import count
from engine.fit.log import Log
from engine.fit.rules import mixed_products, read_sold
from engine.fit.sheet import Column, listing

MAX_DAYS = 3_649


class Bookings(NamedTuple):
    """The log's rows, flight by flight and in order of time within each."""

    flight: Ints  # from 0, in order of first appearance
    days: Ints  # before departure
    fare: Floats
    sold: Ints
    row: Ints  # its place in the log
    departure: Floats | None  # [flight]: the day number, when the log has dates

    @property
    def firsts(self) -> Ints:
        """[flight]: where its rows begin."""
        return np.flatnonzero(np.diff(self.flight, prepend=-1))

    @property
    def follows(self) -> Flags:
        """[row, but the first]: whether it is of the same flight as the row before."""
        return np.equal(self.flight[1:], self.flight[:-1])

    @property
    def totals(self) -> Ints:
        return np.add.reduceat(self.sold, self.firsts)


def read_bookings(log: Log) -> Bookings:
    _drop_repeats_of_a_trace(log)
    if problem := mixed_products(log):
        raise log.error(*problem)
    if (price := log.find("price")) is None:
        raise log.missing(price="fares")
    days, departure = _timing(log)
    fares, flight = log.amounts(price), _flights(log, departure)
    log.refuse(price, fares == 0, "but a fare must be above zero")
    order = np.lexsort((-days, flight))
    rows = Bookings(flight[order], days[order], fares[order], days[order] * 0 + 1, order, None)
    if departure is not None:
        rows = rows._replace(departure=departure[order[rows.firsts]])
    return _with_seats(log, rows, price)


def _drop_repeats_of_a_trace(log: Log) -> None:
    """pricelab trace writes each sale once for each evaluator."""
    evaluator, policy = log.called("evaluator"), log.called("policy")
    if evaluator is None:
        return
    owner = policy.codes if policy else np.zeros(len(log), int)
    firsts = np.unique(owner, return_index=True)[1]
    kept = evaluator.codes == evaluator.codes[firsts][owner]
    if not kept.all():
        repeats = count(int((~kept).sum()), "row")
        log.notices.append(f"Set aside {repeats} that repeat a sale for another evaluator.")
        log.keep(kept)


def _timing(log: Log) -> tuple[Ints, Floats | None]:
    """[row]: days before departure, and the day of departure if it can be told."""
    options = log.options
    by_dates = options.booking_date and options.departure and not options.days
    column, leaving = None if by_dates else log.find("days"), log.find("departure")
    if column:
        days = np.floor(log.counts(column, whole=False))
        departure = log.dates(leaving)[0] if leaving else _departure_from_one_date(log, days)
    elif leaving and (column := log.find("booking_date")):
        booked_on, departure = log.dates(column, leaving)
        days = departure - booked_on
        log.refuse(column, days < 0, "which is after the departure")
    else:
        raise log.error(
            "found no column of days before departure, nor the two dates. Say which with --days "
            "COLUMN, or with --booking-date COLUMN and --departure COLUMN.",
            log.column_list,
        )
    log.refuse(column, days > MAX_DAYS, f"which is over {MAX_DAYS:,} days before departure")
    return days.astype(np.int64), departure


def _departure_from_one_date(log: Log, days: Floats) -> Floats | None:
    """A column called just "date" is the departure's if that makes fewer flights of the rows."""
    if (column := log.find("booking_date")) is None:
        return None
    [dates], flight = log.dates(column), log.find("flight")
    name = flight.codes * 1e7 if flight else 0.0
    return min(dates + days, dates, key=lambda day: len(np.unique(name + day)))


def _flights(log: Log, departure: Floats | None) -> Ints:
    """[row]: a flight is one name on one day of departure, under one policy."""
    name, policy = log.find("flight"), log.called("policy")
    if name is None and departure is None:
        raise log.missing(flight="flights")
    key = np.zeros(len(log), np.int64) if departure is None else departure.astype(np.int64)
    if name:
        labels, codes = log.labels(name)
        log.refuse(name, np.equal(labels, "")[codes], "so the row belongs to no flight")
        key = key * len(labels) + codes
    else:
        log.notices.append("No column names the flight, so each day of departure is one flight.")
    if policy and len(policy.cells) > 1:
        labels, codes = log.labels(policy)
        key = np.unique(key, return_inverse=True)[1] * len(labels) + codes
        log.notices.append(
            f"The logged policy pools {listing(labels)}; --where {policy.name}=NAME picks one."
        )
    _, firsts, places = np.unique(key, return_index=True, return_inverse=True)
    return np.asarray(firsts.argsort().argsort()[places])


def _with_seats(log: Log, rows: Bookings, price: Column) -> Bookings:
    same_day = rows.follows & (np.diff(rows.days) == 0)
    sold = None if log.options.sold == "1" and not log.called("1") else read_sold(log)
    if sold is None:
        if not same_day.any() and not log.options.sold:
            raise log.error(
                "found no column of seats sold. Say which with --sold COLUMN, or add --sold 1 if "
                "each row is one seat.",
                log.column_list,
            )
        log.notices.append(f"Fares are from {price.name}; each row is taken as one seat sold.")
        return rows
    log.refuse(sold.column, sold.counts % 1 > 0, "which is not a whole number of seats")
    log.refuse(sold.column, sold.counts > MAX_CAPACITY, f"which is above {MAX_CAPACITY:,}")
    rows = rows._replace(sold=sold.counts[rows.row].astype(np.int64))
    if not rows.sold.any():
        raise log.error(f"there are no sales in {sold.meaning}, so there is no demand to fit.")
    steps = np.diff(rows.sold)[rows.follows]
    if sold.is_guess and (steps > 0).sum() > 5 * len(rows.firsts) and (steps >= 0).all():
        raise log.error(
            f"{sold.column.name} never falls within a flight, so it looks like a running total.",
            f"Name the seats sold in each row with --sold, even if it is {sold.column.name}.",
        )
    log.notices.append(f"Fares are from {price.name} and seats sold from {sold.meaning}.")
    return rows


def read_opening(log: Log, rows: Bookings) -> Ints:
    """[flight]: seats booked before its first row, from a running count if there is one."""
    if column := log.find("booked"):
        running = log.numbers(column, counting=True)[rows.row]
        for before in (running, running - rows.sold):  # it may include the row's own sale
            adds_up = np.diff(before)[rows.follows] == rows.sold[:-1][rows.follows]
            if adds_up.all() and np.isin(before, np.arange(MAX_CAPACITY + 1)).all():
                return before[rows.firsts].astype(np.int64)
        raise log.error(
            f"{column.name} is not a running count of the seats sold in each flight's rows.",
            "Check that no row of a flight is missing or repeated, or rename that column.",
        )
    return np.zeros(len(rows.firsts), np.int64)


def read_capacity(log: Log, rows: Bookings, final: Ints) -> int:
    """The seats on the aircraft, given each flight's seats booked at the end."""
    text, fullest = log.options.capacity, int(final.max())
    if text and text[0].isdigit() and not log.called(text):
        capacity = log.typed_number(text, "--capacity")
    elif column := log.find("capacity"):
        seats = log.counts(column)
        capacity = seats[0]
        advice = f"Fit one size of aircraft at a time, with --where '{column.name}={capacity:g}'."
        log.refuse(column, seats != capacity, f"but the first flight has {capacity:g}", advice)
    else:
        capacity = fullest
        log.notices.append(
            f"The capacity is taken as {fullest:,} seats, which "
            f"{count(int((final == fullest).sum()), 'flight')} reached and none passed. If there "
            "are more seats, give --capacity: it changes the results."
        )
    if not 1 <= capacity <= MAX_CAPACITY or capacity % 1:
        raise log.error(
            f"the capacity comes to {capacity:,.12g}; it must be a whole number from 1 to "
            f"{MAX_CAPACITY:,}. Check --capacity, and that --flight tells departures apart."
        )
    if fullest > capacity:
        row = log.row_numbers[rows.row[rows.firsts[final.argmax()]]]
        raise log.error(
            f"row {row:,}: this flight books {fullest:,} seats, but the capacity is {capacity:g}.",
            "Give --capacity with any overbooking, and check that --flight and --departure tell "
            "departures apart and that no row is repeated.",
        )
    return int(capacity)
