"""Reads a workbook in a process of its own, and pickles what it finds to standard output.

The library loads a whole sheet in one call that cannot be interrupted, and aborts when a stray
far cell makes the sheet too large for memory. Here that ends only this process.
"""

import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

MAX_MEMORY = 2_000_000_000


def send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def rows_of(sheet: CalamineSheet) -> Iterator[list[object]]:
    """The cells as a person reads them: #N/A as such, and a merged cell in each of its rows."""
    left = sheet.start[1] if sheet.start else 0
    merges = sorted(sheet.merged_cell_ranges, reverse=True)
    covering: dict[int, tuple[int, object]] = {}  # by column: the last row covered, and the value
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows):
        row: list[object] = [cell.value if isinstance(cell, CellError) else cell for cell in cells]
        while merges and merges[-1][0][0] <= number:
            (_, column), (last, _) = merges.pop()
            if 0 <= column - left < len(row):
                covering[column - left] = last, row[column - left]
        for column, (last, value) in covering.items():
            if number <= last:
                row[column] = value
        yield row


def main(path: str, batch: int) -> None:
    """Send each sheet's first rows and the hidden sheets' names, be told which sheet, send it."""
    with suppress(ImportError, ValueError, OSError):  # not every system can cap memory
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    with open(path, "rb") as file:  # noqa: PTH123
        book = CalamineWorkbook.from_filelike(file)
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets = {name: sheet for name in names if (sheet := book.get_sheet_by_name(name)).height}
    send({name: list(islice(rows_of(sheet), batch)) for name, sheet in sheets.items()})
    send([each.name for each in book.sheets_metadata if each.visible != SheetVisibleEnum.Visible])
    rows = rows_of(sheets[pickle.load(sys.stdin.buffer)])
    while some := list(islice(rows, batch)):
        send(some)
    send([])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
