"""Finding the table in a file, and keeping its useful columns with each distinct cell once."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np

from engine.arrays import Array, Flags
from engine.errors import InputError
from engine.fit.reading.cells import Cell, label, quoted
from engine.fit.reading.names import called
from engine.fit.reading.sources import BATCH, InMemory, Row, Source, open_source
from engine.formatting import count as counted

MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_HEADER_ROW = 50
# Of the columns with no role, this many are kept while they have this few distinct cells.
MOST_GROUPINGS, MOST_GROUPS = 20, 500

_TOTAL = r"(?:(?:grand |sub-?)?totals?|overall|sum|summe|gesamt|totale|totaal|average):?"
_IS_TOTAL = re.compile(_TOTAL, re.IGNORECASE)
_BLANK_OR_TOTAL = re.compile(rf"\n(?!\d)[^\S\n]*(?:{_TOTAL}[^\S\n]*)?\n", re.IGNORECASE)


@dataclass
class Column:
    name: str
    cells: list[Cell]  # each distinct cell, in order of first appearance
    codes: Array  # [row]: its place in `cells`

    @property
    def filled(self) -> Flags:
        """[row]"""
        return np.array([bool(label(cell)) for cell in self.cells])[self.codes]

    def keep(self, rows: Flags) -> None:
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.cells)) > 0
        self.cells = [self.cells[index] for index in np.flatnonzero(used).tolist()]
        self.codes = (np.cumsum(used, dtype=np.int32) - 1)[codes]


@dataclass
class Sheet:
    header: list[str]
    columns: dict[int, Column]
    groupings: list[Column]
    row_numbers: Array  # as a spreadsheet shows them
    separator: str | None
    notices: list[str]


def first_few(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(str(item)[:60] for item in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def read_sheet(
    path: Path | InMemory,
    sheet: str | None,
    familiarity: Callable[[Row], int],
    useful: Callable[[list[str]], set[int]],
) -> Sheet:
    """The header is the most familiar of the first rows; `useful` picks columns from it."""
    with open_source(path) as source:
        way, above = _find_header(path, source, sheet, familiarity)
        header = [label(cell) for cell in source.first_rows[way][above]]
        if len(header) > MAX_COLUMNS:
            raise InputError(f"{path} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
        body = _Body(path, header, useful(header))
        body.read(source.rows(way), above + 1)
    notices = body.notices()
    if above:
        notices.insert(0, f"The column names are in row {above + 1}; what is above is not used.")
    if source.is_workbook and len(source.first_rows) > 1:
        notices.insert(0, f"Read the sheet {quoted(way)}; --sheet picks another.")
    separator = None if source.is_workbook else way
    columns = body.columns()
    groupings = [columns.pop(index) for index in body.others]
    return Sheet(header, columns, groupings, np.array(body.numbers), separator, notices)


def _find_header(
    path: Path | InMemory, source: Source, sheet: str | None, familiarity: Callable[[Row], int]
) -> tuple[str, int]:
    """The sheet or separator, and the number of rows above the header."""
    ways = list(source.first_rows)
    if sheet:
        if not source.is_workbook:
            raise InputError(f"{path} is not a workbook, so leave out --sheet.")
        if not (found := called(sheet, ways)):
            raise InputError(f"{path} has no sheet {quoted(sheet)}. Its sheets: {first_few(ways)}.")
        ways = [ways[found[0]]]
    else:
        ways = [way for way in ways if way not in source.hidden] or ways
    scores = {}
    for way in ways:
        rows = enumerate(source.first_rows[way][:MAX_HEADER_ROW])
        filled = [(i, cells) for i, row in rows if any(cells := row[: MAX_COLUMNS + 1])]
        for (index, row), (_, below) in zip(filled, [*filled[1:], (0, [])], strict=False):
            names = sum(label(cell)[:1].isalpha() for cell in row)
            over_numbers = any(re.match(r"\W*\d", label(cell)) for cell in below)
            scores[way, index] = (familiarity(row), over_numbers, names)
    if not scores:
        raise InputError(f"{path} is empty.")
    way, above = max(scores, key=scores.__getitem__)
    rivals = sorted({other for (other, _), score in scores.items() if score == scores[way, above]})
    if source.is_workbook and len(rivals) > 1:
        raise InputError(f"{path} has several such sheets: {first_few(rivals)}. Pick with --sheet.")
    return way, above


class _Body:
    """The rows below the header."""

    def __init__(self, path: Path | InMemory, header: list[str], useful: set[int]) -> None:
        self._path, self._header = path, header
        self.others = sorted(set(range(len(header))) - useful)[:MOST_GROUPINGS]
        self._code_of: dict[int, dict[Cell, int]] = {
            index: defaultdict(count().__next__) for index in (*useful, *self.others)
        }
        self._codes = {index: array("i") for index in self._code_of}
        self._set_aside: dict[str, list[int]] = defaultdict(list)
        self.numbers = array("i")

    def read(self, rows: Iterator[Row], skip: int) -> None:
        done = 0
        while True:
            batch: list[Row] = []
            try:
                batch.extend(islice(rows, BATCH))
            except csv.Error as error:
                raise InputError(
                    f"{self._path}: row {done + len(batch) + 1:,} has a quotation mark out of "
                    f"place, or is not CSV ({error})."
                ) from None
            if not batch:
                break
            above = max(0, skip - done)
            self._add(batch[above:], range(done + above + 1, done + len(batch) + 1))
            done += len(batch)
            if done > MAX_ROWS + skip:
                raise InputError(
                    f"{self._path} has over {MAX_ROWS:,} rows, which is the limit. Export fewer "
                    "rows, or totals."
                )
        if not self.numbers:
            raise InputError(f"{self._path} has no rows of data below {first_few(self._header)}.")

    def _add(self, rows: list[Row], numbers: Sequence[int]) -> None:
        if not self._all_ordinary(rows):
            kept = [pair for pair in zip(rows, numbers, strict=True) if self._is_data(*pair)]
            rows = [[*row, *[""] * (len(self._header) - len(row))] for row, _ in kept]
            numbers = [number for _, number in kept]
        self.numbers.fromlist(list(numbers))
        for index, code_of in self._code_of.items():
            self._codes[index].fromlist([code_of[row[index]] for row in rows])
        for index in [index for index in self.others if len(self._code_of[index]) > MOST_GROUPS]:
            self.others.remove(index)
            del self._code_of[index], self._codes[index]

    def _all_ordinary(self, rows: list[Row]) -> bool:
        """A quick look, which spares most rows the closer one."""
        if set(map(len, rows)) != {len(self._header)}:
            return False
        if len(self._header) > 1 and any(row[1] == "" == row[-1] for row in rows):
            return False
        firsts = "\n".join(["", *{f"{row[0]}" for row in rows}, ""])
        return not _BLANK_OR_TOTAL.search(firsts) and f"\n{self._header[0]}\n" not in firsts

    def _is_data(self, row: Row, number: int) -> bool:
        width = len(self._header)
        first = next(filter(None, map(str.strip, map(str, row))), "")
        if not first:
            kind = "empty"
        elif _IS_TOTAL.fullmatch(first):
            kind = "totals"
        elif first == self._header[0] and list(map(label, row)) == self._header:
            kind = "the column names again"
        elif width > 1 and not any(map(label, row[1:])) and not re.match(r"\W*\d", first):
            kind = "a note"
        elif len(row) > width and any(map(label, row[width:])):
            raise InputError(
                f"{self._path}: row {number:,} has {len(row):,} cells but there are {width:,} "
                "column names. Put quotation marks around any cell that holds the separator."
            )
        else:
            return True
        self._set_aside[kind].append(number)
        return False

    def columns(self) -> dict[int, Column]:
        return {
            index: Column(self._header[index], list(code_of), np.array(self._codes[index]))
            for index, code_of in self._code_of.items()
        }

    def notices(self) -> list[str]:
        return [
            f"Set aside {counted(len(numbers), 'row')} as {kind}: row {first_few(numbers, 5)}."
            for kind, numbers in self._set_aside.items()
        ]
