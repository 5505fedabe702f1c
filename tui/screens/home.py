"""The home screen: pick a scenario, a tour or a recording."""

from contextlib import suppress
from pathlib import Path

from rich.segment import Segment

from engine.errors import InputError
from engine.scenario import load
from tui import catalogue
from tui.catalogue import Item
from tui.draw.palette import ACCENT, BOLD, FAINT, PLAIN, REVERSE, WARN
from tui.draw.text import Block, bold, faint, fit, indented, line, paragraph, sized, window
from tui.live import rescue
from tui.screens.page import COMMON_KEYS, Key, Page, bindings, footer
from tui.source import Source

UNSAVED = "Unsaved work, kept from last time"


class Home(Page):
    KEYS = (
        Key("down,j,tab", "move(1)", "↓ ↑ j k", "Choose"),
        Key("up,k,shift+tab", "move(-1)"),
        Key("enter,space,right,l", "open", "Enter", "Open it"),
        Key("o", "open_file", "o", "Open a scenario or recording by its path"),
        Key("f", "fit", "f", "Fit a scenario to your own data"),
        Key("S", "sweep", "S", "Sweep a setting of the chosen scenario"),
        Key("D", "discard", "D", "Discard the chosen unsaved work"),
        *COMMON_KEYS,
    )
    BINDINGS = bindings(KEYS)

    def __init__(self) -> None:
        super().__init__()
        self._bundled = catalogue.bundled()
        self._items: list[tuple[str, Item]] = []
        self._index, self._notice = 0, ""
        self._look_around()

    def on_screen_resume(self) -> None:
        self._look_around()

    def _look_around(self) -> None:
        here: list[Path] = []
        with suppress(OSError):
            here = sorted(Path().iterdir())
        groups = {
            UNSAVED: catalogue.files(rescue.waiting()),
            "Watch": [item for item in self._bundled if not item.is_tour],
            "Guided tours": [item for item in self._bundled if item.is_tour],
            "In this folder": catalogue.files(here),
        }
        chosen = self._items[self._index] if self._items else None
        self._items = [(group, item) for group, items in groups.items() for item in items]
        self._index = self._items.index(chosen) if chosen in self._items else 0

    def tell(self, notice: str) -> None:
        self._notice = notice
        self.redraw()

    def before_key(self) -> None:
        self._notice = ""

    def draw(self, width: int, height: int) -> Block:
        roomy = height >= 2 * len(self._items) + 12 and width >= 110
        usual = max(len(item.name) for item in self._bundled)
        rows: Block = []
        chosen_row = 0
        for index, (group, item) in enumerate(self._items):
            if not index or group != self._items[index - 1][0]:
                rows += [[]] * (height > 22 or not index) + [
                    line(" ", Segment(group, WARN + BOLD if group == UNSAVED else BOLD))
                ]
            longest = max(len(other.name) for its, other in self._items if its == group)
            margin = min(width * 3 // 5, 4 + max(usual, longest))
            chosen = index == self._index
            chosen_row = len(rows) + roomy if chosen else chosen_row
            name = fit(f" {' ▶'[chosen]} {item.name}", margin)
            style = ACCENT + REVERSE + BOLD if chosen else ACCENT
            rows.append(
                line(
                    " ",
                    [Segment(part.text, style) for part in name],
                    " ",
                    Segment(item.title, BOLD if chosen else PLAIN),
                )
            )
            if roomy:
                rows.append(line(" " * (margin + 2), faint(item.description)))
        words = self._notice or self._items[self._index][1].description * (not roomy)
        about = paragraph(words, width - 2, WARN if self._notice else FAINT, most=4)
        about = sized(indented(about), width, max(2, len(about)))
        room = height - 3 - len(about)
        shown = window(len(rows), chosen_row, room)
        hints = [("↑ ↓", "choose"), ("Enter", "open"), ("o", "open a file"), ("f", "fit your data")]
        if self._items[self._index][0] == UNSAVED:
            hints.insert(2, ("D", "discard"))
        more = line(faint(f" ▼ {len(rows) - shown.stop} more")) if shown.stop < len(rows) else []
        return [
            line(
                " ",
                bold("pricelab"),
                faint("  Watch pricing algorithms learn, beside the exact answers."),
            ),
            *sized(rows[shown.start : shown.stop], width, room),
            more,
            *about,
            footer([*hints, ("S", "sweep"), ("?", "help"), ("q", "quit")], width),
        ]

    def action_move(self, by: int) -> None:
        self._index = (self._index + by) % len(self._items)

    async def action_open(self) -> None:
        from tui.screens.opening import open_source

        await open_source(self, self._items[self._index][1].given, self.tell)

    async def action_open_file(self) -> None:
        from tui.screens.dialogs import Field, Form
        from tui.screens.opening import open_source
        from tui.screens.saving import path_from

        async def submit(values: list[str], _: int) -> None:
            await open_source(self, str(path_from(values[0])), self.tell)

        await self.lab.open(Form(self, "Open", "", [Field("Scenario or recording")], submit))

    async def action_fit(self) -> None:
        from tui.screens.fitting import ask_for_log

        await ask_for_log(self)

    async def action_sweep(self) -> None:
        from tui.screens.sweeping import ask_for_sweep

        given = self._items[self._index][1].given
        try:
            await ask_for_sweep(self, Source(given), load(given))
        except InputError as error:
            self._notice = str(error)

    async def action_discard(self) -> None:
        from tui.screens.dialogs import Question

        group, item = self._items[self._index]

        async def discard() -> None:
            rescue.release(Path(item.given))
            self._look_around()
            self.redraw()

        if group == UNSAVED:
            answers = {"y": ("yes, discard it", discard)}
            await self.lab.open(
                Question(self, "Discard", f"Discard {item.name} for good?", answers)
            )
