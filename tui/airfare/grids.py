"""Values as a table, for reports: a row for each segment and a column for each band."""

import numpy as np

from engine.arrays import Floats
from engine.formatting import amount, decimals_for
from tui.draw.text import Block, Part, faint, table

# A report's table stops at this many lines; JSON and CSV have every state.
LONGEST_GRID = 41


def value_grid(learned: Floats, exact: Floats, width: int, height: int) -> Block:
    """Learned values, each with its exact one beneath."""
    decimals, shown = decimals_for(float(np.nan_to_num(exact).max())), (height - 1) // 2
    rows: list[list[Part]] = []
    for segment in range(min(len(learned), shown)):
        rows.append([f"P{segment + 1}", *(amount(value, decimals) for value in learned[segment])])
        beneath = (faint(amount(value, decimals)) for value in exact[segment])
        rows.append([faint("exact"), *beneath])
    header = ["", *(f"O{band + 1}" for band in range(learned.shape[1]))]
    block = table(header, rows, gap=1, width=width)
    if shown < len(learned) or block != table(header, rows, gap=1):
        block = table(["…", *header[1:]], rows, gap=1, width=width)
    return block
