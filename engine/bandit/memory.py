"""The feedback that a strategy gets: at once, or as it forgets, waits or keeps segments apart.

A "group" is a set of customers learned about together: one segment, or everyone.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints, aligned
from engine.bandit.demand import History
from engine.jit.compiling import jitable

# A discounted count below this is dropped, before it becomes a slow, meaningless float.
FADED = 1e-9
# A root takes as long as all the rest of learning, so for usual counts it is looked up.
TABULATED = np.uint64(1 << 15)
INVERSE_ROOTS = np.sqrt(1 / np.arange(float(TABULATED)).clip(min=1))


class Known(NamedTuple):
    """What the strategy knows of customers like the one before it, in each run."""

    margins: Floats  # [arm]
    pulls: Floats  # [arm, run]
    sales: Floats
    means: Floats
    inverse_roots: Floats  # of the pulls; empty unless `learn` is to keep them
    group: Ints  # [run]
    turn: Ints  # [run]: this customer's number within the group
    log_t: Floats  # [run]
    stock: Floats  # [run]: units left

    @classmethod
    def blank(cls, margins: Floats, runs: int) -> "Known":
        grid = (len(margins), runs)
        counts = aligned(grid), aligned(grid), aligned(grid), aligned((0, runs))
        group, turn = aligned(runs, np.int64), aligned(runs, np.int64)
        return cls(margins, *counts, group, turn, aligned(runs), np.full(runs, math.inf))

    def keeping_roots(self, keep: bool) -> "Known":
        pulls = self.pulls if keep else self.pulls[:0]
        roots = np.sqrt(1 / pulls.clip(min=1), out=aligned(pulls.shape))
        return self._replace(inverse_roots=roots)

    @jitable
    def learn(self, arms: Ints, bought: Floats) -> None:
        """The usual case, which needs no Memory: one group, told of each outcome at once."""
        for run in range(len(arms)):
            arm = arms[run]
            cell = arm * len(arms) + run
            pulls = self.pulls.flat[cell] = self.pulls.flat[cell] + 1
            sales = self.sales.flat[cell] = self.sales.flat[cell] + bought[run]
            self.means.flat[cell] = self.margins.flat[arm] * sales * (1 / pulls)
            if len(self.inverse_roots):
                count = np.uint64(int(pulls))  # unsigned, so that no index can be negative
                root = INVERSE_ROOTS[count] if count < TABULATED else math.sqrt(1 / pulls)
                self.inverse_roots.flat[cell] = root


class Memory(NamedTuple):
    discount: float
    batch: int
    delay: int
    window: int
    counts: Floats  # [pulls or sales, group, arm, run]
    reported: Floats  # the counts at the end of the last batch
    turns: Ints  # [group, run]
    recent: Array  # [step % its length, group or arm or bought, run]
    heard: Ints  # one number: the customers whose outcomes have been counted

    @classmethod
    def blank(cls, groups: int, arms: int, runs: int, window: int, remembered: int) -> "Memory":
        """The outcomes of `remembered` steps are kept, until they are heard or leave the window."""
        counts, reported = aligned((2, 2, groups, arms, runs))
        turns, heard = np.zeros((groups, runs), np.int64), np.zeros(1, np.int64)
        recent = np.zeros((remembered + 1, 3, runs), np.int16)
        return cls(1.0, 1, 0, window, counts, reported, turns, recent, heard)

    def start_from(self, history: History, prices: list[float]) -> None:
        for price, offers, sales in zip(history.prices, history.offers, history.sales, strict=True):
            self.counts[0, :, prices.index(price)] += offers
            self.counts[1, :, prices.index(price)] += sales
        self.reported[:] = self.counts

    @jitable
    def recall(self, segments: Ints, known: Known) -> None:
        """Put before the strategy what it knows of customers like this one."""
        counts = self.counts if self.batch == 1 else self.reported
        _, groups, arms, runs = counts.shape
        for run in range(runs):
            group = known.group[run] = segments[run] if groups > 1 else 0
            self.turns[group, run] += 1
            known.turn[run] = self.turns[group, run]
            known.log_t[run] = 0  # it holds the sum of the pulls, at first
        for arm in range(arms):
            for run in range(runs):
                group = known.group[run] if groups > 1 else 0
                known.pulls[arm, run] = counts[0, group, arm, run]
                known.sales[arm, run] = counts[1, group, arm, run]
            margin = known.margins[arm]
            for run in range(runs):
                pulls, sales = known.pulls[arm, run], known.sales[arm, run]
                known.means[arm, run] = margin * sales * (1 / pulls) if pulls else 0.0
                known.log_t[run] += pulls
        seen = log_t = 0.0
        for run in range(runs):
            if known.log_t[run] != seen:  # most often, all runs have seen as many
                seen, log_t = known.log_t[run], math.log(1 + known.log_t[run])
            known.log_t[run] = log_t

    @jitable
    def remember(self, step: int, group_of: Ints, chosen: Ints, bought: Floats) -> None:
        """Count in the outcome that is now due, and let older ones fade or leave the window."""
        counts, latest = self.counts, self.recent[step % len(self.recent)]
        _, groups, arms, runs = counts.shape
        for group in range(groups if self.discount < 1 else 0):
            for arm in range(arms):
                for run in range(runs):
                    keep = self.discount if counts[0, group, arm, run] > FADED else 0.0
                    counts[0, group, arm, run] *= keep
                    counts[1, group, arm, run] *= keep
        for run in range(runs):
            latest[0, run], latest[1, run], latest[2, run] = group_of[run], chosen[run], bought[run]
        while self.heard[0] < step - self.delay:  # more than once only if a what-if cut the delay
            self.heard[0] += 1
            self._count(self.heard[0], 1)
            if 0 < self.window < self.heard[0]:
                self._count(self.heard[0] - self.window, -1)
        if self.batch > 1 and step % self.batch == 0:
            for cell in range(counts.size):
                self.reported.flat[cell] = counts.flat[cell]

    @jitable
    def _count(self, step: int, sign: int) -> None:
        pulls, sales, outcome = self.counts[0], self.counts[1], self.recent[step % len(self.recent)]
        _, arms, runs = pulls.shape
        for run in range(runs):
            if outcome[1, run] < arms:  # a listed price
                cell = (int(outcome[0, run]) * arms + int(outcome[1, run])) * runs + run
                pulls.flat[cell] += sign
                sales.flat[cell] += sign * outcome[2, run]
