"""What the engine is timed against: the three strategies in NumPy, all runs in lockstep.

It shares no code with the engine, so its results are an independent check too.
"""

import numpy as np


def regret_curve(kind, prices, chances, runs, steps, seed=0):
    """The mean expected regret after each step."""
    rng, arms = np.random.default_rng(seed), len(prices)
    pulls, sales, means = np.zeros((3, runs, arms))
    doubt = np.full((runs, arms), np.inf)
    first_cells, rewards = np.arange(runs) * arms, prices * chances
    shortfalls, losses = rewards.max() - rewards, np.zeros(steps)
    waiting = np.ones(runs, bool)  # for a first sale
    for t in range(1, steps + 1):
        if kind == "thompson":
            arm = (prices * rng.beta(1 + sales, 1 + pulls - sales)).argmax(axis=1)
        elif kind == "ucb1":
            top = np.maximum(means.max(axis=1, keepdims=True), 1e-300)
            arm = (means / top + 0.7 * np.sqrt(2 * np.log(max(t, 2))) * doubt).argmax(axis=1)
        else:
            arm = means.argmax(axis=1)
        if kind != "thompson":
            guessing = waiting | (rng.random(runs) < 0.1) if kind != "ucb1" else waiting
            arm[guessing] = rng.integers(arms, size=np.count_nonzero(guessing))
        cell, bought = first_cells + arm, rng.random(runs) < chances[arm]
        count = pulls.ravel()[cell] = pulls.ravel()[cell] + 1
        sold = sales.ravel()[cell] = sales.ravel()[cell] + bought
        if kind != "thompson":
            means.ravel()[cell] = prices[arm] * sold / count
            waiting &= ~bought
        if kind == "ucb1":
            doubt.ravel()[cell] = 1 / np.sqrt(count)
        losses[t - 1] = shortfalls[arm].mean()
    return losses.cumsum()
