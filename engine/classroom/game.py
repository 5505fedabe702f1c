"""A short game. It is a pure function of its scenario, its run's number and the choices made."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import numpy as np

from engine.arrays import Floats
from engine.classroom.debrief import Debrief
from engine.config.reading import checked
from engine.config.schema import YOU, BaseScenario
from engine.errors import InputError
from engine.experiment.run import Run, S
from engine.jit.compiling import without_compiling
from engine.recording import Player, Recording
from engine.studies import definition_of, new_run

# Besides the rosters, the keys that change neither the customers nor the choices open to anyone.
NOT_OF_THE_MARKET = ("title", "description", "runs", "tour", "tour_run", "names", "bands")


def changed(scenario: S, keys: Mapping[str, object], without: Sequence[str] = ()) -> S:
    """With no tour, whose stops would no longer fit."""
    data = {k: v for k, v in scenario.as_written().items() if k not in without}
    return checked(type(scenario), {**data, **keys, "tour": []}, "The game")


def shortened(scenario: S) -> S:
    return changed(scenario, definition_of(scenario).game.shortened(scenario))


def without_rivals(scenario: S) -> S:
    return changed(scenario, definition_of(scenario).game.STAND_INS, scenario.ROSTERS)


def market_keys(scenario: BaseScenario) -> dict[str, object]:
    """Equal for two scenarios whose runs meet the same customers."""
    return scenario.model_dump(exclude={*NOT_OF_THE_MARKET, *scenario.ROSTERS})


class Game:
    """The rivals play only once it is over, so that a turn is instant and they give no hints."""

    def __init__(self, scenario: BaseScenario, player: Player, number: int = 0) -> None:
        """`scenario` is already short."""
        self.scenario, self.player, self.number = scenario, player, number
        self.rules = definition_of(scenario).game
        self.turn = self.rules.turn(scenario)
        self._quickly: Callable[[], AbstractContextManager[None]] = (
            without_compiling if self.rules.is_small(scenario) else nullcontext
        )
        alone = without_rivals(scenario)
        self.run: Run[Any] = new_run(alone, number, interactive=True)
        with self._quickly():
            # A whole run, only to see each customer's segment or flight's opening bookings.
            self.arrivals: Run[Any] = new_run(alone, number, interactive=True).advance(None, 0)

    @classmethod
    def resumed(cls, recording: Recording) -> Self:
        assert recording.player
        run = recording.run
        game = cls(run.scenario, recording.player, run.number)
        game._repeat(run.column(YOU, run.CHOICE).tolist(), game.run)
        return game

    @property
    def step(self) -> int:
        return self.run.length

    @property
    def over(self) -> bool:
        return self.step == self.run.steps

    @property
    def heard(self) -> int:
        """The steps whose outcomes have reached the player."""
        return self.step if self.over else max(0, self.step - self.rules.delay(self.scenario))

    @property
    def earned(self) -> Floats:
        """[step]: the revenue that they have heard of, from step 0."""
        return np.append(0, self.run.arrays(YOU)["reward"][: self.heard].cumsum())

    @property
    def choices(self) -> list[int]:
        choices: list[int] = self.run.column(YOU, self.run.CHOICE).tolist()
        return choices

    def play(self, option: int, steps: int | None = None) -> None:
        """For one turn, unless `steps` says how long."""
        with self._quickly():
            self.run.advance(steps or self.turn, option)
            if self.rules.is_settled(self.run):
                self.run.advance(None, option)

    def look(self) -> None:
        """Note that the player has seen the truth."""
        if self.player.looked_at is None and not self.over:
            self.player = self.player.model_copy(update={"looked_at": self.step})

    def recording(self) -> Recording:
        """With the scenario's algorithms, on the same customers."""
        player = self.player  # as it is now, since the screen goes on meanwhile
        run = new_run(self.scenario, self.number, interactive=True)
        self._repeat(self.choices, run)
        return Recording(run, cursor=run.length, player=player)

    def debrief(self) -> Debrief:
        with self._quickly():
            return Debrief.of(self.recording().run)

    def _repeat(self, choices: list[int], run: Run[Any]) -> None:
        with self._quickly():
            run.play(choices)


def is_unfinished_game(recording: Recording) -> bool:
    run, altered = recording.run, recording.what_ifs or recording.run.edits
    return bool(recording.player) and run.interactive and not altered and run.length < run.steps


def unless_blind(recording: Recording) -> Recording:
    """For commands that would show the truth."""
    if is_unfinished_game(recording):
        raise InputError(
            "That game is not over, and this would give the truth away. pricelab replay goes on."
        )
    return recording
