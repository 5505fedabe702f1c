import numpy as np
import pytest

from engine.airfare.learning.features import Features
from engine.airfare.solution import Solution
from engine.experiment.statistics import Stats
from engine.scenario import load, validate
from tests.benchmarks.learners import markets, share_of_optimum
from tests.helpers import LEARNER_KINDS, last_line, run_of, summary_of


def learner(kind, extra=""):
    return f'learners={{it={{kind="{kind}"{extra}}}}}'


@pytest.mark.parametrize(
    ("kind", "flights", "least"),
    [
        ("model-based", 300, 219.0),
        ("q-learning", 20_000, 219.0),
        ("sarsa", 20_000, 217.5),
        ("monte-carlo-control", 20_000, 217.5),
        ("linear-q", 2_000, 0.995 * 219.9864),
        ("dyna-q", 2_000, 0.985 * 219.9864),
        ("expected-sarsa", 20_000, 0.985 * 219.9864),
        ("double-q", 20_000, 0.985 * 219.9864),
        ("actor-critic", 20_000, 0.985 * 219.9864),
    ],
)
def test_defaults_come_near_the_optimum(kind, flights, least):
    summary = summary_of("airfare", learner(kind), f"episodes={flights}", "runs=15")
    assert least <= np.median(summary.learner("it").revenues) < 219.9864


def test_q_learning_on_twenty_states_stays_below_aggressive():
    coarse = learner("q-learning", ', seats_per_band="scenario"')
    summary = summary_of("airfare", coarse, "episodes=200000", "runs=5")
    assert np.median(summary.learner("it").revenues) < 210.5155


@pytest.mark.parametrize("kind", ["model-based", "q-learning", "linear-q", "dyna-q"])
def test_defaults_carry_over_to_other_markets(kind):
    shares = [share_of_optimum(market, {"kind": kind}, 5) for market in markets(2, 7)]
    assert np.median(shares) >= (0.995 if kind == "linear-q" else 0.985)


@pytest.mark.parametrize(("bands", "revenue"), [("1", 219.9864), ('"scenario"', 218.3796)])
def test_policy_iteration_climbs_from_standard_to_the_best(bands, revenue):
    run = run_of("airfare", learner("policy-iteration", f", seats_per_band={bands}"), "episodes=12")
    climb = [run.policy_revenue("it", step) for step in range(0, 49, 4)]
    assert round(climb[0], 4) == 207.3545
    assert round(climb[-1], 4) == revenue
    assert np.diff(climb).min() > -1e-9


@pytest.mark.parametrize("kind", ["q-learning", "sarsa", "expected-sarsa", "monte-carlo-control"])
def test_each_update_is_the_textbook_one(kind):
    settings = ', seats_per_band="scenario", alpha=0.25, decay=0, epsilon=0.3, epsilon_decay=0'
    run = run_of("airfare", learner(kind, settings), "episodes=150", "discount=0.9")
    sales, q = [run.sale("it", step) for step in range(1, run.length + 1)], {}
    for row, sale in enumerate(sales):
        ahead = q.get(sale.next_state, {})
        if kind == "q-learning":
            future = max(ahead.values(), default=0)
        elif kind == "expected-sarsa":
            future = 0.7 * max(ahead.values(), default=0) + 0.03 * sum(ahead.values())
        elif kind == "sarsa":
            future = ahead.get(sales[row + 1].adjustment, 0) if sale.next_state else 0
        else:
            rest = sales[row + 1 : row + 4 - sale.segment]
            future = sum(0.9**k * later.reward for k, later in enumerate(rest))
        values = q.setdefault(sale.state, {})
        old = values.get(sale.adjustment, 0)
        values[sale.adjustment] = old + 0.25 * (sale.reward + 0.9 * future - old)
        assert run.learners["it"].update(row + 1).after == pytest.approx(values[sale.adjustment])


def test_double_q_picks_in_one_table_and_values_in_the_other():
    settings = ', seats_per_band="scenario", decay=0, alpha=0.25'
    run, tables = run_of("airfare", learner("double-q", settings), "episodes=150"), ({}, {})
    coins = run.column("it", "table")
    for step, coin in enumerate(coins.tolist(), 1):
        sale, a, b = run.sale("it", step), tables[coin], tables[1 - coin]
        ahead = a.get(sale.next_state)
        future = b[sale.next_state][max(sorted(ahead), key=ahead.get)] if ahead else 0
        old = a.setdefault(sale.state, {}).get(sale.action, 0)
        new = a[sale.state][sale.action] = old + 0.25 * (sale.reward + future - old)
        b.setdefault(sale.state, {}).setdefault(sale.action, new)
        assert run.learners["it"].update(step).after == pytest.approx(new)
    assert abs(coins.mean() - 0.5) < 4 * 0.5 / np.sqrt(len(coins))


