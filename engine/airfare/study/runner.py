"""What the runs of a study share, whoever sells in them."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from engine.airfare.market.sales import Sales
from engine.airfare.scenario import AirfareScenario
from engine.airfare.simulation import Phase
from engine.airfare.solution import Solution
from engine.storage.trace import Columns, Layout

# Steps simulated at a time, into columns that are then used again.
WINDOW = 16_384


class Runner:
    def __init__(self, scenario: AirfareScenario, report: Callable[[int], None]) -> None:
        """`report` is told of the steps taken, and may raise to stop the study."""
        self.scenario, self.report = scenario, report
        self._window = min(scenario.episodes, WINDOW // scenario.segments) * scenario.segments
        # By possible market; None is the demand as written.
        self.solution = cache(partial(Solution, scenario))
        self._phase = cache(lambda market: Phase(scenario, self.solution(market).market))

    def solution_of(self, run: int) -> Solution:
        return self.solution(self.scenario.market_of(run))

    def phases(self, runs: range) -> dict[int, Phase]:
        return {run: self._phase(self.scenario.market_of(run)) for run in runs}

    def windows(self) -> Iterator[range]:
        total = self.scenario.total_steps
        return (range(at, min(at + self._window, total)) for at in range(0, total, self._window))

    def columns(self, layout: Layout) -> Columns:
        """Columns that only explain a step are left with no room, and so are not written."""
        columns = {}
        for key, column in layout.items():
            read = key in (*Sales._fields, "revenue") or key.endswith(".flight_value")
            rows = read * (len(column.at) if column.at else self._window)
            columns[key] = np.zeros((rows, *column.shape), column.dtype)
        return columns
