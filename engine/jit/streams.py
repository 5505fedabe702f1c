"""Random numbers that depend only on seed, run, purpose and position.

Draw n of a stream is a hash of the stream's key and n (SplitMix64: Steele, Lea and Flood, 2014),
so it is the same however the work is split, and whatever else is drawn.
"""

from enum import IntEnum

import numpy as np

from engine.arrays import Keys
from engine.jit.compiling import jitable, kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)

ONE = np.float64(1).view(np.uint64)


class Purpose(IntEnum):
    CUSTOMERS = 0  # shared by every strategy and policy, which pairs the comparisons
    CHOICES = 1
    OPENING = 2  # a flight's seats at opening, or a customer's segment
    ATTRITION = 7  # a flight's cancellations and no-shows


def stream_keys(seed: int, runs: range, purpose: Purpose) -> Keys:
    keys = np.arange(runs.start, runs.stop, runs.step, dtype=np.uint64)
    _make_keys(np.uint64(seed), int(purpose), keys)
    return keys


@jitable
def bits(key: np.uint64, position: int) -> np.uint64:
    z = key + np.uint64(position + 1) * GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def _make_keys(seed: np.uint64, purpose: int, runs: Keys) -> None:
    for index in range(len(runs)):
        runs[index] = bits(bits(seed, purpose), int(runs[index]))


@jitable
def fraction(random_bits: np.uint64) -> float:
    """The top 52 bits as a number in [0, 1), by way of [1, 2): converting would not vectorise."""
    return float(np.uint64((random_bits >> np.uint64(12)) | ONE).view(np.float64)) - 1


@jitable
def uniform(key: np.uint64, position: int) -> float:
    return fraction(bits(key, position))
