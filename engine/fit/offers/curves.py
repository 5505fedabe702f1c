"""Demand curves by maximum likelihood, and the other curves that the data also allow.

Every family has a level and a fall across the prices tried, so that a fit does not depend on the
currency. For each fall there is one best level, which makes the search one-dimensional twice over.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import log_expit

from engine.arrays import Floats
from engine.fit.offers.rows import Offers

FAMILIES = ("logit", "logistic", "exponential", "linear")
_STEEPEST = 18.0  # the fall is searched as sinh(t), for t up to this
_RAREST = 60.0  # −log of the smallest level


@dataclass(frozen=True)
class DemandCurve:
    family: str
    lowest: float
    span: float
    level: float
    fall: float

    def log_chance(self, prices: Floats) -> Floats:
        drop = self.fall * (prices - self.lowest) / self.span
        match self.family:
            case "logit":
                return np.asarray(log_expit(self.level - drop))
            case "logistic":
                start = self.fall * self.lowest / self.span
                return np.asarray(self.level + log_expit(-start - drop) - log_expit(-start))
            case "exponential":
                return self.level - drop
            case _:
                return self.level + np.log(np.maximum(1 - drop, 1e-300))

    def chance(self, prices: Floats) -> Floats:
        return np.exp(np.minimum(self.log_chance(prices), 0))

    def misfit(self, data: Offers) -> float:
        """−2 × the log-likelihood."""
        sale = self.log_chance(data.prices)
        if self.family == "logit":
            refusal = replace(self, level=-self.level, fall=-self.fall).log_chance(data.prices)
        else:
            refusal = np.log(np.maximum(-np.expm1(sale), 1e-300))
        return -2 * float(data.sales @ sale + (data.offers - data.sales) @ refusal)

    @property
    def parameters(self) -> dict[str, float]:
        """As a scenario's [demand] has them."""
        rate = self.fall / self.span
        start = rate * self.lowest
        if self.family == "logit":
            return {"intercept": self.level + start, "slope": 0.0 - rate}
        if self.family == "linear":
            return {"a": math.exp(self.level) * (1 + start), "b": math.exp(self.level) * rate}
        lift = start if self.family == "exponential" else -float(log_expit(-start))
        return {"a": math.exp(min(self.level + lift, 700)), "b": rate}

    def best_price(self, cost: float, highest: float) -> float:
        """The top of the one peak of profit, up to `highest`, by zooming in on a grid."""
        low, high = max(cost, self.lowest), highest
        for _ in range(7):
            grid = np.linspace(low, high, 65)
            top = int(np.argmax((grid - cost) * self.chance(grid)))
            low, high = grid[max(top - 1, 0)], grid[min(top + 1, 64)]
        return float(grid[top])


class Likelihood:
    """How well the curves of one family fit. Only a logit `may_rise` with price."""

    def __init__(self, family: str, data: Offers, *, may_rise: bool = False) -> None:
        lowest, span = float(data.prices.min()), float(np.ptp(data.prices))
        self._data, self._curve = data, partial(DemandCurve, family, lowest, span)
        self.family, steepest = family, _STEEPEST
        if family == "linear":  # it cannot reach zero before the last price that sold
            steepest = math.asinh(span / (data.prices[data.sales > 0].max() - lowest))
        self._range = (-steepest if may_rise else 0.0, steepest)

    @cached_property
    def best(self) -> DemandCurve:
        return self._best_at(_lowest(self._profile, *self._range))

    @cached_property
    def misfit(self) -> float:
        return self.best.misfit(self._data)

    def edge(self, limit: float) -> Iterator[DemandCurve]:
        """Curves around the edge of those whose misfit is within `limit`."""
        if self.misfit >= limit:
            return
        start = math.asinh(self.best.fall)
        gentle, steep = (_reach(self._profile, start, end, limit) for end in self._range)
        for share in (1 - np.cos(np.linspace(0, np.pi, 17))) / 2:
            centre = self._best_at(gentle + share * (steep - gentle))
            misfit = partial(self._misfit, centre.fall)
            for end in self._levels(centre.fall):
                yield replace(centre, level=_reach(misfit, centre.level, end, limit))

    def _levels(self, fall: float) -> tuple[float, float]:
        if self.family == "logit":
            return min(fall, 0) - _RAREST, max(fall, 0) + _RAREST
        return -_RAREST, -1e-9  # a hair below certainty, which rounding cannot then pass

    def _misfit(self, fall: float, level: float) -> float:
        return self._curve(level, fall).misfit(self._data)

    def _best_at(self, steepness: float) -> DemandCurve:
        fall = math.sinh(steepness)
        return self._curve(_lowest(partial(self._misfit, fall), *self._levels(fall)), fall)

    def _profile(self, steepness: float) -> float:
        return self._best_at(steepness).misfit(self._data)


def _lowest(function: Callable[[float], float], low: float, high: float) -> float:
    found = minimize_scalar(function, bounds=(low, high), options={"xatol": 1e-9})
    return min(low, high, float(found.x), key=function)


def _reach(function: Callable[[float], float], start: float, end: float, limit: float) -> float:
    """How far toward `end` the function stays within the limit."""
    if function(start) >= limit:
        return start
    if function(end) <= limit:
        return end
    return float(brentq(lambda x: function(x) - limit, start, end, xtol=1e-9, disp=False))
