"""A log's rows as a grid of flights by steps. A step is a day on which any flight has a row."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.fit.bookings.rows import Bookings
from engine.fit.bookings.seats import read_seats
from engine.fit.reading.log import Log
from engine.fit.reading.sheet import first_few
from engine.formatting import count

MAX_CELLS = 5_000_000
MOST_REPRICINGS = 12  # with more days on which fares change, they may change on any day
_TOO_BUSY_FOR_ZERO = 15  # where rows sell this many on average, a missing row is not a zero
_TOO_LONG_A_SILENCE = 12  # minus the log of its chance


@dataclass(frozen=True)
class Flights:
    """Grids are [flight, step]. In a step the fare is set, then some cancel, then others buy."""

    capacity: int
    days: Ints  # [step]: before departure, as it begins
    repricings: Ints | None  # the only steps at which fares change, if they keep to a schedule
    departure: Floats | None  # [flight]
    booked: Ints  # as the step began
    fare: Floats  # NaN where there is no row
    sold: Ints
    cancelled: Ints
    refunded: Floats
    paid: Floats

    def __len__(self) -> int:
        return len(self.sold)

    @property
    def lengths(self) -> Ints:
        """[step]: its days."""
        return -np.diff(self.days, append=0 if self.days[-1] else -1)

    @cached_property
    def revenue(self) -> Floats:
        """Less refunds. Bookings held at opening earned nothing in the log, and so cost nothing."""
        stay = 1 - self.cancelled / np.maximum(self.booked, self.cancelled).clip(1)
        first = self.booked[:, :1] * np.insert(stay[:, :-1], 0, 1, axis=1).cumprod(axis=1)
        return np.asarray(self.paid - self.refunded * (1 - first / self.booked.clip(1)))

    @property
    def on_sale(self) -> Flags:
        return self.booked - self.cancelled < self.capacity

    @property
    def sold_out(self) -> Flags:
        return self.booked - self.cancelled + self.sold >= self.capacity

    def imputed_fares(self) -> list[Floats]:
        """The fares on days without a row: the cheapest that they can have been, and the dearest.

        The first row at a new fare always has a sale, so any single guess would favour some fares.
        """
        fare = self._by_rule() if self.repricings is None else self.fare
        before, after = _filled(fare), _filled(fare[:, ::-1])[:, ::-1]
        cheap, dear = np.fmin(before, after), np.fmax(before, after)
        stretches = [] if self.repricings is None else [*self.repricings, len(self.days)]
        for steps in starmap(slice, pairwise(stretches)):
            # On a schedule any row gives the fare. With none, it may be any other flight's.
            seen = fare[:, steps]
            for imputation, end in ((cheap, np.fmin), (dear, np.fmax)):
                for guess in (end.reduce(seen, None), end.reduce(seen, 1, keepdims=True), seen):
                    imputation[:, steps] = np.where(np.isnan(guess), imputation[:, steps], guess)
        return [cheap, dear] if (cheap != dear)[self.on_sale].any() else [cheap]

    def _by_rule(self) -> Floats:
        """If the day and the seats booked always fix the fare, other flights fill the gaps."""
        key = self.booked * len(self.days) + np.arange(len(self.days))
        state, seen = np.unique(key, return_inverse=True)[1], ~np.isnan(self.fare)
        rule = np.full(state.max() + 1, np.nan)
        rule[state[seen]] = self.fare[seen]
        repeats = seen.sum() - np.isfinite(rule).sum()
        exceptions = (abs(rule[state] / self.fare - 1) > 1e-6).sum()
        holds = repeats >= 100 and exceptions < repeats / 100
        return np.where(seen | (not holds), self.fare, rule[state])


def spans(starts: Ints, steps: int) -> Ints:
    """[step]: which of the stretches that begin at `starts` it is in."""
    return np.searchsorted(starts, np.arange(steps), side="right") - 1


def even_starts(flights: Flights, parts: int) -> Ints:
    """The first steps of stretches with about equal sales."""
    sales = flights.sold.sum(axis=0)
    return np.unique((sales.cumsum() - sales) * parts // sales.sum(), return_index=True)[1]


def _filled(fares: Floats) -> Floats:
    """Each NaN takes the last fare before it, if there is one."""
    known = np.where(np.isnan(fares), 0, np.arange(fares.shape[1]))
    return np.take_along_axis(fares, np.maximum.accumulate(known, axis=1), axis=1)


def lay_out(log: Log, rows: Bookings) -> Flights:
    capacity, opening = read_seats(log, rows)
    days = np.unique(rows.days)[::-1]
    shape = (len(opening), len(days))
    if shape[0] * shape[1] > MAX_CELLS:
        raise log.error(
            f"{shape[0]:,} flights of {shape[1]:,} days pass the limit of {MAX_CELLS:,} in all. "
            "Check --flight, or pick a season with --where."
        )
    cell = rows.flight * len(days) + np.searchsorted(-days, -rows.days)

    def totals(values: Floats | Ints) -> Floats:
        return np.bincount(cell, values, shape[0] * shape[1]).reshape(shape).astype(float)

    sold, cancelled = rows.sold.clip(0), (-rows.sold).clip(0)
    weight = sold + 1e-9 * (rows.sold == 0)  # a fare with no sales counts if it is the only one
    net, weights = totals(rows.sold).astype(np.int64), totals(weight)
    flights = Flights(
        capacity,
        days,
        None,
        rows.departure,
        booked=opening[:, np.newaxis] + net.cumsum(axis=1) - net,
        fare=totals(rows.fare * weight) / np.where(weights > 0, weights, np.nan),
        sold=totals(sold).astype(np.int64),
        cancelled=totals(cancelled).astype(np.int64),
        refunded=totals(rows.fare * cancelled),
        paid=totals(rows.fare * sold),
    )
    flights = _whole_flights(log, rows, flights)
    every_step = len(days) <= MOST_REPRICINGS or log.called("evaluator")
    return replace(flights, repricings=np.arange(len(days)) if every_step else _schedule(flights))


def _schedule(flights: Flights) -> Ints | None:
    """The fewest steps such that no flight's fare changes except at one of them, if they are few.

    A change lies somewhere between two rows. Taking each as late as it can be needs the fewest.
    """
    starts, held = [0], np.full(len(flights), np.nan)
    for step, fares in enumerate(np.where(flights.on_sale, flights.fare, np.nan).T):
        if (abs(fares - held) > 1e-6 * held).any():
            starts.append(step)
            held[:] = np.nan
        held = np.where(np.isnan(held), fares, held)
    return np.array(starts) if len(starts) <= MOST_REPRICINGS else None


def _whole_flights(log: Log, rows: Bookings, flights: Flights) -> Flights:
    """Without the flights that the log covers only in part, whose gaps would pass for no demand."""
    has_row = ~np.isnan(flights.fare)
    silent = ~has_row & flights.on_sale
    busy = flights.sold.sum(axis=0) >= _TOO_BUSY_FOR_ZERO * has_row.sum(axis=0)
    partial = (silent & busy).any(axis=1) | ~has_row.any(axis=1)
    surprisal = -np.log((silent.sum(axis=0) + 1) / (flights.on_sale.sum(axis=0) + 1))
    if (rows.sold == 0).any() and silent.any(axis=1).mean() < 0.5:  # empty days have rows too
        surprisal += _TOO_LONG_A_SILENCE
    for outside in (has_row.cumsum(axis=1) == 0, has_row[:, ::-1].cumsum(axis=1)[:, ::-1] == 0):
        partial |= (silent & outside) @ surprisal >= _TOO_LONG_A_SILENCE
    if rows.departure is not None:
        dates = rows.departure[rows.flight] - rows.days
        late, early = np.quantile(rows.days, [0.05, 0.95])
        partial |= (rows.departure - early < dates.min()) | (rows.departure - late > dates.max())
    if not flights.sold[~partial].any():
        raise log.error(
            "no flight with sales is logged from opening to departure. Check --flight, or export "
            "a longer period."
        )
    if not partial.any():
        return flights
    numbers = log.row_numbers[rows.row[rows.firsts[partial]]].tolist()
    log.notices.append(
        f"Set aside {count(len(numbers), 'flight')} ({partial[rows.flight].sum():,} rows) that "
        f"the log covers only in part, such as any still on sale: see row {first_few(numbers, 5)}."
    )
    grids = ("booked", "fare", "sold", "cancelled", "refunded", "paid")
    flights = replace(flights, **{name: getattr(flights, name)[~partial] for name in grids})
    return replace(flights, departure=None if rows.departure is None else rows.departure[~partial])
