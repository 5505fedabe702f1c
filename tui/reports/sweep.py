"""A sweep as a table and a chart, or as a heat map, and what it found in words."""

import math

import numpy as np
from rich.segment import Segment

from engine.arrays import Floats
from engine.config.messages import spell
from engine.experiment.grid import Axis
from engine.experiment.ranking import Contest, Point, SweepSummary
from engine.experiment.verdict import RELIES
from engine.formatting import amount, count, decimals_for, listing, percent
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
from tui.reports.verdict import reliance
from tui.scene import ink_of

MOST_VERDICTS = MOST_CURVES = 8


def sections(summary: SweepSummary, width: int, height: int) -> Block:
    if len(summary.axes) == 2:
        return _family(summary, width, height) + _heat_map(summary, width)
    title = line(bold(summary.measure.title), faint(f" by {summary.axes[0].key}, 95% intervals"))
    curve = Panel(title, lambda w, h: _chart(summary, w, h))
    return panels(width, max(10, min(height, 18)), curve) + indented(_table(summary, width - 2), 2)


def _decimals(summary: SweepSummary) -> int:
    return decimals_for(summary.points[0].sample.mean(), 5 if summary.measure.more_is_better else 4)


def _horizontal(axis: Axis) -> tuple[Horizontal, Floats]:
    """With the place of each of its values."""
    values = np.array(axis.values if axis.is_numeric else range(len(axis.values)), float)
    low, high = values.min(), values.max()
    log = axis.is_numeric and low > 0 and high >= 100 * low and np.median(values) < high / 5
    names = [] if axis.is_numeric else list(map(spell, axis.values))
    return Horizontal(low, high, log, names), values


