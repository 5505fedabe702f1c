"""Softmax, or Boltzmann, exploration."""

from math import exp
from typing import Annotated, ClassVar, Literal

from engine.bandit.shop import Arm, Choice, Shop
from engine.bandit.strategy import STRATEGIES, Forgetful
from engine.config.schema import number
from engine.config.settings import about
from engine.jit.compiling import jitable


@STRATEGIES.register
class Softmax(Forgetful):
    TITLE: ClassVar = "Softmax"
    IDEA: ClassVar = "By lot, favouring good means."
    SCORE: ClassVar = "chance"

    kind: Literal["softmax"] = "softmax"
    temperature: Annotated[
        float,
        number(0.0001, 1_000),
        about("Temperature", "Near 0 it is greedy; the higher, the more even the chances."),
    ] = 0.1

    @jitable
    def score(self, arm: Arm, shop: Shop) -> float:
        if arm.pulls == 0 or shop.top_mean <= 0:
            return 1.0  # the benefit of the doubt: it counts as the best
        return exp((arm.scaled_mean - 1) / self.temperature)

    @jitable
    def choose(self, best: int, shop: Shop) -> Choice:
        return shop.draw_by_scores()
