"""A log of bookings as advice on fares and an airfare scenario, with its findings in words."""

from collections import defaultdict
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import pdtr, pdtrc

from engine.airfare.scenario import AirfareScenario
from engine.airfare.solution import Solution
from engine.arrays import Array, Floats
from engine.errors import printable
from engine.experiment.statistics import Interval, ratio
from engine.fit.bookings import scenario as scenarios
from engine.fit.bookings.advice import ENOUGH_FLIGHTS, Advisor
from engine.fit.bookings.flights import Flights, lay_out
from engine.fit.bookings.history import by_fare, fare_shares, learned_values
from engine.fit.bookings.layout import choose_layout
from engine.fit.bookings.rows import mixed_markets, read_bookings
from engine.fit.bookings.verdict import judge
from engine.fit.reading.log import Log
from engine.fit.reading.sheet import first_few
from engine.formatting import amount, count, decimals_for, percent, plain, span
from engine.scenario import validate


class BookingFit:
    """Demand grids are [segment, fare] and value grids [segment, band], NaN where unvisited."""

    def __init__(self, log: Log) -> None:
        flights = lay_out(log, rows := read_bookings(log))
        layout = self.layout = choose_layout(log, flights)
        advisor = self._advisor = Advisor(flights, layout)
        self.source, self.row_count, self.fares = log.source, len(log), layout.fares
        self.flights, self.sell_outs = len(flights), int(flights.sold_out.any(axis=1).sum())
        self.cancellations = advisor.cancellations if flights.cancelled.any() else None
        self.logged_revenue = Interval.of(flights.revenue.sum(axis=1))
        self.fitted_revenue = advisor.revenue_today
        self.verdict = judge(
            log, advisor, len(flights), self.logged_revenue, mixed_markets(log, rows)
        )
        table = self.verdict.table
        # [segment, band]: today's usual fare, and the share of flights that the advice brings
        self.usual_fares = self.fares[advisor.logged.argmax(axis=2)]
        self.reached = None if table is None else advisor.reached(table)

        self._data = scenarios.scenario_data(
            flights, layout, advisor.demand, advisor.cancellations, advisor.logged, table
        )
        scenario = validate(self._data, f"The scenario fitted to {log.source}")
        assert isinstance(scenario, AirfareScenario)
        self.scenario, solution = scenario, Solution(scenario)
        logged, self.optimum = solution.policies[scenarios.LOGGED], solution.optimum.value
        self.exact_values, self.td_fixed_point = logged.true_values, logged.td_fixed_point()
        self._margin = self._miss(solution)
        self.td_values, self.monte_carlo_values = learned_values(flights, layout)

        self.fitted_demand = np.array(self._data["demand"]["mean"])
        self._compare_sales(flights)
        found = [*log.notices, *self._on_data(flights), *self._on_model(), self.verdict.words]
        self.findings = list(map(printable, found))

    @cached_property
    def scenario_text(self) -> str:
        markets = scenarios.uncertainty(
            self._data, self.demand_draws, self._advisor.supported, self._margin
        )
        return scenarios.scenario_text(self._data, self.source, self.findings, markets)

    def demand_draws(self, count: int, seed: int = 0) -> Floats:
        """[draw, segment, fare]: the scenario's mean demand, from the posterior."""
        draws = self._advisor.draws(count, np.random.default_rng(seed))
        cancellations = self._advisor.cancellations
        return np.array([scenarios.mean_demand(each, self.layout, cancellations) for each in draws])

    @property
    def supported_fares(self) -> list[list[float]]:
        """For each segment, the fares that enough flights had; or else the one that most had."""
        return [self.fares[tried].tolist() for tried in self._advisor.supported]

    @property
    def day_spans(self) -> list[str]:
        """[segment]: its days before departure, such as 60–41."""
        return [span(first, end + 1) for first, end in pairwise([*self.scenario.days_before, 0])]

    def _miss(self, solution: Solution) -> float:
        """How far the scenario is from the fit's gain or, with no advice, the log's revenue."""
        today, gain = solution.policies[scenarios.LOGGED].revenue, self.verdict.gain
        if gain is None:
            return min(1.0, abs(self.logged_revenue.mean - today) / (today or 1))
        return min(1.0, abs(solution.policies[scenarios.ADVICE].revenue / today - 1 - gain.mean))

    def _compare_sales(self, flights: Flights) -> None:
        """Sales in the log beside the model's, for the same flights with the same seats left."""
        actions, posterior = self._advisor.imputations[-1]
        busy = posterior.mean.foreseen * posterior.mean.proved
        steps = np.arange(len(flights.days))
        mean = posterior.mean.customers[steps, actions] * busy[:, np.newaxis]
        room = (flights.capacity - flights.booked + flights.cancelled).clip(1)
        expected = mean * pdtr(room - 1, mean) + room * pdtrc(room, mean)

        def totals(values: Array) -> Floats:
            on_sale, starts = values * flights.on_sale, self.layout.starts
            return np.asarray(by_fare(on_sale, actions, starts, len(self.fares)).sum(axis=0))

        shares = fare_shares(flights, actions, self.layout.starts, len(self.fares))
        self.observations, self.censored = shares.sum(axis=0), totals(flights.sold_out)
        self.observed_sales = ratio(totals(flights.sold), self.observations)
        self.fitted_sales = ratio(totals(expected), self.observations)

    def _demand_rows(self) -> list[dict[str, object]]:
        return [
            {
                "segment": f"P{segment + 1}",
                "days_before": self.scenario.days_before[segment],
                "fare": float(self.fares[action]),
                "adjustment": self.scenario.adjustments[action],
                "flights": round(flights),
                "sell_outs": int(self.censored[segment, action]),
                "observed_sales": float(self.observed_sales[segment, action]) if flights else None,
                "fitted_sales": float(self.fitted_sales[segment, action]) if flights else None,
                "fitted_demand": float(self.fitted_demand[segment, action]),
            }
            for (segment, action), flights in np.ndenumerate(self.observations)
        ]

    def rows(self) -> list[dict[str, object]]:
        """Each segment and fare, with the seats booked at which that fare is advised."""
        _, table, gain = self.verdict
        bands, advised = self.layout.bands, defaultdict(list)
        for segment, row in enumerate([] if table is None else table):
            firsts = np.flatnonzero(np.diff(row, prepend=-1))
            lowest = [*bands.lowest[firsts].tolist(), self.scenario.capacity + 1]
            for action, (first, end) in zip(row[firsts], pairwise(lowest), strict=True):
                advised[segment * len(self.fares) + action].append((first, end - 1))
        gains = dict(zip(("gain", "gain_low", "gain_high"), gain or [None] * 3, strict=True))
        return [
            row | {"advised_from_booked": first, "advised_to_booked": last} | gains
            for place, row in enumerate(self._demand_rows())
            for first, last in advised.get(place, [(None, None)])
        ]

    def as_data(self) -> dict[str, object]:
        words, table, gain = self.verdict
        advice = cancellations = None
        if gain:
            advice = {
                "segment_days": self.layout.segment_days,
                "bands": self.layout.bands.lowest.tolist(),
                "fares": self.fares[table].tolist(),
                "gain": gain._asdict(),
            }
        if cancelling := self.cancellations:
            cancellations = {"chance": cancelling.chance.tolist(), "refund": cancelling.refund}
        return {
            "format": 1,
            "study": "airfare",
            "advice": advice,
            "no_advice": None if advice else words,
            "rows": self.row_count,
            "flights": self.flights,
            "sell_outs": self.sell_outs,
            **{key: self._data[key] for key in (*scenarios.MARKET, "demand")},
            "fares": self.fares,
            "supported_fares": self.supported_fares,
            "cancellations": cancellations,
            "logged": {
                "revenue": self.logged_revenue._asdict(),
                "fitted_revenue": self.fitted_revenue,
                "values": {
                    "td": self.td_values,
                    "monte-carlo": self.monte_carlo_values,
                    "exact": self.exact_values,
                    "td_fixed_point": self.td_fixed_point,
                },
            },
            "optimum": {"revenue": self.optimum},
            "table": self._demand_rows(),
            "findings": self.findings,
        }

    def _on_data(self, flights: Flights) -> list[str]:
        found = [
            f"The fit uses {count(self.flights, 'flight')} of {flights.capacity:,} seats, in "
            f"segments of {first_few(self.layout.segment_days)} days, at {len(self.fares)} fares "
            f"from {plain(self.fares[0])} to {plain(self.fares[-1])}."
        ]
        if np.nanmax(abs(flights.fare / self.fares[self.layout.nearest(flights.fare)] - 1)) > 1e-3:
            found.append("Other fares in the log count as the nearest of those.")
        if flights.repricings is None:
            found.append("Today's fares change on any day, and the table is judged against that.")
        if len(self._advisor.imputations) > 1:
            found.append(
                "Days without a row count as no sales. Their fares are in doubt, so the gain's "
                "interval covers both the cheapest and the dearest that they can have been."
            )
        if self.sell_outs:
            found.append(
                f"{count(self.sell_outs, 'flight')} sold out; their last sales count as a lower "
                "bound on demand."
            )
        if self.cancellations:
            found.append(
                f"The log has cancellations: {count(int(flights.cancelled.sum()), 'seat')}"
                f", with {percent(self.cancellations.refund)} of the fare paid back. The gain "
                "and the scenario allow for them."
            )
        return found

    def _on_model(self) -> list[str]:
        demand, found = self._advisor.demand, []
        if (spread := np.sqrt(demand.variance + demand.foreseen.var())) > 0.05:
            found.append(
                f"Flights differ in popularity by {percent(spread)}; the fit allows for it."
            )
        if (dispersion := demand.dispersion.mean()) > 1.3:
            found.append(
                f"Sales vary {dispersion:.1f} times as much as if customers came one by one, as "
                "when groups book, and the interval is wider to match."
            )
        flights = self.observations.sum(axis=1)
        hidden = (flights - self.censored.sum(axis=1) < 5) & (flights >= ENOUGH_FLIGHTS)
        if names := [self.day_spans[segment] for segment in np.flatnonzero(hidden)]:
            found.append(
                f"Hardly any flight had seats left after selling at {first_few(names)} days before "
                "departure, so the log cannot measure demand there: the scenario's figure is "
                "little more than a lower bound."
            )
        if self.verdict.gain:
            found.append(
                f"The table uses only fares that {ENOUGH_FLIGHTS} flights or more had in that "
                "segment. If fares were changed on news that the log does not show, such as a "
                "rival's sale, the gain may be off: try the table on half the flights first."
            )
        figures = (*self.logged_revenue, self.fitted_revenue)
        mean, low, high, fitted = (amount(each, decimals_for(figures[-1])) for each in figures)
        found.append(
            f"The logged flights earned {mean} each (95% interval {low} to {high}); in the model, "
            f"today's fares earn {fitted}."
        )
        return found
