"""What there is to open: the bundled scenarios, and the user's files."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from engine.config.overrides import read_toml
from engine.config.reading import read_text
from engine.errors import InputError, printable
from scenarios import BUNDLED

MOST_FILES = 40


class Item(NamedTuple):
    given: str  # what to open it by
    name: str
    title: str
    description: str
    is_tour: bool = False
    is_recording: bool = False
    study: str = ""


def bundled() -> list[Item]:
    return [item for name in BUNDLED for item in _scenario(name, name)]


def files(paths: list[Path]) -> list[Item]:
    """The scenarios and recordings among these."""
    items: list[Item] = []
    for path in [path for path in paths if path.suffix in (".toml", ".pricelab")][:MOST_FILES]:
        name = printable(path.name)
        if path.suffix == ".pricelab":
            title = _recording_title(path)
            items.append(Item(str(path), name, title, f"Replays {name}.", is_recording=True))
        elif path.is_file():
            items += _scenario(str(path), name)
    return items


def _recording_title(path: Path) -> str:
    with suppress(OSError):
        return time.strftime("Recorded %d %b %Y, %H:%M", time.localtime(path.stat().st_mtime))
    return "A recording"


def _scenario(given: str, name: str) -> Iterator[Item]:
    with suppress(InputError, ValueError):  # other TOML files are no business of the list
        data = read_toml(read_text(given))
        if "study" in data:
            title, words = (
                printable(" ".join(str(data.get(key, ""))[:600].split()))
                for key in ("title", "description")
            )
            is_tour, study = bool(data.get("tour")), str(data["study"])
            yield Item(given, name, title or "A scenario", words, is_tour, study=study)
