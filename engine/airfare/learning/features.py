"""Features in which a value is smooth: straight between knots in seats, and a curve in the fare."""

from typing import NamedTuple, Self

import numpy as np

from engine.airfare.learning.problem import Problem
from engine.arrays import Floats, Ints
from engine.jit.compiling import jitable

DEGREE = 3  # of the curve in the fare
# The prior. Values are alike over this share of the seats, and the fare's effect over this share.
LEVEL_REACH, FARE_REACH = 0.5, 0.15
# Variances, in units of a target's noise: of the level, for each seat; of the slope in the fare,
# for each seat of one segment; and of each further term, as a share of the one before.
LEVEL, SLOPE, FURTHER = 2.0, 0.08, 0.3


class Features(NamedTuple):
    """x(band, action)[knot, term] = the knot's share of the band × the term at the fare."""

    knots: Floats  # [knot]: its place among the seat counts, from 0 to 1
    below: Ints  # [band]: the knot at or below it
    onward: Floats  # [band]: how far it lies toward the next knot
    of_fares: Floats  # [action, term]: Legendre polynomials, of which the first is 1

    @classmethod
    def of(cls, problem: Problem, knots: int) -> Self:
        lowest, fares = problem.bands.lowest, problem.relative_fares
        seats = (lowest - lowest[0]) / max(1, lowest[-1] - lowest[0])
        places = np.linspace(0, 1, knots) if len(seats) > knots else np.union1d(seats, [1.0])
        below = np.minimum(places.searchsorted(seats, side="right"), len(places) - 1) - 1
        onward = (seats - places[below]) / np.diff(places)[below]
        centred = 2 * (fares - fares.min()) / (np.ptp(fares) or 1) - 1
        terms = np.polynomial.legendre.legvander(centred, min(DEGREE, len(fares) - 1))
        return cls(places, below, onward, np.ascontiguousarray(terms))

    def size(self) -> int:
        return len(self.knots) * len(self.of_fares[0])

    @jitable
    def dot(self, weights: Floats, band: int, action: int) -> float:
        """weights · x(band, action). Only the two knots around the band count."""
        terms, onward, total = self.of_fares.shape[1], self.onward[band], 0.0
        for term in range(terms):
            at = self.below[band] * terms + term
            between = (1 - onward) * weights[at] + onward * weights[at + terms]
            total += between * self.of_fares[action, term]
        return total

    @jitable
    def add(self, total: Floats, band: int, action: int, times: float) -> None:
        """total ← total + times × x(band, action)"""
        terms, onward = self.of_fares.shape[1], self.onward[band]
        for term in range(terms):
            at = self.below[band] * terms + term
            total[at] += times * (1 - onward) * self.of_fares[action, term]
            total[at + terms] += times * onward * self.of_fares[action, term]

    def table(self, weights: Floats) -> Floats:
        """[segment, band, action], from weights[segment]."""
        at_knots = weights.reshape(len(weights), len(self.knots), -1) @ self.of_fares.T
        lower, upper = at_knots[:, self.below], at_knots[:, self.below + 1]
        values: Floats = lower + self.onward[:, np.newaxis] * (upper - lower)
        return values

    def prior(self, problem: Problem) -> Floats:
        """The covariance of weights before any sale: near knots are alike, and wiggles small."""
        apart, terms = np.abs(self.knots[:, np.newaxis] - self.knots), self.of_fares.shape[1]
        seats = 1 + int(np.ptp(problem.bands.lowest))
        level = np.diag(LEVEL * seats * (np.arange(terms) == 0))
        fare = np.diag([0, *(SLOPE * seats / problem.segments * FURTHER ** np.arange(terms - 1))])
        covariance: Floats = np.kron(_alike(apart / LEVEL_REACH), level)
        return covariance + np.kron(_alike(apart / FARE_REACH), fare)


def _alike(distance: Floats) -> Floats:
    """Matérn's correlation of order 3/2, which allows a bend but no corner."""
    correlation: Floats = (1 + distance) * np.exp(-distance)
    return correlation
