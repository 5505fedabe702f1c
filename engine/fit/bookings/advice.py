"""The fare table that a log supports, and what it gains over what the airline does today."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.experiment.statistics import Interval
from engine.fit.bookings.demand import Demand, Posterior
from engine.fit.bookings.flights import Flights, even_starts
from engine.fit.bookings.history import Cancellations, fare_chances, fare_shares
from engine.fit.bookings.layout import Layout
from engine.fit.bookings.season import Policy, Route, Season

ENOUGH_FLIGHTS = 10  # that had a fare in a segment, for it to be advised there
_DRAWS, _FEW_DRAWS = 40, 20
_ROUGH, _FINE = 6, 150  # stages: for the many draws, and for the gain itself
_CAUTION = 0.5  # a fare is marked down by this many standard errors of its lead over today's
_ROUNDING = 0.0015  # the sd of a gain that comes of working in stages, lots and points
_STUDENT_T = 2.05  # for 95% from so many draws


class Imputation(NamedTuple):
    """The log with one guess at the fares of days that have no row."""

    actions: Ints  # [flight, step]: positions in the layout's fares
    posterior: Posterior


class Advisor:
    """A table is [segment, band]: positions in the layout's fares."""

    def __init__(self, flights: Flights, layout: Layout) -> None:
        self._flights, self.layout, self._random = flights, layout, np.random.default_rng(0)
        guesses = map(layout.nearest, flights.imputed_fares())
        self.imputations = [Imputation(each, Posterior(flights, layout, each)) for each in guesses]
        means = [imputation.posterior.mean for imputation in self.imputations]
        # Empty days are likelier at a dear fare, so the dearer imputation is the one to plan on.
        self.demand = means[-1]
        self.cancellations = Cancellations.of(flights, layout)
        self._route = route = Route.of(flights, layout.fares, self.demand, self.cancellations)
        seats = np.rint(np.arange(route.opening.shape[1]) * route.lot).astype(int)
        self._band = layout.bands.of_seats[seats]  # [lots booked]

        shares = [self._shares(imputation, layout.starts) for imputation in self.imputations]
        tried = np.sum(shares, axis=1).min(axis=0)  # [segment, fare]: flights
        self.supported: Flags = tried >= ENOUGH_FLIGHTS
        self.supported[np.arange(len(tried)), tried.argmax(axis=1)] = True
        bands = layout.bands.of_seats[flights.booked]
        # [segment, band, fare]: today's fares, as near as a table comes to them
        self.logged = np.array(
            [
                fare_chances(shares[-1][:, segment], bands[:, start], len(layout.bands))
                for segment, start in enumerate(layout.starts)
            ]
        )

        self._stages = self._cut(_ROUGH)
        self._segments = np.searchsorted(self._stages, layout.starts).tolist()  # their stages
        self._centre, fine = self._season(self.demand), self._cut(_FINE)
        self._fitted = [Season(route, mean, fine) for mean in means]
        self._earned = [
            season.revenue(self._today(self._shares(imputation, fine), fine))
            for season, imputation in zip(self._fitted, self.imputations, strict=True)
        ]
        self._logged_revenue = float(flights.revenue.sum(axis=1).mean())
        self.revenue_today = min(self._earned, key=lambda each: abs(each - self._logged_revenue))

    def draws(self, count: int, random: np.random.Generator) -> Iterator[Demand]:
        """Demands that the log leaves possible, from each imputation in turn."""
        return (each.posterior.draw(random) for each in islice(cycle(self.imputations), count))

    def advise(self) -> tuple[Ints, Interval]:
        """The table and its gain."""
        table, occupancy = self._plan(np.zeros(self.logged.shape))
        leads = [
            self._leads(self._season(demand), table, occupancy)
            for demand in self.draws(_FEW_DRAWS, self._random)
        ]
        markdown = _CAUTION * np.std(leads, axis=0, ddof=1)
        table, occupancy = self._plan(markdown)
        return table, self._gain(table, self._optimism(table, occupancy, markdown))

    def _gain(self, table: Ints, optimism: float) -> Interval:
        """The least on any imputation, with an interval that spans those of all imputations."""
        policy = self._policy(table)
        in_full, means, ends = self._policy(table, self._cut(_FINE)), [], []
        for each, season, today in zip(self.imputations, self._fitted, self._earned, strict=True):
            shares, gains = self._shares(each, self._stages), []
            for _ in range(_DRAWS // len(self.imputations)):
                drawn = self._season(each.posterior.draw(self._random))
                # Today's rule is an estimate too, so its flights are resampled.
                times = self._random.poisson(size=(len(shares), 1, 1)) + 1e-9
                resampled = self._today(shares * times, self._stages)
                gains.append(drawn.revenue(policy) / drawn.revenue(resampled))
            means.append(gain := season.revenue(in_full) / today - 1)
            reach = _STUDENT_T * np.hypot(np.std(gains, ddof=1), _ROUNDING)
            ends += [float(gain - reach), float(gain + reach)]
        # Where the model misses the logged revenue, either may be the right baseline. The priors
        # already temper the gain, so the top of the interval is not marked down again.
        miss = self.revenue_today / self._logged_revenue - 1
        low, high = min(ends) + min(miss, 0) - optimism, max(ends) + max(miss, 0)
        return Interval(min(means) - optimism, low, high)

    def reached(self, table: Ints) -> Floats:
        """[segment, band]: the share of flights that the table brings there."""
        return self._band_totals(self._centre.occupancy(self._policy(table))[self._segments].sum(1))

    def _season(self, demand: Demand) -> Season:
        return Season(self._route, demand, self._stages)

    def _cut(self, parts: int) -> Ints:
        """The first steps of stages: segments, cut up if fares change daily or seats come back."""
        stages = np.union1d(self.layout.starts, self.layout.periods)
        if self._flights.repricings is None or self._route.hazard.any():
            return np.union1d(stages, even_starts(self._flights, parts))
        return stages

    def _policy(self, table: Ints, stages: Ints | None = None) -> Policy:
        choices = np.eye(len(self.layout.fares))[table[:, self._band]].transpose(0, 2, 1)
        when = self._segments if stages is None else stages.searchsorted(self.layout.starts)
        return dict(zip(when, choices, strict=True))

    def _shares(self, imputation: Imputation, stages: Ints) -> Floats:
        return fare_shares(self._flights, imputation.actions, stages, len(self.layout.fares))

    def _today(self, shares: Floats, stages: Ints) -> Policy:
        booked, schedule = self._flights.booked, self._flights.repricings
        return {
            stage: self._route.logged_policy(shares[:, stage], booked[:, step])
            for stage, step in enumerate(stages)
            if schedule is None or step in schedule
        }

    def _band_totals(self, by_lots: Floats) -> Floats:
        return np.asarray(by_lots @ np.equal.outer(self._band, range(len(self.layout.bands))))

    def _leads(
        self, season: Season, table: Ints, occupancy: Floats, markdown: Floats | None = None
    ) -> Floats:
        """[segment, band, fare]: what a flight gains by that fare over today's, then the table.

        Given a markdown, it also improves the table in place, from departure backward.
        """
        policy, leads = self._policy(table), np.zeros(self.logged.shape)
        tie = 1e-9 * self.revenue_today

        def revise(stage: int, values: Floats) -> None:
            segment = self._segments.index(stage)
            there = occupancy[stage][:, np.newaxis] + 1e-9
            worth = self._band_totals((there * values).sum(axis=0)).T
            worth /= self._band_totals(there.sum(axis=0)).T + 1e-30
            leads[segment] = worth - (worth * self.logged[segment]).sum(axis=1, keepdims=True)
            if markdown is not None:
                # Where it makes no difference, as on a full flight, today's fare stays.
                merit = leads[segment] - markdown[segment] + tie * self.logged[segment]
                table[segment] = np.where(self.supported[segment], merit, -np.inf).argmax(axis=1)
                policy[stage] = np.eye(len(values[0]))[table[segment, self._band]].T

        season.revenue(policy, revise)
        return leads

    def _plan(self, markdown: Floats) -> tuple[Ints, Floats]:
        """Policy iteration from today's table, with each seat count weighted by its visits."""
        table = self.logged.argmax(axis=2)
        for _ in range(3):
            occupancy = self._centre.occupancy(self._policy(table))
            self._leads(self._centre, table, occupancy, markdown)
        return table, occupancy

    def _optimism(self, table: Ints, occupancy: Floats, markdown: Floats) -> float:
        """By how much the fit that chose a table overrates it (Efron's bootstrap).

        The fit stands for the truth, and each draw for a fit to another log.
        """
        policy, excess = self._policy(table), []
        earned = self._centre.revenue(policy)
        for _ in range(_FEW_DRAWS):
            refit = self._season(self.imputations[-1].posterior.draw(self._random))
            self._leads(refit, other := table.copy(), occupancy, markdown)
            chosen = self._policy(other)
            claimed = refit.revenue(chosen) - refit.revenue(policy)
            excess.append(claimed - (self._centre.revenue(chosen) - earned))
        return max(0.0, float(np.mean(excess)) / self.revenue_today)
