"""A sweep as a table and a chart, or as a heat map, and what it found in words."""

import math

import numpy as np
from rich.segment import Segment

from engine.config.messages import spell
from engine.experiment.statistics import Interval
from engine.experiment.sweep import Point, SweepSummary
from engine.formatting import amount, count, decimals_for, listing
from tui.draw import palette
from tui.draw.axes import Horizontal
from tui.draw.chart import Series, Spans, chart
from tui.draw.marks import SHADES
from tui.draw.palette import ACCENT, BOLD, FAINT, PLAIN, REVERSE
from tui.draw.text import (
    FRAME,
    Block,
    Panel,
    Part,
    bold,
    faint,
    indented,
    line,
    panels,
    paragraph,
    table,
)
from tui.scene import ink_of


def sections(summary: SweepSummary, width: int, height: int) -> Block:
    if len(summary.axes) == 2:
        return _heat_map(summary, width)
    title = line(
        bold(summary.measure.words.capitalize()), faint(f" by {summary.axes[0].key}, 95% intervals")
    )
    curve = Panel(title, lambda w, h: _chart(summary, w, h))
    return panels(width, max(10, min(height, 18)), curve) + indented(_table(summary, width - 2), 2)


def _decimals(summary: SweepSummary) -> int:
    return decimals_for(summary.best.sample.mean(), 5 if summary.measure.more_is_better else 4)


def _chart(summary: SweepSummary, width: int, height: int) -> Block:
    [axis], points = summary.axes, summary.points
    values = np.array(axis.values if axis.is_numeric else range(len(axis.values)), float)
    low, high = values.min(), values.max()
    log = axis.is_numeric and low > 0 and high >= 100 * low and np.median(values) < high / 5
    x_axis = Horizontal(low, high, log, [] if axis.is_numeric else list(map(spell, axis.values)))
    series, spans = [], []
    for index, name in enumerate(dict.fromkeys(name for p in points for name in p.samples)):
        rows = sorted(
            (x, *Interval.of(p.samples[name]))
            for x, p in zip(values, points, strict=False)
            if name in p.samples
        )
        xs, means, lows, highs = np.array(rows).T
        known = name in summary.scenario.contenders
        ink = ink_of(summary.scenario, name) if known else palette.ink(index)
        series.append(Series(xs, means, ink, name, "joined points"))
        spans.append(Spans(xs, lows, highs, ink))
    return chart(width, height, x_axis, series, spans=spans)


def _table(summary: SweepSummary, width: int) -> Block:
    best, decimals = summary.best, _decimals(summary)
    rows: list[list[Part]] = []
    for point in summary.points:
        result, behind = Interval.of(point.sample), summary.shortfall(point, best)
        verdict = "best" if point is best else "" if behind.low > 0 else "as good?"
        rows.append(
            [
                Segment(spell(*point.settings.values())[:24], BOLD if point is best else PLAIN),
                Segment(verdict, ACCENT),
                amount(result.mean, decimals),
                amount(result.high - result.mean, decimals),
                "" if point is best else amount(behind.mean, decimals),
                "" if point is best else amount(behind.high - behind.mean, decimals),
                point.leader if len(point.samples) > 1 else "",
            ]
        )
    header = [summary.axes[0].path[-1], "", "mean", "±", "behind best", "± paired"]
    return table([*header, "by" * (len(best.samples) > 1)], rows, left=2, width=width)


def _heat_map(summary: SweepSummary, width: int) -> Block:
    """The darker a cell, the better its rank. Columns that do not fit go on below."""
    (down, across), best, decimals = summary.axes, summary.best, _decimals(summary)
    sign = 1 if summary.measure.more_is_better else -1
    ranked = np.sort([sign * point.sample.mean() for point in summary.points])
    ties = {id(point) for point in summary.ties()}
    names, columns = [spell(value)[:16] for value in down.values], len(across.values)
    spare = width - FRAME - max(map(len, names))
    size = 2 + max(len(amount(sign * mean, decimals)) for mean in ranked)
    patch = min(10, max(2, spare // columns - size))

    def cell(point: Point) -> Part:
        mean = point.sample.mean()
        rank = np.searchsorted(ranked, sign * mean, side="right") / len(ranked)
        flag = "*" if point is best else "~" if id(point) in ties else " "
        style = BOLD + REVERSE if point is best else BOLD if id(point) in ties else PLAIN
        swatch = Segment(SHADES[math.ceil(4 * rank)] * patch, ACCENT)
        return line(Segment(flag + amount(mean, decimals), style), swatch)

    cells = [cell(point) for point in summary.points]
    room = max(1, spare // max(size + patch, *(len(spell(v)[:16]) + 1 for v in across.values)))
    title = line(bold(f"{down.key} down"), faint(", "), bold(f"{across.key} across"))
    block: Block = []
    for first in range(0, columns, room):
        shown = range(first, min(first + room, columns))
        rows = [
            [name, *(cells[at] if (at := row * columns + c) < len(cells) else "" for c in shown)]
            for row, name in enumerate(names)
        ]
        header = ["", *(spell(across.values[column])[:16] for column in shown)]
        block += panels(width, None, Panel(title, table(header, rows, gap=1)))
    key = f"Mean {summary.measure.words}; fuller shading is better."
    key += " * is the best, and ~ cannot be told from it."
    return block + indented(paragraph(key, width - 2, FAINT))


def conclusion(summary: SweepSummary) -> list[str]:
    best, ties, decimals = summary.best, summary.ties(), _decimals(summary)
    result = Interval.of(best.sample)
    spread = (
        f" ± {amount(result.high - result.mean, decimals)}" if result.high > result.mean else ""
    )
    words = (
        f"The best is {best.label}, where {best.leader}'s {summary.measure.words} is "
        f"{amount(result.mean, decimals)}{spread}."
    )
    runs = count(len(best.sample), "paired run")
    if ties:
        named = [
            spell(*p.settings.values())
            if len(p.settings) == 1
            else f"({', '.join(map(spell, p.settings.values()))})"
            for p in ties
        ]
        words += f" With {runs} it cannot be told from {listing(named)}."
    elif len(summary.points) > 1:
        words += f" With {runs} it is clearly better than every other point."
    edges = [
        axis.key
        for axis in summary.axes
        if axis.is_numeric and len(axis.values) > 2 and axis.key not in ("seed", "runs")
        if best.settings[axis.key] in (min(axis.values), max(axis.values))
    ]
    at_edge = f"That is at an end of the values tried for {listing(edges)}. Try any beyond it."
    return [words, *[at_edge] * bool(edges)]
