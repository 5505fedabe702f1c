"""Recordings: a run's trace, with all that a person added to it.

The header describes each column, so a file opens whatever columns later versions keep.
"""

from collections.abc import Generator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from engine.config.overrides import require_shallow
from engine.config.reading import checked
from engine.config.schema import (
    MAX_EDITS,
    MAX_RUN_NUMBER,
    MAX_STEPS,
    BaseScenario,
    Name,
    Step,
    Table,
    WhatIf,
    entries,
    number,
    whole,
)
from engine.errors import InputError
from engine.experiment.run import MAX_MARKS, Edit, Mark, Run
from engine.scenario import recorded
from engine.storage import archive
from engine.storage.archive import Archive
from engine.storage.trace import Column, Layout
from engine.studies import definition_of, new_revisions, new_run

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


class Offers(Table):
    """A price or fare that a person offered, some times in a row."""

    offer: Annotated[float, number(-100, 10**13)]  # above any price is no offer
    times: Annotated[int, whole(1, MAX_STEPS)]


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
    # How the scenario and its edits came about: the what-ifs in the order made, and if any of them
    # restarted the run, the scenario before that and the prices or fares that the person chose.
    what_ifs: Annotated[list[WhatIf], entries(0, MAX_EDITS)] = []
    origin: dict[str, Any] | None = None
    offers: list[Offers] = []
    # By contender, then by column. The member of each is NUMBER OF THE TRACK/COLUMN.
    tracks: dict[str, dict[str, StoredColumn]] = {}


class Recording(NamedTuple):
    """Marks, what-ifs and the cursor may lie beyond the steps that had been simulated."""

    run: Run[Any]
    marks: Sequence[Mark] = ()
    cursor: int = 0  # the step that was on screen
    player: Player | None = None  # if it is a game
    what_ifs: Sequence[WhatIf] = ()  # without any, each of the run's edits is one
    origin: BaseScenario | None = None  # the scenario that they change, if it is not the run's
    offers: Sequence[float] = ()  # the person's, if the run's own scenario could not take them all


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
        what_ifs=list(recording.what_ifs),
        origin=recording.origin.as_data() if recording.origin else None,
        offers=[Offers(offer=o, times=len(list(same))) for o, same in groupby(recording.offers)],
        tracks={
            name: {key: StoredColumn.of(column, run.length) for key, column in layout.items()}
            for name, layout in run.layouts.items()
        },
    )
    members = {
        f"{track}/{key}": run.column(name, key)
        for track, name in enumerate(run.names)
        for key in run.layouts[name]
    }
    text = header.model_dump_json(exclude_none=True)
    if len(text.encode()) > archive.MAX_HEADER_BYTES:
        raise InputError("The marks and their what-ifs are too many to save; the limit is 16 MB.")
    written, total = 0, sum(values.nbytes for values in members.values())
    for size in archive.writing(path, text, members.items()):
        written += size
        yield written / total


def load(path: Path) -> Recording:
    with archive.opened(path) as file:
        header = _header(file)
        scenario = recorded(header.scenario, file.source)
        origin = recorded(header.origin, file.source) if header.origin else None
        try:
            run = new_run(scenario, header.run, header.edits, interactive=header.interactive)
            _check_story(header, origin or scenario, run)
            stored = _stored_layouts(header, run)
            run.restore(stored, header.length)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        for track, name in enumerate(run.names):
            for key in stored[name]:
                file.read_into(run.column(name, key), member := f"{track}/{key}")
                if not run.layouts[name][key].admits(run.column(name, key)):
                    raise ValueError(f"{member} holds impossible values")
        if not run.is_coherent():
            raise ValueError("its columns contradict each other")
        offers = [each.offer for each in header.offers for _ in range(each.times)]
        story = (header.what_ifs, origin, offers)
        return Recording(run, header.marks, header.cursor, header.player, *story)


def _check_story(header: Header, origin: BaseScenario, run: Run[Any]) -> None:
    """Each mark belongs to the run that its own what-ifs make."""
    revisions = new_revisions(origin)
    made = revisions.of(header.what_ifs).scenario
    if type(made) is not type(run.scenario) or made.contenders != run.scenario.contenders:
        raise ValueError("its what-ifs do not lead to its scenario")
    late = (m.step > revisions.of(m.what_ifs).scenario.total_steps for m in header.marks)
    offers = sum(each.times for each in header.offers)
    if max(header.length, header.cursor) > run.steps or any(late) or offers > MAX_STEPS:
        raise ValueError("it names a step past its end")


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
