"""The market in motion, for several runs at once: who comes, who buys, and what that earns.

Runs are the last axis of each array and the innermost loop, so that vector instructions apply.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Keys, aligned
from engine.bandit.market import REACTIVITY_AFTER, REACTIVITY_HITS, REACTIVITY_SHARE, Market
from engine.jit.compiling import jitable
from engine.jit.streams import uniform


class Tally(NamedTuple):
    """How each run is going. A strategy is shown only the segment, and whether they bought."""

    segment: Ints  # of the latest customer
    bought: Floats
    offers: Floats  # [segment, arm, run]
    revenue: Floats
    expected_regret: Floats
    hits: Ints  # steps so far that count toward reactivity
    reactivity: Ints  # steps taken until there were enough hits, or until now

    @classmethod
    def blank(cls, segments: int, arms: int, runs: int) -> "Tally":
        return cls(
            segment=aligned(runs, np.int64),
            bought=aligned(runs),
            offers=aligned((segments, arms, runs)),
            revenue=aligned(runs),
            expected_regret=aligned(runs),
            hits=aligned(runs, np.int64),
            reactivity=aligned(runs, np.int64),
        )


class Customers(NamedTuple):
    """Those of the steps from `first` to `last`."""

    first: int
    last: int
    margins: Floats  # [arm]
    chances: Floats  # [regime, segment, arm]
    shortfalls: Floats  # [regime, segment, arm]
    shares_up_to: Floats  # [segment]: running totals of the segments' shares
    regimes: Ints  # [step − first]
    benchmarks: Floats  # [step − first]
    purchase_keys: Keys  # [run]
    arrival_keys: Keys  # [run]

    @classmethod
    def of(cls, market: Market, rows: range, purchases: Keys, arrivals: Keys) -> "Customers":
        steps = np.arange(rows.start, rows.stop) + 1
        truth = (market.margins, market.chances, market.shortfalls, market.shares.cumsum())
        schedule = (market.regimes(steps), market.benchmark(steps))
        return cls(rows.start + 1, rows.stop, *truth, *schedule, purchases, arrivals)

    @jitable
    def arrive(self, step: int, tally: Tally) -> None:
        """Draw the segment of each run's customer."""
        segments = len(self.shares_up_to)
        for run in range(len(tally.segment) if segments > 1 else 0):
            u, segment = uniform(self.arrival_keys[run], step), 0
            for other in range(segments - 1):
                segment += self.shares_up_to[other] <= u
            tally.segment[run] = segment

    @jitable
    def serve(self, step: int, arms: Ints, tally: Tally) -> None:
        """Show each run's customer their price."""
        runs, regime, margins = len(arms), self.regimes[step - self.first], self.margins
        chances, shortfalls = self.chances[regime], self.shortfalls[regime]
        for run in range(runs):
            tally.bought[run] = uniform(self.purchase_keys[run], step)
        for run in range(runs):
            # One flat index for all the tables keeps this loop within the processor's registers.
            offer = tally.segment[run] * len(margins) + arms[run]
            bought = tally.bought[run] = tally.bought[run] < chances.flat[offer]
            tally.offers.flat[offer * runs + run] += 1
            tally.revenue[run] += margins.flat[arms[run]] * bought
            tally.expected_regret[run] += shortfalls.flat[offer]
        benchmark = self.benchmarks[step - self.first]
        target = REACTIVITY_SHARE * benchmark if step > REACTIVITY_AFTER else math.inf
        for run in range(runs):
            tally.reactivity[run] += tally.hits[run] < REACTIVITY_HITS
            tally.hits[run] += tally.revenue[run] >= target
