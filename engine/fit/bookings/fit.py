"""A log of bookings as an airfare scenario, with its findings in words."""

from functools import cached_property

import numpy as np

from engine.airfare import dynamic_programming as dp
from engine.airfare.market import Plan
from engine.airfare.scenario import AirfareScenario
from engine.airfare.solution import Solution
from engine.arrays import Floats
from engine.errors import printable
from engine.experiment.statistics import Interval, ratio
from engine.fit import writing
from engine.fit.bookings.logged_policy import learned_values
from engine.fit.bookings.model import LOGGED, BookingModel
from engine.fit.reading.log import Log
from engine.fit.reading.sheet import listing
from engine.formatting import amount, count, decimals_for, percent, plain
from engine.scenario import validate

FEW_FLIGHTS = 30


class BookingFit:
    """Demand grids are [segment, fare] and value grids [segment, band], NaN where unvisited."""

    def __init__(self, log: Log) -> None:
        model = self._model = BookingModel(log)
        flights, self._data = model.flights, model.scenario_data()
        scenario = validate(self._data, f"The scenario fitted to {log.source}")
        assert isinstance(scenario, AirfareScenario)
        self.source, self.row_count, self.scenario = log.source, len(log), scenario
        self.flights, self.sell_outs = len(flights.sold), int(flights.sold_out[:, -1].sum())
        self.fares, self.candidates = model.fares, model.candidates
        self.logged_revenue = Interval.of(flights.revenue.sum(axis=1))
        self.td_values, self.monte_carlo_values = learned_values(
            flights, model.actions, model.bands
        )

        solution = self._solution = Solution(scenario)
        logged = solution.policies[LOGGED]
        self.exact_values, self.td_fixed_point = logged.true_values, logged.td_fixed_point()
        self.fitted_revenue, self.optimum = logged.revenue, solution.optimum.value

        self.observations, self.censored = self._totals(1.0), self._totals(flights.sold_out)
        self.observed_sales = ratio(self._totals(flights.sold), self.observations)
        self.fitted_sales = ratio(self._totals(self._expected_sales()), self.observations)
        self.fitted_demand = self._mean_demand()
        found = [*log.notices, *self._on_data(), *self._on_demand(), self._conclusion()]
        self.findings = list(map(printable, found))

    def _totals(self, values: np.ndarray | float) -> Floats:
        """[segment, fare]: sums over the flights that had seats to sell."""
        actions, totals = self._model.actions, np.zeros((self.scenario.segments, len(self.fares)))
        np.add.at(totals, (np.arange(len(totals)), actions), self._model.flights.on_sale * values)
        return totals

    def _expected_sales(self) -> Floats:
        """[flight, segment]: what the fitted demand would sell, given the seats really left."""
        market, booked, actions = (
            self._solution.market,
            self._model.flights.booked,
            self._model.actions,
        )
        rewards = [
            dp.expected_reward(market, segment)[actions[:, segment], booked[:, segment]]
            for segment in range(market.segments)
        ]
        return np.asarray(np.transpose(rewards) / market.fares[actions])

    def _mean_demand(self) -> Floats:
        """Customers at each fare, counted up to a whole aircraft."""
        market = self._solution.market
        rewards = [dp.expected_reward(market, s)[:, 0] for s in range(market.segments)]
        return np.asarray(rewards / market.fares)

    def rows(self) -> list[dict[str, object]]:
        return [
            {
                "segment": f"P{segment + 1}",
                "days_before": sum(self.scenario.segment_days[segment:]),
                "fare": float(self.fares[action]),
                "adjustment": self.scenario.adjustments[action],
                "flights": int(flights),
                "sell_outs": int(self.censored[segment, action]),
                "observed_sales": float(self.observed_sales[segment, action]) if flights else None,
                "fitted_sales": float(self.fitted_sales[segment, action]) if flights else None,
                "fitted_demand": float(self.fitted_demand[segment, action]),
            }
            for (segment, action), flights in np.ndenumerate(self.observations)
        ]

    def as_data(self) -> dict[str, object]:
        market = ("capacity", "base_fare", "adjustments", "segment_days", "bands", "demand")
        return {
            "format": 1,
            "study": "airfare",
            "rows": self.row_count,
            "flights": self.flights,
            "sell_outs": self.sell_outs,
            **{key: self._data[key] for key in market},
            "fares": self.fares,
            "candidates": [{"name": model.name, "aic": model.aic} for model in self.candidates],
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
            "table": self.rows(),
            "findings": self.findings,
        }

    @cached_property
    def scenario_text(self) -> str:
        data, demand = self._data, self._data["demand"]
        notes = {
            "capacity": "seats on the aircraft",
            "base_fare": "fares are set in percent above or below this",
            "adjustments": "only fares that the log tried",
            "segment_days": "segments P1, P2, ... of the booking window",
            "bands": "the lowest seat count of each band O1, O2, ...",
            "start": "seats booked at opening, weighted by flights",
        }
        if demand["model"] == "poisson":
            meaning = "Mean customers: a row for each segment, a column for each adjustment."
            keys = [writing.setting("model", "poisson"), writing.grid("mean", demand["mean"])]
        else:
            meaning = "Customers in each segment: a normal draw, rounded down and never below zero."
            keys = [writing.setting(key, value) for key, value in demand.items()]
        flat = [[self._best_single_fare()] * len(data["bands"])] * self.scenario.segments
        lines = [
            *writing.opening("airfare", self.source, self.findings),
            *(writing.setting(key, data[key], note) for key, note in notes.items()),
            "",
            f"# {meaning}",
            "[demand]",
            *keys,
            "",
            "# The adjustments in the log: a row for each segment, a column for each band. A cell",
            "# in braces gives each adjustment's share. Unvisited states take a neighbour's fare.",
            f"[policies.{LOGGED}]",
            writing.grid("table", data["policies"][LOGGED]["table"]),
            "",
            "# A challenger to edit: the best single fare on the fitted demand.",
            "[policies.one-fare]",
            writing.grid("table", flat),
        ]
        return "\n".join(lines) + "\n"

    def _best_single_fare(self) -> float:
        market, bands, fares = self._solution.market, self._solution.bands, len(self.fares)
        everywhere = np.ones((market.segments, len(bands)), np.int64)
        plans = (Plan.certain(bands, action * everywhere, fares) for action in range(fares))
        return self.scenario.adjustments[np.argmax([dp.revenue(market, plan) for plan in plans])]

    def _on_data(self) -> list[str]:
        tried, days = self._model.tried, self.scenario.segment_days
        found = [
            f"The fit uses {count(self.flights, 'flight')} of {self.scenario.capacity:,} seats, "
            f"in segments of {listing(days)} days, at {len(tried):,} fares from {plain(tried[0])} "
            f"to {plain(tried[-1])}."
        ]
        if len(tried) > len(self.fares):
            found.append(f"The scenario lists {len(self.fares)} of those fares.")
        if self.sell_outs:
            found.append(
                f"{count(self.sell_outs, 'flight')} sold out; their last sales count as a lower "
                "bound on demand."
            )
        if self.flights < FEW_FLIGHTS:
            found.append("With so few flights, the demand and the values are rough.")
        return found

    def _on_demand(self) -> list[str]:
        found = [f'The model of demand with the lowest AIC is "{self.candidates[0].name}".']
        if self._model.flights_differ:
            found.append(
                "Some flights are busier than others throughout, so each is judged against its own "
                "earlier sales. The scenario has the average flight."
            )
        found.append(
            "If fares were set knowing of demand that the log does not show, such as holidays, "
            "dear fares cost more sales than this fit says."
        )
        if hidden := [f"P{s + 1}" for s in np.flatnonzero(self._model.hidden)]:
            found.append(
                f"Hardly any flight had seats left after {listing(hidden)}, so the log cannot "
                "measure demand there: the scenario's figure is little more than a lower bound."
            )
        if untried := int((self.observations == 0).sum()):
            found.append(
                f"The log never tried {untried:,} of the {self.observations.size:,} pairs of "
                "segment and fare; the model fills in from the others."
            )
        if not self._model.trend:
            found.append(
                "The log does not show that demand falls with the fare: chance could explain the "
                "trend. Treat the best policy as a guess."
            )
        return found

    def _conclusion(self) -> str:
        decimals = decimals_for(self.optimum)
        mean, low, high, fitted, best = (
            amount(value, decimals)
            for value in (*self.logged_revenue, self.fitted_revenue, self.optimum)
        )
        gain = percent(self.optimum / self.fitted_revenue - 1 if self.fitted_revenue else 0, 1)
        return (
            f"The logged flights earned {mean} each (95% interval {low} to {high}). On the fitted "
            f"demand their policy earns {fitted}, and the best policy, using only fares that were "
            f"tried, earns {best}: {gain} more."
        )
