"""A study at each point of a grid of settings. All points meet the same customers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from engine.arrays import Floats
from engine.config.messages import spell
from engine.config.overrides import apply_settings
from engine.config.reading import checked
from engine.config.schema import MAX_STUDY_NUMBERS, BaseScenario
from engine.errors import InputError, suggestion
from engine.experiment.definition import Definition, Measure
from engine.experiment.grid import Axis, parse_axes
from engine.experiment.statistics import Interval, Stats
from engine.experiment.study import Study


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
    scenario: BaseScenario
    axes: list[Axis]
    measure: Measure[Any, Any]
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
        self,
        definition: Definition[Any, Any, Any],
        scenario: BaseScenario,
        vary: list[str],
        measure: str | None = None,
        of: str | None = None,
    ) -> None:
        self.scenario, self.axes = scenario, parse_axes(vary)
        self._definition, keys = definition, {axis.path[0] for axis in self.axes}
        self.measure = _measure(definition, measure or definition.usual_measure(scenario, keys))
        if of is not None and of not in scenario.contenders:
            names = scenario.contenders
            raise InputError(f"{of} is not one of {', '.join(names)}.{suggestion(of, names)}")
        self._subjects = (
            [of] if of else _named_in(self.axes, tuple({*scenario.ROSTERS} - {"evaluators"}))
        )
        self._data: dict[str, Any] = scenario.as_written() | {"tour": []}
        values = product(*(axis.values for axis in self.axes))
        self._grid = [
            dict(zip([axis.key for axis in self.axes], point, strict=True)) for point in values
        ]
        # Every point is checked now, so that a bad one does not end a long sweep.
        scenarios = (self._scenario_at(point) for point in self._grid)
        kept = sum(each.runs * len(self._measured(each)) for each in scenarios)
        if kept > MAX_STUDY_NUMBERS:
            raise InputError(
                f"That sweep keeps {kept:,} results; the limit is {MAX_STUDY_NUMBERS:,}."
            )
        self._points: list[Point] = []
        self._study: Study[Any, Any, Any] | None = None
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
            study = self._study = self._definition.study(self._scenario_at(settings))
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

    def _measured(self, scenario: BaseScenario) -> list[str]:
        able = self.measure.contenders(scenario)
        names = [name for name in able if name in self._subjects or not self._subjects]
        if not names:
            raise InputError(f"{self._subjects[0]} has no {self.measure.words} to measure.")
        return names

    def _scenario_at(self, point: dict[str, Any]) -> BaseScenario:
        """The scenario at a point, without the parts that are not measured."""
        data = apply_settings(
            self._data,
            [f"{key}={spell(value)}" for key, value in point.items()],
            self.scenario.KIND_KEYS,
        )
        scenario = checked(type(self.scenario), data, "The sweep")
        names = self._measured(scenario)
        evaluators = (_named_in(self.axes, ("evaluators",)) or scenario.evaluator_names)[:1]
        for table, wanted in (
            ("strategies", names),
            ("learners", names),
            ("evaluators", evaluators),
        ):
            if data.get(table):
                data[table] = {name: data[table][name] for name in data[table] if name in wanted}
        return checked(type(self.scenario), data, "The sweep")


def _named_in(axes: list[Axis], tables: tuple[str, ...]) -> list[str]:
    return [axis.path[1] for axis in axes if axis.path[0] in tables and len(axis.path) > 1]


def _measure(definition: Definition[Any, Any, Any], name: str) -> Measure[Any, Any]:
    measures = {measure.name: measure for measure in definition.measures}
    if name not in measures:
        raise InputError(f"The measure {name} must be one of {', '.join(measures)}.")
    return measures[name]
