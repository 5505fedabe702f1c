"""The top of a curve that has one peak, such as reward against price."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats

GRID = np.linspace(0, 1, 9)


def peak(heights_at: Callable[[Floats], Floats], low: float, high: float) -> tuple[float, float]:
    """(place, height) of the highest point from `low` to `high`, by zooming in on a grid.

    A grid finds it even beside a long level stretch of no sales, where a bracketing search is
    lost; ties go to the lower place, where the peak then lies.
    """
    while True:
        places = low + (high - low) * GRID
        heights = heights_at(places)
        top = int(heights.argmax())
        if high - low <= 1e-9 * abs(high) + 1e-30:
            return float(places[top]), float(heights[top])
        low, high = places[max(top - 1, 0)], places[min(top + 1, len(GRID) - 1)]
