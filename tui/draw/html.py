"""One self-contained web page, with no scripts and nothing fetched from elsewhere.

Sentences are HTML. Screens and charts are SVG, where each cell keeps its place in any font.
"""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple

from engine.errors import printable
from tui.draw.palette import BLUE, GREY, LINE, PANEL, PAPER, RED, TEXT, WHITE, hex_of
from tui.draw.svg import svg
from tui.draw.text import Block

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
STYLE = f"""
:root {{ color-scheme: dark; print-color-adjust: exact; }}
body {{ margin: 0; background: {hex_of(PAPER)}; color: {hex_of(TEXT)};
  font: 17px/1.55 system-ui, sans-serif; overflow-wrap: anywhere; }}
main {{ max-width: 62rem; margin: auto; padding: 3rem 1.5rem; }}
h1 {{ margin: 0; font-size: 2rem; line-height: 1.2; color: {hex_of(WHITE)}; }}
h2 {{ margin: 0; font-size: 1.2rem; color: {hex_of(BLUE)}; }}
p {{ max-width: 48rem; margin: .6rem 0; }}
header p, footer {{ color: {hex_of(GREY)}; }}
section, footer {{ margin-top: 2.2rem; break-inside: avoid; }}
footer {{ font-size: .85rem; }}
figure {{ margin: 1rem 0 0; overflow-x: auto; border: 1px solid {hex_of(LINE)};
  border-radius: 10px; }}
svg {{ display: block; min-width: 40rem; }}
.lead, .warning {{ max-width: none; margin-top: 1.4rem; padding: .8rem 1.1rem; font-size: 1.15rem;
  background: {hex_of(PANEL)}; color: {hex_of(WHITE)}; border-left: 4px solid {hex_of(BLUE)}; }}
.warning {{ border-color: {hex_of(RED)}; color: {hex_of(RED)}; font-weight: bold; }}
"""


class Section(NamedTuple):
    """Any part may be left out."""

    heading: str = ""
    paragraphs: Sequence[str] = ()
    block: Block | None = None


def page(
    title: str, subtitle: str, sections: Iterable[Section], *, lead: str = "", warning: str = ""
) -> str:
    """`lead` is the main finding. The page is all ASCII, so no locale or server can garble it."""
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        _element("title", title),
        f"<style>{STYLE}</style>\n</head>\n<body>\n<main>",
        f"<header>{_element('h1', title)}{_element('p', subtitle)}</header>",
        _element("p", warning, "warning"),
        _element("p", lead, "lead"),
        *(row for section in sections for row in _section(section)),
        "<footer>Made with pricelab</footer>\n</main>\n</body>\n</html>\n",
    ]
    return "\n".join(filter(None, lines)).encode("ascii", "xmlcharrefreplace").decode()


def _section(section: Section) -> Iterator[str]:
    yield "<section>"
    yield _element("h2", section.heading)
    yield from (_element("p", words) for words in section.paragraphs)
    if section.block:
        yield f"<figure>{svg(section.block, standalone=False)}</figure>"
    yield "</section>"


def _element(tag: str, words: str, kind: str = "") -> str:
    opening = f'{tag} class="{kind}"' if kind else tag
    return f"<{opening}>{escape(printable(words))}</{tag}>" if words else ""
