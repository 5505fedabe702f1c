"""The many-run airfare study."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from engine.airfare.run import trace_layout
from engine.airfare.scenario import AirfareScenario
from engine.airfare.solution import Solution
from engine.airfare.summary import AirfareSummary, pairings
from engine.arrays import Array
from engine.study import Job, Results, Study, curve_positions
from engine.trace import Columns, blank_columns

if TYPE_CHECKING:
    from engine.airfare.flights import World

# Steps simulated at a time, into columns that are then used again.
WINDOW = 16_384
STEPS_PER_BATCH = 100_000


class AirfareStudy(Study[AirfareScenario, AirfareSummary]):
    def __init__(self, scenario: AirfareScenario, batch_size: int | None = None) -> None:
        super().__init__(
            scenario, batch_size or min(20, STEPS_PER_BATCH // scenario.total_steps + 1)
        )
        self._curve_flights = curve_positions(scenario.episodes)
        self._window = min(scenario.episodes, WINDOW // scenario.segments) * scenario.segments

    @cached_property
    def _solution(self) -> Solution:
        return Solution(self.scenario)

    def _jobs(self, runs: range) -> Iterator[Job]:
        yield partial(self._simulate, self._world, runs)

    @cached_property
    def _world(self) -> "World":
        from engine.airfare.flights import World

        return World.of(self._solution.market)

    def _simulate(self, world: "World", runs: range) -> Results:
        layout = trace_layout(self.scenario)
        columns = {name: blank_columns(layout, self._window) for name in self.scenario.policies}
        each = [self._one_run(world, run, columns) for run in runs]
        results = {key: np.array([result[key] for result in each]) for key in each[0]}
        return {
            key: value.sum(axis=0, keepdims=True) if key[0] == "curve" else value
            for key, value in results.items()
        }

    def _one_run(self, world: "World", run: int, columns: dict[str, Columns]) -> Results:
        from engine.airfare.simulation import PolicyTrack, luck_of

        scenario, solution = self.scenario, self._solution
        luck, curve_rows = luck_of(scenario.seed, run), self._curve_flights * scenario.segments - 1
        tracks = {name: PolicyTrack(solution, luck, columns[name]) for name in scenario.policies}
        baseline = scenario.contenders[0]
        results: Results = defaultdict(lambda: np.zeros(()))
        curves: dict[tuple[str, str], list[Array]] = defaultdict(list)
        for start in range(0, scenario.total_steps, self._window):
            steps = range(start, min(start + self._window, scenario.total_steps))
            sampled = curve_rows[(curve_rows >= start) & (curve_rows < steps.stop)] - start
            revenues = {}
            for name, track in tracks.items():
                track.advance(scenario, world, solution.policies[name].plan, steps, 0)
                rewards = columns[name]["reward"][: len(steps)].reshape(-1, scenario.segments)
                revenues[name] = np.einsum("ij->i", rewards)
                gains = revenues[name] - revenues[baseline]
                results["revenue", name] += revenues[name].sum() / scenario.episodes
                results["gain", name] += gains.sum()
                results["gain_squared", name] += np.square(gains).sum()
                for evaluator in scenario.evaluators:
                    curves[name, evaluator].append(
                        columns[name][f"{evaluator}.flight_value"][sampled]
                    )
                self._report(len(steps))
        for (name, evaluator), parts in curves.items():
            results["curve", name, evaluator] = curve = np.concatenate(parts)
            results["flight_value", name, evaluator] = curve[-1]
            results["values", name, evaluator] = tracks[name].values(evaluator)
        for base, challenger in {p for c in scenario.contenders[1:] for p in pairings(baseline, c)}:
            for evaluator in scenario.evaluators:
                values = results["values", base, evaluator]
                test = solution.learned_test(base, challenger, evaluator, values, run)
                counts = np.array([test.ahead, test.behind, test.states])
                results["test", base, challenger, evaluator] = counts
        return results

    def _summarise(self, results: Results, runs: int) -> AirfareSummary:
        return AirfareSummary(self._solution, runs, self._curve_flights, results)
