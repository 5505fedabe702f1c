"""The shapes of demand that the curve learner thinks possible before any customer has come."""

import numpy as np

from engine.arrays import Floats

SHAPES = 512


def shapes(prices: Floats) -> tuple[Floats, Floats]:
    """For rising prices, [price, shape]: √(demand / demand at the lowest price), and the variance
    of the truth's relative drift from that shape since the price before."""
    x = np.maximum(prices / prices[-1], 1e-6)[:, np.newaxis, np.newaxis]
    draws = np.random.default_rng(0).random((6, 3, SHAPES))
    ranks = np.linspace(0, 1, len(prices))
    place = 1.4 * draws[0] - 0.2
    span = np.log(x[-1, 0, 0] / x[0, 0, 0])
    middle = np.interp(place, ranks, np.log(x[:, 0, 0])) + span * (place - place.clip(0, 1))
    sharpness, bend = 1.2 * 25 ** (draws[1] ** 2), 0.01 + 1.5 * draws[2]
    size = np.exp(2 * draws[3] - middle) * (draws[4] < [[1], [0.4], [0.15]])
    reluctance = sharpness * ((x / np.exp(middle)) ** bend - 1) / bend
    demand = (size / (1 + np.exp(reluctance.clip(max=50)))).sum(axis=1)
    roots = np.sqrt(np.maximum(demand / demand[0], 1e-4))
    drops = 1 - roots / np.vstack([roots[:1], roots[:-1]])
    roughness = 0.02 * 15 ** draws[5, 0]
    return roots, roughness**2 / len(prices) + (0.2 * drops) ** 2
