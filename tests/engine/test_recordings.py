import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from engine import recording
from engine.bandit.run import BanditRun
from engine.errors import InputError
from engine.experiment.run import Edit, Mark
from engine.recording import Recording
from engine.scenario import load
from engine.storage.trace import Column
from engine.studies import new_run
from tests.helpers import ROOT, random_airfare, random_bandit, run_of, same_tracks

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
        ("pricelab.json", lambda text: text.replace(b'"format":2', b'"format":3', 1), "newer"),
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


def test_each_column_is_described(saved):
    """Enough to read a recording without pricelab."""
    with zipfile.ZipFile(FILE) as archive:
        header = json.loads(archive.read("pricelab.json"))
        column = header["tracks"]["thompson"]["scores"]
        raw = archive.read(f"{list(header['tracks']).index('thompson')}/scores")
    scores = np.frombuffer(raw, column["type"]).reshape(column["shape"])
    assert np.array_equal(scores, run_of("bandit", "steps=50").column("thompson", "scores"))


def test_a_column_added_later_is_blank_and_one_dropped_is_kept(saved, monkeypatch):
    layout = BanditRun.layout

    def later(run, name):
        kept = {key: column for key, column in layout(run, name).items() if key != "scores"}
        return kept | {"new": Column("<f8", (4, 2), may_be_missing=True, optional=True)}

    with monkeypatch.context() as patch:
        patch.setattr(BanditRun, "layout", later)
        opened = recording.load(FILE)
        assert np.isnan(opened.run.column("greedy", "new")).all()
        recording.save(opened, FILE)
    assert same_tracks(run_of("bandit", "steps=50"), recording.load(FILE).run)


@pytest.mark.parametrize("stored", [FILE, ROOT / "tests/fixtures/airfare-1-full.pricelab"])
def test_a_recording_keeps_its_own_checkpoints(stored, monkeypatch):
    recording.save(Recording(run_of("airfare-learning", "episodes=320")), FILE)
    before = recording.load(stored).run.revenue_curve("sarsa", 1200)
    monkeypatch.setattr("engine.airfare.learning.problem.ROUND_NUMBERS", (10, 30))
    assert np.array_equal(recording.load(stored).run.revenue_curve("sarsa", 1200), before)


def test_marks_and_what_ifs_may_lie_beyond_the_steps_simulated():
    edits, marks = [Edit(step=900, setting="demand.b=0.05")], [Mark(step=10_000, caption="End")]
    recording.save(Recording(new_run(load("bandit"), 0, edits), marks, 950), FILE)
    back = recording.load(FILE)
    assert (back.run.length, list(back.run.edits), back.marks, back.cursor) == (
        0,
        edits,
        marks,
        950,
    )


def test_a_save_that_is_given_up_leaves_the_old_file(saved):
    saving = recording.saving(Recording(run_of("airfare")), FILE)
    assert 0 < next(saving) < 1
    saving.close()
    assert list(Path().iterdir()) == [FILE]
    assert FILE.read_bytes() == saved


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
