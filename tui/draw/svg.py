"""A screen as a picture for slides. Braille becomes dots, since few fonts draw it to the grid."""

import re
from collections.abc import Iterator
from html import escape

from rich.cells import cell_len
from rich.color import Color
from rich.style import Style

from tui.draw.marks import EIGHTHS
from tui.draw.palette import PAPER, TEXT, hex_of
from tui.draw.text import Block, widest

CELL_WIDTH, CELL_HEIGHT, MARGIN = 12, 23, 16
BACKGROUND, FOREGROUND = hex_of(PAPER), hex_of(TEXT)
FONT = 'font-family="\'DejaVu Sans Mono\', Menlo, Consolas, monospace" font-size="19.93"'
# Where each bit of a braille character lies in its cell of 2 by 4 dots.
DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
# Anything but ASCII and rules is placed singly, in case its glyph comes from a wider font.
_PIECES = re.compile(r"[!-~]+(?: [!-~]+)*|([─━┈█▀▄▁▓▒░])\1*|[^ ]")


def svg(block: Block, *, standalone: bool = True) -> str:
    """A file of its own, or else an element of a web page."""
    width, height = widest(block) * CELL_WIDTH + 2 * MARGIN, len(block) * CELL_HEIGHT + 2 * MARGIN
    shapes = [f'<rect width="{width}" height="{height}" rx="10" fill="{BACKGROUND}"/>']
    for row, content in enumerate(block):
        x = MARGIN
        for text, style, _ in content:
            shapes += _shapes(text, style or Style(), x, MARGIN + row * CELL_HEIGHT)
            x += cell_len(text) * CELL_WIDTH
    namespace = ' xmlns="http://www.w3.org/2000/svg"' * standalone
    opening = f'<svg{namespace} viewBox="0 0 {width} {height}" {FONT}>'
    return "\n".join([opening, *shapes, "</svg>\n"])


def _shapes(text: str, style: Style, left: int, top: int) -> Iterator[str]:
    colour, behind = _hex(style.color, FOREGROUND), _hex(style.bgcolor, BACKGROUND)
    if style.reverse:
        colour, behind = behind, colour
    if behind != BACKGROUND:
        yield _box(left, top, cell_len(text), CELL_HEIGHT, behind)
    looks = f'fill="{colour}"' + ' font-weight="bold"' * bool(style.bold)
    looks += ' text-decoration="underline"' * bool(style.underline)
    dots = ""
    for piece in _PIECES.finditer(text):
        x, words = left + cell_len(text[: piece.start()]) * CELL_WIDTH, piece[0]
        if "\u2800" <= words[0] <= "\u28ff":
            lit = (dot for bit, dot in enumerate(DOTS) if (ord(words) - 0x2800) >> bit & 1)
            dots += "".join(
                f"M{x + 3 + 6 * across} {top + 3 + 5.75 * down:g}h0" for across, down in lit
            )
        elif words[0] in "▀▄█":
            tall = CELL_HEIGHT / (1 + (words[0] != "█"))
            yield _box(x, top + tall * (words[0] == "▄"), len(words), tall, colour)
        elif words in EIGHTHS:
            yield _box(x, top, EIGHTHS.index(words) / 8, CELL_HEIGHT, colour)
        elif words.isprintable():
            length = f' textLength="{cell_len(words) * CELL_WIDTH}"' * (len(words) > 1)
            escaped = escape(words, quote=False)
            yield f'<text x="{x}" y="{top + 18}"{length} {looks}>{escaped}</text>'
    if dots:
        yield f'<path d="{dots}" stroke="{colour}" stroke-width="3.6" stroke-linecap="round"/>'


def _hex(colour: Color | None, default: str) -> str:
    return default if colour is None or colour.is_default else colour.get_truecolor().hex


def _box(left: int, top: float, columns: float, height: float, colour: str) -> str:
    size = f'width="{columns * CELL_WIDTH:g}" height="{height:g}" shape-rendering="crispEdges"'
    return f'<rect x="{left}" y="{top}" {size} fill="{colour}"/>'
