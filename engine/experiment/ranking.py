"""What a sweep found, and which of its points can be compared."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.config.messages import spell
from engine.config.schema import BaseScenario
from engine.experiment.definition import Measure
from engine.experiment.grid import Axis
from engine.experiment.statistics import Interval, Stats, market_means, shares_led


class Point(NamedTuple):
    settings: dict[str, Any]
    samples: dict[str, Floats]  # by contender
    leader: str
    markets: int  # the possible ones, if the scenario is a fit
    margin: float  # by which its intervals are widened
    unsupported: float  # the leader's share of sales at fares that its log does not support

    @property
    def sample(self) -> Floats:
        return self.samples[self.leader]

    def interval(self, name: str = "") -> Interval:
        return Interval.of(self.samples[name or self.leader], self.markets).widened(self.margin)

    def stats(self, name: str = "") -> Stats:
        return Stats.of(self.samples[name or self.leader], self.markets)

    def label(self, keys: Iterable[str]) -> str:
        return ", ".join(f"{key} = {spell(self.settings[key])}" for key in keys)


@dataclass(frozen=True)
class Contest:
    """Points that answer the same question, so that one of them is best."""

    question: str  # the setting that they share, if other points differ in it
    points: list[Point]
    sign: int  # 1 if more is better, and otherwise -1

    @cached_property
    def best(self) -> Point:
        return max(self.points, key=lambda point: self.sign * point.sample.mean())

    @property
    def ties(self) -> list[Point]:
        """The other points that these runs cannot tell from the best."""
        return [p for p in self.points if p is not self.best and not self.shortfall(p).low > 0]

    def shortfall(self, point: Point) -> Interval:
        """How much worse than the best a point is, paired by run."""
        gap = Interval.of(self.sign * (self.best.sample - point.sample), point.markets)
        return gap if point is self.best else gap.widened(point.margin)

    def leads(self, point: Point) -> float:
        """The share of the possible markets in which a point is the best."""
        return self._leads[id(point)]

    @cached_property
    def _leads(self) -> dict[int, float]:
        means = np.array([market_means(point.sample, point.markets) for point in self.points])
        return dict(zip(map(id, self.points), shares_led(self.sign * means).tolist(), strict=True))


@dataclass(frozen=True)
class SweepSummary:
    scenario: BaseScenario
    axes: list[Axis]
    measure: Measure[Any, Any]
    points: list[Point]  # the last axis varies fastest

    @cached_property
    def ranked(self) -> list[Axis]:
        """The axes along which a best can be named. Any other changes the question."""
        ranks = self.measure.ranks
        return [axis for axis in self.axes if {axis.path[0], ".".join(axis.path)} & ranks]

    @cached_property
    def contests(self) -> list[Contest]:
        """One for each value of the axis that is not ranked, if there is such an axis."""
        groups: dict[str, list[Point]] = {}
        for point in self.points if self.ranked else ():
            others = (axis.key for axis in self.axes if axis not in self.ranked)
            groups.setdefault(point.label(others), []).append(point)
        sign = 1 if self.measure.more_is_better else -1
        return [Contest(question, points, sign) for question, points in groups.items()]

    @property
    def best(self) -> Point | None:
        """Of the whole grid, if all its points answer the same question."""
        comparable = all(axis in self.ranked or len(axis.values) == 1 for axis in self.axes)
        return self.contests[0].best if comparable and self.contests else None

    def contest_of(self, point: Point) -> Contest | None:
        return self._contests.get(id(point))

    def as_data(self) -> dict[str, object]:
        winners = [
            self._data_of(contest.best) | {"ties": [point.settings for point in contest.ties]}
            for contest in self.contests
        ]
        return {
            **self.scenario.model_dump(include={"format", "study", "seed", "runs"}),
            "measure": self.measure.name,
            "points": [self._data_of(point) for point in self.points],
            "best": winners[0] if self.best else None,
            "best_of_each": [] if self.best else winners,
        }

    def rows(self) -> Iterator[dict[str, object]]:
        for point in self.points:
            settings = {
                key: spell(value) if isinstance(value, list | dict) else value
                for key, value in point.settings.items()
            }
            for name in point.samples:
                figures = point.stats(name)._asdict() | point.interval(name)._asdict()
                figures |= self._uncertainty(point) if self.scenario.possible_markets else {}
                yield settings | {"name": name, "metric": self.measure.name} | figures

    @cached_property
    def _contests(self) -> dict[int, Contest]:
        return {id(point): contest for contest in self.contests for point in contest.points}

    def _data_of(self, point: Point) -> dict[str, object]:
        contest = self.contest_of(point)
        return {
            "settings": point.settings,
            "name": point.leader,
            self.measure.name: point.stats(),
            "interval": point.interval(),
            "behind_best": contest and contest.shortfall(point),
            "all": {name: point.stats(name) for name in point.samples},
            **(self._uncertainty(point) if self.scenario.possible_markets else {}),
        }

    def _uncertainty(self, point: Point) -> dict[str, object]:
        contest = self.contest_of(point)
        leads = contest.leads(point) if contest and point.markets else None
        return {"markets": point.markets, "leads": leads, "unsupported": point.unsupported}
