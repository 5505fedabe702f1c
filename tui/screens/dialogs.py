"""Boxes over a page: a question, something to read, and help."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen, Screen

from tui.clicks import clickable
from tui.draw.palette import ACCENT, BOLD
from tui.draw.text import Block, bold, faint, fit, flowed, line, paragraph, width_of
from tui.screens.canvas import Canvas, Sheet
from tui.screens.keys import Key, bindings

Then = Callable[[], Awaitable[object] | None]


async def carry_out(then: Then) -> None:
    if (waiting := then()) is not None:
        await waiting


class Layer(Screen[None]):
    """What the app asks of every screen."""

    def on_resize(self, event: events.Resize) -> None:
        """With two sizes in its queue, Textual would go from one to the other for ever."""
        if event.size != self.app.size:
            event.prevent_default()

    def before_key(self) -> None:
        """Called for any key or click, before its action."""

    def after_key(self) -> None:
        """Called on whichever screen is on top by then."""

    @property
    def unsaved(self) -> str:
        """What would be lost by leaving, in words."""
        return ""

    def rescue(self) -> None:
        """Keep unsaved work where the home screen will find it."""

    def give_up(self) -> None:
        """The person chose not to keep their work."""

    async def action_save(self) -> None:
        """Screens with anything to save say how."""


class Box(VerticalScroll):
    """It has the focus unless something inside it does, so that the usual keys scroll it."""

    BINDINGS = [("j", "scroll_down"), ("k", "scroll_up")]


class Dialog(ModalScreen[None], Layer):
    BINDINGS = bindings([Key("escape", "back")])

    def __init__(self, heading: str, keys: str = "") -> None:
        super().__init__()
        self._heading, self._keys = heading, keys

    def contents(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Box(id="box") as box:
            box.border_title, box.border_subtitle = Content(self._heading), Content(self._keys)
            yield from self.contents()

    def on_mount(self) -> None:
        self.set_focus(self.query("Input, Box").last())

    def on_canvas_clicked(self, clicked: Canvas.Clicked) -> None:
        self.later(clicked.action)

    def later(self, action: str) -> None:
        """For the mouse, whose actions take their turn among the keys."""

        async def act() -> None:
            if self.app.screen is self:
                await self.app.run_action(action, self)

        self.app.call_later(act)

    async def action_back(self) -> None:
        await self.app.pop_screen()


class Question(Dialog):
    """Each answer has a key. Esc and n answer no."""

    BINDINGS = bindings([Key("n,N", "back"), Key("y,Y", "answer('y')"), Key("s", "answer('s')")])

    def __init__(self, heading: str, words: str, answers: Mapping[str, tuple[str, Then]]) -> None:
        super().__init__(heading)
        self._words = words
        self._answers = {**answers, "n": ("no, go back", lambda: None)}

    def contents(self) -> ComposeResult:
        choices = [
            clickable(line(Segment(key, ACCENT + BOLD), f" {words}"), f"answer('{key}')")
            for key, (words, _) in self._answers.items()
        ]
        yield Sheet(lambda w: [*paragraph(self._words, w), [], *flowed(choices, w, "    ")])

    async def action_answer(self, key: str) -> None:
        if key in self._answers:
            await self.action_back()
            await carry_out(self._answers[key][1])


class Inspector(Dialog):
    """One of a row of things, such as states or prices. `draw` takes its number and a width."""

    BINDINGS = bindings(
        [Key("i,q,enter", "back"), Key("right,l", "move(1)"), Key("left,h", "move(-1)")]
    )

    def __init__(self, heading: str, draw: Callable[[int, int], Block], subject: int) -> None:
        super().__init__(heading, "← → another · Esc closes")
        self._subject = subject
        self._sheet = Sheet(lambda width: draw(self._subject, width))

    def contents(self) -> ComposeResult:
        yield self._sheet

    def action_move(self, by: int) -> None:
        self._subject += by
        self._sheet.redraw()


class Help(Dialog):
    BINDINGS = bindings([Key("q,question_mark,f1,enter,space", "back")])

    def __init__(self, about: Callable[[int], Block], keys: Sequence[Key]) -> None:
        super().__init__("Help", "↑ ↓ scroll · Esc closes")
        self._about, self._table = about, [key for key in keys if key.title]

    def contents(self) -> ComposeResult:
        yield Sheet(self._draw)

    def _draw(self, width: int) -> Block:
        cells = [line(fit(Segment(key.shown, ACCENT + BOLD), 10), key.title) for key in self._table]
        columns = max(1, width // (1 + max(map(width_of, cells), default=0)))
        rows = -(-len(cells) // columns)
        table = [
            line(*(fit(cell, width // columns) for cell in cells[row::rows])) for row in range(rows)
        ]
        about = self._about(width)
        heading = line(bold("Keys"), faint("  or press : and type what you want"))
        return [*about, *[line()] * bool(about), heading, *table]
