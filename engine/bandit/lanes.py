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
    mean_scale: Floats  # [run]: 1 / top_mean
    top_score: Floats  # [run]
    states: Array  # [group, run]
    arm_states: Array  # [group, run, arm]
    tables: Any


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
    scores, scales, (arms, runs) = choices.scores, lanes.mean_scale, choices.scores.shape
    _largest(known.means, lanes.top_mean)
    for run in range(runs):
        scales[run] = 1 / lanes.top_mean[run] if lanes.top_mean[run] > 0 else 1.0
    for run in range(runs):
        rule.update(_shop(run, step, known, lanes, scores, at_once, False))
    for arm in range(arms):
        # A rule without loops is vectorised here. The few draws that need one are made below.
        unfinished = 0
        for run in range(runs):
            shop = _shop(run, step, known, lanes, scores, at_once, True)
            scores[arm, run] = rule.score(_arm(arm, run, known, scales[run], at_once), shop)
            unfinished += math.isnan(scores[arm, run])
        for run in range(runs if unfinished else 0):
            if math.isnan(scores[arm, run]):
                shop = _shop(run, step, known, lanes, scores, at_once, False)
                scores[arm, run] = rule.score(_arm(arm, run, known, scales[run], at_once), shop)
    _highest(scores, lanes.top_score, choices.arm)
    for run in range(runs):
        shop = _shop(run, step, known, lanes, scores, at_once, False)
        choices.arm[run], reason = rule.choose(choices.arm[run], shop)
        untried = (reason == Reason.HIGHEST_SCORE) & (lanes.top_score[run] == math.inf)
        choices.reason[run] = Reason.UNTRIED.value if untried else reason.value
    strays = 0
    for run in range(runs):
        strays += (choices.arm[run] < 0) | (choices.arm[run] >= arms + EXTRA_ARMS)
    if strays:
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
        lanes.arm_states[group, run],
        lanes.tables,
        lanes.keys[run],
        hurried,
        run,
        lanes.states[group],
    )


@jitable
def _arm(arm: int, run: int, known: Known, scale: float, at_once: bool) -> Arm:
    pulls, sales, mean = known.pulls[arm, run], known.sales[arm, run], known.means[arm, run]
    inverse_root = known.inverse_roots[arm, run] if at_once else 1 / math.sqrt(pulls or 1.0)
    return Arm(arm, known.margins[arm], pulls, sales, mean, mean * scale, inverse_root)


@jitable
def _highest(scores: Floats, top: Floats, winner: Ints) -> None:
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
def _largest(values: Floats, top: Floats) -> None:
    arms, runs = values.shape
    for run in range(runs):
        top[run] = values[0, run]
    for arm in range(1, arms):
        for run in range(runs):
            top[run] = values[arm, run] if values[arm, run] > top[run] else top[run]
