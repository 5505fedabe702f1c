"""What a view is drawn from. A view reads the trace at a step, and never simulates."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar, cast

from engine.config.schema import YOU, BaseScenario
from engine.experiment.run import Run
from tui.draw import palette
from tui.draw.marks import labelled
from tui.draw.palette import Ink
from tui.draw.text import Block, Draw, Line, clip

R = TypeVar("R", bound=Run[Any])
T = TypeVar("T")
LONGEST_NAME = 20


@dataclass(frozen=True)
class Scene(Generic[R]):
    run: R
    step: int
    focus: str  # the strategy, policy or learner in the foreground
    evaluator: str = ""
    selected: int | None = None  # the number of the state or price that the person chose
    unchanged: R | None = None  # the run without its what-ifs
    pick: int | None = None  # the price or fare that the person is about to offer
    upcoming: int | None = None  # their next customer's segment, or next flight's seats booked
    hidden: bool = False  # whether the truth is kept from them
    through: float = 1.0  # how much of this step has been shown, for animation
    layer: str = ""  # what a map is coloured by, if not the first of its layers
    # Charts are dear to draw and to send, so while playing they are kept for a few frames.
    kept: dict[Any, Any] = field(default_factory=dict, compare=False)

    def keep(self, what: Hashable, work: Callable[[], T]) -> T:
        key = (what, self.focus, self.evaluator, self.selected, self.hidden)
        if key not in self.kept:
            self.kept[key] = work()
        return cast("T", self.kept[key])

    def slowly(self, draw: Callable[[Self, int, int], Block]) -> Draw:
        return lambda w, h: self.keep((draw, w, h), lambda: draw(self, w, h))

    def ink(self, name: str) -> Ink:
        return ink_of(self.run.scenario, name)

    def line_ink(self, name: str) -> Ink:
        """In a chart the contender in focus has its colour, and its rivals are grey."""
        return self.ink(name) if name == self.focus else self.ink(name).greyed

    def label(self, name: str) -> Line:
        return label_of(self.run.scenario, name, self.focus)


def ink_of(scenario: BaseScenario, name: str) -> Ink:
    """A contender keeps its colour and symbol in every view and report."""
    return palette.PLAYER if name == YOU else palette.ink(scenario.contenders.index(name))


def label_of(scenario: BaseScenario, name: str, focus: str = "") -> Line:
    return clip(labelled(ink_of(scenario, name), name, chosen=name == focus), LONGEST_NAME)
