import csv
import io
import json
from pathlib import Path

import pytest

from engine.config.reading import read_text
from engine.scenario import load
from scenarios import BUNDLED

STATS = {"mean", "median", "std", "se"}


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def smaller(name):
    length = "steps=300" if name.startswith("bandit") else "episodes=40"
    return f"{name} --set runs=3 --set {length} --set tour=[]"


@pytest.mark.parametrize("name", BUNDLED)
def test_every_scenario_runs_in_every_format(cli, name):
    assert "Conclusion" in cli(f"run {smaller(name)}").out
    assert cli(f"run {smaller(name)} --ascii").out.isascii()
    for table in ("summary", "curves", "runs"):
        assert (
            rows(cli(f"run {smaller(name)} --format csv --table {table}").out)[0]["scenario"]
            == name
        )
        assert (
            json.loads(cli(f"run {smaller(name)} --format json --table {table}").out)["format"] == 1
        )


def test_an_option_before_the_command_counts(cli):
    assert cli(f"--ascii run {smaller('bandit')}").out.isascii()


def test_bandit_json(cli):
    data = json.loads(cli("run bandit --set runs=1 --seed 5 --format json").out)
    assert (data["study"], data["seed"], data["steps"], data["runs"]) == ("bandit", 5, 10_000, 1)
    assert data["optimum"] == pytest.approx({"price": 30.4396, "reward": 13.260216}, abs=1e-4)
    result = data["strategies"]["thompson"]
    assert all(set(result[key]) == STATS for key in ("regret", "expected_regret", "reactivity"))
    assert result["regret"]["se"] is None
    assert sum(result["allocation"]) == pytest.approx(1)


def test_airfare_json(cli):
    data = json.loads(cli(f"run {smaller('airfare-learning')} --format json").out)
    standard, [comparison] = data["policies"]["standard"], data["comparisons"]
    assert round(data["optimum"]["revenue"], 4) == 219.9864
    assert (round(standard["values"][0][0], 3), standard["values"][0][4]) == (221.081, None)
    assert set(standard["estimates"]["td"]["flight_value"]) == STATS
    assert (comparison["better"], comparison["improvement_test"]["outcome"]) == (
        "aggressive",
        "mixed",
    )
    assert set(comparison["difference"]) == {"exact", "mean", "low", "high"}
    assert set(data["learners"]["sarsa"]["revenue"]) == STATS


@pytest.mark.parametrize("name", ["airfare-learning", "bandit-drift"])
def test_json_results_reproduce_themselves(cli, name):
    first = cli(f"run {smaller(name)} --seed 8 --format json --workers 1").out
    Path("result.json").write_text(first)
    assert cli("run result.json --format json --workers 3").out == first


def test_the_original_study_ends_with_why_it_proves_nothing(cli):
    words = " ".join(cli("run airfare-original").out.split("Conclusion")[1].split())
    assert "ahead in 12 of 12 states. That proves nothing" in words
    assert "td has not converged" in words


@pytest.mark.parametrize("name", ["airfare-learning", "bandit-segments"])
@pytest.mark.parametrize("form", ["text", "jsonl", "csv"])
def test_a_recording_traces_as_its_run_does(cli, name, form):
    assert cli(f"record {smaller(name)} r.pricelab --run 2").status == 0
    live, stored = (
        cli(f"trace {source} --limit 7 --format {form}").out.splitlines()
        for source in (f"{smaller(name)} --run 2", "r.pricelab")
    )
    origin = ', "scenario"' if form == "jsonl" else f",{name},"
    for one, other in zip(live, stored, strict=True):
        assert "".join(other.split()).startswith("".join(one.split(origin)[0].split()))


def test_a_trace_has_a_row_for_each_step_of_each_strategy(cli):
    found = [
        json.loads(row) for row in cli("trace bandit --limit 3 --format jsonl").out.splitlines()
    ]
    assert [row["step"] for row in found] == [1] * 5 + [2] * 5 + [3] * 5
    assert all(row["reward"] == row["price"] * row["bought"] for row in found)


def test_a_name_is_not_a_formula_in_a_spreadsheet(cli):
    setting = 'strategies={"=1+1"={kind="greedy"}}'
    for command in ("run bandit --set runs=2", "trace bandit --limit 1"):
        assert rows(cli(f"{command} --format csv --set", setting).out)[0]["strategy"] == "'=1+1"


def test_sweep(cli):
    command = "sweep bandit --set runs=30 --vary strategies.ucb1-tuned.c=0.7,9"
    data = json.loads(cli(command, "--format", "json").out)
    assert (
        data["best"]["settings"]
        == data["points"][0]["settings"]
        == {"strategies.ucb1-tuned.c": 0.7}
    )
    assert "clearly better" in " ".join(cli(command).out.split())
    two_keys = cli(command, "--vary", "demand.b=0.04,0.05").out
    assert "* is the best" in two_keys
    assert all(label in two_keys for label in (" by b ", "● c 0.7", "■ c 9"))


def test_a_sweep_of_exact_figures_does_not_speak_of_runs(cli):
    best, tied = (
        " ".join(cli(f"sweep airfare-overbooking --set runs=3 --vary {vary}").out.split())
        # No flight begins in the last band.
        for vary in ("overbooking.limit=520,540", "policies.standard.table.P1.O5=0,8")
    )
    assert "267.83." in best
    assert "It ties with 8." in tied
    assert "paired run" not in best + tied


@pytest.mark.parametrize("log", ["sample-offers", "sample-bookings"])
def test_a_fitted_scenario_runs(cli, log):
    assert "Notes" in cli(f"fit {log} --out mine.toml").out
    assert "Conclusion" in cli("run mine.toml --set runs=2").out


def test_list_new_and_check(cli):
    assert [row.split()[0] for row in cli("list").out.splitlines()] == list(BUNDLED)
    assert cli("new bandit").status == cli("new bandit b.toml --set demand.b=0.05").status == 0
    assert Path("bandit.toml").read_text() == read_text("bandit")
    assert load("b.toml").demand.b == 0.05
    assert "valid bandit scenario" in cli("check b.toml").out


@pytest.mark.parametrize("command", ["new bandit", "record bandit", "fit sample-offers --out"])
def test_nothing_is_overwritten_without_force(cli, command):
    Path("mine").write_text("precious")
    assert cli(command, "mine").status == 2
    assert Path("mine").read_text() == "precious"
    assert cli(command, "mine", "--force").status == 0
    assert Path("mine").read_bytes() != b"precious"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("run nowhere.toml", "neither a file nor a bundled scenario"),
        ("run bandit --format xml", "xml"),
        ("play bandit", "pricelab run prints a study and pricelab trace"),
        ("play bandit --speed 0", "above 0"),
        ("replay bandit", "Cannot read bandit"),
        ("record bandit no/such/folder.pricelab", "Cannot write"),
        ("check .", "Cannot read"),
    ],
)
def test_bad_input_exits_2_with_a_message(cli, command, words):
    status, out, err = cli(command)
    assert (status, out) == (2, "")
    assert words in err
