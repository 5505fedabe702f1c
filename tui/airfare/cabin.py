"""The flight on sale: its days, its fares and its seats."""

import math
from itertools import accumulate

from rich.segment import Segment

from engine.airfare.run import AirfareRun, Sale
from engine.formatting import count, plain
from tui.draw.palette import BOLD, FAINT, PLAIN
from tui.draw.text import Block, Line, bold, cells_to_line, faint, fit, line
from tui.scene import Scene

AirfareScene = Scene[AirfareRun]
MARGIN, END = 9, 17


def fare_name(adjustment: float) -> str:
    return f"{plain(adjustment, signed=True)}%" if adjustment else "base fare"


def flight_strip(scene: AirfareScene, width: int, seat_rows: int) -> Block:
    """A step's sales are spread evenly over its days. That is for show, and changes no result."""
    run, step, days = scene.run, scene.step, scene.run.scenario.segment_days
    first = (step - 1) // run.stride * run.stride + 1
    sales = [run.sale(scene.focus, at) for at in range(first, step + 1)] if step else []
    day, sold = 0, 0
    if sales:
        length = days[len(sales) - 1]
        into = math.ceil(scene.through * length)
        day, sold = sum(days[: len(sales) - 1]) + into, sales[-1].sold * into // length
    span = width - MARGIN - END
    return [
        *_timeline(scene, sales, day, sold, span),
        *_seats(scene, sales, sold, span, seat_rows),
    ]


def _timeline(scene: AirfareScene, sales: list[Sale], day: int, sold: int, span: int) -> Block:
    days, style = scene.run.scenario.segment_days, scene.ink(scene.focus).style
    total = sum(days)
    edges = [round(past / total * (span - 1)) for past in accumulate(days, initial=0)]
    plane = round(day / total * (span - 1))
    track = [("━", style) if column < plane else ("─", FAINT) for column in range(span)]
    for edge in edges[1:-1] if len(days) < span // 3 else ():
        track[edge] = ("┿", style) if edge < plane else ("┼", FAINT)
    track[plane] = ("✈", BOLD)
    fares, tallies = [(" ", PLAIN)] * span, [(" ", PLAIN)] * span
    terse = False  # whether some tally has no room for its word
    for segment, start in enumerate(edges[:-1]):
        current, room = segment == len(sales) - 1, edges[segment + 1] - start - 1
        name, tally = f"P{segment + 1}", ""
        if segment < len(sales):
            sale = sales[segment]
            name = f"{name} {fare_name(sale.adjustment)}"
            tally = f"sold {sold if current else sale.sold:,}"
        if len(name) > room >= 7:
            name = name.removesuffix(" fare")
        if len(name) > room and not current:
            name, tally = name.split()[0], tally.removeprefix("sold ")
            terse = terse or bool(tally)
        start = min(start, span - max(len(name), len(tally)))
        for cells, words in ((fares, name), (tallies, tally)):
            free = all(char == " " for char, _ in cells[max(start - 1, 0) : start + 1])
            if current or (len(words) <= room and free):
                cells[start : start + len(words)] = [(c, BOLD if current else FAINT) for c in words]
    to_go = f"{count(total - day, 'day')} to go" if day < total else "departs"
    fare = f"fare {plain(sales[-1].fare)}" if sales else ""
    return [
        _row(count(total, "day"), cells_to_line(track), line(to_go), span),
        _row("Fare", cells_to_line(fares), line(bold(fare)), span),
        _row("Sold" * terse, cells_to_line(tallies), [], span),
    ]


def _seats(scene: AirfareScene, sales: list[Sale], sold: int, span: int, rows: int) -> Block:
    """A seat map if every seat can have its own place, and otherwise a bar."""
    capacity, style = scene.run.scenario.capacity, scene.ink(scene.focus).style
    opening, before = (sales[0].booked, sales[-1].booked) if sales else (0, 0)
    fills = [(opening, "▒", FAINT), (before, "▓", style), (before + sold, "█", style)]
    band = int(scene.run.bands.of_seats[before + sold])
    tally = (
        line(bold(f"{before + sold:,}"), f"/{capacity:,} ", faint(f"O{band + 1}")) if sales else []
    )
    rows = next((r for r in range(2, rows + 1) if capacity <= r * span and capacity > span), 1)
    places = capacity if rows > 1 else span
    if rows > 1:
        fills = [(opening, "▪", FAINT), (before, "▪", style), (before + sold, "■", style)]
    cells = [("·", FAINT)] * places
    for seats, char, fill in reversed(fills):
        filled = (
            math.ceil(seats * places / capacity)
            if seats == capacity
            else seats * places // capacity
        )
        cells[:filled] = [(char, fill)] * filled
    return [
        _row("Seats" * (row == 0), cells_to_line(cells[row::rows]), tally * (row == 0), span)
        for row in range(rows)
    ]


def _row(heading: str, middle: Line, end: Line, span: int) -> Line:
    return line(fit(Segment(" " + heading, FAINT), MARGIN), fit(middle, span), " ", end)
