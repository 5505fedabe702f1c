"""Double Q-learning: van Hasselt (2010); Sutton and Barto (2018), section 6.7."""

from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from engine.airfare.learners import LEARNERS
from engine.airfare.learning.action_values import ActionValues, Epsilon, TabularControl
from engine.airfare.learning.explanation import Explanation, Wording
from engine.airfare.learning.problem import Problem
from engine.airfare.learning.rule import Decay
from engine.airfare.learning.track import LearnerTrack
from engine.airfare.loop import Flight, Step
from engine.airfare.market.rules import Market
from engine.arrays import Array, Floats, Ints
from engine.jit.compiling import jitable
from engine.storage.trace import Column, Columns, Layout

NAMES = "AB"


class TwoTables(NamedTuple):
    q: ActionValues  # their mean, by which it chooses
    values: Floats  # [table, segment, band, action]; NaN where untried
    updates: Ints  # [table, segment, band, action]
    logged_table: Array

    @jitable
    def table(self) -> ActionValues:
        return self.q


@jitable
def _judged(picking: Floats, judging: Floats) -> float:
    """One table's value of the tried action that is best in the other; 0 if none is tried."""
    highest, value = -np.inf, 0.0
    for action in range(len(picking)):
        if picking[action] > highest:
            highest, value = picking[action], judging[action]
    return value


@LEARNERS.register
class DoubleQ(TabularControl):
    TITLE: ClassVar = "Double Q-learning"
    IDEA: ClassVar = "Keeps two tables: one picks the next state's best fare, the other values it."
    TARGET: ClassVar = "value with the best play after"
    TARGET_IDEA: ClassVar = (
        "It heads where Q-learning does, but a fare that was lucky in one table is not overrated."
    )
    SPREADS: ClassVar = 1.35  # each table gets only half of a band's flights

    kind: Literal["double-q"] = "double-q"
    epsilon: Epsilon = 0.8
    decay: Decay = 0.2

    def columns(self, problem: Problem, demand_edits: Sequence[int]) -> Layout:
        return super().columns(problem, demand_edits) | {"table": Column("u1", low=0, high=1)}

    def memory(self, problem: Problem, columns: Columns) -> TwoTables:
        q = ActionValues.blank(problem, columns)
        return TwoTables(q, np.stack([q.values] * 2), np.stack([q.tries] * 2), columns["table"])

    @jitable
    def learn(self, both: TwoTables, flight: Flight, step: Step) -> None:
        """A(S, F) ← A(S, F) + α [R + γ B(S′, argmax A(S′, ·)) − A(S, F)]. A coin says which is A.

        A fare's first try starts both tables.
        """
        coin, at = int(flight.extra_random(0) < 0.5), (*step.state, step.action)
        a, b, untried = both.values[coin], both.values[1 - coin], not both.q.tries[at]
        before = 0.0 if untried else a[at]
        future = _judged(a[step.next_state], b[step.next_state])
        alpha = self.step_size(both.updates[coin][at])
        a[at] = before + alpha * (step.reward + flight.discount * future - before)
        b[at] = a[at] if untried else b[at]
        both.updates[coin][at] += 1
        both.q.put(step.state, step.action, (a[at] + b[at]) / 2)
        both.q.report(step, before, future, alpha, a[at])
        if len(both.logged_table):
            both.logged_table[step.row] = coin

    def explain(
        self, track: LearnerTrack, step: int, words: Wording, market: Market
    ) -> Explanation:
        coin = int(track.columns["table"][step - 1])
        learning, judging = NAMES[coin], NAMES[1 - coin]
        changes = track.changes(step, f"{learning}'s best, by {judging}", words)
        return track.tried(step, changes, words, f"its value in table {learning}")
