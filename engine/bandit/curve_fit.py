"""Fitting one demand curve to the sales at every price.

The model is √chance(price) = shape(price) × height(price), where the shape is one of many and the
height drifts as a random walk from each price to the next. The square root makes the noise about
the same for rare and common sales, so a Kalman filter along the prices solves each shape.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.bandit.curve_prior import SHAPES, shapes
from engine.jit.compiling import jitable

HEIGHT_DOUBT = 0.3  # the variance of the first height, over its square
# Evidence counts for less than in full, since no shape is quite the truth.
TRUST = 0.6


class Workspace(NamedTuple):
    order: Ints  # the arms by rising price
    # The prior, and then each shape's height, by [rank of the price, shape].
    roots: Floats
    drifts: Floats
    heights: Floats
    variances: Floats
    # By shape.
    levels: Floats
    weights: Floats
    # By shape, as the filter goes from price to price.
    height: Floats
    variance: Floats
    misfit: Floats
    narrowing: Floats
    # By arm: the chance of a sale, as believed before a fit and as found by it.
    chances: Floats
    chance_variances: Floats

    @classmethod
    def of(cls, prices: Floats) -> "Workspace":
        order = np.argsort(prices)
        roots, drifts = map(np.ascontiguousarray, shapes(prices[order]))
        drifts[0] += HEIGHT_DOUBT
        grids, by_shape = np.zeros((2, *roots.shape)), np.zeros((6, SHAPES))
        return cls(order, roots, drifts, *grids, *by_shape, *np.zeros((2, len(prices))))


@jitable
def fit(pulls: Floats, sales: Floats, work: Workspace) -> None:
    _find_levels(pulls, sales, work)
    _filter(pulls, sales, work)
    _smooth(work)
    _average(work)


@jitable
def _find_levels(pulls: Floats, sales: Floats, work: Workspace) -> None:
    """Each shape's chance at the lowest price that would give the sales seen."""
    order, roots, levels, sold = work.order, work.roots, work.levels, 0.5
    for m in range(SHAPES):
        levels[m] = 1.0
    for i in range(len(order)):
        sold, offered = sold + sales[order[i]], pulls[order[i]]
        for m in range(SHAPES):
            levels[m] += offered * roots[i, m] ** 2
    for m in range(SHAPES):
        levels[m] = min(sold / levels[m], 1.0)


@jitable
def _filter(pulls: Floats, sales: Floats, work: Workspace) -> None:
    """Each height given the sales up to its price, and each shape's share of the evidence."""
    order, roots, drifts, heights, variances, levels, weights = work[:7]
    height, variance, misfit, narrowing = work.height, work.variance, work.misfit, work.narrowing
    for m in range(SHAPES):
        height[m], variance[m], misfit[m], narrowing[m] = math.sqrt(levels[m]), 0.0, 0.0, 1.0
    for i in range(len(order)):
        offered, p = pulls[order[i]], min(max(work.chances[order[i]], 1e-4), 0.98)
        observed = math.sqrt(max(sales[order[i]], 0.0) / offered) if offered else 0.0
        # This gives the Gaussian the binomial's slope at the chance last believed.
        precision = 2 * offered * (1 + observed / math.sqrt(p)) / (1 - p)
        for m in range(SHAPES):
            root, ahead = roots[i, m], variance[m] + levels[m] * drifts[i, m]
            keep, error = 1 / (1 + precision * root**2 * ahead), observed - root * height[m]
            height[m] += precision * root * ahead * keep * error
            variance[m] = ahead * keep
            misfit[m] += precision * keep * error**2
            narrowing[m] *= keep
        for m in range(SHAPES):
            heights[i, m], variances[i, m] = height[m], variance[m]
        if i % 16 == 15 or i == len(order) - 1:  # one log for many prices, before it underflows
            for m in range(SHAPES):
                misfit[m], narrowing[m] = misfit[m] - math.log(narrowing[m]), 1.0
    least, total = math.inf, 0.0
    for m in range(SHAPES):
        least = min(least, misfit[m])
    for m in range(SHAPES):
        weights[m] = math.exp(max(TRUST * (least - misfit[m]) / 2, -50.0))
        total += weights[m]
    for m in range(SHAPES):
        weights[m] /= total


@jitable
def _smooth(work: Workspace) -> None:
    """Let the sales at higher prices inform the lower (Rauch, Tung and Striebel, 1965)."""
    heights, variances, levels = work.heights, work.variances, work.levels
    for i in range(len(heights) - 2, -1, -1):
        height, variance, drift = heights[i], variances[i], work.drifts[i + 1]
        next_height, next_variance = heights[i + 1], variances[i + 1]
        for m in range(SHAPES):
            ahead = variance[m] + levels[m] * drift[m]
            gain = variance[m] / ahead
            height[m] += gain * (next_height[m] - height[m])
            variance[m] += gain**2 * (next_variance[m] - ahead)


@jitable
def _average(work: Workspace) -> None:
    """The mean and variance of each price's chance over all shapes: moments of a squared normal."""
    roots, weights = work.roots, work.weights
    for i in range(len(roots)):
        first = second = 0.0
        for m in range(SHAPES):
            square = (roots[i, m] * work.heights[i, m]) ** 2
            spread = roots[i, m] ** 2 * work.variances[i, m]
            first += weights[m] * (square + spread)
            second += weights[m] * (square**2 + 6 * square * spread + 3 * spread**2)
        work.chances[work.order[i]] = min(first, 0.99)
        work.chance_variances[work.order[i]] = max(second - first**2, 1e-18)
