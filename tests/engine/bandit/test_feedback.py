"""Late news, a history to start from, and prices off the list."""

import math

import numpy as np
import pytest

from engine import api
from engine.experiment.run import Edit
from engine.scenario import load
from engine.studies import new_run
from tests.helpers import ROOT, only, run_of, summary_of

TABLE = 'demand={curve="table", probabilities=[0.6, 0.4, 0.3, 0.2, 0.1]}'
HISTORY = "history={prices=[60, 30], offers=[1000, 500], sales=[150, 220]}"


def counted(run, name, rows):
    arms, bought = run.column(name, "arm")[rows], run.column(name, "bought")[rows]
    return [np.bincount(arms, weights, 5).tolist() for weights in (None, bought)]


def known(run, name, step):
    return [counts.tolist() for counts in run.known(name, step)[:2]]


@pytest.mark.parametrize(("batch", "window"), [(1, 0), (10, 0), (1, 15), (4, 15)])
def test_outcomes_arrive_one_by_one_and_late(batch, window):
    forgets = [f"strategies.thompson.window={window}"] * bool(window)
    run = run_of("bandit", only("thompson"), *forgets, "steps=90", "delay=7", f"batch={batch}")
    for step in range(1, 91):
        heard = max((step - 1) // batch * batch - 7, 0)
        rows = slice(max(heard - window, 0) if window else 0, heard)
        assert known(run, "thompson", step) == counted(run, "thompson", rows), step


def test_a_what_if_changes_the_delay_and_loses_no_outcome():
    edits = [Edit(step=20, setting="delay=30"), Edit(step=70, setting="delay=0")]
    run = new_run(load("bandit", [only("thompson"), "steps=90"]), 0, edits).advance()
    for step, heard in ((21, 20), (45, 20), (60, 29), (72, 71)):
        assert known(run, "thompson", step) == counted(run, "thompson", slice(heard))


def test_a_plugin_learns_as_late_as_its_counts_do():
    class Listener:
        heard = 0

        def choose(self, shop):
            assert self.heard == shop.pulls.sum() == max((shop.step - 1) // 3 * 3 - 5, 0)
            return 30

        def learn(self, price, bought):
            self.heard += 1

    settings = {"steps": 40, "delay": 5, "batch": 3}
    track = api.trace(api.load("bandit", settings, [Listener]))["Listener"]
    assert track["price"].tolist() == [30] * 40


def test_only_a_strategy_that_asks_starts_from_the_history():
    strategies = 'strategies={cold={kind="thompson"}, warm={kind="thompson", use_history=true}}'
    run = run_of("bandit", strategies, HISTORY, "steps=50")
    assert known(run, "cold", 50) == counted(run, "cold", slice(49))
    head_start = np.subtract(known(run, "warm", 50), counted(run, "warm", slice(49)))
    assert head_start.tolist() == [[0, 500, 0, 0, 1000], [0, 220, 0, 0, 150]]


def test_a_fitted_log_gives_a_head_start(tmp_path):
    (tmp_path / "fitted.toml").write_text(
        api.fit(ROOT / "scenarios/logs/sample-offers.csv").scenario_text
    )
    warm = 'strategies={cold={kind="thompson"}, warm={kind="thompson", use_history=true}}'
    [twins] = summary_of(load(tmp_path / "fitted.toml", [warm, "runs=50", "steps=2000"])).twins()
    assert (twins.variant, twins.saving.low > 0) == ("warm", True)


def test_a_fixed_price_may_be_anywhere_on_the_curve():
    settings = 'strategies={it={kind="fixed", price=33.5}}', "steps=2000"
    reward = 33.5 * 2 / (1 + math.exp(0.042 * 33.5))
    result = summary_of("bandit", *settings, "runs=200").strategies["it"]
    assert result.expected_regret == pytest.approx(2000 * (13.25843 - reward), abs=0.1)
    assert abs(result.revenue.mean() - 2000 * reward) < 4 * result.revenue.std() / 200**0.5
    run = run_of("bandit", *settings, "stock=100")
    assert run.standing("it", 2000).revenue == 3350
    assert run.explain("it", 1).startswith("Offered 33.5, as always.")


def test_an_unlisted_price_meets_each_possible_market():
    doubt = "uncertainty={prices=[20, 60], markets=[[1, 1], [0.5, 0.1]]}"
    settings = 'strategies={it={kind="fixed", price=25}}', "steps=1", "runs=2", doubt
    prices = np.array([25, 20, 30, 40, 50, 60])
    rewards = prices * 2 / (1 + np.exp(0.042 * prices)) * [np.ones(6), 0.7 - 0.01 * prices]
    result = summary_of("bandit", *settings).strategies["it"]
    assert result.expected_regret == pytest.approx(rewards[:, 1:].max(axis=1) - rewards[:, 0])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["use_history=true"], r"needs a \[history\]"),
        (["use_history=true", "window=5"], "cannot go with a window"),
        (["use_history=true", "per_segment=true"], "cannot go with per_segment"),
    ],
)
def test_a_history_that_cannot_be_used_is_refused(settings, words):
    with pytest.raises(api.InputError, match=words):
        load("bandit", [f"strategies.thompson.{setting}" for setting in settings])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ([HISTORY, "strategies.thompson.use_history=true", "prices=[30]"], "must be a listed"),
        ([TABLE, 'strategies.it={kind="fixed", price=21}'], "as demand is a table: 20, 30"),
        ([HISTORY, "history.sales=[1, 501]"], "at most that price's 500 offers"),
        (['strategies.it={kind="fixed", price=1}', "demand.a=3"], "chance of a sale 1.4"),
    ],
)
def test_other_refusals(settings, words):
    with pytest.raises(api.InputError, match=words):
        load("bandit", settings)