def test_dyna_q_without_planning_is_q_learning():
    same = ", seats_per_band=10, epsilon=0.3, epsilon_decay=0, decay=0.2"
    kinds = (learner("q-learning", same), learner("dyna-q", same + ", planning_steps=0"))
    runs = [run_of("airfare", kind, "episodes=200") for kind in kinds]
    assert np.array_equal(*(run.column("it", "after") for run in runs))


def test_the_actor_follows_the_gradient_and_earns_what_its_chances_are_scored():
    settings = ', seats_per_band="scenario", decay=0, alpha=0.25'
    run, states = run_of("airfare", learner("actor-critic", settings), "episodes=100"), {}
    for step in range(1, run.length + 1):
        sale = run.sale("it", step)
        value, variance, theta = states.get(sale.state, (0, 0, np.zeros(10)))
        chances = np.exp(theta) / np.exp(theta).sum()
        assert run.choice("it", step).chances == pytest.approx(chances, rel=1e-5)
        error = sale.reward + states.get(sale.next_state, [0])[0] - value
        variance += 0.25 * (error**2 - variance)
        theta = theta + 0.1 * error / (variance**0.5 or 1) * (np.eye(10)[sale.action] - chances)
        states[sale.state] = value + 0.25 * error, variance, theta
    frozen = learner("actor-critic", ", actor_alpha=0")
    summary = summary_of("airfare", frozen, "episodes=200", "runs=10")
    earned = Stats.of(summary.revenues("it"))
    assert abs(earned.mean - summary.learner("it").revenues[0]) < 4 * earned.se < 5


def test_linear_q_holds_the_least_squares_fit():
    """In the last segment, whose targets are rewards alone. Flight 303 is between refits."""
    run = run_of("airfare", learner("linear-q"), "episodes=303")
    problem, sales = run.learners["it"].problem, run.sales("it")
    features = Features.of(problem, 16)
    each = features.table(np.eye(features.size()))
    x = each[:, problem.bands.of_seats[sales.booked[3::4]], sales.action[3::4]]
    precision = x @ x.T + np.linalg.inv(features.prior(problem))
    weights = np.linalg.solve(precision, x @ sales.reward[3::4])
    assert run.column("it", "weights")[-1] == pytest.approx(weights, abs=1e-4)


def test_sell_outs_do_not_drag_the_estimate_of_demand_down():
    """Most flights fill in P4, so its mean sales are far below its demand of 73.5."""
    run = run_of("airfare", learner("model-based"), "episodes=3000")
    track = run.tracks["it"]
    percents = np.array(run.scenario.adjustments)[track["action"]]
    late = slice(8003, None, 4)
    truth = 73.5 - 2 * percents[late]
    assert (truth - track["sold"][late]).mean() > 1
    assert np.abs(track["expected"][late] - truth).mean() < 0.6


@pytest.mark.parametrize("kind", LEARNER_KINDS)
def test_the_base_fare_changes_no_decision(kind):
    runs = [run_of("airfare", learner(kind), "episodes=200", f"base_fare={f}") for f in (1, 173.5)]
    assert np.array_equal(*(run.column("it", "action") for run in runs))


@pytest.mark.parametrize("kind", LEARNER_KINDS)
def test_the_trace_gives_the_policy_that_was_scored(kind):
    run = run_of("airfare", learner(kind), "episodes=300")
    flights, revenues = run.revenue_curve("it", run.length)
    assert [run.policy_revenue("it", 4 * n) for n in flights] == pytest.approx(revenues, rel=1e-9)


@pytest.mark.parametrize("kind", ["q-learning", "actor-critic"])
def test_a_learned_policy_earns_the_same_as_a_scenarios_policy(kind):
    run = run_of("airfare", learner(kind), "episodes=500")
    policy = run.policy("it", run.length).as_policy(run.scenario).model_dump()
    saved = validate(load("airfare").as_data() | {"policies": {"saved": policy}}, "saved")
    assert Solution(saved).policies["saved"].revenue == pytest.approx(
        run.policy_revenue("it", 2000)
    )


def test_the_why_line_gives_the_real_numbers():
    run = run_of("airfare", learner("q-learning"), "episodes=2")
    sale = run.sale("it", 1)
    explanation = run.explain("it", 1)
    assert f"Sold {sale.sold}" in explanation.sentence
    assert last_line(explanation).endswith(f"= {sale.reward:.2f}")


def test_policy_iteration_finds_the_best_discounted_table():
    planner = learner("policy-iteration", ', seats_per_band="scenario"')
    run = run_of("airfare", planner, "episodes=12", "discount=0.95")
    policy = run.policy("it", run.length).as_policy(run.scenario).model_dump()
    saved = validate(run.scenario.as_data() | {"policies": {"a": policy}, "learners": {}}, "saved")
    assert round(Solution(saved).policies["a"].flight_value, 4) == 202.4336
