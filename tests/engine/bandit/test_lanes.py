"""The shared loop's short cuts give what the long way round would."""

import numpy as np
import pytest

from engine.bandit import lanes
from engine.bandit.memory import TABULATED, Known
from engine.bandit.strategies.epsilon_greedy import EpsilonGreedy
from engine.bandit.strategies.ucb1 import Ucb1
from tests.helpers import only, run_of


@pytest.mark.parametrize("arms", range(1, 11))
def test_a_search_finds_the_first_of_the_highest(arms):
    scores = np.random.default_rng(arms).choice([-2.0, -1, 0, 3, np.inf], (arms, 200))
    (top, largest), winners = np.full((2, 200), np.inf), np.full(200, arms)
    lanes._highest(scores, top, winners)
    lanes._largest(scores, largest)
    assert np.array_equal(winners, scores.argmax(axis=0))
    assert np.array_equal([top, largest], [scores.max(axis=0)] * 2)


def test_roots_are_kept_from_the_counts_so_far_and_past_the_end_of_their_table():
    known = Known.blank(np.ones(2), 4)
    known.pulls[:] = 1, 9, TABULATED - 2, TABULATED - 1
    known = known.keeping_roots(True)
    known.learn(np.ones(4, int), np.ones(4))
    np.testing.assert_allclose(known.inverse_roots, known.pulls**-0.5, rtol=1e-15)


def test_only_a_rule_that_names_a_field_has_it_worked_out_ahead():
    for field in ("scaled_mean", "inverse_root_pulls"):
        assert lanes.reads(Ucb1(), field)
        assert not lanes.reads(EpsilonGreedy(), field)


def test_a_rule_gets_the_same_fields_if_they_are_not_worked_out_ahead(monkeypatch):
    ahead = run_of("bandit", only("ucb1"), "steps=300")
    monkeypatch.setattr("engine.bandit.batch.reads", lambda rule, field: False)
    asked = run_of("bandit", only("ucb1"), "steps=300")
    for column in ("arm", "scores"):
        np.testing.assert_allclose(asked.column("ucb1", column), ahead.column("ucb1", column), 1e-6)
