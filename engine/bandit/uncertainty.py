"""The shops that a price test leaves possible."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field

from engine.bandit.demand import MAX_PRICES, Demand, DemandTable, Money, chances
from engine.config.schema import NotAllowed, Table, entries, require_one_each
from engine.config.uncertainty import WITHOUT, Factor, few_markets


class Rescaled(DemandTable):
    """A demand in one possible market. If it was a curve, it still has a chance at any price."""

    chance: Callable[[float], float] = Field(exclude=True)


class Uncertainty(Table):
    prices: Annotated[list[Money], entries(1, MAX_PRICES)]
    markets: Annotated[list[list[Factor]], few_markets]  # [market][price]

    def applied(self, market: int, demand: Demand, listed: list[float]) -> DemandTable:
        """Between its own prices, a market's factors are joined by straight lines."""

        def scaled(prices: list[float]) -> list[float]:
            factors = np.interp(prices, self.prices, self.markets[market])
            return list(map(float, np.minimum(factors * chances(demand, listed, prices), 1)))

        return Rescaled(
            curve="table", probabilities=scaled(listed), chance=lambda p: scaled([p])[0]
        )

    def check(self, listed: list[float]) -> None:
        if self.prices != sorted(set(self.prices)):
            raise NotAllowed("must rise from first to last.", "uncertainty", "prices")
        for index, factors in enumerate(self.markets):
            require_one_each(factors, len(self.prices), "price", "uncertainty", "markets", index)
        self.require_known(listed, "prices")

    def require_known(self, prices: list[float], *path: str | int) -> None:
        low, high = self.prices[0], self.prices[-1]
        if self.markets and not low <= min(prices) <= max(prices) <= high:
            rule = f"must lie from {low:g} to {high:g}: the fit says nothing of other prices."
            raise NotAllowed(f"{rule} {WITHOUT}", *path)
