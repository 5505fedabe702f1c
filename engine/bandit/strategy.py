"""What every strategy is. Each kind is a module of engine.bandit.strategies.

For each customer the loop calls `update`, then `score` for each price, then `choose`.
"""

import math
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from engine.arrays import Floats
from engine.bandit.decision import UNSCORED, Chances, Decision, Picture, Reason, Scores
from engine.bandit.shop import Arm, Choice, Shop
from engine.config.registry import Algorithm, Preset, Registry
from engine.config.schema import MAX_STEPS, NotAllowed, number, whole
from engine.config.settings import about
from engine.formatting import percent, plain, told_apart
from engine.jit.compiling import jitable

MAX_WINDOW = 1_000_000

BatchSize = Annotated[int, whole(1, MAX_STEPS)]


class Stateless:
    """State is declared as a class of floats, like this. The loop keeps them, starting at 0."""

    unused: float


class Logged(NamedTuple):
    """Fields of ARM_STATE that a trace keeps, and the range that they lie in."""

    column: str
    fields: tuple[str, ...]
    low: float = -1e30
    high: float = 1e30


class Strategy(Algorithm):
    SCORE: ClassVar[str] = "score"  # what its score is called
    STATE: ClassVar[type] = Stateless
    ARM_STATE: ClassVar[type] = Stateless
    LOG: ClassVar[Logged | None] = None
    OPTIMISTIC: ClassVar[bool] = False  # whether doubt can win over a better mean
    PACES: ClassVar[bool] = False  # whether it heeds a limited stock
    QUICK: ClassVar[bool] = False  # a study leaves these to last, so that its cores end together

    per_segment: Annotated[
        bool, about("Learn by segment", "Learn about each segment of customers separately.")
    ] = False
    batch: Annotated[
        BatchSize | None,
        about("Batch", "Learn only after this many customers; the scenario's, if not given."),
    ] = None

    @property
    def forgetting(self) -> tuple[int, float]:
        """(window, discount), where (0, 1) forgets nothing."""
        return 0, 1.0

    @property
    def informed(self) -> bool:
        """Whether it starts from the scenario's history."""
        return False

    def unlisted_price(self, prices: list[float]) -> float | None:
        """The one price beside these that it offers, if any."""
        return None

    def rule(self) -> "Strategy":
        """Whose rule it follows: its own, unless it is a special case of another."""
        return self

    def tables(self, prices: Floats) -> object:
        """Any arrays that the rule needs, as a named tuple: compiled code cannot make them."""
        return None

    @jitable
    def update(self, shop: Shop) -> None:
        """Bring its state up to date with what the shop now knows."""

    @jitable
    def score(self, arm: Arm, shop: Shop) -> float:
        """Infinity marks a price that must be tried before any is judged."""
        return 0.0

    @jitable
    def choose(self, best: int, shop: Shop) -> Choice:
        """`best` has the highest score."""
        return best, Reason.HIGHEST_SCORE

    def picture(self, decision: Decision) -> Picture:
        if decision.reason == Reason.DRAWN:
            return Chances(decision.scores)
        return Scores(np.where(decision.reason in UNSCORED, math.nan, decision.scores))

    def sentence(self, decision: Decision, price: str) -> str:
        """Why it picked `price`."""
        if decision.arm >= len(decision.prices):
            return f"Offered {price}."
        match decision.reason:
            case Reason.NO_SALE_YET:
                return f"Picked {price} at random: it knows of no price that has earned yet."
            case Reason.UNTRIED:
                return f"Picked {price}: it knows nothing of that price, so it tries it."
            case Reason.DRAWN:
                chance = percent(decision.scores[decision.arm], 1)
                return f"Drew {price} by lot; its chance was {chance}."
        arm, scores = decision.arm, decision.scores
        if len(scores) == 1:
            return f"Picked {price}, the only price."
        rival = max((other for other in range(len(scores)) if other != arm), key=scores.__getitem__)
        own, theirs = told_apart(scores[arm], scores[rival])
        verb = "tied with" if scores[arm] == scores[rival] else "beat"
        beaten = f"{plain(decision.prices[rival])}'s {theirs}"
        verdict = f"Picked {price}: {self.score_in_words(decision, own)} {verb} {beaten}."
        if self.OPTIMISTIC and decision.means.max() > decision.known.means[arm]:
            return f"{verdict} Its mean is not the best, but it is still in doubt."
        return verdict

    def score_in_words(self, decision: Decision, score: str) -> str:
        return f"its {self.SCORE}, {score},"


class Forgetful(Strategy):
    """A strategy that works from pulls and sales alone, and so can let old ones go."""

    PRESETS: ClassVar = (
        Preset(
            "Forget old customers",
            "Each counts for this much less at every step: 0.999 remembers about 1,000.",
            {},
            "discount",
            0.999,
        ),
    )

    window: Annotated[
        Annotated[int, whole(1, MAX_WINDOW)] | None,
        about("Window", "Remember only this many of the latest customers."),
    ] = None
    discount: Annotated[
        float,
        number(0, 1, above=True),
        about("Discount", "Multiply all counts by this at each step, so that old ones fade."),
    ] = 1.0
    use_history: Annotated[
        bool, about("Use the history", "Start from the offers and sales in the scenario's history.")
    ] = False

    @property
    def informed(self) -> bool:
        return self.use_history

    @property
    def forgetting(self) -> tuple[int, float]:
        return self.window or 0, self.discount

    @model_validator(mode="after")
    def _forgets_one_way(self) -> Self:
        if self.window and self.discount < 1:
            raise NotAllowed("cannot go with a window: choose one way to forget.", "discount")
        return self

    @model_validator(mode="after")
    def _can_use_history(self) -> Self:
        if self.use_history and self.window:
            rule = "cannot go with a window, as a history has no order. A discount can fade it."
            raise NotAllowed(rule, "use_history")
        if self.use_history and self.per_segment:
            rule = "cannot go with per_segment, as a history has no segments."
            raise NotAllowed(rule, "use_history")
        return self


STRATEGIES: Registry[Strategy] = Registry("engine.bandit.strategies")
