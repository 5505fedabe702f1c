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

    That is also when code that it may import changes: a file or folder beside it whose name begins
    with _, or any file beside it in a student's own folder.
    """
    try:
        seen = list(islice(_walk(folder, DEEPEST), MOST_LOOKED_AT + 1))
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    stamps = {
        path.relative_to(folder): (info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns)
        for path, info in seen
        if path.suffix.lower() in LARGEST and stat.S_ISREG(info.st_mode)
    }
    if len(stamps) > MOST_FILES or len(seen) > MOST_LOOKED_AT:
        raise InputError(
            f"{folder} holds too much to grade: the limit is {MOST_FILES} plugins and games, "
            f"among {MOST_LOOKED_AT:,} files."
        )
    imports: dict[Path, list[tuple[int, ...]]] = {}
    for path, stamp in stamps.items():
        if path.suffix == ".py" and ((helper := _helper(path)) or len(path.parts) > 1):
            imports.setdefault((helper or path).parent, []).append(stamp)
    return {
        path.as_posix(): (stamp, *imports.get(path.parent, ()))
        for path, stamp in stamps.items()
        if not _helper(path)
    }


def _helper(path: Path) -> Path | None:
    """The outermost part of the path whose name begins with _."""
    return next((p for p in [*path.parents[::-1], path] if p.name.startswith("_")), None)


def _walk(folder: Path, depth: int) -> Iterator[tuple[Path, os.stat_result]]:
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            with suppress(OSError):  # it has just been moved, or is a folder that is not for us
                yield path, path.stat()
                if depth and path.is_dir() and not path.is_symlink():
                    yield from _walk(path, depth - 1)
