"""The truth about a bandit market, which the strategies never see."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.bandit.decision import EXTRA_ARMS
from engine.bandit.demand import Curve, Demand, DemandTable, Logit, chances
from engine.bandit.optimum import Optimum, Pace, Truth, best_pace
from engine.bandit.peak import peak
from engine.bandit.scenario import BanditScenario
from engine.bandit.uncertainty import Rescaled

# Reactivity is the tenth step after step 100 with mean reward at 95% of the benchmark.
REACTIVITY_AFTER = 100
REACTIVITY_HITS = 10
REACTIVITY_SHARE = 0.95


@dataclass(frozen=True)
class Crowd:
    """How one segment's customers behave at one time."""

    demand: Demand
    level: float  # of the season
    chances: Floats  # [arm]
    rewards: Floats  # [arm]: what each listed price earns a customer, on average
    # The benchmark for regret: the best price in the listed range, and what it earns a customer.
    best_price: float
    best_reward: float

    @classmethod
    def of(cls, demand: Demand, level: float, scenario: BanditScenario) -> Self:
        prices, cost = scenario.prices, scenario.unit_cost
        listed = np.array(chances(demand, prices, [price / level for price in prices]))
        rewards = (np.array(prices) - cost) * listed
        best = prices[rewards.argmax()], rewards.max()
        if not isinstance(demand, DemandTable):
            top = best_on_curve(demand, level, cost, max(cost, min(prices)), max(prices))
            best = max(best, top, key=lambda candidate: candidate[1])
        return cls(demand, level, listed, rewards, float(best[0]), float(best[1]))

    def chance(self, price: float) -> float:
        """At any price on a curve."""
        assert isinstance(self.demand, Curve | Logit | Rescaled)
        return self.demand.chance(price / self.level)


class Offers(NamedTuple):
    """The truth about each arm: the listed prices, then no offer, then an unlisted price."""

    margins: Floats  # [arm]
    chances: Floats  # [regime, segment, arm]
    shortfalls: Floats  # the same: expected reward lost against the best listed price


class Market:
    """A regime is a stretch of time with one demand: a stage of the season, between changes."""

    def __init__(self, scenario: BanditScenario) -> None:
        self.prices: Floats = np.array(scenario.prices)
        self.margins: Floats = self.prices - scenario.unit_cost
        weights = np.array([segment.weight for segment in scenario.crowds.values()])
        self.shares: Floats = weights / weights.sum()  # [segment]
        eras, levels = list(scenario.eras()), scenario.cycle.levels
        self.crowds = [  # [regime][segment]
            [Crowd.of(demand, level, scenario) for demand in demands]
            for _, demands in eras
            for level in levels
        ]
        self.chances: Floats = np.array([[c.chances for c in regime] for regime in self.crowds])
        best = np.array([[c.best_reward for c in regime] for regime in self.crowds]) @ self.shares
        self._era_starts = np.array([step for step, _ in eras])
        self._stage_edges = np.array(scenario.cycle.edges)
        by_stage = best.reshape(len(eras), len(levels)) * np.diff(self._stage_edges)
        self._earned_by_edge = np.pad(by_stage.cumsum(axis=1), [(0, 0), (1, 0)])
        self._cost, self._steps, self.stock = scenario.unit_cost, scenario.steps, scenario.stock
        self._offers: dict[float | None, Offers] = {}

    @cached_property
    def optimum(self) -> Optimum:
        """Of a market with limited stock."""
        assert self.stock
        truth = Truth(self.margins, self.chances, self.shares)
        return Optimum(truth, self.regimes, self.stock, self._steps)

    @cached_property
    def pace(self) -> Pace:
        return best_pace([(range(self._steps), self.optimum)])

    def offers(self, unlisted: float | None = None) -> Offers:
        if unlisted not in self._offers:
            margins = np.append(self.margins, [0, 0 if unlisted is None else unlisted - self._cost])
            table = np.pad(self.chances, [(0, 0), (0, 0), (0, EXTRA_ARMS)])
            if unlisted is not None:
                table[..., -1] = [[crowd.chance(unlisted) for crowd in r] for r in self.crowds]
            best = (self.margins * self.chances).max(axis=2, keepdims=True)
            # With stock, what an offer costs depends on the units left: see customers.Shelf.
            shortfalls = np.zeros_like(table) if self.stock else best - margins * table
            self._offers[unlisted] = Offers(margins, table, shortfalls)
        return self._offers[unlisted]

    @property
    def is_steady(self) -> bool:
        return len(self.crowds) == 1

    def regimes(self, steps: Array) -> Ints:
        """The regime of each of these steps, counted from 1."""
        done, edges = np.maximum(steps - 1, 0), self._stage_edges
        era = np.searchsorted(self._era_starts, done, side="right") - 1
        stage = np.searchsorted(edges, done % edges[-1], side="right") - 1
        regimes: Ints = era * (len(edges) - 1) + stage
        return regimes

    def crowds_at(self, step: int) -> list[Crowd]:
        return self.crowds[int(self.regimes(np.array(step)))]

    def mix(self, segment: int | None) -> Floats:
        """Weights that pick out one segment, or that blend all as they arrive."""
        return self.shares if segment is None else np.eye(len(self.shares))[segment]

    def chances_at(self, step: int, segment: int | None = None) -> Floats:
        blended: Floats = self.mix(segment) @ self.chances[self.regimes(np.array(step))]
        return blended

    def curve_at(self, step: int, segment: int | None, prices: Floats) -> Floats:
        """The chance of a sale at prices that need not be listed."""
        listed, mix = self.prices.tolist(), self.mix(segment)
        curves = [chances(c.demand, listed, list(prices / c.level)) for c in self.crowds_at(step)]
        blended: Floats = mix @ np.array(curves)
        return blended

    def benchmark(self, steps: Array) -> Floats:
        """What the best offer to each customer is expected to earn by each of these steps."""
        if self.stock:
            return np.asarray(self.pace.revenue[np.asarray(steps, np.int64)])
        starts, edges = self._era_starts, self._stage_edges
        total = np.zeros(np.shape(steps))
        for start, stop, by_edge in zip(
            starts, [*starts[1:], np.inf], self._earned_by_edge, strict=True
        ):
            for sign, step in ((1, np.clip(steps, start, stop)), (-1, start)):
                periods, into = np.divmod(step, edges[-1])
                total += sign * (periods * by_edge[-1] + np.interp(into, edges, by_edge))
        return total


def best_on_curve(
    curve: Curve | Logit, level: float, cost: float, low: float, high: float
) -> tuple[float, float]:
    """(price, reward) at the one peak that each formula has above the cost."""

    def rewards_at(prices: Floats) -> Floats:
        return np.array([(price - cost) * curve.chance(price / level) for price in prices.tolist()])

    return peak(rewards_at, low, high)
