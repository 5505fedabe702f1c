"""The strategies. Each picks a price (an "arm") for one customer in each of many runs at once.

Arrays are [arm, run] or [run], and the innermost loop is over runs, which lets the compiler use
vector instructions. The live view calls the same code with a single run.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Keys
from engine.bandit import scenario as config
from engine.bandit.beta import beta, quick_beta
from engine.bandit.reasons import Reason
from engine.compiled import inlined, kernel
from engine.streams import bits, uniform

# Scores this close are a tie, so that rounding cannot make a decision depend on the currency.
TIE = 1e-12


class Knowledge(NamedTuple):
    """All that a strategy may know."""

    margins: Floats  # [arm]: price less unit cost
    pulls: Floats
    sales: Floats
    means: Floats  # mean reward; 0 while untried
    doubt: Floats  # 1 / √pulls
    luck: Keys  # [run]: the key of the strategy's own random stream


class Decision(NamedTuple):
    scores: Floats
    arm: Ints
    reason: Ints
    top_score: Floats
    top_mean: Floats


Choose = Callable[[int, Floats, Knowledge, Decision], None]


@kernel
def greedy(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """The highest mean reward."""
    arms, runs = known.means.shape
    for arm in range(arms):
        for run in range(runs):
            decision.scores[arm, run] = known.means[arm, run]
    pick_highest(decision)
    guess_until_first_sale(t, known, decision.top_score, decision)


@kernel
def epsilon_greedy(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """With chance ε any price, the best included; otherwise greedy."""
    epsilon = settings[0]
    greedy(t, settings, known, decision)
    for run in range(len(known.luck)):
        explores = uniform(known.luck[run], 2 * t + 1) < epsilon
        if explores & (decision.reason[run] == Reason.HIGHEST_SCORE.value):
            decision.arm[run] = any_arm(t, known, run)
            decision.reason[run] = Reason.EXPLORING.value


@kernel
def ucb1(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """The highest mean + c √(2 ln t / pulls) (Auer, Cesa-Bianchi and Fischer, 2002).

    Normalised, the means are first divided by the largest.
    """
    c, normalize = settings[0], settings[1]
    arms, runs = known.means.shape
    width = c * math.sqrt(2 * math.log(t))
    top_mean = decision.top_mean
    highest(known.means, top_mean, decision.arm)
    for arm in range(arms):
        for run in range(runs):
            scale = top_mean[run] if normalize and top_mean[run] > 0 else 1.0
            score = known.means[arm, run] / scale + width * known.doubt[arm, run]
            decision.scores[arm, run] = score if known.pulls[arm, run] else math.inf
    pick_highest(decision)
    for run in range(runs):
        if decision.top_score[run] == math.inf:
            decision.reason[run] = Reason.UNTRIED.value
    guess_until_first_sale(t, known, top_mean, decision)


@kernel
def thompson(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """The highest margin × a draw from Beta(1 + sales, 1 + refusals) (Thompson, 1933)."""
    arms, runs = known.means.shape
    for arm in range(arms):
        margin, scores = known.margins[arm], decision.scores[arm]
        for run in range(runs):
            a, b, key = posterior(t, known, arm, run)
            scores[run] = margin * quick_beta(a, b, key)
        for run in range(runs):
            if math.isnan(scores[run]):
                a, b, key = posterior(t, known, arm, run)
                scores[run] = margin * beta(a, b, key)
    pick_highest(decision)


@kernel
def fixed(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """One price, whatever happens."""
    decision.scores[:] = 0
    decision.arm[:] = int(settings[0])
    decision.reason[:] = Reason.FIXED.value


@inlined
def posterior(t: int, known: Knowledge, arm: int, run: int) -> tuple[float, float, np.uint64]:
    """The Beta belief about an arm's chance of a sale, and a key for this step's draw from it."""
    sales, pulls = known.sales[arm, run], known.pulls[arm, run]
    return 1 + sales, 1 + pulls - sales, bits(known.luck[run], t * len(known.margins) + arm)


@inlined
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


@inlined
def pick_highest(decision: Decision) -> None:
    highest(decision.scores, decision.top_score, decision.arm)
    for run in range(len(decision.reason)):
        decision.reason[run] = Reason.HIGHEST_SCORE.value


@inlined
def any_arm(t: int, known: Knowledge, run: int) -> int:
    return int(uniform(known.luck[run], 2 * t) * len(known.margins))


@inlined
def guess_until_first_sale(t: int, known: Knowledge, top_mean: Floats, decision: Decision) -> None:
    """Until something has earned, the means tie at 0 and the first arm would always win."""
    for run in range(len(top_mean)):
        if top_mean[run] <= 0:
            decision.arm[run] = any_arm(t, known, run)
            decision.reason[run] = Reason.NO_SALE_YET.value


def compiled_form(strategy: config.Strategy, prices: list[float]) -> tuple[Choose, Floats]:
    """A strategy's function and the settings to call it with."""
    match strategy:
        case config.Greedy():
            return greedy, np.zeros(0)
        case config.EpsilonGreedy():
            return epsilon_greedy, np.array([strategy.epsilon])
        case config.Ucb1():
            return ucb1, np.array([strategy.c, float(strategy.normalize)])
        case config.Thompson():
            return thompson, np.zeros(0)
        case config.Fixed():
            return fixed, np.array([float(prices.index(strategy.price))])
