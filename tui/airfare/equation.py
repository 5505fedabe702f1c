"""An update term by term, in the colours of the states that it uses."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from rich.segment import Segment

from engine.airfare.learning.explanation import Change, Term, Update
from tui.airfare.update import EARNED, GUESS, LEARNS, guessed_states
from tui.airfare.words import Words
from tui.draw.marks import chip
from tui.draw.palette import style
from tui.draw.text import Block, Line, bold, faint, fit, line, spread, widest, width_of

LABEL_GAP, LEAST_MOVE = 2, 28  # columns


class Cell(NamedTuple):
    sign: str  # before it
    figure: Line  # with its brackets
    label: str


def equations(
    words: Words, changes: Sequence[Change], segment: int, width: int, heads: Sequence[str] = ()
) -> Block:
    """A row of labels, then one row for each change. Only the last has chips."""
    rows = [_cells(words, change, segment, change is changes[-1]) for change in changes]
    rows = [row for row in rows if len(row) == len(rows[-1])]
    block: Block = []
    for longest, gap in product((99, 9, 4), range(2 + (width >= 160), 0, -1)):
        labels = [c.label if len(c.label) <= longest else c.label.split()[0] for c in rows[-1]]
        if widest(block := _laid_out(rows, labels, gap)) <= width:
            break
    else:  # no room for the terms
        ends = [[row[0], row[-1]._replace(sign="→")] for row in rows]
        block = _laid_out(ends, [cell.label for cell in ends[-1]], 1)
    margin = max(map(len, heads), default=0) + 2
    if heads and widest(block) + margin <= width:
        named = ["", *heads[-len(rows) :]]
        block = [line(fit(faint(a), margin), row) for a, row in zip(named, block, strict=True)]
    room = min(width // 3 - 6, width - widest(block) - 2)
    if room >= LEAST_MOVE and math.isfinite(changes[-1].update.error):
        for row, part in zip((-2, -1), _move(words, changes[-1].update, room), strict=True):
            block[row] = spread(block[row], part, width)
    return block


def _move(words: Words, update: Update, width: int) -> Block:
    """The same update as a picture: how far the value goes, of the way to its target."""
    share = (update.after - update.before) / update.error if update.error else 0
    gone = round(min(max(share, 0), 1) * (width - 3))
    rises = update.error >= 0
    way = [
        Segment("●", style(LEARNS)),
        Segment("━" * gone, style(LEARNS)),
        Segment("▶" if rises else "◀", style(LEARNS)),
        faint("┈" * (width - 3 - gone)),
        bold("○"),
    ]
    ends = [f"old {words.money(update.before)}", f"target {words.money(update.target)}"]
    left, right = ends if rises else ends[::-1]
    return [spread(faint(left), faint(right), width), way if rises else way[::-1]]


def _laid_out(rows: Sequence[Sequence[Cell]], labels: Sequence[str], gap: int) -> Block:
    """With `gap` on each side of a sign. Labels reach over the signs, but never meet."""
    above = ""
    block: Block = [[] for _ in rows]
    for label, column in zip(labels, zip(*rows, strict=True), strict=True):
        size, sign = max(width_of(cell.figure) for cell in column), len(column[-1].sign)
        overhang, end = (len(label) - size) // 2, width_of(block[-1])
        least = len(above) + LABEL_GAP * bool(above) + overhang
        start = max(end + (sign + 2 * gap) * bool(sign), least)
        above = above.ljust(start - overhang) + label
        for row, cell in zip(block, column, strict=True):
            row += line(fit(cell.sign, start - end, "^"), fit(cell.figure, size, "^"))
    return [line(faint(above)), *block]


def _cells(words: Words, change: Change, segment: int, latest: bool) -> list[Cell]:
    guesses = bool(guessed_states(change, segment))
    colours = {"estimate": LEARNS, "result": LEARNS, "reward": EARNED}
    colours["future"] = GUESS if guesses else EARNED
    cells: list[Cell] = []
    signs = ""
    # The name of what is updated is left out, as the map shows it.
    for part in change.equation[not isinstance(change.equation[0], Term) :]:
        if isinstance(part, str):
            signs += part.strip()
            while signs.startswith(")"):
                cells[-1].figure.extend(line(")"))
                signs = signs[1:].strip()
            continue
        figure = Segment(part.text, style(colours.get(part.role), bold=latest))
        if latest and (part.role == "result" or (part.role == "future" and guesses)):
            figure = chip(part.text, colours[part.role])
        sign = signs.rstrip("( ")
        cells.append(Cell(sign, line(signs[len(sign) :].strip(), figure), words.say(part.label)))
        signs = ""
    return cells
