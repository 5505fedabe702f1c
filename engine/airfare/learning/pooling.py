"""Sharing what little is known of demand among fares and segments.

A segment's mean demand is near a cubic in the fare, and the segments' cubics, each relative to
its own level, are near one another: a random-effects regression. These are only leanings, which
enough sales at a fare overrule.
"""

import math

import numpy as np

from engine.arrays import Floats

# The prior of a cubic's coefficients, from the constant up. The second is minus the elasticity.
EXPECTED = np.array([1.0, -1.0, 0.0, 0.0])
COMMON_SD = np.array([1.0, 2.0, 2.0, 2.0])  # the sd of what the segments have in common
SEGMENT_SD = np.array([10.0, 0.3, 0.3, 0.3])  # the sd of one segment about that
# No mean is taken to be nearer its cubic than 0.1%, which also keeps the equations solvable.
LEAST_SCATTER = 1e-6


def pooled_means(fares: Floats, own: Floats, precision: Floats, level: Floats) -> Floats:
    """[segment, action]: means that were measured as `own`, with variance 1 / `precision`.

    `level[segment, 1]` is roughly the size of a segment's demand.
    """
    offsets = fares - fares.mean()
    powers = np.vander(offsets / max(fares.mean(), offsets.max(), 1e-9), len(EXPECTED), True)
    own, precision = own / level, precision * level**2
    precision /= 1 + LEAST_SCATTER * precision

    scatter = _scatter(own - _cubics(powers, own, precision), precision)
    weight = precision / (1 + scatter * precision)
    smooth = _cubics(powers, own, weight)
    means: Floats = level * (smooth + scatter * weight * (own - smooth))
    return means


def _scatter(misfit: Floats, precision: Floats) -> float:
    """The variance of the true means about the cubics: what noise can hardly explain."""
    freedom = int(np.maximum(np.count_nonzero(precision, axis=1) - 2, 0).sum())
    excess = (precision * misfit**2).sum() - freedom - 2 * math.sqrt(2 * freedom)
    share = precision / np.maximum(precision.sum(axis=1, keepdims=True), 1e-9)
    return float(max(excess, 0) / max((precision * (1 - share)).sum(), 1e-9))


def _cubics(powers: Floats, means: Floats, weight: Floats) -> Floats:
    """The posterior mean of every segment's cubic, at each fare."""
    information = np.einsum("sa,ai,aj->sij", weight, powers, powers)
    evidence = np.einsum("sa,ai->si", weight * means, powers)[..., np.newaxis]
    between, prior = np.diag(SEGMENT_SD**-2), np.diag(COMMON_SD**-2)
    covariance = np.linalg.inv(information + between)
    passed_up = between @ covariance
    common = np.linalg.solve(
        (passed_up @ information).sum(axis=0) + prior,
        (passed_up @ evidence).sum(axis=0) + prior @ EXPECTED[:, np.newaxis],
    )
    fitted: Floats = (powers @ covariance @ (evidence + between @ common))[..., 0]
    return fitted
