"""The person playing, as the loop sees them."""

from typing import ClassVar, Literal

from engine.bandit.decision import Decision, Reason
from engine.bandit.shop import Choice, Shop
from engine.bandit.strategy import Strategy
from engine.jit.compiling import jitable


class Person(Strategy):
    """A fixed choice that they keep changing."""

    TITLE: ClassVar = "You"
    IDEA: ClassVar = "Your own choices."

    kind: Literal["you"] = "you"
    arm: int

    @jitable
    def choose(self, best: int, shop: Shop) -> Choice:
        return self.arm, Reason.FIXED

    def sentence(self, decision: Decision, price: str) -> str:
        return f"You offered {price}."
