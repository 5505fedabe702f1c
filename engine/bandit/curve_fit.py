"""Fitting one demand curve to the sales at every price, by Bayes' rule.

The model is chance(price) = level × shape(price), where the shape is one of many. Sales are taken
as Poisson, so under each shape the level has a gamma posterior. The shapes are then averaged by how
well each explains the sales.

A few sales cannot tell much apart, so the fit starts coarse: with only some of the shapes, and at
only some of the prices, the knots. It takes in more of both as the pulls grow.
"""

from math import exp, inf, log
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.bandit.curve_prior import PRIOR_PULLS, PRIOR_SALES, SHAPES, shapes
from engine.jit.compiling import jitable

FEWEST_SHAPES, SHAPES_A_PULL = 128, 2
FEWEST_KNOTS, KNOTS_A_PULL = 16, 1 / 8
NEGLIGIBLE = 25  # how far a shape's log likelihood may fall below the best


class Workspace(NamedTuple):
    order: Ints  # the arms by rising price
    # By [rank of the price, shape].
    demand: Floats
    log_demand: Floats
    # By shape.
    exposures: Floats  # the sales to expect at a level of 1
    levels: Floats
    weights: Floats
    plausible: Ints  # the shapes that have any weight, listed from the front
    # By arm.
    trust: Floats  # what each of its pulls counts for
    moments: Floats  # [arm, 3]: the posterior means of the chance, its square and its cube
    # Room for the strategy's own use, by arm.
    chances: Floats
    rewards: Floats

    @classmethod
    def of(cls, prices: Floats) -> "Workspace":
        order = np.argsort(prices)
        demand = shapes(prices[order])
        return cls(
            order=order,
            demand=demand,
            log_demand=np.log(demand),
            exposures=np.zeros(SHAPES),
            levels=np.zeros(SHAPES),
            weights=np.zeros(SHAPES),
            plausible=np.zeros(SHAPES, np.int64),
            trust=np.zeros(len(prices)),
            moments=np.zeros((len(prices), 3)),
            chances=np.zeros(len(prices)),
            rewards=np.zeros(len(prices)),
        )


@jitable
def fit(pulls: Floats, sales: Floats, seen: float, work: Workspace) -> None:
    """Find `moments`, given `trust`. `seen` is the sum of the pulls."""
    in_use = int(min(SHAPES, FEWEST_SHAPES + SHAPES_A_PULL * seen))
    sold = _likelihoods(pulls, sales, in_use, work)
    plausible = _weigh(in_use, work)
    knots, below = int(min(len(pulls), FEWEST_KNOTS + KNOTS_A_PULL * seen)), 0
    for knot in range(knots):
        rank = round(knot * (len(pulls) - 1) / max(knots - 1, 1))
        _average(rank, plausible, sold, work)
        _join(below, rank, work)
        below = rank


@jitable
def _likelihoods(pulls: Floats, sales: Floats, in_use: int, work: Workspace) -> float:
    """Each shape's level and, in `weights`, its log likelihood. Returns the sales counted."""
    exposures, logs, sold = work.exposures, work.weights, PRIOR_SALES
    for m in range(in_use):
        exposures[m], logs[m] = PRIOR_PULLS, 0.0
    for rank in range(len(pulls)):
        arm = work.order[rank]
        offered, bought = work.trust[arm] * pulls[arm], work.trust[arm] * sales[arm]
        sold += bought
        demand, log_demand = work.demand[rank], work.log_demand[rank]
        for m in range(in_use if offered else 0):
            exposures[m] += offered * demand[m]
            logs[m] += bought * log_demand[m]
    for m in range(in_use):
        # Averaging over the level gives this same likelihood, but for a factor common to all
        # shapes. A chance cannot pass 1, so a shape that would need more is judged at 1.
        level = work.levels[m] = min(sold / exposures[m], 1.0)
        logs[m] += sold * log(level) - level * exposures[m]
    return sold


@jitable
def _weigh(in_use: int, work: Workspace) -> int:
    """Turn log likelihoods into weights that add up to 1, and count the plausible shapes."""
    weights, best, total, count = work.weights, -inf, 0.0, 0
    for m in range(in_use):
        best = max(best, weights[m])
    for m in range(in_use):
        work.plausible[count] = m
        count += weights[m] > best - NEGLIGIBLE
    for m in work.plausible[:count]:
        weights[m] = exp(weights[m] - best)
        total += weights[m]
    for m in work.plausible[:count]:
        weights[m] /= total
    return count


@jitable
def _average(rank: int, plausible: int, sold: float, work: Workspace) -> None:
    """One price's moments, over the plausible shapes."""
    first = second = third = 0.0
    for m in work.plausible[:plausible]:
        weight, chance = work.weights[m], work.levels[m] * work.demand[rank, m]
        first += weight * chance
        second += weight * chance * chance
        third += weight * chance * chance * chance
    # The level is in doubt too: these are the moments of a gamma with mean 1 and shape `sold`.
    moments = work.moments[work.order[rank]]
    moments[0] = first
    moments[1] = second * (1 + 1 / sold)
    moments[2] = third * (1 + 1 / sold) * (1 + 2 / sold)


@jitable
def _join(below: int, above: int, work: Workspace) -> None:
    """A price between two knots gets a mixture of their posteriors."""
    low, high = work.moments[work.order[below]], work.moments[work.order[above]]
    for rank in range(below + 1, above):
        share = (rank - below) / (above - below)
        for power in range(3):
            work.moments[work.order[rank], power] = low[power] + share * (high[power] - low[power])
