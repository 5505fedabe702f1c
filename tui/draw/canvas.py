"""A grid of cells to draw on: colour in half cells, then lines and text over it.

Positions are in cells from the top left. Whatever falls outside is left out.
"""

from functools import lru_cache

import numpy as np
from rich.cells import cell_len
from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from engine.arrays import Array, Floats, Ints
from tui.clicks import ACTION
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
        # Text colour, background, boldness, and the number of the cell's action.
        self._looks = np.zeros((4, *shape), np.int32)
        self._looks[:2] = CLEAR
        self._front, self._back, self._bold, self._action = self._looks
        self._actions = [""]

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
        self._front[cells] = _inks_on(self._back[cells]) if colour is None else colour

    def put(self, x: int, y: int, part: Part) -> None:
        """Styled text, such as a chip. A style with no background keeps the one that is there."""
        for text, style, _ in line(part):
            style, cells = style or palette.PLAIN, self._lay(x, y, text)
            self._front[cells] = _number(style.color)
            self._bold[cells] = bool(style.bold)
            if style.bgcolor:
                self._back[cells] = _number(style.bgcolor)
            x += cell_len(text)

    def curve(self, xs: Floats, ys: Floats, colour: int | None, *, thick: bool = False) -> None:
        """A line of braille dots through points; with no colour, in whatever shows best."""
        column, row = self._dots(xs, ys)
        if thick:
            column = np.tile(column, 3)
            row = np.clip(np.concatenate([row - 1, row, row + 1]), 0, 4 * self.height - 1)
        cells = (row // 4, column // 2)
        inks = _inks_on(self._back[cells]) if colour is None else colour
        joins = (self._chars[cells] >> 8 == BRAILLE >> 8) & (self._front[cells] == inks)
        self._chars[cells] = np.where(joins, self._chars[cells], BRAILLE)
        np.bitwise_or.at(self._chars, cells, _DOT_BITS[row % 4, column % 2])
        self._front[cells], self._bold[cells] = inks, thick

    def crossed(self, xs: Floats, ys: Floats) -> Array:
        """By [row, column], whether a line through these points would enter the cell."""
        column, row = self._dots(xs, ys)
        entered = np.zeros(self._chars.shape, bool)
        entered[row // 4, column // 2] = True
        return entered

    def on_click(self, x: int, y: int, width: int, height: int, action: str) -> None:
        """Name the action that a click in this area performs."""
        self._action[y : y + height, x : x + width] = len(self._actions)
        self._actions.append(action)

    def block(self) -> Block:
        rows: Block = [[] for _ in range(self.height)]
        starts = np.ones((self.height, self.width), bool)
        starts[:, 1:] = (self._looks[:, :, 1:] != self._looks[:, :, :-1]).any(axis=0)
        text, firsts = self._chars.tobytes().decode("utf-32-le"), np.flatnonzero(starts).tolist()
        looks = self._looks.reshape(4, -1)[:, firsts].T.tolist()
        for first, end, (front, back, bold, action) in zip(
            firsts, [*firsts[1:], len(text)], looks, strict=False
        ):
            style = _style(front, back, bold, self._actions[action])
            rows[first // self.width].append(Segment(text[first:end].replace("\0", ""), style))
        return rows

    def _dots(self, xs: Floats, ys: Floats) -> tuple[Ints, Ints]:
        """The dots that a line passes through."""
        down, across = _DOT_BITS.shape
        xs, ys = xs * across, ys * down
        along = np.append(0, np.maximum(np.abs(np.diff(xs)), np.abs(np.diff(ys))).cumsum())
        at = np.linspace(0, along[-1], min(int(along[-1]), 20_000) + 2)
        xs, ys = np.interp(at, along, xs), np.interp(at, along, ys)
        inside = (xs >= 0) & (xs < across * self.width) & (ys >= 0) & (ys < down * self.height)
        return xs[inside].astype(np.int64), ys[inside].astype(np.int64)

    def _lay(self, x: int, y: int, text: str) -> tuple[slice | int, slice]:
        if not text.isascii():  # a wide character takes two cells
            text = "".join((char + "\0")[: cell_len(char)] for char in text)
        text = text[max(0, -x) : max(0, self.width - x)]
        if not text or not 0 <= y < self.height:
            return slice(0), slice(0)
        cells = y, slice(max(x, 0), max(x, 0) + len(text))
        self._chars[cells] = [*map(ord, text)]
        return cells


def _inks_on(backs: Array) -> list[int]:
    return [CLEAR if back == CLEAR else palette.text_on(back) for back in backs.tolist()]


def _number(colour: Color | None) -> int:
    return CLEAR if colour is None or colour.number is None else colour.number


@lru_cache(8192)
def _style(front: int, back: int, bold: int, action: str) -> Style:
    style = palette.style(
        *(None if each == CLEAR else each for each in (front, back)), bold=bold > 0
    )
    return style + Style(meta={ACTION: action}) if action else style
