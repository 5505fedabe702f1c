import numpy as np
import pytest

from engine.errors import InputError
from engine.experiment.grid import parse_axes
from engine.scenario import load
from engine.studies import new_sweep
from tests.helpers import summary_of


def swept(name, settings, *vary):
    sweep = new_sweep(load(name, settings), list(vary))
    sweep.run()
    return sweep.summary()


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("k=0.1:0.4:0.1", [0.1, 0.2, 0.3, 0.4]),
        ("k=.1,-.5", [0.1, -0.5]),
        ("k=3:1:-1", [3, 2, 1]),
        ("k=greedy,ucb1", ["greedy", "ucb1"]),
        ("k=[1,2],[3]", [[1, 2], [3]]),
    ],
)
def test_values(text, values):
    assert parse_axes([text])[0].values == values


@pytest.mark.parametrize(
    ("vary", "words"),
    [
        (["seed=1:2:0"], "never get from"),
        (["seed=1:2"], "start:stop:step"),
        (["seed=1:1e9:1"], "the limit is 2,500"),
        (["seed=1", "seed=2"], "varied twice"),
        (["strategies.epsilon-greedy.epsilon=0.5,2"], "from 0 to 1"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(vary, words):
    with pytest.raises(InputError, match=words):
        new_sweep(load("bandit"), vary)


def test_each_point_is_the_study_with_those_settings():
    small, key = ["runs=20", "steps=300"], "strategies.epsilon-greedy.epsilon"
    points = swept("bandit", small, f"{key}=0.1,0.4", "batch=3,5").points
    alone = summary_of("bandit", *small, f"{key}=0.4", "batch=3")
    assert points[2].settings == {key: 0.4, "batch": 3}
    assert np.array_equal(points[2].sample, alone.strategies["epsilon-greedy"].expected_regret)


def test_it_says_which_points_it_cannot_tell_from_the_best():
    summary = swept("bandit", ["runs=200"], "strategies.ucb1-tuned.c=0.7,0.7001,5")
    assert [list(point.settings.values()) for point in summary.contests[0].ties] in (
        [[0.7]],
        [[0.7001]],
    )


def test_different_markets_are_ranked_by_what_they_earn():
    summary = swept("bandit", ["runs=20", "steps=2000"], "prices=[20,30],[60]")
    assert summary.best.settings == {"prices": [20, 30]}
    assert summary.points[1].sample.mean() == pytest.approx(8.9362, abs=4 * 21.4 / 200)


@pytest.mark.parametrize(
    ("name", "vary"),
    [
        ("airfare", "discount=0.5,0.9,1"),
        ("airfare", "capacity=500,600"),
        ("airfare", "seed=1,2"),
        ("bandit", "steps=100,200"),
        ("bandit", "runs=2,3"),
        ("bandit", "demand.b=0.03,0.05"),
    ],
)
def test_no_best_is_named_among_different_questions(name, vary):
    summary = swept(name, ["runs=2"], vary)
    data = summary.as_data()
    assert (data["best"], data["best_of_each"], data["points"][0]["behind_best"]) == (
        None,
        [],
        None,
    )


def test_each_market_of_a_grid_has_its_own_best():
    fixed = ["runs=20", "steps=2000", 'strategies={f={kind="fixed", price=20}}']
    data = swept("bandit", fixed, "strategies.f.price=20,60", "demand.b=0.02,0.08").as_data()
    assert data["best"] is None
    assert [list(best["settings"].values()) for best in data["best_of_each"]] == [
        [60, 0.02],
        [20, 0.08],
    ]


def test_exact_revenue_takes_no_flights_and_has_no_doubt():
    key = "overbooking.limit"
    [point] = swept("airfare-overbooking", ["runs=30", "episodes=2000000"], f"{key}=540").points
    exact = summary_of("airfare-overbooking", "runs=1", "episodes=9").exact_revenues(point.leader)
    assert point.interval() == (exact[0],) * 3


def test_an_airfare_sweep_uses_exact_revenue():
    summary = swept("airfare", ["runs=2", "episodes=5"], "policies.standard.table.P1.O1=0,3")
    assert round(summary.points[0].sample.mean(), 4) == 207.3545
