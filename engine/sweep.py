"""A study at each point of a grid of settings. All points meet the same customers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from engine.airfare.scenario import AirfareScenario
from engine.arrays import Floats
from engine.errors import InputError, suggestion
from engine.grid import Axis, parse_axes
from engine.problems import spell
from engine.scenario import Scenario, as_written, validate
from engine.schema import MAX_STUDY_NUMBERS
from engine.settings import apply_settings
from engine.stats import Interval, Stats
from engine.studies import AnyStudy, new_study

CAST_KEYS = ("strategies", "policies", "learners")


class Measure(NamedTuple):
    name: str
    words: str
    more_is_better: bool
    sample: Callable[[Any, str], Floats]  # from a summary and a contender, a figure for each run


def _revenue(summary: Any, name: str) -> Floats:
    """Exact, for a fixed policy and for each run's learned one."""
    if name in summary.scenario.learners:
        return np.asarray(summary.learner(name).revenues)
    return np.full(summary.runs, summary.solution.policies[name].revenue)


def _value_error(summary: Any, name: str) -> Floats:
    evaluator = summary.scenario.evaluator_names[0]
    learned: Floats = np.nan_to_num(summary.estimates(name, evaluator).flight_values)
    exact = float(summary.solution.policies[name].flight_value)
    errors: Floats = 100 * np.abs(learned - exact) / (exact or 1)
    return errors


def _reward(summary: Any, name: str) -> Floats:
    regret: Floats = summary.strategies[name].regret
    return float(summary.optimum[1]) - regret / int(summary.scenario.steps)


def _bandit_measure(name: str) -> Measure:
    words = name.replace("_", " ")
    return Measure(name, words, False, lambda summary, n: getattr(summary.strategies[n], name))


MEASURES = {
    "bandit": [
        *map(_bandit_measure, ("expected_regret", "regret", "reactivity")),
        Measure("reward", "reward a customer", True, _reward),
    ],
    "airfare": [
        Measure("revenue", "exact revenue a flight", True, _revenue),
        Measure("value_error", "% error in the learned value of a flight", False, _value_error),
    ],
}


class Point(NamedTuple):
    settings: dict[str, Any]
    samples: dict[str, Floats]  # by contender
    leader: str

    @property
    def sample(self) -> Floats:
        return self.samples[self.leader]

    @property
    def label(self) -> str:
        return ", ".join(f"{key} = {spell(value)}" for key, value in self.settings.items())


@dataclass(frozen=True)
class SweepSummary:
    scenario: Scenario
    axes: list[Axis]
    measure: Measure
    points: list[Point]  # the last axis varies fastest

    @property
    def best(self) -> Point:
        return max(self.points, key=lambda point: self._sign * point.sample.mean())

    def shortfall(self, point: Point, best: Point) -> Interval:
        """How much worse than the best a point is, paired by run."""
        runs = min(len(best.sample), len(point.sample))
        return Interval.of(self._sign * (best.sample[:runs] - point.sample[:runs]))

    def ties(self) -> list[Point]:
        """The other points that these runs cannot tell from the best."""
        best = self.best
        return [p for p in self.points if p is not best and not self.shortfall(p, best).low > 0]

    def as_data(self) -> dict[str, object]:
        best = self.best
        return {
            **self.scenario.model_dump(include={"format", "study", "seed", "runs"}),
            "measure": self.measure.name,
            "points": [self._data_of(point, best) for point in self.points],
            "best": self._data_of(best, best) | {"ties": [point.settings for point in self.ties()]},
        }

    def rows(self) -> Iterator[dict[str, object]]:
        for point in self.points:
            settings = {
                key: spell(value) if isinstance(value, list | dict) else value
                for key, value in point.settings.items()
            }
            for name, sample in point.samples.items():
                figures = Stats.of(sample)._asdict() | Interval.of(sample)._asdict()
                yield settings | {"name": name, "metric": self.measure.name} | figures

    @property
    def _sign(self) -> int:
        return 1 if self.measure.more_is_better else -1

    def _data_of(self, point: Point, best: Point) -> dict[str, object]:
        return {
            "settings": point.settings,
            "name": point.leader,
            self.measure.name: Stats.of(point.sample),
            "interval": Interval.of(point.sample),
            "behind_best": self.shortfall(point, best),
            "all": {name: Stats.of(sample) for name, sample in point.samples.items()},
        }


