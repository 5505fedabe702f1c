"""Colours and symbols.

The background and plain text keep the terminal's own colours. The rest are of middle lightness,
to show on light and dark themes, and are near Okabe and Ito's colour-blind-safe set.
"""

from string import ascii_uppercase
from typing import NamedTuple

from rich.style import Style

# Each of the 256 colours used, and its stand-in among 16.
SERIES_COLOURS = {32: 12, 172: 3, 36: 2, 175: 5, 196: 1, 74: 6, 142: 10, 99: 13}
GREY = 244
SYMBOLS = "●■▲◆▼✚✖◉" + ascii_uppercase


def _colour(number: int) -> Style:
    return Style(color=f"color({number})")


PLAIN = Style()
BOLD = Style(bold=True)
REVERSE = Style(reverse=True)
FAINT = _colour(GREY)
ACCENT = _colour(32)
GOOD = _colour(36)
WARN = _colour(172)
BAD = _colour(196)


class Ink(NamedTuple):
    """How one series is drawn. The symbol tells it apart where colour cannot."""

    style: Style
    symbol: str


TRUTH = Ink(PLAIN, "")
GHOST = Ink(FAINT, "○")
PLAYER = Ink(BOLD, "★")
_SERIES = [_colour(number) for number in SERIES_COLOURS]


def ink(index: int) -> Ink:
    return Ink(_SERIES[index % len(_SERIES)], SYMBOLS[index % len(SYMBOLS)])
