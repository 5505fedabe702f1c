"""The live view takes its first steps in plain Python, so each rule must give the same there."""

import math
import os

import numpy as np
import pytest

from engine.bandit import optimum
from engine.bandit.optimum import Optimum, Truth, best_pace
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
        assert not compiling._loaded
    mixed.advance()
    for name in compiled.names:
        for key in compiled.tracks[name]:
            expected, actual = (run.column(name, key) for run in (compiled, mixed))
            np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=0, err_msg=f"{name}/{key}")


def test_a_large_stock_is_not_solved_in_plain_python(monkeypatch):
    monkeypatch.setattr(compiling, "_loaded", set())
    with compiling.without_compiling(math.inf):
        new_run(load("bandit-stock", ["steps=10000", "stock=5000"])).advance(1)
    assert {form[0].__name__ for form in compiling._loaded} >= {"_step_back_compiled"}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_small_stock_is_solved_alike_without_the_compiler(seed, monkeypatch):
    random = np.random.default_rng(seed)
    steps, stock = [(600, 250), (300, 1), (40, 90)][seed % 3]
    truth = Truth(
        random.uniform(-1, 9, 4), random.random((2, 3, 4)).round(1), random.dirichlet([1] * 3)
    )

    def solved():
        first, second = (
            Optimum(truth, lambda at: at // 7 % 2, n, steps) for n in (stock, 1 + stock // 9)
        )
        pace = best_pace([(range(steps // 2), first), (range(steps // 2, steps), second)])
        return *pace, first.bids(range(3, 30), 0, 2)

    monkeypatch.setattr(compiling, "_loaded", set())
    plain = solved()
    assert not compiling._loaded
    monkeypatch.setattr(optimum, "FEW_CUSTOMERS", 0)
    assert all(map(np.array_equal, plain, solved()))
