"""The market in motion, for several runs at once: who comes, who buys, and what that earns.

Runs are the last axis of each array and the innermost loop, so that vector instructions apply.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Keys, aligned
from engine.bandit.decision import EXTRA_ARMS, NOTHING, Reason
from engine.bandit.market import REACTIVITY_AFTER, REACTIVITY_HITS, REACTIVITY_SHARE, Market
from engine.bandit.optimum import best_offer
from engine.jit.compiling import jitable
from engine.jit.streams import uniform


class Tally(NamedTuple):
    """How each run is going. A strategy is shown only the segment, and whether they bought."""

    segment: Ints  # of the latest customer
    arrival: Floats  # the draw that decided it
    chance: Floats  # that they would buy
    margin: Floats  # of their price
    bought: Floats
    offers: Floats  # [segment, arm, run], with the two arms after the listed prices
    revenue: Floats
    expected_regret: Floats
    hits: Ints  # steps so far that count toward reactivity
    reactivity: Ints  # steps taken until there were enough hits, or until now
    # Kept only where stock is limited.
    sold: Ints
    lasted: Ints  # customers who found some left

    @classmethod
    def blank(cls, segments: int, arms: int, runs: int) -> "Tally":
        """With no `segments`, offers are not counted."""
        return cls(
            segment=aligned(runs, np.int64),
            arrival=aligned(runs),
            chance=aligned(runs),
            margin=aligned(runs),
            bought=aligned(runs),
            offers=aligned((segments, arms + EXTRA_ARMS, runs)),
            revenue=aligned(runs),
            expected_regret=aligned(runs),
            hits=aligned(runs, np.int64),
            reactivity=aligned(runs, np.int64),
            sold=aligned(runs, np.int64),
            lasted=aligned(runs, np.int64),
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
    def of(
        cls,
        market: Market,
        rows: range,
        purchases: Keys,
        arrivals: Keys,
        unlisted: float | None = None,
    ) -> "Customers":
        steps = np.arange(rows.start, rows.stop) + 1
        truth = (*market.offers(unlisted), market.shares.cumsum())
        schedule = (market.regimes(steps), market.benchmark(steps))
        return cls(rows.start + 1, rows.stop, *truth, *schedule, purchases, arrivals)

    @jitable
    def arrive(self, step: int, tally: Tally) -> None:
        """Draw the segment of each run's customer."""
        segments, runs = len(self.shares_up_to), len(tally.segment)
        for run in range(runs if segments > 1 else 0):
            tally.arrival[run], tally.segment[run] = uniform(self.arrival_keys[run], step), 0
        for share in self.shares_up_to[:-1]:
            for run in range(runs):
                tally.segment[run] += share <= tally.arrival[run]

    @jitable
    def serve(self, step: int, arms: Ints, tally: Tally) -> None:
        """Show each run's customer their price."""
        runs, regime, margins = len(arms), self.regimes[step - self.first], self.margins
        chances, shortfalls = self.chances[regime], self.shortfalls[regime]
        # Looking up goes run by run, so it is kept apart from what vectors can do.
        for run in range(runs):
            arm = arms[run]
            offer = tally.segment[run] * len(margins) + arm
            tally.chance[run], tally.margin[run] = chances.flat[offer], margins.flat[arm]
            tally.expected_regret[run] += shortfalls.flat[offer]
            if len(tally.offers):
                tally.offers.flat[offer * runs + run] += 1
        benchmark = self.benchmarks[step - self.first]
        target = REACTIVITY_SHARE * benchmark if step > REACTIVITY_AFTER else math.inf
        for run in range(runs):
            bought = 1.0 if uniform(self.purchase_keys[run], step) < tally.chance[run] else 0.0
            revenue, hits = tally.revenue[run] + tally.margin[run] * bought, tally.hits[run]
            tally.bought[run], tally.revenue[run] = bought, revenue
            tally.reactivity[run] += hits < REACTIVITY_HITS
            tally.hits[run] = hits + (revenue >= target)


class Shelf(NamedTuple):
    """A limited stock, for some steps within one of the optimum's blocks."""

    stock: int
    fewest: int  # units sold in any run, as these steps began
    bids: Floats  # [step − first, units sold − fewest]: what a unit is worth to the optimum

    @classmethod
    def of(cls, market: Market, rows: range, tally: Tally) -> "Shelf":
        optimum, fewest = market.optimum, int(tally.sold.min())
        return cls(optimum.stock, fewest, optimum.bids(rows, fewest, int(tally.sold.max())))

    @jitable
    def take_stock(self, tally: Tally, left: Floats) -> None:
        for run in range(len(left)):
            left[run] = max(self.stock - tally.sold[run], 0)

    @jitable
    def serve(
        self, step: int, customers: Customers, arms: Ints, reasons: Ints, tally: Tally
    ) -> None:
        """As `Customers.serve`, but a shop that has sold out offers nothing.

        Expected regret grows by what the optimum would gain from here, less what this offer does.
        Over a run, that adds up on average to the optimum's revenue less the strategy's.
        """
        row, listed = step - customers.first, len(customers.margins) - EXTRA_ARMS
        margins = customers.margins
        for run in range(len(arms)):
            if tally.sold[run] >= self.stock:
                arms[run], reasons[run] = listed + NOTHING, Reason.SOLD_OUT.value
                continue
            chances = customers.chances[customers.regimes[row], tally.segment[run]]
            bid, arm = self.bids[row, tally.sold[run] - self.fewest], arms[run]
            _, best = best_offer(margins[:listed], chances, bid)
            tally.expected_regret[run] += best - chances[arm] * (margins[arm] - bid)
            tally.lasted[run] += 1
        customers.serve(step, arms, tally)
        for run in range(len(arms)):
            tally.sold[run] += tally.bought[run] > 0
