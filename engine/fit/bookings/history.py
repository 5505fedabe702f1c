"""What the log shows with no model: fares set, cancellations, and what states were worth."""

from typing import NamedTuple, Self

import numpy as np

from engine.airfare.evaluators.monte_carlo import MonteCarlo
from engine.airfare.evaluators.td0 import Td0
from engine.airfare.market.sales import Sales
from engine.airfare.simulation import learn_from
from engine.arrays import Floats, Ints
from engine.fit.bookings.flights import Flights, spans
from engine.fit.bookings.layout import Layout


class Cancellations(NamedTuple):
    hazard: Floats  # [step]: the rate at which each booking cancels
    chance: Floats  # [segment]: for a booking held as it begins
    refund: float  # the share of its fare that is paid back

    @classmethod
    def of(cls, flights: Flights, layout: Layout) -> Self:
        starts, lengths = layout.starts, flights.lengths
        held = np.maximum(flights.booked, flights.cancelled).sum(axis=0) * lengths
        daily = np.add.reduceat(flights.cancelled.sum(axis=0), starts) / (
            np.add.reduceat(held, starts) + 1e-9
        )
        hazard = -np.log1p(-(daily[spans(starts, len(held))] * lengths).clip(0, 0.99))
        # The log does not say which booking cancelled, so each stands for the average so far.
        paid, sold = flights.paid.cumsum(axis=1), flights.sold.cumsum(1)
        fare = np.where(sold > 0, paid / sold.clip(1), layout.base_fare)
        refund = flights.refunded.sum() / ((flights.cancelled * fare).sum() or 1)
        return cls(hazard, -np.expm1(-np.add.reduceat(hazard, starts)), min(1.0, float(refund)))


def by_fare(values: Floats, actions: Ints, starts: Ints, fares: int) -> Floats:
    """[flight, stretch, fare]: totals of `values[flight, step]` in stretches from `starts`."""
    flights, steps = actions.shape
    stretch = np.add.outer(np.arange(flights) * len(starts), spans(starts, steps))
    cells = (stretch * fares + actions).ravel()
    totals = np.bincount(cells, values.ravel(), flights * len(starts) * fares)
    return totals.reshape(flights, -1, fares).astype(float)


def fare_shares(flights: Flights, actions: Ints, starts: Ints, fares: int) -> Floats:
    """[flight, stretch, fare]: the share of its days on sale that were at each fare."""
    days = by_fare(1.0 * flights.on_sale * flights.lengths, actions, starts, fares)
    return np.asarray(days / days.sum(axis=2, keepdims=True).clip(1))


def fare_chances(shares: Floats, state: Ints, states: int) -> Floats:
    """[state, ..., fare], from each flight's shares and state. An unmet state takes the nearest."""
    totals = np.full((states, *shares.shape[1:]), 1e-30)
    np.add.at(totals, state, shares)
    if len(visited := np.unique(state[shares.any(axis=tuple(range(1, shares.ndim)))])):
        totals = totals[visited[np.searchsorted((visited[1:] + visited[:-1]) / 2, range(states))]]
    return np.asarray(totals / totals.sum(axis=-1, keepdims=True))


def learned_values(flights: Flights, layout: Layout) -> list[Floats]:
    """[segment, band] by TD(0) and by Monte Carlo, undiscounted; NaN where never visited."""
    starts, net = layout.starts, flights.sold - flights.cancelled
    sold, revenue = (np.add.reduceat(each, starts, 1).ravel() for each in (net, flights.revenue))
    sales = Sales(flights.booked[:, starts].ravel(), np.zeros_like(sold), sold, revenue)
    return [learn_from(rule, sales, len(starts), layout.states) for rule in (Td0(), MonteCarlo())]
