"""The Textual application: keys in, frames out, and what happens on the way out."""

import asyncio
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from textual import events
from textual.binding import Binding
from textual.filter import LineFilter
from textual.screen import Screen
from textual.widgets import Input
from textual.worker import Worker

from engine.errors import InputError, printable
from engine.files import discard_drafts
from tui.draw.palette import WARN
from tui.draw.text import Block, paragraph, sized
from tui.screens import theme
from tui.screens.canvas import LEAST_SIZE, fits
from tui.screens.dialogs import Layer, Question
from tui.screens.page import Page, exports, unless_unsaved
from tui.terminal.adapter import AdaptedApp
from tui.terminal.driver import TerminalDriver
from tui.terminal.encoding import Encoding
from tui.terminal.painter import Painter

SECONDS_TO_OBEY = 5  # a signal to end, before the app is ended by force


class PricelabApp(AdaptedApp):
    CSS = theme.CSS
    ENABLE_COMMAND_PALETTE = False  # it searches in the background, so a fast Enter would miss
    ALLOW_SELECT = False
    BINDINGS = [
        Binding("ctrl+c", "quit", priority=True),
        Binding("ctrl+z", "suspend_process", priority=True),
        Binding("ctrl+l", "repaint", priority=True),
    ]

    def __init__(self, first: Callable[[], Page], encoding: Encoding | None = None) -> None:
        super().__init__(driver_class=TerminalDriver, ansi_color=True)
        self.register_theme(theme.THEME)
        self.set_reactive(AdaptedApp.theme, theme.THEME.name)
        self.stylesheet.set_variables(self.get_css_variables())
        self.animation_level = "none"
        self.painter = Painter(encoding or Encoding())
        self.parting_words: list[str] = []
        self._first = first
        self._asking_to_quit: Screen[Any] | None = None
        self._waiting_to_quit: Question | None = None
        self._rescuing, self._rescued = threading.Lock(), False

    def get_default_screen(self) -> Screen[Any]:
        return self._first()

    def get_line_filters(self) -> Sequence[LineFilter]:
        """None, since the painter deals with NO_COLOR, and keeps a selection visible."""
        return []

    @property
    def stack(self) -> list[Layer]:
        return [screen for screen in self.screen_stack if isinstance(screen, Layer)]

    async def on_event(self, event: events.Event) -> None:
        """Each key is dealt with in full before the next, so that none goes to the wrong screen."""
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
            return
        if isinstance(event, events.Paste):
            typed = event.text.strip("\r\n")
        else:
            typed = (event.character or "") * event.is_printable
        self.stack[-1].before_key()
        if typed and isinstance(entry := self.focused, Input):
            entry.replace(printable(typed), *entry.selection)
        elif isinstance(event, events.Key):
            await self.press_binding(event.key)
        self.stack[-1].after_key()

    def frame(self) -> Block:
        if fits(self.size):
            return super().frame()
        words = "Too small: {}x{}. pricelab needs {}x{}.".format(*self.size, *LEAST_SIZE)
        return sized(paragraph(words, self.size.width, WARN), *self.size)

    def on_app_focus(self) -> None:
        self.action_repaint()

    def on_resize(self) -> None:
        self.action_repaint()

    def action_repaint(self) -> None:
        self.painter.forget()
        if self.screen_stack:
            self.screen.refresh()

    def action_switch_theme(self) -> None:
        self.painter.switch_theme()
        self.action_repaint()

    def action_switch_mouse(self) -> None:
        if isinstance(self.driver, TerminalDriver) and isinstance(self.screen, Page):
            self.driver.use_mouse(wanted := not self.driver.mouse)
            self.screen.tell("The mouse is on." if wanted else "The mouse now selects text.")

    async def action_quit(self) -> None:
        if self.screen in (self._asking_to_quit, self._waiting_to_quit):  # Ctrl+C twice
            self.cut_off(signal.SIGINT)
        elif saving := exports(self):
            words = f"{saving[0].name} is still being saved. pricelab will quit when it is done."
            answers = {"y": ("quit now, without it", self._abandon_exports)}
            self._waiting_to_quit = Question("Saving", words, answers)
            await self.push_screen(self._waiting_to_quit)
        else:
            self._asking_to_quit = await unless_unsaved(self, self.stack, "Quit", self.exit)

    async def _abandon_exports(self) -> None:
        for worker in exports(self):
            worker.cancel()
        await self.action_quit()

    async def on_worker_state_changed(self, changed: Worker.StateChanged) -> None:
        if self.screen is self._waiting_to_quit and not exports(self):
            await self.pop_screen()
            if changed.worker.result:  # or else stay, to show why the file was not saved
                await self.action_quit()

    def cut_off(self, signal_number: int) -> None:
        if self.return_code is None:
            self.rescue()
            self.exit(return_code=128 + signal_number)

    def rescue(self) -> None:
        with self._rescuing:
            # From the top, since a half-typed caption is handed to the page below it.
            for layer in [] if self._rescued else self.stack[::-1]:
                if layer.unsaved:
                    self._rescue(layer)
            self._rescued = True

    def _rescue(self, layer: Layer) -> None:
        try:
            layer.rescue()
            self.parting_words.append("Unsaved work was kept. The home screen offers it.")
        except InputError as error:
            self.parting_words.append(f"Unsaved work could not be kept. {error}")

    def _end_by_force(self, signal_number: int) -> None:
        try:
            self.rescue()
            if isinstance(self.driver, TerminalDriver):
                self.driver.restore()
            discard_drafts()
        finally:
            os._exit(128 + signal_number)

    def show(self) -> int:
        """Run until the person quits; returns the exit status."""
        loop = asyncio.new_event_loop()  # asyncio.run would wait for every worker's thread

        def end(number: int, _: object) -> None:
            loop.call_soon_threadsafe(self.call_later, self.cut_off, number)
            threading.Timer(SECONDS_TO_OBEY, self._end_by_force, [number]).start()

        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, end)
        sys.setswitchinterval(0.001)  # so that a key does not wait long for a busy thread
        gc.set_threshold(5_000, 10, 100)  # frames leave garbage, but a full search would be felt
        self.run(mouse=os.environ.get("PRICELAB_MOUSE") not in ("0", "off"), loop=loop)
        return self.return_code or 0
