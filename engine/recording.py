"""Recordings: a zip of one JSON header and the trace's columns as raw little-endian numbers.

Shapes and types follow from the header's scenario, so nothing in the file is ever run or
unpickled, and nothing is unpacked beyond the size that the scenario allows.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import ValidationError

from engine.arrays import Array
from engine.errors import InputError
from engine.files import replacing
from engine.problems import explain
from engine.run import MAX_EDITS, MAX_MARKS, Edit, Mark
from engine.scenario import as_data, validate
from engine.schema import MAX_RUN_NUMBER, Step, Table, entries, whole
from engine.settings import require_shallow
from engine.studies import AnyRun, new_run
from engine.trace import Column

FORMAT = 1
SUFFIX = ".pricelab"
HEADER = "pricelab.json"
MAX_HEADER_BYTES = 16_000_000
MAX_FILE_BYTES = 4_100_000_000
CHUNK_BYTES = 1 << 22


class Header(Table):
    format: Literal[1]
    scenario: dict[str, Any]
    run: Annotated[int, whole(0, MAX_RUN_NUMBER)]
    length: Step
    cursor: Step
    interactive: bool
    edits: Annotated[list[Edit], entries(0, MAX_EDITS)]
    marks: Annotated[list[Mark], entries(0, MAX_MARKS)]


class Recording(NamedTuple):
    run: AnyRun
    marks: Sequence[Mark] = ()
    cursor: int = 0  # the step that was on screen


def is_recording(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return path.suffix == SUFFIX or file.read(2) == b"PK"
    except OSError:
        return path.suffix == SUFFIX


def save(recording: Recording, path: Path) -> None:
    run = recording.run
    header = Header(
        format=1,
        scenario=as_data(run.scenario),
        run=run.number,
        length=run.length,
        cursor=recording.cursor,
        interactive=run.interactive,
        edits=list(run.edits),
        marks=list(recording.marks),
    )
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        # Members opened by name carry a fixed date, so that one run always gives the same bytes.
        with archive.open(HEADER, "w") as member:
            member.write(header.model_dump_json().encode())
        for name, _, values in _members(run):
            with archive.open(name, "w", force_zip64=True) as member:
                for chunk in _chunks(values):
                    member.write(chunk)


def load(path: Path) -> Recording:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is too large for a recording; the limit is 4 GB.")
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                raise InputError(
                    f"{path} is not a pricelab recording. If it is a scenario, use pricelab play."
                )
            try:
                with zipfile.ZipFile(file) as archive:
                    return _read(archive, str(path))
            # Between them, these are all that zipfile and json raise for damaged input.
            except (
                zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError,
                OverflowError,
            ) as error:  # fmt: skip
                raise InputError(f"{path} is cut short or damaged: {error}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _read(archive: zipfile.ZipFile, source: str) -> Recording:
    header = _read_header(archive, source)
    scenario = validate(header.scenario, source)
    try:
        run = new_run(scenario, header.run, header.edits, interactive=header.interactive)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    steps = [header.cursor, *(mark.step for mark in header.marks)]
    if header.length > run.steps or max(steps) > header.length:
        raise ValueError("it names a step past its end")
    run.length, run.recorded = header.length, True
    for name, column, values in _members(run):
        if _size(archive, name) != values.nbytes:
            raise ValueError(f"{name} has the wrong size")
        with archive.open(name) as member:
            for chunk in _chunks(values):
                chunk[:] = member.read(len(chunk))
        if not column.admits(values):
            raise ValueError(f"{name} holds impossible values")
    if not run.is_coherent():
        raise ValueError("its columns contradict each other")
    return Recording(run, header.marks, header.cursor)


def _read_header(archive: zipfile.ZipFile, source: str) -> Header:
    if HEADER not in archive.namelist():
        raise InputError(f"{source} is a zip file, but not a pricelab recording.")
    if _size(archive, HEADER) > MAX_HEADER_BYTES:
        raise InputError(f"{source} has too large a header; the limit is 16 MB.")
    with archive.open(HEADER) as member:
        data = json.loads(member.read(MAX_HEADER_BYTES))
    if not isinstance(data, dict):
        raise ValueError("its header is not a table")
    if type(version := data.get("format")) is int and version > FORMAT:
        raise InputError(
            f"{source} was saved by a newer pricelab, in format {version}; "
            f"this one reads format {FORMAT}. Upgrade pricelab to open it."
        )
    require_shallow(data)
    try:
        return Header.model_validate(data)
    except ValidationError as error:
        raise explain(error, data, source) from None


def _size(archive: zipfile.ZipFile, name: str) -> int:
    try:
        info = archive.getinfo(name)
    except KeyError:
        raise ValueError(f"{name} is missing") from None
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is packed in an unknown way")
    return info.file_size


def _members(run: AnyRun) -> Iterator[tuple[str, Column, Array]]:
    for index, track in enumerate(run.names):
        for name, column in run.layouts[track].items():
            yield f"{index}/{name}", column, run.column(track, name)


def _chunks(values: Array) -> Iterator[memoryview]:
    """Views of an array's bytes, so that no second copy of a long trace is made."""
    raw = values.reshape(-1).view(np.uint8).data
    return (raw[start : start + CHUNK_BYTES] for start in range(0, len(raw), CHUNK_BYTES))
