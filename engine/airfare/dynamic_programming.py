"""Exact answers over every seat count: backward for values, forward for where flights go."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from engine.airfare.market import Bands, Market, Plan, sell
from engine.arrays import Floats, Ints
from engine.experiment.statistics import ratio
from engine.jit.compiling import kernel

# A state rarer than this counts as never visited: its value would be made of rounding errors.
NEGLIGIBLE = 1e-12
# The Fourier transform's rounding errors are a tenth of this chance.
NOISE = 1e-15
# From this many possible demands on, the transform is faster than summing over them.
WIDE = 256
# A chance this small is lost in rounding.
LOST = 1e-17
# `follow` pauses after about this many multiplications.
STRETCH = 100_000_000


def expected_reward(market: Market, segment: int, seats: slice = slice(None)) -> Floats:
    """[action, seats booked]: fare × E[min(demand, seats left)]."""
    room = np.arange(market.capacity, -1, -1)[seats]
    rewards: Floats = market.rewards[segment].take(room, axis=1, mode="clip")
    return rewards


def action_values(
    market: Market, segment: int, later: Floats, actions: Ints | None = None
) -> Floats:
    """[action, seats booked]: Q = E[r + later(seats booked next)], for `actions` or for all."""
    chances, values = market.demand[segment], expected_reward(market, segment)
    width, used = chances.shape[1], slice(None) if actions is None else actions
    # Where a flight lands depends only on its bookings plus the demand.
    _, held, _ = sell(0, np.arange(len(later) + width - 1), 0, market.capacity)
    landing = later[held]
    if width < WIDE:
        by_demand = np.ndarray((width, len(later)), float, landing, strides=landing.strides * 2)
        values[used] += chances[used] @ by_demand.copy()
    else:
        ahead = _convolve(landing, chances[used, ::-1])[:, width - 1 : len(landing)]
        # A full flight's fares must tie exactly, or a planner would choose among rounding errors.
        values[used] += np.where(np.abs(ahead) > 10 * NOISE * np.abs(later).max(), ahead, 0)
    return values


def _convolve(left: Floats, right: Floats) -> Floats:
    """Along the last axis, by the Fourier transform."""
    length = left.shape[-1] + right.shape[-1] - 1
    size = 1 << (length - 1).bit_length()
    spectrum = np.fft.rfft(left, size) * np.fft.rfft(right, size)
    return np.fft.irfft(spectrum, size)[..., :length]


def backward_induction(
    market: Market, discount: float, back_up: Callable[[int, Floats], Floats]
) -> Floats:
    """[segment, seats booked]: V = back_up(segment, γ V′), and a last row of 0 for departure."""
    values = np.zeros((market.segments + 1, market.capacity + 1))
    for segment in reversed(range(market.segments)):
        values[segment] = back_up(segment, discount * values[segment + 1])
    return values


def plan_values(market: Market, plan: Plan, segment: int, later: Floats) -> Floats:
    """[seats booked]: E[r + later] when `plan` picks the action."""
    used = np.flatnonzero(plan.chances[segment].any(axis=0))
    values: Floats = (plan.by_seats(segment) * action_values(market, segment, later, used)).sum(0)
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
        demand = market.demand[segment, used, : market.capacity - first]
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
    actions = np.zeros((market.segments, market.capacity + 1), np.int64)

    def back_up(segment: int, later: Floats) -> Floats:
        q = action_values(market, segment, later)
        actions[segment] = q.argmax(axis=0)
        best: Floats = q.max(axis=0)
        return best

    values = backward_induction(market, discount, back_up)
    return Optimum(float(market.opening @ values[0]), actions, values)


def follow(market: Market, plan: Plan, pause: Callable[[], None]) -> tuple[Floats, Floats]:
    """The chance of each [segment, seats booked] with seats left, and each segment's revenue.

    It is compiled, because a study asks thousands of times. Replays must do without a compiler.
    """
    mass = np.zeros((market.segments + 1, market.capacity + 1))
    mass[0], revenues = market.opening, np.zeros(market.segments)
    stretch = max(1, STRETCH // (market.capacity * market.demand[0].size))
    rules = (market.demand, market.rewards, plan.chances, plan.bands.of_seats)
    for start in range(0, market.segments, stretch):
        _follow(*rules, mass, revenues, start, min(start + stretch, market.segments))
        pause()
    return mass[:-1], revenues


@kernel
def _follow(
    demand: Floats,
    rewards: Floats,
    chances: Floats,
    band_of: Ints,
    mass: Floats,
    revenues: Floats,
    start: int,
    stop: int,
) -> None:
    full, most = mass.shape[1] - 1, demand.shape[2] - 1
    for segment in range(start, stop):
        for seats in range(full):
            if mass[segment, seats] <= LOST:
                continue
            for action, chance in enumerate(chances[segment, band_of[seats]]):
                if chance:
                    here = mass[segment, seats] * chance
                    revenues[segment] += here * rewards[segment, action, min(full - seats, most)]
                    landing, row = mass[segment + 1, seats:], demand[segment, action]
                    for wanted in range(min(full - seats, most + 1)):
                        landing[wanted] += here * row[wanted]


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
            landed = np.convolve(taking[action], market.demand[segment, action])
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
        """[segment, seats booked]: V = E[r + γ V′], with a last row for departure."""
        back_up = partial(plan_values, self.market, self.plan)
        return backward_induction(self.market, self.market.discount, back_up)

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
        """The revenue still to come from each state. Monte Carlo converges here."""
        return self.by_state(self.seat_values)

    def td_fixed_point(self, learned_segments: int | None = None) -> Floats:
        """V = E[r + γ V(the next band)], over the band's seat counts. TD(0) converges here."""
        learned = self.market.segments if learned_segments is None else learned_segments

        def back_up(segment: int, later: Floats) -> Floats:
            values = plan_values(self.market, self.plan, segment, later) * (segment < learned)
            return self.band_means(segment, values)

        grid = self.by_state(backward_induction(self.market, self.market.discount, back_up))
        grid[learned:] = np.nan
        return grid

    def band_means(self, segment: int, values: Floats) -> Floats:
        """[seats booked]: the mean of `values` over its band, by how often each count occurs."""
        totals, chances = self.bands.totals(self.occupancy[segment] * values), self.visit_chances
        means: Floats = totals / np.where(chances[segment], chances[segment], 1)
        return means[self.bands.of_seats]

    def by_state(self, values: Floats) -> Floats:
        """The same means, of what backward induction gives, as a grid."""
        means = ratio(self.bands.totals(self.occupancy[:-1] * values[:-1]), self.visit_chances)
        return np.where(self.visit_chances > NEGLIGIBLE, means, np.nan)

    def value_of_flight(self, values: Floats) -> float:
        """The first segment's values, weighted by where flights open."""
        return float(np.nansum(self.visit_chances[0] * values[0]))
