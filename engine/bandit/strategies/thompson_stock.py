"""Thompson sampling for a limited stock: TS-update (Ferreira, Simchi-Levi and Wang, 2018)."""

from typing import ClassVar, Literal

from engine.bandit.decision import Decision, Reason
from engine.bandit.pacing import best_mix
from engine.bandit.shop import Choice, Shop
from engine.bandit.strategies.thompson import Sampler
from engine.bandit.strategy import STRATEGIES
from engine.formatting import percent, plain
from engine.jit.compiling import jitable


@STRATEGIES.register
class ThompsonStock(Sampler):
    TITLE: ClassVar = "Thompson with stock"
    IDEA: ClassVar = "The best mix of draws that makes the stock last."
    PACES: ClassVar = True

    kind: Literal["thompson-stock"] = "thompson-stock"

    @jitable
    def choose(self, best: int, shop: Shop) -> Choice:
        mix = best_mix(shop.scores, shop.margins, shop.stock / shop.customers_left())
        if mix.slow == mix.fast:
            return best, Reason.HIGHEST_SCORE
        return mix.fast if shop.coin() < mix.fast_share else mix.slow, Reason.PACED

    def sentence(self, decision: Decision, price: str) -> str:
        if decision.reason != Reason.PACED:
            return super().sentence(decision, price)
        rate = decision.stock / decision.customers_left
        mix = best_mix(decision.scores, decision.margins, rate)
        offers = [*map(plain, decision.prices), "nothing"]
        return (
            f"Offered {price} by lot: its stock can serve {percent(rate)} of those to come, so "
            f"{percent(mix.fast_share)} should see {offers[mix.fast]} and the rest "
            f"{offers[mix.slow]}."
        )
