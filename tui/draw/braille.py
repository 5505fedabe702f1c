"""The one place that calls plotext, which turns lines into braille dots.

A NaN, an infinity or a far-off point makes plotext abort the process, so none gets past here.
Its one figure is shared: call this from one thread only.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from engine.arrays import Floats

_COLOURED = re.compile(r"\x1b\[38;5;(\d+)m([^\x1b]*)|\x1b\[[\d;]*m|([^\x1b]+)")
_wanted = ContextVar("wanted", default=True)


@contextmanager
def without_lines() -> Iterator[None]:
    """For a first frame, which should not wait for plotext to be imported."""
    token = _wanted.set(False)
    try:
        yield
    finally:
        _wanted.reset(token)


def trace_lines(
    lines: Sequence[tuple[Floats, Floats]], columns: int, rows: int
) -> Iterator[tuple[int, int, str, int]]:
    """(row from the top, column, character, which line) for each cell that a line crosses.

    Points are in cells from the bottom left. Later lines are drawn over earlier ones.
    """
    pieces = [
        (index, piece)
        for index, (xs, ys) in enumerate(lines[:256])
        for piece in _visible_pieces(xs, ys, columns, rows)
    ]
    if not pieces or not _wanted.get():
        return
    import plotext  # late, as it is slow to import

    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear()
    figure.plot_size(columns, rows)
    figure.theme("colorless")
    figure.axes(False)
    for axis, size in (("x", columns), ("y", rows)):
        ruler = figure.ruler(axis)
        ruler.frequency(0)
        ruler.lim(0, size)
        ruler.alignment(lim="edge")
    for index, (xs, ys) in pieces:
        marker = plotext.marker("braille", plotext.pixel(foreground=index))
        figure.draw(figure.signal(xs.tolist(), ys.tolist(), marker=marker).lines())
    for row, text in enumerate(figure.build().string().splitlines()[:rows]):
        column = 0
        for colour, dots, blank in _COLOURED.findall(text):
            for offset, char in enumerate(dots):
                if char != " ":
                    yield row, column + offset, char, int(colour)
            column += len(dots) + len(blank)


def _visible_pieces(
    xs: Floats, ys: Floats, columns: int, rows: int
) -> Iterator[tuple[Floats, Floats]]:
    """The stretches of a line that lie in the frame, each drawn on to the edge where it leaves."""
    finite = np.isfinite(xs) & np.isfinite(ys)
    inside = finite & (xs >= 0) & (xs <= columns) & (ys >= 0) & (ys <= rows)
    beside = np.append(inside[1:], False) | np.append(False, inside[:-1])
    kept = np.flatnonzero(inside | (finite & beside[: len(finite)]))
    for piece in np.split(kept, np.flatnonzero(np.diff(kept) > 1) + 1):
        if len(piece):
            yield np.clip(xs[piece], 0.01, columns - 0.01), np.clip(ys[piece], 0.01, rows - 0.01)
