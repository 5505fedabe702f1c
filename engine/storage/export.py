"""Results as JSON and CSV text."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

Row = Mapping[str, object]
ROWS_PER_PIECE = 2_000
# A spreadsheet takes a cell that begins with one of these for a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def json_text(data: object) -> str:
    return json.dumps(plain_data(data, nulls=True), indent=2, allow_nan=False) + "\n"


def plain_data(value: Any, *, nulls: bool = False) -> Any:
    """Only dicts, lists and Python's own numbers; with `nulls`, None for what is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): plain_data(item, nulls=nulls) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain_data(item, nulls=nulls) for item in value]
    return None if nulls and isinstance(value, float) and not math.isfinite(value) else value


def jsonl_pieces(rows: Iterable[Row]) -> Iterator[str]:
    """The rows must hold plain, finite values."""
    encode = json.JSONEncoder(allow_nan=False).encode
    for piece in _pieces(rows):
        yield "\n".join(map(encode, piece)) + "\n"


def csv_pieces(rows: Iterable[Row]) -> Iterator[str]:
    """The rows must all have the same keys."""
    for index, piece in enumerate(_pieces(rows)):
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        if index == 0:
            writer.writerow(map(_cell, piece[0]))
        writer.writerows(map(_cell, row.values()) for row in piece)
        yield text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str):
        return "'" + value if value.startswith(FORMULA_STARTS) else value
    return ("true" if value else "false") if isinstance(value, bool) else value


def _pieces(rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(rows)
    while piece := list(islice(remaining, ROWS_PER_PIECE)):
        yield piece
