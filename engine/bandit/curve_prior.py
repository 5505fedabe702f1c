"""The shapes of demand that the curve learner thinks possible before any customer has come.

The constants were searched for on sample 0 of tests/benchmarks/markets.py.
"""

import numpy as np

from engine.arrays import Floats

SHAPES = 256
# The chance that a shape has a first, a second and a third crowd of customers.
CROWD_CHANCES = np.array([[1], [0.9], [0.12]])
# A crowd's typical limit may lie this share of the list of prices beyond either end.
BEYOND = 0.2
# How sharply a crowd stops buying at its limit, from a gentle slope to a cliff.
GENTLEST, SHARPEST = 2.3, 100
MOST_BEND = 0.3  # at 0 it falls with the log of the price, and at 1 with the price
# A crowd's size goes as exp(0 to SIZE_SPREAD) / its limit ** RARITY.
SIZE_SPREAD, RARITY = 1.5, 0.6
# The sd of the truth's drift from a shape, across all prices; and more, where the shape drops.
SMOOTHEST, ROUGHEST, DOUBT_OF_DROPS = 0.029, 1.3, 0.1
LEAST_DEMAND = 2e-4
# Some will pay any price. At the highest, they bring this share of the crowds' best revenue.
LEAST_LOYAL, MOST_LOYAL = 0.005, 0.8


def shapes(prices: Floats) -> tuple[Floats, Floats]:
    """Two tables of [price, shape], for rising prices: √(demand / demand at the lowest price), and
    the variance of the truth's relative drift from that shape since the price before."""
    place, sharp, bent, size, present, rough = _evenly_spread()
    logs = np.log(np.maximum(prices / prices[-1], 1e-6))
    place = (1 + 2 * BEYOND) * place - BEYOND
    limit = np.interp(place, np.linspace(0, 1, len(logs)), logs)
    limit -= logs[0] * (place - place.clip(0, 1))
    sharpness = GENTLEST * (SHARPEST / GENTLEST) ** (sharp**2.2)
    bend = 0.01 + MOST_BEND * bent
    reluctance = sharpness * np.expm1(bend * (logs[:, np.newaxis, np.newaxis] - limit)) / bend
    crowds = np.exp(SIZE_SPREAD * size - RARITY * limit) * (present < CROWD_CHANCES)
    demand = (crowds / (1 + np.exp(reluctance.clip(max=50)))).sum(axis=1)
    loyal = LEAST_LOYAL * (MOST_LOYAL / LEAST_LOYAL) ** rough[1]
    demand += loyal * (demand * np.exp(logs)[:, np.newaxis]).max(axis=0)

    roots = np.sqrt(np.maximum(demand / demand[0], LEAST_DEMAND))
    drops = 1 - roots / np.vstack([roots[:1], roots[:-1]])
    roughness = SMOOTHEST * (ROUGHEST / SMOOTHEST) ** (rough[0] ** 1.5)
    return roots, roughness**2 / len(prices) + (DOUBT_OF_DROPS * drops) ** 2


def _evenly_spread() -> Floats:
    """[feature, crowd, shape], from 0 to 1: multiples of √primes cover better than random draws."""
    primes = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61]
    spread: Floats = np.outer(np.sqrt(primes), np.arange(1.0, SHAPES + 1)) % 1
    return spread.reshape(6, 3, SHAPES)
