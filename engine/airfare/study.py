"""The many-run airfare study."""

import threading
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from engine.airfare.market import Sales, Streams
from engine.airfare.results import LearnerResults, PolicyResults, Results, pairings
from engine.airfare.scenario import AirfareScenario
from engine.airfare.simulation import LearnerSimulation, Phase, PolicySimulation
from engine.airfare.solution import Solution
from engine.airfare.summary import AirfareSummary
from engine.airfare.trace import learner_layout, policy_layout
from engine.experiment.study import Study, curve_positions
from engine.storage.trace import Columns, Layout

# Steps simulated at a time, into columns that are then used again.
WINDOW = 16_384
STEPS_PER_BATCH = 100_000
STEPS_WORTH_A_PROCESS = 50_000  # in plain Python; a learner's run costs as much as 500


class AirfareStudy(Study[AirfareScenario, Results, AirfareSummary]):
    def __init__(self, scenario: AirfareScenario, batch_size: int | None = None) -> None:
        super().__init__(
            scenario, batch_size or min(20, STEPS_PER_BATCH // scenario.total_steps + 1)
        )
        self._in_python = threading.Lock()
        self._curve_flights = curve_positions(scenario.episodes)
        self._window = min(scenario.episodes, WINDOW // scenario.segments) * scenario.segments
        # By possible market; None is the demand as written.
        self._solution = cache(partial(Solution, scenario))
        self._phase = cache(lambda market: Phase(scenario, self._solution(market).market))

    def _solution_of(self, run: int) -> Solution:
        return self._solution(self.scenario.market_of(run))

    def _is_bound_by_python(self) -> bool:
        """Each run of a learner is planned and scored with many small NumPy calls."""
        scenario = self.scenario
        rules = [*scenario.learners.values(), *scenario.evaluators.values()]
        plain = sum(not rule.COMPILED for rule in rules) * scenario.total_steps
        return scenario.runs * (plain + 500 * len(scenario.learners)) >= STEPS_WORTH_A_PROCESS

    def _jobs(self, runs: range) -> Iterator[Callable[[], Results]]:
        phases = {run: self._phase(self.scenario.market_of(run)) for run in runs}
        yield partial(self._evaluate, phases)
        for name in self.scenario.learners:
            compiled = self.scenario.learners[name].COMPILED
            yield partial(self._learn if compiled else self._learn_alone, name, phases)

    def _windows(self) -> Iterator[range]:
        total = self.scenario.total_steps
        return (range(at, min(at + self._window, total)) for at in range(0, total, self._window))

    def _columns(self, layout: Layout) -> Columns:
        """Columns that only explain a step are left with no room, and so are not written."""
        columns = {}
        for key, column in layout.items():
            read = key in Sales._fields or key.endswith(".flight_value")
            rows = len(column.at) if column.at else self._window * read
            columns[key] = np.zeros((rows, *column.shape), column.dtype)
        return columns

    def _learn_alone(self, name: str, phases: dict[int, Phase]) -> Results:
        """Threads gain Python nothing, and would mix up what a user's function remembers."""
        with self._in_python:
            return self._learn(name, phases)

    def _learn(self, name: str, phases: dict[int, Phase]) -> Results:
        scenario, layout = self.scenario, learner_layout(self.scenario, name)
        columns, pause = self._columns(layout), partial(self._report, 0)
        earned, curves = np.zeros(len(phases)), np.zeros((len(phases), len(columns["revenue"])))
        unsupported, final = np.zeros(len(phases)), None
        for index, (run, phase) in enumerate(phases.items()):
            streams = Streams.of(scenario.seed, run)
            simulation = LearnerSimulation(scenario, name, streams, layout, columns, pause)
            sold = np.zeros((scenario.segments, len(scenario.adjustments)))
            for steps in self._windows():
                simulation.advance(phase, steps, 0)
                if name in scenario.unscored:
                    rows = np.arange(len(steps))
                    at = (rows % scenario.segments, columns["action"][rows])
                    np.add.at(sold, at, columns["sold"][rows])
                earned[index] += columns["reward"][: len(steps)].sum()
                self._report(len(steps))
            curves[index] = columns["revenue"]
            if run == 0:
                final = simulation.policy(phase)
            if scenario.possible_markets and (policy := simulation.policy(phase)):
                plan = policy.plan(len(scenario.adjustments))
                unsupported[index] = self._solution_of(run).unsupported_share(plan)
            elif scenario.possible_markets:
                unsupported[index] = self._solution_of(run).unsupported_part(sold)
        found = LearnerResults(earned / scenario.episodes, curves, unsupported, final)
        return Results({}, {name: found})

    def _evaluate(self, phases: dict[int, Phase]) -> Results:
        scenario = self.scenario
        columns, (baseline, *challengers) = (
            self._columns(policy_layout(scenario)),
            scenario.policies,
        )
        pairs = {pair for challenger in challengers for pair in pairings(baseline, challenger)}
        found = {
            name: PolicyResults.blank(
                scenario, len(phases), len(self._curve_flights), [c for b, c in pairs if b == name]
            )
            for name in scenario.policies
        }
        for index, (run, phase) in enumerate(phases.items()):
            solution = self._solution_of(run)
            self._sell(solution, phase, Streams.of(scenario.seed, run), columns, found, index)
            for base, challenger in pairs:
                for evaluator, learned in found[base].estimates.items():
                    values = learned.values[index]
                    test = solution.learned_test(base, challenger, evaluator, values, run)
                    learned.tests[challenger][index] = test.ahead, test.behind, test.states
        return Results(found, {})

    def _sell(
        self,
        solution: Solution,
        phase: Phase,
        streams: Streams,
        columns: Columns,
        found: dict[str, PolicyResults],
        index: int,
    ) -> None:
        """One run of every policy, as entry `index` of what is `found`."""
        scenario = self.scenario
        simulations = {n: PolicySimulation(phase, solution.bands, streams, columns) for n in found}
        for name, simulation in simulations.items():
            exact = solution.policies[name]
            for evaluation in simulation.evaluations.values():
                evaluation.v.accuracy.begin(exact.true_values, exact.visit_chances)
        curve_rows = self._curve_flights * scenario.segments - 1
        for steps in self._windows():
            points = slice(*np.searchsorted(curve_rows, [steps.start, steps.stop]))
            sampled, baseline = curve_rows[points] - steps.start, None
            for name, results in found.items():
                simulations[name].advance(phase, solution.policies[name].plan, steps, 0)
                rewards = columns["reward"][: len(steps)].reshape(-1, scenario.segments)
                revenues = np.einsum("ij->i", rewards)
                baseline = revenues if baseline is None else baseline
                results.revenues[index] += revenues.sum() / scenario.episodes
                results.gains[index] += (revenues - baseline).sum()
                results.squared_gains[index] += np.square(revenues - baseline).sum()
                for evaluator, learned in results.estimates.items():
                    learned.total_curve[points] += columns[f"{evaluator}.flight_value"][sampled]
                self._report(len(steps))
        for name, results in found.items():
            for evaluator, learned in results.estimates.items():
                v = simulations[name].evaluations[evaluator].v
                learned.values[index], learned.flight_values[index] = v.table(), v.flight_value[0]
                learned.rms_errors[index] = v.accuracy.total[0] / scenario.episodes

    def _summarise(self, parts: list[Results], runs: int) -> AirfareSummary:
        results = Results.joined(parts)
        solutions = self._solution(None), self._solution_of
        return AirfareSummary(self.scenario, *solutions, runs, self._curve_flights, results)
