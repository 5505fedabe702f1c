import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from engine import recording
from engine.classroom import folder
from engine.classroom.game import Game, shortened
from engine.classroom.grading import Grading
from engine.classroom.standings import Entry, Standings
from engine.errors import InputError
from engine.experiment.run import Edit
from engine.recording import Player, Recording
from engine.scenario import load
from engine.studies import new_run
from tests.helpers import PROGRAM, summary_of

SETTINGS = ["runs=6", "steps=400"]
FAILING = {
    "raises.py": ("def s(shop):\n    return 1 / 0", "raises.py, line 2: ZeroDivisionError"),
    "exits.py": ("import sys\ndef s(shop): sys.exit()", "SystemExit"),
    "leaves.py": ("import os\nos._exit(3)", "exited with status 3"),
    "aborts.py": ("import os\nos.abort()", "crashed"),
    "loops.py": ("def s(shop):\n    while True: print('hello')", "time limit of 1 s"),
    "asks.py": ("def s(shop): return input()", "cannot read input"),
    "interrupts.py": ("raise KeyboardInterrupt", "KeyboardInterrupt"),
    "half.py": ("def s(shop", "SyntaxError"),
    "empty.py": ("", "is empty"),
    "huge.py": ("#" * 1_000_001, "larger than the limit"),
    "unlisted.py": ("def s(shop): return 31", "must return one of the prices"),
    "escapes.py": ("raise ValueError('\\x1b[2J')", "\\x1b[2J"),
    "junk.pricelab": ("PK", "damaged"),
}
WORKING = {
    "a/mine.py": "from _price import PRICE\ndef greedy(shop): return PRICE",
    "a/_price.py": "PRICE = 30",
    "b/mine.py": "from _price import PRICE\ndef greedy(shop): return PRICE",
    "b/_price.py": "PRICE = 60",
    "random.py": "def greedy(shop):\n    print('{}')\n    return 30",
    "learns.py": "def s(shop): return shop.means + 9 / (shop.pulls + 0.01)",
    "remembers.py": "seen = []\ndef s(shop):\n    seen.append(1)\n"
    "    return 30 if len(seen) > 400 else 60",
    "tampers.py": "import engine.bandit.market as m\n"
    "m.chances = lambda demand, listed, prices: [1.0] * len(prices)\ndef s(shop): return 60",
    "two.py": "def good(shop): return 30\ndef bad(shop): return 31",
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)


def game_of(*settings, steps=300, number=0, source="bandit", **player):
    game = Game(shortened(load(source, settings)), Player(name="Ada", **player), number)
    game.play(1, steps)
    return game.recording()


def graded(scenario, root, seconds=None):
    grading = Grading(scenario, root, seconds)
    grading.run(2)
    return list(grading.summary().rows())


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    root = tmp_path_factory.mktemp("class")
    write(root, WORKING | {name: text for name, (text, _) in FAILING.items()})
    forged, short = game_of(), shortened(load("bandit"))
    forged.run.tracks["you"]["revenue"][:] = 1e6
    forged.run.tracks["you"]["bought"][:] = 1
    edited = new_run(short, 0, [Edit.parse("5:batch=2")], interactive=True).advance(None, 1)
    games = {
        "honest": game_of(),
        "forged": forged,
        "looked": game_of(looked_at=0, attempt=2),
        "live": game_of()._replace(player=None),
        "seed": game_of("seed=2"),
        "market": game_of("demand.b=0.05"),
        "study": game_of(source="airfare"),
        "run": game_of(number=1),
        "early": game_of(steps=20),
        "edited": Recording(edited),
        "watched": Recording(new_run(short).advance()),
    }
    for name, game in games.items():
        recording.save(game, root / f"{name}.pricelab")
    found = graded(load("bandit", SETTINGS), root, seconds=1)
    return {row["file"] + f":{row['name']}" * (row["file"] == "two.py"): row for row in found}


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        *((file, reason) for file, (_, reason) in FAILING.items()),
        ("two.py:bad", "must return one of the prices"),
        ("seed.pricelab", "seed 2, not 1"),
        ("market.pricelab", "differs in demand"),
        ("study.pricelab", "airfare study"),
        ("run.pricelab", "run 1"),
        ("early.pricelab", "stops at step 20 of 300"),
        ("edited.pricelab", "what-ifs"),
        ("watched.pricelab", "nobody played"),
    ],
)
def test_a_failure_has_its_reason(rows, file, reason):
    assert reason in rows[file]["error"]
    assert rows[file]["score"] is rows[file]["rank"] is None


