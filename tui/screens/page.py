"""What all screens share: they draw a block of text, and their keys are a table."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, cast

from rich.segment import Segment
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from tui.draw.palette import ACCENT, BOLD, WARN
from tui.draw.text import Block, Line, faint, line, paragraph, sized, spread, width_of

if TYPE_CHECKING:
    from tui.app import PricelabApp

LEAST_WIDTH, LEAST_HEIGHT = 60, 18


class Key(NamedTuple):
    names: str  # Textual's, with commas between
    action: str
    shown: str = ""  # in help; a key without it is covered by the entry before
    help: str = ""


COMMON_KEYS = (
    Key("question_mark,f1", "help", "? F1", "This help"),
    Key("escape", "back", "Esc", "Back"),
    Key("q", "app.quit", "q Ctrl+C", "Quit"),
)
SCROLL_KEYS = (
    Key("pagedown", "scroll_by(1.0)", "PgDn PgUp", "Scroll a long view"),
    Key("pageup", "scroll_by(-1.0)"),
)


def bindings(keys: Sequence[Key]) -> list[BindingType]:
    """With priority, each key is acted on before the next is read, however fast they come."""
    return [Binding(key.names, key.action, priority=True) for key in keys]


def footer(hints: Sequence[tuple[str, str]], width: int) -> Line:
    """As many hints as fit, but always the last two."""
    parts = [line(" ", Segment(key, ACCENT + BOLD), faint(f" {words} ")) for key, words in hints]
    while len(parts) > 2 and sum(map(width_of, parts)) > width:
        del parts[-3]
    return spread(line(*parts[:-2]), line(*parts[-2:]), width)


class Canvas(Widget):
    """Draws only when Textual paints, so that a burst of keys costs one frame."""

    DEFAULT_CSS = "Canvas { width: 100%; height: 100%; }"

    def __init__(self, draw: Callable[[int, int], Block]) -> None:
        super().__init__()
        self._draw = draw
        self._strips: list[Strip] = []

    def redraw(self) -> None:
        self._strips = []
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        width, height = self.size
        if len(self._strips) != height or (height and self._strips[0].cell_length != width):
            self._strips = [Strip(row, width) for row in self._draw(width, height)]
        return [strip.crop(crop.x, crop.right) for strip in self._strips[crop.y : crop.bottom]]


class Page(Screen[None]):
    DEFAULT_CSS = "Page { overflow: hidden hidden; }"
    KEYS: ClassVar[Sequence[Key]] = ()
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._canvas = Canvas(self.picture)
        self._top_row = 0

    @property
    def lab(self) -> "PricelabApp":
        return cast("PricelabApp", self.app)

    def compose(self) -> ComposeResult:
        yield self._canvas

    def draw(self, width: int, height: int) -> Block:
        raise NotImplementedError

    def picture(self, width: int, height: int) -> Block:
        if width < LEAST_WIDTH or height < LEAST_HEIGHT:
            words = f"Too small: {width}x{height}. pricelab needs {LEAST_WIDTH}x{LEAST_HEIGHT}."
            return sized(paragraph(words, width, WARN), width, height)
        return sized(self.draw(width, height), width, height)

    def redraw(self) -> None:
        self._canvas.redraw()

    def before_key(self) -> None:
        """Called for any key, before its action."""

    def after_key(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.redraw()

    @property
    def busy(self) -> bool:
        """Whether work in the background will yet change what is shown."""
        return False

    @property
    def unsaved(self) -> str:
        """What would be lost by leaving, in words."""
        return ""

    def rescue(self) -> None:
        """Keep unsaved work where the home screen will find it."""

    def give_up(self) -> None:
        """The person chose not to keep their work."""

    async def action_save(self) -> None:
        """Pages with anything to save say how."""

    async def action_help(self) -> None:
        from tui.screens.dialogs import Help

        await self.lab.open(Help(self))

    async def action_back(self) -> None:
        if len(self.lab.pages) > 1:
            await self.lab.unless_unsaved([self], "Leave", self.lab.close)

    def action_scroll_by(self, pages: float) -> None:
        self._top_row = max(0, self._top_row + round(pages * max(1, self.size.height - 7)))

    def scrolled(self, block: Block, width: int, height: int) -> Block:
        """As much of a long block as fits, with a line that says if there is more."""
        if len(block) <= height:
            self._top_row = 0
            return sized(block, width, height)
        top = self._top_row = min(self._top_row, len(block) - height + 1)
        below = len(block) - top - height + 1
        hint = f"▼ {below} more lines: PgDn" if below else "▲ PgUp goes back up"
        return [*block[top : top + height - 1], spread("", Segment(hint + " ", ACCENT), width)]
