"""What makes a live view quick to start and small: what it imports, and where it simulates."""

import json
import pickle
import subprocess
import sys
import time
from collections import deque

import numpy as np
import pytest

from engine.experiment.run import Edit
from engine.recording import Recording
from engine.scenario import load
from engine.studies import moments_of, new_run
from scenarios import BUNDLED
from tests.helpers import ROOT, random_airfare, random_bandit, random_overbooking, same_tracks
from tui.live import simulation, worker
from tui.live.feed import Feed
from tui.live.session import Session
from tui.source import Source

FIRST_FRAMES = """
import json, sys
from engine.jit.compiling import without_compiling
from engine.recording import Recording
from engine.scenario import load
from engine.studies import new_run
from tui.classroom.starting import new_game
from tui.scene import Scene
from tui.screens.opening import live_view
from tui.source import Source
from tui.studies import presentation_of

found = {}
for name in sys.argv[1:]:
    view = live_view(Source(name), Recording(new_run(load(name))), speed=30)
    view.session.get_going()
    view.session.versions.feed._ready.wait()
    view.call_after_refresh = lambda _: None
    text = "".join(part.text for row in view._draw(120, 39) for part in row)
    slow = [each for each in ("numba", "scipy", "plotext") if each in sys.modules]
    found[name] = [*slow, *["placeholder"] * ("Getting ready" in text)]
for name in ("airfare", "bandit"):
    run = new_run(load(name))
    with without_compiling(60):
        run.advance(60)
    scene = Scene(run, 60, run.names[0], *run.scenario.evaluator_names[:1] or [""])
    for draw in presentation_of(run.scenario).views.values():
        draw(scene, 120, 35)
    found[name] += [each for each in ("numba", "scipy") if each in sys.modules]
for name in ("airfare", "bandit", "bandit-stock"):
    new_game(load(name)).play(0)
    found[name] += ["numba in a game"] * ("numba" in sys.modules)
print(json.dumps(found))
"""


def test_a_first_frame_shows_the_run_and_no_view_waits_for_a_slow_import():
    command = [sys.executable, "-c", FIRST_FRAMES, *BUNDLED]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    assert json.loads(printed) == {name: [] for name in BUNDLED}


def settled(feed, cursor=0):
    feed.follow(cursor, feed.run.names[0])
    while feed.busy:
        time.sleep(0.005)
    assert not feed.crash
    return feed.run


@pytest.fixture
def no_compiler(monkeypatch):
    """As in a process that has loaded no compiler and no plugin."""
    monkeypatch.setattr(simulation, "any_file_run", lambda: False)
    monkeypatch.setattr(simulation, "is_compiler_loaded", lambda: False)
    monkeypatch.setattr(simulation, "HEAD_START_SECONDS", 1e-9)
    monkeypatch.setattr(simulation, "PLAIN_SECONDS", 0)


@pytest.mark.usefixtures("no_compiler")
def test_a_worker_hands_over_part_of_a_run_but_saving_and_jumping_reach_its_end(
    monkeypatch, tmp_path
):
    # Neither what it prints as it starts, nor a file in the current folder, gets in its way.
    (tmp_path / "sitecustomize.py").write_text("print('Welcome', flush=True)")
    (here := tmp_path / "here").mkdir()
    (here / "numba.py").write_text("raise SystemExit")
    scenario = load("airfare-methods")
    whole = new_run(scenario).advance()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each])
    monkeypatch.chdir(here)
    session = Session(Source("airfare-methods"), Recording(new_run(scenario)))
    assert same_tracks(session.draft().recording().run, whole)  # before the worker has answered
    run = settled(feed := session.versions.feed)
    assert run._simulated < 100
    share = simulation.WORKER_BYTES_AHEAD / run.size
    assert run.length / run.steps == pytest.approx(share, rel=0.01)
    assert [*map(feed.moments, run.names)] == [moments_of(whole, name) for name in run.names]
    assert same_tracks(session.draft().recording().run, whole)
    assert same_tracks(settled(feed, run.steps), whole)
    session.close()


@pytest.mark.parametrize("program", ["/bin/false", "/no/such/python"])
@pytest.mark.usefixtures("no_compiler")
def test_a_view_does_without_a_worker_that_fails(monkeypatch, program):
    monkeypatch.setattr(sys, "executable", program)
    scenario = load("bandit")
    feed = Feed(new_run(scenario), [], lambda: None)
    assert same_tracks(settled(feed), new_run(scenario).advance())
    feed.stop()


def test_a_worker_ends_with_its_view_even_while_it_is_compiling(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    spawned = []
    spawn = subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: spawned.append(spawn(*a, **k)) or spawned[0]
    )
    with worker.worker_for(new_run(load("bandit-curve")), 1_000) as started:
        started._connection.close()  # which is all that happens if the view is killed
        assert spawned[0].wait() == 0
    assert not [*tmp_path.rglob("sell-*")]


class Loopback:
    """A connection to the worker's own code, but in this process."""

    def send(self, order):
        self.answers = deque(map(pickle.dumps, worker.answers(pickle.loads(pickle.dumps(order)))))

    def recv(self):
        return pickle.loads(self.answers.popleft())


def handed_over(run, goal):
    taker = worker.Worker(Loopback(), run, goal)
    while not taker.moments:
        taker.hand_over()
    return run


@pytest.mark.parametrize("make", [random_bandit, random_airfare, random_overbooking])
@pytest.mark.parametrize("seed", range(6))
def test_steps_that_were_handed_over_are_the_runs_own_and_it_goes_on_from_them(make, seed):
    scenario = make(seed)
    run = handed_over(new_run(scenario).advance(3), scenario.total_steps * 2 // 3 + 1)
    assert same_tracks(run, new_run(scenario).advance(run.length))
    assert same_tracks(run.advance(), new_run(scenario).advance())


def test_a_worker_is_told_the_run_and_its_what_ifs():
    scenario, edits = load("bandit"), [Edit.parse("500:demand.b=0.1")]
    run = handed_over(new_run(scenario, 7, edits), scenario.total_steps)
    assert same_tracks(run, new_run(scenario, 7, edits).advance())
    assert not np.array_equal(
        *(r.column("ucb1", "bought") for r in (run, new_run(scenario, 7).advance()))
    )
