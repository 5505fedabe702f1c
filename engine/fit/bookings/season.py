"""What a way of pricing earns for one draw of demand, by backward induction.

Unlike a scenario's market, this one has flights that differ, cancellations and counts that are
not Poisson. Time runs in stages, and a fare may be held over several.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy import fft
from scipy.special import bdtr, softmax

from engine.arrays import Floats, Ints
from engine.fit.bookings.demand import Demand
from engine.fit.bookings.flights import Flights
from engine.fit.bookings.history import Cancellations, fare_chances

_MOST_LOTS = 300  # on a larger aircraft seats are counted in lots
_KINDS_APART = 0.15
# For each stage at which it sets a fare: [world or 1, fare, lots booked], the chance of each.
Policy = dict[int, Floats]


class Route(NamedTuple):
    """What stays the same from one draw of demand to the next."""

    capacity: int
    fares: Floats
    kind: Ints  # [flight]: flights of a kind looked alike at opening
    opening: Floats  # [kind, lots booked]: the share of all flights
    nodes: Floats  # [point]: quadrature points of popularity, in standard deviations
    membership: Floats  # [flight, point]: the chance that a logged flight was at each
    hazard: Floats  # [step]: the rate at which each booking cancels
    refund: float

    @classmethod
    def of(cls, flights: Flights, fares: Floats, demand: Demand, cancelling: Cancellations) -> Self:
        lots, log = min(flights.capacity, _MOST_LOTS), np.log(demand.foreseen)
        kinds = np.clip(int(np.ptp(log) / _KINDS_APART), 1, 3)
        kind = np.unique((log - log.min()) * kinds // (np.ptp(log) + 1e-9), return_inverse=True)[1]
        opening = np.zeros((kind.max() + 1, lots + 1))
        booked = np.rint(flights.booked[:, 0] * lots / flights.capacity).astype(int)
        np.add.at(opening, (kind, booked), 1 / len(flights))
        # Points about as far apart as chance alone moves a flight's sales.
        clarity = demand.variance * flights.sold.sum() / len(flights) / demand.dispersion.mean()
        points = int(np.clip(2 + 3 * np.sqrt(clarity), 2, min(11, 21 // len(opening))))
        nodes = np.linspace(-1, 1, points) * min(2.6, 1.2 * np.sqrt(points - 1))
        off = np.subtract.outer(np.log(demand.proved) / np.sqrt(demand.variance), nodes)
        membership = softmax(-(1 + clarity) * off**2 / 2, axis=1) + 1e-9
        hazard, refund = cancelling.hazard, cancelling.refund
        return cls(flights.capacity, fares, kind, opening, nodes, membership, hazard, refund)

    @property
    def lot(self) -> float:
        return float(self.capacity / (self.opening.shape[1] - 1))

    def logged_policy(self, shares: Floats, booked: Ints) -> Floats:
        """[world, fare, lots]: the fares of logged flights that were as busy and as full."""
        had = self.membership[..., np.newaxis] * shares[:, np.newaxis]
        state, (kinds, lots) = np.rint(booked / self.lot).astype(int), self.opening.shape
        each = (self.kind == kind for kind in range(kinds))
        chances = np.hstack([fare_chances(had[own], state[own], lots) for own in each])
        return chances.transpose(1, 2, 0)


class Season:
    """A world is a kind of flight at one point of popularity."""

    def __init__(self, route: Route, demand: Demand, starts: Ints) -> None:
        self._lots = lots = route.opening.shape[1]
        sizes = np.bincount(route.kind)
        foreseen = np.bincount(route.kind, demand.foreseen) / sizes
        variance = demand.variance + np.var(demand.foreseen / foreseen[route.kind])
        weights = softmax(-(route.nodes**2) / 2)
        points = route.nodes / np.sqrt(weights @ route.nodes**2)
        busy = (1 - variance / 9 + np.sqrt(variance) * points / 3).clip(0.1) ** 3  # near gamma
        popularity = np.outer(foreseen, busy / (weights @ busy)).ravel()
        self.opening = np.kron(route.opening, weights[:, np.newaxis])  # [world, lots booked]

        customers = np.add.reduceat(demand.customers, starts)
        # Each sale is charged its expected refund.
        lost = route.refund * -np.expm1(route.hazard - route.hazard[::-1].cumsum()[::-1])
        kept = np.add.reduceat(demand.customers * (1 - lost[:, np.newaxis]), starts) / customers
        self._cancelling = np.add.reduceat(route.hazard, starts).tolist()
        self._stages = []
        for mean, share, dispersion in zip(customers, kept, demand.dispersion[starts], strict=True):
            chances = _counts(np.outer(popularity, mean) / route.lot, dispersion / route.lot, lots)
            beyond = 1 - chances.cumsum(axis=-1)
            sales = (beyond.cumsum(axis=-1) - beyond).take(range(lots)[::-1], -1, mode="clip")
            size = fft.next_fast_len(lots + chances.shape[-1], real=True)
            reward = sales * (route.lot * route.fares * share)[:, np.newaxis]
            self._stages.append((reward, fft.rfft(chances, size), size))

    def revenue(self, policy: Policy, revise: Callable[[int, Floats], None] | None = None) -> float:
        """Of the average flight. `revise` sees Q[world, fare, lots] just before each choice."""
        values = np.zeros((1, 1, self._lots))
        for stage in reversed(range(len(self._stages))):
            reward, spectrum, size = self._stages[stage]
            full = values[..., -1:]  # demand beyond the capacity leaves the flight full
            later = fft.irfft(fft.rfft(values - full, size) * spectrum.conj(), size)
            values = reward + full + later[..., : self._lots]
            if hazard := self._cancelling[stage]:
                values = values @ _staying(hazard, self._lots).T
            if stage in policy:
                if revise:
                    revise(stage, values)
                values = (policy[stage] * values).sum(axis=1, keepdims=True)
        return float((self.opening * values[:, 0]).sum())

    def occupancy(self, policy: Policy) -> Floats:
        """[stage, world, lots booked]: the share of flights there as the stage begins."""
        mass, found = self.opening[:, np.newaxis], []
        for stage, (_, spectrum, size) in enumerate(self._stages):
            found.append(mass.sum(axis=1))
            if stage in policy:
                mass = policy[stage] * found[-1][:, np.newaxis]
            if hazard := self._cancelling[stage]:
                mass = mass @ _staying(hazard, self._lots)
            total = mass.sum(axis=-1)
            mass = fft.irfft(fft.rfft(mass, size) * spectrum, size)[..., : self._lots].clip(0)
            mass[..., -1] += (total - mass.sum(axis=-1)).clip(0)
        return np.array(found)


def _counts(mean: Floats, dispersion: float, most: int) -> Floats:
    """[..., d]: the chance of d customers: binomial, Poisson or negative binomial (Panjer)."""
    mean = mean[..., np.newaxis]
    ratio = np.maximum(dispersion, 4 / (4 + mean)) + 1e-9  # whole numbers must vary this much
    reach = (mean + 7 * np.sqrt(ratio * mean) + 7 * ratio).max()
    before = np.arange(min(most, int(reach) + 1))
    rises = np.log(((mean + before * (ratio - 1)) / ((before + 1) * ratio)).clip(1e-300))
    none = -mean * np.log(ratio) / (ratio - 1)
    return np.asarray(np.exp((none + rises.cumsum(axis=-1) - rises).clip(-50)))


@lru_cache(64)
def _staying(hazard: float, lots: int) -> Floats:
    """[held, held after cancellations]."""
    held = np.arange(lots)[:, np.newaxis]
    at_most: Floats = bdtr(np.minimum(held.T, held), held, np.exp(-hazard))
    return np.diff(at_most, prepend=0)
