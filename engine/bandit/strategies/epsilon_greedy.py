"""ε-greedy (Sutton and Barto, section 2.2)."""

from typing import Annotated, ClassVar, Literal

from engine.bandit.decision import Coin, Decision, Picture, Reason
from engine.bandit.shop import Arm, Choice, Shop
from engine.bandit.strategy import STRATEGIES, Forgetful
from engine.config.registry import Preset
from engine.config.schema import Probability
from engine.config.settings import about
from engine.formatting import plain
from engine.jit.compiling import jitable


@STRATEGIES.register
class EpsilonGreedy(Forgetful):
    TITLE: ClassVar = "ε-greedy"
    IDEA: ClassVar = "The best mean, but sometimes any price."
    SCORE: ClassVar = "mean"
    QUICK: ClassVar = True
    PRESETS: ClassVar = (Preset("No exploration", "Always the best mean so far.", {"epsilon": 0}),)

    kind: Literal["epsilon-greedy"] = "epsilon-greedy"
    epsilon: Annotated[
        Probability, about("Exploration ε", "The chance of offering any price, the best included.")
    ] = 0.1

    @jitable
    def score(self, arm: Arm, shop: Shop) -> float:
        return arm.mean

    @jitable
    def choose(self, best: int, shop: Shop) -> Choice:
        at_random = shop.any_arm()
        if shop.top_mean <= 0:  # the means tie at 0, and the first price would always win
            return at_random, Reason.NO_SALE_YET
        if shop.coin() < self.epsilon:
            return at_random, Reason.EXPLORING
        return best, Reason.HIGHEST_SCORE

    def picture(self, decision: Decision) -> Picture:
        tossed = decision.reason != Reason.NO_SALE_YET
        explored = decision.reason == Reason.EXPLORING
        return Coin(decision.scores, self.epsilon, explored if tossed else None)

    def sentence(self, decision: Decision, price: str) -> str:
        if decision.reason != Reason.EXPLORING:
            return super().sentence(decision, price)
        best = plain(decision.prices[decision.scores.argmax()])
        if best == price:
            return f"Explored: picked {price} at random, which happens to look best too."
        return f"Explored: picked {price} at random, leaving aside that {best} looks best."
