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

from tui.draw.text import Block, Line
from tui.terminal.colours import Look, Theme, look_of, switch

RESET = "\x1b[0m"
# Each stand-in takes one column, as the original does, so that layouts hold.
_STAND_INS = {
    "╭╮╰╯┌┐┘└┼┿┤├┬┴┏┓┗┛✚±": "+",
    "─−–—▔╸╺": "-",
    "▁▂": "_",
    "━≡": "=",
    "▒": "+",
    "│▏▎▍▕┊": "|",
    "┃": "I",
    "╋✖×": "x",
    "┈·▃": ".",
    "█▌▐▋▊▉■▀▄▅▆▇": "#",
    "▓◆": "%",
    "░▪∶": ":",
    "●○•": "o",
    "▲↑": "^",
    "▼↓": "v",
    "◉": "@",
    "★∞": "*",
    "▶►▸❯→✈": ">",
    "←◀◄": "<",
    "γ": "g",
    "α": "a",
    "ε": "e",
    "λ": "l",
    "’‘": "'",
    "“”": '"',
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


def _speaks_unicode(stream: TextIO) -> bool:
    """Python writes UTF-8 even in the C locale, and under LANG=C reports a UTF-8 locale too."""
    coerced = sys.flags.utf8_mode and not os.environ.get("LC_ALL")
    if coerced and os.environ.get("LANG") in ("C", "POSIX"):
        return False
    spoken = [stream.encoding, locale.getencoding()][: 1 + (sys.platform != "win32")]
    return all(codecs.lookup(name).name == "utf-8" for name in spoken)


@dataclass(frozen=True)
class Encoding:
    colours: int = 256  # or 16, or 0
    ascii_only: bool = False
    styled: bool = True  # whether escapes may be sent at all
    theme: Theme | None = None  # with none, the terminal keeps its own background

    @classmethod
    def of(cls, stream: TextIO, *, ascii_only: bool = False, theme: Theme | None = None) -> Self:
        term = os.environ.get("TERM", "")
        many = "256" in term or "direct" in term or "kitty" in term or "COLORTERM" in os.environ
        colours = 0 if os.environ.get("NO_COLOR") else 256 if many else 16
        ascii_only = ascii_only or not _speaks_unicode(stream)
        return cls(colours, ascii_only, stream.isatty() and term != "dumb", theme)

    def characters(self, text: str) -> str:
        if not self.ascii_only or text.isascii():
            return text
        return "".join(map(_in_ascii, text.replace(") ← ", "):= ")))  # "<" would read as less than

    def piece(self, text: str, style: Style | None) -> tuple[str, Look]:
        """The characters to send for some styled text, and how they look."""
        look = look_of(style, self.colours if self.styled else 0, self.theme)
        if look.shade:
            if not text.strip(" ▀▄▁"):
                text = look.shade * len(text)
            look = look._replace(shade="")
        elif self.ascii_only and "▀" in text and look_of(style, 0, self.theme).shade:
            text = " " * len(text)  # a map's cell takes the colour of its lower half
        return self.characters(text), look

    def text(self, block: Block) -> str:
        return "".join(self._line(row) + "\n" for row in block)

    def _line(self, row: Line) -> str:
        sent, last = "", Look()
        for text, style, _ in row:
            text, look = self.piece(text, style)
            sent, last = sent + switch(last, look) * self.styled + text, look
        return sent + RESET if self.styled and last != Look() else sent.rstrip()
