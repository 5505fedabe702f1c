"""A table of action values, and the learners that explore by it and fill it from rewards."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np

from engine.airfare.learners import Learner
from engine.airfare.learning.explanation import Explanation, State, Wording
from engine.airfare.learning.problem import UNKNOWN, LearnedPolicy, Problem
from engine.airfare.learning.rule import UPDATE_COLUMNS, DecayingSteps, UpdateLog
from engine.airfare.learning.track import LearnerTrack, Reason
from engine.airfare.loop import Flight, Step
from engine.airfare.market.rules import Market
from engine.airfare.market.sampling import index
from engine.arrays import Array, Floats, Ints
from engine.config.registry import Preset
from engine.config.schema import Probability, number
from engine.config.settings import about
from engine.jit.compiling import jitable
from engine.storage.trace import Column, Columns, Layout

BEST, RANDOM, UNTRIED = map(int, Reason)

Epsilon = Annotated[Probability, about("Exploration", "The chance of picking a fare at random.")]
EpsilonDecay = Annotated[
    float,
    number(0, 1_000),
    about("Exploration decay", "After n flights that chance is epsilon / (1 + epsilon_decay × n)."),
]


class ActionValues(NamedTuple):
    """Q. Each table has a last row for departure, where nothing is ever tried."""

    values: Floats  # [segment, band, action]; NaN where untried
    tries: Ints  # [segment, band, action]
    untried: Ints  # [segment, band]: how many actions have no value
    best: Ints  # [segment, band]; UNKNOWN where none has
    runner_up: Floats  # [segment, band]: no action but the best has a higher value than this
    log: UpdateLog
    logged_reason: Array
    logged_values: Array
    logged_best: Array

    @classmethod
    def blank(cls, problem: Problem, columns: Columns) -> Self:
        states = (problem.segments + 1, len(problem.bands))
        return cls(
            np.full((*states, problem.actions), np.nan),
            np.zeros((*states, problem.actions), np.int64),
            np.full(states, problem.actions),
            np.full(states, UNKNOWN),
            np.full(states, -np.inf),
            UpdateLog.of(columns),
            columns["reason"],
            columns["values"],
            columns.get("greedy", np.zeros(0, np.uint8)),
        )

    def adopt(self, values: Floats, best: Ints) -> None:
        """Take a planner's values, and the actions that it holds best."""
        self.values[:-1], self.best[:-1], self.untried[:-1] = values, best, 0

    @jitable
    def table(self) -> "ActionValues":
        return self

    @jitable
    def value(self, state: State, action: int) -> float:
        """An untried action counts as 0."""
        value: float = self.values[state][action]
        return 0.0 if math.isnan(value) else value

    @jitable
    def max(self, state: State) -> float:
        """The highest value among the actions tried there."""
        return self.value(state, self.best[state])

    @jitable
    def mean(self, state: State) -> float:
        total = 0.0
        for action in range(self.values.shape[2]):
            total += self.value(state, action)
        mean: float = total / self.values.shape[2]
        return mean

    @jitable
    def epsilon_greedy(self, state: State, epsilon: float, u: float) -> tuple[int, int]:
        """An action and its Reason, decided by u. Untried actions come first, in random order."""
        values = self.values[state]
        if self.untried[state]:
            to_skip = int(u * self.untried[state])
            for action in range(len(values)):
                to_skip -= math.isnan(values[action])
                if to_skip < 0:
                    return action, UNTRIED
        if u < epsilon:
            return min(int(u / epsilon * len(values)), len(values) - 1), RANDOM
        return self.best[state], BEST

    @jitable
    def choose(self, flight: Flight, state: State, epsilon: float) -> int:
        """The ε-greedy action, with the choice logged."""
        action, reason = self.epsilon_greedy(state, epsilon, flight.random(flight.segment))
        if len(self.logged_reason):
            row = flight.row(flight.segment)
            self.logged_reason[row] = reason
            for each in range(self.values.shape[2]):
                self.logged_values[row, each] = self.values[state][each]
        return action

    @jitable
    def store(self, step: Step, before: float, future: float, alpha: float, after: float) -> None:
        """Give the step's action the value `after`, and log the terms that led to it."""
        self.put(step.state, step.action, after)
        self.report(step, before, future, alpha, after)

    @jitable
    def report(self, step: Step, before: float, future: float, alpha: float, after: float) -> None:
        """Log an update, and the action that is best once it is made."""
        self.log.write(step, before, future, alpha, after)
        if len(self.logged_best):
            self.logged_best[step.row] = self.best[step.state]

    @jitable
    def put(self, state: State, action: int, value: float) -> None:
        """Set a value. Knowing the runner-up's, it seldom takes a search to keep the best."""
        values, best, runner_up = self.values[state], self.best[state], self.runner_up[state]
        values[action] = value
        self.untried[state] -= self.tries[state][action] == 0
        self.tries[state][action] += 1
        runner_up = runner_up if action == best else max(runner_up, value)
        if best == UNKNOWN or values[index(best)] < runner_up:
            highest = runner_up = -math.inf
            for each in range(len(values)):
                if values[each] > highest:
                    best, highest, runner_up = each, values[each], highest
                elif values[each] > runner_up:
                    runner_up = values[each]
        self.best[state], self.runner_up[state] = best, runner_up


def table_width(seats: int, segments: int, spreads: float = 1.0) -> int:
    """Seats in a band of a table, as a multiple of the usual spread of one segment's sales."""
    return round(spreads * math.sqrt(seats / segments))


class Explorer(Learner):
    PRESETS: ClassVar = (
        Preset("No exploration", "It never picks a fare at random.", {"epsilon": 0}),
        Preset(
            "Constant exploration",
            "The chance of picking a fare at random stays at this.",
            {"epsilon_decay": 0},
            "epsilon",
            0.1,
        ),
    )

    epsilon: Epsilon
    epsilon_decay: EpsilonDecay = 0.0

    @jitable
    def exploration(self, flight: Flight) -> float:
        """ε for this flight."""
        return self.epsilon / (1 + self.epsilon_decay * flight.number)


class TabularControl(DecayingSteps, Explorer):
    """Is ε-greedy in Q. A subclass gives `learn`, and any memory of its own has `table`."""

    SPREADS: ClassVar[float] = 1.0  # how wide its bands are by default: see `table_width`

    def default_width(self, seats: int, segments: int) -> int:
        return table_width(seats, segments, self.SPREADS)

    def columns(self, problem: Problem, demand_edits: Sequence[int]) -> Layout:
        greedy = Column("u1", low=0, high=problem.actions - 1)  # in the state, once it is updated
        return super().columns(problem, demand_edits) | UPDATE_COLUMNS | {"greedy": greedy}

    def memory(self, problem: Problem, columns: Columns) -> Any:
        return ActionValues.blank(problem, columns)

    @jitable
    def choose(self, memory: Any, flight: Flight, state: State) -> int:
        q: ActionValues = memory.table()
        return q.choose(flight, state, self.exploration(flight))

    def policy(self, memory: Any, problem: Problem) -> LearnedPolicy:
        return problem.greedy(memory.table().best[:-1])

    def policies(self, track: LearnerTrack) -> Callable[[int], LearnedPolicy]:
        best = track.table("greedy", np.full(track.problem.shape, float(UNKNOWN)))
        return lambda step: track.problem.greedy(best(step).astype(np.int64))

    def explain(
        self, track: LearnerTrack, step: int, words: Wording, market: Market
    ) -> Explanation:
        return track.tried(step, track.changes(step, self.FUTURE, words), words)
