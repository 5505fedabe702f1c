"""The step size after n earlier updates: alpha / (1 + decay × n) ** power."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.jit.compiling import jitable

# Raising to a power costs as much as the rest of an update, so the first few are looked up.
TABULATED = 1 << 16


class Pace(NamedTuple):
    alpha: float
    decay: float
    power: float
    first: Floats


@lru_cache(128)
def pace_of(alpha: float, decay: float, power: float) -> Pace:
    return Pace(alpha, decay, power, alpha / (1 + decay * np.arange(TABULATED)) ** power)


@jitable
def step_size(pace: Pace, n: int) -> float:
    size: float = (
        pace.first[n] if n < TABULATED else pace.alpha / (1 + pace.decay * n) ** pace.power
    )
    return size
