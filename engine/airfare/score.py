"""Any function from state to fare, beside the optimum."""

from dataclasses import dataclass, field
from itertools import starmap
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from engine.airfare.exact import dynamic_programming as dp
from engine.airfare.market.bands import Plan
from engine.airfare.market.rules import Market
from engine.airfare.plans import as_policy, by_count, merged
from engine.airfare.plugins.flight import FlightSetup
from engine.airfare.plugins.tabulating import Tabulator
from engine.airfare.scenario import AirfareScenario
from engine.airfare.solution import Solution
from engine.config.editing import with_entry
from engine.config.plugins import Code
from engine.config.reading import checked, read_data, read_text
from engine.errors import InputError
from engine.experiment.statistics import Interval
from engine.files import replacing


class OverMarkets(NamedTuple):
    """How a score varies over a fitted scenario's possible markets."""

    revenue: Interval
    gap: Interval  # from each market's own optimum
    unsupported: float  # the share of its sales at fares that the log says little about

    @classmethod
    def of(cls, plan: Plan, solution: Solution) -> Self:
        scenario, count = solution.scenario, solution.scenario.possible_markets
        markets = (Market.of(scenario.of_run(run)) for run in range(count))
        figures = [(dp.revenue(market, plan), dp.optimum(market, 1.0).value) for market in markets]
        revenue = Interval.of(np.array(figures)[:, 0], count).widened(solution.margin)
        gap = Interval.of(np.array([*starmap(_gap, figures)]), count)
        gap = gap.widened(solution.margin / (abs(solution.optimum.value) or 1))
        return cls(revenue, gap._replace(low=max(gap.low, 0.0)), solution.unsupported_share(plan))


def _gap(revenue: float, optimum: float) -> float:
    """Rounding can put a best policy just above the optimum."""
    return max(optimum - revenue, 0.0) / abs(optimum) if optimum else 0.0


@dataclass(frozen=True)
class Score:
    """Exact expectations for a flight, undiscounted, with the demand as written."""

    revenue: float
    optimum: float
    uncertainty: OverMarkets | None
    _scenario: AirfareScenario = field(repr=False)
    _plan: Plan = field(repr=False)

    @classmethod
    def of(cls, function: Code, scenario: AirfareScenario) -> Self:
        market, setup = Market.of(scenario), FlightSetup.of(scenario, scenario.bands)
        chances = Tabulator(function, {}, setup).table(market.fewest_possible)
        plan = merged(by_count(chances, scenario.fewest_held))
        spread = OverMarkets.of(plan, Solution(scenario)) if scenario.possible_markets else None
        return cls(dp.revenue(market, plan), dp.optimum(market, 1.0).value, spread, scenario, plan)

    @property
    def gap(self) -> float:
        """The share of the optimum that it leaves unearned."""
        return _gap(self.revenue, self.optimum)

    def save(self, file: str | PathLike[str], name: str, *, replace: bool = False) -> None:
        """Add it to a scenario file as a table. A new file also gets the scenario."""
        path, scenario, text = Path(file), self._scenario, ""
        if path.exists():
            scenario, text = checked(AirfareScenario, read_data(path), str(path)), read_text(path)
            if text.lstrip().startswith("{"):
                raise InputError(f"{path} holds results. Save to a scenario file instead.")
        if name in scenario.policies and not replace:
            raise InputError(f"There is already a policy called {name}. Add replace=True.")
        entry = as_policy(self._plan, self._scenario.adjustments).model_dump(exclude_none=True)
        edited = with_entry(text, scenario, "policies", name, entry)
        with replacing(path) as written:
            written.write(edited.encode())
