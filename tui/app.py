"""The Textual application: a stack of pages, and what happens on the way out."""

import asyncio
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from rich.console import RenderableType
from textual import events
from textual.app import App
from textual.binding import Binding
from textual.screen import Screen

from engine.errors import InputError
from tui.screens.page import Page
from tui.terminal.encoding import Encoding
from tui.terminal.painter import Painter

T = TypeVar("T")


class PricelabApp(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        Binding("ctrl+c", "quit", priority=True),
        Binding("ctrl+l", "repaint", priority=True),
    ]

    def __init__(self, first: Callable[[], Page], encoding: Encoding | None = None) -> None:
        from tui.terminal.driver import SturdyDriver

        super().__init__(driver_class=SturdyDriver, ansi_color=True)
        self.set_reactive(App.theme, "ansi-dark")
        self.animation_level = "none"
        self.painter = Painter(encoding or Encoding())
        self.pages: list[Page] = []
        self.parting_words: list[str] = []
        self._first = first
        self._tasks_running = 0
        self._writers: list[threading.Thread] = []
        self._asking_to_quit: Page | None = None

    def get_default_screen(self) -> Screen[Any]:
        self.pages.append(self._first())
        return self.pages[0]

    def on_mount(self) -> None:
        if not self.is_headless:
            for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self.cut_off, number)

    @property
    def busy(self) -> bool:
        return self._tasks_running > 0 or self.pages[-1].busy

    async def open(self, page: Page) -> None:
        self.pages.append(page)
        await self.push_screen(page)

    async def close(self) -> None:
        self.pages.pop()
        await self.pop_screen()

    async def on_event(self, event: events.Event) -> None:
        """Each key is dealt with in full before the next, so that none goes to the wrong page."""
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        self.pages[-1].before_key()
        typed = (
            event.text
            if isinstance(event, events.Paste)
            else event.is_printable and event.character
        )
        if typed and (entry := getattr(self.pages[-1], "entry", None)):
            entry.type_in(typed.strip("\r\n"))
        elif isinstance(event, events.Key):
            await super().on_event(event)
        self.pages[-1].after_key()

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        """Textual's own painting is replaced by one that sends only the cells that changed."""
        wanted = renderable is not None and not self._batch_count and screen is self.screen
        if wanted and self._running and not self._closed and self._driver and not self.is_headless:
            rows = [list(strip) for strip in screen._compositor.render_strips()]
            if text := self.painter.paint(rows, screen.size.width):
                self._driver.write(text)

    def on_app_focus(self) -> None:
        self.action_repaint()

    def on_resize(self) -> None:
        self.action_repaint()

    def action_repaint(self) -> None:
        self.painter.forget()
        if self.pages:
            self.pages[-1].redraw()

    def in_background(
        self,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[str], object],
        *,
        must_finish: bool = False,
    ) -> None:
        """`done` or `failed` is then called on the screen's thread."""

        def finish(outcome: Callable[[], object]) -> None:
            self._tasks_running -= 1
            outcome()

        def run() -> None:
            try:
                result = work()
                self.call_later(finish, lambda: done(result))
            except InputError as error:
                problem = str(error)
                self.call_later(finish, lambda: failed(problem))
            except Exception as error:
                self.call_later(self._handle_exception, error)

        self._tasks_running += 1
        thread = threading.Thread(target=run, daemon=True)
        self._writers = [t for t in self._writers if t.is_alive()] + [thread] * must_finish
        thread.start()

    async def unless_unsaved(
        self, pages: Sequence[Page], doing: str, go_on: Callable[[], Awaitable[object]]
    ) -> None:
        """Go on at once if these pages have nothing to lose, and otherwise ask."""
        at_risk = [page for page in pages if page.unsaved]
        if not at_risk:
            await go_on()
            return
        from tui.screens.dialogs import Question

        async def give_up() -> None:
            for page in at_risk:
                page.give_up()
            await go_on()

        async def save() -> None:
            while self.pages[-1] is not at_risk[-1]:
                await self.close()
            await at_risk[-1].action_save()

        lost = " and ".join(page.unsaved for page in at_risk).capitalize()
        answers = {"y": (f"yes, {doing.lower()}", give_up), "s": ("save first", save)}
        words = f"{lost} are not saved. {doing} anyway?"
        await self.open(Question(self.pages[-1], "Unsaved work", words, answers))

    async def action_quit(self) -> None:
        async def leave() -> None:
            self.pages = self.pages[:1]
            self._asking_to_quit = None
            self.exit()

        if self.pages[-1] is self._asking_to_quit:  # Ctrl+C twice
            self.cut_off(signal.SIGINT)
            return
        await self.unless_unsaved(self.pages, "Quit", leave)
        self._asking_to_quit = self.pages[-1]

    def cut_off(self, signal_number: int) -> None:
        if not self._exit:
            self.rescue()
            self.exit(return_code=128 + signal_number)

    def rescue(self) -> None:
        for page in self.pages:
            if page.unsaved:
                try:
                    page.rescue()
                    self.parting_words.append("Unsaved work was kept. The home screen offers it.")
                except InputError as error:
                    self.parting_words.append(f"Unsaved work could not be kept. {error}")

    def show(self) -> int:
        """Run until the person quits; returns the exit status."""
        sys.setswitchinterval(0.001)  # so that a key does not wait long for a busy thread
        self.run(mouse=False)
        for writer in self._writers:
            writer.join()
        if self._exception:
            self.rescue()
        return self.return_code or 0
