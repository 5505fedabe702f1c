"""The studies by name. This is the only shared module that imports them."""

from collections.abc import Callable, Sequence
from typing import Any

from engine.config.schema import BaseScenario
from engine.experiment.definition import Definition
from engine.experiment.run import Edit, Mark, Run, S
from engine.experiment.study import Study, Summary
from engine.experiment.sweep import Sweep
from engine.experiment.verdict import Verdict
from engine.experiment.what_ifs import Revisions

AnyDefinition = Definition[Any, Any, Any]


def _airfare() -> AnyDefinition:
    from engine.airfare.definition import AIRFARE

    return AIRFARE


def _bandit() -> AnyDefinition:
    from engine.bandit.definition import BANDIT

    return BANDIT


# Each is imported when first needed, which starts every command sooner.
STUDIES: dict[str, Callable[[], AnyDefinition]] = {"airfare": _airfare, "bandit": _bandit}


def definition_of(scenario: S) -> Definition[S, Run[S], Summary[S]]:
    return STUDIES[scenario.study]()


def new_run(
    scenario: S,
    number: int = 0,
    edits: Sequence[Edit] = (),
    *,
    interactive: bool = False,
    limit: int | None = None,
) -> Run[S]:
    """A run with no steps taken yet, and room for `limit` of them or for all."""
    return definition_of(scenario).run(
        scenario, number, edits, interactive=interactive, limit=limit
    )


def moments_of(run: Run[Any], name: str) -> list[Mark]:
    """The steps of a contender's track that are worth stopping at, in order."""
    return sorted(definition_of(run.scenario).moments(run, name), key=lambda mark: mark.step)


def new_revisions(scenario: S) -> Revisions[S]:
    return Revisions(scenario, definition_of(scenario).mend)


def new_study(scenario: S) -> Study[S, Any, Summary[S]]:
    return definition_of(scenario).study(scenario)


def verdict_of(summary: Summary[Any]) -> Verdict:
    """For a scenario that has possible markets."""
    scenario = summary.scenario
    measures = definition_of(scenario).measures
    of_all = (each for each in measures if each.contenders(scenario) == scenario.contenders)
    return Verdict.of(summary, next(of_all))


def new_sweep(
    scenario: BaseScenario, vary: list[str], measure: str | None = None, of: str | None = None
) -> Sweep:
    return Sweep(definition_of(scenario), scenario, vary, measure, of)
