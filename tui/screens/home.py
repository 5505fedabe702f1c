"""The home screen: pick a tour, a scenario or a recording.

What it opens is imported only when needed, for a quicker first screen.
"""

import re
from contextlib import suppress
from pathlib import Path

from rich.segment import Segment
from textual import events, on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from engine.errors import InputError
from tui import catalogue
from tui.catalogue import Item
from tui.draw.palette import ACCENT, BAD, BOLD
from tui.draw.text import Block, Draw, bold, faint, indented, line, paragraph, rule
from tui.live import rescue
from tui.screens.canvas import Canvas, as_text
from tui.screens.dialogs import Question
from tui.screens.forms import Command, Field, Form
from tui.screens.keys import COMMON_KEYS, Hint, Key, bindings
from tui.screens.page import Page
from tui.screens.saving import path_from
from tui.source import Source

UNSAVED = "Unsaved work"
WIDE, WIDEST = 110, 160  # columns, from which the list has room for titles, and for long ones
TITLE_ROOM = (41, 53)


def _headline(title: str, room: int) -> str:
    """A title without what the heading above it says, or its first clause if that is too long."""
    title = title.removeprefix("Tour: ")
    title = title if len(title) <= room else re.split("[:,] ", title)[0]
    return title[:1].upper() + title[1:]


class Shelf(OptionList):
    BINDINGS = [("j,tab", "cursor_down"), ("k,shift+tab", "cursor_up")]


