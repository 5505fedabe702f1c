"""What evaluators and learners have in common."""

from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np

from engine.airfare.loop import Flight, Step
from engine.arrays import Floats
from engine.config.registry import Algorithm, Preset
from engine.config.schema import number
from engine.config.settings import about
from engine.jit.compiling import jitable
from engine.storage.trace import Column, Columns

UPDATE_TERMS = ("before", "future", "alpha", "after")
# A row holds the first update to its own step's state, whenever that was made. A step size of 0
# means that there was none.
UPDATE_COLUMNS = dict.fromkeys(UPDATE_TERMS, Column("<f8"))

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
    FIXED: ClassVar[frozenset[str]] = frozenset({"kind"})  # settings that no what-if may change
    COMPILED: ClassVar[bool] = True  # if not, `choose` and `learn` may be any Python

    def learn(self, memory: Any, flight: Flight, step: Step, /) -> None:
        """Called after each step, with what `memory` made."""
        raise NotImplementedError

    def learns_at(self, segment: int, segments: int) -> int:
        """The segment after which the state met in `segment` is first updated."""
        return segment

    def schedule(self, segments: int) -> list[int]:
        return [self.learns_at(segment, segments) for segment in range(segments)]


class DecayingSteps(Rule):
    PRESETS: ClassVar = (
        Preset(
            "Constant step size",
            "Every update moves a value this share of the way, so old flights fade.",
            {"decay": 0},
            "alpha",
            0.1,
        ),
        Preset(
            "Plain average",
            "A step size of 1/n, so that every update counts the same.",
            {"alpha": 1, "decay": 1, "power": 1},
        ),
    )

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
    """A rule's UPDATE_COLUMNS. A study leaves them no room, and logs nothing."""

    before: Floats
    future: Floats
    alpha: Floats
    after: Floats

    @classmethod
    def of(cls, columns: Columns) -> Self:
        return cls(*(columns.get(term, np.zeros(0)) for term in UPDATE_TERMS))

    @jitable
    def write(self, step: Step, before: float, future: float, alpha: float, after: float) -> None:
        if len(self.alpha):
            self.before[step.row], self.future[step.row] = before, future
            self.alpha[step.row], self.after[step.row] = alpha, after
