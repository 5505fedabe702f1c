"""A function of the state as a table of chances, which can then be scored exactly."""

from collections.abc import Mapping
from functools import partial
from random import Random

import numpy as np

from engine.airfare.plugins.dice import Dice
from engine.airfare.plugins.flight import Answers, Chances, Flight, FlightSetup
from engine.airfare.plugins.memory import memory_of
from engine.arrays import Floats
from engine.config.plugins import Code, Unsuited, home_of, placed

ASKED_AGAIN = 2_000  # states
WATCHED_CALLS = 40  # after each of these its memory is looked at, which is slow if that is large


class _AnyFlight(Flight):
    """Stands for every flight in its state."""

    dated = False

    @property
    def number(self) -> int:
        self.dated = True
        return 1


class Tabulator:
    def __init__(self, function: Code, settings: Mapping[str, object], setup: FlightSetup) -> None:
        self._function, self._setup = function, setup
        self._call, self._answers = partial(function, **settings), Answers(setup, function)
        self._dice = Dice(most_ways=50 + 4 * len(setup.adjustments))
        self._memory: list[object] = []
        self._calls_to_watch = 0

    def table(self, fewest: int, asked_again: int = ASKED_AGAIN, *, learns: bool = False) -> Floats:
        """[segment, seats booked, action]. Counts below `fewest` cannot occur, and take its fares.

        Raises Unsuited if the answers depend on more than the state and `flight.random`. Only the
        answers can show that if it `learns`, since its memory is then meant to change.
        """
        setup, segments = self._setup, len(self._setup.days_before)
        states = [(s, booked) for s in range(segments) for booked in range(fewest, setup.limit + 1)]
        found = {state: self._chances(*state) for state in states}

        # By now a cache is full, so any further change to its memory is something remembered.
        if not learns:
            self._memory, self._calls_to_watch = memory_of(self._function), WATCHED_CALLS
        shuffled = Random(0).sample(states, min(asked_again, len(states)))
        opening = [
            (segment % segments, booked) for _, booked in shuffled[:3] for segment in (0, -1)
        ]
        if any(self._chances(*state) != found[state] for state in opening + shuffled):
            raise self._unsuited("gives different answers in the same state")
        if not learns:
            self._require_same_memory()

        table = np.zeros((segments, setup.limit + 1, len(setup.adjustments)))
        for (segment, booked), chances in found.items():
            for action, chance in chances.items():
                table[segment, booked, action] = chance
        table[:, :fewest] = table[:, fewest, np.newaxis]
        return table

    def _chances(self, segment: int, booked: int) -> Chances:
        flight, total = _AnyFlight(self._setup, segment, booked, self._dice, 1), Chances()
        for chances, weight in self._dice.ways(partial(self._ask, flight)):
            for action, chance in chances.items():
                total[action] = total.get(action, 0) + weight * chance
        return total

    def _ask(self, flight: _AnyFlight) -> Chances:
        try:
            chances = self._answers.chances(self._call(flight), flight)
        except (Exception, SystemExit) as error:
            fault = placed(error, self._function, f"at {flight}")
            if self._dice.way:  # if the fault is its own, simulating it will show that
                raise self._unsuited(f"fails when its draws are followed ({fault})") from error
            raise fault from error
        if flight.dated:
            raise self._unsuited("reads flight.number")
        if self._calls_to_watch:
            self._calls_to_watch -= 1
            self._require_same_memory()
        return chances

    def _require_same_memory(self) -> None:
        if memory_of(self._function) != self._memory:
            raise self._unsuited("has memory, or draws from something other than flight.random")

    def _unsuited(self, why: str) -> Unsuited:
        name = self._function.__name__
        return Unsuited(f"{home_of(self._function)}: {name} cannot be scored exactly: it {why}.")