class Home(Page):
    KEYS = (
        Key("enter,space,right,l", "open", "Open the chosen one"),
        Key("g", "game", "Play it as a game"),
        Key("o", "open_file", "Open a file by its path"),
        Key("f", "fit", "Fit your own data"),
        Key("S", "sweep", "Sweep a setting"),
        Key("D", "discard", "Discard unsaved work"),
        *COMMON_KEYS,
    )
    BINDINGS = bindings(KEYS)
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide"), (WIDEST, "-widest")]

    def __init__(self) -> None:
        super().__init__()
        self._bundled = catalogue.bundled()
        self._shelf, self._canvas = Shelf(), Canvas(self._draw_chosen)
        self._items: dict[int, Item] = {}  # by row
        self._previews: dict[str, Draw] = {}
        self._previewing = False

    @property
    def chosen(self) -> Item:
        return self._items.get(self._shelf.highlighted or 0, self._bundled[0])

    def contents(self) -> ComposeResult:
        motto = faint("  Watch pricing algorithms learn, beside the exact answers.")
        yield Static(as_text(Segment("pricelab", ACCENT + BOLD), motto), id="heading")
        yield Horizontal(self._shelf, self._canvas)

    def on_mount(self) -> None:
        self.set_focus(self._shelf)
        self._look_around()

    def on_screen_resume(self) -> None:
        self._previews = {i.given: p for i in self._bundled if (p := self._previews.get(i.given))}
        self._look_around()

    def hints(self) -> list[Hint]:
        hints = [Hint("down,up", "choose"), Hint("enter", "open"), Hint("g", "game")]
        hints += [Hint("D", "discard")] * self._is_rescued()
        return [*hints, Hint("o", "file"), Hint("f", "fit data"), Hint("S", "sweep")]

    def about(self, width: int) -> Block:
        words = (
            "New here? Take a tour: Enter moves from stop to stop. A scenario plays one run, step "
            "by step, and shows what each algorithm has learned beside the exact answer. In a "
            "game you set the prices yourself, for five minutes, with the truth hidden."
        )
        return paragraph(words, width)

    def commands(self) -> list[Command]:
        items = self._items.items()
        opening = [Command(f"Open {i.name}: {i.title}", "", f"open({row})") for row, i in items]
        return [*opening, *super().commands()]

    def _is_rescued(self) -> bool:
        return rescue.holds(Path(self.chosen.given))

    @on(events.Resize)
    def _look_around(self) -> None:
        here: list[Path] = []
        with suppress(OSError):
            here = sorted(Path().iterdir())
        groups = {
            UNSAVED: catalogue.files(rescue.waiting()),
            "Guided tours": [item for item in self._bundled if item.is_tour],
        }
        for item in self._bundled:
            if not item.is_tour:
                groups.setdefault(item.study.capitalize(), []).append(item)
        groups["In this folder"] = catalogue.files(here)
        chosen, width = self._items and self.chosen, self.app.size.width
        options: list[Option] = []
        self._items = {}
        for group, items in groups.items():
            heading = as_text("\n" * bool(options), bold(f" {group}"))
            options += [Option(heading, disabled=True)] * bool(items)
            for item in items:
                self._items[len(options)] = item
                titled = width >= WIDE and item in self._bundled
                words = _headline(item.title, TITLE_ROOM[width >= WIDEST]) if titled else item.name
                options.append(Option(as_text(f"  {words}")))
        self._shelf.set_options(options)
        self._shelf.highlighted = next((r for r, i in self._items.items() if i == chosen), 1)

    def on_option_list_option_highlighted(self) -> None:
        self._canvas.redraw()
        self.update_footer()
        self.call_after_refresh(self._preview_chosen)

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        self.app.call_later(self.perform, f"open({selected.option_index})")

    def _preview_chosen(self) -> None:
        """One at a time, so that running down the list does not pile up work."""
        item = self.chosen
        if self._previewing or item.is_recording or item.given in self._previews:
            return

        def make() -> Draw:
            from tui.screens.preview import Preview

            return Preview(item.given).draw

        def keep(draw: Draw) -> None:
            self._previews[item.given], self._previewing = draw, False
            self._canvas.redraw()
            self._preview_chosen()

        def complain(problem: str) -> None:
            keep(lambda width, _: indented(paragraph(problem, width - 2, BAD)))

        if self.app.screen is self:
            self._previewing = True
            self.in_background(make, keep, complain)

    def _draw_chosen(self, width: int, height: int) -> Block:
        item = self.chosen
        words = (
            f"Kept from last time. {item.description}" if self._is_rescued() else item.description
        )
        title = rule(item.title, width - 2, faint(item.name))
        block = indented([[], title, *paragraph(words, width - 2, most=3)])
        if draw := self._previews.get(item.given):
            block += [[]] * (height > 24)
            block += draw(width, height - len(block))
        elif not item.is_recording:
            block += [[], line(faint(" Drawing a preview…"))]
        return block

    async def action_open(self, row: int | None = None) -> None:
        from tui.screens.opening import open_source

        if live := open_source(self, self._items.get(row or 0, self.chosen).given):
            await self.app.push_screen(live)

    def action_game(self) -> None:
        from engine.classroom.game import Game
        from engine.scenario import load
        from tui.classroom.playing import Playing
        from tui.classroom.starting import new_game

        item = self.chosen

        async def show(game: Game) -> None:
            self.tell("")
            if self.app.screen is self:
                await self.app.push_screen(Playing(Source(item.given), game))

        if item.is_recording:
            self.tell("Choose a scenario to play as a game.")
        else:
            self.tell("Getting ready…")
            self.in_background(lambda: new_game(load(item.given)), show)

    async def action_open_file(self) -> None:
        from tui.screens.opening import open_source

        fields = [Field("Scenario or recording")]
        await self.app.push_screen(
            Form("Open", "", fields, lambda typed, _: open_source(self, str(path_from(typed[0]))))
        )

    async def action_fit(self) -> None:
        from tui.screens.fitting import log_form

        await self.app.push_screen(log_form())

    async def action_sweep(self) -> None:
        from engine.scenario import load
        from tui.screens.sweeping import sweep_form

        given = self.chosen.given
        try:
            await self.app.push_screen(sweep_form(Source(given), load(given)))
        except InputError as error:
            self.tell(str(error))

    async def action_discard(self) -> None:
        item = self.chosen

        def discard() -> None:
            rescue.release(Path(item.given))
            self._look_around()

        if self._is_rescued():
            words, answers = f"Discard {item.name} for good?", {"y": ("yes, discard it", discard)}
            await self.app.push_screen(Question("Discard", words, answers))
