"""Reading a log of bookings: which flight each row is of, when, at what fare and how many."""

from typing import NamedTuple

import numpy as np

from engine.airfare.schema import MAX_CAPACITY
from engine.arrays import Flags, Floats, Ints
from engine.fit.options import typed
from engine.fit.reading.log import Log
from engine.fit.reading.names import CANCELLED
from engine.fit.reading.rules import Sold, chosen_columns, mixed_products, read_sold
from engine.fit.reading.sheet import Column, first_few
from engine.formatting import count, plain

MAX_DAYS = 3_649
_MARKET_NAMES = ("market", "store", "location", "property", "hotel")
_ANOTHER_CLASS = 1.15  # fares this many times apart are not one fare that wavers
_ANOTHER_MARKET = 1.25  # nor are ranges of fares this far apart one route or season
_FLIGHTS_A_MARKET = 20  # at least, for its fares to be compared


class Bookings(NamedTuple):
    """The log's rows, flight by flight and in order of time within each."""

    flight: Ints  # from 0, in order of first appearance
    days: Ints  # before departure
    fare: Floats
    sold: Ints  # below zero for cancellations, whose fare is what was paid back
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

    def only(self, kept: Flags | Ints) -> "Bookings":
        return self._replace(**{name: getattr(self, name)[kept] for name in self._fields[:-1]})


def read_bookings(log: Log) -> Bookings:
    _drop_repeats_of_a_trace(log)
    if problem := mixed_products(log):
        raise log.error(*problem)
    if (price := log.find("price")) is None:
        raise log.missing(price="fares")
    days, departure = _timing(log)
    fares, flight = log.amounts(price), _flights(log, departure)
    order = np.lexsort((-days, flight))
    rows = Bookings(flight[order], days[order], fares[order], np.ones_like(days), order, None)
    if departure is not None:
        rows = rows._replace(departure=departure[order[rows.firsts]])
    rows = _with_seats(log, rows, price)
    free = (fares == 0) & (rows.sold[order.argsort()] >= 0)
    log.refuse(price, free, "but a fare must be above zero")
    _refuse_fare_classes(log, rows.only(rows.sold >= 0))
    _refuse_merged_flights(log, rows)
    return _with_cancellations(log, rows)


def mixed_markets(log: Log, rows: Bookings) -> str:
    """Words for a route or season whose whole range of fares lies above another's, if one does."""
    rows = rows.only(rows.sold >= 0)
    firsts, groups = rows.firsts, {}
    ends = [np.log(end.reduceat(rows.fare, firsts)) for end in (np.minimum, np.maximum)]
    for column in sorted([*_flight_columns(log), *log.groupings], key=lambda c: len(c.cells)):
        if column.name not in chosen_columns(log):
            words = (
                f"{column.name}. Fit each alone, as with {_pick_first(log, column)}; or if it "
                f"names the arms of a random test, add {typed('where', column.name + '=*')}"
            )
            groups[words] = column.codes[rows.row[firsts]]
    if rows.departure is not None:
        order = rows.departure[rows.flight[firsts]].argsort().argsort()
        words = "season. Fit each alone, as with --where 'COLUMN>=2026-06-01' on the departure date"
        groups[words] = order // _FLIGHTS_A_MARKET
    for words, codes in groups.items():
        large = (sizes := np.bincount(codes)) >= _FLIGHTS_A_MARKET
        means = np.transpose([np.bincount(codes, end)[large] / sizes[large] for end in ends])
        if ((means[:, np.newaxis] - means).min(axis=2) > np.log(_ANOTHER_MARKET)).any():
            return f"one table cannot suit all these flights, as fares differ by {words}."
    return ""


def _pick_first(log: Log, column: Column) -> str:
    return typed("where", f"{column.name}={log.labels(column)[0][0]}")


