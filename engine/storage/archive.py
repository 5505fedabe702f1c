"""A recording's file: a zip of one JSON header, and columns of raw little-endian numbers.

Nothing in it is ever run or unpickled, and nothing is unpacked beyond the size expected.
Reading raises ValueError, or what zipfile does, for a damaged file.
"""

import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.files import replacing

HEADER = "pricelab.json"
MAX_HEADER_BYTES = 16_000_000
MAX_FILE_BYTES = 4_100_000_000
CHUNK_BYTES = 1 << 22
# Between them, these are all that zipfile and json raise for damaged input.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)


def writing(path: Path, header: str, members: Iterable[tuple[str, Array]]) -> Iterator[int]:
    """Yields the bytes written at each stage. If it is closed early, `path` stays as it was."""
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        # Members opened by name carry a fixed date, so that one run always gives the same bytes.
        with archive.open(HEADER, "w") as member:
            member.write(header.encode())
        for name, values in members:
            with archive.open(name, "w", force_zip64=True) as member:
                for chunk in _chunks(values):
                    yield member.write(chunk)


class Archive:
    def __init__(self, members: zipfile.ZipFile, source: str) -> None:
        self._members, self.source = members, source

    def header(self) -> dict[str, Any]:
        if HEADER not in self._members.namelist():
            raise InputError(f"{self.source} is a zip file, but not a pricelab recording.")
        if self._size(HEADER) > MAX_HEADER_BYTES:
            raise InputError(f"{self.source} has too large a header; the limit is 16 MB.")
        with self._members.open(HEADER) as member:
            data = json.loads(member.read(MAX_HEADER_BYTES))
        if not isinstance(data, dict):
            raise ValueError("its header is not a table")
        return data

    def read_into(self, values: Array, name: str) -> None:
        if self._size(name) != values.nbytes:
            raise ValueError(f"{name} has the wrong size")
        with self._members.open(name) as member:
            for chunk in _chunks(values):
                chunk[:] = member.read(len(chunk))

    def _size(self, name: str) -> int:
        try:
            info = self._members.getinfo(name)
        except KeyError:
            raise ValueError(f"{name} is missing") from None
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is packed in an unknown way")
        return info.file_size


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    """Any sign of damage within the block becomes an InputError."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is too large for a recording; the limit is 4 GB.")
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                raise InputError(
                    f"{path} is not a pricelab recording. If it is a scenario, use pricelab play."
                )
            try:
                with zipfile.ZipFile(file) as members:
                    yield Archive(members, str(path))
            except DAMAGE as error:
                raise InputError(f"{path} is cut short or damaged: {error}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _chunks(values: Array) -> Iterator[memoryview]:
    """Views of an array's bytes, so that no second copy of a long trace is made."""
    raw = values.reshape(-1).view(np.uint8).data
    return (raw[start : start + CHUNK_BYTES] for start in range(0, len(raw), CHUNK_BYTES))
