"""A bandit scenario as a game: a few hundred customers, met ten at a time."""

import math
from typing import Any, ClassVar

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.bandit.customers import Customers, Tally
from engine.bandit.optimum import blocks
from engine.bandit.plugins import Shop
from engine.bandit.run import BanditRun
from engine.bandit.scenario import BanditScenario
from engine.config.plugins import Code
from engine.config.schema import YOU
from engine.experiment.game import Rules
from engine.jit.compiling import kernel
from engine.jit.streams import Purpose, stream_keys

CUSTOMERS, TURNS = 300, 30
# Where customers differ, each is a turn, since the person may price each by their segment.
CUSTOMERS_IN_SEGMENTS = 100
# The keys, at any depth, that count customers or units. They shrink with the run.
COUNTS = frozenset({"steps", "step", "period", "batch", "window", "stock", "delay"})


class BanditRules(Rules[BanditScenario, BanditRun]):
    STAND_INS: ClassVar = {"strategies": {"greedy": {"kind": "greedy"}}}

    def shortened(self, scenario: BanditScenario) -> dict[str, Any]:
        customers = CUSTOMERS_IN_SEGMENTS if scenario.segments else CUSTOMERS
        keys: dict[str, Any] = _scaled(scenario.as_written(), min(1, customers / scenario.steps))
        return keys | {"steps": min(customers, scenario.steps)}

    def is_small(self, scenario: BanditScenario) -> bool:
        return len(scenario.prices) <= 50

    def turn(self, scenario: BanditScenario) -> int:
        return 1 if scenario.segments else -(-scenario.steps // TURNS)

    def options(self, scenario: BanditScenario) -> list[float]:
        """With stock, an infinite price stands for making no offer."""
        return [*scenario.prices, *[math.inf] * bool(scenario.stock)]

    def delay(self, scenario: BanditScenario) -> int:
        return scenario.delay

    def is_settled(self, run: BanditRun) -> bool:
        return run.stock_left(YOU, run.length) == 0

    def episodes(self, scenario: BanditScenario) -> int:
        return 1

    def optimum(self, run: BanditRun) -> float:
        """Of the listed prices, since no other can be offered."""
        market = run.market_at(0)
        if market.stock:
            return float(market.pace.revenue[-1])
        best = (market.margins * market.chances).max(axis=2) @ market.shares
        return float(best[market.regimes(np.arange(run.steps) + 1)].sum())

    def shortfalls(self, run: BanditRun, name: str) -> Floats:
        """An offer gains chance × (margin − bid price) over making none."""
        market, (bids, in_stock) = run.market_at(0), _bids(run, name)
        offers, options = market.offers(), len(self.options(run.scenario))
        regimes = market.regimes(np.arange(run.length) + 1)
        chances = offers.chances[regimes, run.column(name, "segment"), :options]
        gains = chances * (offers.margins[:options] - bids[:, np.newaxis])
        shortfalls: Floats = (gains.max(axis=1, keepdims=True) - gains) * in_stock[:, np.newaxis]
        return shortfalls

    def cost(self, run: BanditRun, name: str) -> float:
        """As the trace has it, since a strategy may offer a price that is not listed."""
        return run.standing(name, run.length).expected_regret

    def situation(self, run: BanditRun, name: str, row: int) -> int:
        return int(run.tracks[name]["segment"][row])

    def rewards(self, run: BanditRun, choices: Ints) -> Floats:
        market, scenario = run.market_at(0), run.scenario
        runs, purposes = range(run.number, run.number + 1), (Purpose.CUSTOMERS, Purpose.OPENING)
        purchases, arrivals = (stream_keys(scenario.seed, runs, purpose) for purpose in purposes)
        customers = Customers.of(market, range(len(choices)), purchases, arrivals)
        tally = Tally.blank(len(scenario.crowds), len(scenario.prices), 1)
        bought = np.zeros(len(choices))
        _offer_each(customers, tally, choices[:, np.newaxis].copy(), bought)
        bought *= bought.cumsum() <= (market.stock or math.inf)
        rewards: Floats = customers.margins[choices] * bought
        return rewards

    def simplest_plugin(self) -> Code:
        return _first_price


def _bids(run: BanditRun, name: str) -> tuple[Floats, Flags]:
    """[step]: what one more unit of stock was worth, and whether any was left."""
    market, bought = run.market_at(0), run.column(name, "bought").astype(np.int64)
    sold, bids = bought.cumsum() - bought, np.zeros(run.length)
    for rows in blocks(range(run.length)) if market.stock else ():
        fewest = int(sold[rows.start])
        table = market.optimum.bids(rows, fewest, fewest)
        bids[rows] = table[np.arange(len(rows)), sold[rows] - fewest]
    in_stock = sold < (market.stock or math.inf)
    return np.where(in_stock, bids, 0), in_stock


def _scaled(value: Any, share: float, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _scaled(each, share, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_scaled(each, share) for each in value]
    return max(1, round(value * share)) if key in COUNTS and type(value) is int and value else value


@kernel
def _offer_each(customers: Customers, tally: Tally, arms: Ints, bought: Floats) -> None:
    for row in range(len(arms)):
        customers.arrive(row + 1, tally)
        customers.serve(row + 1, arms[row], tally)
        bought[row] = tally.bought[0]


def _first_price(shop: Shop) -> float:
    return float(shop.prices[0])
