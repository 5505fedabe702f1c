"""Grids with a row for each segment and a column for each band."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rich.segment import Segment
from rich.style import Style

from engine.airfare.improvement import Advantages
from engine.arrays import Floats
from engine.formatting import amount, decimals_for
from tui.draw.palette import ACCENT, BOLD, FAINT, PLAIN, REVERSE, WARN
from tui.draw.text import Block, Part, faint, fit, line, width_of, window

State = tuple[int, int]
Cell = Callable[[int, int], Part]
CURRENT, NEXT = ("▶", REVERSE), ("↳", BOLD + Style(underline=True))


class Layer(NamedTuple):
    """One line of each row. The first is headed by the segment's name."""

    cell: Cell
    heading: str = ""


def state_grid(
    segments: int,
    headings: Sequence[str],
    layers: Sequence[Layer],
    width: int,
    height: int | None = None,
    around: State = (0, 0),
) -> Block:
    """A grid too large for its room shows the page that holds `around`."""
    rows = window(segments, around[0], segments if height is None else (height - 1) // len(layers))
    near = window(len(headings), around[1], width // 3)
    cells = {
        (r, c, n): layer.cell(r, c) for r in rows for c in near for n, layer in enumerate(layers)
    }
    size = max(*map(width_of, cells.values()), *(len(headings[c]) + 1 for c in near))
    margin = max(len(f"P{segments}"), *(len(layer.heading) for layer in layers))
    if margin + size * len(headings) > width:  # the columns matter more than the rows' headings
        margin, layers = len(f"P{segments}"), [Layer(layer.cell) for layer in layers]
    page = window(len(near), around[1] - near.start, (width - margin) // size)
    columns = near[page.start : page.stop]
    size = min(size + 3, max(size, (width - margin) // len(columns)))
    cut = len(rows) < segments or len(columns) < len(headings)
    corner = fit(faint("…" if cut else ""), margin)
    block = [line(corner, *(fit(faint(headings[column]), size, ">") for column in columns))]
    for row in rows:
        for index, layer in enumerate(layers):
            heading = fit(faint(layer.heading) if index else f"P{row + 1}", margin)
            block.append(line(heading, *(fit(cells[row, c, index], size, ">") for c in columns)))
    return block


def band_names(count: int) -> list[str]:
    return [f"O{band + 1}" for band in range(count)]


def marked(text: str, style: Style, mark: tuple[str, Style] | None) -> Part:
    if mark is None:
        return Segment(" " + text, style)
    return line(Segment(mark[0], style + BOLD), Segment(text, style + mark[1]))


def value_grid(
    learned: Floats,
    exact: Floats | None,
    width: int,
    height: int | None = None,
    style: Style = PLAIN,
    marks: Mapping[State, tuple[str, Style]] | None = None,
    around: State = (0, 0),
) -> Block:
    """Learned values, each with its exact one beneath."""
    marks = marks or {}
    scale = np.nan_to_num(learned if exact is None else exact).max()
    decimals = decimals_for(float(scale))
    layers = [Layer(lambda s, b: marked(amount(learned[s, b], decimals), style, marks.get((s, b))))]
    if exact is not None:
        blank = np.isnan(exact)
        layers.append(
            Layer(
                lambda s, b: "" if blank[s, b] else faint(" " + amount(exact[s, b], decimals)),
                "exact",
            )
        )
    segments, bands = learned.shape
    return state_grid(segments, band_names(bands), layers, width, height, around)


def advantage_grid(
    test: Advantages, width: int, height: int | None = None, around: State = (0, 0)
) -> Block:
    grid = test.grid
    decimals = decimals_for(float(np.abs(np.nan_to_num(grid)).max()), 3)

    def cell(segment: int, band: int) -> Part:
        value = grid[segment, band]
        style = ACCENT if value > 0 else WARN if value < 0 else FAINT
        return Segment(" " + ("0" if value == 0 else amount(value, decimals, signed=True)), style)

    return state_grid(len(grid), band_names(grid.shape[1]), [Layer(cell)], width, height, around)


def tally(test: Advantages) -> str:
    return f"ahead in {test.ahead} of {test.states}, behind in {test.behind}"
