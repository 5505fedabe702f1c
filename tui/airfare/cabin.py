"""The seats of the flight on sale."""

import math

from rich.segment import Segment
from rich.style import Style

from engine.airfare.scenario import AirfareScenario
from tui.airfare.update import LEARNS
from tui.airfare.words import Words
from tui.draw.palette import ACCENT, FAINT, RULE, WARN, style
from tui.draw.text import Block, Panel, cells_to_line, faint, flowed, line

Mark = tuple[str, Style]
HELD, SOLD, EMPTY = ("▪", ACCENT), ("■", style(LEARNS)), ("·", RULE)
OVER, NO_SHOW = ("▲", WARN), ("○", FAINT)


def _packing(scenario: AirfareScenario, width: int, height: int) -> tuple[int, bool]:
    """How many seats a mark stands for, and whether marks have spaces between them."""
    room = max(1, width * (height - _key_rows(scenario)))
    each = math.ceil(scenario.booking_limit / room)
    return each, 2 * math.ceil(scenario.booking_limit / each) <= room


def _key_rows(scenario: AirfareScenario) -> int:
    return 2 if scenario.booking_limit > scenario.capacity else 1


def cabin_rows(scenario: AirfareScenario, width: int, most: int) -> int:
    """The rows that its marks and their key fill, if they may have `most`."""
    each, spaced = _packing(scenario, width, most)
    return math.ceil(scenario.booking_limit / each / (width // (1 + spaced))) + _key_rows(scenario)


def cabin_panel(scenario: AirfareScenario, before: int, booked: int, showed: int | None) -> Panel:
    """The seats sold in this step stand out, and at departure, who turned up.

    A mark stands for several if room is short.
    """
    words, capacity = Words(scenario), scenario.capacity
    aboard = min(booked if showed is None else showed, capacity)
    if showed is None:
        title = words.heading(f"{booked:,} booked", f"of {capacity:,} seats")
        # Each mark goes on up to its count.
        ends = [(HELD, min(before, aboard)), (SOLD, aboard), (EMPTY, capacity), (OVER, booked)]
        named = {OVER: (booked - capacity, "overbooked")}
    else:
        title = words.heading(f"{showed:,} turned up", f"for {capacity:,} seats")
        ends = [(HELD, aboard), (OVER, showed), (NO_SHOW, booked), (EMPTY, capacity)]
        named = {
            OVER: (showed - capacity, "left behind"),
            NO_SHOW: (booked - showed, "stayed away"),
        }
    key = [
        line(Segment(*mark), faint(f" {n:,} {name}")) for mark, (n, name) in named.items() if n > 0
    ]

    def draw(width: int, height: int) -> Block:
        each, spaced = _packing(scenario, width, height)
        cells: list[Mark] = []
        for mark, end in ends:
            cells += [mark] * (math.ceil(end / each) - len(cells))
        if spaced:
            cells = [cell for seat in cells for cell in (seat, (" ", seat[1]))]
            width -= width % 2
        rows = [cells_to_line(cells[at : at + width]) for at in range(0, len(cells), max(width, 1))]
        return rows + flowed(key, width)

    return Panel(title, draw)
