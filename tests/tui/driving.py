"""The real app, with no terminal, driven by its keys."""

import asyncio
from contextlib import asynccontextmanager

from textual import events
from textual.keys import key_to_character

from engine.recording import Recording
from engine.scenario import load
from engine.studies import new_run
from tui.app import PricelabApp
from tui.draw.text import plain_text
from tui.screens.home import Home
from tui.screens.opening import live_view
from tui.source import Source

PATIENCE = 100  # seconds, enough for a first compile on a busy machine


class Person:
    def __init__(self, app, pilot):
        self.app, self._pilot = app, pilot

    @property
    def picture(self):
        return self.app.pages[-1].picture(*self.app.size)

    @property
    def screen(self):
        return plain_text(self.picture)

    @property
    def words(self):
        return " ".join(self.screen.replace("│", " ").replace("┃", " ").split())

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
            await self.until(lambda: self.app._exit or (self.screen and not self.app.busy))

    async def _handled(self):
        done = asyncio.Event()
        if not self.app._exit and self.app.call_later(done.set):
            while not done.is_set() and not self.app._exit:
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
