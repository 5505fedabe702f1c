"""A text file, a workbook or columns in memory as rows of cells."""

import csv
import io
import pickle
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from bs4.dammit import UnicodeDammit

from engine.errors import InputError
from engine.fit.reading.cells import Cell

MAX_BYTES = 1_000_000_000
BATCH = 256
_LONGEST_LINE = 200_000  # above the csv module's longest cell, so a cut line is always an error

Row = Sequence[Cell]


class Source(NamedTuple):
    """The ways to read a file: a workbook's sheets, or a text file's possible separators."""

    is_workbook: bool
    first_rows: Mapping[str, Sequence[Row]]
    rows: Callable[[str], Iterator[Row]]
    hidden: Sequence[str] = ()


class NamedColumns(Protocol):
    """A dict of lists, or a pandas DataFrame."""

    def items(self) -> Iterable[tuple[object, Iterable[object]]]: ...


class InMemory:
    """A log in memory. Its names count as row 1, as they would in a file."""

    def __init__(self, columns: NamedColumns) -> None:
        try:
            self.cells = [[str(name), *map(_cell, cells)] for name, cells in columns.items()]
        except (AttributeError, TypeError):
            raise InputError("A log is a path, a DataFrame, or a dict of lists.") from None
        if len({len(cells) for cells in self.cells}) > 1:
            sizes = ", ".join(f"{cells[0]} has {len(cells) - 1:,}" for cells in self.cells)
            raise InputError(f"The columns differ in length: {sizes}.")

    def __str__(self) -> str:
        return "the table"

    def rows(self, _separator: str) -> Iterator[Row]:
        return zip(*self.cells, strict=True)


def _cell(value: object) -> Cell:
    if isinstance(value, int | float):
        return value if value == value else ""
    return "" if value is None or (text := str(value)) in ("nan", "<NA>", "NaT") else text


def open_source(path: Path | InMemory) -> AbstractContextManager[Source]:
    if isinstance(path, InMemory):
        return nullcontext(Source(False, {",": list(islice(path.rows(","), 1))}, path.rows))
    _refuse_if_large(path, path.stat().st_size)
    if not path.is_file():
        raise InputError(f"{path} is not an ordinary file.")
    with path.open("rb") as file:
        is_workbook = file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
    return _workbook(path) if is_workbook else nullcontext(_text(path))


def _refuse_if_large(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} holds {size / 1e6:,.0f} MB of data and the limit is {MAX_BYTES / 1e6:,.0f} MB."
            " Export fewer rows or columns."
        )


def _text(path: Path) -> Source:
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text[:_LONGEST_LINE]:
        raise InputError(f"{path} is not CSV, TSV or xlsx. Save it as CSV in UTF-8.")
    content = text.encode(errors="replace")  # a StringIO would take four bytes a character

    def all_rows(separator: str, *, strict: bool = True) -> Iterator[Row]:
        file = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
        lines = iter(partial(file.readline, _LONGEST_LINE), "")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    first_rows: dict[str, list[Row]] = {separator: [] for separator in ",;\t|"}
    for separator, rows in first_rows.items():
        with suppress(csv.Error):  # reading it all will name the row
            rows.extend(islice(all_rows(separator, strict=False), BATCH))
    return Source(False, first_rows, all_rows)


@contextmanager
def _workbook(path: Path) -> Iterator[Source]:
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(path) as z:
        _refuse_if_large(path, sum(part.file_size for part in z.infolist()))
    script = Path(__file__).with_name("workbook_child.py")
    command = [sys.executable, "-P", str(script), str(path), str(BATCH)]
    pipe = subprocess.PIPE
    child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    assert child.stdin
    assert child.stdout
    questions, answers = child.stdin, child.stdout

    def receive() -> Any:
        try:
            return pickle.load(answers)
        except (EOFError, pickle.UnpicklingError):
            raise InputError(
                f"{path} cannot be read as a workbook: it is damaged, locked by a password, or has "
                "too many cells. Save the sheet as CSV."
            ) from None

    def all_rows(sheet: str) -> Iterator[Row]:
        with closing(questions):
            pickle.dump(sheet, questions)
        return chain.from_iterable(iter(receive, []))

    with child:
        try:
            yield Source(True, first_rows=receive(), hidden=receive(), rows=all_rows)
        finally:
            child.kill()
