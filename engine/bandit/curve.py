"""The strategy that learns one demand curve from the sales at every price.

Its model is √chance(price) = shape(price) × height(price), where the shape is one of many and the
height drifts as a random walk from each price to the next. The square root makes the noise about
the same for rare and common sales, so a Kalman filter along the prices solves each shape.
"""

import math

import numpy as np
from numba.extending import register_jitable

from engine.arrays import Floats
from engine.bandit.curve_prior import SHAPES, shapes
from engine.bandit.knowledge import Decision, Knowledge, pick_highest
from engine.jit.compiling import Function, jitable

# Its notes. What the other prices say of a price is kept as pulls and sales lent to it.
LOW, CENTRE, HIGH, LENT_PULLS, LENT_SALES, OPTIMISM, NEXT_FIT = range(7)
BAND = 1.645  # standard deviations, for 90%
FIT_AFTER_GROWTH = 1 / 8
HEIGHT_DOUBT = 0.3  # the variance of the first height, over its square
# Evidence counts for less than in full, since no shape is quite the truth.
TRUST = 0.6
# However sure the shapes are, they lend fewer pulls than this + that × the price's own.
MOST_LENT, MOST_LENT_A_PULL = 1_500, 27
# Each customer to come counts for this much toward exploring.
PATIENCE = 0.7


def allocating(function: Function) -> Function:
    register_jitable(_nrt=True)(function)
    return function


def curve_settings(prices: list[float], steps: int) -> Floats:
    """The horizon, the arms by rising price, and the prior."""
    order = np.argsort(prices)
    return np.concatenate([[steps], order, np.ravel(shapes(np.array(prices, float)[order]))])


@jitable
def curve(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """The highest margin × (chance + optimism × sd), from own and lent sales together."""
    arms, runs = known.means.shape
    notes = known.notes
    for run in range(runs):
        if known.turn[run] >= notes[NEXT_FIT, 0, run]:
            _fit(t, settings, known, run)
    for arm in range(arms):
        for run in range(runs):
            p, pulls = _belief(known, arm, run)
            sd = math.sqrt(p * (1 - p) / (pulls + 1))
            notes[LOW, arm, run] = max(0.0, p - BAND * sd)
            notes[CENTRE, arm, run] = p
            notes[HIGH, arm, run] = min(1.0, p + BAND * sd)
            hope = min(1.0, p + notes[OPTIMISM, arm, run] * sd)
            decision.scores[arm, run] = known.margins[arm] * hope
    pick_highest(decision)


@jitable
def _belief(known: Knowledge, arm: int, run: int) -> tuple[float, float]:
    """The chance of a sale, and the pulls that it rests on."""
    pulls = max(known.pulls[arm, run] + known.notes[LENT_PULLS, arm, run], 1.0)
    sales = known.sales[arm, run] + known.notes[LENT_SALES, arm, run]
    return min(max(sales / pulls, 1e-9), 1.0), pulls


@allocating
def _fit(t: int, settings: Floats, known: Knowledge, run: int) -> None:
    arms, turn, notes = len(known.margins), known.turn[run], known.notes
    order = settings[1 : 1 + arms]
    prior = settings[1 + arms :].reshape(2, arms, SHAPES)
    roots, drifts = prior[0], np.empty((arms, SHAPES))
    heights, variances = np.empty((arms, SHAPES)), np.empty((arms, SHAPES))
    weights, levels = np.empty(SHAPES), np.empty(SHAPES)

    seen = _find_levels(known, run, order, roots, levels)
    for i in range(arms):
        for m in range(SHAPES):
            drifts[i, m] = levels[m] * (prior[1, i, m] + HEIGHT_DOUBT * (i == 0))
    _filter(known, run, order, roots, drifts, levels, heights, variances, weights)
    _smooth(drifts, heights, variances)

    left = max(settings[0] - t, 0) * turn / t  # customers to come, if it has only its segment's
    for i in range(arms):
        arm = int(order[i])
        p, variance = _average(weights, roots[i], heights[i], variances[i])
        own = known.pulls[arm, run]
        lent = max(p * (1 - p) / variance - own, 1.0)
        lent = 1 / (1 / lent + 1 / (MOST_LENT + MOST_LENT_A_PULL * own))
        notes[LENT_PULLS, arm, run] = lent
        notes[LENT_SALES, arm, run] = p * (lent + own) - known.sales[arm, run]
        # The form of the finite-horizon Gittins index: a find is worth more with more to come.
        notes[OPTIMISM, arm, run] = math.sqrt(math.log1p(PATIENCE * left / (lent + own)))
    notes[NEXT_FIT, 0, run] = turn + FIT_AFTER_GROWTH * seen


@jitable
def _find_levels(known: Knowledge, run: int, order: Floats, roots: Floats, levels: Floats) -> float:
    """Each shape's chance at the lowest price that would give the sales seen; returns all pulls."""
    levels[:], sold, seen = 1.0, 0.5, 0.0
    for i in range(len(order)):
        pulls = known.pulls[int(order[i]), run]
        sold, seen = sold + known.sales[int(order[i]), run], seen + pulls
        for m in range(SHAPES):
            levels[m] += pulls * roots[i, m] ** 2
    for m in range(SHAPES):
        levels[m] = min(sold / levels[m], 1.0)
    return seen


@allocating
def _filter(
    known: Knowledge,
    run: int,
    order: Floats,
    roots: Floats,
    drifts: Floats,
    levels: Floats,
    heights: Floats,
    variances: Floats,
    weights: Floats,
) -> None:
    """Each height given the sales up to its price, and each shape's share of the evidence."""
    height, variance = np.empty(SHAPES), np.zeros(SHAPES)
    misfit, narrowing = np.zeros(SHAPES), np.ones(SHAPES)
    for m in range(SHAPES):
        height[m] = math.sqrt(levels[m])
    for i in range(len(order)):
        arm = int(order[i])
        pulls, p = known.pulls[arm, run], min(max(_belief(known, arm, run)[0], 1e-4), 0.98)
        observed = math.sqrt(max(known.sales[arm, run], 0.0) / pulls) if pulls else 0.0
        # This gives the Gaussian the binomial's slope at the chance last believed.
        precision = 2 * pulls * (1 + observed / math.sqrt(p)) / (1 - p)
        for m in range(SHAPES):
            root, ahead = roots[i, m], variance[m] + drifts[i, m]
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
def _smooth(drifts: Floats, heights: Floats, variances: Floats) -> None:
    """Let the sales at higher prices inform the lower (Rauch, Tung and Striebel, 1965)."""
    for i in range(len(heights) - 2, -1, -1):
        height, variance, drift = heights[i], variances[i], drifts[i + 1]
        next_height, next_variance = heights[i + 1], variances[i + 1]
        for m in range(SHAPES):
            ahead = variance[m] + drift[m]
            gain = variance[m] / ahead
            height[m] += gain * (next_height[m] - height[m])
            variance[m] += gain**2 * (next_variance[m] - ahead)


@jitable
def _average(
    weights: Floats, roots: Floats, heights: Floats, variances: Floats
) -> tuple[float, float]:
    """The mean and variance of one price's chance over all shapes: moments of a squared normal."""
    first = second = 0.0
    for m in range(SHAPES):
        square, spread = (roots[m] * heights[m]) ** 2, roots[m] ** 2 * variances[m]
        first += weights[m] * (square + spread)
        second += weights[m] * (square**2 + 6 * square * spread + 3 * spread**2)
    return min(first, 0.99), max(second - first**2, 1e-18)
