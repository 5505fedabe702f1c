"""Markets on which to judge a bandit strategy: a few with names, and any number at random."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit, ndtr

from engine.arrays import Floats


class Market(NamedTuple):
    family: str
    prices: Floats
    chances: Floats
    unit_cost: float = 0.0
    steps: int = 10_000
    stock: int | None = None

    @property
    def rewards(self) -> Floats:
        return (self.prices - self.unit_cost) * self.chances

    @property
    def best_sales(self) -> float:
        """What the best price would sell to all the customers."""
        return float(self.steps * self.chances[self.rewards.argmax()])


def named_markets() -> list[Market]:
    prices = np.arange(20.0, 61, 10)
    tables = json.loads(Path(__file__).with_suffix(".json").read_text())
    return [
        Market("published", prices, 2 * expit(-0.042 * prices)),
        *(
            Market(k, np.array(v["prices"]), np.array(v["probabilities"]))
            for k, v in tables.items()
        ),
    ]


def awkward_markets() -> list[Market]:
    """Few prices or few sales, and mostly in pairs: what wins one loses the other."""
    pair, wide = np.array([39.0, 59]), np.geomspace(10, 500, 10)
    return [
        Market("39 < 59", pair, np.array([0.0199, 0.0156])),
        Market("39 > 59", pair, np.array([0.0236, 0.0131])),
        Market("up to 25", wide, 0.05 * expit(10 - wide / 2.5), steps=1_000),
        Market("up to 250", wide, 0.05 * expit(10 - wide / 25), steps=1_000),
        Market("12 < 90", np.array([12.0, 90]), np.array([0.7, 0.14]), steps=3_000),
    ]


def random_markets(sample: int, count: int) -> list[Market]:
    """The families in turn. Market n of a sample does not depend on `count`."""
    names = list(FAMILIES)
    return [
        _market(names[n % len(names)], np.random.default_rng([sample, n])) for n in range(count)
    ]


def stocked_markets(sample: int, count: int) -> list[Market]:
    """With up to 10,000 customers, and 10% to 110% of what the best price would sell to them."""
    rng, markets = np.random.default_rng(sample), []
    for market in random_markets(sample, count):
        steps = round(log_uniform(rng, 500, 10_000))
        wanted = steps * market.chances[market.rewards.argmax()]
        markets.append(market._replace(steps=steps, stock=1 + int(wanted * rng.uniform(0.1, 1.1))))
    return markets


def _market(family: str, rng: Generator) -> Market:
    """2 to 40 prices over a range of 1.5 to 40 times, and 500 to 100,000 customers, of whom 1% to
    90% would pay the lowest price."""
    while True:
        spacing = np.linspace if rng.random() < 0.6 else np.geomspace
        prices = spacing(10, 10 * log_uniform(rng, 1.5, 40), round(log_uniform(rng, 1.6, 40.4)))
        demand = FAMILIES[family](prices, rng)
        top = log_uniform(rng, 0.01, 0.9) if rng.random() < 0.5 else rng.uniform(0.1, 0.9)
        cost = rng.uniform(3, 9) if rng.random() < 0.2 else 0.0
        if demand[0] > 0:
            steps = round(log_uniform(rng, 500, 100_000))
            market = Market(family, prices, top * demand / demand[0], cost, steps)
            # Where all prices earn alike, there is nothing to learn.
            if market.rewards.min() < 0.9 * market.rewards.max():
                return market


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _price_at(prices: Floats, rng: Generator, low: float, high: float) -> float:
    """A price some share of the way along the list."""
    return float(np.quantile(prices, rng.uniform(low, high)))


def _logistic(prices: Floats, rng: Generator) -> Floats:
    return expit(log_uniform(rng, 1.5, 12) * (1 - prices / _price_at(prices, rng, 0.1, 1)))


def _linear(prices: Floats, rng: Generator) -> Floats:
    return np.maximum(0, 1 - prices / (prices[-1] * rng.uniform(0.7, 1.8)))


def _exponential(prices: Floats, rng: Generator) -> Floats:
    return np.exp(-prices / _price_at(prices, rng, 0, 1))


def _concave(prices: Floats, rng: Generator) -> Floats:
    return np.maximum(0, 1 - (prices / (prices[-1] * rng.uniform(0.9, 1.3))) ** rng.uniform(1.5, 5))


def _lognormal(prices: Floats, rng: Generator) -> Floats:
    return ndtr(np.log(_price_at(prices, rng, 0.1, 0.9) / prices) / log_uniform(rng, 0.15, 1))


def _elastic(prices: Floats, rng: Generator) -> Floats:
    """Convex, and without a cost the lowest price is the best."""
    if rng.random() < 0.3:
        return np.exp(-prices / prices[0] * rng.uniform(0.8, 1.5))
    return prices ** -log_uniform(rng, 1.15, 3)


def _inelastic(prices: Floats, rng: Generator) -> Floats:
    """The highest price is the best."""
    if rng.random() < 0.5:
        return 1 - rng.uniform(0, 0.5) * prices / prices[-1]
    return prices ** -rng.uniform(0.1, 0.85)


def _cliff(prices: Floats, rng: Generator) -> Floats:
    beyond = prices > _price_at(prices, rng, 0.1, 0.95)
    slope = 1 - rng.uniform(0, 0.6) * prices / prices[-1]
    return slope * np.where(beyond, rng.uniform(0.03, 0.6), 1)


def _stairs(prices: Floats, rng: Generator) -> Floats:
    demand = np.ones(len(prices))
    for _ in range(rng.integers(2, 6)):
        demand[prices > _price_at(prices, rng, 0, 1)] *= rng.uniform(0.35, 0.85)
    return demand


def _two_peaks(prices: Floats, rng: Generator) -> Floats:
    """Bargain hunters, and a smaller crowd that is worth about as much."""
    low, high = _price_at(prices, rng, 0.1, 0.4), _price_at(prices, rng, 0.6, 0.95)
    share = min(0.8, low / high * log_uniform(rng, 0.6, 1.6))
    thrifty, rich = (expit(log_uniform(rng, 6, 25) * (1 - prices / limit)) for limit in (low, high))
    return (1 - share) * thrifty + share * rich


def _ragged(prices: Floats, rng: Generator) -> Floats:
    """It falls, but by no formula."""
    drops = rng.dirichlet(np.full(len(prices), log_uniform(rng, 0.3, 3))).cumsum()
    if rng.random() < 0.5:
        return 1.02 - drops
    return np.exp(-drops * rng.uniform(0.6, 1.8) * np.log(prices[-1] / prices[0]))


FAMILIES: dict[str, Callable[[Floats, Generator], Floats]] = {
    "logistic": _logistic,
    "linear": _linear,
    "exponential": _exponential,
    "concave": _concave,
    "lognormal": _lognormal,
    "elastic": _elastic,
    "inelastic": _inelastic,
    "cliff": _cliff,
    "stairs": _stairs,
    "two-peaks": _two_peaks,
    "ragged": _ragged,
}
