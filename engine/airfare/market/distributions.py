"""Normal, Poisson and binomial chances. SciPy has them, but importing it delays the first step."""

import math
from functools import cache

import numpy as np

from engine.arrays import Floats, Ints


def normal_at_most(z: Floats) -> Floats:
    """Φ(z), for a standard normal."""
    at_most: Floats = (z > 0).astype(float)
    between = (z > -39) & (z < 8.3)  # beyond these it rounds to 0 or 1
    arguments = (z[between] / -math.sqrt(2)).data  # a memoryview yields plain floats
    at_most[between] = np.fromiter(map(math.erfc, arguments), float, len(arguments)) / 2
    return at_most


def poisson_at_most(most: int, mean: Floats) -> Floats:
    """For each count from 0 to `most`, along the last axis."""
    counts = np.arange(most + 1)
    exactly = np.exp(_log_power(mean, counts) - mean - _log_factorials(most))
    at_most: Floats = np.minimum(exactly.cumsum(axis=-1), 1)
    return at_most


def binomial(k: Ints, n: Ints, chance: float | Floats) -> Floats:
    """The chance of exactly k in n."""
    log_factorial = _log_factorials(int(n.max(initial=0)))
    ways = log_factorial[n] - log_factorial[k] - log_factorial[n - k]
    chances: Floats = np.exp(ways + _log_power(chance, k) + _log_power(1 - chance, n - k))
    return chances


def _log_factorials(most: int) -> Floats:
    return _log_factorials_below(1 << most.bit_length())[: most + 1]  # so that few are made


@cache
def _log_factorials_below(count: int) -> Floats:
    return np.array([math.lgamma(n + 1) for n in range(count)])


def _log_power(base: float | Floats, exponent: Ints) -> Floats:
    """With 0⁰ = 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(exponent, exponent * np.log(base), 0)
