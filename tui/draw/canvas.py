"""A grid of cells to draw on: colour in half cells, then braille curves and text over it.

Positions are in cells from the top left. Whatever falls outside is left out.
"""

from collections.abc import Hashable
from functools import lru_cache

import numpy as np
from rich.cells import cell_len
from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from engine.arrays import Array, Floats
from tui.draw import palette
from tui.draw.text import Block, Part, line

CLEAR = -1  # no colour: what lies behind the canvas shows
BRAILLE = 0x2800
_DOT_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]], np.uint32)  # [down, across]
_SPACE, _UPPER, _LOWER = map(ord, " ▀▄")


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = max(width, 0), max(height, 0)
        shape = (self.height, self.width)
        self._chars = np.full(shape, _SPACE, np.uint32)
        # Text colour, background, boldness, and the number of the cell's target.
        self._looks = np.zeros((4, *shape), np.int32)
        self._looks[:2] = CLEAR
        self._front, self._back, self._bold, self._target = self._looks
        self._targets: list[Hashable] = [None]

    def paint(self, x: int, y: int, pixels: Array) -> None:
        """Colours [half row, column], which must fit."""
        upper, lower = pixels[::2], pixels[1::2]
        area = np.s_[y : y + len(upper), x : x + pixels.shape[1]]
        hangs = upper == CLEAR
        self._chars[area] = np.where(upper == lower, _SPACE, np.where(hangs, _LOWER, _UPPER))
        self._front[area] = np.where(hangs, lower, upper)
        self._back[area] = np.where(hangs, CLEAR, lower)

    def write(
        self, x: int, y: int, text: str, colour: int | None = None, *, bold: bool = False
    ) -> None:
        """Text over the colour that is there; by default in whatever reads best on it."""
        cells = self._lay(x, y, text)
        self._bold[cells] = bold
        self._front[cells] = (
            [
                CLEAR if back == CLEAR else palette.text_on(back)
                for back in self._back[cells].tolist()
            ]
            if colour is None
            else colour
        )

    def put(self, x: int, y: int, part: Part) -> None:
        """Styled text, such as a chip. A style with no background keeps the one that is there."""
        for text, style, _ in line(part):
            style, cells = style or palette.PLAIN, self._lay(x, y, text)
            self._front[cells] = _number(style.color)
            self._bold[cells] = bool(style.bold)
            if style.bgcolor:
                self._back[cells] = _number(style.bgcolor)
            x += cell_len(text)

    def curve(self, xs: Floats, ys: Floats, colour: int, *, thick: bool = False) -> None:
        """A line of braille dots through points, over earlier curves."""
        if not len(xs) or not self.width:
            return
        along = np.append(0, np.maximum(np.abs(np.diff(xs)) * 2, np.abs(np.diff(ys)) * 4).cumsum())
        at = np.linspace(0, along[-1], min(int(along[-1]), 20_000) + 2)
        across, down = np.interp(at, along, xs) * 2, np.interp(at, along, ys) * 4
        if thick:
            across, down = np.tile(across, 2), np.append(down - 0.5, down + 0.5)
        inside = (across >= 0) & (across < 2 * self.width) & (down >= 0) & (down < 4 * self.height)
        column, row = across[inside].astype(int), down[inside].astype(int)
        cells = (row // 4, column // 2)
        joins = (self._chars[cells] >> 8 == BRAILLE >> 8) & (self._front[cells] == colour)
        self._chars[cells] = np.where(joins, self._chars[cells], BRAILLE)
        np.bitwise_or.at(self._chars, cells, _DOT_BITS[row % 4, column % 2])
        self._front[cells], self._bold[cells] = colour, thick

    def target(self, x: int, y: int, width: int, height: int, what: Hashable) -> None:
        """Say what a click in this area means. `target_of` reads it back from a cell's style."""
        self._target[y : y + height, x : x + width] = len(self._targets)
        self._targets.append(what)

    def is_blank(self, x: int, y: int, width: int) -> bool:
        """Whether text here would cover only colour."""
        fits = 0 <= y < self.height and 0 <= x <= self.width - width
        return fits and {*self._chars[y, x : x + width].tolist()} <= {_SPACE, _UPPER, _LOWER}

    def block(self) -> Block:
        rows: Block = [[] for _ in range(self.height)]
        starts = np.ones((self.height, self.width), bool)
        starts[:, 1:] = (self._looks[:, :, 1:] != self._looks[:, :, :-1]).any(axis=0)
        text, firsts = self._chars.tobytes().decode("utf-32-le"), np.flatnonzero(starts).tolist()
        looks = self._looks.reshape(4, -1)[:, firsts].T.tolist()
        for first, end, (front, back, bold, target) in zip(
            firsts, [*firsts[1:], len(text)], looks, strict=False
        ):
            style = _style(front, back, bold, self._targets[target])
            rows[first // self.width].append(Segment(text[first:end].replace("\0", ""), style))
        return rows

    def _lay(self, x: int, y: int, text: str) -> tuple[slice | int, slice]:
        if not text.isascii():  # a wide character takes two cells
            text = "".join((char + "\0")[: cell_len(char)] for char in text)
        text = text[max(0, -x) : max(0, self.width - x)]
        if not text or not 0 <= y < self.height:
            return slice(0), slice(0)
        cells = y, slice(max(x, 0), max(x, 0) + len(text))
        self._chars[cells] = [*map(ord, text)]
        return cells


def _number(colour: Color | None) -> int:
    return CLEAR if colour is None or colour.number is None else colour.number


@lru_cache(8192)
def _style(front: int, back: int, bold: int, target: Hashable) -> Style:
    style = palette.style(
        *(None if each == CLEAR else each for each in (front, back)), bold=bold > 0
    )
    return style if target is None else clickable(style, target)


def clickable(style: Style, target: Hashable) -> Style:
    return style + Style(meta={"target": target})


def target_of(style: Style | None) -> object:
    """What a click on a cell of this style means, if anything."""
    return style.meta.get("target") if style else None
