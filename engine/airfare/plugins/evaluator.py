"""A user's rule for updating the values of states."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any, ClassVar, Literal

import numpy as np

from engine.airfare import loop
from engine.airfare.evaluators import EVALUATORS, Evaluator, StateValues
from engine.airfare.exact.dynamic_programming import PolicySolution
from engine.airfare.learning.explanation import Explanation, State, Wording
from engine.airfare.learning.problem import Problem
from engine.airfare.learning.track import Track
from engine.airfare.market.sales import Sales
from engine.airfare.plugins.player import Player
from engine.arrays import Array, Flags, Floats
from engine.config.plugins import PluginTable, Role, takes
from engine.formatting import count
from engine.storage.trace import Columns

# A step size, which is a ratio of the two, must stay within what a recording may hold.
LARGEST, SMALLEST_ERROR = 1e20, 1e-9


@dataclass(slots=True)
class Step:
    """One segment's sale."""

    state: State
    reward: float
    next_state: State
    discount: float
    departs: bool
    visits: int  # to its state, counting this one
    earlier: tuple["Step", ...] = field(repr=False)  # the flight's steps before it
    random: Random = field(repr=False)


class Values:
    """By state. One that has not been set is 0, as is the state after departure."""

    def __init__(self, v: StateValues, met: list[State]) -> None:
        self._v, self._met = v, met

    def __getitem__(self, state: State) -> float:
        if not isinstance(state, tuple) or len(state) != 2 or min(state) < 0:
            raise KeyError(f"a state is (segment, band), each from 0, not {state!r}")
        return self._v.values.item(state)

    def __setitem__(self, state: State, value: float) -> None:
        if state not in self._met:
            raise KeyError(f"only the states that this flight has sold in can be set, not {state}")
        if not abs(value) < LARGEST:
            raise OverflowError(f"the value of {state} has diverged to {value:g}")
        self._v.visits[state] += 1
        self._v.put(state, float(value))


@dataclass
class Watching:
    v: StateValues
    player: Player = field(default_factory=Player)
    visits: dict[State, int] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)  # of this flight
    met: list[State] = field(default_factory=list)  # their states


class PathTrack(Track):
    """After each step, the column `path` holds the value of each state that its flight has met."""

    latest = "path"

    @cached_property
    def values(self) -> Callable[[int], Floats]:
        departed = self.table(self.latest, np.full(self.problem.shape, np.nan))

        def at(step: int) -> Floats:
            done = step % self._segments
            table = departed(step - done)
            if done:
                table[*np.transpose(self.path(step)[:-1])] = self.columns["path"][step - 1, :done]
            return table

        return at

    def _latest(self, column: str, rows: slice) -> tuple[Flags, Array]:
        row = np.arange(rows.start, rows.stop, rows.step)
        segment = row % self._segments
        at_departure = self.columns[column][row - segment + self._segments - 1, segment]
        return ~np.isnan(at_departure), at_departure


class PluginEvaluator(PluginTable, Evaluator):
    TITLE: ClassVar = "Plugin"
    IDEA: ClassVar = "Your own rule."
    TARGET: ClassVar = ""
    TARGET_IDEA: ClassVar = "Where it settles is not known, so it is set beside the true values."
    FUTURE: ClassVar = "next state"
    FIXED: ClassVar = Evaluator.FIXED | {"function"}
    COMPILED: ClassVar = False
    ARGUMENTS: ClassVar = 2

    kind: Literal["plugin"] = "plugin"

    def track(self, problem: Problem, sales: Sales, columns: Columns) -> Track:
        return PathTrack(problem, self, sales, columns)

    def memory(self, v: StateValues, columns: Columns) -> Watching:
        return Watching(v)

    def learn(self, watching: Watching, flight: loop.Flight, sale: loop.Step) -> None:
        v, player, steps, state = watching.v, watching.player.at(flight), watching.steps, sale.state
        if player.table is not self:
            player.take_up(self, lambda instance: None)
        del steps[sale.segment :], watching.met[sale.segment :]
        visits = watching.visits[state] = watching.visits.get(state, 0) + 1
        outcome = (float(sale.reward), sale.next_state, flight.discount, flight.departs())
        steps.append(step := Step(state, *outcome, visits, tuple(steps), player.random))
        watching.met.append(state)
        before, future = v.values[state], v.values[sale.next_state]
        with player as own:
            update = own.update if inspect.isclass(player.code) else own
            if update(Values(v, watching.met), step) is not None:
                raise TypeError("it must set values[step.state], and return nothing")
        if len(v.log.alpha):
            # Its rule is unknown, so this is the step size with which TD(0) would do the same.
            error, after = sale.reward + flight.discount * future - before, v.values[state]
            alpha = (after - before) / error if abs(error) > SMALLEST_ERROR else 0
            v.log.write(sale, before, future, alpha, after)

    def target(self, policy: PolicySolution) -> Floats:
        return np.full_like(policy.true_values, np.nan)

    def explain(self, track: Track, step: int, words: Wording) -> Explanation:
        old, new = track.values(step - 1), track.values(step)
        moved = int((np.nan_to_num(old) != np.nan_to_num(new)).sum())
        # A recorded module may have logged here an update that it made only later.
        logged = track.changes(step, self.FUTURE, words)
        changes = tuple(each for each in logged if each.update.after == new[each.state])
        what = f"moves the value of {count(moved, 'state')}" if moved else "changes nothing"
        sentence = f"{track.sale(step).in_words(words)} Your rule {what}."
        return Explanation(sentence, changes, "" if moved else "No update.")


def _is_evaluator(code: Any) -> bool:
    return takes(code, "values", "step") or takes(code, "values", "step", method="update")


EVALUATOR_ROLE = Role(
    noun="evaluator",
    roster="evaluators",
    table=PluginEvaluator,
    fits=_is_evaluator,
    recipe="a function whose first parameters are called values and step",
    registry=EVALUATORS,
)
