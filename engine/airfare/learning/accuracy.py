"""How far an evaluator's values are from the true ones, kept up to date as they move."""

import math
from typing import NamedTuple, Self

import numpy as np

from engine.airfare.learning.explanation import State
from engine.arrays import Floats
from engine.jit.compiling import jitable


class Accuracy(NamedTuple):
    """The root of Sutton and Barto's mean squared value error (2018, section 9.2).

    It is for the viewer only. A state counts by how often it is met, and is 0 until it is.
    """

    truth: Floats  # [segment, band]
    weights: Floats  # [segment, band]
    squared: Floats  # one entry: the mean squared error
    total: Floats  # one entry: its root at each departure, added up

    @classmethod
    def blank(cls, segments: int, bands: int) -> Self:
        """It measures nothing until `begin`."""
        return cls(*np.zeros((2, segments, bands)), *np.zeros((2, 1)))

    def begin(self, truth: Floats, visit_chances: Floats) -> None:
        self.truth[:], self.weights[:] = np.nan_to_num(truth), visit_chances / len(truth)
        self.squared[0] = (self.weights * self.truth**2).sum()

    @jitable
    def move(self, state: State, old: float, new: float) -> None:
        self.squared[0] += self.weights[state] * (new - old) * (new + old - 2 * self.truth[state])

    @jitable
    def tally(self) -> None:
        self.total[0] += math.sqrt(max(self.squared[0], 0.0))
