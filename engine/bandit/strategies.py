"""The strategies that judge each price by its own sales alone."""

import math

import numpy as np

from engine.arrays import Floats
from engine.bandit.beta import beta, quick_beta
from engine.bandit.knowledge import (
    Decision,
    Knowledge,
    any_arm,
    draw_by_chances,
    guess_until_first_sale,
    largest,
    normalise,
    pick_highest,
)
from engine.bandit.reasons import Reason
from engine.jit.compiling import jitable
from engine.jit.streams import bits, uniform


@jitable
def epsilon_greedy(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """With chance ε any price, the best included; otherwise the highest mean. Greedy is ε = 0."""
    epsilon = settings[0]
    arms, runs = known.means.shape
    for arm in range(arms):
        for run in range(runs):
            decision.scores[arm, run] = known.means[arm, run]
    pick_highest(decision)
    for run in range(runs if epsilon else 0):
        decision.spare[run] = uniform(known.luck[run], 2 * t + 1)
    for run in range(runs if epsilon else 0):
        if decision.spare[run] < epsilon:
            decision.arm[run] = any_arm(t, known, run)
            decision.reason[run] = Reason.EXPLORING.value
    guess_until_first_sale(t, known, decision.top_score, decision)


@jitable
def ucb1(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """The highest mean + c √(2 ln t / pulls) (Auer, Cesa-Bianchi and Fischer, 2002).

    Normalised, the means are first divided by the largest.
    """
    c, normalize = settings[0], settings[1]
    arms, runs = known.means.shape
    top_mean, scale, width = decision.top_mean, decision.top_score, decision.spare
    largest(known.means, top_mean)
    for run in range(runs):
        scale[run] = 1 / top_mean[run] if normalize and top_mean[run] > 0 else 1.0
        # Never quite 0, so that an untried price's infinite doubt still counts.
        width[run] = c * math.sqrt(2) * known.root_log_t[run] + 1e-300
    for arm in range(arms):
        for run in range(runs):
            bonus = width[run] * known.doubt[arm, run]
            decision.scores[arm, run] = known.means[arm, run] * scale[run] + bonus
    pick_highest(decision)
    guess_until_first_sale(t, known, top_mean, decision)


@jitable
def kl_ucb(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """The highest margin × q, for the largest chance q with pulls × KL(sales / pulls, q) ≤ ln t
    (Garivier and Cappé, 2011)."""
    arms, runs = known.means.shape
    bounds = known.notes[0]
    for arm in range(arms):
        for run in range(runs):
            pulls = known.pulls[arm, run]
            if pulls:
                rate, reach = known.sales[arm, run] / pulls, known.root_log_t[run] ** 2 / pulls
                bounds[arm, run] = _kl_bound(rate, reach, bounds[arm, run])
            decision.scores[arm, run] = known.margins[arm] * bounds[arm, run] if pulls else math.inf
    pick_highest(decision)


@jitable
def _kl_bound(p: float, reach: float, guess: float) -> float:
    """The q above p with KL(p, q) = reach, by Newton's method from the last step's answer."""
    if p <= 0 or p >= 1:
        return 1 - (1 - p) * math.exp(-reach)
    q = guess if p < guess < 1 else (1 + p) / 2
    for _ in range(60):
        excess = p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q)) - reach
        step = excess * q * (1 - q) / (q - p)
        # The error after a step is about step² over the distance to p or to 1.
        settled = abs(step) < 1e-3 * min(q - p, 1 - q)
        q = min(q - step, 1 - (1 - q) / 8)
        if settled or q > 1 - 1e-9:
            break
    return q


@jitable
def thompson(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """The highest margin × a draw from Beta(1 + sales, 1 + refusals) (Thompson, 1933)."""
    arms, runs = known.means.shape
    for arm in range(arms):
        margin, scores = known.margins[arm], decision.scores[arm]
        for run in range(runs):
            a, b, key = _posterior(t, known, arm, run)
            scores[run] = margin * quick_beta(a, b, key)
        for run in range(runs):
            if math.isnan(scores[run]):
                a, b, key = _posterior(t, known, arm, run)
                scores[run] = margin * beta(a, b, key)
    pick_highest(decision)


@jitable
def _posterior(t: int, known: Knowledge, arm: int, run: int) -> tuple[float, float, np.uint64]:
    """The Beta belief about an arm's chance of a sale, and a key for this step's draw from it."""
    sales, pulls = known.sales[arm, run], known.pulls[arm, run]
    return 1 + sales, 1 + pulls - sales, bits(known.luck[run], t * len(known.margins) + arm)


@jitable
def softmax(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """Chances in proportion to exp(mean / (temperature × the largest mean))."""
    temperature = settings[0]
    arms, runs = known.means.shape
    top_mean = decision.top_mean
    largest(known.means, top_mean)
    for arm in range(arms):
        for run in range(runs):
            # An untried price is given the benefit of the doubt: it counts as the best.
            judged = known.pulls[arm, run] > 0 and top_mean[run] > 0
            lag = known.means[arm, run] / top_mean[run] - 1 if judged else 0.0
            decision.scores[arm, run] = math.exp(lag / temperature)
    normalise(decision.scores, decision.spare)
    draw_by_chances(t, known, decision)


@jitable
def exp3(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """Chances (1 − γ) w / Σw + γ / arms, where each reward multiplies its price's weight by
    exp(γ × reward / (arms × the chance it had)) (Auer, Cesa-Bianchi, Freund and Schapire, 2002).
    """
    gamma, largest_reward = settings[0], settings[1]
    arms, runs = known.means.shape
    weights, counted, chances = known.notes[0], known.notes[1], known.notes[2]
    for arm in range(arms):
        for run in range(runs):
            new_sales = known.sales[arm, run] - counted[arm, run]
            if not chances[arm, run]:
                weights[arm, run] = 1
            elif new_sales:
                reward = new_sales * known.margins[arm] / largest_reward
                gain = gamma * reward / (arms * chances[arm, run])
                weights[arm, run] = _grown(weights[arm, run], gain)
            counted[arm, run] = known.sales[arm, run]
    normalise(weights, decision.spare)
    for arm in range(arms):
        for run in range(runs):
            chances[arm, run] = (1 - gamma) * weights[arm, run] + gamma / arms
            decision.scores[arm, run] = chances[arm, run]
    draw_by_chances(t, known, decision)


@jitable
def _grown(weight: float, gain: float) -> float:
    """weight × exp(gain), kept within a float however large a batch of sales is."""
    return max(weight * math.exp(min(gain, 300.0)), 1e-150)


@jitable
def explore_then_commit(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """An A/B test: every price in turn until the test ends, then its best mean for good."""
    test_steps = settings[0]
    arms, runs = known.means.shape
    verdict, committed = known.notes[0], known.notes[1, 0]
    for run in range(runs):
        if not committed[run]:
            committed[run] = t > test_steps
            for arm in range(arms):
                verdict[arm, run] = known.means[arm, run]
                if not known.pulls[arm, run]:
                    committed[run] = False
    for arm in range(arms):
        for run in range(runs):
            decision.scores[arm, run] = verdict[arm, run]
    pick_highest(decision)
    for run in range(runs):
        decision.reason[run] = Reason.COMMITTED.value
        if not committed[run]:
            decision.arm[run] = (known.turn[run] - 1) % arms
            decision.reason[run] = Reason.TESTING.value


@jitable
def fixed(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """One price, whatever happens."""
    decision.scores[:] = 0
    decision.arm[:] = int(settings[0])
    decision.reason[:] = Reason.FIXED.value
