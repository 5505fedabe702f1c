"""Numbers as colours, with the legends that explain them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from rich.segment import Segment

from engine.arrays import Array, Floats
from tui.draw import palette
from tui.draw.text import Line, faint, line, width_of


def swatch(colour: int, width: int = 2) -> Segment:
    return Segment(" " * width, palette.style(colour, colour))


class Scale(NamedTuple):
    """Equal steps of colour from `low` to `high`."""

    colours: Sequence[int]
    low: float
    high: float

    @classmethod
    def sequential(cls, high: float, low: float = 0) -> Self:
        return cls(palette.SEQUENTIAL, low, high)

    @classmethod
    def glow(cls) -> Self:
        return cls(palette.GLOW, 0, 1)

    @classmethod
    def diverging(cls, limit: float) -> Self:
        """About zero, which is quiet."""
        return cls(palette.ERRORS, -limit, limit)

    def colour(self, values: Floats) -> Array:
        """NaN is an empty part of the map."""
        steps = len(self.colours)
        with np.errstate(all="ignore"):
            share = np.nan_to_num((values - self.low) / (self.high - self.low), nan=0.5)
        step = np.minimum(np.clip(share, 0, 1) * steps, steps - 1).astype(int)
        return np.where(np.isnan(values), palette.PANEL, np.array(self.colours)[step])

    def legend(self, words: Callable[[float], str]) -> Line:
        ramp = (swatch(colour) for colour in self.colours)
        return line(faint(words(self.low) + " "), *ramp, faint(" " + words(self.high)))


class Levels(NamedTuple):
    """A colour for each of a few ordered values: blue below zero, and orange above."""

    values: Floats
    colours: Array

    @classmethod
    def about_zero(cls, listed: Sequence[float]) -> Self:
        values, middle = np.array(sorted(set(listed))), len(palette.DIVERGING) // 2
        below, above = int((values < 0).sum()), int((values > 0).sum())
        steps = [-middle * rank / below for rank in range(below, 0, -1)]
        steps += [0] * (0 in values) + [middle * rank / above for rank in range(1, above + 1)]
        outward = (np.sign(steps) * np.ceil(np.abs(steps))).astype(int)
        return cls(values, np.array(palette.DIVERGING)[middle + outward])

    def colour(self, values: Floats) -> Array:
        """That of the nearest listed value."""
        nearest = np.searchsorted((self.values[1:] + self.values[:-1]) / 2, values)
        return np.where(np.isnan(values), palette.PANEL, self.colours[nearest])

    def legend(self, words: Callable[[float], str], width: int) -> Line:
        """Each value by its colour if there is room, and otherwise the two ends."""
        pairs = zip(self.values.tolist(), self.colours.tolist(), strict=True)
        full = line(*(line(swatch(colour), faint(f"{words(value)} ")) for value, colour in pairs))
        if width_of(full) <= width:
            return full
        colours = list(dict.fromkeys(self.colours.tolist()))
        return Scale(colours, self.values[0], self.values[-1]).legend(words)
