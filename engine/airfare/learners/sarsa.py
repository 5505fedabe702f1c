"""SARSA: Sutton and Barto (2018), section 6.4."""

from typing import ClassVar, Literal

from engine.airfare.learners import LEARNERS
from engine.airfare.learning.action_values import ActionValues, Epsilon, TabularControl
from engine.airfare.learning.rule import Decay
from engine.airfare.loop import Flight, Step
from engine.jit.compiling import jitable


@LEARNERS.register
class Sarsa(TabularControl):
    TITLE: ClassVar = "SARSA"
    IDEA: ClassVar = "Moves a fare's value toward the reward plus that of the fare it picks next."
    TARGET: ClassVar = "value while it still explores"
    TARGET_IDEA: ClassVar = (
        "Its values count the fares that it will pick at random, so they are not the optimum's."
    )
    FUTURE: ClassVar = "fare picked there"

    kind: Literal["sarsa"] = "sarsa"
    epsilon: Epsilon = 0.3
    decay: Decay = 0.1

    @jitable
    def learn(self, q: ActionValues, flight: Flight, step: Step) -> None:
        """Q(S, A) ← Q(S, A) + α [R + γ Q(S′, A′) − Q(S, A)]"""
        u = flight.random(step.segment + 1)  # the next step chooses by this same number
        next_action, _ = q.epsilon_greedy(step.next_state, self.exploration(flight), u)
        before, future = q.value(step.state, step.action), q.value(step.next_state, next_action)
        alpha = self.step_size(q.tries[step.state][step.action])
        after = before + alpha * (step.reward + flight.discount * future - before)
        q.store(step, before, future, alpha, after)
