"""Expected SARSA: Sutton and Barto (2018), section 6.6."""

from typing import ClassVar, Literal

from engine.airfare.learners import LEARNERS
from engine.airfare.learning.action_values import (
    ActionValues,
    Epsilon,
    EpsilonDecay,
    TabularControl,
)
from engine.airfare.learning.rule import Decay
from engine.airfare.loop import Flight, Step
from engine.jit.compiling import jitable


@LEARNERS.register
class ExpectedSarsa(TabularControl):
    TITLE: ClassVar = "Expected SARSA"
    IDEA: ClassVar = "Is SARSA, but with the mean value of the fares that it might pick next."
    TARGET: ClassVar = "value while it still explores"
    TARGET_IDEA: ClassVar = (
        "Its values count the fares that it will pick at random, and near the optimum's as it "
        "explores less."
    )
    FUTURE: ClassVar = "mean pick there"

    kind: Literal["expected-sarsa"] = "expected-sarsa"
    epsilon: Epsilon = 0.8
    epsilon_decay: EpsilonDecay = 0.0003
    decay: Decay = 0.15

    @jitable
    def learn(self, q: ActionValues, flight: Flight, step: Step) -> None:
        """Q(S, A) ← Q(S, A) + α [R + γ Σ π(a | S′) Q(S′, a) − Q(S, A)]"""
        epsilon = self.exploration(flight)
        future = (1 - epsilon) * q.max(step.next_state) + epsilon * q.mean(step.next_state)
        before = q.value(step.state, step.action)
        alpha = self.step_size(q.tries[step.state][step.action])
        after = before + alpha * (step.reward + flight.discount * future - before)
        q.store(step, before, future, alpha, after)
