"""Any style, as the colours that a theme and a terminal allow."""

import colorsys
import os
from functools import lru_cache
from typing import Literal, NamedTuple

from rich.color import Color
from rich.style import Style

from tui.draw import palette
from tui.draw.palette import PAPER, TEXT, VARIANTS, contrast

Theme = Literal["dark", "light"]
# With few colours, a background this far from the paper is a selection, and is shown reversed.
STANDS_OUT = 1.6
# In print these give way to the terminal's own background.
BACKDROPS = (PAPER, palette.PANEL, palette.BAND)
_XTERM = {number: Color.from_ansi(number).get_truecolor() for number in range(16, 256)}


class Look(NamedTuple):
    """The parameters of an SGR escape; an empty one is the terminal's default."""

    front: str = ""
    back: str = ""
    switches: str = ""  # one digit each: 1 bold, 2 dim, 3 italic, 4 underline, 7 reverse
    shade: str = ""  # drawn in place of a map's colour


def preferred_theme() -> Theme:
    """PRICELAB_THEME, or else what COLORFGBG says of the terminal's background."""
    named = os.environ.get("PRICELAB_THEME", "").lower()
    pale = os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
    return "light" if named == "light" or (pale and named != "dark") else "dark"


@lru_cache(8192)
def look_of(style: Style | None, colours: int, theme: Theme | None) -> Look:
    """With no theme, the terminal keeps its own background."""
    style = style or palette.PLAIN
    front, back = _number(style.color, TEXT), _number(style.bgcolor, PAPER)
    if style.reverse:
        front, back = back, front
    switches = {"1": style.bold, "3": style.italic, "4": style.underline}
    on = "".join(code for code, wanted in switches.items() if wanted)
    if style.dim and back == PAPER:
        front = palette.GREY
    if colours < 256:
        return _plainer(front, back, on, colours, theme)
    if theme == "light":
        front, back = _in_light(front), _in_light(back)
    if theme or back not in BACKDROPS:
        return Look(f"38;5;{front}", f"48;5;{back}", on)
    printed = VARIANTS[front].printed if front in VARIANTS else front
    return Look(
        "" if printed is None else f"38;5;{printed}", "", on, _shade(front) * (front in BACKDROPS)
    )


def _plainer(front: int, back: int, on: str, colours: int, theme: Theme | None) -> Look:
    if front == PAPER and _shade(back):  # a rule across a map
        front = back
    shade = _shade(front) if _shade(back) else ""  # one map colour on another is part of a map
    if not _shade(back) and contrast(back, PAPER) > STANDS_OUT:
        front, on = back, on + "7"
    elif not shade and _basic(front) == 7 and contrast(front, PAPER) < 8 and not _shade(back):
        on = on.replace("1", "") + "2"
    basic = _basic(front) if shade or not _shade(front) else 7
    if not colours:
        return Look("", "", on, shade)
    if theme is None:
        return Look("" if basic in (0, 7) else f"3{basic}", "", on, shade)
    if theme == "light":  # yellow and cyan are too pale for white paper
        darker = {7: 0, 3: 1, 6: 4}.get(basic, basic)
        return Look(f"3{darker}", "107", on, shade)
    return Look("37" if basic in (0, 7) else f"9{basic}", "40", on, shade)


def _shade(colour: int) -> str:
    return VARIANTS[colour].shade if colour in VARIANTS else ""


def _number(colour: Color | None, default: int) -> int:
    if colour is None or colour.is_default:
        return default
    if colour.number is not None and colour.number >= 16:
        return colour.number
    return _nearest(*colour.get_truecolor())


@lru_cache(4096)
def _nearest(red: float, green: float, blue: float) -> int:
    def distance(number: int) -> float:
        r, g, b = _XTERM[number]
        return 2 * (r - red) ** 2 + 4 * (g - green) ** 2 + 3 * (b - blue) ** 2

    return min(_XTERM, key=distance)


def _in_light(colour: int) -> int:
    """A colour with no name, such as a widget's blend, keeps its hue and turns its lightness."""
    if colour in VARIANTS:
        return palette.in_light(colour)
    hue, lightness, saturation = colorsys.rgb_to_hls(*_XTERM[colour].normalized)
    turned = colorsys.hls_to_rgb(hue, min(1, 1.07 - lightness), saturation)
    return _nearest(*(255 * part for part in turned))


def _basic(colour: int) -> int:
    if colour in VARIANTS:
        return VARIANTS[colour].basic
    hue, _, saturation = colorsys.rgb_to_hls(*_XTERM[colour].normalized)
    return (1, 3, 2, 6, 4, 5)[round(6 * hue) % 6] if saturation > 0.25 else 7


@lru_cache(8192)
def switch(old: Look, new: Look) -> str:
    """The shortest escape from one look to another."""
    if not set(old.switches) <= set(new.switches):
        if set(old.switches) - set(new.switches) != {"1"} or "2" in new.switches:
            return f"\x1b[{';'.join(filter(None, ['0', *new.switches, new.front, new.back]))}m"
        codes = ["22"]
    else:
        codes = []
    codes += [code for code in new.switches if code not in old.switches]
    codes += [new.front or "39"] * (new.front != old.front)
    codes += [new.back or "49"] * (new.back != old.back)
    return f"\x1b[{';'.join(codes)}m" if codes else ""
