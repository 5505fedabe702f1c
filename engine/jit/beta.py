"""Exact Beta draws, quick enough for Thompson sampling.

Beta(a, b) is X / (X + Y) for Gamma draws X and Y, and a Gamma is a transformed normal; both are
Marsaglia and Tsang's rejection methods of 2000. Nearly every first proposal passes a cheap test,
so `quick_beta` tries just that, without a branch, and `beta` finishes the few that are left.
"""

import math

import numpy as np

from engine.arrays import Floats
from engine.jit.compiling import jitable
from engine.jit.streams import bits, fraction, uniform

LAYERS = 1024
TAIL = 4.038849846109505  # where the base layer's tail begins, for the top one to end at x = 0
# The second Gamma draws from far enough along the stream never to meet the first.
SECOND = 1 << 32


def _ziggurat_edges() -> Floats:
    """Half-widths of layers of equal area under exp(−x²/2), from the base up."""
    height = math.exp(-(TAIL**2) / 2)
    area = TAIL * height + math.sqrt(math.pi / 2) * math.erfc(TAIL / math.sqrt(2))
    edges = [area / height, TAIL]
    while len(edges) < LAYERS:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


EDGES = _ziggurat_edges()
HEIGHTS = np.exp(-(EDGES**2) / 2)


@jitable
def quick_beta(a: float, b: float, key: np.uint64) -> float:
    """What `beta` would give, or NaN if that takes more than the first proposals."""
    # The two Gammas go side by side, and NaN is added last, so that no step waits needlessly.
    (x, _, x_inside), (y, _, y_inside) = _propose_normal(key, 0), _propose_normal(key, SECOND)
    u, v = uniform(key, 1), uniform(key, SECOND + 1)
    (x, _, x_sure), (y, _, y_sure) = _propose_gamma(a, x, u), _propose_gamma(b, y, v)
    return x / (x + y) + (0 if x_inside & y_inside & x_sure & y_sure else math.nan)


@jitable
def beta(a: float, b: float, key: np.uint64) -> float:
    """A Beta(a ≥ 1, b ≥ 1) draw, from a key used for nothing else."""
    x, y = _gamma(a, key, 0), _gamma(b, key, SECOND)
    return x / (x + y)


@jitable
def _propose_normal(key: np.uint64, position: int) -> tuple[float, np.uint64, bool]:
    """A point across a random layer, the layer, and whether it is surely under the curve."""
    random_bits = bits(key, position)
    layer = random_bits & np.uint64(LAYERS - 1)
    x = (2 * fraction(random_bits) - 1) * EDGES[layer]
    return x, layer, abs(x) < EDGES[layer + np.uint64(1)]


@jitable
def _propose_gamma(shape: float, x: float, u: float) -> tuple[float, float, bool]:
    """The Gamma proposal d (1 + t)³ from a normal x, its t, and whether u surely accepts it.

    The log of the acceptance chance is 3d (log(1 + t) − t + t²/2 − t³/3). The remainder of that
    series bounds it from below by −0.75 d t⁴ / min(1, 1 + t), which needs no logarithm.
    """
    d = shape - 1 / 3
    t = x / math.sqrt(9 * d)
    v, square = 1 + t, t * t
    return d * v * v * v, t, u * (v if v < 1 else 1.0) > 0.75 * d * square * square


@jitable
def _gamma(shape: float, key: np.uint64, position: int) -> float:
    while True:
        x, layer, inside = _propose_normal(key, position)
        u = uniform(key, position + 1)
        position += 2
        while layer == 0 and not inside:  # the tail, by an exponential proposal
            beyond = -math.log1p(-uniform(key, position)) / TAIL
            inside = -2 * math.log1p(-uniform(key, position + 1)) > beyond * beyond
            x = math.copysign(TAIL + beyond, x)
            position += 2
        if not inside:  # the wedge between this layer's edge and the next one's
            floor, ceiling = HEIGHTS[layer], HEIGHTS[layer + np.uint64(1)]
            inside = floor + uniform(key, position) * (ceiling - floor) < math.exp(-x * x / 2)
            position += 1
        value, t, sure = _propose_gamma(shape, x, u)
        if inside and t > -1:
            if sure:
                return value
            log_chance = (3 * shape - 1) * (math.log1p(t) - t + t * t / 2 - t * t * t / 3)
            if math.log1p(-u) < log_chance:
                return value
