"""How things are spread, as columns of blocks."""

import numpy as np

from engine.arrays import Floats
from tui.draw import palette
from tui.draw.axes import Horizontal
from tui.draw.text import Block, cells_to_line

_EIGHTHS = " ▁▂▃▄▅▆▇█"
BIN = 3  # columns


def hill(heights: Floats, rows: int, fill: float = 1) -> list[str]:
    """Rows of text from the top. The highest column takes `fill` of them, and any above 0 shows."""
    tops = np.ceil(heights / (heights.max() or 1) * int(8 * rows * fill)).astype(int).tolist()
    return [
        "".join([_EIGHTHS[min(max(top - 8 * row, 0), 8)] for top in tops])
        for row in reversed(range(rows))
    ]


def histogram(sample: Floats, width: int, height: int) -> Block:
    """A sample about zero: blue below it, and orange above."""
    if not len(sample) or height < 2 or width < 4 * BIN:
        return []
    low, high = min(float(sample.min()), 0), max(float(sample.max()), 0)
    bins = width // BIN
    size = (high - low or 1) / (bins - 1)
    edges = (np.floor(low / size) + np.arange(bins + 1)) * size  # one of them is zero
    counts, _ = np.histogram(np.clip(sample, edges[0], edges[-1]), edges)
    looks = [palette.style(palette.BLUE if edge < 0 else palette.ORANGE) for edge in edges[:-1]]
    rows = [
        cells_to_line([(char * BIN, look) for char, look in zip(row, looks, strict=True)])
        for row in hill(counts.astype(float), height - 1)
    ]
    return [*rows, Horizontal(edges[0], edges[-1]).line(bins * BIN)]
