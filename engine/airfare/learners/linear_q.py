"""Q-learning with linear values, fitted by least squares: Sutton and Barto (2018), 9.4 and 9.8."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np

from engine.airfare.learners import LEARNERS
from engine.airfare.learning.action_values import BEST, RANDOM, Epsilon, EpsilonDecay, Explorer
from engine.airfare.learning.experience import FLIGHTS_REMEMBERED, Experience
from engine.airfare.learning.explanation import Explanation, State, Wording
from engine.airfare.learning.features import Features
from engine.airfare.learning.problem import UNKNOWN, LearnedPolicy, Problem
from engine.airfare.learning.rule import UPDATE_COLUMNS, UpdateLog
from engine.airfare.learning.track import LearnerTrack
from engine.airfare.loop import Flight, Step
from engine.airfare.market.rules import Market
from engine.arrays import Array, Floats
from engine.config.schema import whole
from engine.config.settings import about
from engine.jit.compiling import jitable
from engine.storage.trace import Column, Columns, Layout

# It refits each time that the flights have grown by about this share.
GROWTH = 0.05


class LinearValues(NamedTuple):
    """Q(segment, band, action) = weights[segment] · x(band, action)."""

    x: Features
    weights: Floats  # [segment, feature], with a last row of zeros for departure
    covariance: Floats  # [segment, feature, feature]: how unsure it is of them
    scratch: Floats  # [feature]
    experience: Experience
    log: UpdateLog
    logged_reason: Array
    logged_values: Array
    logged_weights: Array

    @jitable
    def value(self, state: State, action: int) -> float:
        return self.x.dot(self.weights[state[0]], state[1], action)

    @jitable
    def best(self, state: State) -> int:
        best, highest = 0, -np.inf
        for action in range(len(self.x.of_fares)):
            value = self.value(state, action)
            if value > highest:
                best, highest = action, value
        return best

    @jitable
    def max(self, state: State) -> float:
        return self.value(state, self.best(state))

    @jitable
    def refit(self, flight: Flight, last: int) -> None:
        """w ← P Σ x [R + γ max Q(S′, a)], over all this segment's steps up to `last`."""
        w, p, total = self.weights[flight.segment], self.covariance[flight.segment], self.scratch
        total[:] = 0
        for at in range(flight.segment, last + 1, flight.segments):
            state, action, reward, next_state = self.experience.recall(at)
            self.x.add(total, state[1], action, reward + flight.discount * self.max(next_state))
        for i in range(len(w)):
            w[i] = 0
            for j in range(len(w)):
                w[i] += p[i, j] * total[j]


@jitable
def _refits(number: int) -> bool:
    """Whether it does so in that flight, from 0. Once its memory is full, targets have settled."""
    before, now = math.log(max(number, 1)), math.log(number + 1)
    return number < FLIGHTS_REMEMBERED and int(now / GROWTH) > int(before / GROWTH)


@LEARNERS.register
class LinearQ(Explorer):
    TITLE: ClassVar = "Linear Q-learning"
    IDEA: ClassVar = "Fits values that vary smoothly with seats and fare, so no band hides a seat."
    TARGET: ClassVar = "value with the best play after"
    TARGET_IDEA: ClassVar = (
        "It sees the exact seat count, so it heads for the optimum's values, as nearly as a "
        "smooth surface can follow them."
    )
    FUTURE: ClassVar = "best fare there"
    FIXED: ClassVar = Explorer.FIXED | {"knots"}

    kind: Literal["linear-q"] = "linear-q"
    knots: Annotated[
        int,
        whole(2, 40),
        about("Knots", "How many seat counts have weights. Values run straight between them."),
    ] = 16
    epsilon: Epsilon = 1.0
    epsilon_decay: EpsilonDecay = 0.002

    def columns(self, problem: Problem, demand_edits: Sequence[int]) -> Layout:
        weights = Column("<f4", (Features.of(problem, self.knots).size(),))  # of the step's segment
        return super().columns(problem, demand_edits) | UPDATE_COLUMNS | {"weights": weights}

    def memory(self, problem: Problem, columns: Columns) -> LinearValues:
        x, segments = Features.of(problem, self.knots), problem.segments
        size = x.size()
        return LinearValues(
            x,
            np.zeros((segments + 1, size)),
            np.tile(x.prior(problem), (segments, 1, 1)),
            np.zeros(size),
            Experience.blank(problem),
            UpdateLog.of(columns),
            *(columns[key] for key in ("reason", "values", "weights")),
        )

    @jitable
    def choose(self, q: LinearValues, flight: Flight, state: State) -> int:
        u, epsilon = flight.random(flight.segment), self.exploration(flight)
        actions = len(q.x.of_fares)
        if len(q.logged_reason):
            q.logged_reason[flight.row(flight.segment)] = RANDOM if u < epsilon else BEST
            for action in range(actions):
                q.logged_values[flight.row(flight.segment), action] = q.value(state, action)
        return min(int(u / epsilon * actions), actions - 1) if u < epsilon else q.best(state)

    @jitable
    def learn(self, q: LinearValues, flight: Flight, step: Step) -> None:
        """w ← w + P x [R + γ max Q(S′, a) − Q(S, A)] / (1 + xᵀ P x)

        This is recursive least squares. With one step size in place of the matrix P, it would be
        the semi-gradient rule.
        """
        (segment, band), action = step.state, step.action
        w, p, px = q.weights[segment], q.covariance[segment], q.scratch
        before, future = q.value(step.state, action), q.max(step.next_state)
        error = step.reward + flight.discount * future - before
        for i in range(len(w)):
            px[i] = q.x.dot(p[i], band, action)
        doubt = q.x.dot(px, band, action)
        for i in range(len(w)):
            gain = px[i] / (1 + doubt)
            w[i] += gain * error
            for j in range(len(w)):
                p[i, j] -= gain * px[j]
        q.log.write(step, before, future, doubt / (1 + doubt), q.value(step.state, action))
        t = q.experience.remember(flight, step)
        if _refits(flight.number):  # its older targets leaned on values that have since moved
            q.refit(flight, t)
        for i in range(len(w) if len(q.logged_weights) else 0):
            q.logged_weights[step.row, i] = w[i]

    def policy(self, q: LinearValues, problem: Problem) -> LearnedPolicy:
        return _greedy(problem, q.x, q.weights[:-1].astype(np.float32))

    def policies(self, track: LearnerTrack) -> Callable[[int], LearnedPolicy]:
        problem, logged = track.problem, track.columns["weights"]
        x = Features.of(problem, self.knots)

        def policy(step: int) -> LearnedPolicy:
            rows = np.arange(max(0, step - problem.segments), step)
            weights = np.zeros((problem.segments, x.size()), np.float32)
            weights[rows % problem.segments] = logged[rows]
            return _greedy(problem, x, weights)

        return policy

    def explain(
        self, track: LearnerTrack, step: int, words: Wording, market: Market
    ) -> Explanation:
        own = track.tried(step, track.changes(step, self.FUTURE, words), words)
        flight, also = track.sale(step).flight, f"Nearby {words.unit} counts and fares follow."
        if _refits(flight - 1):
            also = f"It then refits this segment to all {flight:,} of its sales."
        return own._replace(sentence=f"{own.sentence} {also}")


def _greedy(problem: Problem, x: Features, weights: Array) -> LearnedPolicy:
    """From weights as they are logged, so that a replay finds the policy that was scored."""
    best = x.table(weights.astype(float)).argmax(axis=2)
    return problem.greedy(np.where(weights.any(axis=1, keepdims=True), best, UNKNOWN))
