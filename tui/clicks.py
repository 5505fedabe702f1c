"""Making drawn text answer the mouse."""

from functools import lru_cache

from rich.segment import Segment
from rich.style import Style

from tui.draw.text import Line, Part, line

ACTION = "action"


def clickable(part: Part, action: str) -> Line:
    """A click runs the screen's action, such as "inspect(3)". {x} stands for the column clicked."""
    return [Segment(text, _with_action(style, action)) for text, style, _ in line(part)]


@lru_cache(8192)
def _with_action(style: Style | None, action: str) -> Style:
    return Style.from_meta({ACTION: action}) + style
