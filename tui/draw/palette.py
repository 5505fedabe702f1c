"""Named colours, and the styles made from them.

Everything is drawn in the dark theme, with colours numbered as in xterm's 256. The encoding
recolours them for the light theme, for print and for plainer terminals, by the tables here.
Hues are near Okabe and Ito's colour-blind-safe set, and no meaning rests on red against green.
"""

from functools import cache
from string import ascii_uppercase
from typing import NamedTuple

from rich.color import Color
from rich.style import Style


class Variants(NamedTuple):
    light: int
    printed: int | None  # reads on black and on white; None is the terminal's own text colour
    basic: int  # among the first eight of 16 colours
    shade: str = ""  # what stands in for a map's colour where there are too few


VARIANTS: dict[int, Variants] = {}


def _named(dark: int, light: int, printed: int | None, basic: int, shade: str = "") -> int:
    VARIANTS[dark] = Variants(light, printed, basic, shade)
    return dark


def _ramp(*steps: tuple[int, int, int, str]) -> tuple[int, ...]:
    return tuple(_named(dark, light, dark, basic, shade) for dark, light, basic, shade in steps)


PAPER = _named(233, 231, None, 0, " ")  # the background
PANEL = _named(235, 255, None, 0, " ")  # an empty part of a map, or a dialog
BAR = _named(236, 254, None, 0)  # behind the title bar and the footer
BAND = _named(237, 253, 244, 7, "░")  # a chart's spread
LINE = _named(240, 249, 244, 7)  # rules and axes
SLATE = _named(243, 244, 244, 7)  # lines that are not in focus
GREY = _named(247, 240, 244, 7)  # labels
TEXT = _named(253, 235, None, 7)
WHITE = _named(231, 16, None, 7)  # text that stands out, or lies on a map
BLACK = _named(16, 16, None, 7)  # text on a colour that is bright in both themes

BLUE = _named(75, 25, 32, 6)
ORANGE = _named(214, 130, 166, 3)
TEAL = _named(43, 23, 30, 2)
PINK = _named(211, 125, 168, 5)
YELLOW = _named(220, 94, 136, 3)
VIOLET = _named(141, 56, 99, 4)
ICE = _named(159, 24, 67, 6)
SAND = _named(187, 58, 101, 2)
STEEL = _named(68, 67, 67, 4)  # the choices that were not taken
RED = _named(203, 124, 167, 1)

# From little to much. The hue turns too, as white text and a yellow line must read on every step.
SEQUENTIAL = _ramp(
    (17, 195, 4, "·"), (54, 189, 4, "∶"), (20, 153, 4, "░"), (25, 117, 6, "▒"), (29, 79, 2, "▓"),
)  # fmt: skip
# From nearly gone to fresh, for a line that lies on those colours.
GLOW = (*_ramp((60, 146, 7, ""), (101, 144, 7, ""), (137, 180, 3, ""), (179, 137, 3, "")), YELLOW)
# From too low to too high: quiet in the middle, so that what is wrong stands out.
ERRORS = _ramp(
    (33, 69, 6, "≡"), (26, 111, 6, "="), (24, 153, 6, "-"), (238, 253, 7, "·"),
    (94, 223, 3, "░"), (130, 216, 3, "▒"), (166, 209, 3, "▓"),
)  # fmt: skip
# From cheap to dear.
DIVERGING = _ramp(
    (32, 32, 4, "≡"), (39, 39, 4, "="), (81, 81, 6, "="), (117, 117, 6, "-"), (153, 153, 6, "-"),
    (251, 251, 7, "·"),
    (223, 223, 3, "∶"), (216, 216, 3, "░"), (215, 215, 3, "▒"), (208, 208, 1, "▓"),
    (202, 202, 1, "█"),
)  # fmt: skip

SERIES = (BLUE, ORANGE, TEAL, PINK, VIOLET, SAND, ICE, YELLOW)
SYMBOLS = "●■▲◆▼✚✖◉" + ascii_uppercase


@cache
def style(colour: int | None = None, on: int | None = None, bold: bool = False) -> Style:
    """The same object each time, so that cells can be compared by identity."""
    front, back = (None if each is None else Color.from_ansi(each) for each in (colour, on))
    return Style(color=front, bgcolor=back, bold=bold or None)


def hex_of(colour: int) -> str:
    """For Textual's themes and for SVG."""
    return Color.from_ansi(colour).get_truecolor().hex


@cache
def luminance(colour: int) -> float:
    """As WCAG 2 defines it."""
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
        for part in Color.from_ansi(colour).get_truecolor().normalized
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def contrast(one: int, other: int) -> float:
    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def in_light(colour: int) -> int:
    return VARIANTS[colour].light


def least_contrast(one: int, other: int) -> float:
    """Of two named colours, in the worse of the two themes."""
    return min(contrast(one, other), contrast(in_light(one), in_light(other)))


@cache
def text_on(background: int) -> int:
    if least_contrast(WHITE, background) >= 4.5:  # at equal contrast, light on dark reads better
        return WHITE
    return max((WHITE, BLACK, PAPER), key=lambda ink: least_contrast(ink, background))


PLAIN = style()
BOLD = style(bold=True)
REVERSE = Style(reverse=True)
FAINT = style(GREY)
RULE = style(LINE)
ACCENT = style(BLUE)
GOOD = style(TEAL)
WARN = style(ORANGE)
BAD = style(RED)


class Ink(NamedTuple):
    """How one series is drawn. The symbol tells it apart where colour cannot."""

    colour: int
    symbol: str

    @property
    def style(self) -> Style:
        return style(self.colour)

    @property
    def greyed(self) -> "Ink":
        """For a rival of the series in focus."""
        return Ink(SLATE, self.symbol)


TRUTH = Ink(TEXT, "")
GHOST = Ink(SLATE, "○")
PLAYER = Ink(YELLOW, "★")


def ink(index: int) -> Ink:
    return Ink(SERIES[index % len(SERIES)], SYMBOLS[index % len(SYMBOLS)])