def test_a_score_is_the_mean_revenue_that_a_study_finds(rows):
    Path("mine.py").write_text(WORKING["learns.py"])
    fixed = [f'strategies.p{price}={{kind="fixed", price={price}}}' for price in (30, 60)]
    summary = summary_of(load("bandit", [*SETTINGS, *fixed], [Path("mine.py")]))
    twins = {
        "s": ["learns.py"],
        "p30": ["a/mine.py", "random.py", "two.py:good"],
        "p60": ["b/mine.py", "remembers.py", "tampers.py"],
    }
    for name, files in twins.items():
        revenues = summary.strategies[name].revenue
        interval = stats.t.interval(0.95, 5, revenues.mean(), stats.sem(revenues))
        for row in map(rows.get, files):
            assert row["score"] == pytest.approx(revenues.mean())
            assert (row["low"], row["high"]) == pytest.approx(interval)
    assert [rows[file]["rank"] for file in (*twins["p30"], *twins["p60"])] == [1, 1, 1, 5, 5, 5]


def test_a_game_is_scored_from_its_choices_beside_the_plugins(rows):
    revenue = game_of().run.standing("you", 300).revenue
    games = [rows[f"{name}.pricelab"] for name in ("honest", "forged", "looked", "live")]
    assert [row["score"] for row in games] == pytest.approx([revenue] * 4)
    assert {row["rank"] for row in games} == {rows["random.py"]["game_rank"]}
    assert [row["looked"] for row in games] == [False, False, True, None]
    assert games[2]["note"] == "looked at the truth at step 0; attempt 2 on these customers"
    assert "may have seen the truth" in games[3]["note"]


def test_airfare_policies_and_learners_meet_the_flights_of_a_study(tmp_path):
    files = {
        "rule.py": "def flat(flight): return 8 if flight.booked > 380 else 0",
        "dated.py": "def dated(flight): return flight.adjustments[flight.number % 10]",
        "learner.py": "class Last:\n    fare = 0\n    def choose(self, flight): return self.fare\n"
        "    def learn(self, flight, fare, reward, after): self.fare = 3 * (after.sold > 60)",
    }
    write(tmp_path, files)
    settings = ["runs=3", "episodes=12"]
    found = graded(load("airfare-overbooking", settings), tmp_path)
    assert [row["error"] for row in found] == [None] * 3
    for row in found:
        scenario = load("airfare-overbooking", settings, [Path(row["file"])])
        runs = [new_run(scenario, number).advance() for number in range(3)]
        assert row["score"] == pytest.approx(
            np.mean([r.flight_revenues(row["name"], 48) for r in runs])
        )


def test_ties_are_judged_on_paired_runs():
    shared, noise = np.arange(0.0, 800, 100), np.array([5.0, -5] * 4)
    samples = [shared + 10, shared + 9 + noise, shared + 8, shared + 8]
    entries = [Entry(f"{n}.py", "s", False, sample) for n, sample in enumerate(samples)]
    scenario = load("bandit")
    assert [place.rank for place in Standings(scenario, scenario, entries).study] == [1, 1, 3, 3]


def test_helpers_are_not_graded_but_renew_those_beside_them(tmp_path):
    write(tmp_path, dict.fromkeys(["one.py", "two.py", "_lib/a.py", "b/own.py", "b/_c.py"], ""))
    before = folder.handed_in(tmp_path)
    write(tmp_path, {"_lib/a.py": "changed"})
    after = folder.handed_in(tmp_path)
    assert {file: before[file] != after[file] for file in after} == {
        "one.py": True,
        "two.py": True,
        "b/own.py": False,
    }


def test_too_many_files_are_refused(tmp_path):
    write(tmp_path, {f"{number}.py": "" for number in range(folder.MOST_FILES + 1)})
    with pytest.raises(InputError, match="the limit is 500"):
        folder.handed_in(tmp_path)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(ending):
    sleeper = (
        "import os, subprocess, time\nchild = subprocess.Popen(['sleep', '90'])\n"
        "open('draft', 'w').write(f'{os.getppid()} {os.getpid()} {child.pid}')\n"
        "os.rename('draft', 'pids')\ntime.sleep(90)"
    )
    write(Path(), {"class/a.py": "def s(shop): return 30", "class/b.py": sleeper})
    options = ["--workers=1", "--set=runs=2", "--format=json"]
    command = [*PROGRAM, "grade", "bandit", "class", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as grader:
        wait_for(Path("pids").exists)
        os.kill(grader.pid, ending)
        printed = grader.stdout.read()
    wait_for(lambda: not any(map(is_running, Path("pids").read_text().split())))
    if ending == signal.SIGINT:
        assert json.loads(printed)["partial"] == "1 of 2 files"
