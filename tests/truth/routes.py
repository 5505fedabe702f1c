"""Booking logs made from a known market, and what a fare table would really earn there."""

import csv
import datetime
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
from scipy import stats

FIRST_DAY = datetime.date(2026, 4, 1)


def leisure_then_business(day, fare):
    period = np.searchsorted([20, 40, 50], day, side="right")
    return [1.7, 1.9, 3.0, 3.4][period] * np.exp(-[2.0, 1.6, 1.0, 0.5][period] * (fare / 120 - 1))


@dataclass(frozen=True)
class Route:
    """Daily Poisson demand, and the way in which the airline prices it today."""

    rate: Callable = leisure_then_business  # (days since opening, fares) -> customers a day
    fares: tuple = (80, 100, 120, 140, 160)
    capacity: int = 150
    periods: tuple = (20, 20, 10, 10)
    usual: tuple = (1, 2, 2, 3)  # each period's fare, by position, for a flight that is on pace
    # "pace" reprices each period, "daily" each day; "ladder" rises with seats sold
    rule: str = "pace"
    nudges: float = 0.3  # the share of fares moved one step at random
    spread: float = 0.0  # flights differ in popularity by this share
    weekend: float = 1.0  # Friday and Sunday flights are this much busier
    weekend_step: int = 0  # and are priced this many steps higher
    summer: bool = False  # whether those flights are a season's, in place of weekends
    cancel: float = 0.0  # the daily chance that a booking is cancelled and refunded
    party: float = 1.0  # the mean size of a group that books together
    zero_rows: bool = True  # whether a day without sales has a row
    dated: bool = True  # whether the log has dates, which show the weekends

    def today(self, day, booked, weekend, current, rng):
        starts = np.cumsum([0, *self.periods])
        if self.rule == "pace" and day not in starts:
            return current
        if self.rule == "ladder":
            step = booked * len(self.fares) // (self.capacity + 1)
        else:
            on_pace = np.interp(day, starts, np.linspace(0, 0.96, len(starts))) * self.capacity
            width = self.capacity / (25 if self.rule == "daily" else 11)
            usual = self.usual[np.searchsorted(starts, day, side="right") - 1]
            step = usual + np.rint((booked - on_pace) / width)
        nudge = (rng.random(len(booked)) < self.nudges) * rng.choice([-1, 1], len(booked))
        step = step + nudge + self.weekend_step * weekend
        return np.clip(step, 0, len(self.fares) - 1).astype(int)

    def season(self, pricing, flights, seed):
        """For each day: which flights are open, their fares, sales, and cancellations by fare."""
        rng, fares = np.random.default_rng(seed), np.array(self.fares, float)
        weekend = np.isin((FIRST_DAY.weekday() + np.arange(flights)) % 7, (4, 6))
        if self.summer:
            weekend = np.isin(np.arange(flights) * 7 // flights, (3, 4))
        size = np.where(weekend, self.weekend, 1.0)
        if self.spread:
            size = size * rng.gamma(self.spread**-2, self.spread**2, flights)
        held, step = np.zeros((flights, len(fares)), int), None
        for day in range(sum(self.periods)):
            step = pricing(day, held.sum(1), weekend, step, rng)
            cancelled = rng.binomial(held, self.cancel) if self.cancel else 0 * held
            held -= cancelled
            room = self.capacity - held.sum(1)
            wanted = rng.poisson(size * self.rate(day, fares)[step] / self.party)
            if self.party > 1:
                wanted += rng.poisson(wanted * (self.party - 1))
            sold = np.minimum(wanted, room)
            held[np.arange(flights), step] += sold
            yield room > 0, fares[step], sold, cancelled

    def log(self, path, seed, flights=300):
        rows, days = [], sum(self.periods)
        dates = [FIRST_DAY + datetime.timedelta(day - days) for day in range(days + flights)]
        season = self.season(self.today, flights, seed)
        for day, (is_open, fare, sold, cancelled) in enumerate(season):
            for flight in range(flights):
                when = (dates[flight + days], dates[flight + day]) if self.dated else (days - day,)
                row = (f"XY{flight:03}", *when, self.capacity)
                if self.cancel:
                    refunds = zip(self.fares, cancelled[flight], strict=True)
                    rows += [(*row, paid, -count) for paid, count in refunds if count]
                if sold[flight] or (self.zero_rows and is_open[flight]):
                    rows.append((*row, f"{fare[flight]:g}", sold[flight]))
        rows.sort(key=lambda row: row[0])
        timing = ["departure_date", "booking_date"] if self.dated else ["days_before"]
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(
                [["flight", *timing, "capacity", "fare", "seats_sold"], *rows]
            )

    def real_gain(self, advice):
        """What a fare table {segment_days, bands, fares} earns over today's rule, as a share."""
        lengths = advice["segment_days"]
        starts = [0, *(np.cumsum(lengths[:-1]) + sum(self.periods) - sum(lengths))]
        steps = np.abs(np.array(advice["fares"])[..., None] - self.fares).argmin(-1)
        band = np.searchsorted(advice["bands"], range(self.capacity + 1), side="right") - 1
        table = np.eye(len(self.fares))[steps[:, band.clip(0)]]
        return self._revenue(dict(zip(starts, table, strict=True))) / _revenue_today(self) - 1

    def available_gain(self):
        """That of the best fare for each period and seat count, knowing the average demand."""
        best = self._revenue(dict.fromkeys(np.cumsum([0, *self.periods[:-1]])))
        return best / _revenue_today(self) - 1

    def _revenue(self, choices):
        """Exact, day by day. `choices[day]` is [world or 1, seats booked, fare] chances.

        A choice of None takes the best fare, as if flights' popularity could not be learned.
        """
        _, _, weights = _worlds(self)
        seats, days = np.arange(self.capacity + 1), sum(self.periods)
        staying = stats.binom.pmf(seats, seats[:, None], 1 - self.cancel)
        values = np.zeros((len(weights), 1, len(seats)))
        for day in reversed(range(days)):
            chances = _demand(self)[day]
            sales = (1 - chances.cumsum(-1)).cumsum(-1) - (1 - chances.cumsum(-1))
            sales = sales.take(seats[::-1], -1, mode="clip")
            kept = np.array(self.fares)[:, None] * (1 - self.cancel) ** (days - 1 - day)
            later = np.pad(values, [(0, 0), (0, 0), (0, chances.shape[-1] - 1)], "edge")
            later = np.lib.stride_tricks.sliding_window_view(later, chances.shape[-1], -1)
            values = kept * sales + np.einsum("wfsd,wfd->wfs", later, chances)
            values = values @ staying.T if self.cancel else values
            if day in choices:
                choice = choices[day]
                if choice is None:
                    choice = np.eye(len(self.fares))[np.tensordot(weights, values, 1).argmax(0)]
                values = (np.swapaxes(choice, -1, -2) * values).sum(1, keepdims=True)
        return float(weights @ values[:, 0, 0])


def _worlds(route):
    """Whether each kind of flight is on a weekend, its popularity, and its share."""
    days = [(0, 1, 5 / 7), (1, route.weekend, 2 / 7)] if route.weekend != 1 else [(0, 1, 1)]
    sizes, shares = np.ones(1), np.ones(1)
    if route.spread:
        sizes = np.exp(np.linspace(-4.5, 3, 17) * route.spread)
        shares = sizes * stats.gamma.pdf(sizes, route.spread**-2, scale=route.spread**2)
    pairs = list(zip(sizes, shares / shares.sum(), strict=True))
    return np.transpose([(w, a * b, p * q) for w, a, p in days for b, q in pairs])


@lru_cache(1)
def _demand(route):
    """For each day, [world, fare, d]: the chance that d seats are wanted."""
    found = []
    for day in range(sum(route.periods)):
        mean = np.outer(_worlds(route)[1], route.rate(day, np.array(route.fares, float)))[..., None]
        counts = np.arange(int(mean.max() + (6 * mean.max() ** 0.5 + 5) * route.party))
        chances = stats.poisson.pmf(counts, mean / route.party)
        if route.party > 1:
            extra = counts[:, None] * (route.party - 1)
            chances = chances @ stats.poisson.pmf(counts - counts[:, None], extra)
        found.append(chances / chances.sum(-1, keepdims=True))
    return found


@cache
def _revenue_today(route):
    steady, top = replace(route, nudges=0), len(route.fares) - 1
    seats, rng, choices = np.arange(route.capacity + 1), np.random.default_rng(0), {}
    shifts = {-1: route.nudges / 2, 0: 1 - route.nudges, 1: route.nudges / 2}
    days = (
        np.cumsum([0, *route.periods[:-1]]) if route.rule == "pace" else range(sum(route.periods))
    )
    for day in days:
        # The rule adds its weekend step where it adds a nudge, so one can stand for the other.
        choices[day] = np.array(
            [
                sum(
                    chance
                    * np.eye(top + 1)[
                        replace(steady, weekend_step=1).today(
                            day, seats, shift + route.weekend_step * weekend, None, rng
                        )
                    ]
                    for shift, chance in shifts.items()
                )
                for weekend in _worlds(route)[0]
            ]
        )
    return route._revenue(choices)


def routes(base):
    """The kinds of log that one market may leave."""
    return {
        "nudged": base,
        "rule-only": replace(base, nudges=0),
        "uneven-flights": replace(base, spread=0.25),
        "uneven-rule-only": replace(base, spread=0.2, nudges=0),
        "dear-weekends": replace(base, weekend=1.35, weekend_step=1),
        "dear-summer": replace(base, weekend=1.35, weekend_step=1, summer=True),
        "hidden-weekends": replace(base, weekend=1.35, weekend_step=1, dated=False),
        "cancellations": replace(base, cancel=0.002),
        "groups": replace(base, party=2, zero_rows=False),
        "ladder": replace(base, rule="ladder", nudges=0, zero_rows=False),
        "daily": replace(base, rule="daily", nudges=0, zero_rows=False),
        "daily-nudged": replace(base, rule="daily"),
        "daily-with-gaps": replace(base, rule="daily", zero_rows=False),
    }


def linear(day, fare):
    """Customers grow steadily in number and in what they will pay."""
    return (3.5 + 0.03 * day) * np.maximum(1 - fare / (175 + 2.5 * day), 0.01)


def logit(day, fare):
    """A small aircraft, a short window and a late rush."""
    return (2 + 6 * (day / 30) ** 2) / (1 + np.exp((fare - 55 - 1.3 * day) / 16))


def constant_elasticity(day, fare):
    """A large aircraft with seats to spare."""
    return (1.6 + day / 60) * (fare / 400) ** -(2.4 - day / 55)


def tight(day, fare):
    """Business customers come first, and nearly every flight sells out."""
    return (3.4 - day / 40) * np.exp(-(0.7 + day / 35) * (fare / 200 - 1))


MARKETS = {
    "exponential": Route(),
    "linear": Route(linear, periods=(15, 15, 15, 15)),
    "logit": Route(logit, (39, 49, 59, 75, 89, 109), 70, (10, 8, 5, 4, 3), (1, 2, 2, 3, 3)),
    "elasticity": Route(
        constant_elasticity, (280, 340, 400, 480, 600), 300, (30, 30, 30), (2, 3, 3)
    ),
    "tight": Route(tight, (160, 180, 200, 220, 240, 270), 100, (14, 14, 7, 7), (2, 2, 2, 3)),
}
