"""What the curve learner thinks possible before any customer has come.

Its constants were searched for on the tuning markets of tests/benchmarks/curve.py.
"""

import numpy as np

from engine.arrays import Floats

# The gamma prior of the level, which is the chance of a sale at the lowest price.
PRIOR_SALES, PRIOR_PULLS = 0.52, 1.35

SHAPES = 1024
SECOND_CROWD = 0.6  # the share of shapes that have two crowds of customers
# A crowd's limit is the price that half of it will pay. That may lie past the highest price, by
# this share of the range of log prices.
BEYOND = 0.4
# How sharply a crowd stops buying at its limit, from a gentle slope to a cliff.
GENTLEST, SHARPEST = 2.6, 160
MOST_BEND = 0.36  # at 0 it falls with the log of the price, and at 1 with the price
# A crowd's size goes as exp(0 to SIZE_SPREAD) / its limit ** RARITY.
SIZE_SPREAD, RARITY = 3.9, 0.74
# Some will pay any price. At the highest, they bring this share of the crowds' best revenue.
LEAST_LOYAL, MOST_LOYAL = 0.0005, 0.24
LEAST_DEMAND = 2e-5  # so that one sale rules no shape out


def shapes(prices: Floats) -> Floats:
    """[price, shape], for rising prices: demand, as a share of that at the lowest price."""
    # Each is [crowd, shape], but for the last two, which belong to the whole shape.
    place, sharp, bent, size, (second, loyal) = _evenly_spread()
    logs = np.log(np.maximum(prices / prices[-1], 1e-6))
    place = (1 + BEYOND) * place
    # As a log price, like `logs`, which is 0 at the highest.
    limit = np.interp(place, np.linspace(0, 1, len(logs)), logs) - logs[0] * (place - 1).clip(min=0)
    sharpness = GENTLEST * (SHARPEST / GENTLEST) ** (sharp**2.8)  # cliffs are the exception
    bend = 0.01 + MOST_BEND * bent
    reluctance = sharpness * np.expm1(bend * (logs[:, np.newaxis, np.newaxis] - limit)) / bend
    crowds = np.exp(SIZE_SPREAD * size - RARITY * limit)
    crowds[1] *= second < SECOND_CROWD
    demand: Floats = (crowds / (1 + np.exp(reluctance.clip(max=50)))).sum(axis=1)
    best_revenue = (demand * np.exp(logs)[:, np.newaxis]).max(axis=0)
    demand += LEAST_LOYAL * (MOST_LOYAL / LEAST_LOYAL) ** loyal * best_revenue
    demand /= demand[0]
    return demand.clip(min=LEAST_DEMAND)


def _evenly_spread() -> Floats:
    """[feature, crowd, shape], from 0 to 1. Multiples of √primes cover better than random draws,
    and so do the first few of them."""
    primes = [2, 3, 7, 11, 17, 19, 29, 31, 43, 59]
    spread: Floats = np.outer(np.sqrt(primes), np.arange(1.0, SHAPES + 1)) % 1
    return spread.reshape(5, 2, SHAPES)
