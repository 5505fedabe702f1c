"""n-step TD: Sutton and Barto (2018), section 7.1."""

from typing import Annotated, ClassVar, Literal

import numpy as np

from engine.airfare.evaluators import EVALUATORS, Evaluator, StateValues
from engine.airfare.exact import dynamic_programming as dp
from engine.airfare.learning.explanation import Change, Explanation, Term, Wording, equation
from engine.airfare.learning.rule import DecayingSteps, Power
from engine.airfare.learning.track import Track
from engine.airfare.loop import Flight, Step
from engine.airfare.schema import MAX_SEGMENTS
from engine.arrays import Floats
from engine.config.schema import whole
from engine.config.settings import about
from engine.formatting import count
from engine.jit.compiling import jitable


@EVALUATORS.register
class NStep(DecayingSteps, Evaluator):
    TITLE: ClassVar = "n-step TD"
    IDEA: ClassVar = "Waits for n rewards, then adds the value of the state that they led to."
    TARGET: ClassVar = "n-step fixed point"
    TARGET_IDEA: ClassVar = (
        "It follows the real seat count for n segments, and only then leans on a band's value. "
        "Within n segments of departure, that is the true value."
    )
    FUTURE: ClassVar = "what followed"
    FIXED: ClassVar = Evaluator.FIXED | {"n"}
    MEASURED_BY_STATE: ClassVar = True

    kind: Literal["n-step"] = "n-step"
    n: Annotated[
        int,
        whole(1, MAX_SEGMENTS),
        about("Steps", "How many real rewards it waits for before it leans on a guess."),
    ] = 2
    power: Power = 0.7

    @jitable
    def learn(self, v: StateValues, flight: Flight, last: Step) -> None:
        """V(S) ← V(S) + α [R₁ + γ R₂ + … + γⁿ V(Sₙ) − V(S)]. Departure ends every wait."""
        oldest, future = last.segment - self.n + 1, v.values[last.next_state]
        for segment in range(last.segment, max(oldest, 0) - 1, -1):
            step = flight.step(segment)
            g = step.reward + flight.discount * future
            if segment == oldest or flight.departs():
                before, alpha = v.values[step.state], self.step_size(v.visits[step.state])
                v.store(step, before, future, alpha, before + alpha * (g - before))
            future = g

    def learns_at(self, segment: int, segments: int) -> int:
        return min(segment + self.n, segments) - 1

    def target(self, policy: dp.PolicySolution) -> Floats:
        """V = the band's mean of E[R₁ + … + γⁿ V(the band n segments on)]."""
        market, returns = policy.market, policy.seat_values.copy()
        for first in reversed(range(market.segments - self.n)):
            later = policy.band_means(first + self.n, returns[first + self.n])
            for segment in reversed(range(first, first + self.n)):
                later = dp.plan_values(market, policy.plan, segment, market.discount * later)
            returns[first] = later
        return policy.by_state(returns)

    def explain(self, track: Track, step: int, words: Wording) -> Explanation:
        sale, changes = track.sale(step), track.changes(step, self.FUTURE, words)
        sold, wanted = sale.in_words(words), count(self.n, "reward")
        first = max(0, sale.segment - self.n + 1)
        window = range(first, self.learns_at(first, track.problem.segments) + 1)
        if not changes:
            waits = f"It learns nothing until it has {wanted}, or the flight departs."
            return track.waiting(step, f"{sold} {waits}", words)._replace(window=window)
        if sale.next_band is None:
            subject = f"Departed: the last {count(len(window), 'segment')} went"
        else:
            changes = (_over_window(changes[0], track, step, words),)
            following = words.state((sale.segment + 1, sale.next_band))
            subject = f"The last {wanted} plus {following} are"
        sentence = f"{sold} {track.verdict(step, subject, changes[-1], words)}"
        return Explanation(sentence, changes, waiting=track.unlearned(step), window=window)


def _over_window(change: Change, track: Track, step: int, words: Wording) -> Change:
    """With its target split into the money that was earned and the value that is guessed."""
    reached, discount = track.path(step)[-1], track.problem.discount
    n = reached[0] - change.state[0]
    earned = float(track.sales.reward[step - n : step] @ discount ** np.arange(n))
    guess = float(np.nan_to_num(track.values(step)[reached]))
    ahead = Term("future", "next state", guess, words.money(guess), (reached,))
    label = f"earned in {n}"
    terms = equation(change.state, change.update, earned, discount**n, ahead, words, label)
    return change._replace(equation=(change.equation[0], *terms))
