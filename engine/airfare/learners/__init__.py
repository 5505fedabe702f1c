"""Finding a policy by selling flights. Each module here is one way.

A learner's rewards and values are in base fares, so that the size of the base fare cannot sway it.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from engine.airfare.learning.explanation import Explanation, State, Wording
from engine.airfare.learning.problem import UNKNOWN, LearnedPolicy, Problem
from engine.airfare.learning.rule import Rule
from engine.airfare.learning.track import LearnerTrack, Reason
from engine.airfare.loop import Flight
from engine.airfare.market.rules import Market
from engine.airfare.schema import MAX_CAPACITY
from engine.arrays import Array
from engine.config.registry import Registry
from engine.config.schema import Check, NotAllowed
from engine.config.settings import about
from engine.storage.trace import Column, Columns, Layout

Pause = Callable[[], None]  # called between pieces of long work; it may raise to stop it
WIDTHS = f'a whole number from 1 to {MAX_CAPACITY:,}, or "scenario" for the scenario\'s bands'


def _check_width(width: Any) -> Any:
    is_count = type(width) in (int, float) and 1 <= width <= MAX_CAPACITY and not width % 1
    if not is_count and width != "scenario":
        raise NotAllowed(f"must be {WIDTHS}.")
    return int(width) if is_count else width


class Learner(Rule):
    """A subclass gives `memory`, `choose`, `learn`, `policy`, `policies` and `explain`."""

    FIXED: ClassVar = Rule.FIXED | {"seats_per_band"}
    PLANS: ClassVar[bool] = False  # whether it works over every seat count, which limits its size

    seats_per_band: Annotated[
        int | Literal["scenario"] | None,
        Check(_check_width, allowed=WIDTHS),
        about("Seats in a band", "How many neighbouring seat counts it treats as one state."),
    ] = None

    def states_policy(self) -> bool:
        """If not, its `policy` is never asked for, and it has no exact revenue."""
        return True

    def default_width(self, seats: int, segments: int) -> int:
        """Seats in a band, when at most `seats` are for sale."""
        return 1

    def defaults(self, policies: Collection[str]) -> dict[str, object]:
        """Values for the settings left out that depend on the scenario's policies."""
        return {}

    def check(self, policies: Collection[str], *path: str) -> None:
        """Raise NotAllowed if a setting does not fit them."""

    def columns(self, problem: Problem, demand_edits: Sequence[int]) -> Layout:
        """What it logs, in a run whose demand changes after the steps `demand_edits`."""
        return {
            "reason": Column("u1", low=0, high=max(Reason)),
            "values": Column("<f4", (problem.actions,), may_be_missing=True),  # as it chose
        }

    def memory(self, problem: Problem, columns: Columns) -> Any:
        """Its memory before the first flight: a named tuple of numbers and arrays.

        In a study, its columns are empty and must not be written.
        """
        raise NotImplementedError

    def choose(self, memory: Any, flight: Flight, state: State, /) -> int:
        raise NotImplementedError

    def prepare(self, memory: Any, problem: Problem, market: Market, pause: Pause) -> None:
        """Called as plain Python before the first step, and after each what-if."""

    def plan(self, memory: Any, problem: Problem, market: Market, pause: Pause) -> Array:
        """Called as plain Python for each row of its `plan` column, if it has one."""
        raise NotImplementedError

    def first_policy(self, problem: Problem) -> LearnedPolicy:
        return problem.greedy(np.full(problem.shape, UNKNOWN))

    def policy(self, memory: Any, problem: Problem) -> LearnedPolicy:
        """What it would do now if it stopped exploring. This is what is scored."""
        raise NotImplementedError

    def policies(self, track: LearnerTrack) -> Callable[[int], LearnedPolicy]:
        """That policy after any step, from what it logged."""
        raise NotImplementedError

    def explain(
        self, track: LearnerTrack, step: int, words: Wording, market: Market
    ) -> Explanation:
        raise NotImplementedError


LEARNERS = Registry[Learner](__name__)
