"""Lines and blocks of styled text. Text is never parsed as markup, so users' text stays text."""

from collections.abc import Callable, Sequence
from textwrap import wrap
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from tui.draw.palette import BOLD, FAINT, PLAIN, RULE, style

Line = list[Segment]
Block = list[Line]
Part = str | Segment | Line
Draw = Callable[[int, int], Block]  # from a width and a height
_CONSOLE = Console()


def line(*parts: Part) -> Line:
    joined: Line = []
    for part in parts:
        if isinstance(part, list):
            joined += part
        elif part:
            joined.append(Segment(part, PLAIN) if isinstance(part, str) else part)
    return joined


def faint(text: str) -> Segment:
    return Segment(text, FAINT)


def bold(text: str) -> Segment:
    return Segment(text, BOLD)


def on(background: int, part: Part) -> Line:
    """With this colour behind whatever has none."""
    return list(Segment.apply_style(line(part), style(on=background)))


def width_of(part: Part) -> int:
    return sum(
        [cell_len(segment.text) for segment in (part if isinstance(part, list) else line(part))]
    )


def widest(block: Block) -> int:
    return max(map(width_of, block), default=0)


def fit(part: Part, width: int, align: str = "<") -> Line:
    """Padded to the width, or cut with an ellipsis."""
    content = line(part)
    spare = width - width_of(content)
    if spare < 0:
        return line(Segment.adjust_line_length(content, width - 1), faint("…")) if width > 0 else []
    left = {"<": 0, "^": spare // 2, ">": spare}[align]
    return line(" " * left, content, " " * (spare - left))


def clip(part: Part, width: int) -> Line:
    return fit(part, min(width, width_of(part)))


def spread(left: Part, right: Part, width: int) -> Line:
    """The left part gives way if both do not fit."""
    return line(fit(left, width - width_of(right)), right)


def sized(block: Block, width: int, height: int) -> Block:
    return [fit(row, width) for row in [*block, *[[]] * height][: max(height, 0)]]


def paragraph(text: str, width: int, style: Style = PLAIN, most: int | None = None) -> Block:
    width = max(width, 8)
    rows = [piece for row in wrap(text, width) for piece in chop_cells(row, width)]
    if most and len(rows) > most:
        rows[most - 1 :] = [" ".join(rows[most - 1 :])]
    return [clip(Segment(row, style), width) for row in rows]


def wrapped(part: Part, width: int, most: int | None = None) -> Block:
    """A paragraph that keeps the styles of its parts."""
    text = Text.assemble(*((piece.text, piece.style or PLAIN) for piece in line(part)))
    rows = [list(row.render(_CONSOLE)) for row in text.wrap(_CONSOLE, max(width, 8))]
    if most and len(rows) > most:
        rows[most - 1 :] = [line(*rows[most - 1 :])]
    return [clip(row, width) for row in rows]


def indented(block: Block, by: int = 1) -> Block:
    return [line(" " * by, row) for row in block]


def flowed(parts: Sequence[Part], width: int, gap: str = "  ") -> Block:
    """Parts side by side, on as many lines as they need."""
    rows: Block = []
    for part in parts:
        if rows and width_of(rows[-1]) + len(gap) + width_of(part) <= width:
            rows[-1] = line(rows[-1], gap, part)
        else:
            rows.append(line(part))
    return rows


def cells_to_line(cells: Sequence[tuple[str, Style]]) -> Line:
    """Characters with their styles, joined into as few segments as they can be."""
    row: Line = []
    for char, look in cells:
        if row and (row[-1].style is look):
            row[-1] = Segment(row[-1].text + char, look)
        else:
            row.append(Segment(char, look))
    return row


def table(
    header: Sequence[str],
    rows: Sequence[Sequence[Part]],
    *,
    left: int = 1,
    gap: int = 2,
    least: int = 0,
    width: int | None = None,
) -> Block:
    """The first `left` columns are left-aligned, and the rest at least `least` wide.

    A heading may have two lines. Columns that would pass `width` are left out.
    """
    depth = max(heading.count("\n") for heading in header) + 1
    stacked = [("\n" * depth + heading).split("\n")[-depth:] for heading in header]
    cells = [*([faint(h[level]) for h in stacked] for level in range(depth)), *rows]
    widths = [
        max(least * (column >= left), *(width_of(row[column]) for row in cells))
        for column in range(len(header))
    ]
    while width is not None and len(widths) > 1 and sum(widths) + gap * (len(widths) - 1) > width:
        widths.pop()
    return [
        line(
            *(
                line(" " * gap * (column > 0), fit(row[column], size, "<>"[column >= left]))
                for column, size in enumerate(widths)
            )
        )
        for row in cells
    ]


def window(count: int, around: int, room: int) -> range:
    """As many of `count` items as fit, turning a page at a time to keep `around` in view."""
    room = max(1, room)
    first = max(0, min(around // room * room, count - room))
    return range(first, min(count, first + room))


class Panel(NamedTuple):
    title: Part
    content: Draw | Block
    width: int | None = None  # of the content; panels without one share what is left
    end: Part = ""  # at the right of the heading


NARROW = 56  # columns: a view with fewer is one of two side by side, and shows only its main part
FRAME = 2  # the columns that a panel's margins take


def rule(title: Part, width: int, end: Part = "") -> Line:
    """A section's heading. `end`, such as a legend, is left out if it does not fit."""
    title = clip(bold(title) if isinstance(title, str) else title, width)
    ending = line(" ", end) if end and width_of(title) + width_of(end) + 2 <= width else []
    dashes = width - width_of(title) - width_of(ending) - 1
    return fit(line(title, Segment(" " * (dashes >= 0) + "─" * dashes, RULE), ending), width)


def paired_width(width: int) -> int:
    """Of each of two panels; or of the one that a narrow view keeps."""
    return width if width < NARROW else width // 2


def panels(width: int, height: int | None, *boxes: Panel) -> Block:
    """Sections side by side; with no height, as tall as their ready-made contents and a gap."""
    if height is None:
        height = 2 + max(len(box.content) for box in boxes if isinstance(box.content, list))
    if height < 2:
        return []
    spare = width - sum(box.width + FRAME for box in boxes if box.width)
    sharing = sum(not box.width for box in boxes)
    widths = [box.width + FRAME if box.width else spare // sharing for box in boxes]
    widths[-1] += width - sum(widths)
    drawn = [_section(box, size, height) for box, size in zip(boxes, widths, strict=True)]
    return [line(*row) for row in zip(*drawn, strict=True)]


def _section(panel: Panel, width: int, height: int) -> Block:
    inner, rows = max(0, width - FRAME), height - 1
    content = panel.content if isinstance(panel.content, list) else panel.content(inner, rows)
    block = [rule(panel.title, inner, panel.end), *sized(content, inner, rows)]
    return [line(" ", row, " ") for row in block]
