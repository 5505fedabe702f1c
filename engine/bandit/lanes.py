"""Applying a strategy's rule to several runs at once, each in a lane of the processor's vectors."""

import inspect
import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints, Keys, aligned
from engine.bandit.decision import EXTRA_ARMS, Reason
from engine.bandit.memory import Known
from engine.bandit.shop import Arm, Shop
from engine.bandit.strategy import Strategy
from engine.jit.compiling import jitable

# Scores this close are a tie, so that rounding cannot make a decision depend on the currency.
TIE = 1e-12
# Arms that a search takes in one pass over the runs, while the best so far stays in a register.
# The last arm fills up the last pass: meeting it again changes nothing.
ARMS_A_PASS = 4


class NoSuchArmError(Exception):
    """Compiled code checks no index, so the loop checks the one that a user's rule gives it."""


class Choices(NamedTuple):
    scores: Floats  # [arm, run]
    arm: Ints  # [run]
    reason: Ints

    @classmethod
    def blank(cls, arms: int, runs: int) -> "Choices":
        return cls(aligned((arms, runs)), aligned(runs, np.int64), aligned(runs, np.int64))


class Lanes(NamedTuple):
    """All that goes into each run's Shop, beside what is Known."""

    prices: Floats
    top_margin: float
    steps: int
    keys: Keys  # [run]
    top_mean: Floats  # [run]
    scales: Floats  # [run]: 1 / top_mean; empty unless it is to be worked out ahead
    top_score: Floats  # [run]
    states: Array  # [group, run]
    arm_states: Array  # [group, arm, run]
    tables: Any


def reads(rule: Strategy, field: str) -> bool:
    """Whether its score names this field of Arm, which is then worth working out ahead.

    Only speed depends on the answer: any other rule has the field worked out if it asks.
    """
    return inspect.ismethod(rule.score) and field in rule.score.__code__.co_names


def blank_states(declared: type, *shape: int) -> Array:
    return np.zeros(shape, _record_of(declared))


@cache
def _record_of(declared: type) -> np.dtype[Any]:
    return np.dtype((np.record, [(name, np.float64) for name in inspect.get_annotations(declared)]))


@jitable
def decide(
    rule: Strategy, step: int, known: Known, lanes: Lanes, choices: Choices, at_once: bool
) -> None:
    """`at_once` says that all runs have the same t, whose logarithm is then taken only once."""
    scores, scales, (arms, runs) = choices.scores, lanes.scales, choices.scores.shape
    _largest(known.means, lanes.top_mean)
    for run in range(len(scales)):
        scales[run] = _scale(lanes.top_mean[run])
    for run in range(runs):
        rule.update(_shop(run, step, known, lanes, scores, at_once, False))
    for arm in range(arms):
        # A rule without loops is vectorised here. The few draws that need one are made below.
        unfinished = False
        for run in range(runs):
            shop = _shop(run, step, known, lanes, scores, at_once, True)
            scores[arm, run] = rule.score(_arm(arm, known, shop, scales), shop)
            unfinished |= math.isnan(scores[arm, run])
        for run in range(runs if unfinished else 0):
            if math.isnan(scores[arm, run]):
                shop = _shop(run, step, known, lanes, scores, at_once, False)
                scores[arm, run] = rule.score(_arm(arm, known, shop, scales), shop)
    _highest(scores, lanes.top_score, choices.arm)
    offers, strayed = arms if at_once else arms + EXTRA_ARMS, False
    for run in range(runs):
        shop = _shop(run, step, known, lanes, scores, at_once, False)
        arm, reason = rule.choose(choices.arm[run], shop)
        untried = (reason == Reason.HIGHEST_SCORE) & (lanes.top_score[run] == math.inf)
        choices.arm[run] = arm
        choices.reason[run] = Reason.UNTRIED.value if untried else reason.value
        strayed |= (choices.arm[run] < 0) | (choices.arm[run] >= offers)
    if strayed:
        raise NoSuchArmError


@jitable
def share_among_untried(turns: Ints, choices: Choices) -> None:
    """While no news comes, untried prices take turns: the first would get every customer."""
    arms, runs = choices.scores.shape
    for run in range(runs):
        if choices.reason[run] == Reason.UNTRIED.value:
            untried = 0
            for arm in range(arms):
                untried += choices.scores[arm, run] == math.inf
            to_skip = (turns[run] - 1) % untried
            for arm in range(arms):
                if choices.scores[arm, run] == math.inf:
                    if to_skip == 0:
                        choices.arm[run] = arm
                    to_skip -= 1


@jitable
def _shop(
    run: int, step: int, known: Known, lanes: Lanes, scores: Floats, at_once: bool, hurried: bool
) -> Shop:
    """The compiler keeps only the parts that a rule reads."""
    group = 0 if at_once else known.group[run]
    return Shop(
        lanes.prices,
        known.margins,
        known.pulls[:, run],
        known.sales[:, run],
        known.means[:, run],
        scores[:, run],
        lanes.top_margin,
        lanes.top_mean[run],
        math.log(step) if at_once else known.log_t[run],
        step,
        step if at_once else known.turn[run],
        lanes.steps,
        math.inf if at_once else known.stock[run],
        lanes.arm_states[group, :, run],
        lanes.tables,
        lanes.keys[run],
        hurried,
        run,
        lanes.states[group],
    )


@jitable
def _arm(arm: int, known: Known, shop: Shop, scales: Floats) -> Arm:
    run, roots = shop.run, known.inverse_roots
    pulls, sales, mean = known.pulls[arm, run], known.sales[arm, run], known.means[arm, run]
    scale = scales[run] if len(scales) else _scale(shop.top_mean)
    inverse_root = roots[arm, run] if len(roots) else 1 / math.sqrt(pulls or 1.0)
    return Arm(arm, known.margins[arm], pulls, sales, mean, mean * scale, inverse_root)


@jitable
def _scale(top_mean: float) -> float:
    return 1 / top_mean if top_mean > 0 else 1.0


@jitable
def _highest(scores: Floats, top: Floats, winners: Ints) -> None:
    """Each run's highest score and its arm; a tie goes to the arm listed first."""
    arms, runs = scores.shape
    for first in range(1, max(arms, 2), ARMS_A_PASS):
        for run in range(runs):
            best, winner = (scores[0, run], 0) if first == 1 else (top[run], winners[run])
            for ahead in range(ARMS_A_PASS):
                arm = min(first + ahead, arms - 1)
                winner = arm if scores[arm, run] > best + TIE * abs(best) else winner
                best = scores[arm, run] if scores[arm, run] > best else best
            top[run], winners[run] = best, winner


@jitable
def _largest(values: Floats, top: Floats) -> None:
    arms, runs = values.shape
    for first in range(1, max(arms, 2), ARMS_A_PASS):
        for run in range(runs):
            best = values[0, run] if first == 1 else top[run]
            for ahead in range(ARMS_A_PASS):
                value = values[min(first + ahead, arms - 1), run]
                best = value if value > best else best
            top[run] = best
