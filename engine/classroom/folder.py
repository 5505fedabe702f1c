"""The files that a class has handed in."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from engine.errors import InputError
from engine.recording import SUFFIX

MOST_FILES = 500
MOST_LOOKED_AT = 20_000  # files of any kind
DEEPEST = 3  # folders within the folder
LARGEST = {".py": 1_000_000, SUFFIX: 20_000_000}  # bytes

Stamp = tuple[tuple[int, ...], ...]


def handed_in(folder: Path) -> dict[str, Stamp]:
    """By each file's path within the folder, something that changes whenever it should be graded.

    That is also when code that it may import changes: a file beside it whose name begins with _,
    or any beside it in a student's own folder.
    """
    try:
        seen = list(islice(_walk(folder, DEEPEST), MOST_LOOKED_AT + 1))
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    marks = {
        path: (about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns)
        for path, about in seen
        if path.suffix.lower() in LARGEST and stat.S_ISREG(about.st_mode)
    }
    if len(marks) > MOST_FILES or len(seen) > MOST_LOOKED_AT:
        raise InputError(
            f"{folder} holds too much to grade: the limit is {MOST_FILES} plugins and games, "
            f"among {MOST_LOOKED_AT:,} files."
        )
    imports: dict[Path, list[tuple[int, ...]]] = {}
    for path, mark in marks.items():
        if path.suffix == ".py" and (path.parent != folder or path.name.startswith("_")):
            imports.setdefault(path.parent, []).append(mark)
    return {
        path.relative_to(folder).as_posix(): (mark, *imports.get(path.parent, ()))
        for path, mark in marks.items()
        if not path.name.startswith("_")
    }


def _walk(folder: Path, depth: int) -> Iterator[tuple[Path, os.stat_result]]:
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            with suppress(OSError):  # it has just been moved, or is a folder that is not for us
                yield path, path.stat()
                if depth and path.is_dir() and not path.is_symlink():
                    yield from _walk(path, depth - 1)
