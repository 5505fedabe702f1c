"""Estimating demand from an airline's own sales.

Each segment and fare has a mean and a variance. A sell-out shows only that demand was at least
the seats left, so the fit is by expectation-maximisation: fill in each sell-out from the present
estimate, estimate again, and repeat. A fare with few sales leans on its segment's other fares.
"""

import numpy as np

from engine.airfare.flights import Sales
from engine.airfare.planning import Demand
from engine.arrays import Array, Floats
from engine.compiled import kernel

ROUNDS = 5
# A fare's variance starts from its segment's, with the weight of this many flights.
BORROWED_FLIGHTS = 5
LEAST_MEAN = 0.01
LEAST_VARIANCE = 0.1
# Demand this much rarer than the commonest is left out.
RARE = 1e-9


class DemandEstimate:
    def __init__(self, fares: Floats, segments: int, capacity: int, seats_for_sale: int) -> None:
        cells = (segments, len(fares))
        self.mean = np.full(cells, np.nan)
        self._fares, self._capacity = fares, capacity
        self._seen = np.zeros((3, *cells))  # the count, sum and sum of squares of exact demands
        self._sell_outs = np.zeros((*cells, seats_for_sale + 1))  # by seats left
        self._variance = np.ones(cells)
        self._demand = Demand(np.zeros_like(self._sell_outs), np.zeros_like(self._sell_outs))
        self._scratch = np.zeros(2 * seats_for_sale + 20)

    def observe(self, sales: Sales, start: int, stop: int) -> None:
        """Count rows start to stop − 1, of which row 0 begins a flight."""
        _tally(sales, self._capacity, self._seen, self._sell_outs, start, stop)

    def fit(self) -> Demand:
        self.mean = np.nan_to_num(self.mean, nan=LEAST_MEAN)
        for _ in range(ROUNDS):
            sums = self._seen.copy()
            _fill_in(self.mean, self._variance, self._sell_outs, sums, self._scratch)
            self._estimate(*sums)
        _tabulate(self.mean, self._variance, *self._demand, self._scratch)
        return self._demand

    def _estimate(self, count: Floats, total: Floats, squares: Floats) -> None:
        own = total / np.maximum(count, 1)
        level = np.maximum(own + 1 / np.maximum(count, 1), LEAST_MEAN)

        # Dispersion is variance over mean. With no evidence it is 1, as for Poisson demand.
        spread, freedom = (squares - total * own) / level, np.maximum(count - 1, 0)
        pooled = (_across(spread) + 1) / (_across(freedom) + 1)
        dispersion = (spread + BORROWED_FLIGHTS * pooled) / (freedom + BORROWED_FLIGHTS)

        # Each mean is drawn toward the line as far as its own noise explains the gap between
        # them: a random-effects regression.
        precision = count / np.maximum(dispersion * level, LEAST_VARIANCE)
        misfit = _across(precision * (own - self._line(own, precision)) ** 2)
        by_chance = np.maximum(_across(count > 0) - 2, 0)
        scatter = np.maximum(misfit - by_chance, 0) / _effective(precision)
        weight = precision / (1 + scatter * precision)
        line = self._line(own, weight)
        mean = line + scatter * weight * (own - line)

        self.mean = np.clip(mean, LEAST_MEAN, len(self._scratch) - 1)
        self._variance = np.maximum(dispersion * self.mean, np.minimum(self.mean, LEAST_VARIANCE))

    def _line(self, means: Floats, weight: Floats) -> Floats:
        """Each segment's weighted least-squares line of demand on fare, never rising."""
        share = weight / np.maximum(_across(weight), 1e-300)
        offset = self._fares - _across(share * self._fares)
        centre = _across(share * means)
        slope = _across(share * offset * (means - centre)) / (_across(share * offset**2) + 1e-12)
        return centre + np.minimum(slope, 0) * offset


def _across(cells: Array) -> Floats:
    """Sums over each segment's fares."""
    sums: Floats = np.add.reduce(cells, axis=1, keepdims=True)
    return sums


def _effective(precision: Floats) -> Floats:
    """How much the misfit grows with each unit of scatter (DerSimonian and Laird)."""
    total = np.maximum(_across(precision), 1e-9)
    return np.maximum(total - _across(precision**2) / total, 1e-9)


@kernel
def _tally(
    sales: Sales, capacity: int, seen: Floats, sell_outs: Floats, start: int, stop: int
) -> None:
    for row in range(start, stop):
        segment, action, sold = row % len(sell_outs), sales.action[row], sales.sold[row]
        if sales.booked[row] + sold < capacity:
            seen[0, segment, action] += 1
            seen[1, segment, action] += sold
            seen[2, segment, action] += float(sold) * sold
        elif sold:
            sell_outs[segment, action, sold] += 1


@kernel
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
def _fill_in(
    mean: Floats, variance: Floats, sell_outs: Floats, sums: Floats, chances: Floats
) -> None:
    """Add to `sums`, for each sell-out, 1, E[d] and E[d²] given d ≥ the seats that were left."""
    segments, actions, size = sell_outs.shape
    for segment in range(segments):
        for action in range(actions):
            low, high = _katz(mean[segment, action], variance[segment, action], chances)
            tail = first = second = 0.0
            for demand in range(max(high, size) - 1, 0, -1):
                if low <= demand < high:
                    tail += chances[demand]
                    first += chances[demand] * demand
                    second += chances[demand] * demand * demand
                count = sell_outs[segment, action, demand] if demand < size else 0.0
                if count:
                    sums[0, segment, action] += count
                    sums[1, segment, action] += count * (first / tail if tail else demand)
                    sums[2, segment, action] += count * (second / tail if tail else demand * demand)


@kernel
def _tabulate(
    mean: Floats, variance: Floats, chances: Floats, sells: Floats, scratch: Floats
) -> None:
    """Fill a Demand's tables. Demand past their end fills any flight, so it needs no entry."""
    segments, actions, size = chances.shape
    for segment in range(segments):
        for action in range(actions):
            low, high = _katz(mean[segment, action], variance[segment, action], scratch)
            more_than, sold = 1.0, 0.0
            for demand in range(size):
                chance = scratch[demand] if low <= demand < high else 0.0
                chances[segment, action, demand], sells[segment, action, demand] = chance, sold
                more_than -= chance
                sold += max(more_than, 0.0)
