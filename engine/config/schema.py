"""The parts that the scenarios of both studies are made of."""

import difflib
import re
from abc import abstractmethod
from collections.abc import Collection, Sized
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.fields import FieldInfo

from engine.errors import printable, suggestion

FORMAT = 1
MAX_STEPS = 10_000_000
MAX_RUNS = 100_000
MAX_RUN_NUMBER = 1_000_000_000
MAX_STUDY_NUMBERS = 50_000_000
MAX_EDITS = 200
LONGEST_SETTING = 20_000
YOU = "you"
BEFORE = "before"
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")

KeyPath = tuple[str | int, ...]


class NotAllowed(ValueError):  # noqa: N818
    """What a value should have been; `path` leads to it from the table being checked."""

    def __init__(self, rule: str, *path: str | int) -> None:
        super().__init__(rule)
        self.path: KeyPath = path


@dataclass(frozen=True)
class Check(BeforeValidator):
    """A validator that can say what it allows."""

    allowed: str = ""


def number(low: float, high: float, *, above: bool = False) -> Check:
    """A range check whose message gives both ends."""
    span = f"above {low:,} and at most {high:,}" if above else f"from {low:,} to {high:,}"

    def check(value: Any) -> float:
        if type(value) not in (int, float) or not low <= value <= high or (above and value == low):
            raise NotAllowed(f"must be a number {span}.")
        return float(value)

    return Check(check, allowed=f"a number {span}")


def whole(low: int, high: int) -> Check:
    allowed = f"a whole number from {low:,} to {high:,}"

    def check(value: Any) -> int:
        if type(value) not in (int, float) or not low <= value <= high or value % 1:
            raise NotAllowed(f"must be {allowed}.")
        return int(value)

    return Check(check, allowed=allowed)


def entries(low: int, high: int) -> BeforeValidator:
    def check(value: Any) -> Any:
        if isinstance(value, list | dict) and not low <= len(value) <= high:
            count = f"{low}" if low == high else f"{low} to {high:,}"
            raise NotAllowed(f"must have {count} entries, not {len(value):,}.")
        return value

    return BeforeValidator(check)


def text(shortest: int, longest: int) -> BeforeValidator:
    """One paragraph with nothing in it that a terminal would obey."""

    def check(value: Any) -> str:
        if not isinstance(value, str):
            raise NotAllowed("must be text in quotes.")
        words = " ".join(value.split())
        if not shortest <= len(words) <= longest or printable(words) != words:
            raise NotAllowed(f"must be {shortest} to {longest:,} characters, all printable.")
        return words

    return BeforeValidator(check)


def _check_names(table: Any) -> Any:
    for name in table if isinstance(table, dict) else ():
        if not 0 < len(name) <= 40 or printable(name) != name or name != name.strip():
            raise NotAllowed("needs a name of 1 to 40 printable characters.", name)
        if name == YOU:
            raise NotAllowed(f'needs another name: "{YOU}" is kept for playing yourself.', name)
    return table


named = BeforeValidator(_check_names)
Name = Annotated[str, text(1, 40)]
Caption = Annotated[str, text(0, 600)]
Probability = Annotated[float, number(0, 1)]
Step = Annotated[int, whole(0, MAX_STEPS)]


def require_one_each(values: Sized, count: int, thing: str, *path: str | int) -> None:
    if len(values) != count:
        raise NotAllowed(
            f"must have {count} entries, one for each {thing}, not {len(values)}.", *path
        )


def require_key(table: dict[str, Any], key: str) -> None:
    if key not in table:
        raise NotAllowed(missing(key, table), key)


def missing(key: str, table: Collection[str]) -> str:
    typos = difflib.get_close_matches(key, list(table), n=1)
    return "is missing." + "".join(f" Is {typo} a typo for it?" for typo in typos)


def require_among(value: str, options: Collection[str], *path: str | int) -> None:
    if value not in options:
        raise NotAllowed(f"must be one of {', '.join(options)}.{suggestion(value, options)}", *path)


def require_at_most(size: int, limit: int, product: str, *path: str | int) -> None:
    if size > limit:
        raise NotAllowed(f"makes {product} {size:,}; the limit is {limit:,}.", *path)


class Table(BaseModel):
    """A TOML table with a fixed set of keys."""

    model_config = ConfigDict(strict=True, frozen=True, defer_build=True, serialize_by_alias=True)
    OPEN: ClassVar[bool] = False  # whether it takes other keys too

    @classmethod
    def fields_by_key(cls) -> dict[str, FieldInfo]:
        """A key that Python keeps for itself, such as `lambda`, is the alias of its field."""
        return {field.alias or name: field for name, field in cls.model_fields.items()}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        known = cls.fields_by_key()
        for key in data if isinstance(data, dict) and not cls.OPEN else ():
            if key not in known:
                hint = suggestion(key, known)
                raise NotAllowed(f"is not a known key.{hint} Keys here: {', '.join(known)}.", key)
        return data


Assignment = Annotated[str, text(1, LONGEST_SETTING)]


class WhatIf(Table):
    """`KEY=VALUE` settings that were made together. `KEY=` takes a key away."""

    step: Step
    settings: Annotated[list[Assignment], entries(1, MAX_EDITS)]

    def __hash__(self) -> int:
        return hash((self.step, *self.settings))


class Look(Table):
    """What is on screen, apart from the step."""

    view: Name | None = None
    focus: Name | None = None
    evaluator: Name | None = None
    state: Annotated[int, whole(0, MAX_STEPS)] | None = None  # the one selected, by its number
    colour: Name | None = None  # what a map is coloured by
    beside: Name | None = None  # a contender, an evaluator or BEFORE, shown side by side
    hidden: bool = False  # whether the truth is


