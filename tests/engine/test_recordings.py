import zipfile
from pathlib import Path

import pytest

from engine import recording
from engine.errors import InputError
from engine.recording import Recording
from engine.run import Edit, Mark
from engine.scenario import load
from engine.studies import new_run
from tests.helpers import random_airfare, random_bandit, run_of, same_tracks

FILE = Path("run.pricelab")


@pytest.fixture
def saved():
    recording.save(Recording(run_of("bandit", "steps=50")), FILE)
    return FILE.read_bytes()


def rewrite(member, change):
    with zipfile.ZipFile(FILE) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(FILE, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("make", [random_bandit, random_airfare])
@pytest.mark.parametrize("seed", range(8))
def test_any_run_comes_back_whole(make, seed):
    run = run_of(make(seed))
    recording.save(Recording(run), FILE)
    assert same_tracks(recording.load(FILE).run, run)


def test_edits_choices_and_marks_come_back():
    edits, marks = [Edit(step=9, setting="demand.b=0.05")], [Mark(step=4, caption="[b]é[/b]")]
    run = new_run(load("bandit"), 7, edits, interactive=True).advance(10, 1).advance(10, 4)
    recording.save(Recording(run, marks, 12), FILE)
    back = recording.load(FILE)
    assert same_tracks(back.run, run)
    assert (back.run.number, list(back.run.edits), back.marks, back.cursor) == (7, edits, marks, 12)


def test_a_replay_shows_what_was_stored_and_not_what_would_happen_now(saved):
    rewrite("0/arm", lambda _: b"\x04\x00" * 50)
    run = recording.load(FILE).run
    assert run.counts("greedy", 50).pulls.tolist() == [0, 0, 0, 0, 50]
    with pytest.raises(InputError, match="can be replayed but not changed"):
        run.fork([]).retrace(run, 50)


@pytest.mark.parametrize(
    ("member", "change", "words"),
    [
        ("pricelab.json", lambda text: text.replace(b'"format":1', b'"format":2', 1), "newer"),
        ("pricelab.json", lambda text: text + b" " * 17_000_000, "the limit is 16 MB"),
        (
            "pricelab.json",
            lambda text: text.replace(b'"length":50', b'"length":51'),
            "past its end",
        ),
        ("0/arm", lambda _: b"\xff" * 100, "impossible values"),
        ("0/arm", lambda _: bytes(50_000_000), "wrong size"),
    ],
)
def test_a_file_that_cannot_be_trusted(saved, member, change, words):
    rewrite(member, change)
    with pytest.raises(InputError, match=words):
        recording.load(FILE)


def test_a_file_cut_anywhere(saved):
    for length in range(2, len(saved), 97):
        FILE.write_bytes(saved[:length])
        with pytest.raises(InputError, match="cut short or damaged"):
            recording.load(FILE)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space left"):
        recording.save(Recording(run_of("airfare")), FILE)
    assert list(Path().iterdir()) == [FILE]
    assert FILE.read_bytes() == saved
