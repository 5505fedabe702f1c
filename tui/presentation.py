"""All that the shared screens and reports know of a study."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from engine.config.schema import BaseScenario
from engine.experiment.run import Run
from tui.draw.text import Block
from tui.game_view import GameView
from tui.reports.columns import Column
from tui.scene import Scene
from tui.source import Source

if TYPE_CHECKING:  # a printed report does not wait for Textual to be imported
    from tui.screens.forms import Field
    from tui.screens.page import Page
    from tui.screens.saving import Saveable

S = TypeVar("S", bound=BaseScenario)
R = TypeVar("R", bound=Run[Any])
M = TypeVar("M")  # the summary of many runs


class Guide(NamedTuple):
    """What help says of a view."""

    question: str
    explanation: str
    terms: Sequence[str] = ()  # keys of the study's glossary


class Extra(NamedTuple):
    key: str
    purpose: str
    example: dict[str, object]  # one that suits the scenario


class Presentation(ABC, Generic[S, R, M]):
    # Each draws a scene at a width and a height. The study view is shared, and not among them.
    views: ClassVar[Mapping[str, Callable[[Any, int, int], Block]]]
    guides: ClassVar[Mapping[str, Guide]]
    glossary: ClassVar[Mapping[str, str]]
    # The study's own choices for `run --table`. Each prints a summary at a width.
    tables: ClassVar[Mapping[str, Callable[[Any, int], Block]]] = {}
    game: ClassVar[type[GameView[Any]]]
    contender: ClassVar[str]  # what one is called
    speed: ClassVar[float]  # steps a second, to begin with
    arrival_column: ClassVar[str]  # says who or what comes next, whatever a person picks
    layers: ClassVar[Sequence[str]] = ()  # what its map can be coloured by
    down_is_dearer: ClassVar[bool]  # when a person picks with the arrow keys

    @abstractmethod
    def options(self, scenario: S) -> Sequence[float]:
        """The prices or fares that a person may pick from."""

    def next_pick(self, options: Sequence[float], pick: int, by: int) -> int:
        """The position of the option that is `by` further down the screen."""
        order = sorted(range(len(options)), key=options.__getitem__)
        return order[(order.index(pick) + (by if self.down_is_dearer else -by)) % len(order)]

    @abstractmethod
    def run_length(self, scenario: S) -> str:
        """Such as "2,000 flights"."""

    def say(self, scenario: S, words: str) -> str:
        """In the names that the scenario gives its things."""
        return words

    def episode(self, run: R, step: int, *, with_total: bool) -> str:
        """For the status line, if steps come in episodes. It is as wide at every step."""
        return ""

    def first_view(self, scenario: S) -> str:
        return scenario.VIEWS[0]

    def first_focus(self, scenario: S) -> str:
        return scenario.contenders[0]

    @abstractmethod
    def prepare(self, run: R) -> None:
        """Work out the exact answers that the views will read. Called off the screen's thread."""

    @abstractmethod
    def subject_in_focus(self, scene: Scene[Any]) -> int:
        """The number of the state or price that the inspector opens on."""

    def subjects(self, scenario: S) -> int:
        """How many states or prices there are to select."""
        return len(self.options(scenario))

    def next_subject(self, scene: Scene[Any], view: str) -> int | None:
        """The one to select after the present one; None leaves the choice to the view."""
        return None

    def beats(self, scene: Scene[Any], view: str) -> int:
        """How many steps' time this one needs, to be followed while playing slowly."""
        return 1

    @abstractmethod
    def inspect(self, scene: Scene[Any], subject: int, width: int) -> Block:
        """All about one state or price. The numbers wrap around."""

    def settings_in_view(self, scene: Scene[Any]) -> "list[Field]":
        """Any that a what-if should offer first."""
        return []

    def extras(self, scenario: S) -> Sequence[Extra]:
        """The tables that a market may have or lack."""
        return []

    def saveables(self, source: Source, scene: Scene[Any]) -> "list[Saveable]":
        """Anything to save besides the run."""
        return []

    def editor(
        self, source: Source, scene: Scene[Any], what_if: Callable[[str], object]
    ) -> "Page | None":
        """A screen for editing the contender in focus, if the study has one."""
        return None

    @abstractmethod
    def sections(self, summary: M, width: int, height: int, focus: str) -> Block: ...

    @abstractmethod
    def conclusion(self, summary: M) -> list[str]:
        """The main finding first."""

    @abstractmethod
    def trace_columns(self, run: R) -> list[Column]: ...
