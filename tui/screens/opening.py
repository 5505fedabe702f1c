"""From a scenario or a recording to its live view."""

from pathlib import Path

from engine import recording
from engine.classroom.game import Game, is_unfinished_game
from engine.recording import Recording
from engine.scenario import load
from engine.studies import new_run
from scenarios import BUNDLED
from tui.live import rescue
from tui.live.session import Session
from tui.screens.live import Live
from tui.screens.page import Page
from tui.source import Source


def live_view(
    source: Source, opened: Recording, speed: float | None = None, *, paused: bool = False
) -> Live:
    """A tour waits at its first stop, and rescued work where it was left; all else plays."""
    file = source.file
    rescued = file.absolute() if file and opened.run.recorded and rescue.holds(file) else None
    session = Session(source, opened, speed, rescued)
    if session.slides and not (rescued or opened.run.interactive or session.captioned):
        session.show_slide(0)
    if not paused and not rescued and (speed or not session.slide):
        session.toggle()
    return Live(session)


def file_view(
    source: Source, opened: Recording, speed: float | None = None, *, paused: bool = False
) -> Page:
    """A game goes back to its own screen while it is blind, or has yet to be saved."""
    file = Path(source.given).absolute()
    rescued = file if rescue.holds(file) else None
    if is_unfinished_game(opened) or (opened.player and rescued):
        from tui.classroom.playing import Playing

        return Playing(source, Game.resumed(opened), rescued)
    return live_view(source, opened, speed, paused=paused)


def open_source(page: Page, given: str) -> Live | None:
    """The live view of a bundled scenario. A file's is opened once a worker has read it."""

    def read() -> Recording:
        if given not in BUNDLED and recording.is_recording(Path(given)):
            return recording.load(Path(given))
        scenario = load(given)
        return Recording(new_run(scenario, scenario.tour_run or 0))

    async def show(opened: Recording) -> None:
        if page.app.screen is page:
            await page.app.push_screen(file_view(Source(given), opened))

    if given in BUNDLED:
        return live_view(Source(given), read())
    page.in_background(read, show)  # a long recording takes seconds to unpack
    return None
