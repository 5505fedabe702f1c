"""What evaluators and learners have in common."""

from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np

from engine.airfare.loop import Flight, Step
from engine.airfare.sampling import index
from engine.arrays import Floats
from engine.config.registry import Algorithm
from engine.config.schema import number
from engine.config.settings import about
from engine.jit.compiling import jitable
from engine.storage.trace import Column, Columns, Layout

UPDATE_TERMS = ("before", "future", "alpha", "after")

Alpha = Annotated[
    float, number(0, 1, above=True), about("Step size", "How far a value's first update moves it.")
]
Decay = Annotated[
    float,
    number(0, 1_000),
    about("Step decay", "After n updates the step size is alpha / (1 + decay × n) ^ power."),
]
Power = Annotated[
    float, number(0, 1), about("Decay power", "Below 1, steps shrink slowly and forget sooner.")
]


class Rule(Algorithm):
    """An algorithm that learns from each step of a flight."""

    TARGET: ClassVar[str]  # a name for what its values converge to
    TARGET_IDEA: ClassVar[str]  # a sentence on what that is
    FUTURE: ClassVar[str] = ""  # a name for the future in its update, r + γ × future
    # Whether it updates a state of the flight's path again at later steps, as TD(λ) does.
    REVISITS: ClassVar[bool] = False
    COMPILED: ClassVar[bool] = True  # if not, `choose` and `learn` may be any Python

    def learn(self, memory: Any, flight: Flight, step: Step, /) -> None:
        """Called after each step, with what `memory` made."""
        raise NotImplementedError

    def learns_at(self, segment: int, segments: int) -> int:
        """The segment after which the state met in `segment` is first updated."""
        return segment

    def schedule(self, segments: int) -> list[int]:
        return [self.learns_at(segment, segments) for segment in range(segments)]

    def update_columns(self, segments: int) -> Layout:
        """A row holds the update to its own step's state, whenever that was made.

        If the rule REVISITS, it holds one for each segment after which the state may be updated.
        A step size of 0 means no update.
        """
        return dict.fromkeys(UPDATE_TERMS, Column("<f8", (segments,) if self.REVISITS else ()))


class DecayingSteps(Rule):
    alpha: Alpha = 1.0
    decay: Decay = 1.0
    power: Power = 1.0

    @jitable
    def step_size(self, n: int) -> float:
        """After n earlier updates. Raising to a power costs as much as all the rest of one."""
        slowing = 1 + self.decay * n
        size: float = self.alpha / (slowing if self.power == 1 else slowing**self.power)
        return size


class UpdateLog(NamedTuple):
    """A rule's `update_columns`, flattened. A study leaves them no room, and logs nothing."""

    before: Floats
    future: Floats
    alpha: Floats
    after: Floats
    width: int

    @classmethod
    def of(cls, columns: Columns) -> Self:
        before, future, alpha, after = (columns.get(term, np.zeros(0)) for term in UPDATE_TERMS)
        width = alpha.shape[1] if alpha.ndim > 1 else 1
        return cls(before.ravel(), future.ravel(), alpha.ravel(), after.ravel(), width)

    @jitable
    def write(
        self, flight: Flight, step: Step, before: float, future: float, alpha: float, after: float
    ) -> None:
        if len(self.alpha):
            at = index(step.row * self.width + (flight.segment if self.width > 1 else 0))
            self.before[at], self.future[at] = before, future
            self.alpha[at], self.after[at] = alpha, after
