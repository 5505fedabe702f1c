"""Styled text as the characters and escapes that one particular terminal understands."""

import codecs
import locale
import os
import sys
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Self, TextIO

from rich.cells import cell_len
from rich.style import Style

from tui.draw.palette import GREY, SERIES_COLOURS
from tui.draw.text import Block, Line

RESET = "\x1b[0m"
# Each stand-in takes one column, as the original does, so that layouts hold.
_STAND_INS = {
    "╭╮╰╯└┼┿┤✚±": "+",
    "─−–—": "-",
    "━▒": "=",
    "│▏▎▍": "|",
    "┃": "I",
    "╋✖×": "x",
    "┈·": ".",
    "█▌▋▊▉■": "#",
    "▓◆": "%",
    "░▪": ":",
    "●○": "o",
    "▲↑": "^",
    "▼↓": "v",
    "◉": "@",
    "★∞": "*",
    "▶→✈": ">",
    "←": "<",
    "↳": "\\",
    "✓": "$",
    "…≈": "~",
}
_ASCII = {char: plain for chars, plain in _STAND_INS.items() for char in chars}


@lru_cache(4096)
def _in_ascii(char: str) -> str:
    if char.isascii() or char in _ASCII:
        return _ASCII.get(char, char)
    if "\u2800" <= char <= "\u28ff":
        dots = ord(char) - 0x2800
        upper, lower = bool(dots & 0b00011011), bool(dots & 0b11100100)
        return " .'-"[2 * upper + lower]
    letter = unicodedata.normalize("NFKD", char)[0]
    return (letter if letter.isascii() else "?") * cell_len(char)


@dataclass(frozen=True)
class Encoding:
    colours: int = 256  # or 16, or 0
    ascii_only: bool = False
    styled: bool = True  # whether escapes may be sent at all

    @classmethod
    def of(cls, stream: TextIO, *, ascii_only: bool = False) -> Self:
        term = os.environ.get("TERM", "")
        many = "256" in term or "direct" in term or "kitty" in term or "COLORTERM" in os.environ
        colours = 0 if os.environ.get("NO_COLOR") else 256 if many else 16
        # Python writes UTF-8 even under LC_ALL=C, so the locale has a say too.
        spoken = [stream.encoding, locale.getencoding()][: 1 + (sys.platform != "win32")]
        unicode = all(codecs.lookup(name).name == "utf-8" for name in spoken)
        return cls(colours, ascii_only or not unicode, stream.isatty() and term != "dumb")

    def characters(self, text: str) -> str:
        if not self.ascii_only or text.isascii():
            return text
        return "".join(map(_in_ascii, text.replace(") ← ", "):= ")))  # "<" would read as less than

    def escape(self, style: Style | None) -> str:
        """The sequence that switches to a style from any other."""
        return _escape(style, self.colours) if self.styled else ""

    def text(self, block: Block) -> str:
        return "".join(self._line(row) + "\n" for row in block)

    def _line(self, row: Line) -> str:
        pieces = (self.escape(style) + self.characters(text) for text, style, _ in row)
        return "".join(pieces).rstrip() + RESET * (self.styled and bool(row))


@lru_cache(1024)
def _escape(style: Style | None, colours: int) -> str:
    if not style:
        return "\x1b[m"
    number = style.color.number if style.color else None
    dim = style.dim or (number == GREY and colours < 256)
    switches = {1: style.bold, 2: dim, 4: style.underline, 7: style.reverse}
    codes = ["0", *(str(code) for code, on in switches.items() if on)]
    if number is not None and colours == 256:
        codes.append(f"38;5;{number}")
    elif colours and (basic := SERIES_COLOURS.get(number or 0)):
        codes.append(str(30 + basic if basic < 8 else 82 + basic))
    return f"\x1b[{';'.join(codes)}m"
