"""Damaged input gives a result or an InputError. FUZZ_ROUNDS=20000 makes a long search of it."""

import json
import os
import random
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from engine import recording
from engine.airfare.evaluators import EVALUATORS
from engine.airfare.learners import LEARNERS
from engine.airfare.learning.rule import Rule
from engine.config.messages import spell_key
from engine.config.overrides import apply_settings
from engine.config.reading import read_text
from engine.errors import InputError
from engine.experiment.run import Edit, Mark
from engine.scenario import load, validate
from engine.storage.export import json_text
from engine.studies import definition_of, new_run, new_sweep
from scenarios import BUNDLED
from tests.helpers import ROOT, run_of, summary_of

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "120"))
FEW_ROUNDS = ROUNDS // 6  # for scenarios with every algorithm
VALUES = [
    *("0", "1", "2", "-1", "0.5", "1e-300", "1e-9", "1e308", "1e12", "999", "9" * 40, "nan", "inf"),
    *(
        "true",
        '""',
        '"x"',
        '"\\u0000"',
        "[]",
        "[[]]",
        "[0]",
        "{}",
        "{kind=1}",
        "2020-01-01",
        "é",
        "[",
    ),
    *('"curve"', '"fixed"', '"sarsa"', '"table"', '"poisson"', '"scenario"', "1:3:1", "1:1e9:1e-9"),
]


# Between them, every key that no bundled scenario has.
RICH = {
    "clearance": [
        "episodes=3",
        "cancellations={chance=[0, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.5], refund=0.8}",
        "overbooking={limit=14, show_up=0.9, denied_cost=2}",
        f"uncertainty={{markets={[[[f] * 4] * 8 for f in (0.5, 2)]}, unsupported={[[0]] * 8}}}",
        "uncertainty.margin=0.01",
        "policies.steady={kind='rule-of-thumb'}",
        *(f"evaluators.{kind}.kind={kind}" for kind in EVALUATORS),
        *(f"learners.{kind}.kind={kind}" for kind in LEARNERS),
    ],
    "bandit": [
        "steps=24",
        "stock=9",
        "delay=2",
        "demand={curve='elasticity', a=40, b=1.6}",
        "history={prices=[20, 30], offers=[9, 9], sales=[5, 3]}",
        "uncertainty={prices=[20, 60], markets=[[1, 0.5], [2, 1]]}",
        "strategies={a={kind='thompson-stock', use_history=true}, b={kind='fixed', price=25}}",
    ],
}
WHAT_IFS = {"clearance": "9:overbooking.show_up=0.5", "bandit": "9:stock=12"}
JSON = [0, 1, -1, 2, 255, 10**7, 10**30, 0.5, None, True, "", "mine", "uint8", [], [0], [1, 1], {}]


def by_seats(flight, few=3):
    return 0 if flight.seats_left < few else -30


class Stated:
    def choose(self, flight):
        return -30

    policy = choose


def halfway(values, step):
    values[step.state] += (step.reward - values[step.state]) / 2


@pytest.fixture
def rich(name, monkeypatch):
    monkeypatch.setattr(Rule, "COMPILED", False)
    return load(name, RICH[name], [by_seats, Stated, halfway] if name == "clearance" else [])


def places(data):
    """Each container within `data`, with each of its keys."""
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data[:2])):
            yield data, key
            yield from places(data[key])


def damaged(content, rng):
    at = rng.randrange(len(content) or 1)
    return content[:at] + rng.choice([rng.randbytes(1), b"1", b"\xff\x7f"]) + content[at + 1 :]


def read_through(file):
    run = recording.load(file).run
    json.dumps(list(run.rows(range(run.length))), allow_nan=False)
    definition_of(run.scenario).moments(run, run.names[-1])
    return run


def keys(data, path=()):
    items = (
        data.items()
        if isinstance(data, dict)
        else enumerate(data[:2])
        if isinstance(data, list)
        else ()
    )
    for key, value in items:
        yield spell_key(*path, key)
        yield from keys(value, (*path, key))


def small(scenario):
    length = "steps" if scenario.study == "bandit" else "episodes"
    return scenario.model_copy(update={length: min(9, getattr(scenario, length)), "runs": 2})


