"""The strategy that learns one demand curve from the sales at every price."""

import math

import numpy as np

from engine.arrays import Floats
from engine.bandit.curve_prior import SHAPES, shapes
from engine.bandit.knowledge import Decision, Knowledge, pick_highest
from engine.compiled import kernel


def curve_settings(prices: list[float], steps: int) -> Floats:
    order = np.argsort(prices)
    tables = np.zeros((5, len(prices), SHAPES))
    tables[:2] = shapes(np.array(prices, float)[order])
    return np.concatenate([[steps], order, tables.ravel(), np.zeros(3 * SHAPES)])


@kernel
def curve(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    arms, runs = known.means.shape
    for run in range(runs):
        turn, gap = known.turn[run], 1
        while 16 * gap < turn:
            gap *= 2
        if turn % gap == 0 or not known.notes[3, 0, run]:
            _refit(settings, known, run)
        left = (settings[0] - t) * turn / t
        for arm in range(arms):
            pulls = known.pulls[arm, run] + known.notes[3, arm, run]
            p = min(max((known.sales[arm, run] + known.notes[4, arm, run]) / pulls, 1e-9), 1.0)
            sd = math.sqrt(p * (1 - p) / (pulls + 1))
            known.notes[0, arm, run] = max(0.0, p - 1.645 * sd)
            known.notes[1, arm, run] = p
            known.notes[2, arm, run] = min(1.0, p + 1.645 * sd)
            hope = p + sd * math.sqrt(math.log(1 + left / pulls))
            decision.scores[arm, run] = known.margins[arm] * min(hope, 1.0)
    pick_highest(decision)


@kernel
def _refit(settings: Floats, known: Knowledge, run: int) -> None:
    arms = len(known.margins)
    order = settings[1 : 1 + arms]
    tables = settings[1 + arms : -3 * SHAPES].reshape(5, arms, SHAPES)
    rows = settings[-3 * SHAPES :].reshape(3, SHAPES)
    root, drift, mean, variance = tables[0], tables[1], tables[2], tables[3]
    level, weight = rows[0], rows[1]
    level[:], weight[:], sold = 1.0, 0.0, 0.5
    for i in range(arms):
        sold += known.sales[int(order[i]), run]
        for m in range(SHAPES):
            level[m] += known.pulls[int(order[i]), run] * root[i, m] ** 2
    for m in range(SHAPES):
        level[m] = min(sold / level[m], 1.0)
    for i in range(arms):
        arm = int(order[i])
        n, p = known.pulls[arm, run], min(max(known.notes[1, arm, run], 1e-4), 0.98)
        y = math.sqrt(max(known.sales[arm, run], 0.0) / n) if n else 0.0
        w = 2 * n * (1 + y / math.sqrt(p)) / (1 - p)
        for m in range(SHAPES):
            a = mean[i - 1, m] if i else math.sqrt(level[m])
            v = variance[i - 1, m] + level[m] * drift[i, m] if i else 0.25 * level[m]
            keep, error = 1 / (1 + w * root[i, m] ** 2 * v), y - root[i, m] * a
            mean[i, m], variance[i, m] = a + w * root[i, m] * v * keep * error, v * keep
            weight[m] += 0.5 * (math.log(keep) - w * keep * error**2)
    top, total = -1e300, 0.0
    for m in range(SHAPES):
        top = max(top, weight[m])
    for m in range(SHAPES):
        weight[m] = math.exp(weight[m] - top)
        total += weight[m]
    for i in range(arms - 1, -1, -1):
        first = second = 0.0
        for m in range(SHAPES):
            if i < arms - 1:
                ahead = variance[i, m] + level[m] * drift[i + 1, m]
                gain = variance[i, m] / ahead
                mean[i, m] += gain * (mean[i + 1, m] - mean[i, m])
                variance[i, m] += gain**2 * (variance[i + 1, m] - ahead)
            y2, v = (root[i, m] * mean[i, m]) ** 2, root[i, m] ** 2 * variance[i, m]
            first += weight[m] * (y2 + v)
            second += weight[m] * (y2 * y2 + 6 * y2 * v + 3 * v * v)
        arm, p = int(order[i]), min(first / total, 0.99)
        worth = p * (1 - p) / (second / total - (first / total) ** 2)
        lent = max(worth - known.pulls[arm, run], 1.0)
        known.notes[3, arm, run] = lent
        known.notes[4, arm, run] = p * (lent + known.pulls[arm, run]) - known.sales[arm, run]
