"""From a scenario to a new game."""

import getpass
from contextlib import suppress

from engine.classroom.game import Game, shortened
from engine.config.reading import checked
from engine.config.schema import BaseScenario
from engine.recording import Player


def new_game(scenario: BaseScenario, name: str | None = None) -> Game:
    player = checked(Player, {"name": _login() if name is None else name}, "The player's")
    return Game(shortened(scenario), player)


def _login() -> str:
    with suppress(OSError, KeyError):  # a container's user may have no name
        return getpass.getuser()[:40]
    return "player"
