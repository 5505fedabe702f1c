"""Sending frames over a link that may be slow: only what changed, within a budget of bytes.

Textual resends whole lines and never drops a frame, so over SSH its backlog would grow for ever.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

from rich.cells import cell_len

from tui.draw.text import Block, Line
from tui.terminal.colours import Look, Theme, preferred_theme, switch
from tui.terminal.encoding import RESET, Encoding

# Below the 8 KB/s of a bad link, so that even there no backlog builds up.
BYTES_A_SECOND = 6_500
MOST_SAVED = 600
# A whole new screen is charged only this much, or playing would stall after each change of view.
MOST_OWED = 2_500
# Moving the cursor costs about as much as resending this many cells.
SHORTEST_SKIP = 7

Cells = list[tuple[str, Look]]
# A blank looks the same whatever its text colour.
ANY = "any"


class Painter:
    def __init__(self, encoding: Encoding) -> None:
        self._encoding = replace(encoding, theme=encoding.theme or preferred_theme())
        self._size = (0, 0)
        self._lines: list[Line | None] = []
        self._cells: list[Cells | None] = []
        self._look = Look()
        self._credit, self._clock = 0.0, time.monotonic()

    @property
    def has_room(self) -> bool:
        """Whether a frame that nobody asked for by a key may be sent now."""
        now = time.monotonic()
        self._credit = min(MOST_SAVED, self._credit + (now - self._clock) * BYTES_A_SECOND)
        self._clock = now
        return self._credit >= 0

    def switch_theme(self) -> None:
        """Between dark and light, from the next frame on."""
        theme: Theme = "light" if self._encoding.theme == "dark" else "dark"
        self._encoding = replace(self._encoding, theme=theme)
        self.forget()

    def forget(self) -> None:
        """The terminal may no longer show what was sent: start afresh."""
        self._size = (0, 0)

    def paint(self, frame: Block, width: int) -> str:
        """What to send to turn the last frame into this one."""
        pieces = []
        if self._size != (width, len(frame)):
            # Every cell is written, since not all terminals erase with the background colour.
            self._size, self._look = (width, len(frame)), Look()
            self._lines, self._cells = [None] * len(frame), [None] * len(frame)
            pieces.append(RESET)
        for row, content in enumerate(frame):
            if content != self._lines[row]:
                self._lines[row] = content
                pieces += self._paint_row(row, content)
        text = "".join(pieces)
        _ = self.has_room
        self._credit = max(-MOST_OWED, self._credit - len(text.encode()))
        return text

    def _paint_row(self, row: int, content: Line) -> Iterator[str]:
        cells: Cells = []
        starts, narrow = [], True
        for text, style, _ in content:
            text, look = self._encoding.piece(text, style)
            space = (" ", look if _marks_blanks(look) else Look(ANY, look.back))
            starts.append(len(cells))
            cells += [space if char == " " else (char, look) for char in text]
            narrow = narrow and (text.isascii() or cell_len(text) == len(text))
        old, self._cells[row] = self._cells[row], cells if narrow else None
        spans = (
            _changes(old, cells) if narrow and old and len(old) == len(cells) else [(0, len(cells))]
        )
        if row == 0:
            # The status line's phrases are sent whole, for tools that read the stream as text.
            edges = [*starts, len(cells)]
            spans = [
                (max(e for e in edges if e <= start), min(e for e in edges if e >= stop))
                for start, stop in spans
            ]
        for start, stop in spans:
            yield f"\x1b[{row + 1};{start + 1}H"
            for char, look in cells[start:stop]:
                if look.front is ANY:
                    if look.back == self._look.back and not _marks_blanks(self._look):
                        yield char
                        continue
                    kept = "" if _marks_blanks(self._look) else self._look.switches
                    look = Look(self._look.front, look.back, kept)
                if look != self._look:
                    yield switch(self._look, look)
                    self._look = look
                yield char


def _marks_blanks(look: Look) -> bool:
    return "4" in look.switches or "7" in look.switches


def _changes(old: Cells, new: Cells) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for column in [i for i, (was, now) in enumerate(zip(old, new, strict=True)) if was != now]:
        near = spans and column - spans[-1][1] < SHORTEST_SKIP
        spans.append((spans.pop()[0] if near else column, column + 1))
    return spans
