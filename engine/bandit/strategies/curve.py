"""The strategy that learns one demand curve from the sales at every price."""

from math import log1p, sqrt
from typing import ClassVar, Literal

import numpy as np

from engine.arrays import Floats
from engine.bandit.curve_fit import Workspace, fit
from engine.bandit.decision import Band, Decision, Picture
from engine.bandit.shop import Arm, Shop
from engine.bandit.strategy import STRATEGIES, Forgetful, Logged
from engine.jit.compiling import jitable

COVERAGE, BAND = 0.9, 1.645  # and that in standard deviations
FIT_AFTER_GROWTH = 1 / 8
# However sure the shapes are, they lend fewer pulls than this + that × the price's own.
MOST_LENT, MOST_LENT_A_PULL = 1_500, 27
# Each customer to come counts for this much toward exploring.
PATIENCE = 0.7


class Schedule:
    next_fit: float  # the turn


class Belief:
    # What the other prices say of this one, as pulls and sales lent to it.
    lent_pulls: float
    lent_sales: float
    optimism: float  # in standard deviations
    # The chance of a sale.
    low: float
    centre: float
    high: float


@STRATEGIES.register
class CurveLearner(Forgetful):
    TITLE: ClassVar = "Curve learner"
    IDEA: ClassVar = "Learns one demand curve from all prices."
    STATE: ClassVar = Schedule
    ARM_STATE: ClassVar = Belief
    LOG: ClassVar = Logged("belief", ("low", "centre", "high"), low=0, high=1)

    kind: Literal["curve"] = "curve"

    def tables(self, prices: Floats) -> Workspace:
        return Workspace.of(prices)

    @jitable
    def update(self, shop: Shop) -> None:
        """Fit the curve again, if the data has grown enough."""
        schedule: Schedule = shop.state()
        if shop.turn < schedule.next_fit:
            return
        work: Workspace = shop.tables
        seen = 0.0
        for arm in range(len(shop.prices)):
            work.chances[arm] = _pooled(shop.pulls[arm], shop.sales[arm], shop.arm_states[arm])[0]
            seen += shop.pulls[arm]
        schedule.next_fit = shop.turn + FIT_AFTER_GROWTH * seen
        fit(shop.pulls, shop.sales, work)
        to_come = max(shop.steps - shop.step, 0) * shop.turn / shop.step
        for arm in range(len(shop.prices)):
            belief: Belief = shop.arm_states[arm]
            p, own = work.chances[arm], shop.pulls[arm]
            lent = max(p * (1 - p) / work.chance_variances[arm] - own, 1.0)
            lent = 1 / (1 / lent + 1 / (MOST_LENT + MOST_LENT_A_PULL * own))
            belief.lent_pulls, belief.lent_sales = lent, p * (lent + own) - shop.sales[arm]
            # The form of the finite-horizon Gittins index: a find is worth more with more to come.
            belief.optimism = sqrt(log1p(PATIENCE * to_come / (lent + own)))

    @jitable
    def score(self, arm: Arm, shop: Shop) -> float:
        belief: Belief = shop.arm_states[arm.number]
        p, pulls = _pooled(arm.pulls, arm.sales, belief)
        sd = sqrt(p * (1 - p) / (pulls + 1))
        belief.low, belief.centre, belief.high = max(0.0, p - BAND * sd), p, min(1.0, p + BAND * sd)
        return arm.margin * min(1.0, p + belief.optimism * sd)

    def picture(self, decision: Decision) -> Picture:
        # Sorted, since a price below the cost turns its band over.
        low, centre, high = np.sort(decision.margins * decision.logged, axis=0)
        return Band(low, centre, high, COVERAGE, decision.scores)


@jitable
def _pooled(pulls: float, sales: float, belief: Belief) -> tuple[float, float]:
    """The chance of a sale from own and lent sales together, and the pulls that it rests on."""
    pulls = max(pulls + belief.lent_pulls, 1.0)
    return min(max((sales + belief.lent_sales) / pulls, 1e-9), 1.0), pulls