class Stop(Look):
    """One stop of a guided tour."""

    step: Step
    view: Name
    caption: Caption
    figures: bool = True  # whether a name in braces stands for a figure
    question: Caption = ""
    play: bool = False  # whether the run plays on to the next stop
    undo: Annotated[int, whole(0, MAX_EDITS)] = 0  # how many of the what-ifs so far it takes back
    what_if: Annotated[list[WhatIf], entries(0, MAX_EDITS)] = []

    @model_validator(mode="before")
    @classmethod
    def _read_short_what_ifs(cls, data: Any) -> Any:
        """A plain `KEY=VALUE` is made at the stop's own step."""
        if not isinstance(data, dict) or not isinstance(given := data.get("what_if"), str | list):
            return data
        listed = [given] if isinstance(given, str) else given
        short = {"step": data.get("step")}
        full = [short | {"settings": [each]} if isinstance(each, str) else each for each in listed]
        return data | {"what_if": full}


class BaseScenario(Table):
    VIEWS: ClassVar[tuple[str, ...]]
    # Top-level keys that may change in the middle of a run.
    EDITABLE: ClassVar[tuple[str, ...]]
    # Dotted keys that decide which other keys their table has; * stands for any name.
    KIND_KEYS: ClassVar[tuple[str, ...]]
    # The tables that list contenders and evaluators by name.
    ROSTERS: ClassVar[tuple[str, ...]]
    EVALUATOR_ROSTER: ClassVar[str] = ""  # the one of them that lists no contenders, if any

    format: Literal[1] = 1
    study: str
    title: Annotated[str, text(0, 120)] = ""
    description: Caption = ""
    seed: Annotated[int, whole(0, 2**63 - 1)] = Field(
        1, title="Seed", description="Another seed brings other customers."
    )
    runs: Annotated[int, whole(1, MAX_RUNS)]
    tour: Annotated[list[Stop], entries(0, 500)] = []
    # The run that the tour was written for, if not the first.
    tour_run: Annotated[int, whole(0, MAX_RUN_NUMBER)] | None = None

    @property
    @abstractmethod
    def total_steps(self) -> int:
        """The length of one run."""

    @property
    @abstractmethod
    def contenders(self) -> list[str]:
        """The names of the strategies or policies."""

    @abstractmethod
    def size_in_words(self) -> str:
        """Such as "5 prices, 5 strategies, 1,000 runs of 10,000 customers"."""

    @property
    def evaluator_names(self) -> list[str]:
        return []

    @property
    @abstractmethod
    def possible_markets(self) -> int:
        """How many `[uncertainty]` lists; 0 if the demand is taken as certain."""

    @abstractmethod
    def _in_market(self, market: int) -> Self: ...

    def market_of(self, run: int) -> int | None:
        """The number of the possible market that a run meets."""
        return run % self.possible_markets if self.possible_markets else None

    def of_run(self, run: int) -> Self:
        """The scenario as a run meets it, with no uncertainty left."""
        market = self.market_of(run)
        return self if market is None else self._in_market(market)

    def as_written(self) -> dict[str, Any]:
        """Only the keys that were given, so that defaults which depend on them follow a change.

        Default algorithms are written out, for a setting to reach into them.
        """
        tables = self.model_dump(include=self._rosters_to_write_out(), exclude_none=True)
        return tables | self.model_dump(exclude_unset=True, exclude_none=True)

    def _rosters_to_write_out(self) -> set[str]:
        return set(self.ROSTERS)

    def needed_for(self, contenders: list[str], evaluators: list[str]) -> dict[str, list[str]]:
        """By roster, all that a study must keep to measure these. Other rosters stay whole."""
        return dict.fromkeys(self.ROSTERS, contenders)

    def as_data(self) -> dict[str, Any]:
        """With every default written out, so that later defaults cannot change it."""
        return self.model_dump(exclude_none=True)

    @abstractmethod
    def fixtures(self) -> dict[str, object]:
        """What fixes the shape and meaning of a trace, by words that name it to a person."""

    @abstractmethod
    def knows_fact(self, name: str) -> bool:
        """Whether a caption may hold `{name}`."""

    @abstractmethod
    def check(self) -> None:
        """Raise NotAllowed if the study's keys do not fit together."""

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        self.check()
        for index, stop in enumerate(self.tour):
            if stop.what_if:  # the rest are checked against the scenario that it makes
                break
            self.check_stop(stop, "tour", index)
        return self

    def check_stop(self, stop: Stop, *path: str | int) -> None:
        if stop.step > self.total_steps:
            raise NotAllowed(f"must be at most {self.total_steps:,}, the last step.", *path, "step")
        require_among(stop.view, self.VIEWS, *path, "view")
        if stop.focus is not None:
            require_among(stop.focus, self.contenders, *path, "focus")
        if stop.evaluator is not None:
            if not self.evaluator_names:
                raise NotAllowed("belongs only in an airfare tour.", *path, "evaluator")
            require_among(stop.evaluator, self.evaluator_names, *path, "evaluator")
        if stop.beside is not None:
            others = [*self.contenders, *self.evaluator_names, BEFORE]
            require_among(stop.beside, others, *path, "beside")
        if stop.figures:
            self.check_figures(stop.caption, *path, "caption")

    def check_figures(self, caption: str, *path: str | int) -> None:
        for name in PLACEHOLDER.findall(caption):
            if not self.knows_fact(name):
                rule = f"holds {{{name}}}, which is not a figure of this run. {self.fact_help()}"
                raise NotAllowed(rule, *path)

    @abstractmethod
    def fact_help(self) -> str:
        """A sentence listing what captions may hold."""
