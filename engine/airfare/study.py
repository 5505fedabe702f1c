"""The many-run airfare study."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from engine.airfare.scenario import AirfareScenario
from engine.airfare.solution import Solution
from engine.airfare.summary import AirfareSummary, Results, pairings
from engine.airfare.trace import SALES, learner_layout, trace_layout
from engine.arrays import Array
from engine.experiment.study import Study, curve_positions
from engine.storage.trace import Column, Columns, blank_columns

if TYPE_CHECKING:
    from engine.airfare.simulation import Stage

# Steps simulated at a time, into columns that are then used again.
WINDOW = 16_384
STEPS_PER_BATCH = 100_000


class AirfareStudy(Study[AirfareScenario, Results, AirfareSummary]):
    def __init__(self, scenario: AirfareScenario, batch_size: int | None = None) -> None:
        super().__init__(
            scenario, batch_size or min(20, STEPS_PER_BATCH // scenario.total_steps + 1)
        )
        self._curve_flights = curve_positions(scenario.episodes)
        self._window = min(scenario.episodes, WINDOW // scenario.segments) * scenario.segments

    @cached_property
    def _solution(self) -> Solution:
        return Solution(self.scenario)

    def _jobs(self, runs: range) -> Iterator[Callable[[], Results]]:
        yield partial(self._evaluate, self._stage, runs)
        for name in self.scenario.learners:
            yield partial(self._learn, self._stage, name, runs)

    @cached_property
    def _stage(self) -> "Stage":
        from engine.airfare.simulation import Stage

        return Stage(self._solution)

    def _windows(self) -> Iterator[range]:
        total = self.scenario.total_steps
        return (range(at, min(at + self._window, total)) for at in range(0, total, self._window))

    def _learn(self, stage: "Stage", name: str, runs: range) -> Results:
        from engine.airfare.agents import agent_class
        from engine.airfare.simulation import luck_of

        scenario, layout = self.scenario, learner_layout(self.scenario, name)
        columns = {key: self._learner_column(key, column) for key, column in layout.items()}
        earned, curves = np.zeros(len(runs)), np.zeros((len(runs), len(columns["revenue"])))
        for index, run in enumerate(runs):
            luck, pause = luck_of(scenario.seed, run), partial(self._report, 0)
            agent = agent_class(scenario, name)(scenario, name, luck, layout, columns, pause)
            for steps in self._windows():
                agent.advance(stage, steps, 0)
                earned[index] += columns["reward"][: len(steps)].sum()
                self._report(len(steps))
            curves[index] = columns["revenue"]
        return {("revenue", name): earned / scenario.episodes, ("judged", name): curves}

    def _learner_column(self, key: str, column: Column) -> Array:
        """Columns that only explain a step are left with no room, and so are not written."""
        rows = len(column.at) if column.at else self._window * (key in SALES)
        return np.zeros((rows, *column.shape), column.dtype)

    def _evaluate(self, stage: "Stage", runs: range) -> Results:
        columns = blank_columns(trace_layout(self.scenario), self._window)
        each = [self._one_run(stage, run, columns) for run in runs]
        results = {key: np.array([result[key] for result in each]) for key in each[0]}
        return {
            key: value.sum(axis=0, keepdims=True) if key[0] == "curve" else value
            for key, value in results.items()
        }

    def _one_run(self, stage: "Stage", run: int, columns: Columns) -> Results:
        from engine.airfare.simulation import PolicyTrack, luck_of

        scenario, solution = self.scenario, self._solution
        luck, curve_rows = luck_of(scenario.seed, run), self._curve_flights * scenario.segments - 1
        tracks = {name: PolicyTrack(solution, luck, columns) for name in scenario.policies}
        baseline, *challengers = scenario.policies
        results: Results = defaultdict(lambda: np.zeros(()))
        curves: dict[tuple[str, str], list[Array]] = defaultdict(list)
        for steps in self._windows():
            start = steps.start
            sampled = curve_rows[(curve_rows >= start) & (curve_rows < steps.stop)] - start
            revenues = {}
            for name, track in tracks.items():
                track.advance(stage, solution.policies[name].plan, steps, 0)
                rewards = columns["reward"][: len(steps)].reshape(-1, scenario.segments)
                revenues[name] = np.einsum("ij->i", rewards)
                gains = revenues[name] - revenues[baseline]
                results["revenue", name] += revenues[name].sum() / scenario.episodes
                results["gain", name] += gains.sum()
                results["gain_squared", name] += np.square(gains).sum()
                for evaluator in scenario.evaluators:
                    curves[name, evaluator].append(columns[f"{evaluator}.flight_value"][sampled])
                self._report(len(steps))
        for (name, evaluator), parts in curves.items():
            results["curve", name, evaluator] = curve = np.concatenate(parts)
            results["flight_value", name, evaluator] = curve[-1]
            results["values", name, evaluator] = tracks[name].values(evaluator)
        for base, challenger in {p for c in challengers for p in pairings(baseline, c)}:
            for evaluator in scenario.evaluators:
                values = results["values", base, evaluator]
                test = solution.learned_test(base, challenger, evaluator, values, run)
                counts = np.array([test.ahead, test.behind, test.states])
                results["test", base, challenger, evaluator] = counts
        return results

    def _summarise(self, parts: list[Results], runs: int) -> AirfareSummary:
        keys = {key for part in parts for key in part}
        results = {k: np.concatenate([part[k] for part in parts if k in part]) for k in keys}
        return AirfareSummary(self.scenario, self._solution, runs, self._curve_flights, results)
