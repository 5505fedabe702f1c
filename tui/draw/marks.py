"""Small pictures that fit on one line."""

import math

from rich.segment import Segment
from rich.style import Style

from tui.draw import palette
from tui.draw.palette import ACCENT, BOLD, FAINT, PLAIN, RULE, Ink
from tui.draw.text import Line, cells_to_line, line

SHADES = " ░▒▓█"
EIGHTHS = " ▏▎▍▌▋▊▉"


def chip(text: str, colour: int) -> Segment:
    """Words on a patch of colour: the one thing to look at. With few colours it is reversed."""
    return Segment(f" {text} ", palette.style(palette.text_on(colour), colour, bold=True))


def bar(share: float, width: int, style: Style) -> Line:
    eighths = round(8 * width * min(max(share, 0), 1)) if math.isfinite(share) else 0
    whole, part = divmod(eighths, 8)
    return line(Segment(("█" * whole + EIGHTHS[part])[:width].ljust(width), style))


def progress_bar(share: float, width: int) -> Line:
    done = int(width * min(share, 1))
    return line(Segment("━" * done, ACCENT), Segment("─" * (width - done), RULE))


def range_bar(
    ends: tuple[float, float],
    width: int,
    ink: Ink,
    span: tuple[float, float],
    centre: float,
    truth: float = math.nan,
) -> Line:
    """An estimate within its span, and the truth, on a scale between `ends`."""

    def place(value: float) -> int:
        share = (value - ends[0]) / (ends[1] - ends[0]) if ends[1] > ends[0] else 0.5
        return round((width - 1) * min(max(share, 0), 1))

    cells = [(" ", PLAIN)] * width
    if width > 0 and not math.isnan(span[0] + span[1]):
        first, last = sorted(map(place, span))
        cells[first : last + 1] = [("─", FAINT if math.isnan(centre) else ink.style)] * (
            last + 1 - first
        )
    if width > 0 and not math.isnan(truth):
        cells[place(truth)] = ("┃", BOLD)
    if width > 0 and not math.isnan(centre):
        on_truth = not math.isnan(truth) and place(truth) == place(centre)
        cells[place(centre)] = ("╋" if on_truth else ink.symbol, ink.style)
    return cells_to_line(cells)


def labelled(ink: Ink, name: str, *, chosen: bool = False) -> Line:
    return line(Segment(f"{ink.symbol} {name}", ink.style + BOLD if chosen else ink.style))
