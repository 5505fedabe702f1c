"""The markets that a log of bookings leaves possible, and the fares that it says little about."""

from typing import Annotated

import numpy as np

from engine.airfare.schema import MAX_SEGMENTS, MarketScenario, PoissonDemand
from engine.arrays import Flags
from engine.config.schema import NotAllowed, Probability, Table, entries
from engine.config.uncertainty import WITHOUT, Factor, few_markets


class Uncertainty(Table):
    markets: Annotated[list[list[list[Factor]]], few_markets]  # [market][segment][adjustment]
    unsupported: Annotated[list[list[float]], entries(0, MAX_SEGMENTS)] = []  # [segment]
    margin: Probability = 0.0  # of revenue: what the scenario's simplicity may put a gain off by

    def applied(self, market: int, scenario: MarketScenario) -> PoissonDemand:
        means = np.multiply(scenario.demand.mean, self.markets[market])
        return PoissonDemand.model_construct(model="poisson", mean=means.tolist())

    def unsupported_flags(self, scenario: MarketScenario) -> Flags:
        """[segment, action]"""
        listed = self.unsupported or [[]] * scenario.segments
        return np.array([np.isin(scenario.adjustments, each) for each in listed])

    def check(self, scenario: MarketScenario) -> None:
        def refuse(rule: str, *path: str | int) -> NotAllowed:
            return NotAllowed(f"{rule} {WITHOUT}", "uncertainty", *path)

        segments, fares = scenario.segments, len(scenario.adjustments)
        if not isinstance(scenario.demand, PoissonDemand):
            raise refuse("needs Poisson demand, which has a mean for each fare.")
        for index, market in enumerate(self.markets):
            if [*map(len, market)] != [fares] * segments:
                shape = f"{segments} rows of {fares} factors"
                raise refuse(f"must have {shape}, as demand.mean has.", "markets", index)
        if len(self.unsupported) not in (0, segments):
            raise refuse(f"must have {segments} entries, one for each segment.", "unsupported")
        for index, listed in enumerate(self.unsupported):
            if not set(listed) <= set(scenario.adjustments):
                raise refuse("must hold only values of adjustments.", "unsupported", index)
