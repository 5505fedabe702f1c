"""Saved games and marked recordings, altered at random. FUZZ_ROUNDS=2000 makes a long search."""

import json
import re
import zipfile
from pathlib import Path

import pytest

from engine import recording
from engine.classroom.game import Game, is_unfinished_game, without_rivals
from engine.classroom.submission import Runner
from engine.experiment.run import Mark
from engine.scenario import load
from tests.engine.test_fuzzed_readers import FEW_ROUNDS, JSON, outcomes, places
from tests.helpers import only, run_of
from tui.classroom.starting import new_game
from tui.live.export import FORMS, pieces
from tui.source import Source

FILE = Path("f.pricelab")
WORDS = ["race", "values", "seats", "true", "you", "td", "standard", "{step} {x.y}", "\x1b[2J"]
SCENARIOS = {"bandit": ["steps=30", "stock=9", only("greedy")], "airfare": ["episodes=2"]}


def alterations(saved, *parts):
    """A function that writes it to FILE with one value of its header changed, often in `parts`."""
    recording.save(saved, FILE)
    with zipfile.ZipFile(FILE) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def write(rng):
        header = json.loads(members["pricelab.json"])
        container, key = rng.choice([*places(rng.choice([header, *map(header.get, parts)]))])
        container[key] = rng.choice(JSON + WORDS)
        with zipfile.ZipFile(FILE, "w") as archive:
            for name, content in (members | {"pricelab.json": json.dumps(header)}).items():
                archive.writestr(name, content)

    return write


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_game_is_graded_and_resumed_or_refused(name):
    game = new_game(load(name, SCENARIOS[name]), "Ada")
    game.play(1, 4)
    write, alone = alterations(game.recording(), "player"), without_rivals(game.scenario)

    def attempt(rng):
        write(rng)
        [answer] = Runner(alone, alone).answers(FILE)
        assert answer.error
        assert not re.match(r"\w+Error", answer.error)
        if is_unfinished_game(opened := recording.load(FILE)):
            resumed = Game.resumed(opened)
            assert resumed.choices == [1] * 4
            resumed.play(0)

    assert 0 < outcomes(attempt, FEW_ROUNDS) < FEW_ROUNDS


@pytest.mark.parametrize("name", SCENARIOS)
def test_marks_are_exported_or_refused(name):
    run = run_of(name, "runs=2", *SCENARIOS[name])
    look = {"view": "race", "focus": run.names[0], "state": 1, "beside": run.names[-1]}
    marks = [Mark(step=n, caption="At {step}", figures=True, **look) for n in (2, 5)]
    write = alterations(recording.Recording(run, marks), "marks", "marks", "marks")

    def attempt(rng):
        write(rng)
        form = rng.choice([*FORMS])
        assert "".join(pieces(Source(str(FILE)), recording.load(FILE), form, 60, 18))

    assert 0 < outcomes(attempt, FEW_ROUNDS) < FEW_ROUNDS
