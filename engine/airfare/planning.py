"""Dynamic programming for learners, compiled because a study does it thousands of times.

The equations are those of exact.py, which replays rely on and which so needs no compiler. Seat
counts here run from a learner's lowest band to the capacity, and money is in base fares.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from engine.airfare.market import Bands, Market
from engine.arrays import Floats, Ints
from engine.jit.compiling import kernel

# A chance this small is lost in rounding.
NEGLIGIBLE = 1e-17
# A fare gives way only to one that is better by more than this share, which rounding is not.
TIE = 1e-12


class Demand(NamedTuple):
    chances: Floats  # [segment, action, d]
    sells: Floats  # [segment, action, room]: E[min(d, room)]

    @classmethod
    def of(cls, market: Market) -> Self:
        return cls(market.demand_chances(slice(None)), market.expected_sales(slice(None)))


class Planner:
    """Evaluates and improves policies, given as an action for each [segment, band]."""

    def __init__(self, bands: Bands, fares: Floats, pause: Callable[[], None]) -> None:
        """`pause` is called between pieces of work, and may raise to stop it."""
        self.first = int(bands.lowest[0])
        self._band_of = bands.of_seats[self.first :]
        self._lowest = bands.lowest - self.first
        self._fares, self._pause = fares, pause

    def follow(self, demand: Demand, opening: Floats, actions: Ints) -> tuple[Floats, Floats]:
        """The chance of each [segment, seats] under a policy, and each segment's revenue."""
        segments = len(actions)
        mass, revenues = np.zeros((segments + 1, len(self._band_of))), np.zeros(segments)
        mass[0] = opening[self.first :]
        by_seats = actions.take(self._band_of, axis=1)
        for segment in range(segments):
            revenues[segment] = _move(*demand, self._fares, by_seats, mass, segment)
            self._pause()
        return mass[:-1], revenues

    def sweep(
        self, demand: Demand, discount: float, weights: Floats, actions: Ints, *, improving: bool
    ) -> Floats:
        """[segment, band, action]: a policy's action values, with seats weighted within bands.

        If `improving`, each segment's actions are replaced by the best, from departure backward.
        """
        seats = np.arange(len(self._band_of))
        values = np.empty((*actions.shape, len(self._fares)))
        later, by_seats = np.zeros(len(seats)), np.empty((len(self._fares), len(seats)))
        shares = weights / np.add.reduceat(weights, self._lowest, axis=1)[:, self._band_of]
        for segment in reversed(range(len(actions))):
            _back_up(*demand, self._fares, later, by_seats, segment)
            values[segment] = np.add.reduceat(by_seats * shares[segment], self._lowest, axis=1).T
            if improving:
                actions[segment] = improved(values[segment], actions[segment])
            later = discount * by_seats[actions[segment, self._band_of], seats]
            self._pause()
        return values


def improved(values: Floats, actions: Ints) -> Ints:
    """The actions with the highest values, keeping those of `actions` that tie with them."""
    states, best = np.indices(actions.shape, sparse=True), values.argmax(axis=-1)
    return np.where(values[*states, actions] >= values[*states, best] * (1 - TIE), actions, best)


@kernel
def _back_up(
    chances: Floats, sells: Floats, fares: Floats, later: Floats, values: Floats, segment: int
) -> None:
    """values[action, seats] = E[r + later(seats next)]. A full flight earns nothing later."""
    full, most = len(later) - 1, chances.shape[2] - 1
    for action in range(len(fares)):
        row = values[action]
        for seats in range(full + 1):
            row[seats] = fares[action] * sells[segment, action, min(full - seats, most)]
        for demand in range(min(full, most + 1)):
            chance, landing = chances[segment, action, demand], later[demand:]
            if chance > NEGLIGIBLE:
                for seats in range(len(landing)):
                    row[seats] += chance * landing[seats]


@kernel
def _move(
    chances: Floats, sells: Floats, fares: Floats, actions: Ints, mass: Floats, segment: int
) -> float:
    """Carry `mass` on by a segment, and return the revenue. Flights that fill up drop out."""
    full, most, revenue = mass.shape[1] - 1, chances.shape[2] - 1, 0.0
    for seats in range(full):
        here, action = mass[segment, seats], actions[segment, seats]
        if here > NEGLIGIBLE:
            revenue += here * fares[action] * sells[segment, action, min(full - seats, most)]
            landing, row = mass[segment + 1, seats:], chances[segment, action]
            for demand in range(min(full - seats, most + 1)):
                landing[demand] += here * row[demand]
    return revenue
