"""Drawing a session, and pacing the frames so that keys stay instant on a slow link."""

import time
from contextlib import nullcontext

from textual.app import ComposeResult
from textual.message import Message
from textual.timer import Timer

from tui.draw.braille import without_lines
from tui.draw.text import Block
from tui.job import Job
from tui.live import frame
from tui.live.session import Session
from tui.live.stage import Stage
from tui.screens.canvas import Canvas
from tui.screens.keys import Hint
from tui.screens.live_keys import hints
from tui.screens.page import Page

TICK = 1 / 15
CHART_SECONDS = 0.5
# A key this soon after the last is being held down, and its frame may be dropped.
REPEAT_SECONDS = 0.12
# Unasked-for frames may take at most one part in this many of the time.
REST = 7


class Progress(Message):
    """A thread has news."""


class Watching(Page):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.stage, self._canvas = Stage(session), Canvas(self._draw)
        self._started = self._shows_waiting = False
        self._frame: Block = []
        self._frame_size = (0, 0)
        self._charts_at = self._key_at = self._rest_until = 0.0
        self._shown: object = None  # what the frame was drawn from
        self._ticker: Timer | None = None

    @property
    def session(self) -> Session:
        return self.stage.session

    @property
    def study(self) -> Job | None:
        return self.stage.study

    def contents(self) -> ComposeResult:
        yield self._canvas

    def hints(self) -> list[Hint]:
        return hints(self.session)

    def on_mount(self) -> None:
        self._ticker = self.set_interval(TICK, self._tick, pause=True)

    def on_unmount(self) -> None:
        self.stage.close()

    def on_screen_resume(self) -> None:
        self.show()

    def on_screen_suspend(self) -> None:
        if self.session.playback.playing:
            self.session.playback.pause()
            self.show()

    def on_progress(self) -> None:
        if self.session.ready and self._shows_waiting:  # the first step does not wait its turn
            self.session.tick()
            self.show()
        else:
            self._wake()

    def watch_session(self, session: Session) -> None:
        self.session.close()
        self.stage.session = session
        self.show()

    def tell(self, notice: str) -> None:
        self.session.notice = notice
        self.show()

    def before_key(self) -> None:
        self.session.notice = ""

    def after_key(self) -> None:
        now = time.monotonic()
        held, self._key_at = now - self._key_at < REPEAT_SECONDS, now
        self.session.tick()
        if held and not self.lab.painter.has_room:
            self._shown = None
            self._wake()
            self._canvas.redraw()
        else:
            self.show()

    def show(self) -> None:
        """Draw everything afresh."""
        self.stage.charts.clear()
        self._frame, self._charts_at = [], time.monotonic()
        self._wake()
        self._canvas.redraw()

    def _wake(self) -> None:
        if not self._started:
            return
        session = self.session
        session.notify = lambda: self.post_message(Progress())
        self.stage.sync()
        self.update_footer()
        if self._ticker:
            self._ticker.resume()

    def _start(self) -> None:
        """Only once the first frame is out, which the threads' imports would otherwise delay."""
        self._started, self._shown = True, None  # its charts are owed their lines
        self.stage.charts.clear()
        self._wake()

    @property
    def _studying(self) -> bool:
        return any(study.running for study in self.stage.studies)

    def _situation(self) -> object:
        session, studies = self.session, self.stage.studies * (self.session.view == "study")
        progress = [(s.running, s.work.parts_done, int(100 * s.work.progress)) for s in studies]
        playback = session.playback
        return (
            session.run,
            session.ready,
            session.cursor,
            playback.through,
            playback.playing,
            session.busy,
            progress,
        )

    def _tick(self) -> None:
        session, now = self.session, time.monotonic()
        session.tick()
        self._wake()
        moving = session.playback.playing or self._studying or session.goal > session.cursor
        if self._shown != self._situation() and self.app.screen is self:
            if not moving and now - self._key_at >= REPEAT_SECONDS:
                self.show()
            elif self.lab.painter.has_room and now >= self._rest_until:
                if now - self._charts_at >= CHART_SECONDS:
                    self.stage.charts.clear()
                    self._charts_at = now
                self._frame = []
            self._canvas.redraw()
        elif self._ticker and not (moving and session.ready) and not self._studying:
            self._ticker.pause()

    def action_scroll_by(self, pages: float) -> None:
        self.stage.top_row = max(
            0, self.stage.top_row + round(pages * max(1, self.size.height - 7))
        )

    def _draw(self, width: int, height: int) -> Block:
        if not self._started:
            self.call_after_refresh(self._start)
        if self._frame_size != (width, height):
            self.stage.charts.clear()
            self._frame = []
        if not self._frame:
            # A frame with kept charts is owed a fresh one once things stand still.
            self._shown, self._frame_size = (
                None if self.stage.charts else self._situation(),
                (width, height),
            )
            began, self._shows_waiting = time.thread_time(), not self.session.ready
            with nullcontext() if self._started else without_lines():
                self._frame = self.stage.below_status(width, height - 1)
            self._rest_until = time.monotonic() + (time.thread_time() - began) * REST
        return [frame.status(self.session, width), *self._frame]
