"""The seats of the flight on sale."""

import math

from tui.airfare.update import LEARNS
from tui.airfare.words import Words
from tui.draw.palette import ACCENT, RULE, style
from tui.draw.text import Block, Panel, cells_to_line


def cabin_panel(words: Words, capacity: int, before: int, booked: int) -> Panel:
    """The seats sold in this step stand out. A mark stands for several if room is short."""

    def draw(width: int, height: int) -> Block:
        each = math.ceil(capacity / max(1, width * (height - 1)))
        marks = math.ceil(capacity / each)
        old, now = (math.ceil(seats / each) for seats in (min(before, booked), booked))
        cells = [("▪", ACCENT)] * old + [("■", style(LEARNS))] * (now - old)
        cells += [("·", RULE)] * (marks - now)
        if 2 * marks <= width * (height - 1):
            cells = [cell for seat in cells for cell in (seat, (" ", seat[1]))]
            width -= width % 2
        return [cells_to_line(cells[at : at + width]) for at in range(0, len(cells), max(width, 1))]

    return Panel(words.heading(f"{booked:,} booked", f"of {capacity:,} seats"), draw)