def outcomes(attempt, rounds=ROUNDS):
    """How many rounds were accepted; any error but InputError fails the test."""
    accepted = 0
    for seed in range(rounds):
        with suppress(InputError):
            attempt(random.Random(seed))
            accepted += 1
    return accepted


def test_scenario_files():
    def attempt(rng):
        words = re.split(r"([\s,\[\]]+)", re.sub(r"#.*", "", read_text(rng.choice(BUNDLED))))
        for _ in range(rng.randint(1, 2)):
            words[rng.randrange(len(words))] = rng.choice([rng.choice(words), *VALUES])
        Path("f.toml").write_text("".join(words), "utf-8")
        json_text(summary_of(small(load("f.toml"))).as_data())

    assert 0 < outcomes(attempt) < ROUNDS


def test_settings():
    def attempt(rng):
        name = rng.choice(BUNDLED)
        known = list(keys(load(name).as_data()))
        settings = [f"{rng.choice(known)}={rng.choice(VALUES)}" for _ in range(rng.randint(1, 2))]
        scenario = small(load(name, settings))
        json_text(summary_of(scenario).as_data())
        run = run_of(scenario)
        json.dumps(list(run.rows(range(run.length))), allow_nan=False)

    assert 0 < outcomes(attempt) < ROUNDS


def test_axes_of_a_sweep():
    def attempt(rng):
        scenario = small(
            load(rng.choice(["bandit", "bandit-drift", "airfare", "airfare-learning"]))
        )
        known = list(keys(scenario.as_data()))
        values = rng.choice(",,:").join(rng.sample(VALUES, rng.randint(1, 3)))
        sweep = new_sweep(scenario, [f"{rng.choice(known)}={values}"])
        sweep.run()
        json_text(sweep.summary().as_data())

    assert 0 < outcomes(attempt) < ROUNDS


@pytest.mark.parametrize("study", ["airfare", "bandit"])
@pytest.mark.parametrize("inside", [False, True])
def test_recordings(study, inside):
    source, file = ROOT / "tests" / "fixtures" / f"{study}-1.pricelab", Path("f.pricelab")

    def attempt(rng):
        file.write_bytes(damaged(source.read_bytes(), rng))
        if inside:
            with zipfile.ZipFile(source) as old, zipfile.ZipFile(file, "w") as new:
                target = rng.choice(["pricelab.json", rng.choice(old.namelist())])
                for name in old.namelist():
                    new.writestr(
                        name, damaged(old.read(name), rng) if name == target else old.read(name)
                    )
        read_through(file)

    assert 0 < outcomes(attempt) < ROUNDS


@pytest.mark.parametrize("name", RICH)
def test_keys_that_no_bundled_scenario_has(rich):
    known = list(keys(rich.as_data()))

    def attempt(rng):
        data, setting = rich.as_data(), f"{rng.choice(known)}={rng.choice(VALUES)}"
        scenario = small(validate(apply_settings(data, [setting], rich.KIND_KEYS), setting))
        json_text(summary_of(scenario.model_copy(update={"runs": 1})).as_data())

    assert 0 < outcomes(attempt, FEW_ROUNDS) < FEW_ROUNDS


@pytest.mark.parametrize("name", RICH)
def test_recordings_that_describe_their_columns(name, rich):
    file, run = Path("f.pricelab"), new_run(rich, 1, [Edit.parse(WHAT_IFS[name])]).advance()
    recording.save(recording.Recording(run, [Mark(step=3, caption="Here")], 5), file)
    with zipfile.ZipFile(file) as saved:
        whole = {member: saved.read(member) for member in saved.namelist()}

    def attempt(rng):
        header, members = json.loads(whole["pricelab.json"]), dict(whole)
        if rng.random() < 0.7:
            container, key = rng.choice([*places(header)])
            container[key] = rng.choice(JSON)
        else:
            member = rng.choice([*whole])
            members[member] = damaged(whole[member], rng)
        with zipfile.ZipFile(file, "w") as new:
            for member, content in (members | {"pricelab.json": json.dumps(header)}).items():
                new.writestr(member, content)
        opened = read_through(file)
        for contender in opened.names if opened.length else ():
            for evaluator in getattr(opened.scenario, "evaluators", [None]):
                step = rng.randint(1, opened.length)
                opened.explain(contender, step, *[evaluator] * bool(evaluator))

    assert 0 < outcomes(attempt, FEW_ROUNDS) < FEW_ROUNDS
