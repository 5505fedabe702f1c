"""Where unsaved work goes when the connection drops, and how it is found again."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path


def folder() -> Path:
    return user_state_path("pricelab") / "unsaved"


def new_path(name: str, suffix: str) -> Path:
    with suppress(OSError):  # writing the file then names the cause
        folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    stem = re.sub(r"\W+", "-", name)[:40]
    return folder() / f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}{suffix}"


def waiting() -> list[Path]:
    """The latest first."""
    with suppress(OSError):
        found = [path for path in folder().iterdir() if not path.name.startswith(".")]
        return sorted(found, key=lambda path: path.stat().st_mtime, reverse=True)
    return []


def holds(path: Path) -> bool:
    return path.absolute().parent == folder()


def release(path: Path | None) -> None:
    """Its work is now saved elsewhere, or was given up on purpose."""
    if path and holds(path):
        with suppress(OSError):
            path.unlink()
