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

COVERAGE, BAND_SDS = 0.9, 1.645  # of the band on screen
FIT_AFTER_GROWTH = 1 / 6
# No shape is quite the truth: at each price it is only as good a guide as this many sales, ...
MISFIT_SALES = 2_800
# ... and it may be out by this chance, which matters where next to nobody buys.
MISFIT_CHANCE = 1 / 2_000
BOLDNESS, PATIENCE, SKEW = 1.32, 1.34, 0.2  # see `_optimism`
MOST_RIVALS = 16  # more prices than this lie so close that trying one tries its neighbours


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
        sd = sqrt(p * (1 - p) / (pulls + 1))
        reach = BAND_SDS * sd
        belief.low, belief.centre, belief.high = max(0.0, p - reach), p, min(1.0, p + reach)
        return (arm.margin - plan.bid) * min(1.0, p + belief.optimism * sd)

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
        work.trust[arm] = _trust(arm, shop)
    fit(shop.pulls, shop.sales, seen, work)
    leader = 0
    for arm in range(arms):
        _lend(arm, shop)
        work.chances[arm] = _chance(arm, shop)
        if shop.margins[arm] * work.chances[arm] > shop.margins[leader] * work.chances[leader]:
            leader = arm
    # This shop's share of the customers still to come, for each price.
    to_come = (shop.steps - shop.step) * shop.turn / shop.step / min(arms, MOST_RIVALS)
    for arm in range(arms):
        belief: Belief = shop.arm_states[arm]
        # A price that sells more seldom than the leader is slower to prove itself.
        ahead = to_come * sqrt(work.chances[arm] / work.chances[leader])
        skewness = _posterior(work.moments[arm])[2]
        belief.optimism = _optimism(ahead, belief.lent_pulls + shop.pulls[arm], skewness)


@jitable
def _trust(arm: int, shop: Shop) -> float:
    """What each of a price's pulls counts for in the fit."""
    pulls: float = max(shop.pulls[arm], 1.0)
    sales: float = shop.sales[arm]
    # Sales vary less than a Poisson count, by 1 − chance, and more by the shapes' misfit.
    trust = 1 / (_unsold(arm, shop) + sales / MISFIT_SALES)
    # No shape falls to 0, so a long history without a sale would drag every price's chance down.
    # It counts only for the pulls that would measure its chance to within the misfit.
    most_pulls = shop.turn + (sales / pulls + MISFIT_CHANCE) / MISFIT_CHANCE**2
    return min(trust, most_pulls / pulls)


@jitable
def _optimism(ahead: float, pulls: float, skewness: float) -> float:
    """In standard deviations. It has the form of the finite-horizon Gittins index, since a find is
    worth more with more customers ahead, and then Cornish and Fisher's allowance for skew."""
    z = sqrt(BOLDNESS * log1p(PATIENCE * ahead / pulls))
    return z * min(max(1 + SKEW * skewness * z, 0.5), 5.0)


@jitable
def _lend(arm: int, shop: Shop) -> None:
    """Put the posterior as pulls and sales, and take out those that are the price's own."""
    belief: Belief = shop.arm_states[arm]
    mean, variance, _ = _posterior(shop.tables.moments[arm])
    p = min(mean, 0.99)
    counted = shop.tables.trust[arm] * _unsold(arm, shop)  # the share of its own that is in the fit
    pulls = max(p * (1 - p) / variance - counted * shop.pulls[arm], 1.0)
    sales = p * (pulls + counted * shop.pulls[arm]) - counted * shop.sales[arm]
    # However sure the shapes are, their misfit leaves the last word to a price's own sales.
    kept = 1 / (1 + pulls * p / (1 - p) / MISFIT_SALES)
    belief.lent_pulls, belief.lent_sales = kept * pulls, kept * sales


@jitable
def _posterior(moments: Floats) -> tuple[float, float, float]:
    """Mean, variance and skewness."""
    mean, variance = moments[0], moments[1] - moments[0] ** 2
    third = moments[2] - mean * (3 * variance + mean**2)
    return mean, variance, third / (variance * sqrt(variance))


@jitable
def _unsold(arm: int, shop: Shop) -> float:
    """The chance of no sale, with a floor, as a price that has always sold may yet fail to."""
    return max(1 - _chance(arm, shop), 0.1)


@jitable
def _chance(arm: int, shop: Shop) -> float:
    return _pooled(shop.pulls[arm], shop.sales[arm], shop.arm_states[arm])[0]


@jitable
def _pooled(pulls: float, sales: float, belief: Belief) -> tuple[float, float]:
    """The chance of a sale from own and lent sales together, and the pulls that it rests on."""
    pulls = max(pulls + belief.lent_pulls, 1.0)
    return min(max((sales + belief.lent_sales) / pulls, 1e-9), 1.0), pulls
