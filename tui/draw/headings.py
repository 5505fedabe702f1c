"""Headings and keys that lose whole phrases in a narrow view, and are not cut in mid-word."""

from collections.abc import Sequence

from tui.draw.text import FRAME, Line, Part, bold, faint, line, spread, width_of


def first_to_fit(width: int, *ways: Part) -> Line:
    """Or else the last."""
    return line(next((way for way in ways if width_of(way) <= width), ways[-1]))


def heading(title: str, note: str = "", width: int | None = None) -> Line:
    """The note is left out if a panel of this `width` has no room for it."""
    full = line(bold(title), faint(f" {note}" if note else ""))
    return full if width is None else first_to_fit(width - FRAME, full, bold(title))


def key_row(items: Sequence[Part], legend: Part, width: int) -> Line:
    """As many of the items as fit, from the first, with the legend at the right."""
    ways = [line(*(line(item, "  ") for item in items[:n])) for n in range(len(items), -1, -1)]
    return spread(first_to_fit(width - width_of(legend), *ways), legend, width)
