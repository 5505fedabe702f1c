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
from engine.config.messages import spell_key
from engine.config.reading import read_text
from engine.errors import InputError
from engine.scenario import load
from engine.storage.export import json_text
from engine.studies import definition_of, new_sweep
from scenarios import BUNDLED
from tests.helpers import ROOT, run_of, summary_of

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "120"))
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


def outcomes(attempt):
    """How many rounds were accepted; any error but InputError fails the test."""
    accepted = 0
    for seed in range(ROUNDS):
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

    def damaged(content, rng):
        at = rng.randrange(len(content) or 1)
        return content[:at] + rng.choice([rng.randbytes(1), b"1", b"\xff\x7f"]) + content[at + 1 :]

    def attempt(rng):
        file.write_bytes(damaged(source.read_bytes(), rng))
        if inside:
            with zipfile.ZipFile(source) as old, zipfile.ZipFile(file, "w") as new:
                target = rng.choice(["pricelab.json", rng.choice(old.namelist())])
                for name in old.namelist():
                    new.writestr(
                        name, damaged(old.read(name), rng) if name == target else old.read(name)
                    )
        run = recording.load(file).run
        json.dumps(list(run.rows(range(run.length))), allow_nan=False)
        definition_of(run.scenario).moments(run, run.names[-1])

    assert 0 < outcomes(attempt) < ROUNDS
