"""Thompson sampling (Thompson, 1933)."""

from typing import ClassVar, Literal

from engine.bandit.decision import Beliefs, Decision, Picture
from engine.bandit.shop import Arm, Shop
from engine.bandit.strategy import STRATEGIES, Forgetful
from engine.jit.compiling import jitable


class Sampler(Forgetful):
    """A strategy that scores each price by a draw from its belief."""

    SCORE: ClassVar = "draw"
    OPTIMISTIC: ClassVar = True

    @jitable
    def score(self, arm: Arm, shop: Shop) -> float:
        return arm.margin * shop.beta(arm, 1 + arm.sales, 1 + arm.pulls - arm.sales)

    def picture(self, decision: Decision) -> Picture:
        pulls, sales, _ = decision.known
        return Beliefs(decision.margins, 1 + sales, 1 + pulls - sales, decision.scores)


@STRATEGIES.register
class Thompson(Sampler):
    TITLE: ClassVar = "Thompson sampling"
    IDEA: ClassVar = "The best draw from its beliefs."

    kind: Literal["thompson"] = "thompson"
