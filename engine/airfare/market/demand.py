"""A scenario's demand, as tables by segment and action."""

import math

import numpy as np

from engine.airfare.market.distributions import normal_at_most, poisson_at_most
from engine.airfare.schema import MarketScenario, NormalDemand
from engine.arrays import Floats

# Demand this many standard deviations above its mean is rarer than a float can tell.
REACH = 8.5
# From this sd on, an integral gives the mean of rounded demand to a millionth of a customer.
SMOOTH = 8


def demand_at_most(scenario: MarketScenario) -> Floats:
    """[segment, action, d]: the chance that demand is at most d.

    The table stops at the booking limit, or where demand runs out; its last entry is the rest.
    """
    demand, limit = scenario.demand, scenario.booking_limit
    if isinstance(demand, NormalDemand):
        mean, sd = _normal(demand, scenario.adjustments)
        counts = np.arange(np.clip(int((mean + REACH * sd).max()) + 1, 1, limit) + 1)
        at_most = _rounded_at_most(counts, mean, sd)
    else:
        mean = np.array(demand.mean)[..., np.newaxis]
        most = mean.max() + REACH * np.sqrt(mean.max()) + 15  # Poisson's tail is the longer
        at_most = poisson_at_most(min(int(most), limit), mean)
    at_most[..., -1] = 1
    return at_most


def mean_demand(scenario: MarketScenario) -> Floats:
    """[segment, action]: of all customers, however few seats there are. It is Σ P(demand > d)."""
    if not isinstance(scenario.demand, NormalDemand):
        return np.array(scenario.demand.mean)
    mean, sd = _normal(scenario.demand, scenario.adjustments)
    far = int(REACH * min(sd.max(), SMOOTH)) + 1
    fewest = np.maximum(np.floor(mean) - far, 0)
    more_than = 1 - _rounded_at_most(fewest + np.arange(2 * far + 1), mean, sd)
    summed = fewest + more_than.sum(axis=2, keepdims=True)
    # The same sum by the Euler–Maclaurin formula.
    wide = np.maximum(sd, SMOOTH)
    z = (mean - 0.5) / wide
    density = np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    integral = wide * (density + z * normal_at_most(z)) - density / (24 * wide)
    means: Floats = np.where(sd < SMOOTH, summed, integral)[..., 0]
    return means


def _normal(demand: NormalDemand, adjustments: list[float]) -> tuple[Floats, Floats]:
    """[segment, action, 1]: the mean and sd before rounding."""
    percents = np.array(adjustments)[:, np.newaxis]
    mean = np.reshape(demand.mean, (-1, 1, 1)) + demand.mean_per_percent * percents
    return mean, np.reshape(demand.sd, (-1, 1, 1)) + demand.sd_per_percent * percents


def _rounded_at_most(counts: Floats, mean: Floats, sd: Floats) -> Floats:
    # Rounding down makes "at most d" mean "below d + 1". The nudge keeps a whole-numbered mean
    # whole when the sd is zero.
    return normal_at_most((counts + 1 - mean - 1e-9 * (sd < 1e-9)) / np.maximum(sd, 1e-15))
