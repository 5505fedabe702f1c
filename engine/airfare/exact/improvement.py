"""The improvement test: in each state, take the challenger's action once, then the baseline's.

The advantage is r + γ V(s′) − V(s), with the baseline's V and seat counts uniform in the band.
"""

from typing import NamedTuple

import numpy as np

from engine.airfare.exact.dynamic_programming import BandModel, PolicySolution, plan_values
from engine.airfare.market.bands import Bands, Plan
from engine.airfare.market.rules import Market, sell
from engine.airfare.market.sampling import cumulative
from engine.arrays import Flags, Floats, Ints
from engine.experiment.statistics import ratio

# A state gets no answer if more than this share of its moves lead to states with no value.
MOST_UNKNOWN = 0.01


class Advantages(NamedTuple):
    grid: Floats  # [segment, band]; NaN where there is no answer

    @property
    def states(self) -> int:
        return int(np.isfinite(self.grid).sum())

    @property
    def ahead(self) -> int:
        return int((self.grid > 0).sum())

    @property
    def behind(self) -> int:
        return int((self.grid < 0).sum())

    @property
    def outcome(self) -> str:
        """What the test says of the challenger."""
        if self.ahead:
            return "mixed" if self.behind else "better"
        return "worse" if self.behind else "equal"


def exact_test(baseline: PolicySolution, challenger: Plan, tested: Flags) -> Advantages:
    market, bands, values = baseline.market, baseline.bands, baseline.seat_values
    once = [
        plan_values(market, challenger, segment, market.discount * values[segment + 1])
        for segment in range(market.segments)
    ]
    advantage = bands.means(np.array(once) - values[:-1])
    return _settled(advantage, np.abs(values).max(), tested)


def learned_test(model: BandModel, values: Floats, discount: float, tested: Flags) -> Advantages:
    """`values` may stop short of the last segment; what lies beyond them counts as 0."""
    rows = len(values)
    later = np.vstack([values[1:], np.zeros(values.shape[1])])[:rows, np.newaxis]
    reward, transition = model.reward[:rows], model.transition[:rows]
    known = (transition * np.isfinite(later)).sum(axis=2)
    future = ratio(np.nansum(transition * later, axis=2), known * (known >= 1 - MOST_UNKNOWN))
    advantage = np.full(tested.shape, np.nan)
    advantage[:rows] = reward + discount * future - values
    return _settled(advantage, np.abs(model.reward).max(), tested)


def sampled_model(
    market: Market, plan: Plan, bands: Bands, samples: int, generator: "np.random.Generator"
) -> BandModel:
    """A band model estimated from `samples` steps out of each state."""
    reward = np.zeros((market.segments, len(bands)))
    transition = np.zeros((market.segments, len(bands), len(bands)))
    origin = np.repeat(np.arange(len(bands)), samples)
    for segment in range(market.segments):
        booked = generator.integers(bands.lowest[origin], bands.ends[origin])
        action = _draw(cumulative(plan.chances[segment]), plan.bands.of_seats[booked], generator)
        demand = _draw(market.at_most[segment], action, generator)
        if chance := market.attrition.cancel[segment]:
            booked -= generator.binomial(booked, chance)
        _, held, earned = sell(booked, demand, market.net_fares[segment, action], market.limit)
        if market.costs_denials(segment):
            showed = generator.binomial(held, market.attrition.show_up)
            earned -= market.denied_cost * np.maximum(showed - market.capacity, 0)
        reward[segment] = np.bincount(origin, earned) / samples
        np.add.at(transition[segment], (origin, bands.of_seats[held]), 1 / samples)
    return BandModel(reward, transition)


def _draw(at_most: Floats, rows: Ints, generator: "np.random.Generator") -> Ints:
    """One draw from each of `rows` of a table of distributions, searched as one rising line."""
    count, width = at_most.shape
    line = (at_most + np.arange(count)[:, np.newaxis]).ravel()
    found = np.searchsorted(line, rows + generator.random(len(rows)), side="right")
    draws: Ints = np.minimum(found - rows * width, width - 1)
    return draws


def _settled(advantage: Floats, scale: float, tested: Flags) -> Advantages:
    """Rounding errors become zeros, and untested states blanks."""
    advantage = np.where(np.abs(advantage) <= 1e-10 * scale, 0.0, advantage)
    return Advantages(np.where(tested, advantage, np.nan))
