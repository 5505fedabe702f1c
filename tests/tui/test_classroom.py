import csv
import os
import random
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from engine import recording
from engine.classroom import grading
from engine.classroom.workers import Workers
from engine.scenario import load
from tests.helpers import plain_text, random_airfare, random_bandit
from tests.tui.driving import Person, opened
from tui.app import PricelabApp
from tui.classroom.debrief import drawn
from tui.classroom.leaderboard import Leaderboard
from tui.classroom.playing import Playing
from tui.classroom.starting import new_game
from tui.live import rescue
from tui.screens.opening import file_view
from tui.source import Source
from tui.studies import presentation_of


@asynccontextmanager
async def showing(first, size=(80, 24)):
    app = PricelabApp(first)
    async with app.run_test(size=size) as pilot:
        person = Person(app, pilot)
        await person.settle()
        yield person


def game(name, *settings, player="Ada", size=(80, 24)):
    return showing(lambda: Playing(Source(name), new_game(load(name, settings), player)), size)


@pytest.mark.parametrize(
    ("name", "truths", "keys"),
    [
        # The same outcomes at the first price, and nothing else alike.
        (
            "bandit",
            [
                f'demand={{curve="table", probabilities=[0.5{rest}]}}'
                for rest in (", 0.4, 0.3, 0.2, 0.1", ", 0, 1, 1, 0")
            ],
            ["enter"],
        ),
        ("airfare", ["demand.mean_per_percent=-2", "demand.mean_per_percent=-1"], ["enter"] * 4),
    ],
)
async def test_two_truths_look_the_same_until_the_player_asks(name, truths, keys):
    seen = []
    for number, truth in enumerate(truths):
        async with game(name, truth, f'description="{number}"') as person:
            others = ["down", "?", "escape", ":", "escape", "s", "escape", "i", "t"]
            seen.append([await person.press(key) for key in [*keys, *others, "y"]])
        for note in Path("state/pricelab/games").iterdir():
            note.unlink()
    assert seen[0][:-1] == seen[1][:-1]
    assert seen[0][-1] != seen[1][-1]


async def test_a_game_is_played_debriefed_saved_and_graded(cli):
    async with game("airfare", "episodes=2", player="=Ada [b]") as person:
        assert "Flight 1: 60 days to go" in person.words
        await person.press("enter", "t", "y", "down", "right_square_bracket")
        words = await person.press("right_square_bracket")
        debrief = person.app.screen.debrief
        assert f"of 3, with ${debrief.yours.revenue:,.2f}" in words
        assert f"−${debrief.mistakes[0].cost:.2f} Flight" in words
        assert "are not saved" in await person.press("q")
        assert "Saved Ada-b.pricelab" in await person.press("s", "enter")
    saved = Path("Ada-b.pricelab")
    async with showing(
        lambda: file_view(Source(str(saved)), recording.load(saved), paused=True)
    ) as person:
        assert person.session.draft().recording().player.name == "=Ada [b]"
    status, out, _ = cli("grade airfare . --set episodes=2 --format csv")
    [row] = csv.DictReader(out.splitlines())
    assert (status, row["name"], row["note"]) == (0, "'=Ada [b]", "looked at the truth at step 1")
    assert float(row["score"]) == pytest.approx(debrief.yours.revenue / 2)


async def test_meeting_the_same_customers_again_is_recorded():
    async with game("bandit") as person:
        assert "attempt" not in await person.press("enter")
        assert "attempt 2" in await person.press("r", "y", "enter")
        assert "attempt" not in await person.press("R", "y")
    async with game("bandit") as person:
        assert "attempt 3" in person.words


async def test_a_dropped_game_goes_on_blind(cli):
    async with game("bandit") as person:
        await person.press("enter", "enter")
        person.app.rescue()
    [kept] = rescue.waiting()
    assert "give the truth away" in cli("trace", kept).err
    assert "give the truth away" in cli("export", kept, "game.html").err
    async with showing(lambda: file_view(Source(str(kept)), recording.load(kept))) as person:
        assert "PLAYING turn 3 of 30 step 20 Ada" in person.words
        assert "attempt" not in person.words


async def test_late_answers_are_kept_back_and_selling_out_ends_the_game():
    always = 'demand={curve="table", probabilities=[1, 1, 1, 1, 1]}'
    async with game("bandit", "steps=300", "delay=15", "stock=25", always) as person:
        words = await person.press("enter")
        assert "revenue 0 No answers have come yet. 15 units left" in words
        assert "revenue 100 Earlier answers are in. At 20, 5 of 5" in await person.press("enter")
        assert "with 500: 33.3% of the optimum" in await person.press("enter")


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUZZ_ROUNDS", "2"))))
@pytest.mark.parametrize("make", [random_bandit, lambda seed: random_airfare(seed, ())])
def test_any_game_can_be_drawn_to_its_end(make, seed):
    played, rng = new_game(make(seed), "a"), random.Random(seed)
    view = presentation_of(played.scenario).game(played.scenario)
    while not played.over:
        width, height = rng.choice([(57, 12), (77, 18), (117, 34)])
        pick, before = rng.randrange(len(played.rules.options(played.scenario))), played.heard
        board = view.board(played, pick, width, height, revealed=rng.random() < 0.5)
        assert len(board) <= height
        assert "▶" in plain_text(board)
        assert view.prompt(played).endswith("?")
        played.play(pick, rng.choice([1, 7]) * played.turn)
        assert played.over or "nan" not in view.outcome(played, range(before, played.heard))
    assert "nan" not in plain_text(drawn(played.debrief(), played, view, 57, 16))


async def test_the_home_screen_starts_a_game_under_the_login(monkeypatch):
    monkeypatch.setenv("LOGNAME", "grace")
    async with opened() as person:
        assert "g game" in person.words
        assert "grace plays" in await person.press("g")


async def test_the_leaderboard_grades_only_what_is_new_or_changed(monkeypatch):
    monkeypatch.setattr(grading, "POLL_SECONDS", 0.03)
    asked, answers = [], Workers.answers
    monkeypatch.setattr(Workers, "answers", lambda w, p: asked.append(p.name) or answers(w, p))
    watch = grading.Watch(load("bandit", ["runs=4", "steps=300"]), Path())
    async with showing(lambda: Leaderboard("bandit", watch, 1)) as person:
        assert "Nobody is on the board" in person.words
        Path("ada.py").write_text("def s(shop): return 60")
        Path("bo.py").write_text("def s(sh")
        await person.until(lambda: "1st ada" in person.words and "SyntaxError" in person.words)
        Path("bo.py").write_text(
            "import os\nopen('pid', 'w').write(str(os.getppid()))\ndef s(shop): return 30"
        )
        await person.until(lambda: "1st bo" in person.words and "2nd ada" in person.words)
        assert "± 95%" in await person.press("i")
        Path("ada.py").unlink()
        await person.press("escape")
        await person.until(lambda: "ada" not in person.words)
    assert sorted(asked) == ["ada.py", "bo.py", "bo.py"]
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


def test_the_help_says_that_grading_runs_code(cli):
    assert "Runs the files' code" in cli("grade --help").out


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("grade bandit nowhere", "Cannot read the folder nowhere"),
        ("grade bandit .", "holds no plugins"),
        ("grade bandit . --set runs=5000", "the limit is 20,000,000"),
        ("game bandit --name=", "name"),
    ],
)
def test_bad_input_names_its_cause(cli, command, cause):
    status, _, message = cli(command)
    assert status == 2
    assert cause in message
