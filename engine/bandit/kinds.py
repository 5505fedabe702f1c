"""The kinds of strategy that a scenario may list, and their settings."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from engine.bandit.demand import Money
from engine.config.schema import MAX_STEPS, Name, NotAllowed, Probability, Table, number, whole

MAX_WINDOW = 1_000_000

BatchSize = Annotated[int, whole(1, MAX_STEPS)]


class Learning(Table):
    """What any strategy may say about the feedback that it gets."""

    per_segment: bool = False
    batch: BatchSize | None = None  # the scenario's, if not given

    @property
    def forgetting(self) -> tuple[int, float]:
        """(window, discount), where (0, 1) forgets nothing."""
        return 0, 1.0


class Forgetful(Learning):
    """A strategy that works from pulls and sales alone, and so can let old ones go."""

    window: Annotated[int, whole(1, MAX_WINDOW)] | None = None
    discount: Annotated[float, number(0, 1, above=True)] = 1.0

    @property
    def forgetting(self) -> tuple[int, float]:
        return self.window or 0, self.discount

    @model_validator(mode="after")
    def _forgets_one_way(self) -> Self:
        if self.window and self.discount < 1:
            raise NotAllowed("cannot go with a window: choose one way to forget.", "discount")
        return self


class Greedy(Forgetful):
    kind: Literal["greedy"] = "greedy"


class EpsilonGreedy(Forgetful):
    kind: Literal["epsilon-greedy"] = "epsilon-greedy"
    epsilon: Probability = 0.1


class Ucb1(Forgetful):
    kind: Literal["ucb1"] = "ucb1"
    c: Annotated[float, number(0, 10**12)] = 0.7
    normalize: bool = True


class KlUcb(Forgetful):
    kind: Literal["kl-ucb"] = "kl-ucb"


class Thompson(Forgetful):
    kind: Literal["thompson"] = "thompson"


class Softmax(Forgetful):
    kind: Literal["softmax"] = "softmax"
    temperature: Annotated[float, number(0.0001, 1_000)] = 0.1


class CurveLearner(Forgetful):
    kind: Literal["curve"] = "curve"


class Exp3(Learning):
    kind: Literal["exp3"] = "exp3"
    gamma: Annotated[float, number(0, 1, above=True)] | None = None  # from theory, if not given


class ExploreThenCommit(Learning):
    kind: Literal["explore-then-commit"] = "explore-then-commit"
    test_share: Probability = 0.2


class Fixed(Learning):
    kind: Literal["fixed"] = "fixed"
    price: Money


class Plugin(Forgetful):
    """A user's strategy. Its other keys are passed to it; the name alone loads nothing."""

    model_config = ConfigDict(extra="allow")
    OPEN: ClassVar = True

    kind: Literal["plugin"] = "plugin"
    function: Name

    @property
    def settings(self) -> dict[str, Any]:
        return self.model_extra or {}

    @model_validator(mode="after")
    def _has_plain_settings(self) -> Self:
        for key, value in self.settings.items():
            if not isinstance(value, int | float | str) or not key.isidentifier():
                raise NotAllowed("must be a parameter with a number, text, true or false.", key)
        return self


Strategy = Annotated[
    Greedy
    | EpsilonGreedy
    | Ucb1
    | KlUcb
    | Thompson
    | Softmax
    | CurveLearner
    | Exp3
    | ExploreThenCommit
    | Fixed
    | Plugin,
    Field(discriminator="kind"),
]
