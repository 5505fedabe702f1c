import math

import numpy as np
import pytest

from engine.bandit.market import Market
from engine.errors import InputError
from engine.experiment.statistics import Stats
from engine.scenario import load
from tests.helpers import only, run_of, summary_of


@pytest.mark.parametrize(
    ("demand", "cost", "price"),
    [
        ('curve="linear", a=0.9, b=0.01', 0, 45),  # a / 2b + cost / 2
        ('curve="linear", a=0.9, b=0.01', 14, 52),
        ('curve="linear", a=0.9, b=0.04', 0, 20),  # the peak is below the range
        ('curve="exponential", a=1, b=0.03125', 5, 37),  # 1 / b + cost
        ('curve="exponential", a=1, b=0.001', 0, 60),
        ('curve="elasticity", a=40, b=1.6', 15, 40),  # cost × b / (b − 1)
        ('curve="table", probabilities=[0.5, 0.4, 0.35, 0.1, 0.1]', 0, 40),
    ],
)
def test_the_best_price_matches_its_closed_form(demand, cost, price):
    market = Market(load("bandit", [f"demand={{{demand}}}", f"unit_cost={cost}"]))
    assert market.crowds_at(1)[0].best_price == pytest.approx(price, abs=1e-5)


@pytest.mark.parametrize(("cheapest", "b"), [(0, 1.6), (10, 1.6), (1e-9, 1e9)])
def test_constant_elasticity_cannot_pass_certainty(cheapest, b):
    demand = f'demand={{curve="elasticity", a=40, b={b}}}'
    with pytest.raises(InputError, match="must be at most 1"):
        load("bandit", [demand, f"prices=[{cheapest}, 30]"])


def test_metrics_follow_their_definitions():
    summary, steps = summary_of("bandit", "runs=6", "steps=900"), np.arange(1, 901)
    rewards = np.array([p * 2 / (1 + math.exp(0.042 * p)) for p in (20, 30, 40, 50, 60)])
    for number in range(6):
        run = run_of("bandit", "steps=900", number=number)
        for name, result in summary.strategies.items():
            arms = run.column(name, "arm")
            revenue = np.cumsum((20 + 10 * arms.astype(int)) * run.column(name, "bought"))
            hits = steps[(steps > 100) & (revenue / steps >= 0.95 * 13.260216)]
            assert result.regret[number] == pytest.approx(13.260216 * 900 - revenue[-1], abs=1e-3)
            assert result.expected_regret[number] == pytest.approx(
                (rewards.max() - rewards[arms]).sum()
            )
            assert result.reactivity[number] == (hits[9] if len(hits) > 9 else 900)
            assert np.allclose(result.allocation[number], np.bincount(arms, minlength=5) / 900)


def test_regret_is_against_the_best_price_at_each_step():
    summary = summary_of("bandit-drift", 'strategies={it={kind="fixed", price=30}}', "runs=200")
    result = summary.strategies["it"]
    assert result.expected_regret == pytest.approx(10_000 * (60 * 0.46 - 30 * 0.58))
    regret = Stats.of(result.regret)
    assert abs(regret.mean - 102_000) < 4 * regret.se


def test_a_season_moves_demand():
    season = ["season={period=4, swing=0.5}", 'strategies={it={kind="fixed", price=30}}']
    bought = run_of("bandit", *season, "steps=80000").column("it", "bought").reshape(-1, 4)
    expected = 2 / (1 + np.exp(0.042 * 30 / np.array([1, 1.5, 1, 0.5])))
    assert np.abs(bought.mean(axis=0) - expected).max() < 4 * math.sqrt(0.25 / 20_000)


def test_forgetting_pays_when_demand_jumps():
    twins = list(summary_of("bandit-drift", "runs=100").twins())
    assert [(t.variant, t.saving.low > 0) for t in twins] == [
        ("ucb1-window", True),
        ("thompson-fading", True),
    ]


def test_segmenting_pays_from_the_step_that_is_reported():
    summary = summary_of("bandit-segments", "runs=64")
    twins = next(summary.twins())
    each, pooled = (summary.strategies[name].expected_regret_curve for name in twins[:2])
    first = list(summary.curve_steps).index(twins.pays_from)
    assert twins.saving.low > 0
    assert each[first - 1] >= pooled[first - 1]
    assert (each < pooled)[first:].all()


def test_a_strategy_for_each_segment_sees_only_that_segment():
    run = run_of("bandit-segments", "steps=600")
    for step in range(300, 601, 50):
        segment = run.pull("ucb1-each", step).segment
        theirs = run.column("ucb1-each", "segment")[: step - 1] == segment
        pulls = np.bincount(run.column("ucb1-each", "arm")[: step - 1][theirs], minlength=10)
        assert np.array_equal(run.known("ucb1-each", step).pulls, pulls)


def test_between_batches_ucb1_cannot_change_its_mind():
    arms = run_of("bandit", only("ucb1"), "batch=500").column("ucb1", "arm").reshape(-1, 500)
    assert (arms[1:] == arms[1:, :1]).all()
    assert len(set(arms[1:, 0])) > 1
