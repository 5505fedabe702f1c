"""One-step actor-critic with a softmax policy: Sutton and Barto (2018), section 13.5."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np

from engine.airfare.learners import LEARNERS, Learner
from engine.airfare.learning.action_values import BEST, RANDOM, table_width
from engine.airfare.learning.explanation import Explanation, State, Wording
from engine.airfare.learning.problem import LearnedPolicy, Problem
from engine.airfare.learning.rule import UPDATE_COLUMNS, Decay, DecayingSteps, Power, UpdateLog
from engine.airfare.learning.track import LearnerTrack
from engine.airfare.loop import Flight, Step
from engine.airfare.market.rules import Market
from engine.arrays import Array, Floats, Ints
from engine.config.schema import number
from engine.config.settings import about
from engine.jit.compiling import jitable
from engine.storage.trace import Column, Columns, Layout


class ActorAndCritic(NamedTuple):
    """Each table has a last row for departure."""

    preferences: Floats  # [segment, band, action]
    chances: Floats  # [segment, band, action]: their softmax
    values: Floats  # [segment, band]
    variance: Floats  # [segment, band]: the mean of recent squared surprises
    visits: Ints  # [segment, band]
    log: UpdateLog
    logged_reason: Array
    logged_chances: Array  # as it chose
    logged_new_chances: Array


@jitable
def _softmax(preferences: Floats, chances: Floats) -> None:
    highest, total = -math.inf, 0.0
    for preference in preferences:
        highest = max(highest, preference)
    for action in range(len(chances)):
        chances[action] = math.exp(preferences[action] - highest)
        total += chances[action]
    for action in range(len(chances)):
        chances[action] /= total


@LEARNERS.register
class ActorCritic(DecayingSteps, Learner):
    TITLE: ClassVar = "Actor-critic"
    IDEA: ClassVar = "Draws its fare by chance, and makes it likelier if it beat the state's value."
    TARGET: ClassVar = "value under its own policy"
    TARGET_IDEA: ClassVar = (
        "The critic follows the actor's chances, which gather on the best fare in each band."
    )
    FUTURE: ClassVar = "next state"

    kind: Literal["actor-critic"] = "actor-critic"
    actor_alpha: Annotated[
        float,
        number(0, 10),
        about("Actor's step size", "How far a typical surprise moves a fare's preference."),
    ] = 0.1
    decay: Decay = 1.0
    power: Power = 0.35

    def default_width(self, seats: int, segments: int) -> int:
        return table_width(seats, segments)

    def columns(self, problem: Problem, demand_edits: Sequence[int]) -> Layout:
        chances = Column("<f4", (problem.actions,), low=0, high=1)
        reason = super().columns(problem, demand_edits)["reason"]
        return UPDATE_COLUMNS | {"reason": reason, "chances": chances, "new_chances": chances}

    def memory(self, problem: Problem, columns: Columns) -> ActorAndCritic:
        states = (problem.segments + 1, len(problem.bands))
        preferences = np.zeros((*states, problem.actions))
        return ActorAndCritic(
            preferences,
            preferences + 1 / problem.actions,
            np.zeros(states),
            np.zeros(states),
            np.zeros(states, np.int64),
            UpdateLog.of(columns),
            *(columns[key] for key in ("reason", "chances", "new_chances")),
        )

    @jitable
    def choose(self, agent: ActorAndCritic, flight: Flight, state: State) -> int:
        chances, u, action = agent.chances[state], flight.random(flight.segment), 0
        while u >= chances[action] and action < len(chances) - 1:
            u, action = u - chances[action], action + 1
        if len(agent.logged_reason):
            row, reason = flight.row(flight.segment), BEST
            for each in range(len(chances)):
                agent.logged_chances[row, each] = chances[each]
                reason = RANDOM if chances[each] > chances[action] else reason
            agent.logged_reason[row] = reason
        return action

    @jitable
    def learn(self, agent: ActorAndCritic, flight: Flight, step: Step) -> None:
        """δ = R + γ V(S′) − V(S);  V(S) ← V(S) + α δ;  θ ← θ + β (δ / σ) ∇ ln π(A | S)

        σ is the usual size of δ in the state, so that one β suits an aircraft of any size.
        """
        state, preferences = step.state, agent.preferences[step.state]
        before, future = agent.values[state], agent.values[step.next_state]
        error = step.reward + flight.discount * future - before
        alpha = self.step_size(agent.visits[state])
        agent.values[state] = before + alpha * error
        agent.variance[state] += alpha * (error * error - agent.variance[state])
        agent.visits[state] += 1
        chances, usual = agent.chances[state], math.sqrt(agent.variance[state])
        for action in range(len(chances) if usual else 0):
            gradient = (action == step.action) - chances[action]
            preferences[action] += self.actor_alpha * error / usual * gradient
        _softmax(preferences, chances)
        agent.log.write(step, before, future, alpha, agent.values[state])
        for action in range(len(chances) if len(agent.logged_new_chances) else 0):
            agent.logged_new_chances[step.row, action] = chances[action]

    def first_policy(self, problem: Problem) -> LearnedPolicy:
        return _policy(problem, np.zeros((*problem.shape, problem.actions)))

    def policy(self, agent: ActorAndCritic, problem: Problem) -> LearnedPolicy:
        """Its chances are its policy, and not a way to explore, so they are what is scored."""
        logged = agent.chances[:-1].astype(np.float32)
        return _policy(problem, logged.astype(float) * (agent.visits[:-1, :, np.newaxis] > 0))

    def policies(self, track: LearnerTrack) -> Callable[[int], LearnedPolicy]:
        problem = track.problem
        chances = track.table("new_chances", np.zeros((*problem.shape, problem.actions)))
        return lambda step: _policy(problem, chances(step))

    def explain(
        self, track: LearnerTrack, step: int, words: Wording, market: Market
    ) -> Explanation:
        sale, changes = track.sale(step), track.changes(step, self.FUTURE, words)
        old, new = (track.columns[key][step - 1, sale.action] for key in ("chances", "new_chances"))
        drew = f"The actor drew {track.problem.fare_name(sale.action)}, with chance {old:.1%}."
        lesson = "".join(f": {c.update.surprise('that chance', words)}" for c in changes)
        to = f" to {new:.1%}" * (f"{new:.1%}" != f"{old:.1%}")
        critic = "The critic learns too:"
        return Explanation(f"{drew} Sold {sale.sold:,}{lesson}{to}. {critic}", changes)


def _policy(problem: Problem, chances: Floats) -> LearnedPolicy:
    """A state whose `chances` are all 0 has not been met, and its fares are equally likely."""
    known = chances.sum(axis=2) > 0
    chances = np.where(known[..., np.newaxis], chances, 1.0)
    return problem.stochastic(chances / chances.sum(axis=2, keepdims=True), known)
