"""Choosing between the demand curves and the observed table, and the best price under it."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, xlogy

from engine.arrays import Floats, Ints
from engine.experiment.statistics import wilson_interval
from engine.fit.offers.curves import FAMILIES, DemandCurve, Likelihood
from engine.fit.offers.rows import Offers
from engine.fit.price_list import nearest, price_list
from engine.fit.reading.log import LARGEST, significant

CHI_SQUARE_95 = 3.841
# The logit is kept unless another curve's BIC, or the table's, is lower by this much.
CLEARLY_BETTER = 2.0
_MOST_FITTED_PRICES = 1_000


class Logit(NamedTuple):
    intercept: float
    slope: float
    intercept_se: float
    slope_se: float


class Candidate(NamedTuple):
    name: str
    parameters: dict[str, float]
    bic: float
    fit_chance: float  # of a misfit this large if the curve is true; NaN if it cannot be tested
    best_price: float
    chosen: bool


class BestPrice(NamedTuple):
    price: float
    low: float  # the 95% interval
    high: float
    reward: float  # a visitor


class OfferModel:
    def __init__(self, rows: Offers, unit_cost: float) -> None:
        self._rows, self._cost = rows, unit_cost
        self.tried, place = np.unique(rows.prices, return_inverse=True)
        listed = price_list(self.tried)
        self._group = nearest(listed, rows.prices)
        self.table = Offers(listed, self._totals(rows.offers), self._totals(rows.sales))
        self.rates = self.table.sales / self.table.offers
        sold, refused = rows.prices[rows.sales > 0], rows.prices[rows.sales < rows.offers]
        # When one price parts the sales from the refusals, ever steeper curves fit ever better.
        self.is_step = bool(sold.max() <= refused.min())
        self.is_step_up = bool(refused.max() <= sold.min())
        self._fine = _merged(rows, self.tried, place)

    def _totals(self, values: Floats) -> Floats:
        return np.bincount(self._group, values).astype(float)

    @cached_property
    def _free_logit(self) -> Likelihood:
        return Likelihood("logit", self._fine, may_rise=True)

    @cached_property
    def logit(self) -> Logit:
        """The ordinary logistic regression, which may rise."""
        if self.is_step or self.is_step_up:
            return Logit(math.nan, math.nan, math.nan, math.nan)
        curve, (prices, offers, _) = self._free_logit.best, self._fine
        chance = curve.chance(prices)
        weight = np.maximum(offers * chance * (1 - chance), 1e-100) / self.dispersion
        centre = np.average(prices, weights=weight)
        slope_se = float(weight @ (prices - centre) ** 2) ** -0.5
        intercept_se = math.hypot(weight.sum() ** -0.5, centre * slope_se)
        return Logit(**curve.parameters, intercept_se=intercept_se, slope_se=slope_se)

    @cached_property
    def trend(self) -> int:
        """1 if demand clearly rises with price, −1 if it clearly falls, else 0."""
        _, offers, sales = self._fine
        flat = _misfit(offers, sales, np.array(sales.sum() / offers.sum()))
        clear = (flat - self._free_logit.misfit) / self.dispersion > CHI_SQUARE_95
        return -int(np.sign(self._free_logit.best.fall)) * clear

    @property
    def dispersion(self) -> float:
        """How many times more the rows at one price vary than chance alone would make them."""
        return self._scatter[0]

    @cached_property
    def _scatter(self) -> tuple[float, float]:
        """The dispersion, and the degrees of freedom behind it: infinite when it is just 1."""
        prices, offers, sales = self._rows
        if offers.max() == 1:
            return 1.0, math.inf
        # Rows that were grouped under one listed price differ a little in their own.
        trend = self._free_logit.best.chance(prices)
        chance = (
            trend + (self.rates - self._totals(trend * offers) / self.table.offers)[self._group]
        )
        varied = (chance > 1e-9) & (chance < 1 - 1e-9)
        freedom = int(varied.sum()) - len(np.unique(self._group[varied]))
        pearson = _pearson(offers[varied], sales[varied], chance[varied])
        if freedom < 2 or chdtrc(freedom, pearson) > 0.05:
            return 1.0, math.inf
        return pearson / freedom, freedom

    @cached_property
    def _families(self) -> list[Likelihood]:
        if self.is_step or self.is_step_up:
            return []
        fits = [Likelihood(family, self._fine) for family in FAMILIES]
        return [fit for fit in fits if max(map(abs, fit.best.parameters.values())) <= LARGEST]

    @cached_property
    def curve(self) -> DemandCurve | None:
        """The chosen curve; None stands for the observed table."""
        curves = [fit.best for fit in self._families]
        if curves and len(self.rates) == 2:
            return curves[0]

        def score(curve: DemandCurve | None) -> float:
            return self._bic(curve) - CLEARLY_BETTER * bool(curve and curve.family == "logit")

        return min([*curves, None], key=score)

    def _by_listed_price(self, curve: DemandCurve) -> Floats:
        prices, offers, _ = self._rows
        return np.clip(
            self._totals(offers * curve.chance(prices)) / self.table.offers, 1e-15, 1 - 1e-15
        )

    def _bic(self, curve: DemandCurve | None) -> float:
        """Scattered rows count as fewer offers."""
        _, offers, sales = self.table
        chance, size = (self._by_listed_price(curve), 2) if curve else (self.rates, len(offers))
        penalty = size * math.log(max(2, offers.sum() / self.dispersion))
        return _misfit(offers, sales, chance) / self.dispersion + penalty

    def _fit_chance(self, curve: DemandCurve) -> float:
        """The lack-of-fit test. With few sales either statistic can be too large, so both must."""
        (_, offers, sales), freedom = self.table, len(self.rates) - 2
        if not freedom:
            return math.nan
        chance = self._by_listed_price(curve)
        deviance = _misfit(offers, sales, chance) - _misfit(offers, sales, self.rates)
        excess = max(0, min(deviance, _pearson(offers, sales, chance))) / self.dispersion
        return float(fdtrc(freedom, min(self._scatter[1], 1e7), excess / freedom))

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The curves, then the table."""
        curves = [
            Candidate(
                curve.family,
                curve.parameters,
                self._bic(curve),
                self._fit_chance(curve),
                self._peak(curve),
                curve is self.curve,
            )
            for curve in (fit.best for fit in self._families)
        ]
        best = self._best_listed.price
        return [*curves, Candidate("table", {}, self._bic(None), math.nan, best, not self.curve)]

    @cached_property
    def _plausible(self) -> list[DemandCurve]:
        """The edge of the 95% profile-likelihood region, over all the families together."""
        assert self.curve
        limit = self.curve.misfit(self._fine) + CHI_SQUARE_95 * self.dispersion
        return [self.curve, *(curve for fit in self._families for curve in fit.edge(limit))]

    @cached_property
    def observed_band(self) -> tuple[Floats, Floats]:
        _, offers, sales = self.table
        low, high = wilson_interval(sales / self.dispersion, offers / self.dispersion)
        return low.clip(0, 1), high.clip(0, 1)

    def chance(self, prices: Floats) -> Floats:
        if self.curve:
            return self.curve.chance(prices)
        return np.interp(prices, self.table.prices, self.rates)

    def band(self, prices: Floats) -> tuple[Floats, Floats]:
        if self.curve:
            chances = np.array([curve.chance(prices) for curve in self._plausible])
            return chances.min(axis=0), chances.max(axis=0)
        low, high = (np.interp(prices, self.table.prices, end) for end in self.observed_band)
        return low, high

    @cached_property
    def best(self) -> BestPrice:
        if self.curve is None:
            return self._best_listed
        peaks = [self._peak(curve) for curve in self._plausible]
        reward = (peaks[0] - self._cost) * float(self.chance(np.array(peaks[0])))
        return BestPrice(peaks[0], min(peaks), max(peaks), reward)

    def _peak(self, curve: DemandCurve) -> float:
        low, high = self.tried[0], self.tried[-1]
        price = np.array(curve.best_price(self._cost, high))
        return float(price if price in (low, high) else significant(price, 7).clip(low, high))

    @cached_property
    def _best_listed(self) -> BestPrice:
        """The interval spans the prices that are not clearly worse (Newcombe's method)."""
        prices, (low, high) = self.table.prices, self.observed_band
        margins = prices - self._cost
        rewards = np.where(margins > 0, margins * self.rates, -np.inf)
        top = int(rewards.argmax())
        doubt = np.hypot(margins[top] * (self.rates - low)[top], margins * (high - self.rates))
        close = prices[rewards[top] - rewards <= doubt]
        return BestPrice(*map(float, (prices[top], close[0], close[-1], rewards[top])))


