"""TD(0): Sutton and Barto (2018), section 6.1."""

from typing import Annotated, ClassVar, Literal

from engine.airfare.evaluators import EVALUATORS, Evaluator, StateValues
from engine.airfare.exact.dynamic_programming import PolicySolution
from engine.airfare.learning.explanation import Explanation, Wording
from engine.airfare.learning.rule import DecayingSteps, Power
from engine.airfare.learning.track import Track
from engine.airfare.loop import Flight, Step
from engine.arrays import Floats
from engine.config.settings import about
from engine.jit.compiling import jitable


@EVALUATORS.register
class Td0(DecayingSteps, Evaluator):
    TITLE: ClassVar = "TD(0)"
    IDEA: ClassVar = "Moves a state's value toward the reward plus the next state's value."
    TARGET: ClassVar = "fixed point"
    TARGET_IDEA: ClassVar = (
        "Where TD settles. It forgets where in a band a flight came from, so this is not the "
        "revenue still to come, and may be more than the seats left could earn."
    )
    FUTURE: ClassVar = "next state"
    FIXED: ClassVar = Evaluator.FIXED | {"learn_last_segment"}

    kind: Literal["td0"] = "td0"
    power: Power = 0.7
    count: Annotated[
        Literal["state", "all"],
        about("Updates counted", "Whether n counts the state's own updates, or all states'."),
    ] = "state"
    learn_last_segment: Annotated[
        bool, about("Learn the last segment", "If not, its revenue is left out of every value.")
    ] = True

    @property
    def counts_all(self) -> bool:
        return self.count == "all"

    @jitable
    def learn(self, v: StateValues, flight: Flight, step: Step) -> None:
        """V(S) ← V(S) + α [R + γ V(S′) − V(S)]"""
        if flight.departs() and not self.learn_last_segment:
            return
        before, future = v.values[step.state], v.values[step.next_state]
        alpha = self.step_size(v.all_visits[0] if self.counts_all else v.visits[step.state])
        after = before + alpha * (step.reward + flight.discount * future - before)
        v.store(step, before, future, alpha, after)

    def learned_segments(self, segments: int) -> int:
        return segments if self.learn_last_segment else segments - 1

    def target(self, policy: PolicySolution) -> Floats:
        return policy.td_fixed_point(self.learned_segments(policy.market.segments))

    def explain(self, track: Track, step: int, words: Wording) -> Explanation:
        if track.update(step):
            return track.bootstrapped(step, self.FUTURE, words)
        never = "This evaluator never learns the last segment."
        return Explanation(f"{track.sale(step).in_words(words)} {never}", note="No update.")
