"""What a strategy is given, what it answers, and the steps that strategies share.

A strategy picks a price (an "arm") for one customer in each of many runs at once. Arrays are
[arm, run] or [run], and the innermost loop is over runs, which lets the compiler use vector
instructions. The live view calls the same code with a single run.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Keys
from engine.bandit.reasons import Reason
from engine.jit.compiling import jitable
from engine.jit.streams import uniform

# Scores this close are a tie, so that rounding cannot make a decision depend on the currency.
TIE = 1e-12
NOTES = 7
# Dividing and taking a root are a third of a pull's work, so for usual counts they are looked up.
TABULATED = np.uint64(1 << 14)
RECIPROCALS = np.append(0, 1 / np.arange(1.0, float(TABULATED)))  # an untried price's mean is 0
INVERSE_ROOTS = np.append(np.inf, np.sqrt(RECIPROCALS[1:]))


class Knowledge(NamedTuple):
    """All that a strategy may know. If it learns by segment, this is the customer's segment's."""

    margins: Floats  # [arm]: price less unit cost
    pulls: Floats  # those that it has been told of and has not forgotten
    sales: Floats
    means: Floats  # mean reward; 0 while untried
    doubt: Floats  # 1 / √pulls; infinite while untried
    root_log_t: Floats  # [run]: √ln(1 + all those pulls)
    turn: Ints  # [run]: this customer's number, from 1
    notes: Floats  # [NOTES, arm, run]: the strategy's own, kept from one turn to the next
    luck: Keys  # [run]: the key of the strategy's own random stream


class Decision(NamedTuple):
    scores: Floats
    arm: Ints
    reason: Ints
    top_score: Floats
    top_mean: Floats
    spare: Floats  # [run]: room for working


Choose = Callable[[int, Floats, Knowledge, Decision], None]


@jitable
def estimate(
    known: Knowledge, arm: int, cell: int, pulls: float, sales: float, whole: bool
) -> None:
    """`cell` is [arm, run] as a flat index. Counts are `whole` unless they have been discounted."""
    count = np.uint64(int(pulls))  # unsigned, so that indexing skips the check for negatives
    if whole and count < TABULATED:
        share, doubt = RECIPROCALS[count], INVERSE_ROOTS[count]
    else:
        share, doubt = 1 / pulls if pulls else 0.0, math.sqrt(1 / pulls)
    known.pulls.flat[cell], known.sales.flat[cell] = pulls, sales
    known.means.flat[cell] = known.margins.flat[arm] * sales * share
    known.doubt.flat[cell] = doubt


@jitable
def highest(scores: Floats, top: Floats, winner: Ints) -> None:
    """Each run's highest score and its arm; a tie goes to the arm listed first."""
    arms, runs = scores.shape
    for run in range(runs):
        top[run], winner[run] = scores[0, run], 0
    for arm in range(1, arms):
        for run in range(runs):
            score, best = scores[arm, run], top[run]
            winner[run] = arm if score > best + TIE * abs(best) else winner[run]
            top[run] = score if score > best else best


@jitable
def largest(values: Floats, top: Floats) -> None:
    arms, runs = values.shape
    for run in range(runs):
        top[run] = max(values[0, run], values[arms - 1, run])
    for arm in range(1, arms - 1):
        for run in range(runs):
            top[run] = max(top[run], values[arm, run])


@jitable
def pick_highest(decision: Decision) -> None:
    """An infinite score stands for a price that must be tried before any is judged."""
    highest(decision.scores, decision.top_score, decision.arm)
    for run in range(len(decision.reason)):
        untried = decision.top_score[run] == math.inf
        decision.reason[run] = Reason.UNTRIED.value if untried else Reason.HIGHEST_SCORE.value


@jitable
def normalise(weights: Floats, totals: Floats) -> None:
    arms, runs = weights.shape
    totals[:] = 0
    for arm in range(arms):
        for run in range(runs):
            totals[run] += weights[arm, run]
    for arm in range(arms):
        for run in range(runs):
            weights[arm, run] /= totals[run]


@jitable
def draw_by_chances(t: int, known: Knowledge, decision: Decision) -> None:
    """Draw an arm, taking the scores as its chances."""
    arms, runs = decision.scores.shape
    left = decision.spare
    for run in range(runs):
        left[run] = uniform(known.luck[run], 2 * t)
        decision.arm[run], decision.reason[run] = 0, Reason.DRAWN.value
    for arm in range(arms - 1):
        for run in range(runs):
            left[run] -= decision.scores[arm, run]
            decision.arm[run] += left[run] >= 0


@jitable
def any_arm(t: int, known: Knowledge, run: int) -> int:
    return int(uniform(known.luck[run], 2 * t) * len(known.margins))


@jitable
def guess_until_first_sale(t: int, known: Knowledge, top_mean: Floats, decision: Decision) -> None:
    """Until something has earned, the means tie at 0 and the first arm would always win."""
    waiting = 0
    for run in range(len(top_mean)):
        waiting += top_mean[run] <= 0
    for run in range(len(top_mean) if waiting else 0):
        if top_mean[run] <= 0:
            decision.arm[run] = any_arm(t, known, run)
            decision.reason[run] = Reason.NO_SALE_YET.value
