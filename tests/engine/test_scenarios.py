from pathlib import Path

import pytest

from engine.config.editing import with_entry
from engine.config.overrides import read_toml
from engine.config.reading import read_text
from engine.errors import InputError
from engine.scenario import load, validate
from engine.studies import definition_of
from scenarios import BUNDLED
from tests.helpers import ROOT, run_of


def refusal(*arguments):
    with pytest.raises(InputError) as raised:
        load(*arguments)
    return str(raised.value)


def test_every_scenario_file_is_bundled():
    assert {path.stem for path in (ROOT / "scenarios").glob("*.toml")} == set(BUNDLED)


@pytest.mark.parametrize("name", BUNDLED)
def test_a_scenario_survives_being_written_out(name):
    scenario = load(name)
    assert validate(scenario.as_data(), name).as_data() == scenario.as_data()


def test_only_the_market_is_required():
    Path("a.toml").write_text('study="bandit"\nprices=[1,2]\ndemand={curve="linear",a=1,b=0.3}')
    assert load("a.toml").strategies == load("bandit").strategies
    Path("b.toml").write_text(
        'study="airfare"\ncapacity=9\nadjustments=[-5,0]\nsegment_days=[3]\n'
        'demand={model="poisson",mean=[[2,1]]}'
    )
    assert list(load("b.toml").evaluators) == ["td", "monte-carlo"]


def test_a_file_saved_on_windows():
    Path("w.toml").write_text(read_text("airfare-tour"), "utf-8-sig", newline="\r\n")
    assert load("w.toml") == load("airfare-tour")


def test_an_error_names_the_file_key_value_and_what_is_allowed():
    Path("mine.toml").write_text(read_text("bandit").replace("epsilon = 0.1", "epsilon = 1.5"))
    assert refusal("mine.toml") == (
        "mine.toml: strategies.epsilon-greedy.epsilon = 1.5 must be a number from 0 to 1."
    )


@pytest.mark.parametrize(
    ("name", "setting", "words"),
    [
        ("bandit", "stpes=5", "Did you mean steps?"),
        ("bandit", "strategies.greedy.kind=thomson", "Did you mean thompson?"),
        ("bandit", "strategies.ucb1-tunde.c=1", "Did you mean ucb1-tuned?"),
        ("bandit", "demand.a=9", "at price 20; it must be at most 1"),
        ("bandit", "demand.b=nan", "must be a number from 0"),
        ("bandit", "prices=[20, 20]", "must not list a price twice"),
        ("bandit", "unit_cost=60", "must be below the highest price"),
        ("bandit", "steps=1e12", "from 1 to 10,000,000"),
        ("bandit", "runs=true", "must be a whole number"),
        ("bandit", "format=2", "needs a newer pricelab"),
        ("bandit", 'title="\\u001b[2J"', "all printable"),
        ("bandit", "delay=-1", "from 0 to 1,000,000"),
        ("bandit", "steps", "write it as KEY=VALUE"),
        ("bandit-tour", 'tour.0.caption="{greedy.secret}"', "not a figure of this run"),
        ("airfare", "policies.standard.table.P2.O1=7", "(P2O1) must use the adjustments"),
        ("airfare", 'policies.standard.table.0.0={"0"=0.5}', "add up to 1, not 0.5"),
        ("airfare", "demand.mean=[1, 2]", "must have 4 entries, one for each segment"),
        ("airfare", "capacity=400", "must rise, and not pass the capacity"),
        ("airfare", "demand.sd_per_percent=2", "must not be negative"),
        ("airfare", "episodes=9000000", "the limit is 10,000,000"),
    ],
)
def test_bad_settings(name, setting, words):
    message = refusal(name, [setting])
    assert words in message
    assert "\x1b" not in message


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"study = ", "not valid TOML"),
        (b"", "study is missing"),
        (b'title = "caf\xe9"', "line 1 is not UTF-8"),
        (b"a = " + b"[" * 5000, "nested too deeply"),
        (b"#" * 2_000_001, "the limit is 2 MB"),
    ],
    ids=range(5),
)
def test_bad_files(content, words):
    Path("bad.toml").write_bytes(content)
    assert words in refusal("bad.toml")


def test_defaults_that_depend_on_other_keys_follow_a_setting():
    table = [[0] * 5] * 4
    learners = load("airfare-learning", ["capacity=3850"]).learners
    assert (learners["q-learning"].seats_per_band, learners["model-based"].seats_per_band) == (
        30,
        4,
    )
    Path("p.toml").write_text(read_text("airfare") + '[learners.p]\nkind = "policy-iteration"')
    assert load("p.toml", [f"policies={{new={{table={table}}}}}"]).learners["p"].start == "new"


def test_a_misspelt_name():
    assert "Did you mean bandit?" in refusal("bandti")


def test_saving_a_policy_keeps_the_default_baseline():
    data = read_toml(read_text("airfare"))
    del data["policies"]
    edited = with_entry("", validate(data, "plain"), "policies", "mine", {"table": [[3] * 5] * 4})
    assert validate(read_toml(edited), "saved").contenders == ["flat", "mine"]


@pytest.mark.parametrize("name", ["curve", "kind", "model"])
def test_a_strategy_may_be_named_like_a_key_that_sets_a_kind(name):
    before = load("bandit-curve").contenders
    after = load("bandit-curve", [f'strategies.{name}={{kind="curve", window=500}}'])
    assert after.contenders == list(dict.fromkeys([*before, name]))
    assert after.strategies[name].window == 500


def test_saving_a_policy_keeps_every_comment():
    text, table = read_text("airfare"), [[12] * 5] * 4
    edited = with_entry(text, load("airfare"), "policies", "standard", {"table": table})
    saved = validate(read_toml(edited), "saved")
    edited = with_entry(edited, saved, "policies", 'odd "name" [x]', {"table": table})
    assert [policy["table"] == table for policy in read_toml(edited)["policies"].values()] == [
        True,
        False,
        True,
    ]
    comments = [row[row.index("#") :] for row in text.splitlines() if "#" in row]
    assert all(comment in edited for comment in comments)


@pytest.mark.parametrize("name", ["airfare-tour", "bandit-tour"])
def test_every_figure_in_a_tour_is_filled_in(name):
    run = run_of(name)
    captions = " ".join(
        definition_of(run.scenario).caption(run, stop.caption, stop.step)
        for stop in run.scenario.tour
    )
    assert not {"{", "·"} & set(captions)
    assert ("207.35" if name == "airfare-tour" else "13.26") in captions