class Sweep:
    """Call `run`, on any thread; the other members are safe to use meanwhile."""

    def __init__(
        self, scenario: Scenario, vary: list[str], measure: str | None = None, of: str | None = None
    ) -> None:
        self.scenario, self.axes = scenario, parse_axes(vary)
        self.measure = _measure(scenario, self.axes, measure)
        if of is not None and of not in scenario.contenders:
            names = scenario.contenders
            raise InputError(f"{of} is not one of {', '.join(names)}.{suggestion(of, names)}")
        self._subjects = [of] if of else _named_in(self.axes, CAST_KEYS)
        self._data: dict[str, Any] = as_written(scenario) | {"tour": []}
        keys = [axis.key for axis in self.axes]
        values = product(*(axis.values for axis in self.axes))
        self._grid = [dict(zip(keys, point, strict=True)) for point in values]
        # Every point is checked now, so that a bad one does not end a long sweep.
        checked = (self._scenario_at(point) for point in self._grid)
        kept = sum(each.runs * len(self._measured(each)) for each in checked)
        if kept > MAX_STUDY_NUMBERS:
            raise InputError(
                f"That sweep keeps {kept:,} results; the limit is {MAX_STUDY_NUMBERS:,}."
            )
        self._points: list[Point] = []
        self._study: AnyStudy | None = None
        self._cancelled = False

    @property
    def progress(self) -> float:
        study = self._study
        return min(1.0, (len(self._points) + (study.progress if study else 0)) / len(self._grid))

    @property
    def parts_done(self) -> int:
        return len(self._points)

    @property
    def parts(self) -> int:
        return len(self._grid)

    def cancel(self) -> None:
        self._cancelled = True
        if study := self._study:
            study.cancel()

    def run(self, workers: int | None = None) -> None:
        pick = max if self.measure.more_is_better else min
        for settings in self._grid:
            study = self._study = new_study(self._scenario_at(settings))
            if not self._cancelled:
                study.run(workers)
            self._study = None
            if self._cancelled:
                return
            summary, names = study.summary(), self._measured(study.scenario)
            samples = {name: self.measure.sample(summary, name) for name in names}
            leader = pick(samples, key=lambda name: samples[name].mean())
            self._points.append(Point(settings, samples, leader))

    def summary(self) -> SweepSummary:
        """The points done so far, of which there must be some."""
        return SweepSummary(self.scenario, self.axes, self.measure, list(self._points))

    def _measured(self, scenario: Scenario) -> list[str]:
        able = scenario.contenders
        if isinstance(scenario, AirfareScenario) and self.measure.name == "value_error":
            able = list(scenario.policies)
        names = [name for name in able if name in self._subjects or not self._subjects]
        if not names:
            raise InputError(f"{self._subjects[0]} has no {self.measure.words} to measure.")
        return names

    def _scenario_at(self, point: dict[str, Any]) -> Scenario:
        """The scenario at a point, without the parts that are not measured."""
        data = apply_settings(self._data, [f"{key}={spell(value)}" for key, value in point.items()])
        scenario = validate(data, "The sweep")
        if scenario.study != self.scenario.study:
            raise InputError("A sweep cannot vary the study.")
        names = self._measured(scenario)
        evaluators = (_named_in(self.axes, ("evaluators",)) or scenario.evaluator_names)[:1]
        for table, wanted in (
            ("strategies", names),
            ("learners", names),
            ("evaluators", evaluators),
        ):
            if data.get(table):
                data[table] = {name: data[table][name] for name in data[table] if name in wanted}
        return validate(data, "The sweep")


def _named_in(axes: list[Axis], tables: tuple[str, ...]) -> list[str]:
    return [axis.path[1] for axis in axes if axis.path[0] in tables and len(axis.path) > 1]


def _measure(scenario: Scenario, axes: list[Axis], name: str | None) -> Measure:
    measures = {measure.name: measure for measure in MEASURES[scenario.study]}
    keys = {axis.path[0] for axis in axes}
    if name is None and scenario.study == "bandit":
        # Regret cannot rank different markets: it is least where there is least to earn.
        name = "expected_regret" if keys <= {"strategies", "batch", "seed", "runs"} else "reward"
    elif name is None and isinstance(scenario, AirfareScenario):
        # These keys change what is learned of a fixed policy, but not what it earns.
        of_learning = keys <= {"episodes", "discount", "seed", "runs"} and not scenario.learners
        name = "value_error" if "evaluators" in keys or of_learning else "revenue"
    if name not in measures:
        raise InputError(f"The measure {name} must be one of {', '.join(measures)}.")
    return measures[name]
