"""EXP3 (Auer, Cesa-Bianchi, Freund and Schapire, 2002)."""

from math import e, exp, log, sqrt
from typing import Annotated, ClassVar, Literal

from engine.bandit.shop import Arm, Choice, Shop
from engine.bandit.strategy import STRATEGIES, Strategy
from engine.config.schema import number
from engine.config.settings import about
from engine.jit.compiling import jitable


class Weight:
    weight: float
    chance: float  # that it was last offered with; 0 at first
    sales: float  # those that the weight has counted


@STRATEGIES.register
class Exp3(Strategy):
    TITLE: ClassVar = "EXP3"
    IDEA: ClassVar = "By lot, with weights that sales raise."
    SCORE: ClassVar = "chance"
    ARM_STATE: ClassVar = Weight

    kind: Literal["exp3"] = "exp3"
    gamma: Annotated[
        Annotated[float, number(0, 1, above=True)] | None,
        about(
            "Exploration γ", "The share of chance spread evenly; from the horizon, if not given."
        ),
    ] = None

    @property
    def given_gamma(self) -> float:
        return self.gamma or 0.0

    @jitable
    def update(self, shop: Shop) -> None:
        arms, total = len(shop.prices), 0.0
        best_for_horizon = sqrt(arms * log(max(arms, 2)) / ((e - 1) * shop.steps))
        gamma = self.given_gamma or min(1.0, best_for_horizon)
        for arm in range(arms):
            own: Weight = shop.arm_states[arm]
            if own.chance == 0:
                own.weight = 1.0
            elif shop.sales[arm] > own.sales:
                reward = (shop.sales[arm] - own.sales) * shop.margins[arm] / shop.top_margin
                gain = gamma * reward / (arms * own.chance)
                # Kept within a float, however large a batch of sales is.
                own.weight = max(own.weight * exp(min(gain, 300.0)), 1e-150)
            own.sales = shop.sales[arm]
            total += own.weight
        for arm in range(arms):
            own = shop.arm_states[arm]
            own.weight /= total
            own.chance = (1 - gamma) * own.weight + gamma / arms

    @jitable
    def score(self, arm: Arm, shop: Shop) -> float:
        own: Weight = shop.arm_states[arm.number]
        return own.chance

    @jitable
    def choose(self, best: int, shop: Shop) -> Choice:
        return shop.draw_by_scores()
