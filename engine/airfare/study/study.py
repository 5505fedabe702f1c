"""The many-run airfare study."""

import threading
from collections.abc import Callable, Iterator
from functools import partial

from engine.airfare.scenario import AirfareScenario
from engine.airfare.study.learner_runs import learn
from engine.airfare.study.policy_runs import evaluate
from engine.airfare.study.results import Results
from engine.airfare.study.runner import Runner
from engine.airfare.study.summary import AirfareSummary
from engine.experiment.study import Study, curve_positions

STEPS_PER_BATCH = 100_000
STEPS_WORTH_A_PROCESS = 50_000  # in plain Python; a learner's run costs as much as 500


class AirfareStudy(Study[AirfareScenario, Results, AirfareSummary]):
    def __init__(self, scenario: AirfareScenario, batch_size: int | None = None) -> None:
        super().__init__(
            scenario, batch_size or min(20, STEPS_PER_BATCH // scenario.total_steps + 1)
        )
        self._in_python = threading.Lock()
        self._runner = Runner(scenario, self._report)

    def _is_bound_by_python(self) -> bool:
        """Each run of a learner is planned and scored with many small NumPy calls."""
        scenario = self.scenario
        rules = [*scenario.learners.values(), *scenario.evaluators.values()]
        plain = sum(not rule.COMPILED for rule in rules) * scenario.total_steps
        return scenario.runs * (plain + 500 * len(scenario.learners)) >= STEPS_WORTH_A_PROCESS

    def _jobs(self, runs: range) -> Iterator[Callable[[], Results]]:
        phases = self._runner.phases(runs)
        yield partial(evaluate, self._runner, phases)
        for name, learner in self.scenario.learners.items():
            job = partial(learn, self._runner, name, phases)
            yield job if learner.COMPILED else partial(self._alone, job)

    def _alone(self, job: Callable[[], Results]) -> Results:
        """Threads gain Python nothing, and would mix up what a user's function remembers."""
        with self._in_python:
            return job()

    def _summarise(self, parts: list[Results], runs: int) -> AirfareSummary:
        solutions = self._runner.solution(None), self._runner.solution_of
        flights = curve_positions(self.scenario.episodes)
        return AirfareSummary(self.scenario, *solutions, runs, flights, Results.joined(parts))
