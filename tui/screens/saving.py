"""The save dialog. Files are written by a worker, and never replaced without a yes."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from textual.worker import get_current_worker

from engine.errors import InputError, printable
from engine.files import replacing
from engine.formatting import percent
from tui.draw.svg import svg
from tui.screens.dialogs import Question
from tui.screens.forms import Field, Form
from tui.screens.page import Page

PROGRESS_SECONDS = 0.3
# Yields the share written so far. Closed early, it leaves the file as it was.
Writing = Generator[float, None, None]


def if_it_exists(path: Path) -> str:
    return f"{path} already exists. Replace it?" * os.path.lexists(path)


class Saveable(NamedTuple):
    label: str
    name: str  # suggested for the file
    write: Callable[[Path], Writing]
    hint: str = ""
    then: Callable[[Path], object] = lambda path: None
    question: Callable[[Path], str] = if_it_exists  # to ask first, if there is any


def writing(path: Path, pieces: Iterable[str], lines: int = 1) -> Writing:
    """`lines` is about how many there will be."""
    with replacing(path) as file:
        written = 0
        for piece in pieces:
            file.write(piece.encode())
            written += piece.count("\n")
            yield min(1, written / max(1, lines))


def text_file(label: str, name: str, pieces: Callable[[], Iterable[str]], hint: str) -> Saveable:
    return Saveable(label, name, lambda path: writing(path, pieces()), hint)


def picture_of(page: Page, name: str) -> Saveable:
    block = page.lab.frame()
    hint = "An SVG, for slides."
    return text_file("Picture of the screen", f"{name}.svg", lambda: [svg(block)], hint)


def path_from(text: str) -> Path:
    if not text or "\0" in text:
        raise InputError("Type the name of a file.")
    return Path(os.path.expanduser(text))  # noqa: PTH111 - Path's own raises for an unknown user


def save_form(page: Page, things: Sequence[Saveable], heading: str = "Save") -> Form:
    def submit(names: list[str], index: int) -> Question | None:
        path = path_from(names[index])
        # Typing another kind's ending picks that kind.
        kinds = (
            thing
            for thing in [things[index], *things]
            if Path(thing.name).suffix == path.suffix.lower()
        )
        return save(page, next(kinds, things[index]), path)

    fields = [Field(thing.label, thing.name, thing.hint) for thing in things]
    return Form(heading, "", fields, submit)


def save(page: Page, thing: Saveable, path: Path) -> Question | None:
    """Start writing, or else return the question that must be answered first."""
    name, app = printable(str(path)), page.app

    def tell(notice: str) -> None:
        [each for each in app.screen_stack if isinstance(each, Page)][-1].tell(notice)

    def write() -> bool:
        """False if it was cancelled. What is too quick to show progress is too quick for that."""
        worker, due = get_current_worker(), time.monotonic() + PROGRESS_SECONDS
        with closing(thing.write(path)) as shares:
            for share in shares:
                if time.monotonic() >= due:
                    if worker.is_cancelled:
                        return False
                    due = time.monotonic() + PROGRESS_SECONDS
                    app.call_later(tell, f"Saving {name}… {percent(share)}. Esc cancels.")
        return True

    def done(saved: bool) -> None:
        tell(f"Saved {name}." if saved else f"Cancelled. {name} was not saved.")
        if saved:
            thing.then(path)

    def start() -> None:
        tell(f"Saving {name}…")
        page.in_background(write, done, tell, export=name)

    if words := thing.question(path):
        return Question("Save", printable(words), {"y": ("yes", start)})
    start()
    return None
