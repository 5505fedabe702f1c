"""Selling flights, one segment a step."""

from typing import NamedTuple, Self

import numpy as np

from engine.airfare.market import Market, cumulative
from engine.arrays import Array, Floats, Ints
from engine.compiled import inlined, kernel
from engine.streams import uniform

GUIDE_SIZE = 64


class World(NamedTuple):
    """A market in the form that the compiled code draws from."""

    capacity: int
    fares: Floats
    opening_at_most: Floats
    demand_at_most: Floats
    # [segment, action, i]: the least demand that a draw in the i-th slice of [0, 1) can give.
    guide: Ints

    @classmethod
    def of(cls, market: Market) -> Self:
        slices = np.arange(GUIDE_SIZE) / GUIDE_SIZE
        guide = np.apply_along_axis(np.searchsorted, 2, market.at_most, slices, side="right")
        opening = cumulative(market.opening)
        return cls(
            market.capacity, market.fares, opening, market.at_most, np.array(guide, order="C")
        )


class Luck(NamedTuple):
    """Keys of one run's random streams, the same for every policy."""

    demand: np.uint64
    choices: np.uint64
    opening: np.uint64


class Sales(NamedTuple):
    """Columns of a trace."""

    booked: Array  # when the segment began
    action: Array
    sold: Array
    reward: Floats


@inlined
def draw(at_most: Floats, u: float) -> int:
    """The first outcome whose running total of chances passes u."""
    low, size = 0, len(at_most)
    while size > 1:
        half = size // 2
        low += half * (at_most[low + half - 1] <= u)
        size -= half
    return low


@inlined
def following(segment: int, segments: int) -> int:
    """The next step's segment. Counting it costs much less than dividing for it."""
    return segment + 1 if segment + 1 < segments else 0


@inlined
def seats_booked(world: World, luck: Luck, sales: Sales, step: int, row: int, segment: int) -> int:
    if segment == 0:
        return draw(world.opening_at_most, uniform(luck.opening, step))
    return int(np.int64(sales.booked[row - 1] + sales.sold[row - 1]))  # signed, like the draw


@inlined
def sell(
    world: World,
    luck: Luck,
    sales: Sales,
    step: int,
    row: int,
    segment: int,
    booked: int,
    action: int,
) -> int:
    """One segment. Its one draw is a quantile of demand, so all fares meet the same shock."""
    u = uniform(luck.demand, step)
    demand: int = world.guide[segment, action, int(u * GUIDE_SIZE)]
    while world.demand_at_most[segment, action, demand] <= u:
        demand += 1
    sold = min(demand, world.capacity - booked)
    sales.booked[row], sales.action[row], sales.sold[row] = booked, action, sold
    sales.reward[row] = sold * world.fares[action]
    return sold


@kernel
def follow(
    world: World,
    luck: Luck,
    band_of: Ints,
    action_at_most: Floats,
    sales: Sales,
    start: int,
    stop: int,
    first_row: int,
) -> None:
    """Take steps start to stop − 1 by a policy, writing from `first_row` on."""
    segment = start % len(action_at_most)
    for step in range(start, stop):
        row = first_row + step - start
        booked = seats_booked(world, luck, sales, step, row, segment)
        action = draw(action_at_most[segment, band_of[booked]], uniform(luck.choices, step))
        sell(world, luck, sales, step, row, segment, booked, action)
        segment = following(segment, len(action_at_most))
