"""Boxes over a page: help, a question, and a form."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from rich.segment import Segment
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from engine.errors import InputError, printable
from tui.draw.palette import ACCENT, BAD, BOLD, FAINT, PLAIN
from tui.draw.text import (
    FRAME,
    Block,
    Panel,
    faint,
    fit,
    flowed,
    line,
    panels,
    paragraph,
    sized,
    window,
)
from tui.screens.page import SCROLL_KEYS, Key, Page, bindings

Then = Callable[[], Awaitable[object]]


class Dialog(Page):
    WIDEST: ClassVar = 88

    def __init__(self, behind: Page, title: str) -> None:
        super().__init__()
        self._behind, self._title = behind, title
        self._corner = (0, 0)  # of the content
        self._backdrop: tuple[tuple[int, int], Block] = ((0, 0), [])

    def content(self, width: int, height: int) -> Block:
        raise NotImplementedError

    def draw(self, width: int, height: int) -> Block:
        if self._backdrop[0] != (width, height):
            self._backdrop = (width, height), self._behind.picture(width, height)
        size = min(self.WIDEST, width - 2)
        content = self.content(size - FRAME, height - 4)[: height - 4]
        box = panels(size, None, Panel(self._title, content))
        left, top = (width - size) // 2, max(1, (height - len(box)) // 2)
        self._corner = (left + 2, top + 1)
        block = [[faint(part.text) for part in row] for row in self._backdrop[1]]
        block[0] = self._backdrop[1][0]
        for row, boxed in enumerate(box, top):
            block[row] = line(" " * left, boxed)
        return block

    async def action_back(self) -> None:
        await self.lab.close()


def _hints(hints: Mapping[str, str], width: int) -> Block:
    return flowed(
        [line(Segment(k, ACCENT + BOLD), faint(f" {v}")) for k, v in hints.items()], width, "   "
    )


class Help(Dialog):
    WIDEST = 118
    BINDINGS = bindings(
        [
            Key("escape,q,question_mark,f1,enter,space", "back"),
            Key("down,j", "scroll_by(0.2)"),
            Key("up,k", "scroll_by(-0.2)"),
            *SCROLL_KEYS,
        ]
    )

    def __init__(self, behind: Page) -> None:
        super().__init__(behind, "Keys · Esc closes this")

    def content(self, width: int, height: int) -> Block:
        keys = [key for key in self._behind.KEYS if key.shown]
        columns = 2 if len(keys) > 12 and width >= 70 else 1
        rows = -(-len(keys) // columns)
        cells = [line(fit(Segment(key.shown, ACCENT + BOLD), 10), key.help) for key in keys]
        block = [
            line(*(fit(cell, width // columns) for cell in cells[row::rows])) for row in range(rows)
        ]
        return self.scrolled(block, width, min(height, len(block)))


class Question(Dialog):
    """Each answer has a key. Esc and n answer no."""

    WIDEST = 70
    BINDINGS = bindings(
        [Key("escape,n,N", "back"), Key("y,Y", "answer('y')"), Key("s", "answer('s')")]
    )

    def __init__(
        self, behind: Page, title: str, words: str, answers: Mapping[str, tuple[str, Then]]
    ) -> None:
        super().__init__(behind, title)
        self._words, self._answers = words, answers

    def content(self, width: int, height: int) -> Block:
        hints = {key: words for key, (words, _) in self._answers.items()} | {"n": "no, go back"}
        return [*paragraph(self._words, width), [], *_hints(hints, width)]

    async def action_answer(self, key: str) -> None:
        if key in self._answers:
            await self.lab.close()
            await self._answers[key][1]()


class Field(NamedTuple):
    label: str
    value: str = ""
    hint: str = ""


class Entry(Input):
    """Its editing keys have priority too, to stay in order with what is typed."""

    BINDINGS = [
        replace(binding, priority=True)
        for binding in Input.BINDINGS
        if isinstance(binding, Binding) and binding.key not in ("enter", "ctrl+c")
    ]
    DEFAULT_CSS = """
    Entry, Entry:focus, Entry:ansi {
        position: absolute; height: 1; padding: 0; border: none; text-style: underline;
        &>.input--cursor, &>.input--selection {
            background: ansi_default; color: ansi_default; text-style: reverse;
        }
    }
    """

    def type_in(self, text: str) -> None:
        self.replace(printable(text), *self.selection)


class Form(Dialog):
    """Fields to fill in. `submit` gets their values and the number of the one in use, after the
    form has closed; if it raises InputError, the form comes back with the message."""

    BINDINGS = bindings(
        [
            Key("escape", "back"),
            Key("enter", "submit"),
            Key("down,tab", "move(1)"),
            Key("up,shift+tab", "move(-1)"),
        ]
    )

    def __init__(
        self,
        behind: Page,
        title: str,
        words: str,
        fields: Sequence[Field],
        submit: Callable[[list[str], int], Awaitable[object]],
        index: int = 0,
        problem: str = "",
    ) -> None:
        super().__init__(behind, title)
        self._words, self._fields, self._submit = words, list(fields), submit
        self._index, self._problem = index, problem
        self.entry = Entry(printable(fields[index].value), max_length=20_000, select_on_focus=False)
        self.entry.cursor_blink = False
        self._entry_at = (0, 0, 0)

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self.entry

    def on_mount(self) -> None:
        self.set_focus(self.entry)
        self.entry.select_all()

    def content(self, width: int, height: int) -> Block:
        fields = self._fields
        above = [*paragraph(self._words, width, most=3), []] if self._words else []
        hints = {"Enter": "go ahead", "↑ ↓": "choose", "Esc": "cancel"}
        if len(fields) == 1:
            del hints["↑ ↓"]
        hint = paragraph(fields[self._index].hint, width, FAINT, most=2)
        below = [
            [],
            *sized(hint, width, 2 * any(field.hint for field in fields)),
            *[row for part in self._problem.splitlines() for row in paragraph(part, width, BAD)][
                :6
            ],
            *_hints(hints, width),
        ]
        shown = window(len(fields), self._index, height - len(above) - len(below))
        if len(shown) < len(fields):
            below[0] = line(faint(f"  {shown.start + 1} to {shown.stop} of {len(fields)}"))
        margin = min(width * 3 // 5, 4 + max(len(field.label) for field in fields))
        rows = [
            line(
                fit(
                    Segment(
                        f"{' ▶'[at == self._index]} {fields[at].label}",
                        BOLD if at == self._index else PLAIN,
                    ),
                    margin - 1,
                ),
                faint(" " + printable(fields[at].value[:200])),
            )
            for at in shown
        ]
        self._entry_at = (margin, len(above) + self._index - shown.start, width - margin)
        return [*above, *rows, *below]

    def picture(self, width: int, height: int) -> Block:
        self._entry_at = (0, height, 1)  # out of sight, if the window is too small
        block = super().picture(width, height)
        x, y, size = self._entry_at
        self.call_later(self._place_entry, self._corner[0] + x, self._corner[1] + y, size)
        return block

    def _place_entry(self, x: int, y: int, size: int) -> None:
        self.entry.styles.offset, self.entry.styles.width = (x, y), size

    def _keep_entry(self) -> None:
        self._fields[self._index] = self._fields[self._index]._replace(value=self.entry.value)

    def action_move(self, by: int) -> None:
        self._keep_entry()
        self._index = (self._index + by) % len(self._fields)
        self.entry.value = printable(self._fields[self._index].value)
        self.entry.select_all()

    async def action_submit(self) -> None:
        self._keep_entry()
        lab = self.lab
        await lab.close()
        try:
            await self._submit([field.value.strip() for field in self._fields], self._index)
        except InputError as error:
            await lab.open(self.again(str(error)))

    def again(self, problem: str) -> "Form":
        parts = (self._behind, self._title, self._words, self._fields, self._submit)
        return Form(*parts, self._index, problem)
