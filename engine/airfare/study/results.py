"""What some runs of an airfare study found. Arrays have a first axis for those runs."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from engine.airfare.exact.improvement import Advantages
from engine.airfare.learning.problem import LearnedPolicy
from engine.airfare.scenario import AirfareScenario
from engine.arrays import Array, Floats, Ints
from engine.experiment.statistics import Interval, ratio


def pairings(baseline: str, challenger: str) -> list[tuple[str, str]]:
    """A learned improvement test and its two controls: swapped, and a policy against itself."""
    return [(baseline, challenger), (challenger, baseline), (baseline, baseline)]


class Estimates(NamedTuple):
    """What one evaluator learned of one policy."""

    values: Floats  # [run, segment, band]
    flight_values: Floats  # [run]
    rms_errors: Floats  # [run]: from the true values, averaged over the run's flights
    total_curve: Floats  # the value of a flight as learning goes on, added up over the runs
    tests: dict[str, Ints]  # by challenger, [run]: the states ahead, behind and tested

    @property
    def mean_values(self) -> Floats:
        """Each state's mean over the runs that visited it."""
        return ratio(np.nansum(self.values, axis=0), np.isfinite(self.values).sum(axis=0))

    @property
    def mean_curve(self) -> Floats:
        return self.total_curve / len(self.values)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        *by_run, curves, tests = zip(*parts, strict=True)
        tallies = {name: np.concatenate([each[name] for each in tests]) for name in tests[0]}
        values, flight_values, rms_errors = map(np.concatenate, by_run)
        return cls(values, flight_values, rms_errors, np.sum(curves, 0), tallies)


class PolicyResults(NamedTuple):
    revenues: Floats  # the mean a flight
    gains: Floats  # over the baseline, added up over the flights
    squared_gains: Floats
    estimates: dict[str, Estimates]  # by evaluator

    @classmethod
    def blank(
        cls, scenario: AirfareScenario, runs: int, points: int, challengers: Sequence[str]
    ) -> Self:
        estimates = {
            evaluator: Estimates(
                np.zeros((runs, scenario.segments, len(scenario.bands))),
                np.zeros(runs),
                np.zeros(runs),
                np.zeros(points),
                {challenger: np.zeros((runs, 3), np.int64) for challenger in challengers},
            )
            for evaluator in scenario.evaluators
        }
        return cls(np.zeros(runs), np.zeros(runs), np.zeros(runs), estimates)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        *figures, learned = zip(*parts, strict=True)
        revenues, gains, squared_gains = map(np.concatenate, figures)
        estimates = {name: Estimates.joined([e[name] for e in learned]) for name in learned[0]}
        return cls(revenues, gains, squared_gains, estimates)


class LearnerResults(NamedTuple):
    revenues: Floats  # the mean a flight, exploration included
    judged: Floats  # [run, checkpoint]: the exact revenue of its policy
    unsupported: Floats  # the share of its final policy's sales at fares without support
    final: LearnedPolicy | None  # as run 0 ended, if that is among these

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        *figures, finals = zip(*parts, strict=True)
        revenues, judged, unsupported = map(np.concatenate, figures)
        return cls(revenues, judged, unsupported, finals[0])


class Results(NamedTuple):
    policies: dict[str, PolicyResults]
    learners: dict[str, LearnerResults]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Each part has the next runs of some of the contenders."""
        policies: dict[str, list[PolicyResults]] = {}
        learners: dict[str, list[LearnerResults]] = {}
        for part in parts:
            for name, policy in part.policies.items():
                policies.setdefault(name, []).append(policy)
            for name, learner in part.learners.items():
                learners.setdefault(name, []).append(learner)
        return cls(
            {name: PolicyResults.joined(each) for name, each in policies.items()},
            {name: LearnerResults.joined(each) for name, each in learners.items()},
        )


class Learning(NamedTuple):
    """The exact revenue of one learner's policy as it learned."""

    curve_flights: Array  # from 0
    curves: Floats  # [run, checkpoint]

    @property
    def revenues(self) -> Floats:
        """[run]: of the final policy."""
        return self.curves[:, -1]

    @property
    def median_curve(self) -> Floats:
        median: Floats = np.median(self.curves, axis=0)
        return median


class LearnedTest(NamedTuple):
    """The improvement test from learned values, over all runs."""

    baseline: str
    challenger: str
    evaluator: str
    # In the median run, by states ahead.
    ahead: int
    states: int
    # The runs in which the challenger was ahead somewhere and behind nowhere.
    runs_better: int


class Comparison(NamedTuple):
    baseline: str
    challenger: str
    better: str | None
    exact_difference: float
    simulated_difference: Interval
    exact_test: Advantages
    learned_tests: list[LearnedTest]
