"""A trace is columns of what happened and why, one row a step."""

import math
from bisect import bisect_right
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
    # The steps after which a row is written, for a column that does not have one for each step.
    at: tuple[int, ...] | None = None
    # Whether a recording may lack it, as one from before it was added does. It is then blank.
    optional: bool = False

    def rows(self, steps: int) -> int:
        return steps if self.at is None else bisect_right(self.at, steps)

    def admits(self, values: Array) -> bool:
        if self.may_be_missing:
            values = values[~np.isnan(values)]
        return (
            not values.size or self.low <= float(values.min()) <= float(values.max()) <= self.high
        )

    def size(self, steps: int) -> int:
        """In bytes."""
        return self.rows(steps) * np.dtype(self.dtype).itemsize * math.prod(self.shape)


Layout = dict[str, Column]


def as_stored(layout: Layout, stored: Layout) -> Layout:
    """`layout`, with the types and schedules that a recording has, and any columns of its own."""
    for name, column in layout.items():
        if name not in stored and not column.optional:
            raise ValueError(f"its column {name} is missing")
        if name in stored and _form(stored[name]) != _form(column):
            raise ValueError(f"its column {name} has the wrong type or shape")
    unread = Column("", low=-math.inf, high=math.inf, may_be_missing=True)
    return layout | {
        name: layout.get(name, unread)._replace(dtype=kept.dtype, shape=kept.shape, at=kept.at)
        for name, kept in stored.items()
    }


def _form(column: Column) -> tuple[object, ...]:
    return np.dtype(column.dtype).kind, column.shape, column.at is None


def blank_columns(layout: Layout, steps: int) -> Columns:
    return {name: np.zeros((c.rows(steps), *c.shape), c.dtype) for name, c in layout.items()}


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
