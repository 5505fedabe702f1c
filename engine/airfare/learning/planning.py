"""Learners that work out their action values from a model of the market, at some departures."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from engine.airfare.exact import dynamic_programming as dp
from engine.airfare.learners import Learner, Pause
from engine.airfare.learning.explanation import Explanation, Wording
from engine.airfare.learning.problem import LearnedPolicy, Problem
from engine.airfare.learning.track import LearnerTrack
from engine.airfare.market.bands import Bands
from engine.airfare.market.rules import Market
from engine.arrays import Floats, Ints
from engine.formatting import count
from engine.storage.trace import Column, Layout

# A fare gives way only to one that is better by more than this share, which rounding is not.
TIE = 1e-12


class Planner(Learner):
    """Its memory holds its ActionValues as `q`. A subclass gives `plans_after` and `plan`."""

    PLANS: ClassVar = True

    def plans_after(self, problem: Problem, demand_edits: Sequence[int]) -> list[int]:
        """The flights after which it plans."""
        raise NotImplementedError

    def columns(self, problem: Problem, demand_edits: Sequence[int]) -> Layout:
        at = tuple(flight * problem.segments for flight in self.plans_after(problem, demand_edits))
        plan = Column("u1", problem.shape, low=0, high=problem.actions - 1, at=at)
        return super().columns(problem, demand_edits) | {"plan": plan}

    def policy(self, memory: Any, problem: Problem) -> LearnedPolicy:
        return problem.greedy(memory.q.best[:-1])

    def policies(self, track: LearnerTrack) -> Callable[[int], LearnedPolicy]:
        def policy(step: int) -> LearnedPolicy:
            if plans := track.layout["plan"].rows(step):
                return track.problem.greedy(track.columns["plan"][plans - 1].astype(np.int64))
            return self.first_policy(track.problem)

        return policy


def sweep(
    market: Market, bands: Bands, weights: Floats, actions: Ints, pause: Pause, *, improving: bool
) -> Floats:
    """[segment, band, action]: a policy's action values, with seat counts weighted within bands.

    If `improving`, each segment's `actions` are replaced by the best, from departure backward.
    """
    values = np.empty((*actions.shape, len(market.fares)))
    seats, shares = np.arange(weights.shape[1]), weights / bands.totals(weights)[:, bands.of_seats]

    def back_up(segment: int, later: Floats) -> Floats:
        pause()
        q = dp.action_values(market, segment, later)
        values[segment] = bands.totals(q * shares[segment]).T
        if improving:
            actions[segment] = improved(values[segment], actions[segment])
        taken: Floats = q[actions[segment].take(bands.of_seats), seats]
        return taken

    dp.backward_induction(market, market.discount, back_up)
    return values


def improved(values: Floats, actions: Ints) -> Ints:
    """The actions with the highest values, keeping those of `actions` that tie with them."""
    rows = values.reshape(actions.size, -1)
    states, best = np.arange(actions.size), rows.argmax(axis=1)
    highest, held = rows[states, best], rows[states, actions.ravel()]
    ties = held >= highest - TIE * np.abs(highest)
    return np.where(ties, actions.ravel(), best).reshape(actions.shape)


def replanned(
    sentence: str, heading: str, track: LearnerTrack, step: int, words: Wording, market: Market
) -> Explanation:
    """For a step after which a planner has planned: what that changed."""
    old, new = track.policy(step - 1), track.policy(step)

    def revenue(policy: LearnedPolicy) -> str:
        return words.money(dp.revenue(market, policy.plan(track.problem.actions)))

    note = f"no fare changes; revenue stays {revenue(new)}."
    if switched := int(np.count_nonzero(old.actions != new.actions)):
        states = count(switched, "state")
        note = f"new fares in {states}; revenue {revenue(old)} → {revenue(new)}."
    return Explanation(sentence, note=f"{heading}: {note}")
