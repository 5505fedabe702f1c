"""Reads a workbook in a process of its own, and pickles what it finds to standard output.

The library loads a whole sheet in one call that cannot be interrupted, and aborts when a stray
far cell makes the sheet too large for memory. Here that ends only this process.
"""

import pickle
import sys
from contextlib import suppress
from itertools import islice

from python_calamine import CalamineWorkbook, SheetTypeEnum

MAX_MEMORY = 2_000_000_000


def send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def main(path: str, batch: int) -> None:
    """Send each sheet's first rows, be told which sheet, then send all of it and an empty batch."""
    with suppress(ImportError, ValueError, OSError):  # not every system can cap memory
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    with open(path, "rb") as file:  # noqa: PTH123
        book = CalamineWorkbook.from_filelike(file)
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets = {name: sheet for name in names if (sheet := book.get_sheet_by_name(name)).height}
    send({name: list(islice(sheet.iter_rows(), batch)) for name, sheet in sheets.items()})
    rows = sheets[pickle.load(sys.stdin.buffer)].iter_rows()
    while some := list(islice(rows, batch)):
        send(some)
    send([])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
