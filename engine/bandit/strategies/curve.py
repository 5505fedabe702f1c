"""The strategy that learns one demand curve from the sales at every price."""

from math import inf, log1p, sqrt
from typing import ClassVar, Literal

import numpy as np

from engine.arrays import Floats
from engine.bandit.curve_fit import Workspace, fit
from engine.bandit.decision import Band, Decision
from engine.bandit.pacing import bid_price
from engine.bandit.shop import Arm, Shop
from engine.bandit.strategy import STRATEGIES, Forgetful, Logged
from engine.formatting import amount, decimals_for
from engine.jit.compiling import jitable

COVERAGE, BAND = 0.9, 1.645  # and that in standard deviations
FIT_AFTER_GROWTH = 1 / 8
# However sure the shapes are, they lend fewer pulls than this + that × the price's own.
MOST_LENT, MOST_LENT_A_PULL = 2_800, 22
# Each customer to come counts for this much toward exploring.
PATIENCE = 0.06
# A chance that rests on few sales has more room above it than its sd says.
SKEW = 0.9


class Plan:
    next_fit: float  # the turn
    bid: float  # what a unit of a limited stock would earn if it were kept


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
    PACES: ClassVar = True
    STATE: ClassVar = Plan
    ARM_STATE: ClassVar = Belief
    LOG: ClassVar = Logged("belief", ("low", "centre", "high"), low=0, high=1)

    kind: Literal["curve"] = "curve"

    def tables(self, prices: Floats) -> Workspace:
        return Workspace.of(prices)

    @jitable
    def update(self, shop: Shop) -> None:
        plan: Plan = shop.state()
        if shop.turn >= plan.next_fit:
            _refit(shop, plan)
        if 0 < shop.stock < inf:
            rewards, sales = shop.tables.rewards, 0.0
            for arm in range(len(shop.prices)):
                rewards[arm] = shop.margins[arm] * _chance(arm, shop)
                sales += shop.sales[arm]
            plan.bid = bid_price(rewards, shop.margins, shop.stock, shop.customers_left(), sales)

    @jitable
    def score(self, arm: Arm, shop: Shop) -> float:
        """(margin − bid price) × an optimistic chance of a sale"""
        plan: Plan = shop.state()
        belief: Belief = shop.arm_states[arm.number]
        p, pulls = _pooled(arm.pulls, arm.sales, belief)
        z, spread = belief.optimism, (1 - p) / (pulls + 1)
        sd = sqrt(p * spread)
        belief.low, belief.centre, belief.high = max(0.0, p - BAND * sd), p, min(1.0, p + BAND * sd)
        return (arm.margin - plan.bid) * min(1.0, p + z * sd + SKEW * z * z * spread)

    def picture(self, decision: Decision) -> Band:
        bid, margins = 0.0, decision.margins
        if decision.stock < inf:
            rewards, sales = margins * decision.logged[1], decision.known.sales.sum()
            bid = bid_price(rewards, margins, decision.stock, decision.customers_left, sales)
        # Sorted, since a price below the cost turns its band over.
        low, centre, high = np.sort((margins - bid) * decision.logged, axis=0)
        return Band(low, centre, high, COVERAGE, decision.scores, bid)

    def score_in_words(self, decision: Decision, score: str) -> str:
        if bid := self.picture(decision).bid:
            return f"with a unit worth {amount(bid, decimals_for(bid))} later, its score, {score},"
        return f"its hopeful score, {score},"


@jitable
def _refit(shop: Shop, plan: Plan) -> None:
    """Fit the curve again, and turn it into what each price borrows from the others."""
    work: Workspace = shop.tables
    arms, seen = len(shop.prices), 0.0
    for arm in range(arms):
        seen += shop.pulls[arm]
    if plan.next_fit and not seen:  # it is still waiting for its first news
        return
    plan.next_fit = shop.turn + FIT_AFTER_GROWTH * min(seen, shop.turn)
    for arm in range(arms):
        work.chances[arm] = _chance(arm, shop)
    fit(shop.pulls, shop.sales, work)
    to_come = (shop.steps - shop.step) * shop.turn / shop.step
    for arm in range(arms):
        belief: Belief = shop.arm_states[arm]
        p, own = work.chances[arm], shop.pulls[arm]
        lent = max(p * (1 - p) / work.chance_variances[arm] - own, 1.0)
        lent = 1 / (1 / lent + 1 / (MOST_LENT + MOST_LENT_A_PULL * own))
        belief.lent_pulls, belief.lent_sales = lent, p * (lent + own) - shop.sales[arm]
        # The form of the finite-horizon Gittins index: a find is worth more with more to come.
        belief.optimism = sqrt(log1p(PATIENCE * to_come / (lent + own)))


@jitable
def _chance(arm: int, shop: Shop) -> float:
    return _pooled(shop.pulls[arm], shop.sales[arm], shop.arm_states[arm])[0]


@jitable
def _pooled(pulls: float, sales: float, belief: Belief) -> tuple[float, float]:
    """The chance of a sale from own and lent sales together, and the pulls that it rests on."""
    pulls = max(pulls + belief.lent_pulls, 1.0)
    return min(max((sales + belief.lent_sales) / pulls, 1e-9), 1.0), pulls
