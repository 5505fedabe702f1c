"""Greedy: never explore (Sutton and Barto, section 2.2)."""

from typing import ClassVar, Literal

from engine.bandit.decision import Decision, Picture, Scores
from engine.bandit.strategies.epsilon_greedy import EpsilonGreedy
from engine.bandit.strategy import STRATEGIES, Forgetful


@STRATEGIES.register
class Greedy(Forgetful):
    TITLE: ClassVar = "Greedy"
    IDEA: ClassVar = "Always the best mean so far."
    SCORE: ClassVar = "mean"
    QUICK: ClassVar = True

    kind: Literal["greedy"] = "greedy"

    def rule(self) -> EpsilonGreedy:
        return EpsilonGreedy(epsilon=0)

    def picture(self, decision: Decision) -> Picture:
        return Scores(decision.scores)
