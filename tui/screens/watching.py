"""Drawing a session, and pacing the frames so that keys stay instant on a slow link."""

import time
from typing import Any

from rich.segment import Segment
from textual.app import ComposeResult
from textual.message import Message
from textual.timer import Timer

from engine.studies import new_study
from tui.clicks import clickable
from tui.draw.palette import ACCENT, BAD, FAINT
from tui.draw.text import Block, Line, indented, line, paragraph, sized, spread
from tui.job import Job
from tui.live import frame
from tui.live.session import Session
from tui.reports import layout as reports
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


def _with_clicks(tabs: Line) -> Line:
    """A tab begins with its view's number."""
    parts, action = [], ""
    for part in tabs:
        words = part.text.strip()
        action = f"view({int(words[0]) - 1})" if words[:1].isdecimal() else action * bool(words)
        parts.append(clickable(part, action) if action else [part])
    return line(*parts)


class Watching(Page):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.study: Job | None = None
        self._canvas, self._top_row = Canvas(self._draw), 0
        self._started = False
        self._frame: Block = []
        self._frame_size = (0, 0)
        self._charts: dict[Any, Block] = {}
        self._report: tuple[object, Block] = (None, [])
        self._charts_at = self._key_at = self._rest_until = 0.0
        self._shown: object = None  # what the frame was drawn from
        self._ticker: Timer | None = None

    def contents(self) -> ComposeResult:
        yield self._canvas

    def hints(self) -> list[Hint]:
        return hints(self.session)

    def on_mount(self) -> None:
        self._ticker = self.set_interval(TICK, self._tick, pause=True)

    def on_unmount(self) -> None:
        self.session.close()
        if self.study:
            self.study.cancel()

    def on_screen_resume(self) -> None:
        self.show()

    def on_screen_suspend(self) -> None:
        if self.session.playback.playing:
            self.session.playback.pause()
            self.show()

    def on_progress(self) -> None:
        self._wake()

    @property
    def busy(self) -> bool:
        stale = self._shown != self._situation() and not self.session.playback.playing
        return not self._started or stale or self.session.busy or self._studying

    def watch_session(self, session: Session) -> None:
        self.session.close()
        self.session = session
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
        self._charts.clear()
        self._frame, self._charts_at = [], time.monotonic()
        self._wake()
        self._canvas.redraw()

    def _wake(self) -> None:
        if not self._started:
            return
        session = self.session
        session.notify = lambda: self.post_message(Progress())
        session.sync()
        self.update_footer()
        if session.view == "study" and not session.hidden and not self.study:
            self.study = Job(new_study(session.run.scenario))
        if self._ticker:
            self._ticker.resume()

    def _start(self) -> None:
        """Only once the first frame is out, which the threads' imports would otherwise delay."""
        self._started = True
        self._wake()

    @property
    def _studying(self) -> bool:
        return self.study is not None and self.study.running

    def _situation(self) -> object:
        session, study = self.session, self.study if self.session.view == "study" else None
        progress = study and (study.running, study.work.parts_done, int(100 * study.work.progress))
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
                    self._charts.clear()
                    self._charts_at = now
                self._frame = []
            self._canvas.redraw()
        elif self._ticker and not (moving and session.ready) and not self._studying:
            self._ticker.pause()

    def action_scroll_by(self, pages: float) -> None:
        self._top_row = max(0, self._top_row + round(pages * max(1, self.size.height - 7)))

    def _scrolled(self, block: Block, width: int, height: int) -> Block:
        """As much of a long view as fits, with a line that says if there is more."""
        if len(block) <= height:
            self._top_row = 0
            return sized(block, width, height)
        top = self._top_row = min(self._top_row, len(block) - height + 1)
        below = len(block) - top - height + 1
        hint = f"▼ {below} more lines: PgDn" if below else "▲ PgUp goes back up"
        return [*block[top : top + height - 1], spread("", Segment(hint + " ", ACCENT), width)]

    def _draw(self, width: int, height: int) -> Block:
        if not self._started:
            self.call_after_refresh(self._start)
        if not self._frame or self._frame_size != (width, height):
            # A frame with kept charts is owed a fresh one once things stand still.
            self._shown, self._frame_size = (
                None if self._charts else self._situation(),
                (width, height),
            )
            began = time.thread_time()
            self._frame = self._whole_frame(width, height - 1)
            self._rest_until = time.monotonic() + (time.thread_time() - began) * REST
        return [frame.status(self.session, width), *self._frame]

    def _whole_frame(self, width: int, height: int) -> Block:
        session = self.session
        stops = session.stops()
        caption, message = frame.tour_caption(session, width), frame.message(session, stops, width)
        air = [line()] * (height >= 34)  # under the tabs
        room = height - 2 - len(air) - (len(caption) or 1)
        block = [*air, *self._scrolled(self._body(width, room), width, room), *(caption or [[]])]
        # A long message covers the foot of the view, so that the view holds still.
        end = len(block) - len(caption)
        block[end - len(message) : end] = message
        timeline = clickable(frame.timeline(session, stops, width), "seek({x})")
        return [_with_clicks(frame.tabs(session, width)), *block, timeline]

    def _body(self, width: int, height: int) -> Block:
        session = self.session
        if session.view == "study":
            return self._study_view(width, height)
        if session.ready:
            return session.presentation.views[session.view](
                session.scene(self._charts), width, height
            )
        scenario = session.run.scenario
        waiting = "Getting ready. The first time, compiling takes a few seconds."
        parts = [paragraph(words, width - 8) for words in (scenario.title, scenario.description)]
        parts.append(
            paragraph(session.problem or waiting, width - 8, BAD if session.problem else FAINT)
        )
        return indented([row for part in parts for row in [[], *part]], 4)

    def _study_view(self, width: int, height: int) -> Block:
        session, study = self.session, self.study
        if session.hidden or not study:
            words = "The study would give the truth away. t reveals it." * session.hidden
            return indented(paragraph(words, width - 2))
        summary = study.summary()
        done = reports.study_size(summary) if summary else ""
        status = reports.job_status(
            study, "runs", done + ", without the what-ifs" * bool(session.run.edits), width
        )
        key = (id(summary), width, height, session.focus)
        if summary and self._report[0] != key:
            kit = session.presentation

            def body(room: int) -> Block:
                return kit.sections(summary, width, room, session.focus)

            self._report = key, reports.on_screen(body, kit.conclusion(summary), width, height - 2)
        return status + (self._report[1] if summary else [])
