"""One price, whatever happens."""

from typing import Annotated, ClassVar, Literal

from engine.bandit.decision import Decision, Reason
from engine.bandit.demand import Money
from engine.bandit.shop import Choice, Shop
from engine.bandit.strategy import STRATEGIES, Strategy
from engine.config.schema import NotAllowed
from engine.config.settings import about
from engine.jit.compiling import jitable


@STRATEGIES.register
class Fixed(Strategy):
    TITLE: ClassVar = "Fixed price"
    IDEA: ClassVar = "One price throughout."
    QUICK: ClassVar = True

    kind: Literal["fixed"] = "fixed"
    price: Annotated[Money, about("Price", "The listed price that it offers.")]

    def check(self, prices: list[float]) -> None:
        if self.price not in prices:
            listed = ", ".join(f"{price:g}" for price in prices)
            raise NotAllowed(f"must be a listed price: {listed}.", "price")

    @jitable
    def choose(self, best: int, shop: Shop) -> Choice:
        arm = 0
        while shop.prices[arm] != self.price:
            arm += 1
        return arm, Reason.FIXED

    def sentence(self, decision: Decision, price: str) -> str:
        return f"Offered {price}, as always."
