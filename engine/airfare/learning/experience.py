"""The steps that a learner remembers, to learn from again."""

from typing import NamedTuple, Self

import numpy as np

from engine.airfare.learning.explanation import State
from engine.airfare.learning.problem import Problem
from engine.airfare.loop import Flight, Step
from engine.airfare.market.sampling import index
from engine.arrays import Array, Floats
from engine.jit.compiling import jitable

FLIGHTS_REMEMBERED = 5_000


class Experience(NamedTuple):
    """Step t is kept at t, until there is no more room and it takes the place of the oldest."""

    moves: Array  # [step]: segment, band, action and next band
    rewards: Floats  # [step]

    @classmethod
    def blank(cls, problem: Problem) -> Self:
        steps = min(problem.flights, FLIGHTS_REMEMBERED) * problem.segments
        return cls(np.zeros((steps, 4), np.uint16), np.zeros(steps))

    @jitable
    def remember(self, flight: Flight, step: Step) -> int:
        """Returns the number of steps that came before it."""
        t = flight.number * flight.segments + step.segment
        move = self.moves[t % len(self.rewards)]
        move[0], move[1], move[2], move[3] = *step.state, step.action, step.next_state[1]
        self.rewards[t % len(self.rewards)] = step.reward
        return t

    @jitable
    def recall(self, at: int) -> tuple[State, int, float, State]:
        """S, A, R, S′."""
        segment, band, action, next_band = self.moves[at]
        state, next_state = (index(segment), index(band)), (index(segment + 1), index(next_band))
        return state, index(action), self.rewards[at], next_state
