"""One price, whatever happens."""

from typing import Annotated, ClassVar, Literal

from engine.bandit.decision import UNLISTED, Decision, Reason
from engine.bandit.demand import Money
from engine.bandit.shop import Choice, Shop
from engine.bandit.strategy import STRATEGIES, Strategy
from engine.config.settings import about
from engine.jit.compiling import jitable


@STRATEGIES.register
class Fixed(Strategy):
    TITLE: ClassVar = "Fixed price"
    IDEA: ClassVar = "One price throughout."
    QUICK: ClassVar = True

    kind: Literal["fixed"] = "fixed"
    price: Annotated[Money, about("Price", "Any price on a curve, or a listed one.")]

    def unlisted_price(self, prices: list[float]) -> float | None:
        return None if self.price in prices else self.price

    @jitable
    def choose(self, best: int, shop: Shop) -> Choice:
        for arm in range(len(shop.prices)):
            if shop.prices[arm] == self.price:
                return arm, Reason.FIXED
        return len(shop.prices) + UNLISTED, Reason.FIXED

    def sentence(self, decision: Decision, price: str) -> str:
        return f"Offered {price}, as always."
