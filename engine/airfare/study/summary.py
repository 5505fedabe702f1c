"""The result of an airfare study: what was learned, beside what is exactly so."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.airfare.exact.figures import Performance
from engine.airfare.learning.problem import checkpoints
from engine.airfare.scenario import AirfareScenario
from engine.airfare.schema import state_name
from engine.airfare.solution import Solution
from engine.airfare.study.results import (
    Comparison,
    Estimates,
    LearnedTest,
    Learning,
    Results,
    pairings,
)
from engine.airfare.study.tables import TABLES, Entry
from engine.arrays import Array, Floats
from engine.experiment.statistics import Interval
from engine.experiment.study import Summary, notable_runs
from engine.experiment.verdict import RELIES
from engine.storage.export import Row


@dataclass(frozen=True)
class AirfareSummary(Summary[AirfareScenario]):
    scenario: AirfareScenario
    solution: Solution  # with the demand as written
    solution_of: Callable[[int], Solution]  # in the market of a run
    runs: int
    curve_flights: Array
    _results: Results

    def revenues(self, name: str) -> Floats:
        """Each run's mean revenue a flight."""
        return (self._results.policies | self._results.learners)[name].revenues

    def exact_revenues(self, name: str) -> Floats:
        """In each run's market: of a fixed policy, or of the one that a learner ended with."""
        if name in self.scenario.learners:
            return self.learner(name).revenues
        return self._by_run(lambda solution: solution.policies[name].revenue)

    def exact_values(self, policy: str) -> Floats:
        """The value of a flight, in each run's market."""
        return self._by_run(lambda solution: solution.policies[policy].flight_value)

    def unsupported_share(self, name: str) -> float:
        if name in self.scenario.learners:
            return float(self._results.learners[name].unsupported.mean())
        return self.solution.unsupported_share(self.solution.policies[name].plan)

    @property
    def margin(self) -> float:
        return self.solution.margin

    @property
    def optimum_unsupported(self) -> float:
        return self.solution.unsupported_share(self.solution.optimal_performance.plan)

    def _by_run(self, figure: Callable[[Solution], float]) -> Floats:
        markets = range(min(self.runs, self.scenario.possible_markets or 1))
        return np.resize([figure(self.solution_of(run)) for run in markets], self.runs)

    def estimates(self, policy: str, evaluator: str) -> Estimates:
        return self._results.policies[policy].estimates[evaluator]

    def learner(self, name: str) -> Learning:
        first = self._by_run(lambda solution: solution.first_revenue(name))[:, np.newaxis]
        flights = np.array([0, *checkpoints(self.scenario.episodes)])
        return Learning(flights, np.hstack([first, self._results.learners[name].judged]))

    @cached_property
    def performances(self) -> dict[str, Performance]:
        """By contender. A learner's is of the policy with which it ended run 0."""
        solution, fares = self.solution, len(self.scenario.adjustments)
        return {name: solution.performance(name) for name in self.scenario.policies} | {
            name: solution.performance_of(found.final.plan(fares))
            for name, found in self._results.learners.items()
            if found.final
        }

    @property
    def entries(self) -> list[Entry]:
        """The optimum, and then every contender."""
        roles = dict.fromkeys(self.scenario.learners, "learner")
        return [
            Entry("optimum", "optimum", self.solution.optimal_performance),
            *(
                Entry(roles.get(name, "policy"), name, each)
                for name, each in self.performances.items()
            ),
        ]

    def table(self, name: str) -> Iterator[Row]:
        own = TABLES.get(name)
        return own(self.solution, self.entries) if own else super().table(name)

    def comparisons(self) -> list[Comparison]:
        baseline, *challengers = self.scenario.policies
        return [self._comparison(baseline, challenger) for challenger in challengers]

    def arrays(self, name: str) -> dict[str, Array]:
        figures: dict[str, Array] = {}
        for owner, evaluator, metric, sample in self.samples():
            if owner == name and evaluator:
                figures[f"{evaluator}.values"] = self.estimates(name, evaluator).values
            if owner == name:
                figures[f"{evaluator}.{metric}" if evaluator else metric] = sample
        return figures

    def notable_runs(self, name: str, evaluator: str = "") -> dict[str, int]:
        """A learner's by final revenue; a policy's by the error in its learned flight value."""
        if name in self.scenario.unscored:
            return notable_runs(-self.revenues(name))
        if name in self.scenario.learners:
            return notable_runs(-self.learner(name).revenues)
        evaluator = evaluator or self.scenario.evaluator_names[0]
        exact = self.exact_values(name)
        return notable_runs(np.abs(self.estimates(name, evaluator).flight_values - exact))

    def as_data(self) -> dict[str, object]:
        scenario, solution = self.scenario, self.solution
        return {
            **scenario.model_dump(include={"format", "study", "seed", "episodes", "discount"}),
            "runs": self.runs,
            "optimum": {
                "revenue": solution.optimum.value,
                "value": solution.optimal_value,
                **solution.optimal_performance.as_data(),
                "bid_prices": solution.bid_prices_by_band,
                **({"unsupported": self.optimum_unsupported} if scenario.possible_markets else {}),
            },
            "policies": {name: self._policy_data(name) for name in scenario.policies},
            "comparisons": [
                {
                    "baseline": c.baseline,
                    "challenger": c.challenger,
                    "better": c.better,
                    "difference": {"exact": c.exact_difference, **c.simulated_difference._asdict()},
                    "improvement_test": {
                        "outcome": c.exact_test.outcome,
                        "advantages": c.exact_test.grid,
                        "learned": c.learned_tests,
                    },
                }
                for c in self.comparisons()
            ],
            "learners": {name: self._learner_data(name) for name in scenario.learners},
        }

    def rows(self) -> Iterator[dict[str, object]]:
        def row(
            name: str, evaluator: str, metric: str, state: str, exact: float, sample: Floats
        ) -> dict[str, object]:
            keys = {"policy": name, "evaluator": evaluator, "metric": metric, "state": state}
            return {**keys, "exact": exact, **self.stats(sample)._asdict()}

        for name, exact in self.solution.policies.items():
            yield row(name, "", "revenue", "", exact.revenue, self.revenues(name))
            for evaluator in self.scenario.evaluators:
                learned, target = (
                    self.estimates(name, evaluator),
                    self.solution.target(name, evaluator),
                )
                flight_value = exact.value_of_flight(target)
                yield row(name, evaluator, "flight_value", "", flight_value, learned.flight_values)
                for (segment, band), value in np.ndenumerate(target):
                    sample = learned.values[:, segment, band]
                    yield row(name, evaluator, "value", state_name(segment, band), value, sample)

        for name in self.scenario.learners:
            yield row(name, "", "revenue", "", math.nan, self.revenues(name))
            yield row(name, "", "policy_revenue", "", math.nan, self.learner(name).revenues)

        for name, performance in self.performances.items():
            for metric, figure in performance.figures._asdict().items():
                yield row(name, "", metric, "", figure, np.zeros(0))

    def samples(self) -> Iterator[tuple[str, str | None, str, Floats]]:
        """What each run earned and learned, as (contender, evaluator, metric, [run])."""
        for name in self.scenario.contenders:
            yield name, None, "revenue", self.revenues(name)
            if name in self.scenario.learners:
                yield name, None, "policy_revenue", self.learner(name).revenues
                continue
            for each in self.scenario.evaluators:
                yield name, each, "flight_value", self.estimates(name, each).flight_values

    def run_rows(self) -> Iterator[dict[str, object]]:
        for name, evaluator, metric, sample in self.samples():
            keys = {"policy": name, "evaluator": evaluator, "metric": metric}
            for run, value in enumerate(sample.tolist()):
                yield {**keys, "run": run, "value": value}

    def curve_rows(self) -> Iterator[dict[str, object]]:
        """Every learning curve, a row for each point."""

        def rows(
            name: str, evaluator: str | None, metric: str, flights: Array, curve: Floats
        ) -> Iterator[dict[str, object]]:
            keys = {"policy": name, "evaluator": evaluator, "metric": metric}
            for flight, value in zip(flights.tolist(), curve.tolist(), strict=True):
                yield {**keys, "flight": flight, "value": None if math.isnan(value) else value}

        for name in self.scenario.policies:
            for evaluator in self.scenario.evaluators:
                curve = self.estimates(name, evaluator).mean_curve
                yield from rows(name, evaluator, "mean_flight_value", self.curve_flights, curve)
        for name in self.scenario.learners:
            learning = self.learner(name)
            metric = "median_policy_revenue"
            yield from rows(name, None, metric, learning.curve_flights, learning.median_curve)

    def _learner_data(self, name: str) -> dict[str, object]:
        learning = self.learner(name)
        return {
            "kind": self.scenario.learners[name].kind,
            "revenue": self.stats(learning.revenues),
            "simulated_revenue": self.stats(self.revenues(name)),
            "curve": {"flights": learning.curve_flights, "median_revenue": learning.median_curve},
            **(self.performances[name].as_data() if name in self.performances else {}),
        }

    def _policy_data(self, name: str) -> dict[str, object]:
        exact = self.solution.policies[name]
        estimates = {e: self.estimates(name, e) for e in self.scenario.evaluators}
        return {
            "revenue": exact.revenue,
            "value": exact.flight_value,
            "revenue_by_segment": exact.revenue_by_segment,
            "sell_out_chance": exact.sell_out_chance,
            **self.performances[name].as_data(),
            "simulated_revenue": self.stats(self.revenues(name)),
            "values": exact.true_values,
            "td_fixed_point": exact.td_fixed_point(),
            "visit_chances": exact.visit_chances,
            "estimates": {
                evaluator: {
                    "values": e.mean_values,
                    "target": self.solution.target(name, evaluator),
                    "flight_value": self.stats(e.flight_values),
                    "rms_error": self.stats(e.rms_errors),
                }
                for evaluator, e in estimates.items()
            },
        }

    def _comparison(self, baseline: str, challenger: str) -> Comparison:
        solution, flights = self.solution, self.runs * self.scenario.episodes
        found = self._results.policies[challenger]
        sums = (float(found.gains.sum()), float(found.squared_gains.sum()))
        better, simulated = (
            solution.better(baseline, challenger),
            Interval.from_sums(flights, *sums),
        )
        if self.scenario.possible_markets:
            simulated = self.interval(found.gains / self.scenario.episodes)
            gain = self.interval(self.exact_revenues(challenger) - self.exact_revenues(baseline))
            ahead = challenger if gain.low > 0 else baseline if gain.high < 0 else None
            better = ahead if ahead and self.unsupported_share(ahead) <= RELIES else None
        return Comparison(
            baseline,
            challenger,
            better,
            solution.policies[challenger].revenue - solution.policies[baseline].revenue,
            simulated,
            solution.exact_test(baseline, challenger),
            [
                self._learned_test(*pair, evaluator)
                for evaluator in self.scenario.evaluators
                for pair in pairings(baseline, challenger)
            ],
        )

    def _learned_test(self, baseline: str, challenger: str, evaluator: str) -> LearnedTest:
        ahead, behind, states = self.estimates(baseline, evaluator).tests[challenger].T
        median = notable_runs(ahead)["median"]
        better = int(((ahead > 0) & (behind == 0)).sum())
        return LearnedTest(
            baseline, challenger, evaluator, int(ahead[median]), int(states[median]), better
        )
