"""A tour or a recording as an asciinema cast or a web page, drawn as the live view draws it."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from engine.errors import InputError
from engine.experiment.run import Mark
from engine.recording import Recording
from tui.draw import html
from tui.draw.text import Block
from tui.live.session import Session
from tui.live.stage import Stage
from tui.source import Source
from tui.terminal.encoding import RESET, Encoding
from tui.terminal.painter import Painter

FRAMES_BETWEEN, FRAME_SECONDS = 24, 0.125  # where the run plays on to a stop
WORDS_A_SECOND, LEAST_SECONDS = 3, 3  # at a stop
HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


class Frame(NamedTuple):
    screen: Block
    label: str = ""  # at a stop
    caption: str = ""


def frames(stage: Stage, width: int, height: int, *, moving: bool) -> Iterator[Frame]:
    """Each stop, and if `moving`, the play that leads to it. A recording's own marks come first."""
    session = stage.session

    def drawn() -> Block:
        _settle(stage)
        return stage.screen(width, height)

    def stop(label: str, mark: Mark) -> Frame:
        return Frame(drawn(), f"{label}: step {mark.step:,}", session.words_of(mark))

    def play_to(step: int) -> Iterator[Frame]:
        start = session.goal
        steps = {start + (step - start) * at // FRAMES_BETWEEN for at in range(FRAMES_BETWEEN)}
        for between in sorted(steps - {start}) if moving and step > start else ():
            session.go_to(between)
            yield Frame(drawn())

    _settle(stage)
    if session.captioned or not session.slides:
        end = Mark(step=session.last_step, what_ifs=list(session.versions.own))
        for number, mark in enumerate(session.captioned or session.marks or [end], 1):
            if session.head_for(mark):
                session.playback.play()
                yield from play_to(mark.step)
            session.visit(mark)
            yield stop(f"Stop {number}", mark)
        return
    for number, slide in enumerate(session.slides):
        if session.play_on():
            yield from play_to(slide.mark.step)
        session.show_slide(number)
        yield stop(f"{'Question' if slide.asks else 'Stop'} {slide.number}", slide.mark)


def _settle(stage: Stage) -> None:
    session = stage.session
    stage.sync()
    while session.busy or any(study.running for study in stage.studies):
        time.sleep(0.002)
        stage.sync()
    stage.charts.clear()
    stage.top_row = 0
    stuck = session.problem if session.cursor < session.goal or not session.ready else ""
    if problem := session.notice or stuck:
        raise InputError(*problem.splitlines())


def cast(stage: Stage, title: str, width: int, height: int) -> Iterator[str]:
    """Asciicast version 2, with a marker once each stop is on screen."""

    def event(kind: str, text: str) -> str:
        return json.dumps([round(clock, 3), kind, text]) + "\n"

    header = {"version": 2, "width": width, "height": height, "title": title}
    yield json.dumps(header | {"env": {"TERM": "xterm-256color"}}) + "\n"
    painter, clock = Painter(Encoding(theme="dark")), 0.0
    yield event("o", HIDE_CURSOR + "\x1b[2J")
    for screen, label, caption in frames(stage, width, height, moving=True):
        yield event("o", painter.paint(screen, width))
        clock += FRAME_SECONDS
        if label:
            yield event("m", f"{label}. {caption}".strip())
            clock += max(LEAST_SECONDS, len(caption.split()) / WORDS_A_SECOND)
    yield event("o", f"{RESET}\x1b[{height};1H\r\n{SHOW_CURSOR}")


def page(stage: Stage, title: str, width: int, height: int) -> Iterator[str]:
    stops = frames(stage, width, height, moving=False)
    sections = [html.Section(label, [caption], screen) for screen, label, caption in stops]
    yield html.page(title, stage.session.versions.revisions.origin.description, sections)


FORMS: dict[str, Callable[[Stage, str, int, int], Iterator[str]]] = {".cast": cast, ".html": page}


def pieces(
    source: Source, opened: Recording, suffix: str, width: int, height: int
) -> Iterator[str]:
    with closing(Stage(Session(source, opened))) as stage:
        yield from FORMS[suffix](stage, opened.run.scenario.title or source.name, width, height)
