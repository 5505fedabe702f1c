"""Exact answers, by backward induction over every seat count."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.airfare.market import Bands, Market, Plan
from engine.arrays import Floats, Ints
from engine.experiment.statistics import ratio

# A state rarer than this counts as never visited: its value would be made of rounding errors.
NEGLIGIBLE = 1e-12
# The Fourier transform's rounding errors are a tenth of this chance.
NOISE = 1e-15
# From this many possible demands on, the transform is faster than summing over them.
WIDE = 256


def expected_reward(market: Market, segment: int, seats: slice = slice(None)) -> Floats:
    """[action, seats booked]: fare × E[min(demand, seats left)]."""
    by_room = market.fares[:, np.newaxis] * market.expected_sales(segment)
    room = np.arange(market.capacity, -1, -1)[seats]
    return by_room.take(room, axis=1, mode="clip")


def action_values(
    market: Market, segment: int, later: Floats, actions: Ints | None = None
) -> Floats:
    """[action, seats booked]: Q = E[r + later(seats booked next)], for `actions` or for all."""
    chances, values = market.demand_chances(segment), expected_reward(market, segment)
    width = chances.shape[1]
    # Demand beyond the capacity leaves the flight full.
    padded = np.concatenate([later, np.full(width - 1, later[-1])])
    actions = np.arange(len(values)) if actions is None else actions
    if width < WIDE:
        values[actions] += [np.correlate(padded, chances[action]) for action in actions]
    else:
        values[actions] += _convolve(padded, chances[actions, ::-1])[:, width - 1 : len(padded)]
    return values


def _convolve(left: Floats, right: Floats) -> Floats:
    """Along the last axis, for sequences with no negative entry, by the Fourier transform."""
    length = left.shape[-1] + right.shape[-1] - 1
    size = 1 << (length - 1).bit_length()
    spectrum = np.fft.rfft(left, size) * np.fft.rfft(right, size)
    return np.maximum(np.fft.irfft(spectrum, size)[..., :length], 0)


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


def revenue_by_segment(market: Market, plan: Plan) -> Floats:
    """Follows only the flights with seats left, and only the counts that they are likely to have.

    This is quick enough to ask at every frame, but too coarse for the values of rare states.
    """
    revenues, mass, first = np.zeros(market.segments), market.opening, 0
    for segment in range(market.segments):
        likely = np.flatnonzero(mass[: market.capacity - first] > NOISE)
        if not len(likely):
            break
        mass, first = mass[likely[0] : likely[-1] + 1], first + likely[0]
        seats = slice(first, first + len(mass))
        taking = plan.chances[segment, plan.bands.of_seats[seats]].T * mass
        revenues[segment] = (taking * expected_reward(market, segment, seats)).sum()
        used = taking.any(axis=1)
        demand = market.demand_chances(segment)[used, : market.capacity - first]
        mass = _convolve(taking[used], demand).sum(axis=0)
    return revenues


def revenue(market: Market, plan: Plan) -> float:
    return float(revenue_by_segment(market, plan).sum())


class Optimum(NamedTuple):
    value: float
    actions: Ints  # [segment, seats booked]
    values: Floats  # [segment, seats booked], with a last row for departure


def optimum(market: Market, discount: float) -> Optimum:
    """The best that can be done seeing the exact seat count: V = max E[r + γ V′]."""
    values = np.zeros((market.segments + 1, market.capacity + 1))
    actions = np.zeros((market.segments, market.capacity + 1), np.int64)
    for segment in reversed(range(market.segments)):
        candidates = action_values(market, segment, discount * values[segment + 1])
        values[segment], actions[segment] = candidates.max(axis=0), candidates.argmax(axis=0)
    return Optimum(float(market.opening @ values[0]), actions, values)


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
        return revenue_by_segment(self.market, self.plan)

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
