"""Fitting one demand curve to the sales at every price.

The model is √chance(price) = shape(price) × height(price), where the shape is one of many and the
height drifts as a random walk from each price to the next. The square root makes the noise about
the same for rare and common sales, so a Kalman filter along the prices solves each shape.

A few sales cannot tell many prices apart, so at first the filter stops only at some of them, the
knots. Each knot takes its neighbours' sales, and there are more knots as the sales grow.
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
FEWEST_KNOTS, PULLS_FOR_A_KNOT = 16, 8


class Workspace(NamedTuple):
    order: Ints  # the arms by rising price
    # The prior, and then each shape's height, by [rank of the price, shape].
    roots: Floats
    drifted: Floats  # a running total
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
    # By knot.
    ranks: Ints
    pulls: Floats
    sales: Floats
    knot_chances: Floats
    knot_variances: Floats
    # By arm: the chance of a sale, as believed before a fit and as found by it.
    chances: Floats
    chance_variances: Floats
    rewards: Floats  # room for the strategy's own use

    @classmethod
    def of(cls, prices: Floats) -> "Workspace":
        order = np.argsort(prices)
        roots, drifts = map(np.ascontiguousarray, shapes(prices[order]))
        drifted = HEIGHT_DOUBT + drifts.cumsum(axis=0)
        grids, by_shape = np.zeros((2, *roots.shape)), np.zeros((6, SHAPES))
        by_price = np.zeros_like(order), *np.zeros((7, len(prices)))
        return cls(order, roots, drifted, *grids, *by_shape, *by_price)


@jitable
def fit(pulls: Floats, sales: Floats, work: Workspace) -> None:
    knots = _gather(pulls, sales, work)
    _find_levels(knots, work)
    _filter(knots, work)
    _smooth(knots, work)
    _average(knots, work)
    _spread(knots, work)


@jitable
def _gather(pulls: Floats, sales: Floats, work: Workspace) -> int:
    """Space the knots evenly along the list, give each the nearest sales, and count them."""
    arms, seen = len(pulls), 0.0
    for arm in range(arms):
        seen += pulls[arm]
    knots = min(arms, FEWEST_KNOTS + int(seen / PULLS_FOR_A_KNOT))
    spacing = max(arms - 1, 1) / max(knots - 1, 1)
    for k in range(knots):
        work.ranks[k], work.pulls[k], work.sales[k] = round(k * spacing), 0.0, 0.0
    for i in range(arms):
        work.pulls[round(i / spacing)] += pulls[work.order[i]]
        work.sales[round(i / spacing)] += sales[work.order[i]]
    return knots


@jitable
def _find_levels(knots: int, work: Workspace) -> None:
    """Each shape's chance at the lowest price that would give the sales seen."""
    levels, sold = work.levels, 0.5
    for m in range(SHAPES):
        levels[m] = 1.0
    for k in range(knots):
        sold, offered, roots = sold + work.sales[k], work.pulls[k], work.roots[work.ranks[k]]
        for m in range(SHAPES):
            levels[m] += offered * roots[m] ** 2
    for m in range(SHAPES):
        levels[m] = min(sold / levels[m], 1.0)


@jitable
def _filter(knots: int, work: Workspace) -> None:
    """Each height given the sales up to its price, and each shape's share of the evidence."""
    order, roots, drifted, heights, variances, levels, weights = work[:7]
    height, variance, misfit, narrowing = work.height, work.variance, work.misfit, work.narrowing
    for m in range(SHAPES):
        height[m], variance[m], misfit[m], narrowing[m] = math.sqrt(levels[m]), 0.0, 0.0, 1.0
    for k in range(knots):
        i, before = work.ranks[k], work.ranks[max(k - 1, 0)]
        offered, p = work.pulls[k], min(max(work.chances[order[i]], 1e-4), 0.98)
        observed = math.sqrt(max(work.sales[k], 0.0) / offered) if offered else 0.0
        # This gives the Gaussian the binomial's slope at the chance last believed.
        precision = 2 * offered * (1 + observed / math.sqrt(p)) / (1 - p)
        for m in range(SHAPES):
            drift = drifted[i, m] - (k > 0) * drifted[before, m]
            root, ahead = roots[i, m], variance[m] + levels[m] * drift
            keep, error = 1 / (1 + precision * root**2 * ahead), observed - root * height[m]
            height[m] += precision * root * ahead * keep * error
            variance[m] = ahead * keep
            misfit[m] += precision * keep * error**2
            narrowing[m] *= keep
        for m in range(SHAPES):
            heights[k, m], variances[k, m] = height[m], variance[m]
        if k % 16 == 15 or k == knots - 1:  # one log for many prices, before it underflows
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
def _smooth(knots: int, work: Workspace) -> None:
    """Let the sales at higher prices inform the lower (Rauch, Tung and Striebel, 1965)."""
    heights, variances, levels = work.heights, work.variances, work.levels
    for k in range(knots - 2, -1, -1):
        height, variance, drifted = heights[k], variances[k], work.drifted[work.ranks[k]]
        next_height, next_variance = heights[k + 1], variances[k + 1]
        next_drifted = work.drifted[work.ranks[k + 1]]
        for m in range(SHAPES):
            ahead = variance[m] + levels[m] * (next_drifted[m] - drifted[m])
            gain = variance[m] / ahead
            height[m] += gain * (next_height[m] - height[m])
            variance[m] += gain**2 * (next_variance[m] - ahead)


@jitable
def _average(knots: int, work: Workspace) -> None:
    """The mean and variance of each knot's chance over all shapes: moments of a squared normal."""
    weights = work.weights
    for k in range(knots):
        roots, first, second = work.roots[work.ranks[k]], 0.0, 0.0
        for m in range(SHAPES):
            square = (roots[m] * work.heights[k, m]) ** 2
            spread = roots[m] ** 2 * work.variances[k, m]
            first += weights[m] * (square + spread)
            second += weights[m] * (square**2 + 6 * square * spread + 3 * spread**2)
        work.knot_chances[k] = min(first, 0.99)
        work.knot_variances[k] = max(second - first**2, 1e-18)


@jitable
def _spread(knots: int, work: Workspace) -> None:
    """Join the knots by straight lines."""
    ranks, chances, variances = work.ranks, work.knot_chances, work.knot_variances
    for k in range(knots):
        above = min(k + 1, knots - 1)
        span = max(ranks[above] - ranks[k], 1)
        for offset in range(span):
            arm, share = work.order[ranks[k] + offset], offset / span
            work.chances[arm] = chances[k] + share * (chances[above] - chances[k])
            work.chance_variances[arm] = variances[k] + share * (variances[above] - variances[k])
