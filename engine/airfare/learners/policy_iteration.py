"""Policy iteration: Sutton and Barto (2018), section 4.3."""

from collections.abc import Collection, Sequence
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np

from engine.airfare.exact import dynamic_programming as dp
from engine.airfare.exact.flow import convolve_compiled, follow
from engine.airfare.learners import LEARNERS, Pause
from engine.airfare.learning.action_values import ActionValues
from engine.airfare.learning.explanation import Explanation, State, Wording
from engine.airfare.learning.planning import TIE, Planner, improved, replanned, sweep
from engine.airfare.learning.problem import LearnedPolicy, Problem
from engine.airfare.learning.track import LearnerTrack
from engine.airfare.loop import Flight, Step
from engine.airfare.market.bands import Plan
from engine.airfare.market.rules import Market
from engine.arrays import Flags, Floats, Ints
from engine.config.schema import Name, require_among
from engine.config.settings import about
from engine.jit.compiling import jitable
from engine.storage.trace import Columns

# Its improvements on one demand. It settles in far fewer.
MOST_IMPROVEMENTS = 100
# Lets a band that no flight reaches weigh its seat counts equally.
LEAST_WEIGHT = 1e-30


class Evaluated(NamedTuple):
    """Its policy, as last evaluated."""

    q: ActionValues
    weights: Floats  # [segment, seats booked]: how often it is met
    worth: Floats  # one entry: the value of a flight
    settled: Flags  # one entry: whether nothing is left to improve


@LEARNERS.register
class PolicyIteration(Planner):
    TITLE: ClassVar = "Policy iteration"
    IDEA: ClassVar = "Is given the true demand, and after each flight improves every state's fare."
    TARGET: ClassVar = "value under its own policy"
    TARGET_IDEA: ClassVar = (
        "Its values are exact for the policy that it holds; seeing each count, it ends optimal."
    )
    FIXED: ClassVar = Planner.FIXED | {"start"}

    kind: Literal["policy-iteration"] = "policy-iteration"
    start: Annotated[
        Name | None, about("First policy", "The policy that it begins with; by default the first.")
    ] = None

    def defaults(self, policies: Collection[str]) -> dict[str, object]:
        return {"start": self.start or next(iter(policies))}

    def check(self, policies: Collection[str], *path: str) -> None:
        require_among(self.start or "", policies, *path, "start")

    def first_policy(self, problem: Problem) -> LearnedPolicy:
        plan = problem.plan_of(self.start or "")
        columns = plan.bands.of_seats[problem.bands.ends - 1]
        return problem.greedy(plan.chances.argmax(axis=2)[:, columns])

    def memory(self, problem: Problem, columns: Columns) -> Evaluated:
        q = ActionValues.blank(problem, columns)
        q.best[:-1] = self.first_policy(problem).actions
        weights = np.zeros((problem.segments, problem.booking_limit + 1))
        return Evaluated(q, weights, np.zeros(1), np.zeros(1, np.bool_))

    @jitable
    def choose(self, held: Evaluated, flight: Flight, state: State) -> int:
        return held.q.choose(flight, state, 0.0)

    @jitable
    def learn(self, held: Evaluated, flight: Flight, step: Step) -> None:
        """Sales teach it nothing."""

    def plans_after(self, problem: Problem, demand_edits: Sequence[int]) -> list[int]:
        starts = [step // problem.segments for step in (0, *demand_edits)]
        return sorted({start + 1 + n for start in starts for n in range(MOST_IMPROVEMENTS)})

    def prepare(self, held: Evaluated, problem: Problem, market: Market, pause: Pause) -> None:
        held.settled[0] = False
        _evaluate(held, held.q.best[:-1].copy(), problem, market, pause)

    def plan(self, held: Evaluated, problem: Problem, market: Market, pause: Pause) -> Ints:
        """π(s) ← argmax Q(s, a), and then Q ← the values of π."""
        actions = held.q.best[:-1].copy()
        greedy = actions if held.settled[0] else improved(held.q.values[:-1], actions)
        held.settled[0] = np.array_equal(greedy, actions)
        if not held.settled[0]:
            weights, worth = held.weights.copy(), held.worth[0]
            _evaluate(held, greedy, problem, market, pause)
            if held.worth[0] < worth - TIE * abs(worth):
                # Within wide bands, changes that each gain can lose together. Made one segment at
                # a time from departure backward, they cannot.
                sweep(market, problem.bands, weights, actions, pause, improving=True)
                _evaluate(held, actions, problem, market, pause)
        return held.q.best[:-1]

    def explain(
        self, track: LearnerTrack, step: int, words: Wording, market: Market
    ) -> Explanation:
        choice, problem, bands = track.choice(step), track.problem, track.bands
        values, action = np.nan_to_num(choice.values), choice.action
        best, held = int(values.argmax()), words.money(values[action])
        wide = bands.ends[choice.band] - bands.lowest[choice.band] > 1
        worth = f"{held} on average in this band" if wide else f"exactly {held}"
        sentence = f"Its policy says {problem.fare_name(action)}, worth {worth}."
        if words.money(values[best]) == held:
            sentence += " No fare is worth more here."
        else:
            fare, gain = problem.fare_name(best), words.money(values[best] - values[action])
            sentence += f" But {fare} is worth {gain} more, so it can be improved."
        if step % problem.segments == 0:
            return replanned(sentence, "Improvement", track, step, words, market)
        revenue = words.money(dp.revenue(market, track.policy(step).plan(problem.actions)))
        return Explanation(
            sentence, note=f"The policy earns {revenue} a flight; it is reviewed at departure."
        )


def _evaluate(
    held: Evaluated, actions: Ints, problem: Problem, market: Market, pause: Pause
) -> None:
    plan = Plan.certain(problem.bands, actions, problem.actions)
    occupancy, _, revenues = follow(market, plan, convolution=convolve_compiled, pause=pause)
    # A full flight has no fare to choose, unless some of its bookings may cancel.
    occupancy[1:-1, -1] *= market.attrition.cancel[1:] > 0
    held.weights[:] = occupancy[:-1] + LEAST_WEIGHT * problem.bands.evenly
    held.worth[0] = (revenues * market.discount ** np.arange(len(revenues))).sum()
    values = sweep(market, problem.bands, held.weights, actions, pause, improving=False)
    held.q.adopt(values, actions)
