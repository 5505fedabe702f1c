"""What releases stored and answered. They made the fixtures, which are never made again."""

import json
import zlib

import numpy as np
import pytest

from engine import api, recording
from tests.helpers import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
RESULTS = json.loads((FIXTURES / "bundled-results.json").read_text())
# The curve learner has since been made to lose less, so its choices differ. Its recordings are
# still checked whole, below.
del RESULTS["bandit-curve/curve"]


def stored(name):
    expected = json.loads((FIXTURES / f"{name}.json").read_text())
    return recording.load(FIXTURES / f"{name}.pricelab"), expected


def totals(run):
    """For each contender, every column of its trace added up, with words counted by checksum."""
    sums = {}
    for row in run.rows(range(run.length)):
        who = row.get("strategy") or f"{row['policy']}/{row['evaluator']}"
        own = sums.setdefault(f"totals of {who}", {})
        for key, value in row.items():
            if isinstance(value, list):
                value = sum(filter(None, value))
            elif isinstance(value, str):
                value = zlib.crc32(value.encode()) % 1000
            own[key] = own.get(key, 0) + (value or 0)
    return sums


def assert_close(actual, expected):
    np.testing.assert_allclose(np.array(actual, float), np.array(expected, float), rtol=1e-9)


@pytest.mark.parametrize("name", ["airfare-1", "bandit-1"])
def test_a_short_recording_opens_whole(name):
    opened, expected = stored(name)
    run = opened.run
    rows = list(run.rows(range(run.length - 1, run.length)))
    kept = [{key: row[key] for key in old} for row, old in zip(rows, expected, strict=True)]
    assert kept == expected
    assert (len(run.edits), [mark.caption for mark in opened.marks]) == (1, ["Look here."])


@pytest.mark.parametrize("name", ["airfare-1-full", "bandit-1-full", "airfare-2", "bandit-2"])
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_long_recording_opens_whole(name, saved_again, tmp_path):
    opened, expected = stored(name)
    if saved_again:
        recording.save(opened, tmp_path / "again.pricelab")
        opened = recording.load(tmp_path / "again.pricelab")
    run = opened.run
    assert (run.length, opened.cursor) == (expected["length"], expected["cursor"])
    for key, items in (("edits", run.edits), ("marks", opened.marks)):
        assert [item.model_dump(include=set(expected[key][0])) for item in items] == expected[key]
    sums = totals(run)
    assert set(sums) == {key for key in expected if key.startswith("totals")}
    for who, columns in sums.items():
        assert {key: columns[key] for key in expected[who]} == pytest.approx(expected[who]), who


def test_what_was_learned_of_a_flight_can_be_read_at_any_step():
    opened, expected = stored("airfare-1-full")
    run = opened.run
    for step in (451, 1202):
        for name in run.scenario.learners:
            assert_close(
                run.policy_revenue(name, step), expected[f"policy revenue of {name} at {step}"]
            )
        for name in run.scenario.evaluators:
            assert_close(
                run.values("standard", name, step),
                expected[f"values of standard by {name} at {step}"],
            )
    for name in run.scenario.learners:
        assert_close(run.revenue_curve(name, 1202), expected[f"revenue curve of {name}"])


def test_what_a_strategy_knew_can_be_read():
    opened, expected = stored("bandit-1-full")
    for name in opened.run.names:
        assert_close(opened.run.known(name, 1100).pulls, expected[f"pulls known to {name}"])
    for name in ("curve", "batched"):
        assert_close(opened.run.belief(name, 1100), expected[f"belief of {name}"])


def test_a_recorded_flight_can_still_be_changed():
    run = stored("airfare-1-full")[0].run
    again = run.fork(run.edits)
    again.retrace(run, run.length)
    assert again.length == run.length


@pytest.mark.parametrize("name", dict.fromkeys(key.split("/")[0] for key in RESULTS))
def test_a_bundled_scenario_makes_the_same_choices_and_gives_the_same_results(name):
    scenario = api.load(name, {"runs": 2})
    trace, study = api.trace(scenario), api.study(scenario)
    for key, expected in RESULTS.items():
        owner, who = key.split("/")
        if owner == name:
            choices = trace[who].get("price", trace[who].get("fare"))
            figures = {"choices": zlib.crc32(np.round(choices, 6).tobytes())} | {
                figure: np.nansum(values.ravel() * np.arange(1, values.size + 1))
                for figure, values in study[who].items()
            }
            assert {k: figures[k] for k in expected} == pytest.approx(expected, rel=1e-10), who
