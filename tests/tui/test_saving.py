"""Saved means saved, whatever has been simulated so far."""

import random
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from engine import recording
from engine.config.reading import read_text
from engine.experiment.run import Edit
from engine.recording import Recording
from engine.scenario import load
from engine.studies import new_run
from tests.tui.driving import PATIENCE, opened
from tui.live import rescue
from tui.live.session import Session
from tui.screens.live import Live
from tui.source import Source

SCENARIOS = {
    "bandit": ("steps=400", ["strategies.epsilon-greedy.epsilon=0.{}", "batch={}"]),
    "airfare": ("episodes=50", ["evaluators.td.alpha=0.{}", "demand.mean.0=5{}"]),
}


def settled(session):
    deadline = time.monotonic() + PATIENCE
    session.sync()
    while session.busy:
        assert time.monotonic() < deadline
        time.sleep(0.001)
        session.sync()
    return session


@pytest.mark.parametrize("yourself", [False, True])
@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.parametrize("seed", range(2))
def test_any_order_of_marks_what_ifs_choices_saves_and_signals_loses_nothing(seed, name, yourself):
    rng, (size, settings) = random.Random(seed), SCENARIOS[name]
    scenario, source = load(name, [size]), Source(name)
    session = Session(source, Recording(new_run(scenario, interactive=yourself)))
    marks, edits, choices, step = [], [], [], 0  # what the person believes
    for action in [*rng.choices("gggmmeeEcccwtsk", k=25), "s"]:
        if action == "g":
            session.go_to(step := rng.randint(0, len(choices) if yourself else session.run.steps))
        elif action == "m":
            session.set_mark(f"caption {rng.random()}")
            marks = list(session.marks)
        elif action == "e":
            edits.append(Edit(step=step, setting=rng.choice(settings).format(rng.randint(1, 9))))
            session.what_if([edits[-1].setting])
        elif action == "E":
            session.what_if(edits := [])
        elif action == "c" and yourself and not session.run.recorded:
            session.go_to(len(choices))
            session.pick, count = rng.randrange(5), rng.randint(1, 9)
            session.move(count)
            step = len(choices := choices + [session.pick] * count)
        elif action == "w":
            settled(session)
        elif action == "t":
            session.sync()  # the threads start, and are not waited for
        elif action in "sk":
            if action == "s":
                recording.save(session.draft().recording(), path := Path("saved.pricelab"))
            else:
                Live(session).rescue()
                path = session.rescued_from or rescue.waiting()[0]
            session.close()
            kept = recording.load(path)
            assert list(kept.marks) == marks
            assert list(kept.run.edits) == sorted(edits, key=lambda edit: edit.step)
            session = Session(source, kept, rescued_from=path)
            assert session.goal == step

    expected = new_run(scenario, 0, edits, interactive=yourself)
    for choice in choices:
        expected.advance(1, choice)
    if not yourself:
        expected.advance()
    session.go_to(expected.steps)
    assert settled(session).cursor == expected.length
    np.testing.assert_equal(*(list(r.rows(range(r.length))) for r in (session.run, expected)))
    session.close()


async def test_a_mark_and_a_what_if_far_ahead_of_the_simulation_are_saved():
    async with opened("bandit", "steps=30000") as person:
        await person.type(b"\x1b[FMthe end\rg100\r:batch=2\rsdemo.pricelab\r")
        assert "unsaved" not in person.words
    async with opened() as person:
        await person.press("o")
        await person.enter("demo.pricelab")
        assert "Step 30,000: the end" in await person.press("end")
        assert person.session.edits == (Edit(step=100, setting="batch=2"),)


@pytest.fixture
def slow_export(monkeypatch):
    """Exports go on until this is set."""
    finish = threading.Event()

    def pieces(*_):
        while not finish.wait(0.005):
            yield "a row\n"

    monkeypatch.setattr("tui.screens.live_forms.trace_pieces", pieces)
    monkeypatch.setattr("tui.screens.saving.PROGRESS_SECONDS", 0.01)
    yield finish
    finish.set()


async def start_export(person):
    await person.press("s")
    await person.hit(*"x", "full_stop", *"csv", "enter")
    await person.until(lambda: "%. Esc cancels" in person.words)


async def test_a_long_export_shows_progress_and_can_be_cancelled(slow_export):
    async with opened("bandit") as person:
        await start_export(person)
        await person.hit("escape")
        await person.until(lambda: "Cancelled. x.csv was not saved" in person.words)
    assert not list(Path().iterdir())


async def test_quitting_during_an_export_says_so_and_waits_for_it(slow_export):
    async with opened("bandit") as person:
        await start_export(person)
        await person.hit("q")
        assert "x.csv is still being saved" in person.words
        slow_export.set()
        await person.until(lambda: person.app.return_code == 0)
    assert [path.name for path in Path().iterdir()] == ["x.csv"]


async def test_a_half_typed_caption_is_not_lost():
    async with opened("bandit") as person:
        assert "words of this caption are not saved" in await person.type(b"Mhalf a th\x03")
        assert "half a thought" in await person.type(b"nought")
        person.app.cut_off(signal.SIGHUP)
    assert recording.load(*rescue.waiting()).marks[0].caption == "half a thought"


@pytest.mark.parametrize("file", ["mine.toml", "new.toml"])
async def test_saving_under_another_policys_name_asks_first(file):
    Path("mine.toml").write_text(read_text("airfare"))
    async with opened("mine.toml") as person:
        words = await person.type(f"P+s{file}\taggressive\r".encode())
        assert "already has a policy called aggressive" in words
        await person.press("n")
    assert [path.name for path in Path().glob("*.toml")] == ["mine.toml"]
    assert Path("mine.toml").read_text() == read_text("airfare")
