"""First-visit Monte Carlo: Sutton and Barto (2018), section 5.1."""

from typing import ClassVar, Literal

from engine.airfare.evaluators import EVALUATORS, Evaluator, StateValues
from engine.airfare.exact.dynamic_programming import PolicySolution
from engine.airfare.learning.explanation import Explanation, Wording
from engine.airfare.learning.track import Track
from engine.airfare.loop import Flight, Step
from engine.arrays import Floats
from engine.jit.compiling import jitable


@EVALUATORS.register
class MonteCarlo(Evaluator):
    TITLE: ClassVar = "Monte Carlo"
    IDEA: ClassVar = "Waits for departure, then averages in the revenue that followed each state."
    TARGET: ClassVar = "true value"
    TARGET_IDEA: ClassVar = "The revenue still to come, on average over flights in that state."
    FUTURE: ClassVar = "what followed"

    kind: Literal["monte-carlo"] = "monte-carlo"

    @jitable
    def learn(self, v: StateValues, flight: Flight, last: Step) -> None:
        """V(S) ← V(S) + [G − V(S)] / N(S). A flight meets no state twice."""
        if not flight.departs():
            return
        future = 0.0
        for segment in range(last.segment, -1, -1):
            step = flight.step(segment)
            g = step.reward + flight.discount * future
            before, alpha = v.values[step.state], 1 / (1 + v.visits[step.state])
            v.store(step, before, future, alpha, before + alpha * (g - before))
            future = g

    def learns_at(self, segment: int, segments: int) -> int:
        return segments - 1

    def target(self, policy: PolicySolution) -> Floats:
        return policy.true_values

    def explain(self, track: Track, step: int, words: Wording) -> Explanation:
        sold, changes = track.sale(step).in_words(words), track.changes(step, self.FUTURE, words)
        if not changes:
            waits = "Monte Carlo learns nothing until the flight departs."
            return track.waiting(step, f"{sold} {waits}", words)
        subject = "All its states now learn: the flight as a whole went"
        return Explanation(f"{sold} {track.verdict(step, subject, changes[-1], words)}", changes)
