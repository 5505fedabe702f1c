"""Axes with round ticks."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.formatting import plain
from tui.draw.palette import FAINT, RULE
from tui.draw.text import Line, cells_to_line


def round_numbers(at_least: float, ladder: Sequence[float] = (1, 2, 5)) -> Iterator[float]:
    power = math.floor(math.log10(at_least))
    while True:
        rungs = (float(f"{rung}e{power}") for rung in ladder)
        yield from (rung for rung in rungs if rung >= at_least * (1 - 1e-9))
        power += 1


def growing_end(position: int, last: int, shortest: int) -> int:
    """An axis end that holds still for a while as a run goes on, and is never far ahead of it."""
    ladder = (1, 1.1, 1.25, 1.4, 1.6, 1.8, 2, 2.25, 2.5, 2.75, 3, 3.5, 4, 4.5, 5, 5.5, 6, 7, 8, 9)
    return min(last, math.ceil(next(round_numbers(max(position, shortest), ladder))))


def tick_label(value: float, step: float) -> str:
    for size, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size and step >= size / 2:
            return plain(value / size) + letter
    return plain(value)


class Vertical(NamedTuple):
    """`low` is at the middle of the bottom row, and each tick at the middle of a row."""

    low: float
    step: float
    rows_per_tick: int
    rows: int

    @classmethod
    def covering(cls, low: float, high: float, rows: int) -> "Vertical":
        if high - low <= max(1e-7 * abs(high), 1e-20):
            margin = max(abs(high) / 10, 1e-20) if high else 1.0
            low, high = low - margin * bool(low), high + margin
        gaps = range(1 if rows < 5 else 2, max(2, min(rows, max(3, rows // 3 + 1))))
        # A short axis has few ticks, so 0, 5, 10 or 0, 10, 20 could leave half of it empty.
        ladder = (1, 2, 3, 4, 5, 6, 8) if rows < (9 if low == 0 else 12) else (1, 2, 5)
        options = []
        for gap in gaps:
            ticks = (rows - 1) / gap
            for step in round_numbers((high - low) / ticks, ladder):
                start = math.floor(low / step + 1e-9) * step
                # A range across zero cannot be covered by one tick, however large.
                if start + step * ticks >= high - 1e-9 * step or step > 20 * (high - low):
                    options.append(cls(start, step, gap, rows))
                    break
        return min(options, key=lambda axis: (axis.step / axis.rows_per_tick, axis.rows_per_tick))

    def place(self, values: Floats) -> Floats:
        """In rows from the bottom edge."""
        return 0.5 + (values - self.low) / self.step * self.rows_per_tick

    def labels(self) -> list[str]:
        """From the bottom row up."""
        first = round(self.low / self.step)
        return [
            "" if row % self.rows_per_tick else self._label(first + row // self.rows_per_tick)
            for row in range(self.rows)
        ]

    def _label(self, tick: int) -> str:
        return tick_label(tick * self.step, self.step)


class Horizontal(NamedTuple):
    low: float
    high: float
    log: bool = False
    # Names for whole-numbered positions, where the values are not numbers.
    names: Sequence[str] = ()
    whole: bool = False
    title: str = ""  # what it counts

    def place(self, values: Floats, columns: int) -> Floats:
        """In columns from the left edge."""
        low, high, at = (
            np.log(np.maximum(v, self.low)) if self.log else v
            for v in (self.low, self.high, values)
        )
        share = (at - low) / (high - low) if high > low else at * 0 + 0.5
        return np.asarray(0.5 + share * (columns - 1))

    def line(self, columns: int) -> Line:
        """The axis, with its labels set into it."""
        text, free = [("─", RULE)] * columns, 0
        for value, label in self._ticks(columns):
            centre = int(self.place(np.array(value), columns))
            start = min(max(centre - len(label) // 2, 0), columns - len(label))
            if start >= free:
                text[start : start + len(label)] = [(char, FAINT) for char in label]
                free = start + len(label) + 1
        return cells_to_line(text)

    def _ticks(self, columns: int) -> list[tuple[float, str]]:
        if self.names:
            return [(index, name[:12]) for index, name in enumerate(self.names)]
        if self.high - self.low <= 1e-9 * abs(self.high) + 1e-20:
            return [(self.low, plain(self.low))]
        if self.log:
            powers = range(math.ceil(math.log10(self.low)), int(math.log10(self.high)) + 1)
            return [(10.0**power, tick_label(10.0**power, 10.0**power)) for power in powers]
        least = (self.high - self.low) / max(2, columns // 10)
        step = next(round_numbers(max(least, 1) if self.whole else least))
        ticks = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [(tick * step, tick_label(tick * step, step)) for tick in ticks]
