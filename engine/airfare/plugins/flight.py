"""What users' code is shown of a flight, and what it may answer."""

import math
from bisect import bisect_right
from random import Random
from typing import Any, NamedTuple, Self

import numpy as np

from engine.airfare.learning.explanation import State
from engine.airfare.schema import MarketScenario
from engine.config.plugins import Code, home_of
from engine.errors import InputError

Chances = dict[int, float]  # by action


class FlightSetup(NamedTuple):
    """What is the same for every flight. It says nothing of demand."""

    adjustments: tuple[float, ...]
    base_fare: float
    capacity: int
    limit: int
    days_before: tuple[int, ...]
    bands: tuple[int, ...]
    discount: float
    flights: int

    @classmethod
    def of(cls, scenario: MarketScenario, bands: list[int]) -> Self:
        return cls(
            tuple(int(each) if each.is_integer() else each for each in scenario.adjustments),
            scenario.base_fare,
            scenario.capacity,
            scenario.booking_limit,
            tuple(scenario.days_before),
            tuple(bands),
            scenario.discount,
            scenario.episodes,
        )


class Flight:
    """A flight as a segment begins. It does not change, so it may be kept."""

    sold: int  # in the segment just ended; only the flight that `learn` gets as `after` has it

    def __init__(
        self, setup: FlightSetup, segment: int, booked: int, random: Random, number: int
    ) -> None:
        self.segment, self.booked, self.random, self._number = segment, booked, random, number
        self.adjustments, self.base_fare, self.capacity, self.limit = setup[:4]
        self.segments, self.discount, self._setup = len(setup.days_before), setup.discount, setup

    @property
    def number(self) -> int:
        """From 1."""
        return self._number

    @property
    def flights(self) -> int:
        return self._setup.flights

    @property
    def seats_left(self) -> int:
        """How many more it may book."""
        return self.limit - self.booked

    @property
    def departed(self) -> bool:
        return self.segment == self.segments

    @property
    def days_left(self) -> int:
        return 0 if self.departed else self._setup.days_before[self.segment]

    @property
    def state(self) -> State:
        return self.segment, max(bisect_right(self._setup.bands, self.booked) - 1, 0)

    def __repr__(self) -> str:
        return f"segment {self.segment}, {self.booked:,} booked"


class Answers:
    """Reads what one function answers: an adjustment, a value for each, or chances of some."""

    def __init__(self, setup: FlightSetup, function: Code) -> None:
        self._function = function
        self._action_of: dict[Any, int] = {each: at for at, each in enumerate(setup.adjustments)}

    def chances(self, answer: Any, flight: Flight) -> Chances:
        try:
            if isinstance(answer, dict):
                return self._mix(answer)
            if values := self.values(answer):
                return {values.index(max(values)): 1.0}
            return {self._action(answer): 1.0}
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        listed = ", ".join(f"{each:g}" for each in self._action_of)
        raise InputError(
            f"{home_of(self._function)}: {self._function.__name__} returned {answer!r:.60} at "
            f"{flight}. It must return one of the adjustments ({listed:.200}), a list with a value "
            "for each, or a dict of adjustments and chances that add up to 1."
        )

    def values(self, answer: Any) -> list[float]:
        """Empty, unless it is a number for each adjustment."""
        listed = isinstance(answer, list | tuple | np.ndarray) and np.ndim(answer) == 1
        if not listed or len(answer) != len(self._action_of):
            return []
        values = [float(each) for each in answer]
        return [] if any(map(math.isnan, values)) else values

    def _action(self, adjustment: Any) -> int:
        if isinstance(adjustment, bool | np.bool | str | bytes):
            raise TypeError
        # In single precision 12.3 is another number, though it prints the same.
        single = isinstance(adjustment, np.float32)
        return self._action_of[float(str(adjustment) if single else adjustment)]

    def _mix(self, answer: dict[Any, Any]) -> Chances:
        mix = {self._action(each): float(chance) for each, chance in answer.items()}
        total = sum(mix.values())
        if not (min(mix.values()) >= 0 and abs(total - 1) <= 0.002):  # 0.333 may be a third
            raise ValueError
        return {action: chance / total for action, chance in mix.items()}
