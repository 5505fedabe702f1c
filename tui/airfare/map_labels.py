"""Fitting words to a map of states."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from engine.airfare.market.bands import Bands
from engine.arrays import Array


def even_rows(bands: Bands, rows: int) -> int:
    """Up to `rows` for a map with its heading and axis, so that low tiles are all as tall."""
    each = (rows - 2) // len(bands)
    return each * len(bands) + 2 if len(bands) <= 6 and 1 <= each <= 3 else rows


def clearest_spot(busy: Array, width: int, height: int) -> tuple[int, int]:
    """The column and row in a tile for words of this size, where it is least `busy`."""
    bottom, right = max(0, busy.shape[0] - height), max(0, busy.shape[1] - width)
    above_rule = max(0, bottom - 1)
    # A booking curve rises to the right, so it seldom meets both of the first two.
    spots = [(0, 0), (right, above_rule), (right, bottom), (0, bottom), (right, 0)]
    return min(spots, key=lambda at: busy[at[1] : at[1] + height, at[0] : at[0] + width].sum())


def middles_of_runs(halves: Array) -> Iterator[int]:
    """Down a column of half cells, the middle row of each run of whole rows that are alike."""
    whole = np.flatnonzero(halves[::2] == halves[1::2]).tolist()
    runs = np.append(0, (np.diff(halves) != 0).cumsum())[::2]
    for _, run in groupby(whole, runs.__getitem__):
        rows = [*run]
        yield rows[len(rows) // 2]
