"""One run of a scenario: a pure function of the scenario, its number, edits and choices."""

import copy
import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import Annotated, ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np

from engine.arrays import Array
from engine.config.overrides import apply_settings, parse_setting
from engine.config.reading import checked
from engine.config.schema import (
    MAX_EDITS,
    MAX_RUN_NUMBER,
    YOU,
    Assignment,
    BaseScenario,
    Caption,
    Look,
    Step,
    Table,
    WhatIf,
    entries,
)
from engine.errors import InputError, StepError
from engine.storage.trace import Columns, Layout, as_stored, blank_columns

MAX_TRACE_BYTES = 4_000_000_000
MAX_MARKS = 10_000

S = TypeVar("S", bound=BaseScenario)


def run_number(run: object) -> int:
    """As a script gave it."""
    if not isinstance(run, int | np.integer) or not 0 <= run <= MAX_RUN_NUMBER:
        raise InputError(f"run = {run} must be a whole number from 0 to {MAX_RUN_NUMBER:,}.")
    return int(run)


class Edit(Table):
    """A `KEY=VALUE` setting that holds for the steps after `step`."""

    step: Step
    setting: Assignment

    @classmethod
    def parse(cls, written: str) -> Self:
        found = re.fullmatch(r"([0-9]{1,9}):(.*)", written, re.DOTALL)
        if not found:
            raise InputError(f"{written[:200]}: write it as STEP:KEY=VALUE, such as 500:batch=10.")
        return checked(cls, {"step": int(found[1]), "setting": found[2]}, "What if")

    def __str__(self) -> str:
        return f"{self.step}:{self.setting}"


class Mark(Look):
    """Without a view, it says nothing of what was on screen."""

    step: Step
    caption: Caption = ""
    figures: bool = False  # whether a name in braces stands for a figure
    what_ifs: Annotated[list[WhatIf], entries(0, MAX_EDITS)] = []  # those made before it


def edited(scenario: S, edit: Edit) -> S:
    """Raises InputError for an edit that a run cannot take without starting again."""
    key = parse_setting(edit.setting)[0][0]
    if key not in scenario.EDITABLE:
        allowed = ", ".join(scenario.EDITABLE)
        raise InputError(f"{key} cannot change in the middle of a run; these can: {allowed}.")
    data = apply_settings(scenario.as_data(), [edit.setting], scenario.KIND_KEYS)
    changed = checked(type(scenario), data, "What if")
    before, after = scenario.fixtures(), changed.fixtures()
    for what in before:
        if before[what] != after.get(what):
            raise InputError(f"In the middle of a run, {what} cannot change.")
    return changed


class Simulator(Protocol):
    """The moving parts behind a run's trace."""

    def advance(self, phase: int, steps: range, choice: int | None) -> None:
        """Fill these rows of every track. `choice` is the person's price or fare, if they play."""


def advance_all(parts: Iterable[Callable[[range], None]], steps: range) -> None:
    """If one of them fails, the others still go as far, to show what led up to it."""
    failure = None
    for advance in parts:
        try:
            if steps:
                advance(steps)
        except StepError as error:
            failure, steps = error, range(steps.start, error.step - 1)
    if failure:
        raise failure


