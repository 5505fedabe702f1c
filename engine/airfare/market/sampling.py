"""Drawing from a table of chances, quickly."""

import numpy as np

from engine.arrays import Array, Floats
from engine.jit.compiling import jitable

GUIDE_SIZE = 256


@jitable
def index(number: int) -> int:
    """`number`, in a form that the compiler can tell is not negative.

    It then drops the test for counting from an array's end, which is a third of a step's work.
    The loops pass states and actions through this, so that no rule has to.
    """
    return int(number) & 0x7FFF_FFFF


def cumulative(chances: Floats) -> Floats:
    """Running totals along the last axis that end at exactly 1."""
    totals = chances.cumsum(axis=-1)
    at_most: Floats = totals / totals[..., -1:]
    return at_most


def guide(at_most: Floats) -> Array:
    """[..., i]: the least outcome that a draw in the i-th slice of [0, 1) can give."""
    slices = np.arange(GUIDE_SIZE) / GUIDE_SIZE
    least = np.empty((*at_most.shape[:-1], GUIDE_SIZE), np.uint16)
    for cell in np.ndindex(at_most.shape[:-1]):
        least[cell] = at_most[cell].searchsorted(slices, side="right")
    return least


@jitable
def draw(at_most: Floats, least: int, u: float) -> int:
    """The first outcome whose running total of chances passes u, known not to be below `least`."""
    outcome = index(least)
    while at_most[outcome] <= u:
        outcome = index(outcome + 1)
    return outcome


@jitable
def pick(at_most: Floats, least: Array, u: float) -> int:
    """The same, starting from where the table's `guide` says."""
    return draw(at_most, least[index(int(u * GUIDE_SIZE))], u)
