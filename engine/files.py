"""Writing files whole or not at all."""

import gc
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from engine.errors import InputError

_drafts: set[Path] = set()


def discard_drafts() -> None:
    """For a process that is about to end while other threads may be writing."""
    for draft in list(_drafts):
        with suppress(OSError):
            draft.unlink()


def refuse_to_overwrite(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} already exists. Choose another name, or add --force.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is completely written."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".pricelab-{os.urandom(6).hex()}.part"
    _drafts.add(draft)
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not an ordinary file.")
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
        _drafts.discard(draft)


def open_for_writing() -> list[io.IOBase]:
    """This process's files, each before any that it may be wrapped around."""
    everything, files = gc.get_objects(), []
    kinds = {kind for kind in set(map(type, everything)) if issubclass(kind, io.IOBase)}
    for each in everything:
        if type(each) in kinds and not isinstance(each, io.RawIOBase):
            with suppress(Exception):
                files += [each] * each.writable()
    return sorted(
        files,
        key=lambda f: (
            isinstance(f, io.BufferedWriter | io.BufferedRandom) - isinstance(f, io.TextIOBase)
        ),
    )
