"""On-policy Monte Carlo control: Sutton and Barto (2018), section 5.4."""

from typing import ClassVar, Literal

from engine.airfare.learners import LEARNERS
from engine.airfare.learning.action_values import ActionValues, Epsilon, TabularControl
from engine.airfare.learning.explanation import Explanation, Wording
from engine.airfare.learning.rule import Decay
from engine.airfare.learning.track import LearnerTrack
from engine.airfare.loop import Flight, Step
from engine.airfare.market.rules import Market
from engine.jit.compiling import jitable


@LEARNERS.register
class MonteCarloControl(TabularControl):
    TITLE: ClassVar = "Monte Carlo control"
    IDEA: ClassVar = "Waits for departure, then moves each fare's value toward what followed it."
    TARGET: ClassVar = "value while it still explores"
    TARGET_IDEA: ClassVar = (
        "The revenue that really follows a fare, with later fares sometimes picked at random."
    )
    FUTURE: ClassVar = "what followed"

    kind: Literal["monte-carlo-control"] = "monte-carlo-control"
    epsilon: Epsilon = 0.2
    decay: Decay = 0.5

    @jitable
    def learn(self, q: ActionValues, flight: Flight, last: Step) -> None:
        """Q(S, A) ← Q(S, A) + α [G − Q(S, A)]"""
        if not flight.departs():
            return
        future = 0.0
        for segment in range(last.segment, -1, -1):
            step = flight.step(segment)
            g = step.reward + flight.discount * future
            before = q.value(step.state, step.action)
            alpha = self.step_size(q.tries[step.state][step.action])
            q.store(step, before, future, alpha, before + alpha * (g - before))
            future = g

    def learns_at(self, segment: int, segments: int) -> int:
        return segments - 1

    def explain(
        self, track: LearnerTrack, step: int, words: Wording, market: Market
    ) -> Explanation:
        sold = f"{track.why(step, words)} Sold {track.sale(step).sold:,}."
        if changes := track.changes(step, self.FUTURE, words):
            lesson = "Departed: each fare used now moves toward the revenue that followed it."
            return Explanation(f"{sold} {lesson}", changes)
        return track.waiting(step, f"{sold} It learns only at departure.", words)
