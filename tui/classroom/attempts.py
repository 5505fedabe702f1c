"""How far each player has got with each game here, so that a second go is known for one."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from engine.classroom.game import Game, market_keys


def note_progress(game: Game) -> None:
    with suppress(OSError):  # a game goes on with no home folder
        path = _path(game)
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.write_text(_progress(game))  # at every key, so with no wait for the disk


def count_attempt(game: Game) -> None:
    """It is a new one unless the game goes on from just where it was last left."""
    with suppress(OSError, ValueError):
        if (last := _path(game).read_text()) != _progress(game):
            attempt = max(game.player.attempt, int(last.partition(" ")[0])) + 1
            game.player = game.player.model_copy(update={"attempt": attempt})


def _progress(game: Game) -> str:
    return f"{game.player.attempt} {game.step} {game.player.looked_at}"


def _path(game: Game) -> Path:
    identity = json.dumps([game.player.name, game.number, market_keys(game.scenario)])
    return user_state_path("pricelab") / "games" / hashlib.sha256(identity.encode()).hexdigest()
