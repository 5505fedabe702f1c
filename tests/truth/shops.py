"""Price tests made from a known market, and what advice really earns there."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

FIRST_DAY = datetime.date(2026, 4, 1)
HEADER = ("date", "device", "price", "visitors", "orders", "unit_cost")


def two_devices(device, price):
    at_39, slope = {"mobile": (0.045, -0.045), "desktop": (0.085, -0.030)}[device]
    return 1 / (1 + (1 - at_39) / at_39 * np.exp(-slope * (price - 39)))


@dataclass(frozen=True)
class Shop:
    """A price test, in which each day's visitors are dealt prices in that day's shares."""

    chance: Callable = two_devices  # (device, prices) -> chance of a sale
    devices: tuple = (("mobile", 0.65), ("desktop", 0.35))
    prices: tuple = (34, 39, 44, 49, 54)
    current: float = 39
    cost: float = 18
    visitors: int = 5000  # a day
    days: int = 21
    # Or "bandit": by Thompson sampling on the days before. One price a day: "daily" takes them in
    # turn, and "blocks" gives each a stretch of days.
    split: str = "equal"
    trend: float = 0.0  # conversion goes from 1 - trend to 1 + trend times its mean
    noise: float = 0.0  # each price's conversion on each day is off by this share

    def profit(self, price):
        return (price - self.cost) * sum(
            share * self.chance(name, price) for name, share in self.devices
        )

    def best_price(self):
        grid = np.linspace(self.prices[0], self.prices[-1], 2001)
        return grid[self.profit(grid).argmax()]

    def real_gain(self, price):
        return self.profit(price) / self.profit(self.current) - 1

    def log(self, seed):
        """Columns, as api.fit takes them."""
        rng, prices = np.random.default_rng(seed), np.array(self.prices, float)
        seen, sold, rows = np.zeros(len(prices)), np.zeros(len(prices)), []
        for day in range(self.days):
            shares = np.full(len(prices), 1 / len(prices))
            if self.split == "bandit" and day:
                draws = rng.beta(1 + sold, 1 + seen - sold, (2000, len(prices))) * (
                    prices - self.cost
                )
                shares = np.bincount(draws.argmax(1), minlength=len(prices)) / 2000
            if self.split in ("daily", "blocks"):
                turn = day if self.split == "daily" else day * len(prices) // self.days
                shares = np.eye(len(prices))[turn % len(prices)]
            date = FIRST_DAY + datetime.timedelta(day)
            lift = (1 + self.trend * (2 * day / (self.days - 1) - 1)) * (
                1.25 if date.weekday() > 4 else 0.9
            )
            if self.noise:
                lift = lift * rng.lognormal(0, self.noise, len(prices))
            for name, share in self.devices:
                visitors = rng.multinomial(rng.poisson(self.visitors * share), shares)
                orders = rng.binomial(visitors, self.chance(name, prices) * lift)
                seen, sold = seen + visitors, sold + orders
                cells = zip(prices, visitors, orders, strict=True)
                rows += [(date, name, p, v, o, self.cost) for p, v, o in cells if v]
        return dict(zip(HEADER, zip(*rows, strict=True), strict=True))


def _shaped(chance, **changes):
    return Shop(lambda _, price: chance(np.asarray(price, float)), (("all", 1),), **changes)


def _falling(price, slope):
    return 0.06 * np.exp(-slope * (price - 39))


_SHAPES = {
    "linear": _shaped(lambda p: 0.0016 * (72 - p)),
    "elasticity": _shaped(lambda p: 0.05 * (p / 39) ** -1.7),
    "two-crowds": _shaped(lambda p: _falling(p, 0.2) / 3 + _falling(p, 0.015) / 2),
    "kink": _shaped(lambda p: _falling(p, 0.015) * np.exp(-0.06 * (p - 46).clip(0))),
    "terraces": _shaped(
        lambda p: 0.08 / (1 + np.exp((p - 28) / 2)) + 0.04 / (1 + np.exp((p - 60) / 5)),
        prices=(20, 26, 32, 40, 50, 60),
        current=32,
        cost=10,
    ),
    "cliff": _shaped(lambda p: _falling(p, 0.02) * np.where(p < 50, 1, 0.75)),
    "small-cliff": _shaped(lambda p: _falling(p, 0.033) * np.where(p < 40, 1, 0.9)),
    "best-highest": _shaped(lambda p: _falling(p, 0.012)),
    "best-lowest": _shaped(lambda p: _falling(p, 0.09)),
    "two-prices": replace(Shop(), prices=(39, 49)),
    "three-prices": _shaped(lambda p: 0.0016 * (72 - p), prices=(29, 39, 59)),
    "twelve-prices": replace(Shop(), prices=tuple(range(24, 82, 5))),
    "wide": _shaped(lambda p: 2 * p**-1.4, prices=(10, 20, 40, 80, 160), cost=8, current=20),
    "most-buy": _shaped(lambda p: 0.75 / (1 + np.exp((p - 52) / 6)), split="bandit", trend=0.05),
    "few-buy": _shaped(lambda p: _falling(p, 0.035) / 10),
}
SHOPS = {
    "small": Shop(visitors=500),
    "large": Shop(visitors=50_000),
    "bandit-rising": Shop(split="bandit", trend=0.3),
    "bandit-falling": Shop(split="bandit", trend=-0.3),
    "noisy": Shop(noise=0.1),
    "daily": Shop(split="daily", trend=0.2, noise=0.05, days=42),
    "blocks": Shop(split="blocks", trend=0.1, noise=0.05, days=35),
    **_SHAPES,
    **{f"{name}, large": replace(shop, visitors=50_000) for name, shop in _SHAPES.items()},
}