def _with_cancellations(log: Log, rows: Bookings) -> Bookings:
    """In a log with a row a day, a column that counts cancellations becomes rows below zero."""
    column = next(filter(None, map(log.called, CANCELLED)), None)
    if column is None or len(rows.each_day) < len(rows.days) or (rows.sold < 0).any():
        return rows
    cancelled = log.counts(column)[rows.row].astype(np.int64)
    # It does not say what was paid back, so each gets the mean fare of earlier sales.
    sums = (each.cumsum() - each for each in (rows.fare * rows.sold, rows.sold))
    paid, sold = (each - each[rows.firsts][rows.flight] for each in sums)
    refund = np.where(sold > 0, paid / sold.clip(1), rows.fare)
    log.notices.append(f"{column.name} counts cancellations, taken as refunded in full.")
    each = np.repeat(np.arange(len(cancelled)), 1 + (cancelled > 0))
    added = np.diff(each, append=-1) == 0  # the first of a row's two copies
    rows = rows.only(each)
    return rows._replace(
        fare=np.where(added, refund[each], rows.fare),
        sold=np.where(added, -cancelled[each], rows.sold),
    )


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
    column = None if by_dates or options.period else log.find("days")
    leaving = log.find("departure")
    if column:
        days = np.floor(log.counts(column, whole=False))
        departure = log.dates(leaving)[0] if leaving else _departure_from_one_date(log, days)
    elif leaving and not options.period and (column := log.find("booking_date")):
        booked_on, departure = log.dates(column, leaving)
        days = departure - booked_on
        log.refuse(column, days < 0, "which is after the departure")
    elif column := log.find("period"):
        periods = log.counts(column)
        days, departure = periods.max() + 1 - periods, log.dates(leaving)[0] if leaving else None
        log.notices.append(
            f"{column.name} counts up, and each is taken as a day. If it counts down to "
            f"departure, add {typed('days', column.name)}."
        )
    else:
        raise log.error(
            "found no column of days before departure, nor the two dates. Say which with --days "
            "COLUMN, or --period COLUMN if time counts up, or with --booking-date COLUMN and "
            "--departure COLUMN.",
            log.column_list,
        )
    log.refuse(column, days > MAX_DAYS, f"which is over {MAX_DAYS:,} days before departure")
    return days.astype(np.int64), departure


def _departure_from_one_date(log: Log, days: Floats) -> Floats | None:
    """A column called just "date" is the departure's if that makes fewer flights of the rows."""
    # The days will do, so doubt about which column is meant is no reason to stop.
    doubtful = not log.options.booking_date and len(log.candidates("booking_date")) > 1
    if doubtful or (column := log.find("booking_date")) is None:
        return None
    [dates], name = log.dates(column), _joined(log, _flight_columns(log), np.zeros(len(log), int))
    flights = {len(np.unique(name * 1e7 + day)): day for day in (dates, dates + days)}
    # A date that gives nearly every row a flight of its own is of something else.
    return flights[min(flights)] if 2 * min(flights) <= len(log) or not name.any() else None


def _flight_columns(log: Log) -> list[Column]:
    text = log.options.flight
    if text and not log.called(text):
        return [log.named(name, "--flight") for name in text.split(",")]
    column = log.find("flight")
    return [column] if column else []


def _joined(log: Log, columns: list[Column], key: Ints) -> Ints:
    """[row]: a number for each combination of `key` and the columns' labels."""
    for column in columns:
        labels, codes = log.labels(column)
        key = np.unique(key * len(labels) + codes, return_inverse=True)[1]
    return key


def _flights(log: Log, departure: Floats | None) -> Ints:
    """[row]: a flight is one name on one day of departure, in one market, under one policy."""
    columns = _flight_columns(log)
    if not columns and departure is None:
        raise log.missing(flight="flights")
    if not columns:
        log.notices.append("No column names the flight, so each day of departure is one flight.")
    for column in columns:
        labels, codes = log.labels(column)
        log.refuse(column, np.equal(labels, "")[codes], "so the row belongs to no flight")
    places = [column for column in log.groupings if column.name.casefold() in _MARKET_NAMES]
    for column in filter(None, [*places, log.called("policy")]):
        if len(labels := log.labels(column)[0]) > 1:
            columns.append(column)
            log.notices.append(
                f"Each {column.name} ({first_few(labels)}) has flights of its own, and the fit "
                f"pools them; {typed('where', column.name + '=NAME')} picks one."
            )
    dates = np.zeros(len(log)) if departure is None else departure
    key = _joined(log, columns, dates.astype(np.int64))
    _, firsts, flight = np.unique(key, return_index=True, return_inverse=True)
    return np.asarray(firsts.argsort().argsort()[flight])