def _family(summary: SweepSummary, width: int, height: int) -> Block:
    """A curve along the second key for each value of the first, unless only that is a number."""
    (lines, along), sign = summary.axes, -1 if summary.measure.more_is_better else 1
    means = np.full((len(lines.values), len(along.values)), np.nan)
    means.flat[: len(summary.points)] = [point.sample.mean() for point in summary.points]
    if lines.is_numeric and not along.is_numeric:
        lines, along, means = along, lines, means.T
    if len(along.values) < 2:
        return []
    (x_axis, xs), losses = _horizontal(along), sign * means
    drawn = np.flatnonzero(np.isfinite(means).any(axis=1))
    shown = drawn.tolist()
    if len(drawn) > MOST_CURVES:
        spaced = drawn[np.linspace(0, len(drawn) - 1, MOST_CURVES - 1).round().astype(int)]
        shown = sorted({*spaced.tolist(), int(np.nanargmin(losses)) // len(xs)})
    order, name = np.argsort(xs), lines.path[-1]
    series = [
        Series(xs[order], means[row, order], palette.ink(n), f"{name} {spell(lines.values[row])}")
        for n, row in enumerate(shown)
    ]
    # A few very poor points would flatten the part where the curves turn.
    best, worst = np.nanmin(losses[shown]), np.nanmax(losses[shown])
    enough = max(np.nanmin(losses[shown], axis=1).max(), np.nanquantile(losses[shown], 0.8))
    clipped = bool(summary.best and 0 < 2 * (enough - best) < worst - best)
    low, high = sorted((sign * best, sign * (enough if clipped else worst)))
    title = line(bold(summary.measure.title), faint(f" by {along.path[-1]}"))
    if len(shown) < len(drawn):
        title += line(faint(f", for {len(shown)} of {len(drawn)} values of {name}"))
    curves = Panel(
        title,
        lambda w, h: chart(w, h, x_axis, series, y_range=(low, high)),
        end=faint("the poorest points are off the chart" * clipped),
    )
    return panels(width, max(12, min(height, 20)), curves)


def _chart(summary: SweepSummary, width: int, height: int) -> Block:
    (x_axis, values), points = _horizontal(summary.axes[0]), summary.points
    series, spans = [], []
    for index, name in enumerate(dict.fromkeys(name for p in points for name in p.samples)):
        rows = sorted(
            (x, *p.interval(name))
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
    decimals, several = _decimals(summary), len(summary.points[0].samples) > 1
    rows: list[list[Part]] = []
    for point in summary.points:
        result, contest = point.interval(), summary.contest_of(point)
        best = contest and point is contest.best
        unclear = contest and best and point.markets and not _is_clear(contest)
        verdict, behind = "first" if unclear else "best" if best else "", ["", ""]
        if contest and not best:
            gap = contest.shortfall(point)
            verdict = "" if gap.low > 0 else "as good?"
            behind = [amount(gap.mean, decimals), amount(gap.reach, decimals)]
        rows.append(
            [
                Segment(spell(*point.settings.values())[:24], BOLD if best else PLAIN),
                Segment(verdict, ACCENT),
                amount(result.mean, decimals),
                amount(result.reach, decimals),
                *behind,
                point.leader * several,
            ]
        )
    behind = ["behind best", "± paired"] if summary.ranked else ["", ""]
    header = [summary.axes[0].path[-1], "", "mean", "±", *behind, "by" * several]
    return table(header, rows, left=2, width=width)


def _heat_map(summary: SweepSummary, width: int) -> Block:
    """Cells are shaded by rank. Columns that do not fit go on below."""
    (down, across), decimals = summary.axes, _decimals(summary)
    sign = -1 if summary.best and not summary.measure.more_is_better else 1
    ranked = np.sort([sign * point.sample.mean() for point in summary.points])
    bests = {id(contest.best) for contest in summary.contests}
    ties = {id(point) for contest in summary.contests for point in contest.ties}
    names, columns = [spell(value)[:16] for value in down.values], len(across.values)
    spare = width - FRAME - max(map(len, names))
    size = 2 + max(len(amount(sign * mean, decimals)) for mean in ranked)
    patch = min(10, max(2, spare // columns - size))

    def cell(point: Point) -> Part:
        mean = point.sample.mean()
        rank = np.searchsorted(ranked, sign * mean, side="right") / len(ranked)
        flag = "*" if id(point) in bests else "~" if id(point) in ties else " "
        style = BOLD + REVERSE if id(point) in bests else BOLD if id(point) in ties else PLAIN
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
    key = f"Mean {summary.measure.words}; fuller shading is {'better' if summary.best else 'more'}."
    if summary.ranked:
        among = "" if summary.best else " in its " + ("row", "column")[down in summary.ranked]
        key += f" * is the best{among}, and ~ cannot be told from it."
    return block + indented(paragraph(key, width - 2, FAINT))


def conclusion(summary: SweepSummary) -> list[str]:
    verdicts = [_verdict(summary, contest) for contest in summary.contests[:MOST_VERDICTS]]
    if summary.best:
        return [*verdicts, *_at_an_end(summary, summary.best)]
    unranked = listing([axis.key for axis in summary.axes if axis not in summary.ranked])
    caution = f"Changing {unranked} changes the question, so no value of it is named the best."
    return [*(verdicts or [_movement(summary)]), caution]


def _movement(summary: SweepSummary) -> str:
    means = [point.sample.mean() for point in summary.points]
    ends = sorted({int(np.argmin(means)), int(np.argmax(means))})
    figures = [
        f"{amount(point.sample.mean(), _decimals(summary))} at {point.label(point.settings)}"
        for point in (summary.points[end] for end in ends)
    ]
    moves = "ranges from " if len(ends) > 1 else "is "
    return f"The {summary.measure.words} {moves}{' to '.join(figures)}."


def _verdict(summary: SweepSummary, contest: Contest) -> str:
    best, decimals, keys = contest.best, _decimals(summary), [a.key for a in summary.ranked]
    result = best.interval()
    spread = f" ± {amount(result.reach, decimals)}" * (result.high > result.mean)
    opening = f"With {contest.question}, the" if contest.question else "The"
    words = (
        f"{opening} best is {best.label(keys)}, where {best.leader}'s {summary.measure.words} is "
        f"{amount(result.mean, decimals)}{spread}."
    )
    runs = count(len(best.sample), "paired run")
    ties = [", ".join(spell(point.settings[key]) for key in keys) for point in contest.ties]
    named = [f"({values})" if len(keys) > 1 else values for values in ties]
    if best.markets:
        markets = count(min(best.markets, len(best.sample)), "possible market")
        words = words if _is_clear(contest) else words.replace(" best is ", " first on average is ")
        words += f" It leads in {percent(contest.leads(best))} of the {markets}"
        words += f"; the log cannot tell it from {listing(named)}." if ties else "."
        return words + f" {best.leader} {reliance(best.unsupported)}" * (best.unsupported > RELIES)
    if len(best.sample) > 1 and all(len(set(point.sample)) == 1 for point in contest.points):
        return f"{words} It ties with {listing(named)}." if ties else words  # exact figures
    if ties:
        return f"{words} With {runs} it cannot be told from {listing(named)}."
    alone = len(contest.points) == 1
    return words if alone else f"{words} With {runs} it is clearly better than every other point."


def _is_clear(contest: Contest) -> bool:
    return not contest.ties and contest.best.unsupported <= RELIES


def _at_an_end(summary: SweepSummary, best: Point) -> list[str]:
    keys = [
        axis.key
        for axis in summary.axes
        if axis.is_numeric and len(axis.values) > 2
        if best.settings[axis.key] in (min(axis.values), max(axis.values))
    ]
    words = f"That is at an end of the values tried for {listing(keys)}. Try any beyond it."
    return [words] if keys else []
