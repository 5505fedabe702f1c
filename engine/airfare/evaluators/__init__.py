"""Learning what states are worth from the sales that were seen. Each module here is one way."""

import math
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from engine.airfare.exact.dynamic_programming import PolicySolution
from engine.airfare.learning.accuracy import Accuracy
from engine.airfare.learning.explanation import Explanation, State, Wording
from engine.airfare.learning.problem import Problem
from engine.airfare.learning.rule import UPDATE_COLUMNS, Rule, UpdateLog
from engine.airfare.learning.track import Track
from engine.airfare.loop import Flight, Step
from engine.airfare.market.sales import Sales
from engine.arrays import Floats, Ints
from engine.config.registry import Registry
from engine.jit.compiling import jitable
from engine.storage.trace import Columns, Layout


class StateValues(NamedTuple):
    """V, in money."""

    values: Floats  # [segment, band], with a last row of zeros for departure
    visits: Ints  # [segment, band]: how often it has been updated
    all_visits: Ints  # one entry
    opening: Floats  # [band]: the chance that a flight opens in it
    flight_value: Floats  # one entry: the visited opening states' values, weighted by that chance
    accuracy: Accuracy
    log: UpdateLog
    logged_flight_value: Floats
    logged_path: Floats  # [row, segment]; kept only for a user's rule

    @classmethod
    def blank(cls, segments: int, opening: Floats, columns: Columns) -> Self:
        values = np.zeros((segments + 1, len(opening)))
        return cls(
            values,
            np.zeros(values.shape, np.int64),
            np.zeros(1, np.int64),
            opening,
            np.full(1, np.nan),
            Accuracy.blank(segments, len(opening)),
            UpdateLog.of(columns),
            columns["flight_value"],
            columns.get("path", np.zeros((0, segments))),
        )

    def table(self) -> Floats:
        """[segment, band], NaN where never visited."""
        return np.where(self.visits > 0, self.values, np.nan)[:-1]

    @jitable
    def store(self, step: Step, before: float, future: float, alpha: float, after: float) -> None:
        """Give the step's state the value `after`, and log the terms that led to it."""
        self.visits[step.state] += 1
        self.all_visits[0] += 1
        self.log.write(step, before, future, alpha, after)
        self.put(step.state, after)

    @jitable
    def put(self, state: State, value: float) -> None:
        """Change the value of a state that has been visited."""
        self.accuracy.move(state, self.values[state], value)
        self.values[state] = value
        if state[0] == 0:
            total = weight = 0.0
            for band in range(len(self.opening)):
                if self.visits[0, band]:
                    total += self.opening[band] * self.values[0, band]
                    weight += self.opening[band]
            self.flight_value[0] = total / weight if weight else math.nan

    @jitable
    def take_stock(self, flight: Flight) -> None:
        """Log and score the values as they stand once a step has been learned from."""
        row = flight.row(flight.segment)
        self.logged_flight_value[row] = self.flight_value[0]
        for segment in range(flight.segment + 1 if len(self.logged_path) else 0):
            state = flight.state(segment, flight.booked(segment))
            self.logged_path[row, segment] = self.values[state] if self.visits[state] else math.nan
        if flight.departs():
            self.accuracy.tally()


class Evaluator(Rule):
    """A subclass gives `learn`, `target` and `explain`."""

    # Whether a sweep follows its error in every state, and not only in a whole flight's value.
    MEASURED_BY_STATE: ClassVar[bool] = False

    def columns(self, segments: int) -> Layout:
        """What it logs at each step."""
        return dict(UPDATE_COLUMNS)

    def track(self, problem: Problem, sales: Sales, columns: Columns) -> Track:
        """The reader of those columns."""
        return Track(problem, self, sales, columns)

    def memory(self, v: StateValues, columns: Columns) -> Any:
        """The memory that `learn` gets: `v`, or a named tuple that holds it and more."""
        return v

    def learned_segments(self, segments: int) -> int:
        """How many segments, from the first, it learns values for."""
        return segments

    def target(self, policy: PolicySolution) -> Floats:
        """[segment, band]: exactly where its values converge. All NaN, if TARGET is empty."""
        raise NotImplementedError

    def explain(self, track: Track, step: int, words: Wording) -> Explanation:
        raise NotImplementedError


EVALUATORS = Registry[Evaluator](__name__)