class Run(ABC, Generic[S]):
    """A trace with a track for each strategy or policy, filled up to `length` steps."""

    # The column that holds each track's choice of price or fare.
    CHOICE: ClassVar[str]

    def __init__(
        self,
        scenario: S,
        number: int = 0,
        edits: Sequence[Edit] = (),
        *,
        interactive: bool = False,
        limit: int | None = None,
    ) -> None:
        self.scenario: S = scenario
        self.number = number
        self.edits = tuple(sorted(edits, key=lambda edit: edit.step))
        self.interactive = interactive
        self.names = [YOU] * interactive + scenario.contenders
        # Whole flights only, since Monte Carlo learns nothing from part of one.
        wanted = -(-(limit or scenario.total_steps) // self.stride) * self.stride
        self.steps: int = min(scenario.total_steps, wanted)
        self.length = 0
        self._simulated = 0  # by its own simulator
        self.recorded = False
        self.phases: list[S] = list(accumulate(self.edits, edited, initial=scenario))
        self._make_room({name: self.layout(name) for name in self.names})
        self._simulator: Simulator | None = None

    @abstractmethod
    def layout(self, name: str) -> Layout:
        """The columns of one track."""

    @abstractmethod
    def rows(self, steps: range) -> Iterator[dict[str, object]]:
        """The trace as flat records, step by step."""

    @abstractmethod
    def arrays(self, name: str) -> Columns:
        """A track as a script gets it, with an axis for steps."""

    @abstractmethod
    def _start(self) -> Simulator: ...

    @property
    def stride(self) -> int:
        """The steps in one long jump: a flight, or 100 customers."""
        return 100

    @property
    def size(self) -> int:
        """The bytes that the whole trace takes."""
        return sum(c.size(self.steps) for layout in self.layouts.values() for c in layout.values())

    def is_coherent(self) -> bool:
        """Whether columns that are each in range also fit together."""
        return True

    def phase(self, step: int) -> int:
        """How many edits were in force when `step` (from 1) was taken."""
        return bisect_right(self.edits, step - 1, key=lambda edit: edit.step)

    def scenario_at(self, step: int) -> S:
        return self.phases[self.phase(step)]

    def advance(self, count: int | None = None, choice: int | None = None) -> Self:
        """Simulate `count` more steps, or all that are left."""
        assert not self.recorded, "a recording goes on only through fork()"
        self._simulator = self._simulator or self._start()
        end: int = self.steps if count is None else min(self.steps, self.length + count)
        for stop in sorted({end, *(edit.step for edit in self.edits if edit.step < end)}):
            if stop > self._simulated:
                try:
                    self._simulator.advance(self.phase(stop), range(self._simulated, stop), choice)
                except StepError as error:
                    self.length = self._simulated = error.step - 1
                    raise
                self.length, self._simulated = max(self.length, stop), stop
        return self

    def play(self, choices: Sequence[int]) -> None:
        """Go on through those of a person's choices that it has not met yet."""
        for choice, repeats in groupby(choices[self.length :]):
            self.advance(len(list(repeats)), choice)

    def take_as_done(self, length: int) -> None:
        """Its columns have been filled that far from a twin. To go on, it repeats those steps."""
        self.length = max(self.length, length)

    def restore(self, stored: dict[str, Layout], length: int) -> None:
        """Become a recording of `length` steps, with room to read its `stored` columns into."""
        self._make_room({name: as_stored(self.layouts[name], stored[name]) for name in self.names})
        self.length, self.recorded = length, True
        for name, layout in self.layouts.items():
            for key in layout.keys() - stored[name].keys():
                self.column(name, key)[:] = np.nan if layout[key].may_be_missing else 0

    def snapshot(self) -> Self:
        """The run as it stands, whatever another thread goes on to add."""
        return copy.copy(self)

    def fork(self, edits: Sequence[Edit]) -> Self:
        """An empty run like this one but for its edits; `retrace` fills it."""
        return type(self)(self.scenario, self.number, edits, interactive=self.interactive)

    def retrace(self, original: Self, shared: int) -> None:
        """Repeat the person's choices in `original`, and check that `shared` steps match it."""
        if self.interactive:
            self.advance(0)
            self.play(original.column(YOU, self.CHOICE).tolist())
        else:
            self.advance(shared)
        for name in self.names:
            if not np.array_equal(self._outcomes(name, shared), original._outcomes(name, shared)):
                raise InputError(
                    f"This version's {name} does not repeat the recorded steps, so the recording "
                    "can be replayed but not changed."
                )

    @abstractmethod
    def _outcomes(self, name: str, steps: int) -> Array:
        """The whole numbers that say what happened in a track's first steps."""

    def column(self, name: str, column: str) -> Array:
        return self.tracks[name][column][: self.layouts[name][column].rows(self.length)]

    def _make_room(self, layouts: dict[str, Layout]) -> None:
        self.layouts = layouts
        if (size := self.size) > MAX_TRACE_BYTES:
            raise InputError(
                f"A trace of these {self.steps:,} steps would take {size / 1e9:.1f} GB and the "
                f"limit is {MAX_TRACE_BYTES / 1e9:g} GB, which is about "
                f"{self.steps * MAX_TRACE_BYTES // size:,} steps. pricelab run keeps no trace."
            )
        self.tracks = {name: blank_columns(layout, self.steps) for name, layout in layouts.items()}
