"""However a command ends, what was done is kept."""

import csv
import gzip
import io
import json
import os
import shlex
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from engine import recording
from engine.experiment.run import Edit
from engine.recording import Recording
from engine.scenario import load
from engine.studies import new_run
from tests.helpers import PROGRAM
from tui.cli import console
from tui.job import Job

LOGGER = """
import atexit, gzip
plain, packed = open("plain.txt", "w"), gzip.open("packed.gz", "wt")
atexit.register(lambda: plain.write("end"))

def noting(shop):
    plain.write(".")
    packed.write(".")
    return shop.prices[0]
"""
LONG = "bandit --set runs=100000 --set strategies={g={kind='greedy'}}"


@pytest.fixture
def impatient(monkeypatch):
    """Ctrl+C, as soon as some of the work is done."""
    wait, pressed = Job.wait, []

    def interrupted(job, seconds):
        if job.work.parts_done and not pressed:
            pressed.append(True)
            os.kill(os.getpid(), signal.SIGINT)
        return wait(job, seconds)

    monkeypatch.setattr(Job, "wait", interrupted)


@pytest.mark.usefixtures("impatient")
def test_ctrl_c_reports_the_runs_that_had_finished(cli):
    status, out, err = cli(f"run {LONG} --format json")
    data = json.loads(out)
    assert (status, data["partial"]) == (130, f"{data['runs']:,} of 100,000 runs")
    assert "partial" in err
    whole = json.loads(cli(f"run {LONG} --set runs={data['runs']} --format json").out)
    assert whole["strategies"] == data["strategies"]


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize(("form", "mark"), [("text", "PARTIAL RESULTS"), ("csv", ",partial\n")])
def test_ctrl_c_reports_the_points_that_had_finished(cli, form, mark):
    status, out, _ = cli(f"sweep {LONG} --set runs=500 --vary batch=1:300:1 --format {form}")
    assert status == 130
    assert mark in out


def test_the_labels_of_a_trace_with_what_ifs_repeat_it(cli):
    edits = [Edit(step=20, setting="demand.b=0.02"), Edit(step=30, setting="batch = 5")]
    recording.save(Recording(new_run(load("bandit", ["steps=60"]), 2, edits).advance()), Path("r"))
    rows = list(csv.DictReader(io.StringIO(cli("trace r --format csv").out)))
    options = [f"--what-if={edit}" for edit in shlex.split(rows[0]["what_ifs"])]
    again = cli("trace bandit --set steps=60 --run 2 --format csv", *options).out
    assert [row["revenue"] for row in csv.DictReader(io.StringIO(again))] == [
        row["revenue"] for row in rows
    ]


def test_a_plugins_files_are_written_out():
    Path("mine.py").write_text(LOGGER)
    command = "trace bandit --plugin mine.py --set steps=5"
    subprocess.run([*PROGRAM, *command.split()], check=True, capture_output=True)
    assert Path("plain.txt").read_text() == ".....end"
    assert gzip.decompress(Path("packed.gz").read_bytes()) == b"....."


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("list >&-", 2, "Cannot write the output"),
        ("new bandit >&- <&-", 0, "Wrote"),
        ("check x 2>&-", 2, ""),
    ],
)
def test_a_closed_stream(command, status, words):
    line = f"{shlex.join(PROGRAM)} {command}"
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_what_a_job_prints_as_it_starts_and_stops_is_kept_from_the_results(monkeypatch, capsys):
    class Noisy:
        complete = False

        def __init__(self, *_):
            print("starting")

        def wait(self, seconds):
            print("stopping")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(console, "Job", Noisy)
    monkeypatch.setattr(console, "_wait", interrupt)
    work = SimpleNamespace(parts=2, parts_done=1, summary=lambda: "results")
    with pytest.raises(KeyboardInterrupt), console.finished(work, "runs", 1) as outcome:
        print(outcome.summary)
    assert capsys.readouterr().out == "results\n"
