"""Dialogs that are typed into: forms, and the command palette."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.content import Content
from textual.fuzzy import Matcher
from textual.screen import Screen
from textual.widgets import Input, OptionList, Static
from textual.widgets.input import Selection

from engine.errors import InputError, printable
from tui.draw.text import bold, fit, spread
from tui.screens.canvas import as_text, dim
from tui.screens.dialogs import Dialog
from tui.screens.keys import Key, bindings

LONGEST_ENTRY = 20_000
Next = Screen[Any] | None  # what to open, if anything


class Field(NamedTuple):
    label: str
    value: str = ""
    hint: str = ""  # what it does and allows
    key: str = ""  # of the scenario, if it is a setting
    offer: bool = False  # whether choosing it is itself a change


class Rows(OptionList, can_focus=False):
    """Steered from the entry that has the focus."""


class Typing(Dialog):
    """A list, and a line to type on."""

    BINDINGS = bindings(
        [
            Key("enter", "submit"),
            Key("down,tab", "move(1)"),
            Key("up,shift+tab", "move(-1)"),
            Key("pagedown", "move(8)"),
            Key("pageup", "move(-8)"),
        ]
    )

    def __init__(self, heading: str, keys: str) -> None:
        super().__init__(heading, keys)
        self.rows, self._problem = Rows(), Static(id="problem", markup=False)
        self.entry = Input(max_length=LONGEST_ENTRY, select_on_focus=False)
        self.entry.cursor_blink = False  # or the screen would never be still

    @property
    def index(self) -> int:
        return self.rows.highlighted or 0

    def complain(self, problem: str) -> None:
        self._problem.update(problem)
        self._problem.display = bool(problem)
        self._fit_rows()

    @on(events.Resize)
    def _fit_rows(self) -> None:
        spare = self.app.size.height * 9 // 10 - 11 - 2 * self._problem.display
        self.rows.styles.max_height = max(2, min(20, spare))

    def action_move(self, by: int) -> None:
        if self.rows.option_count:
            self.action_choose((self.index + by) % self.rows.option_count)

    def action_choose(self, index: int) -> None:
        self.rows.highlighted = index


class Form(Typing):
    """`submit` gets the values and the number of the field in use, and may raise InputError."""

    def __init__(
        self,
        heading: str,
        words: str,
        fields: Sequence[Field],
        submit: Callable[[list[str], int], Next],
        problem: str = "",
    ) -> None:
        super().__init__(heading, "↑ ↓ choose · " * (len(fields) > 1) + "Enter · Esc cancels")
        self._words, self._fields, self._submit = words, fields, submit
        self._values = [printable(field.value) for field in fields]
        self._editing, self._first_problem = 0, problem
        self._margin = min(58, 3 + max(cell_len(field.label) for field in fields))
        self._hint = Static(id="hint", markup=False)

    def contents(self) -> ComposeResult:
        if self._words:
            yield Static(self._words, id="words", markup=False)
        self.rows.add_options(map(self._row, range(len(self._fields))))
        self.rows.display = len(self._fields) > 1
        self._hint.display = any(field.hint for field in self._fields)
        yield from (self.rows, self.entry, self._hint, self._problem)

    def on_mount(self) -> None:
        self.action_choose(0)
        self.complain(self._first_problem)

    def _row(self, index: int) -> Text:
        field, value = self._fields[index], self._values[index]
        changed = "•" if value != printable(field.value) else " "
        shown = bold(value[:200]) if value else dim(field.hint)
        if field.offer and changed == " ":  # or it would pass for the present value
            shown = dim("Enter" + f" for {value}" * bool(value))
        return as_text(fit(f"{changed}{field.label}", self._margin - 1), " ", shown)

    def after_key(self) -> None:
        if self._values[self._editing] != self.entry.value:
            self._values[self._editing] = self.entry.value
            self.rows.replace_option_prompt_at_index(self._editing, self._row(self._editing))

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        self.later(f"choose({selected.option_index})")

    def action_choose(self, index: int) -> None:
        super().action_choose(index)
        self._editing, field = index, self._fields[index]
        self.entry.value, self.entry.border_title = self._values[index], Content(field.label)
        self.entry.border_subtitle = Content(field.key)
        self.entry.select_all()
        self._hint.update(field.hint)

    def action_move(self, by: int) -> None:
        self.action_choose((self._editing + by) % len(self._fields))

    async def action_submit(self) -> None:
        try:
            following = self._submit([value.strip() for value in self._values], self._editing)
        except InputError as error:
            self.complain(str(error))
            self.entry.select_all()
            return
        app = self.app
        await app.pop_screen()
        if following:
            await app.push_screen(following)


class Command(NamedTuple):
    title: str
    keys: str = ""
    action: str = ""
    setting: str = ""  # a KEY=VALUE to put on the line, for a command with no action
    hint: str = ""


class Palette(Typing):
    """`change`, if there is one, takes a KEY=VALUE and may raise InputError."""

    def __init__(
        self,
        commands: Sequence[Command],
        perform: Callable[[str], Awaitable[object]],
        change: Callable[[str], object] | None,
        heading: str = "Commands",
    ) -> None:
        super().__init__(heading, "↑ ↓ choose · Enter · Esc cancels")
        self.entry.placeholder = "Type a command" + ", or KEY=VALUE" * bool(change)
        self._commands, self._perform, self._change = commands, perform, change
        self._found: list[Command] = []
        self._query_text: str | None = None

    def contents(self) -> ComposeResult:
        yield from (self.entry, self.rows, self._problem)

    def on_mount(self) -> None:
        self.after_key()

    def after_key(self) -> None:
        if (query := self.entry.value.strip()) == self._query_text:
            return
        self._query_text, self._found = query, self._matching(query)
        width = min(70, self.app.size.width - 8)
        self.rows.set_options(
            as_text(spread(f" {each.title}", f"{each.keys} ", width)) for each in self._found
        )
        self.rows.highlighted = 0
        self.complain("" if self._found else "No command has that name.")

    def _matching(self, query: str) -> list[Command]:
        if self._change and "=" in query:
            return [Command(f"What if {query}", "Enter")]
        # Whole words first, in the table's order; only without any, scattered letters.
        words, matcher = query.lower().split(), Matcher(query[:40])
        named = {each: f"{each.title} {each.setting}".lower() for each in self._commands}
        found = [each for each, name in named.items() if all(word in name for word in words)]
        found.sort(key=lambda each: not named[each].startswith(query.lower()))
        return found or [each for each in self._commands if matcher.match(each.title)]

    def on_option_list_option_selected(self) -> None:
        self.later("submit")

    async def action_submit(self) -> None:
        if not self._found:
            return
        command = self._found[self.index]
        if command.setting:
            self.entry.value = command.setting
            self.entry.selection = Selection(command.setting.index("=") + 1, len(command.setting))
            self.after_key()
        elif command.action:
            await self.action_back()
            await self._perform(command.action)
        elif self._change:
            try:
                self._change(self.entry.value.strip())
            except InputError as error:
                self.complain(str(error))
            else:
                await self.action_back()


class Menu(Palette):
    """A few commands, with a sentence on the one that is chosen."""

    def __init__(
        self, heading: str, commands: Sequence[Command], perform: Callable[[str], Awaitable[object]]
    ) -> None:
        super().__init__(commands, perform, None, heading)
        self.entry.placeholder = "Choose, or type part of a name"
        self._hint = Static(id="hint", markup=False)
        self._hint.display = any(command.hint for command in commands)

    def contents(self) -> ComposeResult:
        yield from (*super().contents(), self._hint)

    def after_key(self) -> None:
        super().after_key()
        self._hint.update(self._found[self.index].hint if self._found else "")
