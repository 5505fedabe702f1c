"""The widget that shows a drawn block."""

from collections.abc import Callable

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from tui.clicks import ACTION
from tui.draw.text import Block, Draw, Part, line, sized

LEAST_SIZE = Size(60, 18)


def fits(size: Size) -> bool:
    return size.width >= LEAST_SIZE.width and size.height >= LEAST_SIZE.height


def dim(text: str) -> Segment:
    """For a row of a list: unlike grey, it still reads when the row is chosen."""
    return Segment(text, Style(dim=True))


def as_text(*parts: Part) -> Text:
    """For Textual's widgets, which would read a string as markup."""
    return Text.assemble(*((text, style or "") for text, style, _ in line(*parts)))


class Canvas(Widget):
    """Draws only when Textual paints, so that a burst of keys costs one frame."""

    DEFAULT_CSS = "Canvas { width: 100%; height: 1fr; }"

    class Clicked(Message):
        def __init__(self, action: str) -> None:
            super().__init__()
            self.action = action

    def __init__(self, draw: Draw) -> None:
        super().__init__()
        self._draw = draw
        self._strips: list[Strip] = []

    def redraw(self) -> None:
        self._strips = []
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        width, height = self.size
        if len(self._strips) != height or (height and self._strips[0].cell_length != width):
            # The screen as it was laid out: during a resize, the app's size runs ahead of that.
            block = self._draw(width, height) if fits(self.screen.region.size) else []
            self._strips = [self._strip(Strip(row, width)) for row in sized(block, width, height)]
        return [strip.crop(crop.x, crop.right) for strip in self._strips[crop.y : crop.bottom]]

    def _strip(self, strip: Strip) -> Strip:
        return strip

    def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get(ACTION):
            self.post_message(self.Clicked(action.replace("{x}", str(event.x))))


class Sheet(Canvas):
    """A canvas as tall as what is drawn on it, to go in a container that scrolls."""

    DEFAULT_CSS = "Sheet { height: auto; }"

    def __init__(self, draw: Callable[[int], Block]) -> None:
        super().__init__(lambda width, _: draw(width))

    def redraw(self) -> None:
        super().redraw()
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._draw(width, 0)) if fits(viewport) else 0

    def _strip(self, strip: Strip) -> Strip:
        return strip.apply_style(self.rich_style.background_style)
