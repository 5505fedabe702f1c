"""What a demand curve may look like, and draws from those that also fit the log.

The log of the chance of a sale = a line + bends, and perhaps a break. The prior is a mixture of
normals, so given a normal likelihood each part's posterior and weight are exact.
"""

from collections.abc import Iterator

import numpy as np
from numpy.polynomial.legendre import legvander

from engine.arrays import Floats, Ints

DEGREE = 6
# With their odds before any data. Each of a smooth curve's Legendre terms is about this share of
# the one before:
DECAYS = {0.01: 0.3, 0.1: 0.1, 0.3: 0.04, 0.6: 0.01, 0.9: 0.1}
# A cliff drops by about this much, and a kink steepens the fall by about this many times the whole.
# Both are either absent or large enough to matter, so enough visitors can rule them out.
CLIFFS = {0.13: 0.17, 0.3: 0.1, 0.8: 0.15}
KINKS = {1.2: 0.06, 2.5: 0.15}
RAGGED = {0.3: 0.01, 1.0: 0.25}  # a random walk this large, for whatever else demand may do


def _shapes(grid: Floats, tried: Ints, fall: float, usual: float) -> Iterator[tuple[Floats, ...]]:
    """Batches of (chance[shape], mean[shape, price], terms[shape, price, standard normal])."""
    size, gaps = max(abs(fall), 0.3), np.arange(len(grid) - 1)
    # A break is likeliest just beside a price tried, as from 39.99 to 40.
    near = 1 + 4 * (np.isin(gaps, tried) | np.isin(gaps + 1, tried))
    for scale in [grid, np.log(grid)] if grid[0] > 0 else [grid]:
        x = (scale - scale[0]) / np.ptp(scale)
        line, legendre, smooth = -usual * x, legvander(2 * x - 1, DEGREE)[:, 1:] / 2, {}
        for decay, chance in DECAYS.items():
            sizes = np.r_[np.hypot(usual, fall - usual), size * decay ** np.arange(1, DEGREE)]
            smooth[decay] = legendre * sizes
            yield np.array([chance]), line[None], smooth[decay][None]
        beyond, gentle = x - x[:-1, None], smooth[0.1]
        breaks = [(chance, drop * (beyond > 0)) for drop, chance in CLIFFS.items()]
        breaks += [(chance, bend * size * beyond.clip(0)) for bend, chance in KINKS.items()]
        for chance, drops in breaks:
            drops = drops - drops[:, -1:] * x  # the line keeps charge of the whole fall
            terms = np.dstack([np.broadcast_to(gentle, (len(gaps), *gentle.shape)), 0.3 * drops])
            yield chance * near / near.sum(), line - drops, terms
        for reach, chance in RAGGED.items():
            walk = np.tri(len(grid), len(gaps), -1) * reach * size / np.sqrt(len(gaps))
            yield np.array([chance]), line[None], np.hstack([gentle, walk])[None]


def draw_curves(
    grid: Floats,
    tried: Ints,
    seen: Floats,
    basis: Floats,
    fall: float,
    usual: float,
    count: int,
    random: np.random.Generator,
) -> Floats:
    """[draw, price on the grid], given that `seen = basis @ curve[tried]` + standard normal noise.

    Over the grid the curve seems to `fall` by this much. The prior centres on the `usual` fall.
    """
    posteriors: list[tuple[Floats, ...]] = []
    evidence = []
    for chance, mean, terms in _shapes(grid, tried, fall, usual):
        design, residuals = basis @ terms[:, tried], (seen - mean[:, tried] @ basis.T)[..., None]
        precision = design.mT @ design + np.eye(terms.shape[2])
        centre = np.linalg.solve(precision, design.mT @ residuals)
        root = np.linalg.cholesky(precision)
        misfit = ((residuals - design @ centre) ** 2).sum((1, 2)) + (centre**2).sum((1, 2))
        evidence.append(np.log(chance) - misfit / 2 - np.log(root.diagonal(0, 1, 2)).sum(1))
        posteriors += zip(mean, terms, centre, root, strict=True)
    weights = np.exp(np.concatenate(evidence) - max(map(np.max, evidence)))
    shares, curves = np.diff(np.rint(count * weights.cumsum() / weights.sum()), prepend=0), []
    for times, (mean, terms, centre, root) in zip(shares.astype(int), posteriors, strict=True):
        if times:
            noise = np.linalg.solve(root.T, random.standard_normal((len(root), times)))
            curves.append(mean + (terms @ (centre + noise)).T)
    return random.permutation(np.vstack(curves))
