"""The real app, with no terminal, driven by its keys."""

import asyncio
from contextlib import asynccontextmanager

from textual import events
from textual.keys import key_to_character

from engine.recording import Recording
from engine.scenario import load
from engine.studies import new_run
from tests.helpers import plain_text
from tui.app import PricelabApp
from tui.screens.home import Home
from tui.screens.live import Live
from tui.screens.opening import live_view
from tui.screens.sweeping import Sweeping
from tui.source import Source
from tui.terminal.keyboard import Keyboard

PATIENCE = 100  # seconds, enough for a first compile on a busy machine


def is_busy(app):
    """Whether a thread will yet change what is shown."""
    page = app.stack[-1]
    if any(not worker.is_finished for worker in app.workers):
        return True
    if isinstance(page, Live):
        stale = page._shown != page._situation() and not page.session.playback.playing
        return not page._started or stale or page.session.busy or page._studying
    return isinstance(page, Sweeping) and page._shown_running


class Person:
    def __init__(self, app, pilot):
        self.app, self._pilot = app, pilot

    @property
    def picture(self):
        return self.app.frame()

    @property
    def session(self):
        return next(page.session for page in self.app.screen_stack if isinstance(page, Live))

    @property
    def screen(self):
        return plain_text(self.picture)

    @property
    def words(self):
        """A dialog's come first, unbroken by what lies beside it."""
        rows, boxes = self.screen.splitlines(), self.app.screen.query("#box")
        for x, y, width, height in (box.region for box in boxes):
            rows[:0] = [row[x : x + width] for row in rows[y : y + height]]
        return " ".join(" ".join(rows).replace("│", " ").replace("┃", " ").split())

    @property
    def body(self):
        """Without the status line."""
        return self.screen.partition("\n")[2]

    async def hit(self, *keys):
        """Without waiting for the work that they start."""
        for key in keys:
            self.app.post_message(events.Key(key, key_to_character(key)))
            await self._handled()

    async def press(self, *keys):
        for key in keys:
            await self.hit(key)
            await self.settle()
        return self.words

    async def enter(self, text):
        self.app.post_message(events.Paste(text))
        return await self.press("enter")

    async def click(self, words):
        """On the first place where the screen has these words."""
        rows = self.screen.splitlines()
        y = next(y for y, row in enumerate(rows) if words in row)
        return await self.click_at(rows[y].index(words), y)

    async def click_at(self, x, y):
        return await self.type("".join(f"\x1b[<0;{x + 1};{y + 1}{end}" for end in "Mm").encode())

    async def type(self, keys):
        """All at once, as the bytes that a terminal sends."""
        for event in Keyboard().feed(keys):
            self.app.post_message(event)
        await self.settle()
        return self.words

    async def go_to(self, step):
        await self.press("g")
        return await self.enter(str(step))

    async def resize(self, width, height):
        await self._pilot.resize_terminal(width, height)

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                await asyncio.sleep(0.005)
                await self._handled()

    async def settle(self):
        for _ in range(2):  # finished work may start more
            await self._handled()
            await self.until(lambda: self._ended or (self.screen and not is_busy(self.app)))

    @property
    def _ended(self):
        return self.app.return_code is not None

    async def _handled(self):
        """Until every queue is empty, and the screen is laid out and drawn."""
        app = self.app
        while not self._ended:
            await asyncio.sleep(0)
            await self._emptied(app)
            screen = app.screen
            for node in screen.walk_children(with_self=True):
                await self._emptied(node)
            if self._ended or not screen.is_running:
                continue
            screen._on_timer_update()
            nodes = [app, *screen.walk_children(with_self=True)]
            waiting = any(node.message_queue_size or node._next_callbacks for node in nodes)
            if not (waiting or screen._callbacks or screen._layout_required or app._batch_count):
                return

    async def _emptied(self, node):
        done = asyncio.Event()
        if node.call_later(done.set):
            while not done.is_set() and node.is_running and not self._ended:
                await asyncio.sleep(0)


@asynccontextmanager
async def opened(name=None, *settings, size=(80, 24)):
    """A scenario's live view, paused; or with no name, the home screen."""

    def first():
        if name is None:
            return Home()
        return live_view(
            Source(name, settings), Recording(new_run(load(name, settings))), paused=True
        )

    app = PricelabApp(first)
    async with app.run_test(size=size) as pilot:
        person = Person(app, pilot)
        await person.settle()
        yield person
