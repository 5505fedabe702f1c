import numpy as np
import pytest

from engine.experiment.statistics import Stats
from tests.helpers import run_of, summary_of


@pytest.fixture(scope="module")
def summary():
    return summary_of("airfare", "episodes=20000", "runs=30")


def test_each_update_is_the_textbook_one():
    run = run_of("airfare", "episodes=60", "discount=0.9")
    td, visits, returns, flight = {}, {}, {}, []
    for step in range(1, run.length + 1):
        sale = run.sale("standard", step)
        n = visits[sale.state] = visits.get(sale.state, 0) + 1
        old = td.get(sale.state, 0)
        td[sale.state] = old + (sale.reward + 0.9 * td.get(sale.next_state, 0) - old) / n**0.7
        assert run.update("standard", "td", step).after == pytest.approx(td[sale.state])
        flight = [*flight, sale] if sale.segment else [sale]
        for at, first in enumerate(flight if sale.next_state is None else ()):
            gain = sum(0.9**k * later.reward for k, later in enumerate(flight[at:]))
            returns.setdefault(first.state, []).append(gain)
    for evaluator, expected in (
        ("td", td),
        ("monte-carlo", {s: np.mean(g) for s, g in returns.items()}),
    ):
        values = run.values("standard", evaluator, run.length)
        assert np.isfinite(values).sum() == len(expected)
        for state, value in expected.items():
            assert values[run.scenario.state_called(state)] == pytest.approx(value)


@pytest.mark.parametrize(
    ("evaluator", "state", "target"),
    [
        ("td", (0, 0), 212.748),
        ("td", (1, 2), 143.027),
        ("td", (2, 4), 57.129),
        ("monte-carlo", (0, 0), 221.081),
        ("monte-carlo", (1, 2), 128.870),
        ("monte-carlo", (2, 4), 38.379),
    ],
)
def test_each_method_converges_to_its_own_target(summary, evaluator, state, target):
    learned = Stats.of(summary.estimates("standard", evaluator).values[:, *state])
    assert abs(learned.mean - target) < 4 * learned.se < 1.5


def test_simulated_revenue_and_difference_agree_with_the_exact(summary):
    revenue = Stats.of(summary.revenues("standard"))
    assert abs(revenue.mean - 207.3545) < 4 * revenue.se
    [comparison] = summary.comparisons()
    mean, low, high = comparison.simulated_difference
    assert abs(mean - (210.5155 - 207.3545)) < high - low < 0.02
    assert comparison.better == "aggressive"


@pytest.mark.parametrize("evaluator", ["td", "monte-carlo"])
def test_within_one_percent_after_300_flights(evaluator):
    values = summary_of("airfare", "episodes=300").estimates("standard", evaluator).flight_values
    assert np.median(np.abs(values - 207.3545)) < 0.01 * 207.3545


def test_a_policy_against_its_copy_is_a_tie():
    table = "[[0,0,0,3,8],[-5,-5,0,0,3],[-10,-8,-3,0,0],[-15,-12,-8,-3,0]]"
    [comparison] = summary_of(
        "airfare", f"policies.aggressive.table={table}", "runs=3"
    ).comparisons()
    assert comparison.better is None
    assert comparison.simulated_difference == (0, 0, 0)


def test_a_stochastic_policy_and_poisson_demand_earn_their_exact_revenue():
    mixed = 'policies.steady.table.0.0={"0"=0.25, "-70"=0.75}'
    summary = summary_of("clearance", mixed, "runs=50")
    for name, policy in summary.solution.policies.items():
        revenue = Stats.of(summary.revenues(name))
        assert abs(revenue.mean - policy.revenue) < 4 * revenue.se


def test_the_published_procedure_favours_any_challenger():
    summary = summary_of("airfare-original")
    [comparison] = summary.comparisons()
    assert [(t.ahead, t.states, t.runs_better) for t in comparison.learned_tests] == [
        (12, 12, 200)
    ] * 3
    low, high = np.percentile(summary.estimates("standard", "td").values[:, 0, 0], [5, 95])
    assert 50 < low < 59.76 < high < 75
    without_last = [p.revenue_by_segment[:3].sum() for p in summary.solution.policies.values()]
    assert np.round(without_last, 2).tolist() == [186.53, 181.64]
