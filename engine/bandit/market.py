"""The truth about a bandit market, which the strategies never see."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Floats
from engine.bandit.scenario import BanditScenario, Curve, Logit

# Reactivity is the tenth step after step 100 with mean reward at 95% of the benchmark.
REACTIVITY_AFTER = 100
REACTIVITY_HITS = 10
REACTIVITY_SHARE = 0.95


@dataclass(frozen=True)
class Market:
    prices: Floats
    margins: Floats
    chances: Floats
    # The benchmark for regret: the best price in the listed range, and what it earns a customer.
    best_price: float
    best_reward: float

    @classmethod
    def of(cls, scenario: BanditScenario) -> Self:
        prices, chances = np.array(scenario.prices), np.array(scenario.chances)
        margins = prices - scenario.unit_cost
        candidates = list(zip(margins * chances, prices, strict=True))
        if isinstance(scenario.demand, Curve | Logit):
            candidates.append(_peak(scenario.demand, scenario.unit_cost, prices))
        reward, price = max(candidates, key=lambda candidate: candidate[0])
        return cls(prices, margins, chances, float(price), float(reward))

    @property
    def rewards(self) -> Floats:
        """What each listed price earns a customer, on average."""
        return self.margins * self.chances

    @property
    def best_arm(self) -> int:
        return int(self.rewards.argmax())


def _peak(curve: Curve | Logit, cost: float, prices: Floats) -> tuple[float, float]:
    """(reward, price) at the top of the curve, by zooming in on a grid.

    Each formula has one peak above the cost. A grid finds it even beside a long stretch of no
    sales, where a bracketing search is lost; ties go to the lower price, where the peak lies.
    """
    low, high = max(cost, prices.min()), prices.max()
    for _ in range(24):
        grid = np.linspace(low, high, 17)
        rewards = [(price - cost) * curve.chance(price) for price in grid]
        top = int(np.argmax(rewards))
        low, high = grid[max(top - 1, 0)], grid[min(top + 1, 16)]
    return rewards[top], grid[top]
