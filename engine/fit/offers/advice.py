"""What to charge, what that gains, and whether to test on, from draws of the demand curve."""

from typing import Literal, NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.experiment.statistics import Interval, significant
from engine.fit.offers.model import Posterior

WORTH_HAVING = 0.01  # a gain smaller than this is no reason to go on testing
EVEN_SHARE = 0.1  # of tomorrow's visitors are split evenly, so that no price is lost from sight
POWER = 0.8  # `more_visitors` gives this chance of a decision
TAILS = (0.025, 0.975)


class Advice(NamedTuple):
    price: float
    gain: Interval
    decision: Literal["switch", "stay", "keep-testing"]
    chance_best: Floats
    next_split: Floats
    more_visitors: int


def optimism(gains: Floats) -> float:
    """How much the best-looking of `gains[draw, price]` is overestimated: the winner's curse.

    Take the estimates as true, add errors, pick the best again, and average the errors picked.
    The estimates already hold errors of their own, so half-sized ones are added and scaled back up.
    The prior's shrinkage has removed about a tenth of the bias, as measured on simulated shops.
    """
    scale, errors = 0.5, gains - gains.mean(axis=0)
    errors = np.vstack([errors, -errors])
    picked = (gains.mean(axis=0) + scale * errors).argmax(axis=1)
    return 0.9 * float(errors[np.arange(len(errors)), picked].mean() / scale)


def gain_over(base: Floats, profit: Floats, bias: float = 0.0) -> Interval:
    """From draws of both. The `bias`, in money, comes off the estimate and the low end."""
    low, high = np.quantile(profit / base - 1, TAILS) - [bias / base.mean(), 0]
    mean = np.clip((profit.mean() - bias) / base.mean() - 1, low, high)
    return Interval(float(mean), float(low), float(high))


def advise(posterior: Posterior, profits: Floats, base: Floats, current: float | None) -> Advice:
    """`profits[draw, price tried]` and today's `base[draw]` are for one visitor."""
    prices, gains = posterior.prices, profits - base[:, None]
    chance_best = np.bincount(profits.argmax(axis=1), minlength=len(prices)) / len(profits)
    split = (1 - EVEN_SHARE) * chance_best + EVEN_SHARE / len(prices)
    doubtful = posterior.well_tried.sum() < 2  # then any lead may have another cause
    rivals = np.flatnonzero(posterior.well_tried | doubtful)
    best = int(rivals[gains[:, rivals].mean(axis=0).argmax()])
    # The best of a mix may be no better than the mix, but is not expected to be worse.
    bias = min(optimism(gains[:, rivals]), gains[:, best].mean() if current is None else np.inf)
    price, gain = float(prices[best]), gain_over(base, profits[:, best], bias)
    stay = np.quantile(gains / base[:, None], TAILS[1], axis=0).max() < WORTH_HAVING
    if doubtful:
        gain, stay = gain._replace(low=min(gain.low, 0.0)), False
        split = np.full(len(prices), 1 / len(prices))
    if gain.low > 0:
        return Advice(price, gain, "switch", chance_best, split, 0)
    if current is not None and (stay or doubtful or gains[:, best].mean() <= 0):
        price, gain = current, Interval(0.0, 0.0, 0.0)
    if stay:
        return Advice(price, gain, "stay", chance_best, split, 0)
    if current is not None:  # every gain is measured from today's price, so it needs visitors too
        split = 0.75 * split + 0.25 * np.eye(len(prices))[np.abs(prices - current).argmin()]
    more = _visitors_to_decide(posterior, profits, base, split)
    return Advice(price, gain, "keep-testing", chance_best, split, more)


def _visitors_to_decide(posterior: Posterior, profits: Floats, base: Floats, split: Floats) -> int:
    """Play out longer and longer tests on each draw, updating the gains as normal variables."""
    gains, chances = (profits - base[:, None]) / base.mean(), posterior.at(posterior.prices)
    chance, count = chances.mean(axis=0).clip(1e-9, 1 - 1e-9), len(split)
    contrasts = np.diff(np.eye(count), axis=0)  # new days bring a new level, which says nothing
    observed = (chances / chance - 1) @ contrasts.T
    observed -= observed.mean(axis=0)
    cross, spread = gains.T @ observed / len(gains), observed.T @ observed / len(gains)
    scatter = posterior.dispersion if posterior.at_random else 1
    noise = contrasts * np.sqrt(scatter * (1 - chance) / chance / split)  # of one visitor
    luck = np.random.default_rng(0).standard_normal(gains.shape) @ noise.T

    def decided(visitors: float) -> Flags:
        weights = cross @ np.linalg.pinv(spread + noise @ noise.T / visitors)
        means = gains.mean(axis=0) + (observed + luck / np.sqrt(visitors)) @ weights.T
        reach = 1.96 * np.sqrt((gains.var(axis=0) - (weights * cross).sum(axis=1)).clip(0))
        switch = means.max(axis=1) > reach[means.argmax(axis=1)]
        return np.asarray(switch | ((means + reach).max(axis=1) < WORTH_HAVING))

    visitors = max(posterior.total / 10, 100)
    while visitors < 1e12 and decided(visitors).mean() < POWER:
        visitors *= 1.25
    return int(float(f"{visitors:.2g}"))


def best_price_interval(grid: Floats, profits: Floats) -> tuple[float, float]:
    """The shortest range in which 95% of the draws peak, widened for the coarseness of the grid."""
    peaks, held = np.sort(profits.argmax(axis=1)), int(0.95 * len(profits))
    first = (grid[peaks[held:]] - grid[peaks[:-held]]).argmin()
    low, high = peaks[first], peaks[first + held]
    inner = significant(np.interp([low - 0.5, high + 1], np.arange(len(grid)), grid), 10)
    return float(max(inner[0], grid[0])), float(min(inner[1], grid[-1]))
