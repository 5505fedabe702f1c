"""Line charts. Each line is named at its end, and none is ever left without its name."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from rich.segment import Segment

from engine.arrays import Array, Floats
from tui.draw.axes import Horizontal, Vertical
from tui.draw.braille import trace_lines
from tui.draw.canvas import CLEAR, Canvas
from tui.draw.palette import BAND, GREY, SLATE, TRUTH, Ink, style
from tui.draw.text import Block, Line, clip, faint, fit, line, widest

# Beyond this a value has diverged, and would flatten everything else.
LARGEST = 1e30
DOT_AT_HEIGHT = "⡀⠄⠂⠁"  # in quarters of a row
LONGEST_LABEL = 28


class Series(NamedTuple):
    xs: Array
    ys: Array
    ink: Ink  # a rival's is `ink.greyed`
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
    currency: str = "",
) -> Block:
    """The y axis covers `y_range`, or else the lines, the levels and `including`."""
    rows = height - 1
    if rows < 2 or width < 12:
        return []
    exact = [*including, *(level.y for level in levels)]
    values = np.array(y_range) if y_range else np.concatenate([exact, *(s.ys for s in series)])
    values = values[np.abs(values) < LARGEST]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    y_axis = Vertical.covering(float(low), float(high), rows)
    ticks = [_as_money(tick, currency) if currency else tick for tick in y_axis.labels()[::-1]]
    margin = max(map(len, ticks)) + 1
    ends = [(_last(s.ys), s.ink, s.label) for s in series if s.label]
    ends += [(level.y, level.ink, level.label) for level in levels if level.label]
    labels = _labels(ends * legend, y_axis, (width - margin) // 2)
    beside = widest(list(labels.values())) + 1 if labels else 0
    plot = _Plot(x_axis, y_axis, max(2, width - margin - beside), beside)
    plot.draw(series, levels, spans)
    for row, label in labels.items():
        plot.canvas.put(plot.reach + 1, row, label)
    body = zip(ticks, plot.canvas.block(), strict=True)
    foot = line(" " * margin, x_axis.line(plot.columns), faint(f" {x_axis.title}"[:beside]))
    return [
        *(line(fit(faint(tick + " "), margin, ">"), row) for tick, row in body),
        foot,
    ]


def _as_money(tick: str, currency: str) -> str:
    tick = re.sub(r"\.\d$", r"\g<0>0", tick)
    return re.sub(r"(?=\d)", lambda _: currency, tick, count=1)


def _last(values: Array) -> float:
    finite = values[np.isfinite(values)]
    return float(finite[-1]) if len(finite) else -np.inf


def _labels(ends: list[tuple[float, Ink, str]], axis: Vertical, room: int) -> dict[int, Line]:
    """By row, in the order of the lines' ends and near them. If rows run short, they are shared."""
    ends = sorted(ends, key=lambda end: -np.nan_to_num(end[0], nan=-np.inf))
    sharing = max(1, -(-len(ends) // axis.rows))
    groups = [ends[first : first + sharing] for first in range(0, len(ends), sharing)]
    longest = max(3, min(LONGEST_LABEL, room // sharing - 1))
    placed, row = {}, -1
    for rank, group in enumerate(groups):
        height = axis.place(np.clip(np.nan_to_num(group[0][0]), -LARGEST, LARGEST))
        row = min(
            max(int(np.clip(axis.rows - height, 0, axis.rows)), row + 1),
            axis.rows - len(groups) + rank,
        )
        placed[row] = line(*(line(clip(_label(*end[1:]), longest), " ") for end in group))[:-1]
    return placed


def _label(ink: Ink, words: str) -> Segment:
    quiet = ink.colour == SLATE or not ink.symbol
    colour = GREY if ink.colour == SLATE else ink.colour
    return Segment(f"{ink.symbol or '┈'} {words}", style(colour, bold=not quiet))


class _Plot:
    def __init__(self, x_axis: Horizontal, y_axis: Vertical, columns: int, beside: int) -> None:
        self._x, self._y, self.columns, self._rows = x_axis, y_axis, columns, y_axis.rows
        self.canvas = Canvas(columns + beside, y_axis.rows)
        self.reach = columns  # the column after the furthest line's end

    def draw(
        self, series: Sequence[Series], levels: Sequence[Level], spans: Sequence[Spans]
    ) -> None:
        series = sorted(series, key=lambda each: each.ink.colour != SLATE)  # rivals go beneath
        placed = [(self._x.place(s.xs, self.columns), self._heights(s.ys)) for s in series]
        furthest = max((xs.max() for xs, _ in placed if len(xs)), default=self.columns)
        self.reach = int(np.clip(np.nan_to_num(furthest) + 1, 1, self.columns))
        self._draw_bands([span for span in spans if span.filled and len(span.xs)])
        for span in spans:
            if not span.filled:
                self._draw_whiskers(span)
        for level in levels:
            height = float(self._heights(np.array(level.y)))
            if 0 <= height < self._rows:
                dots = DOT_AT_HEIGHT[int(height % 1 * 4)] * self.reach
                self._put(0, height, dots, GREY if level.ink is TRUTH else level.ink.colour)
        lines = [(s, at) for s, at in zip(series, placed, strict=True) if s.form != "points"]
        thinned = [_thinned(*at, 2 * self.columns) for _, at in lines]
        for row, column, char, index in trace_lines(thinned, self.columns, self._rows):
            self.canvas.write(column, row, char, lines[index][0].ink.colour)
        for index, (each, (xs, ys)) in enumerate(zip(series, placed, strict=True)):
            # A symbol near its end ties a line to its label, where colour cannot.
            near_end = np.searchsorted(xs, xs[-1:] - 3 - 2 * (index % 6)).tolist()
            if each.label and near_end == [len(xs) - 1] and len(xs) > 1:
                near_end = [len(xs) - 2]  # at the very end it would double the label's own
            for spot in (
                (near_end if each.form == "line" else range(len(xs))) if each.ink.symbol else ()
            ):
                self._put(xs[spot], ys[spot], each.ink.symbol, each.ink.colour)

    def _heights(self, values: Array) -> Floats:
        return self._y.place(np.clip(values, -LARGEST, LARGEST))

    def _draw_bands(self, bands: Sequence[Spans]) -> None:
        across = np.arange(self.columns) + 0.5
        heights = (self._rows - 0.25 - np.arange(2 * self._rows) / 2)[:, np.newaxis]
        covered = np.zeros((2 * self._rows, self.columns), bool)
        for band in bands:
            xs = self._x.place(band.xs, self.columns)
            low, high = (
                np.interp(across, xs, self._heights(edge), np.nan, np.nan)
                for edge in (band.lows, band.highs)
            )
            covered |= (low - 0.25 <= heights) & (heights <= high + 0.25)
        self.canvas.paint(0, 0, np.where(covered, BAND, CLEAR))

    def _draw_whiskers(self, span: Spans) -> None:
        xs = self._x.place(span.xs, self.columns)
        for x, low, high in zip(
            xs, self._heights(span.lows), self._heights(span.highs), strict=True
        ):
            if low <= high:
                for row in range(int(max(low, 0)), int(min(high, self._rows - 1)) + 1):
                    self._put(x, row, "│", span.ink.colour)

    def _put(self, x: float, y: float, text: str, colour: int) -> None:
        if 0 <= x < self.columns and 0 <= y < self._rows:
            self.canvas.write(int(x), self._rows - 1 - int(y), text, colour)


def _thinned(xs: Floats, ys: Floats, most: int) -> tuple[Floats, Floats]:
    if len(xs) <= most:
        return xs, ys
    kept = np.linspace(0, len(xs) - 1, most).round().astype(int)
    return xs[kept], ys[kept]


def samples(reached: int, end: int, count: int) -> Array:
    """Whole positions from 1 to `reached`, on a grid that stays put while `end` does."""
    grid = np.linspace(1, end, max(count, 2)).round().astype(int)
    grid = grid[np.diff(grid, prepend=-1) != 0]  # np.unique would import numpy.ma, at launch
    return np.append(grid[grid < reached], reached) if reached else grid[:0]
