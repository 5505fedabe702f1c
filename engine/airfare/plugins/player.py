"""One run's copy of a user's code, with its random numbers and the step that it has reached."""

import inspect
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any, Self

from engine.airfare.loop import Flight
from engine.config.plugins import Code, PluginTable, placed
from engine.config.retuning import retuned
from engine.errors import StepError


class Player:
    """`with player as own` gives the function or the instance, and places any error of theirs."""

    code: Code
    random: Random

    def __init__(self) -> None:
        self.step = 0
        self.table: PluginTable | None = None
        self._own: Any = None

    def take_up(self, table: PluginTable, replay: Callable[[Any], None]) -> None:
        """At the start, and after a what-if. `replay` tells a new instance what has happened."""
        earlier, self.table, self.code = self.table, table, table.code()
        with self as own:
            if not inspect.isclass(self.code):
                self._own = partial(self.code, **table.settings)
            elif not earlier:
                self._own = self.code(**table.settings)
            elif earlier.settings != table.settings:
                self._own = retuned(own, earlier.settings, table.settings, replay)

    def at(self, flight: Flight) -> Self:
        if not self.step:
            self.random = Random(int(flight.key))
        self.step = flight.number * flight.segments + flight.segment + 1
        return self

    def __enter__(self) -> Any:
        return self._own

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception | SystemExit):
            step = max(self.step, 1)
            raise StepError(step, placed(error, self.code, f"step {step:,}")) from error
