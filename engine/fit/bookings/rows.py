"""Reading a log of bookings: which flight each row is of, when, at what fare and how many."""

from typing import NamedTuple

import numpy as np

from engine.airfare.scenario import MAX_CAPACITY
from engine.arrays import Flags, Floats, Ints
from engine.fit.reading.log import Log
from engine.fit.reading.rules import mixed_products, read_sold
from engine.fit.reading.sheet import Column, listing
from engine.formatting import count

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
    def each_day(self) -> Ints:
        """Where each flight's rows of each day begin."""
        return np.flatnonzero(np.append(True, ~self.follows | (np.diff(self.days) != 0)))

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
    rows = Bookings(flight[order], days[order], fares[order], np.ones_like(days), order, None)
    if departure is not None:
        rows = rows._replace(departure=departure[order[rows.firsts]])
    _refuse_merged_flights(log, rows)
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


def _refuse_merged_flights(log: Log, rows: Bookings) -> None:
    """Single bookings come in uneven numbers; the same number on every day is something else."""
    sizes, flight = np.diff(rows.each_day, append=len(rows.days)), rows.flight[rows.each_day]
    even = (np.diff(sizes)[np.diff(flight) == 0] == 0).all()
    if even and sizes.min() > 1 and len(sizes) >= 3 * len(rows.firsts):
        first, second = log.row_numbers[rows.row[:2]]
        raise log.error(
            f"rows {first:,} and {second:,} are for the same flight and day, and so on throughout.",
            "Tell departures apart with --departure COLUMN or --flight COLUMN, or pick one cabin "
            "or copy with --where.",
        )


def _with_seats(log: Log, rows: Bookings, price: Column) -> Bookings:
    sold = None if log.options.sold == "1" and not log.called("1") else read_sold(log)
    if sold is None:
        if len(rows.each_day) == len(rows.days) and not log.options.sold:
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
