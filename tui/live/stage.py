"""A session as rows of text: all that the live view shows above its footer, and that exports do."""

from typing import Any

from rich.segment import Segment

from engine.config.schema import BEFORE, BaseScenario
from engine.studies import new_study
from tui.clicks import clickable
from tui.draw.palette import ACCENT, BAD, FAINT
from tui.draw.text import Block, Line, indented, line, paragraph, sized, spread
from tui.job import Job
from tui.live import frame, side_by_side
from tui.live.guide import guide_to
from tui.live.session import Session
from tui.reports import layout as reports
from tui.scene import Scene


class Stage:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.top_row = 0
        self.charts: dict[Any, Any] = {}  # kept from frame to frame, until this is cleared
        self._studies: list[tuple[BaseScenario, Job]] = []
        self._reports: dict[tuple[Job, str], tuple[object, Block]] = {}

    @property
    def study(self) -> Job | None:
        return self._study_of(self.session.run.scenario)

    @property
    def studies(self) -> list[Job]:
        return [job for _, job in self._studies]

    def sync(self) -> None:
        """Start the studies that are on screen, and stop those of scenarios that have gone."""
        session = self.session
        session.sync()
        earlier = session.versions.earlier
        kept = [session.run.scenario, *([earlier.run.scenario] if earlier else [])]
        for scenario, job in self._studies[:]:
            if not any(scenario is each for each in kept):
                self.forget(job)
        if session.view == "study" and not session.hidden and session.versions.settled:
            for scenario in kept[: 1 + (session.beside == BEFORE)]:
                if not self._study_of(scenario):
                    self._studies.append((scenario, Job(new_study(scenario))))

    def forget(self, study: Job) -> None:
        study.cancel()
        self._reports.clear()
        self._studies = [each for each in self._studies if each[1] is not study]

    def close(self) -> None:
        self.session.close()
        for study in self.studies:
            study.cancel()

    def screen(self, width: int, height: int) -> Block:
        rows = [frame.status(self.session, width), *self.below_status(width, height - 1)]
        return sized(rows, width, height)

    def below_status(self, width: int, height: int) -> Block:
        session = self.session
        moments = session.moments()
        caption, message = frame.caption(session, width), frame.message(session, moments, width)
        air = [line()] * (height >= 34)  # under the tabs
        room = height - 2 - len(air) - (len(caption) or 1)
        block = [*air, *self._scrolled(self._body(width, room), width, room), *(caption or [[]])]
        # A long message covers the foot of the view, so that the view holds still.
        end = len(block) - len(caption)
        block[end - len(message) : end] = message
        timeline = clickable(frame.timeline(session, moments, width), "seek({x})")
        return [_with_clicks(frame.tabs(session, width)), *block, timeline]

    def _study_of(self, scenario: BaseScenario) -> Job | None:
        return next((job for each, job in self._studies if each is scenario), None)

    def _scrolled(self, block: Block, width: int, height: int) -> Block:
        """As much of a long view as fits, with a line that says if there is more."""
        if len(block) <= height:
            self.top_row = 0
            return sized(block, width, height)
        top = self.top_row = min(self.top_row, len(block) - height + 1)
        below = len(block) - top - height + 1
        hint = f"▼ {below} more lines: PgDn" if below else "▲ PgUp goes back up"
        return [*block[top : top + height - 1], spread("", Segment(hint + " ", ACCENT), width)]

    def _body(self, width: int, height: int) -> Block:
        session = self.session
        if session.view == "study" or session.ready:
            scene = session.scene(self.charts)
            if rival := session.rival(
                self.charts.setdefault("rival", {}) if session.beside else {}
            ):
                return side_by_side.both(session, self._view, scene, rival, width, height)
            return self._view(scene, width, height)
        scenario = session.run.scenario
        waiting = "Getting ready. The first time, compiling takes a few seconds."
        parts = [paragraph(words, width - 8) for words in (scenario.title, scenario.description)]
        parts.append(
            paragraph(session.problem or waiting, width - 8, BAD if session.problem else FAINT)
        )
        return indented([row for part in parts for row in [[], *part]], 4)

    def _view(self, scene: Scene[Any], width: int, height: int) -> Block:
        presentation, view = self.session.presentation, self.session.view
        if view != "study":
            return presentation.views[view](scene, width, height)
        if scene.hidden or not (study := self._study_of(scene.run.scenario)):
            words = "The study would give the truth away. t reveals it." * scene.hidden
            return indented(paragraph(words, width - 2))
        if not (summary := study.summary()):
            awaited = guide_to(presentation, scene.run.scenario, view, width - 2)[: height - 3]
            return [*reports.job_status(study, "runs", "", width), [], *indented(awaited)]
        done = reports.study_size(summary) + ", without changes in mid-run" * bool(scene.run.edits)
        key, whose = (id(summary), width, height), (study, scene.focus)
        if whose not in self._reports or self._reports[whose][0] != key:

            def body(room: int) -> Block:
                return presentation.sections(summary, width, room, scene.focus)

            report = reports.on_screen(body, presentation.conclusion(summary), width, height - 2)
            self._reports[whose] = key, report
        return reports.job_status(study, "runs", done, width) + self._reports[whose][1]


def _with_clicks(tabs: Line) -> Line:
    """A tab begins with its view's number."""
    parts, action = [], ""
    for part in tabs:
        words = part.text.strip()
        action = f"view({int(words[0]) - 1})" if words[:1].isdecimal() else action * bool(words)
        parts.append(clickable(part, action) if action else [part])
    return line(*parts)
