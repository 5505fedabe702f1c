"""A trace is columns of what happened and why, one row a step."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats

Columns = dict[str, Array]


class Column(NamedTuple):
    dtype: str
    shape: tuple[int, ...] = ()
    # What the values may be, so that a recording can be checked before a view trusts it.
    low: float = -1e30
    high: float = 1e30
    may_be_missing: bool = False

    def admits(self, values: Array) -> bool:
        if self.may_be_missing:
            values = values[~np.isnan(values)]
        return (
            not values.size or self.low <= float(values.min()) <= float(values.max()) <= self.high
        )

    @property
    def row_bytes(self) -> int:
        return np.dtype(self.dtype).itemsize * math.prod(self.shape)


def blank_columns(layout: dict[str, Column], rows: int) -> Columns:
    return {name: np.zeros((rows, *column.shape), column.dtype) for name, column in layout.items()}


class Keyframes:
    """A table built up row by row, kept at intervals so that any step is quick to reach.

    `fold(table, rows)` applies the trace's rows to the table, in place.
    """

    def __init__(self, first: Floats, fold: Callable[[Floats, slice], None]) -> None:
        self._frames = [first]
        self._fold = fold
        self._stride = max(4096, 8 * first.size)

    def at(self, step: int) -> Floats:
        while len(self._frames) <= step // self._stride:
            self._frames.append(self._from_frame(len(self._frames) - 1, self._stride))
        return self._from_frame(*divmod(step, self._stride))

    def _from_frame(self, frame: int, rows: int) -> Floats:
        table = self._frames[frame].copy()
        self._fold(table, slice(frame * self._stride, frame * self._stride + rows))
        return table
