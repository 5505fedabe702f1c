"""The save dialog. Files are written off the screen's thread, and never replaced without a yes."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from engine.errors import InputError, printable
from tui.draw.svg import svg
from tui.reports.outputs import write_text
from tui.screens.dialogs import Field, Form, Question
from tui.screens.page import Page


class Saveable(NamedTuple):
    label: str
    name: str  # suggested for the file
    write: Callable[[Path], object]
    hint: str = ""
    then: Callable[[Path], object] = lambda path: None
    updates: bool = False  # whether it adds to a file that exists, rather than replacing it


def picture_of(page: Page, name: str) -> Saveable:
    block = page.picture(*page.size)
    return Saveable(
        "Picture of the screen",
        f"{name}.svg",
        lambda path: write_text(path, [svg(block)]),
        "An SVG, for slides.",
    )


def path_from(text: str) -> Path:
    if not text or "\0" in text:
        raise InputError("Type the name of a file.")
    return Path(os.path.expanduser(text))  # noqa: PTH111 - Path's own raises for an unknown user


async def offer(page: Page, things: Sequence[Saveable], tell: Callable[[str], object]) -> None:
    async def submit(names: list[str], index: int) -> None:
        path = path_from(names[index])
        # Typing another kind's ending picks that kind.
        kinds = (
            thing
            for thing in [things[index], *things]
            if Path(thing.name).suffix == path.suffix.lower()
        )
        await save(page, next(kinds, things[index]), path, tell)

    fields = [Field(thing.label, thing.name, thing.hint) for thing in things]
    await page.lab.open(Form(page, "Save", "", fields, submit))


async def save(page: Page, thing: Saveable, path: Path, tell: Callable[[str], object]) -> None:
    name = printable(str(path))

    def done(_: object) -> None:
        thing.then(path)
        tell(f"Saved {name}.")

    async def write() -> None:
        tell(f"Saving {name}…")
        page.lab.in_background(lambda: thing.write(path), done, tell, must_finish=True)

    if not os.path.lexists(path):
        await write()
        return
    verb = "update" if thing.updates else "replace"
    words = f"{name} already exists. {verb.capitalize()} it?"
    await page.lab.open(Question(page, "Save", words, {"y": (f"yes, {verb} it", write)}))
