"""UCB1 (Auer, Cesa-Bianchi and Fischer, 2002)."""

from math import inf, sqrt
from typing import Annotated, ClassVar, Literal

from engine.bandit.decision import Bonuses, Decision, Reason
from engine.bandit.shop import Arm, Choice, Shop
from engine.bandit.strategy import STRATEGIES, Forgetful
from engine.config.registry import Preset
from engine.config.schema import number
from engine.config.settings import about
from engine.formatting import amount, decimals_for
from engine.jit.compiling import jitable


@STRATEGIES.register
class Ucb1(Forgetful):
    TITLE: ClassVar = "UCB1"
    IDEA: ClassVar = "The best mean plus a bonus for doubt."
    OPTIMISTIC: ClassVar = True
    QUICK: ClassVar = True
    PRESETS: ClassVar = (
        Preset("No exploration", "No bonus for doubt: the best mean wins.", {"c": 0}),
    )

    kind: Literal["ucb1"] = "ucb1"
    c: Annotated[
        float, number(0, 10**12), about("Bonus weight c", "The higher, the more it explores.")
    ] = 0.7
    normalize: Annotated[
        bool,
        about("Scale the means", "Divide means by the largest, so that c suits any currency."),
    ] = True

    @jitable
    def score(self, arm: Arm, shop: Shop) -> float:
        """mean + c √(2 ln t / pulls)"""
        if arm.pulls == 0:
            return inf
        mean = arm.scaled_mean if self.normalize else arm.mean
        return mean + self.c * sqrt(2 * shop.log_t) * arm.inverse_root_pulls

    @jitable
    def choose(self, best: int, shop: Shop) -> Choice:
        if shop.top_mean <= 0:
            return shop.any_arm(), Reason.NO_SALE_YET
        return best, Reason.HIGHEST_SCORE

    def picture(self, decision: Decision) -> Bonuses:
        top_mean = float(decision.means.max())
        scaled = self.normalize and top_mean > 0
        return Bonuses.of(decision.means / (top_mean if scaled else 1), decision.scores, scaled)

    def score_in_words(self, decision: Decision, score: str) -> str:
        terms, arm = self.picture(decision), decision.arm
        decimals = decimals_for(decision.scores[arm])
        mean, bonus = amount(terms.means[arm], decimals), amount(terms.bonuses[arm], decimals)
        return f"{'scaled mean' if terms.scaled else 'mean'} {mean} + bonus {bonus} = {score}"
