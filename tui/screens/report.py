"""A page that shows one long report."""

from collections.abc import Sequence

from tui.draw.palette import WARN
from tui.draw.text import Block, bold, indented, line, paragraph
from tui.screens.page import COMMON_KEYS, SCROLL_KEYS, Key, Page, footer

REPORT_KEYS = (
    Key("down,j", "scroll_by(0.2)", "↓ ↑", "Scroll"),
    Key("up,k", "scroll_by(-0.2)"),
    *SCROLL_KEYS,
    Key("s", "save", "s", "Save or export"),
    *COMMON_KEYS,
)


class Report(Page):
    HINTS: Sequence[tuple[str, str]] = ()

    def __init__(self, heading: str) -> None:
        super().__init__()
        self._heading, self._notice = heading, ""

    def body(self, width: int, height: int) -> Block:
        raise NotImplementedError

    def tell(self, notice: str) -> None:
        self._notice = notice
        self.redraw()

    def before_key(self) -> None:
        self._notice = ""

    def draw(self, width: int, height: int) -> Block:
        notice = indented(paragraph(self._notice, width - 2, WARN, most=4))
        body = self.scrolled(self.body(width, height - 2), width, height - 2 - len(notice))
        hints = [
            *self.HINTS,
            ("↑ ↓", "scroll"),
            ("s", "save"),
            ("Esc", "back"),
            ("?", "help"),
            ("q", "quit"),
        ]
        return [line(" ", bold(self._heading)), *body, *notice, footer(hints, width)]
