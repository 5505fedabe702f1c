"""A study at each point of a grid of settings. All points meet the same customers."""

from collections.abc import Collection
from itertools import product
from typing import Any

from engine.config.messages import spell
from engine.config.overrides import apply_settings
from engine.config.reading import checked
from engine.config.schema import MAX_STUDY_NUMBERS, BaseScenario
from engine.errors import InputError, suggestion
from engine.experiment.definition import Definition, Measure
from engine.experiment.grid import Axis, parse_axes
from engine.experiment.ranking import Point, SweepSummary
from engine.experiment.study import Study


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
        rosters = [roster for roster in scenario.ROSTERS if roster != scenario.EVALUATOR_ROSTER]
        self._subjects = [of] if of else _named_in(self.axes, rosters)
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
            scenario = self.measure.lightened(self._scenario_at(settings))
            study = self._study = self._definition.study(scenario)
            if not self._cancelled:
                study.run(workers)
            self._study = None
            if self._cancelled:
                return
            summary, names = study.summary(), self._measured(scenario)
            samples = {name: self.measure.sample(summary, name) for name in names}
            leader = pick(samples, key=lambda name: samples[name].mean())
            margin = summary.margin if self.measure is self._definition.measures[0] else 0.0
            uncertainty = scenario.possible_markets, margin, summary.unsupported_share(leader)
            self._points.append(Point(settings, samples, leader, *uncertainty))

    def summary(self) -> SweepSummary:
        """The points done so far, of which there must be some."""
        return SweepSummary(self.scenario, self.axes, self.measure, list(self._points))

    def _measured(self, scenario: BaseScenario) -> list[str]:
        able = self.measure.contenders(scenario)
        names = [name for name in able if name in self._subjects or not self._subjects]
        if not names:
            who = self._subjects[0] if self._subjects else "This scenario"
            raise InputError(f"{who} has no {self.measure.words} to measure.")
        return names

    def _scenario_at(self, point: dict[str, Any]) -> BaseScenario:
        """The scenario at a point, without the parts that are not measured."""
        data = apply_settings(
            self._data,
            [f"{key}={spell(value)}" for key, value in point.items()],
            self.scenario.KIND_KEYS,
        )
        scenario = checked(type(self.scenario), data, "The sweep")
        evaluators = _named_in(self.axes, [scenario.EVALUATOR_ROSTER])
        for roster, kept in scenario.needed_for(self._measured(scenario), evaluators).items():
            if data.get(roster):
                data[roster] = {name: table for name, table in data[roster].items() if name in kept}
        return checked(type(self.scenario), data, "The sweep")


def _named_in(axes: list[Axis], tables: Collection[str]) -> list[str]:
    return [axis.path[1] for axis in axes if axis.path[0] in tables and len(axis.path) > 1]


def _measure(definition: Definition[Any, Any, Any], name: str) -> Measure[Any, Any]:
    measures = {measure.name: measure for measure in definition.measures}
    if name not in measures:
        raise InputError(f"The measure {name} must be one of {', '.join(measures)}.")
    return measures[name]
