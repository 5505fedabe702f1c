"""Summaries over runs. A figure that cannot be had is NaN here, and null in JSON.

Where a scenario has possible `markets`, run N has met number N modulo their count. Only one of them
is real, so the doubt is the spread among them, which more runs do not reduce.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Array, Floats
from engine.experiment.student import t_for_95

# A further draw falls within the range of this many 95% of the time, whatever their shape.
ENOUGH_MARKETS = 39


class Stats(NamedTuple):
    mean: float
    median: float
    std: float
    se: float

    @classmethod
    def of(cls, sample: Array, markets: int = 0) -> Self:
        if markets > 1:
            return cls.of(sample)._replace(se=cls.of(market_means(sample, markets)).std)
        sample = sample[~np.isnan(sample)]
        if not len(sample):
            return cls(math.nan, math.nan, math.nan, math.nan)
        std = float(sample.std(ddof=1)) if len(sample) > 1 else math.nan
        return cls(float(sample.mean()), float(np.median(sample)), std, std / len(sample) ** 0.5)


class Interval(NamedTuple):
    """A mean and its 95% interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, sample: Floats, markets: int = 0) -> Self:
        if markets > 1 and len(sample) > 1:
            return cls._of_another(market_means(sample, markets), float(sample.mean()))
        if len(sample) > 1 and not np.ptp(sample):  # an exact figure, which sums would blur
            return cls(*[float(sample[0])] * 3)
        return cls.from_sums(len(sample), float(sample.sum()), float(np.square(sample).sum()))

    @classmethod
    def _of_another(cls, draws: Floats, mean: float) -> Self:
        """Where one more draw would fall: by their ranks, or by Student's t if they are few."""
        if (count := len(draws)) >= ENOUGH_MARKETS:
            return cls(mean, *np.quantile(draws, [0.025, 0.975], method="weibull").tolist())
        reach = t_for_95(count - 1) * float(draws.std(ddof=1)) * math.sqrt(1 + 1 / count)
        return cls(mean, mean - reach, mean + reach)

    def widened(self, margin: float) -> Self:
        return self._replace(low=self.low - margin, high=self.high + margin)

    @property
    def reach(self) -> float:
        """To its further end."""
        return max(self.high - self.mean, self.mean - self.low)

    @classmethod
    def from_sums(cls, count: int, total: float, squares: float) -> Self:
        if count < 2:
            return cls(total if count else math.nan, math.nan, math.nan)
        mean = total / count
        variance = max(0.0, squares - total * mean) / (count - 1)
        reach = t_for_95(count - 1) * math.sqrt(variance / count)
        return cls(mean, mean - reach, mean + reach)


def market_means(sample: Array, markets: int) -> Floats:
    """The mean of each market's runs, for the markets that have been met."""
    market, known = np.arange(len(sample)) % markets, ~np.isnan(sample)
    return ratio(np.bincount(market, np.where(known, sample, 0)), np.bincount(market, known))


def shares_led(merits: Floats) -> Floats:
    """From [rival, market], the share of markets in which each has the most. Ties are shared."""
    top = np.isclose(merits, merits.max(axis=0), rtol=1e-10, atol=0)
    shares: Floats = (top / top.sum(axis=0)).mean(axis=1)
    return shares


def ratio(top: Array, bottom: Array) -> Floats:
    """top / bottom, and NaN where the bottom is zero."""
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    result: Floats = np.divide(top, bottom, out=np.full(shape, np.nan), where=bottom != 0)
    return result


def significant(values: Floats, digits: int) -> Floats:
    """Rounded so that a float32's noise is not printed as if it were more digits.

    Digits to the left of the decimal mark are always kept.
    """
    sizes = np.abs(values)
    usable = (sizes > 1e-12) & np.isfinite(sizes)
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.where(usable, sizes, 1)))).clip(0)
    return np.where(usable, np.round(values * scale) / scale, values)


def wilson_interval(successes: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """A 95% range for each chance of success (Wilson, 1927); 0 to 1 where nothing was tried."""
    z = 1.96
    centre = (successes + z**2 / 2) / (trials + z**2)
    spread = successes * (trials - successes) / np.maximum(trials, 1)
    reach = z * np.sqrt(spread + z**2 / 4) / (trials + z**2)
    return centre - reach, centre + reach
