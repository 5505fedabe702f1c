"""Estimating demand from an airline's own sales.

Each segment and fare has a mean and a variance. A sell-out shows only that demand was at least
the seats left, so it counts as the demand then to be expected, with a weight for how much it
tells. That depends on the estimate, so each fit refines the last: a step of Newton's method.
"""

from typing import NamedTuple, Self

import numpy as np

from engine.airfare.learning.pooling import pooled_means
from engine.arrays import Floats
from engine.jit.compiling import jitable, kernel

# A fare's variance starts from its segment's, with the weight of this many flights.
BORROWED_FLIGHTS = 20
LEAST_MEAN = 0.01
LEAST_VARIANCE = 0.1
# Demand this much rarer than the commonest is left out.
RARE = 1e-9


class DemandEstimate(NamedTuple):
    fares: Floats
    mean: Floats  # [segment, action]
    variance: Floats
    seen: Floats  # [3, segment, action]: the count, sum and sum of squares of exact demands
    sell_outs: Floats  # [segment, action, seats that were left]

    @classmethod
    def blank(cls, fares: Floats, segments: int, seats_for_sale: int) -> Self:
        cells = (segments, len(fares))
        counts = (np.zeros((3, *cells)), np.zeros((*cells, seats_for_sale + 1)))
        return cls(fares, np.full(cells, np.nan), np.ones(cells), *counts)

    @jitable
    def observe(self, segment: int, action: int, sold: int, sold_out: bool) -> None:
        if not sold_out:
            self.seen[0, segment, action] += 1
            self.seen[1, segment, action] += sold
            self.seen[2, segment, action] += float(sold) * sold
        elif sold:
            # Cancellations can free more seats than the table has room for.
            self.sell_outs[segment, action, min(sold, self.sell_outs.shape[2] - 1)] += 1

    def fit(self) -> Floats:
        """[segment, action, d]: the chance that demand is at most d, as a Market has it."""
        if np.isnan(self.mean).any():
            self._guess()
        at_most, scratch = np.empty_like(self.sell_outs), np.zeros(2 * self.sell_outs.shape[2] + 18)
        self._refine(scratch)
        at_most = at_most[..., : _tabulate(self.mean, self.variance, at_most, scratch)]
        at_most[..., -1] = 1
        return at_most

    def _guess(self) -> None:
        """Start from the mean of all sales, as if every segment and fare were alike."""
        seats = np.arange(self.sell_outs.shape[2])
        sold = self.seen[1].sum() + (self.sell_outs * seats).sum()
        sales = self.seen[0].sum() + self.sell_outs.sum()
        self.mean[:] = self.variance[:] = (sold + 1) / (sales + 1)

    def _refine(self, scratch: Floats) -> None:
        mean, (count, total, squares) = self.mean, self.seen
        # The weight of all sales, and the sums of their errors and squared errors.
        sums = np.array([count, total - count * mean, squares - mean * (2 * total - count * mean)])
        _add_sell_outs(mean, self.variance, self.sell_outs, sums, scratch)
        weight, errors, squared_errors = sums
        shift = errors / np.maximum(weight, RARE)
        size = mean + 1 / (1 + weight)  # never near 0 on little evidence

        # Dispersion is variance over mean. With no evidence it is 1, as for Poisson demand.
        spread = np.maximum(squared_errors - shift * errors, 0) / size
        freedom = np.maximum(weight - 1, 0)
        pooled = (spread.sum(1, keepdims=True) + 1) / (freedom.sum(1, keepdims=True) + 1)
        dispersion = (spread + BORROWED_FLIGHTS * pooled) / (freedom + BORROWED_FLIGHTS)

        precision = weight / np.maximum(dispersion * size, LEAST_VARIANCE)
        mean = pooled_means(self.fares, mean + shift, precision, size.mean(1, keepdims=True))
        self.mean[:] = mean = np.clip(mean, LEAST_MEAN, len(scratch) - 1)
        self.variance[:] = np.maximum(dispersion * mean, np.minimum(mean, LEAST_VARIANCE))


@jitable
def _katz(mean: float, variance: float, chances: Floats) -> tuple[int, int]:
    """Write chances[low:high] of the count with this mean and variance, and return low, high.

    Katz's family is binomial, Poisson or negative binomial as the variance is below, at or above
    the mean: p(d + 1) / p(d) = (mean + (φ − 1) d) / (φ (d + 1)), where φ = variance / mean.
    """
    phi = variance / mean
    low = high = int(mean)
    chances[low] = total = 1.0
    while high + 1 < len(chances) and chances[high] > RARE:
        chances[high + 1] = chances[high] * (max(mean + (phi - 1) * high, 0) / (phi * (high + 1)))
        high += 1
        total += chances[high]
    while low > 0 and chances[low] > RARE:
        low -= 1
        chances[low] = chances[low + 1] * (phi * (low + 1) / (mean + (phi - 1) * low))
        total += chances[low]
    for demand in range(low, high + 1):
        chances[demand] /= total
    return low, high + 1


@kernel
def _add_sell_outs(
    means: Floats, variances: Floats, sell_outs: Floats, sums: Floats, chances: Floats
) -> None:
    """Add each sell-out's weight, error and squared error, given d ≥ the seats that were left."""
    segments, actions, size = sell_outs.shape
    for segment in range(segments):
        for action in range(actions):
            mean, variance = means[segment, action], variances[segment, action]
            low, high = _katz(mean, variance, chances)
            tail = first = second = 0.0
            for left in range(max(high, size) - 1, low, -1):
                error, weight = left - mean, 1.0
                if left < high and chances[left] + tail:
                    tail += chances[left]
                    first += chances[left] * error
                    second += chances[left] * error * error
                    error = first / tail
                    # The share of demand's variance that the sell-out removes.
                    weight = max(1 - (second / tail - error * error) / variance, 1 - tail)
                count = sell_outs[segment, action, left] if left < size else 0.0
                sums[0, segment, action] += count * weight
                sums[1, segment, action] += count * error
                sums[2, segment, action] += count * error * error


@kernel
def _tabulate(mean: Floats, variance: Floats, at_most: Floats, chances: Floats) -> int:
    """Fill `at_most`, and return how far along it any demand reaches."""
    segments, actions, size = at_most.shape
    reach = 1
    for segment in range(segments):
        for action in range(actions):
            low, high = _katz(mean[segment, action], variance[segment, action], chances)
            reach, total = max(reach, high), 0.0
            for demand in range(size):
                total += chances[demand] if low <= demand < high else 0.0
                at_most[segment, action, demand] = min(total, 1.0)
    return reach
