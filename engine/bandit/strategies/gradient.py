"""The gradient bandit (Sutton and Barto, section 2.8)."""

from math import exp, inf
from typing import Annotated, ClassVar, Literal

from engine.bandit.shop import Arm, Choice, Shop
from engine.bandit.strategy import STRATEGIES, Strategy
from engine.config.schema import number
from engine.config.settings import about
from engine.jit.compiling import jitable


class Preference:
    preference: float  # H
    chance: float  # π, as it was last offered with; 0 at first
    # Those that the preference has counted.
    pulls: float
    sales: float


@STRATEGIES.register
class Gradient(Strategy):
    TITLE: ClassVar = "Gradient bandit"
    IDEA: ClassVar = "By lot, favouring prices that beat its average."
    SCORE: ClassVar = "chance"
    ARM_STATE: ClassVar = Preference

    kind: Literal["gradient"] = "gradient"
    alpha: Annotated[
        float,
        number(0, 1_000, above=True),
        about("Step size α", "How far each reward moves the preferences."),
    ] = 0.2

    @jitable
    def update(self, shop: Shop) -> None:
        """H(a) += α (R − R̄) (1[a was offered] − π(a)), summed over the customers just heard of.

        Rewards are shares of the largest margin, so that the currency cannot matter.
        """
        baseline, total = _baseline(shop), 0.0
        for arm in range(len(shop.prices)):
            total += _advantage(arm, baseline, shop)
        for arm in range(len(shop.prices)):
            own: Preference = shop.arm_states[arm]
            own.preference += self.alpha * (_advantage(arm, baseline, shop) - own.chance * total)
            own.pulls, own.sales = shop.pulls[arm], shop.sales[arm]
        _softmax(shop)

    @jitable
    def score(self, arm: Arm, shop: Shop) -> float:
        own: Preference = shop.arm_states[arm.number]
        return own.chance

    @jitable
    def choose(self, best: int, shop: Shop) -> Choice:
        return shop.draw_by_scores()


@jitable
def _baseline(shop: Shop) -> float:
    """R̄: the mean reward before the latest customers, or theirs if they are the first."""
    earned = pulls = all_earned = all_pulls = 0.0
    for arm in range(len(shop.prices)):
        own: Preference = shop.arm_states[arm]
        earned, pulls = earned + own.sales * shop.margins[arm], pulls + own.pulls
        all_earned += shop.sales[arm] * shop.margins[arm]
        all_pulls += shop.pulls[arm]
    return earned / pulls if pulls else all_earned / max(all_pulls, 1.0)


@jitable
def _advantage(arm: int, baseline: float, shop: Shop) -> float:
    """R − R̄, summed over the latest customers who were offered this price."""
    own: Preference = shop.arm_states[arm]
    if own.chance == 0:  # any sales so far were another strategy's, before a what-if
        return 0.0
    earned = (shop.sales[arm] - own.sales) * shop.margins[arm]
    return float(earned - (shop.pulls[arm] - own.pulls) * baseline) / shop.top_margin


@jitable
def _softmax(shop: Shop) -> None:
    """π(a) = exp H(a) / Σ exp H."""
    states, top, total = shop.arm_states, -inf, 0.0
    for arm in range(len(states)):
        top = max(top, states[arm].preference)
    for arm in range(len(states)):
        states[arm].chance = exp(states[arm].preference - top)
        total += states[arm].chance
    for arm in range(len(states)):
        states[arm].chance /= total
