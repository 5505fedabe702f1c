"""Reading a learner's track: its policy and its choice at any step."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from engine.airfare.explanation import Update
from engine.airfare.market import Bands, Plan
from engine.airfare.scenario import AirfareScenario, Policy
from engine.airfare.schema import MonteCarloControl, PolicyIteration
from engine.airfare.trace import UPDATE_TERMS, Reason
from engine.airfare.updates import write_latest
from engine.arrays import Array, Flags, Floats, Ints
from engine.storage.trace import Column, Columns, Keyframes

UNKNOWN = -1


class LearnedPolicy(NamedTuple):
    bands: Bands
    actions: Ints  # [segment, band]
    known: Flags  # [segment, band]: False where the learner has no experience

    @classmethod
    def of(cls, scenario: AirfareScenario, bands: Bands, best: Ints) -> Self:
        """A state whose `best` is UNKNOWN borrows from the nearest known band of its segment.

        A segment with none takes the fare nearest the base fare.
        """
        known, count = best != UNKNOWN, len(bands)
        if known.all():
            return cls(bands, best.copy(), known)
        band = np.arange(count)
        below = np.maximum.accumulate(np.where(known, band, -count), axis=1)
        above = np.minimum.accumulate(np.where(known, band, 2 * count)[:, ::-1], axis=1)[:, ::-1]
        nearest = np.where(below + above >= 2 * band, below, above) % count
        actions = best[np.arange(len(best))[:, np.newaxis], nearest]
        if actions.min() == UNKNOWN:
            actions[actions == UNKNOWN] = np.abs(scenario.adjustments).argmin()
        return cls(bands, actions, known)

    def as_policy(self, scenario: AirfareScenario) -> Policy:
        table = np.array(scenario.adjustments)[self.actions]
        return Policy(table=table.tolist(), bands=self.bands.lowest.tolist())


class Choice(NamedTuple):
    band: int  # among the learner's own bands
    action: int
    values: Floats  # [action], as they stood when it chose; NaN where untried
    reason: Reason

    @property
    def explored(self) -> bool:
        return self.reason != Reason.BEST


def first_actions(scenario: AirfareScenario, name: str, bands: Bands) -> Ints:
    """[segment, band]: what a learner holds best before its first flight."""
    learner = scenario.learners[name]
    if isinstance(learner, PolicyIteration) and learner.start:
        plan = Plan.of(scenario.policies[learner.start], scenario)
        likeliest: Ints = plan.chances.argmax(axis=2)[:, plan.bands.of_seats[bands.ends - 1]]
        return np.ascontiguousarray(likeliest)
    return np.full((scenario.segments, len(bands)), UNKNOWN)


class LearnerTrack:
    """Only rows up to the step asked for are read, so the run may be advancing meanwhile."""

    def __init__(
        self, scenario: AirfareScenario, name: str, layout: dict[str, Column], columns: Columns
    ) -> None:
        self.bands = Bands.of(scenario.bands_of(name), scenario.capacity)
        self._scenario, self._layout, self._columns = scenario, layout, columns
        self._waits = isinstance(scenario.learners[name], MonteCarloControl)
        self._first = first_actions(scenario, name, self.bands)
        if "greedy" in columns:
            terms = (columns["booked"], columns["alpha"], columns["greedy"])
            fold = partial(write_latest, self.bands, *terms)
            self._greedy = Keyframes(self._first.astype(float), fold)

    def policy(self, step: int) -> LearnedPolicy:
        best: Array
        if "greedy" in self._columns:
            best = self._greedy.at(step - self._waits * (step % self._scenario.segments))
        else:
            plans = self._layout["plan"].rows(step)
            best = self._columns["plan"][plans - 1] if plans else self._first
        return LearnedPolicy.of(self._scenario, self.bands, best.astype(np.int64))

    def plans_after(self, step: int) -> bool:
        """Whether a planner plans anew once `step` is done."""
        plan = self._layout["plan"]
        return plan.rows(step) > plan.rows(step - 1)

    def next_plan(self, step: int) -> int:
        """The flight after which a model-based learner next plans, if not after `step`."""
        plan = self._layout["plan"]
        return (plan.at or ())[plan.rows(step)] // self._scenario.segments

    def choice(self, step: int) -> Choice:
        columns, row = self._columns, step - 1
        return Choice(
            band=int(self.bands.of_seats[columns["booked"][row]]),
            action=int(columns["action"][row]),
            values=columns["values"][row].astype(float) * self._scenario.base_fare,
            reason=Reason(columns["reason"][row]),
        )

    def update(self, step: int) -> Update:
        """The update to the value of `step`'s fare, which Monte Carlo makes only at departure."""
        columns, row, base_fare = self._columns, step - 1, self._scenario.base_fare
        before, future, alpha, after = (float(columns[term][row]) for term in UPDATE_TERMS)
        target = float(columns["reward"][row]) + self._scenario.discount * future * base_fare
        return Update(before * base_fare, future * base_fare, alpha, after * base_fare, target)

    def judged(self, step: int) -> tuple[Ints, Floats]:
        """The checkpoints' flights up to `step`, and the exact revenue of the policy at each."""
        column = self._layout["revenue"]
        steps = np.array(column.at, np.int64)[: column.rows(step)]
        return steps // self._scenario.segments, self._columns["revenue"][: len(steps)]
