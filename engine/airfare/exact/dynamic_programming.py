"""Exact answers over every seat count: values, worked out backward from departure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from engine.airfare.exact.flow import Flow, follow, move
from engine.airfare.market.bands import Bands, Plan
from engine.airfare.market.rules import Market, sell
from engine.arrays import Floats, Ints
from engine.experiment.statistics import ratio

# A state rarer than this counts as never visited: its value would be made of rounding errors.
NEGLIGIBLE = 1e-12
# The Fourier transform's rounding errors are a tenth of this chance.
NOISE = 1e-15
# From this many possible demands on, the transform is faster than summing over them.
WIDE = 256


def action_values(
    market: Market, segment: int, later: Floats, actions: Ints | None = None
) -> Floats:
    """[action, seats booked]: Q = E[r + later(seats booked next)], for `actions` or for all."""
    if market.costs_denials(segment):
        later = later - market.denied_cost * market.denied
    values = market.net_fares[segment, :, np.newaxis] * market.expected_sales(segment)
    used = slice(None) if actions is None else actions
    values[used] += _after_sales(market.demand[segment, used], later)
    # So far this is by the bookings that stay, but the fare is set before any cancel.
    if (staying := market.attrition.staying[segment]) is not None:
        values[used] = staying.mean_of(values[used])
    return values


def _after_sales(demand: Floats, later: Floats) -> Floats:
    """[action, seats booked]: E[later(the seats booked once that demand is met)]."""
    width = demand.shape[1]
    # Where a flight lands depends only on its bookings plus the demand.
    _, held, _ = sell(0, np.arange(len(later) + width - 1), 0, len(later) - 1)
    landing = later[held]
    if width < WIDE:
        by_demand = np.ndarray((width, len(later)), float, landing, strides=landing.strides * 2)
        means: Floats = demand @ by_demand.copy()
        return means
    ahead = _convolve(landing, demand[:, ::-1])[:, width - 1 : len(landing)]
    # A full flight's fares must tie exactly, or a planner would choose among rounding errors.
    return np.where(np.abs(ahead) > 10 * NOISE * np.abs(later).max(), ahead, 0)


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
    values = np.zeros((market.segments + 1, market.limit + 1))
    for segment in reversed(range(market.segments)):
        values[segment] = back_up(segment, discount * values[segment + 1])
    return values


def plan_values(market: Market, plan: Plan, segment: int, later: Floats) -> Floats:
    """[seats booked]: E[r + later] when `plan` picks the action."""
    used = np.flatnonzero(plan.chances[segment].any(axis=0))
    values: Floats = (plan.by_seats(segment) * action_values(market, segment, later, used)).sum(0)
    return values


def revenue(market: Market, plan: Plan) -> float:
    """Of a flight. This is quick enough to ask at every frame."""
    return float(follow(market, plan).revenues.sum())


class Optimum(NamedTuple):
    value: float
    actions: Ints  # [segment, seats booked]
    values: Floats  # [segment, seats booked], with a last row for departure


def optimum(market: Market, discount: float) -> Optimum:
    """The best that can be done seeing the exact seat count: V = max E[r + γ V′]."""
    actions = np.zeros((market.segments, market.limit + 1), np.int64)

    def back_up(segment: int, later: Floats) -> Floats:
        q = action_values(market, segment, later)
        actions[segment] = q.argmax(axis=0)
        best: Floats = q.max(axis=0)
        return best

    values = backward_induction(market, discount, back_up)
    return Optimum(float(market.opening @ values[0]), actions, values)


class BandModel(NamedTuple):
    """One step of a policy as it looks when only the band can be seen."""

    reward: Floats  # [segment, band]
    transition: Floats  # [segment, band, next band]


def band_model(market: Market, plan: Plan, bands: Bands, weights: Floats) -> BandModel:
    """The step from each state, with its seat counts weighted by `weights[segment]`."""
    reward = np.zeros((market.segments, len(bands)))
    transition = np.zeros((market.segments, len(bands), len(bands)))
    for segment in range(market.segments):
        totals = bands.totals(weights[segment])
        for band in np.flatnonzero(totals):
            within = weights[segment] * (bands.of_seats == band) / totals[band]
            moved = move(market, plan, segment, within)
            reward[segment, band] = moved.revenue
            transition[segment, band] = bands.totals(moved.mass)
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
    def flow(self) -> Flow:
        return follow(self.market, self.plan, least=0)

    @property
    def occupancy(self) -> Floats:
        return self.flow.occupancy

    @cached_property
    def visit_chances(self) -> Floats:
        return self.bands.totals(self.occupancy[:-1])

    @property
    def revenue_by_segment(self) -> Floats:
        return self.flow.revenues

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
        unknown = np.isnan(values[0]).all()
        return np.nan if unknown else float(np.nansum(self.visit_chances[0] * values[0]))
