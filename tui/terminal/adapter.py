"""Every use of Textual's private parts. tests/tui/test_adapter.py fails if they change."""

from typing import Any

from rich.console import RenderableType
from textual import events
from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual._context import visible_screen_stack
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.driver import Driver
from textual.message import Message
from textual.screen import Screen

from tui.draw.text import Block
from tui.terminal.painter import Painter


def events_for(sequence: str) -> list[Message]:
    """For one character or one whole escape sequence; none if it is unknown.

    Textual's parser would type out an unknown sequence as keys.
    """
    if sequence == "\x1b":
        return [events.Key("escape", sequence)]
    if len(sequence) == 1 or sequence in ANSI_SEQUENCES_KEYS:
        return list(XTermParser().feed(sequence))
    mouse = XTermParser().parse_mouse_code(sequence[:32])
    return [mouse] if mouse else []


class AdaptedApp(App[None], inherit_bindings=False):
    painter: Painter

    @property
    def driver(self) -> Driver | None:
        return self._driver

    def rescue(self) -> None:
        """Keep unsaved work, while the screens that hold it are still there."""

    def frame(self) -> Block:
        """The screen as Textual has composed it."""
        visible_screen_stack.set(self._background_screens)
        return [list(strip) for strip in self.screen._compositor.render_strips()]

    async def press_binding(self, key: str) -> None:
        """Act on a key now. Textual would pass it from queue to queue, and keys could overtake."""
        if not await self._check_bindings(key, priority=True):
            await self._check_bindings(key)

    def _handle_exception(self, error: Exception) -> None:
        try:
            self.rescue()
        finally:
            super()._handle_exception(error)

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        """The painter sends the cells that changed, in place of Textual's whole lines."""
        wanted = renderable is not None and not self._batch_count and self.is_running
        if wanted and self._driver and not self.is_headless and screen is self.screen:
            self._driver.write(self.painter.paint(self.frame(), screen.size.width))
