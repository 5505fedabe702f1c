"""How a sample is spread about zero: blue below it, and orange above."""

import numpy as np

from engine.arrays import Floats
from tui.draw import palette
from tui.draw.axes import Horizontal
from tui.draw.text import Block, cells_to_line

_EIGHTHS = " ▁▂▃▄▅▆▇█"
BIN = 3  # columns


def histogram(sample: Floats, width: int, height: int) -> Block:
    if not len(sample) or height < 2 or width < 4 * BIN:
        return []
    low, high = min(float(sample.min()), 0), max(float(sample.max()), 0)
    bins = width // BIN
    size = (high - low or 1) / (bins - 1)
    edges = (np.floor(low / size) + np.arange(bins + 1)) * size  # one of them is zero
    counts, _ = np.histogram(np.clip(sample, edges[0], edges[-1]), edges)
    tops = np.ceil(counts / counts.max() * 8 * (height - 1)).astype(int).tolist()
    looks = [palette.style(palette.BLUE if edge < 0 else palette.ORANGE) for edge in edges[:-1]]
    rows = [
        cells_to_line(
            [
                (_EIGHTHS[min(max(top - 8 * row, 0), 8)] * BIN, look)
                for top, look in zip(tops, looks, strict=True)
            ]
        )
        for row in reversed(range(height - 1))
    ]
    return [*rows, Horizontal(edges[0], edges[-1]).line(bins * BIN)]
