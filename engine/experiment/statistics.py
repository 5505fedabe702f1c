"""Summaries over runs. A figure that cannot be had is NaN here, and null in JSON."""

import math
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Array, Floats


class Stats(NamedTuple):
    mean: float
    median: float
    std: float
    se: float

    @classmethod
    def of(cls, sample: Array) -> Self:
        sample = sample[~np.isnan(sample)]
        if not len(sample):
            return cls(math.nan, math.nan, math.nan, math.nan)
        std = float(sample.std(ddof=1)) if len(sample) > 1 else math.nan
        return cls(float(sample.mean()), float(np.median(sample)), std, std / len(sample) ** 0.5)


class Interval(NamedTuple):
    """A mean and its 95% confidence interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, sample: Floats) -> Self:
        return cls.from_sums(len(sample), float(sample.sum()), float(np.square(sample).sum()))

    @classmethod
    def from_sums(cls, count: int, total: float, squares: float) -> Self:
        if count < 2:
            return cls(total if count else math.nan, math.nan, math.nan)
        mean = total / count
        variance = max(0.0, squares - total * mean) / (count - 1)
        reach = _student_t(count - 1) * math.sqrt(variance / count)
        return cls(mean, mean - reach, mean + reach)


def _student_t(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def ratio(top: Array, bottom: Array) -> Floats:
    """top / bottom, and NaN where the bottom is zero."""
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    result: Floats = np.divide(top, bottom, out=np.full(shape, np.nan), where=bottom != 0)
    return result


def significant(values: Floats, digits: int) -> Floats:
    """Rounded so that a float32's noise is not printed as if it were more digits."""
    sizes = np.abs(values)
    usable = (sizes > 1e-12) & (sizes < 10.0**digits)
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.where(usable, sizes, 1))))
    return np.where(usable, np.round(values * scale) / scale, values)


def wilson_interval(successes: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """A 95% range for each chance of success (Wilson, 1927); 0 to 1 where nothing was tried."""
    z = 1.96
    centre = (successes + z**2 / 2) / (trials + z**2)
    spread = successes * (trials - successes) / np.maximum(trials, 1)
    reach = z * np.sqrt(spread + z**2 / 4) / (trials + z**2)
    return centre - reach, centre + reach
