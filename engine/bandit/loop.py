"""The one loop that serves customers, for a single run on screen or a batch in a study."""

import math
from functools import cache
from typing import Any, NamedTuple

from numba.core.registry import cpu_target

from engine.arrays import Array, Floats, Ints, Keys
from engine.bandit.knowledge import Choose, Decision, Knowledge, estimate
from engine.bandit.market import REACTIVITY_AFTER, REACTIVITY_HITS, REACTIVITY_SHARE
from engine.bandit.memory import Habits, Memory, recall, remember
from engine.jit.compiling import jitable, kernel
from engine.jit.streams import uniform


class Truth(NamedTuple):
    chances: Floats  # [regime, segment, arm]
    shortfalls: Floats  # [regime, segment, arm]
    shares_up_to: Floats  # [segment]: running totals of the segments' shares
    regimes: Ints  # [step of this stretch]
    benchmarks: Floats  # [step of this stretch]
    customers: Keys  # [run]
    arrivals: Keys  # [run]


class Tally(NamedTuple):
    """How each run is going."""

    segment: Ints  # of the latest customer
    bought: Floats
    offers: Floats  # [segment, arm, run]
    revenue: Floats
    expected_regret: Floats
    hits: Ints  # steps so far that count toward reactivity
    reactivity: Ints  # steps taken until there were enough hits, or until now


class Log(NamedTuple):
    """A trace's columns, each with a last axis for runs. A column with no arms is not kept."""

    arm: Array
    reason: Array
    segment: Array
    bought: Array
    revenue: Floats
    expected_regret: Floats
    scores: Array
    recalled: Array  # [row, pulls or sales, arm, run]
    belief: Array  # [row, the first three notes, arm, run]


@jitable
def arrive(t: int, truth: Truth, tally: Tally) -> None:
    """Draw the segment of each run's customer."""
    segments = len(truth.shares_up_to)
    for run in range(len(tally.segment) if segments > 1 else 0):
        u, segment = uniform(truth.arrivals[run], t), 0
        for other in range(segments - 1):
            segment += truth.shares_up_to[other] <= u
        tally.segment[run] = segment


@jitable
def serve(t: int, index: int, truth: Truth, margins: Floats, arms: Ints, tally: Tally) -> None:
    """Show customer t of each run their price."""
    runs, regime = len(arms), truth.regimes[index]
    chances, shortfalls = truth.chances[regime], truth.shortfalls[regime]
    for run in range(runs):
        tally.bought[run] = uniform(truth.customers[run], t)
    for run in range(runs):
        # One flat index for all the tables keeps this loop within the processor's registers.
        offer = tally.segment[run] * len(margins) + arms[run]
        bought = tally.bought[run] = tally.bought[run] < chances.flat[offer]
        tally.offers.flat[offer * runs + run] += 1
        tally.revenue[run] += margins.flat[arms[run]] * bought
        tally.expected_regret[run] += shortfalls.flat[offer]
    target = REACTIVITY_SHARE * truth.benchmarks[index] if t > REACTIVITY_AFTER else math.inf
    for run in range(runs):
        tally.reactivity[run] += tally.hits[run] < REACTIVITY_HITS
        tally.hits[run] += tally.revenue[run] >= target


@jitable
def learn_at_once(t: int, arms: Ints, bought: Floats, known: Knowledge) -> None:
    """`remember` and then `recall`, in the usual case that only one arm's figures change."""
    for run in range(len(arms)):
        cell = arms[run] * len(arms) + run
        pulls, sales = known.pulls.flat[cell] + 1, known.sales.flat[cell] + bought[run]
        estimate(known, arms[run], cell, pulls, sales, True)
    known.turn[:] = t + 1
    known.root_log_t[:] = math.sqrt(math.log(t + 1))


@jitable
def write_row(log: Log, row: int, known: Knowledge, decision: Decision, tally: Tally) -> None:
    for run in range(len(decision.arm)):
        log.arm[row, run] = decision.arm[run]
        log.reason[row, run] = decision.reason[run]
        log.segment[row, run] = tally.segment[run]
        log.bought[row, run] = tally.bought[run]
        log.revenue[row, run] = tally.revenue[run]
        log.expected_regret[row, run] = tally.expected_regret[run]
        for arm in range(log.scores.shape[1]):
            log.scores[row, arm, run] = decision.scores[arm, run]
        for arm in range(log.recalled.shape[2]):
            log.recalled[row, 0, arm, run] = known.pulls[arm, run]
            log.recalled[row, 1, arm, run] = known.sales[arm, run]
        for arm in range(log.belief.shape[2]):
            for note in range(3):
                log.belief[row, note, arm, run] = known.notes[note, arm, run]


@cache
def selling(choose: Choose) -> Any:
    """The loop, compiled around one strategy."""

    def sell(
        settings: Floats,
        known: Knowledge,
        decision: Decision,
        start: int,
        truth: Truth,
        tally: Tally,
        memory: Memory | None,
        habits: Habits,
        log: Log,
        spacing: int,
    ) -> None:
        """Serve a stretch of customers after `start`, logging the last step of every `spacing`.

        The compiler leaves out whichever side of each test of `memory` is not needed.
        """
        stop = start + len(truth.regimes)
        for t in range(start + 1, stop + 1):
            arrive(t, truth, tally)
            if memory is not None:
                recall(tally.segment, memory, habits, known)
            choose(t, settings, known, decision)
            serve(t, t - start - 1, truth, known.margins, decision.arm, tally)
            if t % spacing == 0 or t == stop:
                write_row(log, (t - 1) // spacing, known, decision, tally)
            if memory is None:
                learn_at_once(t, decision.arm, tally.bought, known)
            else:
                remember(t, decision.arm, tally.bought, memory, habits, known)

    cpu_target.target_context.refresh()  # the curve learner allocates
    sell.__qualname__ = f"sell_by_{choose.__name__}"
    return kernel(sell)
