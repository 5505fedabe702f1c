"""The states of a flight as a map: days across, and seats booked up."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise, product

import numpy as np
from rich.segment import Segment

from engine.airfare.learning.explanation import State
from engine.airfare.market.bands import Bands
from engine.airfare.scenario import AirfareScenario
from engine.arrays import Array, Floats, Ints
from engine.formatting import count
from tui.airfare.map_labels import clearest_spot, middles_of_runs
from tui.draw import palette
from tui.draw.axes import round_numbers
from tui.draw.canvas import CLEAR, Canvas
from tui.draw.marks import chip
from tui.draw.text import Block

# The ways to label a state, best first. Each is a few lines, of which the first is bold.
Labels = Callable[[State], Sequence[Sequence[str]]]
ROOMY_TILE = 12  # columns
LEAST_LABELLED = 3
SAMPLE_WIDTH, SAMPLE_PITCH = 7, 14  # columns, for the figures on a map whose days are narrow


def _edges(sizes: Array, room: int, least: float) -> Ints:
    """Whole edges in proportion to `sizes`, evened out just enough to give each part `least`."""
    shares, even = sizes / sizes.sum() * room, room / len(sizes)
    short = min(least, even) - shares.min()
    if short > 1e-9:
        shares += (even - shares) * short / (even - shares.min())
    return np.append(0, np.floor(shares.cumsum() + 0.5 + 1e-9)).astype(np.int64)


class StateMap:
    """`bands` set the tiles. Seats and days lie in proportion within each tile."""

    def __init__(
        self,
        scenario: AirfareScenario,
        bands: Bands,
        width: int,
        height: int,
        below: int = 0,
        floor: int | None = None,
    ) -> None:
        """`below` is how many rows to keep free under the axis of days.

        The first band reaches down to `floor`, if cancellations take flights below it.
        """
        self._scenario, self.bands = scenario, bands
        self.canvas, self.rows = Canvas(width, height), max(1, height - 1 - below)
        self._seats = np.append(bands.lowest, bands.ends[-1])
        if floor is not None:
            self._seats[0] = min(floor, self._seats[0])
        self._left = len(f"{self._seats[-1] - 1:,}") + 1
        days, columns = np.array(scenario.segment_days), max(1, width - self._left)
        self._days = np.append(0, days.cumsum())
        self._gap = int(columns >= 4 * len(days))
        self._xs = self._left + _edges(days, columns + self._gap, ROOMY_TILE)
        self._tiled = len(bands) <= self.rows
        sizes = np.diff(self._seats)
        rises = _edges(sizes, self.rows, 2) if self._tiled else np.append(0, sizes.cumsum())
        self._ys = self.rows * (1 - rises / rises[-1])
        if self._tiled:
            self._ys = self._ys.round()
        # How much it would hide to put a label on each cell.
        self._busy = np.zeros((self.canvas.height, self.canvas.width), int)
        self._spots: dict[State, tuple[int, int, int]] = {}  # each label's left, top and width
        self._draw_days()
        self._draw_seats()

    def x(self, day: Floats | float) -> Floats:
        return np.asarray(np.interp(day, self._days, self._xs))

    def y(self, booked: Floats | float) -> Floats:
        return np.asarray(np.interp(np.add(booked, 0.5), self._seats, self._ys))

    def paint(self, colours: Array, bands: Bands | None = None, *, crowded: bool = False) -> None:
        """`colours[segment, band]`, in the map's own bands or in others."""
        seats = self._seats_by_half_row()
        columns = np.arange(self._left, self.canvas.width)
        segments = np.searchsorted(self._xs, columns, side="right") - 1
        pixels = colours[segments][:, (bands or self.bands).of_seats[seats]].T.copy()
        if self._gap:
            pixels[:, self._xs[1:-1] - 1 - self._left] = CLEAR
        if len(columns) and self.canvas.height:
            self.canvas.paint(self._left, 0, pixels)
        if bands is None and self._tiled:
            self._draw_rules(colours, crowded)
        if self._seats[-1] - 1 > self._scenario.capacity:  # bookings may pass the capacity
            self.mark_capacity()

    @property
    def strips(self) -> Bands:
        """The seat counts that each half row covers."""
        bottoms = np.interp(-np.arange(1, 2 * self.rows + 1) / 2, -self._ys, self._seats)
        return Bands.of(np.unique(bottoms.astype(int)).tolist(), self._scenario.booking_limit)

    def shade(self, days: Floats, low: Array, high: Array) -> None:
        """An empty map, but for the bookings from `low` to `high`."""
        columns = np.arange(self._left, self.canvas.width) + 0.5
        top, bottom = (np.interp(columns, self.x(days), self.y(edge)) for edge in (high, low))
        middles = (np.arange(2 * self.rows) / 2 + 0.25)[:, np.newaxis]
        within = (top - 0.25 <= middles) & (middles <= bottom + 0.25)
        if len(columns) and self.canvas.height:
            self.canvas.paint(self._left, 0, np.where(within, palette.BAND, CLEAR))

    def mark_capacity(self, *, named: bool = False) -> None:
        """A dotted rule at the last seat."""
        capacity, room = self._scenario.capacity, self.canvas.width - self._left
        name = self._scenario.names.say(f" {count(capacity, 'seat')} ") * named
        row = min(int(self.y(capacity)), self.rows - 1)
        self.canvas.write(0, row, f"{capacity:,}".rjust(self._left - 1), palette.GREY)
        self.canvas.write(self._left, row, ("┈" * (room // 8) + name).ljust(room, "┈"))

    def make_clickable(self, bands: Bands, action: str = "inspect") -> None:
        """A click gives `action` the state's number, counted band by band within each segment."""
        seats = np.interp(-0.5 - np.arange(self.rows), -self._ys, self._seats).astype(int)
        by_row = bands.of_seats[seats]
        firsts = np.flatnonzero(np.diff(by_row, prepend=-1)).tolist()
        for segment, (left, right) in enumerate(pairwise(self._xs.tolist())):
            for top, bottom in pairwise([*firsts, self.rows]):
                number = segment * len(bands) + int(by_row[top])
                self.canvas.on_click(left, top, right - left, bottom - top, f"{action}({number})")

    def keep_clear(self, days: Floats, booked: Floats) -> None:
        """Labels will make way for this line, and above all for its corners."""
        self._busy += self.canvas.crossed(*self._points(days, booked))
        for day, seats in zip(days, booked, strict=True) if self.has_room("000") else ():
            x, y = self._cell(day, seats)
            self._busy[y : y + 1, x : x + 1] += ROOMY_TILE

    def label(self, labels: Labels, colours: Array, bands: Bands | None = None) -> None:
        """Every state, if each has room, and otherwise one in each patch of colour."""
        if bands is None and self._tiled and self.has_room("0" * LEAST_LABELLED):
            self._label_tiles(labels)
        else:
            self._label_patches(labels, colours, bands or self.bands)

    def _label_tiles(self, labels: Labels) -> None:
        narrowest = int(np.diff(self._xs).min()) - self._gap
        height = int(-np.diff(self._ys).max())  # the shortest, so that all are labelled alike
        for state in product(range(self._scenario.segments), range(len(self.bands))):
            width = self._tile(state)[2]
            width = narrowest if width == narrowest + 1 else width
            fitting = (w for w in labels(state) if len(w) <= height and max(map(len, w)) <= width)
            if lines := [*filter(None, next(fitting, ()))]:
                size = max(map(len, lines))
                # A space on each side keeps it clear of shading and trails.
                margin = " " * (size + 2 <= width)
                x, y = self._spot(state, size + 2 * len(margin), len(lines))
                for row, text in enumerate(lines):
                    inset = size - len(text) if x > self._xs[state[0]] else 0
                    self.canvas.write(x + inset, y + row, margin + text + margin, bold=not row)
                    if not row:
                        self._spots[state] = (x + inset, y, len(text) + 2 * len(margin))

    def _label_patches(self, labels: Labels, colours: Array, bands: Bands) -> None:
        down, free = bands.of_seats[self._seats_by_half_row()], self._left
        narrow, tiled = not self.has_room("0" * LEAST_LABELLED), self._tiled and bands is self.bands
        for segment in range(self._scenario.segments):
            x, _, width = self._tile((segment, 0))
            if narrow:  # the figure is centred on its day, and lies over those beside it
                x, width = x + (width - SAMPLE_WIDTH) // 2, SAMPLE_WIDTH
            if x < free or x + width > self.canvas.width:
                continue
            free = x + (SAMPLE_PITCH if narrow else 0)
            for row in middles_of_runs(down if tiled else colours[segment, down]):
                state = (segment, int(down[2 * row]))
                text = next((each[0] for each in labels(state) if len(each[0]) <= width), "")
                text = f" {text} " if 0 < len(text) <= width - 2 and not narrow else text
                spare, colour = width - len(text), int(colours[state])
                look = palette.style(palette.text_on(colour), colour)
                for left in (x + spare // 2, x + spare, x):
                    if not self._busy[row : row + 1, left : left + len(text)].any():
                        self.canvas.put(left, row, Segment(text, look))
                        break

    def _spot(self, state: State, width: int, height: int) -> tuple[int, int]:
        x, y, room = self._tile(state)
        bottom = max(y + 1, int(self._ys[state[1]]))
        across, down = clearest_spot(self._busy[y:bottom, x : x + room], width, height)
        return x + across, y + down

    def mark(self, state: State, texts: Sequence[str], colour: int) -> None:
        """A chip over a state's label: the first of `texts` that fits, or else the last."""
        left, _, width = self._tile(state)
        text = next((text for text in texts if len(text) <= width), texts[-1])
        patch = chip(text, colour)
        if len(text) + 2 > width:
            patch = patch._replace(text=text)
        size = len(patch.text)
        x, y, covered = self._spots.get(state) or (*self._spot(state, size, 1), 0)
        self.canvas.write(x, y, " " * covered)
        x = max(left, min(x, left + width - size))
        self.canvas.put(min(x, self.canvas.width - size), y, patch)

    def has_room(self, text: str) -> bool:
        """Whether every state could hold these words."""
        return bool(np.diff(self._xs).min() - self._gap >= len(text))

    def trail(self, days: Floats, booked: Floats, colour: int = palette.GREY) -> None:
        self.canvas.curve(*self._points(days, booked), colour)

    def track(self, days: Floats, booked: Floats, colour: int | None) -> None:
        self.canvas.curve(*self._points(days, booked), colour, thick=True)

    def _seats_by_half_row(self) -> Ints:
        middles = np.arange(2 * self.rows) / 2 + 0.25
        return np.interp(-middles, -self._ys, self._seats).astype(np.int64)

    def _points(self, days: Floats, booked: Floats) -> tuple[Floats, Floats]:
        return self.x(days), np.clip(self.y(booked), 0.3, self.rows - 0.3)

    def pin(self, day: float, booked: float, symbol: str, colour: int) -> None:
        self.canvas.put(*self._cell(day, booked), chip(symbol, colour)._replace(text=symbol))

    def stop(self, day: float, booked: float, colour: int | None) -> None:
        """Where a flight stood when its fare was set."""
        self.canvas.write(*self._cell(day, booked), "●", colour, bold=True)

    def _cell(self, day: float, booked: float) -> tuple[int, int]:
        x, y = int(self.x(day)), int(self.y(booked))
        return min(x, self.canvas.width - 1), min(y, self.rows - 1)

    def dot(self, state: State, symbol: str) -> None:
        """A symbol in the middle of a state, on the state's own colour."""
        segment, band = state
        x, y = self._xs[segment : segment + 2].mean(), self._ys[band : band + 2].mean()
        self.canvas.write(int(x), min(int(y), self.rows - 1), symbol)

    def bracket(self, segments: range, texts: Sequence[str], colour: int) -> None:
        """Over some segments, along the top of the map, with the first of `texts` that fits."""
        left, right = int(self._xs[segments.start]), int(self._xs[segments.stop]) - self._gap
        inner = max(0, right - left - 2)
        text = next((text for text in texts if len(text) <= inner), "")
        self.canvas.write(left, 0, f"┌{text.center(inner, '─')}┐", colour, bold=True)

    def beneath(self, segment: int, texts: Sequence[str], colour: int, *, always: bool) -> None:
        """Words under a segment's days, if they fit there or are `always` wanted."""
        x, _, width = self._tile((segment, 0))
        text = next((text for text in texts if len(text) <= width), texts[0] * always)
        if text and always:
            x = min(x, self.canvas.width - len(text))
            self.canvas.write(x - 1, self.rows + 1, f" {text} ", colour, bold=True)
        elif self._gap:
            self.canvas.write(x, self.rows + 1, text, colour)

    def block(self) -> Block:
        return self.canvas.block()

    def _tile(self, state: State) -> tuple[int, int, int]:
        """The left, top and width of the room for a state's words."""
        segment, band = state
        left, right = self._xs[segment : segment + 2].tolist()
        top = min(int(self._ys[band + 1]), self.rows - 1)
        return left, top, right - left - self._gap

    def _draw_rules(self, colours: Array, crowded: bool) -> None:
        """Between bands. Low tiles that are `crowded` with lines would show only scraps of them."""
        lowest = -np.diff(self._ys).max()
        if lowest < 2:
            return
        ruled = (colours == palette.PANEL) | (lowest >= 3 or not crowded)
        for band, bottom in enumerate(self._ys[1:-1].astype(int).tolist(), 1):
            ends = np.flatnonzero(np.diff(ruled[:, band], prepend=False, append=False))
            for left, right in self._xs[ends].reshape(-1, 2).tolist():
                self.canvas.write(left, bottom - 1, "▁" * (right - left), palette.PAPER)

    def _draw_days(self) -> None:
        canvas, scenario, free = self.canvas, self._scenario, 0
        to_go = [*accumulate(scenario.segment_days[::-1])][::-1]
        for days, x in zip(to_go, self._xs.tolist(), strict=False):
            texts = [f"{count(days, 'day')} to go"] * (not free) + [count(days, "day"), f"{days}d"]
            room = int(self._xs[1] - x) - 1 if not free else int(np.diff(self._xs).min()) - 1
            text = next((text for text in texts if len(text) <= room), texts[-1 if free else 1])
            wanted = self._gap or days % 5 == 0 or not free
            if wanted and free <= x <= canvas.width - len(text):
                canvas.write(x, self.rows, text, palette.GREY)
                free = x + len(text) + 1

    def _draw_seats(self) -> None:
        fewest, most = int(self._seats[0]), int(self._seats[-1]) - 1
        if self._tiled:
            bottoms = (self._ys[:-1] - 1).astype(int).tolist()
            ticks = list(zip(self._seats[:-1].tolist(), bottoms, strict=True))
        else:
            step = int(next(round_numbers(max(1, 2.5 * (most - fewest) / self.rows))))
            seats = range(fewest + -fewest % step, most + 1, step)
            ticks = [(each, min(int(self.y(each)), self.rows - 1)) for each in seats]
        for booked, row in ticks:
            self.canvas.write(0, row, f"{booked:,}".rjust(self._left - 1), palette.GREY)
