"""Exact answers, by backward induction over every seat count."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.airfare.market import Bands, Market, Plan
from engine.arrays import Floats, Ints
from engine.stats import ratio

# A state rarer than this counts as never visited: its value would be made of rounding errors.
NEGLIGIBLE = 1e-12


def expected_reward(market: Market, segment: int) -> Floats:
    """[action, seats booked]: fare × E[min(demand, seats left)]."""
    more_than = 1 - market.at_most[segment]
    sold_given_room = np.cumsum(np.pad(more_than, [(0, 0), (1, 0)]), axis=1)
    room = np.minimum(np.arange(market.capacity, -1, -1), more_than.shape[1])
    reward: Floats = market.fares[:, np.newaxis] * sold_given_room[:, room]
    return reward


def action_values(
    market: Market, segment: int, later: Floats, actions: Ints | None = None
) -> Floats:
    """[action, seats booked]: Q = E[r + later(seats booked next)], for `actions` or for all."""
    chances, values = market.demand_chances(segment), expected_reward(market, segment)
    # Demand beyond the capacity leaves the flight full.
    padded = np.concatenate([later, np.full(chances.shape[1] - 1, later[-1])])
    for action in range(len(values)) if actions is None else actions:
        values[action] += np.correlate(padded, chances[action])
    return values


def plan_values(market: Market, plan: Plan, segment: int, later: Floats) -> Floats:
    """[seats booked]: E[r + later] when `plan` picks the action."""
    used = np.flatnonzero(plan.chances[segment].any(axis=0))
    values: Floats = (plan.by_seats(segment) * action_values(market, segment, later, used)).sum(0)
    return values


def seat_values(market: Market, plan: Plan, discount: float) -> Floats:
    """[segment, seats booked]: V = E[r + γ V′], with a last row of zeros for departure."""
    values = np.zeros((market.segments + 1, market.capacity + 1))
    for segment in reversed(range(market.segments)):
        values[segment] = plan_values(market, plan, segment, discount * values[segment + 1])
    return values


def revenue(market: Market, plan: Plan) -> float:
    return float(market.opening @ seat_values(market, plan, 1.0)[0])


class Optimum(NamedTuple):
    value: float
    actions: Ints  # [segment, seats booked]


def optimum(market: Market, discount: float) -> Optimum:
    """The best that can be done seeing the exact seat count: V = max E[r + γ V′]."""
    values = np.zeros(market.capacity + 1)
    actions = np.zeros((market.segments, market.capacity + 1), np.int64)
    for segment in reversed(range(market.segments)):
        candidates = action_values(market, segment, discount * values)
        values, actions[segment] = candidates.max(axis=0), candidates.argmax(axis=0)
    return Optimum(float(market.opening @ values), actions)


def occupancy(market: Market, plan: Plan) -> Floats:
    """[segment, seats booked]: the chance of that count as each segment begins, then at the end."""
    rows = [market.opening]
    for segment in range(market.segments):
        rows.append(move(market, plan, segment, rows[-1]))
    return np.array(rows)


def move(market: Market, plan: Plan, segment: int, mass: Floats) -> Floats:
    """Where `mass`, spread over seat counts, lies one segment later."""
    occupied = np.flatnonzero(mass)
    moved = np.zeros(market.capacity + market.at_most.shape[2])
    if len(occupied):
        seats = slice(occupied[0], occupied[-1] + 1)
        taking = plan.chances[segment, plan.bands.of_seats[seats]].T * mass[seats]
        for action in np.flatnonzero(taking.any(axis=1)):
            demand = np.diff(market.at_most[segment, action], prepend=0.0)
            landed = np.convolve(taking[action], demand)
            moved[seats.start : seats.start + len(landed)] += landed
    return np.append(moved[: market.capacity], moved[market.capacity :].sum())


class BandModel(NamedTuple):
    """One step of a policy as it looks when only the band can be seen."""

    reward: Floats  # [segment, band]
    transition: Floats  # [segment, band, next band]


def band_model(market: Market, plan: Plan, bands: Bands, weights: Floats) -> BandModel:
    """The step from each state, with its seat counts weighted by `weights[segment]`."""
    reward = np.zeros((market.segments, len(bands)))
    transition = np.zeros((market.segments, len(bands), len(bands)))
    for segment in range(market.segments):
        rewards = (plan.by_seats(segment) * expected_reward(market, segment)).sum(axis=0)
        totals = bands.totals(weights[segment])
        for band in np.flatnonzero(totals):
            within, seats = (
                np.zeros(market.capacity + 1),
                slice(bands.lowest[band], bands.ends[band]),
            )
            within[seats] = weights[segment, seats] / totals[band]
            reward[segment, band] = within @ rewards
            transition[segment, band] = bands.totals(move(market, plan, segment, within))
    return BandModel(reward, transition)


@dataclass(frozen=True)
class PolicySolution:
    """All that is exactly known of one policy. Grids are [segment, band], NaN where unvisited."""

    market: Market
    plan: Plan
    bands: Bands

    @cached_property
    def seat_values(self) -> Floats:
        return seat_values(self.market, self.plan, self.market.discount)

    @cached_property
    def occupancy(self) -> Floats:
        return occupancy(self.market, self.plan)

    @cached_property
    def visit_chances(self) -> Floats:
        return self.bands.totals(self.occupancy[:-1])

    @cached_property
    def revenue_by_segment(self) -> Floats:
        return np.array(
            [
                (self.plan.by_seats(segment) * expected_reward(self.market, segment)).sum(0) @ mass
                for segment, mass in enumerate(self.occupancy[:-1])
            ]
        )

    @property
    def revenue(self) -> float:
        """Expected revenue of a flight, undiscounted."""
        return float(self.revenue_by_segment.sum())

    @property
    def flight_value(self) -> float:
        """Expected discounted revenue: what the evaluators' value of a flight should reach."""
        return float(self.market.opening @ self.seat_values[0])

    @property
    def sell_out_chance(self) -> float:
        return float(self.occupancy[-1, -1])

    @cached_property
    def true_values(self) -> Floats:
        """Seat counts' values, weighted by how often they occur. Monte Carlo converges here."""
        weighted = self.bands.totals(self.occupancy[:-1] * self.seat_values[:-1])
        return self._where_visited(ratio(weighted, self.visit_chances))

    def td_fixed_point(self, learned_segments: int | None = None) -> Floats:
        """The values of the chain of bands, V = R + γ P V′. TD(0) converges here."""
        reward, transition = self._chain
        values, later = np.full(reward.shape, np.nan), np.zeros(len(self.bands))
        for segment in reversed(range(len(reward))[:learned_segments]):
            later = reward[segment] + self.market.discount * transition[segment] @ later
            values[segment] = later
        return self._where_visited(values)

    def value_of_flight(self, values: Floats) -> float:
        """The first segment's values, weighted by where flights open."""
        return float(np.nansum(self.visit_chances[0] * values[0]))

    @cached_property
    def _chain(self) -> BandModel:
        return band_model(self.market, self.plan, self.bands, self.occupancy)

    def _where_visited(self, grid: Floats) -> Floats:
        return np.where(self.visit_chances > NEGLIGIBLE, grid, np.nan)
