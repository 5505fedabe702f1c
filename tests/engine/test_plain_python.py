"""The live view takes its first steps in plain Python, so each rule must give the same there."""

import math
import os

import numpy as np
import pytest

from engine.jit import compiling
from engine.scenario import load
from engine.studies import new_run
from tests.helpers import random_airfare, random_bandit

SEEDS = range(int(os.environ.get("FUZZ_ROUNDS", "6")))


@pytest.mark.parametrize("make", [random_bandit, random_airfare])
@pytest.mark.parametrize("seed", SEEDS)
def test_plain_python_hands_over_to_compiled_code_unnoticed(make, seed, monkeypatch):
    scenario = make(seed)
    compiled, mixed = new_run(scenario, limit=60).advance(), new_run(scenario, limit=60)
    with monkeypatch.context() as patch, compiling.without_compiling(math.inf):
        patch.setattr(compiling, "_loaded", set())
        mixed.advance(41)
        assert {form[0].__module__ for form in compiling._loaded} <= {"engine.bandit.optimum"}
    mixed.advance()
    for name in compiled.names:
        for key in compiled.tracks[name]:
            expected, actual = (run.column(name, key) for run in (compiled, mixed))
            np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=0, err_msg=f"{name}/{key}")


def test_a_large_stock_is_not_solved_in_plain_python(monkeypatch):
    monkeypatch.setattr(compiling, "_loaded", set())
    with compiling.without_compiling(math.inf):
        new_run(load("bandit-stock", ["steps=10000", "stock=5000"])).advance(1)
    assert {form[0].__name__ for form in compiling._loaded} >= {"_step_back"}
