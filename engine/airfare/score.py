"""Any function from state to fare, beside the optimum."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Self

from engine.airfare import dynamic_programming as dp
from engine.airfare.bands import Plan
from engine.airfare.market import Market
from engine.airfare.plans import as_policy, by_count, merged
from engine.airfare.plugins.flight import Terms
from engine.airfare.plugins.tabulating import Tabulator
from engine.airfare.scenario import AirfareScenario
from engine.config.editing import with_entry
from engine.config.plugins import Code
from engine.config.reading import checked, read_data, read_text
from engine.errors import InputError
from engine.files import replacing


@dataclass(frozen=True)
class Score:
    """Exact expectations for a flight, undiscounted."""

    revenue: float
    optimum: float
    _scenario: AirfareScenario = field(repr=False)
    _plan: Plan = field(repr=False)

    @classmethod
    def of(cls, function: Code, scenario: AirfareScenario) -> Self:
        market, terms = Market.of(scenario), Terms.of(scenario, scenario.bands)
        chances = Tabulator(function, {}, terms).table(market.fewest_possible)
        plan = merged(by_count(chances, scenario.fewest_held))
        return cls(dp.revenue(market, plan), dp.optimum(market, 1.0).value, scenario, plan)

    @property
    def gap(self) -> float:
        """The share of the optimum that it leaves unearned."""
        return (self.optimum - self.revenue) / abs(self.optimum) if self.optimum else 0.0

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
