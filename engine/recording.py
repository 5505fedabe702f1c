"""Recordings: a run's trace, with all that a person added to it.

The header describes each column, so a file opens whatever columns later versions keep.
"""

from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from engine.config.overrides import require_shallow
from engine.config.reading import checked
from engine.config.schema import MAX_RUN_NUMBER, MAX_STEPS, Name, Step, Table, entries, whole
from engine.errors import InputError
from engine.experiment.run import MAX_EDITS, MAX_MARKS, Edit, Mark, Run
from engine.scenario import validate
from engine.storage import archive
from engine.storage.archive import Archive
from engine.storage.trace import Column, Layout
from engine.studies import definition_of, new_run

FORMAT = 2
SUFFIX = ".pricelab"


class StoredColumn(Table):
    type: Literal[
        "uint8", "uint16", "uint32", "int8", "int16", "int32", "int64", "float32", "float64"
    ]
    shape: Annotated[list[Annotated[int, whole(0, MAX_STEPS)]], entries(1, 8)]  # rows first
    # The steps after which a row is written, if there is not one for each step.
    at: list[Annotated[int, whole(0, 2 * MAX_STEPS)]] | None = None

    @classmethod
    def of(cls, column: Column, length: int) -> "StoredColumn":
        at = None if column.at is None else list(column.at)
        shape = [column.rows(length), *column.shape]
        return cls.model_validate({"type": np.dtype(column.dtype).name, "shape": shape, "at": at})

    def column(self) -> Column:
        at = None if self.at is None else tuple(sorted(set(self.at)))
        return Column(np.dtype(self.type).newbyteorder("<").str, tuple(self.shape[1:]), at=at)


class Player(Table):
    """Who played a game, and what they could have known."""

    name: Name
    looked_at: Step | None = None  # the step of their first look at the truth
    attempt: Annotated[int, whole(1, 10**9)] = 1  # on these same customers


class Header(Table):
    format: Literal[1, 2]
    scenario: dict[str, Any]
    run: Annotated[int, whole(0, MAX_RUN_NUMBER)]
    length: Step
    cursor: Step
    interactive: bool
    edits: Annotated[list[Edit], entries(0, MAX_EDITS)]
    marks: Annotated[list[Mark], entries(0, MAX_MARKS)]
    player: Player | None = None
    # By contender, then by column. The member of each is NUMBER OF THE TRACK/COLUMN.
    tracks: dict[str, dict[str, StoredColumn]] = {}


class Recording(NamedTuple):
    """Marks, what-ifs and the cursor may lie beyond the steps that had been simulated."""

    run: Run[Any]
    marks: Sequence[Mark] = ()
    cursor: int = 0  # the step that was on screen
    player: Player | None = None  # if it is a game


def is_recording(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return path.suffix == SUFFIX or file.read(2) == b"PK"
    except OSError:
        return path.suffix == SUFFIX


def save(recording: Recording, path: Path) -> None:
    for _ in saving(recording, path):
        pass


def saving(recording: Recording, path: Path) -> Generator[float, None, None]:
    """Yields the share written so far. If it is closed early, `path` stays as it was."""
    run = recording.run
    header = Header(
        format=2,
        scenario=run.scenario.as_data(),
        run=run.number,
        length=run.length,
        cursor=recording.cursor,
        interactive=run.interactive,
        edits=list(run.edits),
        marks=list(recording.marks),
        player=recording.player,
        tracks={
            name: {key: StoredColumn.of(column, run.length) for key, column in layout.items()}
            for name, layout in run.layouts.items()
        },
    )
    members = {
        f"{number}/{key}": run.column(name, key)
        for number, name in enumerate(run.names)
        for key in run.layouts[name]
    }
    written, total = 0, sum(values.nbytes for values in members.values())
    for size in archive.writing(path, header.model_dump_json(exclude_none=True), members.items()):
        written += size
        yield written / total


def load(path: Path) -> Recording:
    with archive.opened(path) as file:
        header = _header(file)
        scenario = validate(header.scenario, file.source)
        try:
            run = new_run(scenario, header.run, header.edits, interactive=header.interactive)
            if max(header.length, header.cursor, *(m.step for m in header.marks)) > run.steps:
                raise ValueError("it names a step past its end")
            stored = _stored_layouts(header, run)
            run.restore(stored, header.length)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        for number, name in enumerate(run.names):
            for key in stored[name]:
                file.read_into(run.column(name, key), member := f"{number}/{key}")
                if not run.layouts[name][key].admits(run.column(name, key)):
                    raise ValueError(f"{member} holds impossible values")
        if not run.is_coherent():
            raise ValueError("its columns contradict each other")
        return Recording(run, header.marks, header.cursor, header.player)


def _header(file: Archive) -> Header:
    data = file.header()
    if type(version := data.get("format")) is int and version > FORMAT:
        raise InputError(
            f"{file.source} was saved by a newer pricelab, in format {version}; "
            f"this one reads format {FORMAT}. Upgrade pricelab to open it."
        )
    require_shallow(data)
    return checked(Header, data, file.source)


def _stored_layouts(header: Header, run: Run[Any]) -> dict[str, Layout]:
    if header.format == 1:
        return {name: definition_of(run.scenario).format_1_layout(run, name) for name in run.names}
    if list(header.tracks) != run.names:
        raise ValueError("its tracks are not those of its scenario")
    return {
        name: {key: stored.column() for key, stored in columns.items()}
        for name, columns in header.tracks.items()
    }
