"""A formula that sums the demand up for a scenario, if one fits. The advice does not rest on it."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import least_squares
from scipy.special import chdtrc, expit, kl_div, logit

from engine.arrays import Floats
from engine.bandit.demand import Curve, Logit
from engine.fit.offers.regression import binomial, regress

FORMULAS = {
    "logit": "1 / (1 + exp(-(intercept + slope * price)))",
    "logistic": "a / (1 + exp(b * price))",
    "exponential": "a * exp(-b * price)",
    "linear": "a - b * price, and never below 0",
    "elasticity": "a * price ^ -b",
    "table": "one for each price",
}
CLEARLY_BETTER = 2.0  # the logit is kept unless another's BIC is lower by this much
POOR_FIT = 0.01


class Line(NamedTuple):
    intercept: float = math.nan
    slope: float = math.nan
    intercept_se: float = math.nan
    slope_se: float = math.nan


def logistic_regression(prices: Floats, visitors: Floats, sales: Floats) -> Line:
    """Of sales on price alone. There is none if one price parts the sales from the refusals."""
    sold, refused = prices[sales > 0], prices[sales < visitors]
    if sold.max(initial=0) <= refused.min(initial=np.inf) or refused.max() <= sold.min():
        return Line()
    span, alike = np.ptp(prices), np.zeros(len(prices), int)
    design = sparse.csr_array((prices - prices[0])[:, None] / span)
    effects, _, log_odds = regress(
        binomial, design, alike, visitors, sales, np.zeros((1, 1)), 1e-12
    )
    weights, slope = visitors * expit(log_odds) * expit(-log_odds), effects[0] / span
    centre = np.average(prices, weights=weights)
    slope_se = float(weights @ (prices - centre) ** 2) ** -0.5
    intercept_se = math.hypot(weights.sum() ** -0.5, centre * slope_se)
    return Line(float(log_odds[0] - slope * prices[0]), float(slope), intercept_se, slope_se)


class Candidate(NamedTuple):
    formula: Curve | Logit | None  # None stands for a table
    bic: float  # above that of a perfect fit with no parameters
    fit_chance: float  # of a misfit this large if the formula is true

    @property
    def score(self) -> float:
        """The lowest is chosen. A formula that the log rejects cannot displace the logit."""
        if isinstance(self.formula, Curve) and self.fit_chance < POOR_FIT:
            return math.inf
        return self.bic - CLEARLY_BETTER * isinstance(self.formula, Logit)


def candidates(lowest: float, prices: Floats, visitors: Floats, rates: Floats) -> list[Candidate]:
    """Each formula at its likeliest, holding from the `lowest` price up, and then the table."""
    line, span = logistic_regression(prices, visitors, visitors * rates), float(np.ptp(prices))
    penalty = math.log(max(2, visitors.sum()))
    table = Candidate(None, len(prices) * penalty, math.nan)
    if not line.slope < 0:
        return [table]

    def residuals(curve: Curve | Logit) -> Floats:
        chance = np.clip([curve.chance(price) for price in prices.tolist()], 1e-15, 1 - 1e-15)
        deviance = 2 * visitors * (kl_div(rates, chance) + kl_div(1 - rates, 1 - chance))
        return np.asarray(np.sign(rates - chance) * np.sqrt(deviance.clip(0)))

    def curve_of(family: Any, guess: Floats) -> Curve:
        """From its chance at the lowest price and its fall, which have no currency."""
        top, b = float(expit(guess[0])) * (1 - 1e-9), math.exp(guess[1]) / span
        if family == "linear":
            return Curve(curve=family, a=top * (1 + b * lowest), b=top * b)
        b *= lowest + span / 2 if family == "elasticity" else 1
        return Curve(curve=family, a=top / Curve(curve=family, a=1, b=b).chance(lowest), b=b)

    curves: list[Curve | Logit] = []
    # A formula is out if its optimiser fails, or if its numbers are too large for a scenario.
    with suppress(ValueError):
        curves.append(Logit(curve="logit", intercept=line.intercept, slope=line.slope))
    start = logit(rates[0].clip(1e-6, 0.99)), math.log(min(-line.slope * span, 0.9))
    for family in list(FORMULAS)[1:-1] if len(prices) > 2 else ():
        with suppress(ValueError, ArithmeticError):
            found = least_squares(lambda x, f=family: residuals(curve_of(f, x)), start, method="lm")
            curves += [curve_of(family, found.x)] * found.success
    misfits = [float((residuals(curve) ** 2).sum()) for curve in curves]
    return [
        Candidate(curve, misfit + 2 * penalty, float(chdtrc(len(prices) - 2 or math.nan, misfit)))
        for curve, misfit in zip(curves, misfits, strict=True)
    ] + [table]
