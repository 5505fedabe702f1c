"""All that shared code knows of a study."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from engine.arrays import Floats
from engine.config.mending import Mending
from engine.config.plugins import Role
from engine.config.registry import Registry
from engine.config.schema import PLACEHOLDER
from engine.experiment.game import Rules
from engine.experiment.run import Mark, Run, S
from engine.experiment.study import Study, Summary
from engine.storage.trace import Layout

R = TypeVar("R", bound=Run[Any])
M = TypeVar("M", bound=Summary[Any])


@dataclass(frozen=True)
class Measure(Generic[S, M]):
    """A figure that a sweep can follow."""

    name: str
    words: str
    more_is_better: bool
    sample: Callable[[M, str], Floats]  # from a summary and a contender, a figure for each run
    # The keys, top-level or dotted, whose values it can rank. Any other changes the question.
    ranks: frozenset[str]
    contenders: Callable[[S], list[str]] = lambda scenario: scenario.contenders
    # A scenario that is quicker to study, and gives the same figures.
    lightened: Callable[[S], S] = lambda scenario: scenario

    @property
    def title(self) -> str:
        return self.words[0].upper() + self.words[1:]


@dataclass(frozen=True)
class Definition(Generic[S, R, M]):
    scenario: type[S]
    run: type[R]
    study: Callable[[S], Study[S, Any, M]]
    measures: Sequence[Measure[S, M]]  # the first says who does best
    # The name of the measure to follow when these top-level keys vary.
    usual_measure: Callable[[S, set[str]], str]
    # The steps of a contender's track that are worth stopping at.
    moments: Callable[[R, str], list[Mark]]
    # A figure at a step, by a name that the scenario has checked.
    fact: Callable[[R, str, int], str]
    # The columns that a recording of format 1 holds for a contender, since it does not say.
    format_1_layout: Callable[[R, str], Layout]
    game: Rules[S, R]
    # Makes the other keys fit a what-if.
    mend: Callable[[Mending[S]], None]
    # What can be added to each roster, with what one of them is called.
    registries: Mapping[str, tuple[str, Registry[Any]]]
    # The parts that users' own code can play.
    plugin_roles: Sequence[Role] = ()

    def caption(self, run: R, template: str, step: int) -> str:
        return PLACEHOLDER.sub(lambda found: self.fact(run, found[1], step), template)
