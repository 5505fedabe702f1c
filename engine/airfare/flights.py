"""Selling flights, one segment a step."""

from typing import NamedTuple, Self

import numpy as np

from engine.airfare.market import Market, cumulative
from engine.arrays import Array, Floats, Ints
from engine.jit.compiling import jitable, kernel
from engine.jit.streams import uniform

GUIDE_SIZE = 256


class World(NamedTuple):
    """A market in the form that the compiled code draws from."""

    capacity: int
    fares: Floats
    opening_at_most: Floats
    opening_guide: Array
    demand_at_most: Floats
    demand_guide: Array

    @classmethod
    def of(cls, market: Market) -> Self:
        opening, demand = cumulative(market.opening), market.at_most
        return cls(market.capacity, market.fares, opening, _guide(opening), demand, _guide(demand))


def _guide(at_most: Floats) -> Array:
    """[..., i]: the least outcome that a draw in the i-th slice of [0, 1) can give."""
    slices = np.arange(GUIDE_SIZE) / GUIDE_SIZE
    guide = np.empty((*at_most.shape[:-1], GUIDE_SIZE), np.uint16)
    for cell in np.ndindex(at_most.shape[:-1]):
        guide[cell] = at_most[cell].searchsorted(slices, side="right")
    return guide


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


@jitable
def index(number: int) -> int:
    """`number`, in a form that the compiler can tell is not negative.

    It then drops the test for counting from an array's end, which is a third of a step's work.
    """
    return number & 0x7FFF_FFFF


@jitable
def draw(at_most: Floats, least: int, u: float) -> int:
    """The first outcome whose running total of chances passes u, known not to be below `least`."""
    outcome = index(least)
    while at_most[outcome] <= u:
        outcome = index(outcome + 1)
    return outcome


@jitable
def following(segment: int, segments: int) -> int:
    """The next step's segment. Counting it costs much less than dividing for it."""
    return index(segment + 1 if segment + 1 < segments else 0)


@jitable
def seats_booked(world: World, luck: Luck, sales: Sales, step: int, row: int, segment: int) -> int:
    if segment == 0:
        u = uniform(luck.opening, step)
        return draw(world.opening_at_most, world.opening_guide[index(int(u * GUIDE_SIZE))], u)
    last = index(row - 1)
    return index(sales.booked[last] + sales.sold[last])


@jitable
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
    least = world.demand_guide[segment, action, index(int(u * GUIDE_SIZE))]
    demand = draw(world.demand_at_most[segment, action], least, u)
    sold = index(min(demand, world.capacity - booked))
    sales.booked[row], sales.action[row], sales.sold[row] = booked, action, sold
    sales.reward[row] = sold * world.fares[action]
    return sold


@kernel
def follow(
    world: World,
    luck: Luck,
    band_of: Ints,
    action_at_most: Floats,
    first_action: Ints,
    sales: Sales,
    start: int,
    stop: int,
    first_row: int,
) -> None:
    """Take steps start to stop − 1 by a policy, writing from `first_row` on."""
    segment = index(start % len(action_at_most))
    for step in range(start, stop):
        row = index(first_row + step - start)
        booked = seats_booked(world, luck, sales, step, row, segment)
        band = index(band_of[booked])
        action = index(first_action[segment, band])
        if action_at_most[segment, band, action] < 1:  # the policy leaves it to chance
            action = draw(action_at_most[segment, band], action, uniform(luck.choices, step))
        sell(world, luck, sales, step, row, segment, booked, action)
        segment = following(segment, len(action_at_most))
