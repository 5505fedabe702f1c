"""Poisson and logistic regression with a level for each stratum, by Newton's method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from engine.arrays import Floats, Ints
from engine.errors import InputError

MOST_STEPS = 100

# For one visitor: the log of the normalising sum, and its two derivatives, the mean and variance.
Family = Callable[[Floats], tuple[Floats, Floats, Floats]]


def poisson(log_chance: Floats) -> tuple[Floats, Floats, Floats]:
    chance = np.exp(log_chance.clip(max=50))
    return chance, chance, chance


def binomial(log_odds: Floats) -> tuple[Floats, Floats, Floats]:
    return np.logaddexp(0, log_odds), expit(log_odds), expit(log_odds) * expit(-log_odds)


class Regression(NamedTuple):
    effects: Floats
    information: Floats  # [effect, effect]: what the data say, when the levels are unknown too
    predictor: Floats  # [cell]


def regress(
    family: Family,
    design: sparse.csr_array,
    strata: Ints,
    visitors: Floats,
    sales: Floats,
    precision: Floats,
    level_precision: float,
) -> Regression:
    """The most probable `predictor = levels[strata] + design @ effects`, under normal priors."""
    members, usual = indicators(strata).T.tocsr(), np.log(sales.sum() / visitors.sum())
    effects, levels = np.zeros(design.shape[1]), np.zeros(members.shape[0])

    def loss(effects: Floats, levels: Floats) -> float:
        predictor = usual + levels[strata] + design @ effects
        prior = effects @ precision @ effects + level_precision * levels @ levels
        return float(prior / 2 + visitors @ family(predictor)[0] - sales @ predictor)

    for _ in range(MOST_STEPS):
        predictor = usual + levels[strata] + design @ effects
        _, mean, variance = family(predictor)
        weights, residuals = visitors * variance, sales - visitors * mean
        weighted = design * weights[:, None]
        # The levels' block of the Hessian is diagonal, so thousands of them cost little.
        cross, own = (members @ weighted).toarray(), members @ weights + level_precision
        information = (design.T @ weighted).toarray() - cross.T / own @ cross
        level_step = (members @ residuals - level_precision * levels) / own
        gradient = design.T @ residuals - precision @ effects - cross.T @ level_step
        step = np.linalg.lstsq(information + precision, gradient)[0]
        level_step -= cross @ step / own
        if np.abs(level_step[strata] + design @ step).max() < 1e-7:
            return Regression(effects, information, predictor)
        size, limit = 1.0, loss(effects, levels) + 1e-12 * visitors.sum()
        while size > 1e-9 and loss(effects + size * step, levels + size * level_step) > limit:
            size /= 2
        effects, levels = effects + size * step, levels + size * level_step
    raise InputError(f"the fit did not settle in {MOST_STEPS} steps, so there is no advice.")


def indicators(codes: Ints) -> sparse.csr_array:
    """[row, code]: 1 where the row has that code."""
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