def _merged(rows: Offers, tried: Floats, place: Ints) -> Offers:
    """Totals at each price; among very many, close neighbours are merged at their mean."""
    offers, sales = (np.bincount(place, values).astype(float) for values in rows[1:])
    if len(tried) <= _MOST_FITTED_PRICES:
        return Offers(tried, offers, sales)
    # Bins narrow both in rank and in price, with the lowest and highest prices left alone.
    by_rank = np.linspace(1, len(tried) - 1, _MOST_FITTED_PRICES // 2).astype(int)
    by_price = np.searchsorted(tried, np.linspace(tried[0], tried[-1], _MOST_FITTED_PRICES // 2))
    starts = np.union1d(by_rank, by_price)
    paid, offers, sales = (np.add.reduceat(v, starts) for v in (tried * offers, offers, sales))
    return Offers(np.r_[tried[0], (paid / offers)[1:-1], tried[-1]], offers, sales)


def _misfit(offers: Floats, sales: Floats, chance: Floats) -> float:
    return -2 * float((xlogy(sales, chance) + xlogy(offers - sales, 1 - chance)).sum())


def _pearson(offers: Floats, sales: Floats, chance: Floats) -> float:
    return float(((sales - offers * chance) ** 2 / (offers * chance * (1 - chance))).sum())
