"""KL-UCB (Garivier and Cappé, 2011)."""

from math import exp, inf, log
from typing import ClassVar, Literal

from engine.bandit.decision import Bonuses, Decision, Picture
from engine.bandit.shop import Arm, Shop
from engine.bandit.strategy import STRATEGIES, Forgetful
from engine.jit.compiling import jitable

CERTAIN = 1 - 1e-9


class Bound:
    chance: float  # the last one found, from which the next search starts


@STRATEGIES.register
class KlUcb(Forgetful):
    TITLE: ClassVar = "KL-UCB"
    IDEA: ClassVar = "The highest reward still plausible."
    SCORE: ClassVar = "bound"
    ARM_STATE: ClassVar = Bound
    OPTIMISTIC: ClassVar = True

    kind: Literal["kl-ucb"] = "kl-ucb"

    @jitable
    def score(self, arm: Arm, shop: Shop) -> float:
        if arm.pulls == 0:
            return inf
        bound: Bound = shop.arm_states[arm.number]
        bound.chance = upper_bound(arm.sales / arm.pulls, shop.log_t / arm.pulls, bound.chance)
        return arm.margin * bound.chance

    def picture(self, decision: Decision) -> Picture:
        return Bonuses.of(decision.means, decision.scores, scaled=False)


@jitable
def upper_bound(p: float, divergence: float, guess: float) -> float:
    """The q above p with KL(p, q) = divergence.

    Newton's method on ln(1 − q), in which KL is convex and, near q = 1, almost straight.
    """
    if not 0 < p < CERTAIN:
        return 1 - (1 - p) * exp(-divergence)
    q = guess if p < guess < 1 else (1 + p) / 2
    for _ in range(100):
        excess = p * log(p / q) + (1 - p) * log((1 - p) / (1 - q)) - divergence
        if excess < 0 and q >= CERTAIN:
            break
        step = excess * q / (q - p)
        if abs(step) < 1e-3 * min((q - p) / (1 - q), 1.0):  # the error left is about its square
            return q - step * (1 - q)
        q = min(1 - (1 - q) * exp(step), CERTAIN)
    return q
