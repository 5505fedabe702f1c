"""What the engine is timed against: the three strategies in NumPy, all runs in lockstep.

It shares no code with the engine, so its results are an independent check too. Tables are
[price, run], where NumPy reduces fastest, and only the cells that a step changes are updated.
"""

import numpy as np


def best_rows(scores):
    """argmax(axis=0), which is slow over so few rows."""
    top = scores.max(axis=0)
    ranks = np.arange(len(scores), 0, -1, dtype=np.uint8)[:, np.newaxis]
    return len(scores) - ((scores == top) * ranks).max(axis=0).astype(np.intp)


def regret_curve(kind, prices, chances, runs, steps, seed=0):
    """The mean expected regret after each step."""
    rng, arms, columns = np.random.default_rng(seed), len(prices), np.arange(runs)
    pulls, sales, means = np.zeros((3, arms * runs))
    doubt, losses = np.full(arms * runs, np.inf), np.zeros(steps)
    shortfalls = (prices * chances).max() - prices * chances
    waiting, grid = np.ones(runs, bool), (arms, runs)  # for a first sale
    for t in range(1, steps + 1):
        if kind == "thompson":
            scores = prices[:, np.newaxis] * rng.beta(1 + sales, 1 + pulls - sales).reshape(grid)
        elif kind == "ucb1":
            scale = 1 / np.maximum(means.reshape(grid).max(axis=0), 1e-300)
            bonus = 0.7 * np.sqrt(2 * np.log(max(t, 2))) * doubt
            scores = means.reshape(grid) * scale + bonus.reshape(grid)
        else:
            scores = means.reshape(grid)
        arm = best_rows(scores)
        if kind == "epsilon-greedy" or (kind == "ucb1" and waiting.any()):
            guessing = waiting | (rng.random(runs) < 0.1) if kind != "ucb1" else waiting
            guessing = np.flatnonzero(guessing)
            arm[guessing] = rng.random(len(guessing)) * arms
        cell, bought = arm * runs + columns, rng.random(runs) < chances[arm]
        count = pulls[cell] = pulls[cell] + 1
        sold = sales[cell] = sales[cell] + bought
        if kind != "thompson":
            means[cell] = prices[arm] * sold / count
            waiting &= ~bought
        if kind == "ucb1":
            doubt[cell] = 1 / np.sqrt(count)
        losses[t - 1] = shortfalls[arm].sum()
    return losses.cumsum() / runs
