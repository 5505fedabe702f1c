"""Line charts, with labels beside the data and never over it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from rich.segment import Segment
from rich.style import Style

from engine.arrays import Array, Floats
from tui.draw.axes import Horizontal, Vertical
from tui.draw.braille import trace_lines
from tui.draw.palette import FAINT, PLAIN, TRUTH, Ink
from tui.draw.text import Block, Line, cells_to_line, clip, faint, fit, flowed, line, widest

# Beyond this a value has diverged, and would flatten everything else.
LARGEST = 1e30
DOT_AT_HEIGHT = "⡀⠄⠂⠁"  # in quarters of a row
LEAST_PLOT_WIDTH = 30
LONGEST_LABEL = 22


class Series(NamedTuple):
    xs: Array
    ys: Array
    ink: Ink
    label: str = ""
    form: Literal["line", "points", "joined points"] = "line"


class Level(NamedTuple):
    """An exact value, as a dotted rule."""

    y: float
    label: str
    ink: Ink = TRUTH


class Spans(NamedTuple):
    """Uncertainty: a whisker at each x, or a band through them."""

    xs: Array
    lows: Array
    highs: Array
    ink: Ink
    filled: bool = False


def chart(
    width: int,
    height: int,
    x_axis: Horizontal,
    series: Sequence[Series],
    levels: Sequence[Level] = (),
    spans: Sequence[Spans] = (),
    *,
    including: Sequence[float] = (),
    y_range: tuple[float, float] | None = None,
    legend: bool = True,
) -> Block:
    """The y axis covers `y_range`, or else the lines, the levels and `including`."""
    keys = [(_key(s.ink, s.label, "─"), _last(s.ys)) for s in series if s.label]
    keys += [(_key(level.ink, level.label, "┈"), level.y) for level in levels if level.label]
    labels = [clip(key, LONGEST_LABEL) for key, _ in keys if legend]
    label_width = widest(labels) + 1 if labels else 0
    at_side = width - label_width - 6 >= LEAST_PLOT_WIDTH and len(labels) < height
    above = [] if at_side else flowed(labels, width)[: max(1, height // 4)]
    rows = height - 1 - len(above)
    if rows < 2 or width < 12:
        return []
    exact = [*including, *(level.y for level in levels)]
    values = np.array(y_range) if y_range else np.concatenate([exact, *(s.ys for s in series)])
    values = values[np.abs(values) < LARGEST]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    y_axis = Vertical.covering(float(low), float(high), rows)
    ticks = y_axis.labels()[::-1]
    margin = max(3, *map(len, ticks))
    plot = _Plot(x_axis, y_axis, max(2, width - margin - 1 - label_width * at_side))
    plot.draw(series, levels, spans)
    side = _spaced([plot.row_of(y) for _, y in keys], labels, rows) if at_side else {}
    body = [
        line(fit(faint(tick), margin, ">"), faint("┤" if tick else "│"), cells_to_line(cells))
        + (line(" ", side[row]) if row in side else [])
        for row, (tick, cells) in enumerate(zip(ticks, plot.cells, strict=True))
    ]
    return [*above, *body, line(" " * margin, faint("└"), x_axis.line(plot.columns))]


def _key(ink: Ink, label: str, otherwise: str) -> Line:
    return line(Segment(f"{ink.symbol or otherwise} {label}", ink.style))


def _last(values: Array) -> float:
    finite = values[np.isfinite(values)]
    return float(finite[-1]) if len(finite) else -np.inf


def _spaced(wanted: list[int], labels: Block, rows: int) -> dict[int, Line]:
    """A row for each label, as near as can be to the end of its line."""
    order = sorted(range(len(labels)), key=wanted.__getitem__)
    placed, row = {}, -1
    for rank, index in enumerate(order):
        row = min(max(wanted[index] // 8, row + 1), rows - len(order) + rank)
        placed[row] = labels[index]
    return placed


class _Plot:
    def __init__(self, x_axis: Horizontal, y_axis: Vertical, columns: int) -> None:
        self._x, self._y, self.columns, self._rows = x_axis, y_axis, columns, y_axis.rows
        self.cells: list[list[tuple[str, Style]]] = [
            [(" ", PLAIN)] * columns for _ in range(y_axis.rows)
        ]

    def row_of(self, y: float) -> int:
        """In eighths of a row from the top, so that labels on one row keep their order."""
        height = np.nan_to_num(self._heights(np.array(y)))
        return int(8 * np.clip(self._rows - height, 0, self._rows - 0.01))

    def draw(
        self, series: Sequence[Series], levels: Sequence[Level], spans: Sequence[Spans]
    ) -> None:
        for span in spans:
            self._draw_spans(span)
        for level in levels:
            style = FAINT if level.ink is TRUTH else level.ink.style
            height = float(self._heights(np.array(level.y)))
            for column in range(self.columns if np.isfinite(height) else 0):
                self._put(column, height, DOT_AT_HEIGHT[int(height % 1 * 4) % 4], style)
        placed = [(self._x.place(s.xs, self.columns), self._heights(s.ys)) for s in series]
        lines = [(s, at) for s, at in zip(series, placed, strict=True) if s.form != "points"]
        thinned = [_thinned(*at, 2 * self.columns) for _, at in lines]
        for row, column, char, index in trace_lines(thinned, self.columns, self._rows):
            self.cells[row][column] = (char, lines[index][0].ink.style)
        for index, (each, (xs, ys)) in enumerate(zip(series, placed, strict=True)):
            spots = self._spots(xs, index) if each.form == "line" else range(len(xs))
            for spot in spots if each.ink.symbol else ():
                self._put(xs[spot], ys[spot], each.ink.symbol, each.ink.style)

    def _heights(self, values: Array) -> Floats:
        return self._y.place(np.clip(values, -LARGEST, LARGEST))

    def _spots(self, xs: Floats, index: int) -> list[int]:
        """Where a line shows its symbol: at its end, and at intervals staggered from others'."""
        columns = np.arange(5 + 4 * index % 20, self.columns, 20)
        spots = np.searchsorted(xs, columns)
        return [*spots[spots < len(xs)], len(xs) - 1] if len(xs) else []

    def _draw_spans(self, span: Spans) -> None:
        xs, lows, highs = self._x.place(span.xs, self.columns), span.lows, span.highs
        if span.filled and len(xs):
            across: Floats = np.arange(int(xs[0]) + 0.5, int(xs[-1]) + 1)
            xs, lows, highs = across, np.interp(across, xs, lows), np.interp(across, xs, highs)
        for x, low, high in zip(xs, self._heights(lows), self._heights(highs), strict=True):
            if low <= high:
                for row in range(int(max(low, 0)), int(min(high, self._rows - 1)) + 1):
                    self._put(x, row, "░" if span.filled else "│", span.ink.style)

    def _put(self, x: float, y: float, char: str, style: Style) -> None:
        if 0 <= x < self.columns and 0 <= y < self._rows:
            self.cells[self._rows - 1 - int(y)][int(x)] = (char, style)


def _thinned(xs: Floats, ys: Floats, most: int) -> tuple[Floats, Floats]:
    if len(xs) <= most:
        return xs, ys
    kept = np.linspace(0, len(xs) - 1, most).round().astype(int)
    return xs[kept], ys[kept]


def samples(reached: int, end: int, count: int) -> Array:
    """Whole positions from 1 to `reached`, on a grid that stays put while `end` does."""
    grid = np.unique(np.linspace(1, end, max(count, 2)).round().astype(int))
    return np.append(grid[grid < reached], reached) if reached else grid[:0]
