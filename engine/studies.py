"""From a scenario of either study to its run or its many-run study."""

from collections.abc import Sequence

from engine.airfare.run import AirfareRun
from engine.airfare.study import AirfareStudy
from engine.bandit.run import BanditRun
from engine.bandit.scenario import BanditScenario
from engine.bandit.study import BanditStudy
from engine.run import Edit
from engine.scenario import Scenario

AnyRun = AirfareRun | BanditRun
AnyStudy = AirfareStudy | BanditStudy


def new_run(
    scenario: Scenario,
    number: int = 0,
    edits: Sequence[Edit] = (),
    *,
    interactive: bool = False,
    limit: int | None = None,
) -> AnyRun:
    """A run with no steps taken yet, and room for `limit` of them or for all."""
    if isinstance(scenario, BanditScenario):
        return BanditRun(scenario, number, edits, interactive=interactive, limit=limit)
    return AirfareRun(scenario, number, edits, interactive=interactive, limit=limit)


def new_study(scenario: Scenario) -> AnyStudy:
    return BanditStudy(scenario) if isinstance(scenario, BanditScenario) else AirfareStudy(scenario)
