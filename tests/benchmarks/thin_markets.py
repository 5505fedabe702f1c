"""A second recipe for random markets, harder than the first: fewer customers buy, the prices may be
unevenly spaced, and more often most of the list is far too dear."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.special import expit, ndtr

from engine.arrays import Floats
from tests.benchmarks.markets import Market, log_uniform

PRICE_COUNTS = [2, 2, 3, 3, 4, 5, 6, 8, 10, 12, 16, 20, 30, 40]


def thin_markets(sample: int, count: int) -> list[Market]:
    names = list(FAMILIES)
    return [
        _market(names[n % len(names)], np.random.default_rng([77, sample, n])) for n in range(count)
    ]


def _market(family: str, rng: Generator) -> Market:
    while True:
        prices = _prices(rng)
        demand = FAMILIES[family](prices, rng)
        if demand[0] > 1e-9:
            chances = np.minimum(demand / demand[0] * log_uniform(rng, 0.02, 0.95), 0.97)
            cost = float(prices[0]) * rng.uniform(0.2, 0.8) if rng.random() < 0.2 else 0.0
            market = Market(family, prices, chances, cost, round(log_uniform(rng, 500, 100_000)))
            if market.rewards.min() < 0.93 * market.rewards.max():
                return market


def _prices(rng: Generator) -> Floats:
    count, low = rng.choice(PRICE_COUNTS), log_uniform(rng, 1, 100)
    high, spacing = low * log_uniform(rng, 1.5, 40), rng.random()
    if spacing < 0.85:
        return (np.linspace if spacing < 0.45 else np.geomspace)(low, high, count)
    return np.sort([low, high, *rng.uniform(low, high, count - 2)])


def _limit(prices: Floats, rng: Generator, first: float, last: float) -> float:
    """A price some share of the way from the lowest to the highest, on either scale."""
    low, high, by_ratio = prices[0], prices[-1], rng.random() < 0.5
    share = rng.uniform(first, last)
    return low * (high / low) ** share if by_ratio else max(0.7 * low, low + share * (high - low))


def _normal(p: Floats, rng: Generator) -> Floats:
    return ndtr((1 - p / _limit(p, rng, 0, 1.1)) / log_uniform(rng, 0.08, 0.7))


def _crowds(p: Floats, rng: Generator) -> Floats:
    return sum(
        size * ndtr(np.log(_limit(p, rng, 0, 1.05) / p) / log_uniform(rng, 0.03, 0.5))
        for size in rng.dirichlet(np.full(rng.integers(2, 5), 0.6))
    )


def _cliff(p: Floats, rng: Generator) -> Floats:
    step = np.where(p <= _limit(p, rng, 0.1, 0.95), 1, log_uniform(rng, 0.005, 0.5))
    return step * p ** -rng.uniform(0, 0.5)


def _bumpy(p: Floats, rng: Generator) -> Floats:
    """A dearer price may sell better."""
    return np.exp(-p / _limit(p, rng, 0, 1) + rng.normal(0, log_uniform(rng, 0.03, 0.15), len(p)))


FAMILIES: dict[str, Callable[[Floats, Generator], Floats]] = {
    "logistic": lambda p, rng: expit(-1.28 * p / _limit(p, rng, -0.1, 1.1)),
    "weibull": lambda p, rng: np.exp(-((p / _limit(p, rng, 0, 1.2)) ** log_uniform(rng, 0.7, 6))),
    "hill": lambda p, rng: 1 / (1 + (p / _limit(p, rng, -0.1, 1.1)) ** log_uniform(rng, 1.2, 10)),
    "normal": _normal,
    "linear": lambda p, rng: (
        (1 - p / _limit(p, rng, 0.3, 1.3)).clip(0) + log_uniform(rng, 1e-4, 0.02)
    ),
    "elasticity": lambda p, rng: p ** -rng.uniform(0.4, 2.2),
    "crowds": _crowds,
    "cliff": _cliff,
    "bumpy": _bumpy,
}