def _refuse_fare_classes(log: Log, rows: Bookings) -> None:
    """A fare that changes within a day moves on. Fares on sale together meet day after day."""
    days = rows.each_day
    low, high = np.minimum.reduceat(rows.fare, days), np.maximum.reduceat(rows.fare, days)
    mixed = np.flatnonzero(high > low)
    this, then = mixed[:-1], mixed[1:]
    apart = np.minimum(high[this], high[then]) / np.maximum(low[this], low[then])
    again = (apart > _ANOTHER_CLASS) & (rows.flight[days[this]] == rows.flight[days[then]])
    if again.sum() < max(3, len(days) / 100):
        return
    day = this[again.argmax()]
    pair = np.flatnonzero(rows.follows & (np.diff(rows.days) == 0) & (np.diff(rows.fare) != 0))
    first, second = rows.row[pair], rows.row[pair + 1]
    parting = [c for c in log.groupings if (c.codes[first] != c.codes[second]).mean() > 0.9]
    column = min(parting, key=lambda column: len(column.cells), default=None)
    pick = _pick_first(log, column) if column else "--where COLUMN=VALUE"
    raise log.error(
        f"fares of {plain(low[day])} and {plain(high[day])} are on sale together (row "
        f"{log.row_numbers[rows.row[days[day]]]:,}, and often after), so the log holds several "
        + (f"fare classes: {column.name} tells them apart." if column else "classes or flights."),
        f"Fit each alone with {pick}, and --capacity for the seats kept for it. If they "
        "are different flights, name them with --flight A,B or --departure COLUMN. If they are one "
        "fare less varying discounts, give the day's full fare with --price.",
    )


def _refuse_merged_flights(log: Log, rows: Bookings) -> None:
    """Single bookings come in uneven numbers; the same number on every day is something else."""
    sizes, flight = np.diff(rows.each_day, append=len(rows.days)), rows.flight[rows.each_day]
    even = (np.diff(sizes)[np.diff(flight) == 0] == 0).all()
    if even and sizes.min() > 1 and len(sizes) >= 2 * len(rows.firsts):
        first, second = log.row_numbers[rows.row[:2]]
        raise log.error(
            f"rows {first:,} and {second:,} are for the same flight and day, and so on throughout.",
            "Tell departures apart with --departure COLUMN or --flight A,B, or pick one cabin "
            "or copy with --where.",
        )


def _seats_sold(log: Log) -> Sold | None:
    """As for offers, but a count may be below zero."""
    text = log.options.sold
    column = log.called(text) if text else log.recognised("sold")
    if column and ((counts := log.numbers(column, counting=True)) < 0).any():
        log.refuse(column, ~np.isfinite(counts), "which is not a count of sales")
        return Sold(column, counts, column.name, not text, False)
    return None if text == "1" and not column else read_sold(log)


def _with_seats(log: Log, rows: Bookings, price: Column) -> Bookings:
    sold = _seats_sold(log)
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
    log.refuse(
        sold.column, abs(sold.counts) > MAX_CAPACITY, f"which is over {MAX_CAPACITY:,} seats"
    )
    rows = rows._replace(sold=sold.counts[rows.row].astype(np.int64))
    if not (rows.sold > 0).any():
        raise log.error(f"there are no sales in {sold.meaning}, so there is no demand to fit.")
    steps = np.diff(rows.sold)[rows.follows]
    if sold.is_guess and (steps > 0).sum() > 5 * len(rows.firsts) and (steps >= 0).all():
        raise log.error(
            f"{sold.column.name} never falls within a flight, so it looks like a running total.",
            f"Name the seats sold in each row with --sold, even if it is {sold.column.name}.",
        )
    log.notices.append(f"Fares are from {price.name} and seats sold from {sold.meaning}.")
    return rows
