"""A page that shows one long report."""

from textual.app import ComposeResult
from textual.widgets import Static

from tui.draw.text import Block, bold
from tui.screens.canvas import Sheet, as_text
from tui.screens.dialogs import Box
from tui.screens.keys import COMMON_KEYS, Hint, Key
from tui.screens.page import Page

REPORT_KEYS = (Key("s", "save", "Save or export"), *COMMON_KEYS)


class Report(Page):
    def __init__(self, heading: str) -> None:
        super().__init__()
        self._heading = heading
        self.sheet = Sheet(lambda width: self.body(width, self.app.size.height - 2))

    def body(self, width: int, height: int) -> Block:
        """It may be longer than `height`, which is as much as shows at once."""
        raise NotImplementedError

    def contents(self) -> ComposeResult:
        yield Static(as_text(bold(self._heading)), id="heading")
        yield Box(self.sheet)

    def on_mount(self) -> None:
        self.set_focus(self.query_one(Box))

    def hints(self) -> list[Hint]:
        return [Hint("down,up", "scroll"), Hint("s", "save"), Hint("escape", "back")]
