"""Greedy: never explore (Sutton and Barto, section 2.2)."""

from typing import ClassVar, Literal

from engine.bandit.decision import Decision, Picture, Reason, Scores
from engine.bandit.shop import Arm, Choice, Shop
from engine.bandit.strategy import STRATEGIES, Forgetful
from engine.jit.compiling import jitable


@STRATEGIES.register
class Greedy(Forgetful):
    TITLE: ClassVar = "Greedy"
    IDEA: ClassVar = "Always the best mean so far."
    SCORE: ClassVar = "mean"
    QUICK: ClassVar = True

    kind: Literal["greedy"] = "greedy"

    @jitable
    def score(self, arm: Arm, shop: Shop) -> float:
        return arm.mean

    @jitable
    def choose(self, best: int, shop: Shop) -> Choice:
        if shop.top_mean <= 0:  # the means tie at 0, and the first price would always win
            return shop.any_arm(), Reason.NO_SALE_YET
        return best, Reason.HIGHEST_SCORE

    def picture(self, decision: Decision) -> Picture:
        return Scores(decision.scores)
