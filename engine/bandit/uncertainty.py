"""The shops that a price test leaves possible."""

from typing import Annotated

import numpy as np

from engine.bandit.demand import MAX_PRICES, Demand, DemandTable, Money, chances
from engine.config.schema import NotAllowed, Table, entries, require_one_each
from engine.config.uncertainty import WITHOUT, Factor, few_markets


class Uncertainty(Table):
    prices: Annotated[list[Money], entries(1, MAX_PRICES)]
    markets: Annotated[list[list[Factor]], few_markets]  # [market][price]

    def applied(self, market: int, demand: Demand, listed: list[float]) -> DemandTable:
        """Between its own prices, a market's factors are joined by straight lines."""
        factors = np.interp(listed, self.prices, self.markets[market])
        scaled = np.minimum(factors * chances(demand, listed, listed), 1)
        return DemandTable(curve="table", probabilities=scaled.tolist())

    def check(self, listed: list[float]) -> None:
        if self.prices != sorted(set(self.prices)):
            raise NotAllowed("must rise from first to last.", "uncertainty", "prices")
        for index, factors in enumerate(self.markets):
            require_one_each(factors, len(self.prices), "price", "uncertainty", "markets", index)
        low, high = self.prices[0], self.prices[-1]
        if self.markets and not low <= min(listed) <= max(listed) <= high:
            rule = f"must lie from {low:g} to {high:g}: the fit says nothing of other prices."
            raise NotAllowed(f"{rule} {WITHOUT}", "prices")
