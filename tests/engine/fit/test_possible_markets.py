"""A fitted scenario remembers that it is a guess."""

import csv
import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest

from engine import api
from engine.config.overrides import read_toml
from engine.experiment.run import Edit
from engine.experiment.statistics import Interval
from engine.studies import new_run
from tests.truth.routes import MARKETS, Route, routes
from tests.truth.shops import SHOPS
from tests.truth.verdicts import score_route, score_shop, verdict_on
from tui.cli import execute

# 10 earns 5 a customer. 20 earns 4, 4.8 or 6, and so is best in one market of three.
SHOP = """
study = "bandit"
steps = 100
runs = 7
prices = [10, 20]
demand = { curve = "table", probabilities = [0.5, 0.2] }
strategies.cheap = { kind = "fixed", price = 10 }
strategies.dear = { kind = "fixed", price = 20 }
strategies.thompson = { kind = "thompson" }
uncertainty = { prices = [10, 20], markets = [[1, 1], [1, 1.2], [1, 1.5]] }
"""
# With seats to spare, low earns 1,000. High earns 1,200, times 1 or 1.01.
ROUTE = """
study = "airfare"
episodes = 20
runs = 40
capacity = 60
base_fare = 100
adjustments = [0, 50]
segment_days = [7]
bands = [0]
demand = { model = "poisson", mean = [[10, 8]] }
policies = { low = { table = [[0]] }, high = { table = [[50]] } }
uncertainty = { markets = [[[1, 1]], [[1, 1.01]]], unsupported = [[50]] }
"""


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "guess.toml").write_text(text)
        return str(tmp_path / "guess.toml")

    return write


@pytest.fixture
def printed(written, capsys):
    def run(command, text, *options):
        assert execute([command, written(text), *options]) == 0
        return capsys.readouterr().out

    return run


def test_regret_is_from_the_best_of_each_runs_own_market(written):
    found = api.study(api.load(written(SHOP)))
    assert found["cheap"]["expected_regret"] == pytest.approx([0, 0, 100, 0, 0, 100, 0])
    assert found["dear"]["expected_regret"] == pytest.approx([100, 20, 0, 100, 20, 0, 100])


def test_a_trace_meets_the_market_of_the_studys_run(written):
    shop = api.load(written(SHOP))
    traced = [api.trace(shop, run)["thompson"]["expected_regret"][-1] for run in range(7)]
    assert traced == pytest.approx(api.study(shop)["thompson"]["expected_regret"])
    route = api.load(written(ROUTE), {"uncertainty.markets.1": [[1, 3]], "runs": 4})
    traced = [api.trace(route, run)["high"]["reward"].mean() for run in range(4)]
    assert traced == pytest.approx(api.study(route)["high"]["revenue"])
    assert traced == pytest.approx([1200, 3600] * 2, abs=600)


def test_edits_to_demand_and_prices_move_every_market(written):
    settings = {"prices": [10, 15, 20], "demand.probabilities": [0.8, 0.4, 0.1]}
    scenario = api.load(written(SHOP), settings)
    assert scenario.of_run(5).demand.probabilities == pytest.approx([0.8, 0.5, 0.15])
    run = new_run(scenario, 2, [Edit.parse("50:demand.probabilities=[0.1, 0.2, 0.9]")])
    assert run.market_at(51).chances_at(51) == pytest.approx([0.1, 0.25, 1])
    run = new_run(api.load(written(ROUTE)), 1, [Edit.parse("5:demand.mean=[[10, 4]]")])
    revenues = [run.solution_at(step).policies["high"].revenue for step in (5, 6)]
    assert revenues == pytest.approx([1212, 606])
    # Saving an edited policy writes this scenario, which must be the user's and not the run's.
    assert run.solution_at(1).scenario.possible_markets == 2


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        (SHOP, {"prices": [10, 20, 30], "demand.probabilities": [1, 1, 1]}, "from 10 to 20"),
        (ROUTE, {"adjustments": [0, 50, 60], "demand.mean": [[3, 2, 1]]}, "1 rows of 3 factors"),
        (ROUTE, {"uncertainty.unsupported": [[40]]}, "only values of adjustments"),
    ],
    ids=["prices", "fares", "unsupported"],
)
def test_what_the_markets_do_not_cover_is_refused(written, text, settings, cause):
    with pytest.raises(api.InputError, match=cause):
        api.load(written(text), settings)
    assert api.load(written(text), settings | {"uncertainty.markets": []}).possible_markets == 0


def test_more_runs_do_not_close_an_interval():
    random = np.random.default_rng(0)
    markets = random.normal(size=40)
    sample = np.resize(markets, 100_000) + random.normal(size=100_000)
    assert Interval.of(sample, 40)[1:] == pytest.approx([markets.min(), markets.max()], abs=0.1)


@pytest.mark.parametrize("markets", [5, 40, 200])
def test_an_interval_holds_another_market_95_times_in_100(markets):
    draws = np.random.default_rng(1).normal(size=(1_000, markets + 1))
    ends = np.array([Interval.of(each[1:], markets)[1:] for each in draws])
    held = (ends[:, 0] < draws[:, 0]) & (draws[:, 0] < ends[:, 1])
    assert held.mean() == pytest.approx(0.95, abs=0.021)


def test_every_format_says_that_the_log_cannot_tell(printed):
    many = ("--set", "runs=999")
    words = " ".join(printed("run", SHOP, *many).split())
    assert "The log cannot tell which does best" in words
    assert "in 67% " in words
    data = json.loads(printed("run", SHOP, *many, "--format", "json"))
    assert data["uncertainty"]["winner"] is None
    assert data["uncertainty"]["standings"]["dear"]["leads"] == pytest.approx(1 / 3)
    se = data["strategies"]["dear"]["expected_regret"]["se"]
    assert se == pytest.approx(np.std([100, 20, 0], ddof=1))
    rows = list(csv.DictReader(io.StringIO(printed("run", SHOP, *many, "--format", "csv"))))
    assert {(row["demand"], row["winner"]) for row in rows} == {("fitted", "false")}
    sweep = printed("sweep", SHOP, *many, "--vary", "strategies.dear.price=10,20")
    assert "67% of the 3 possible markets; the log cannot tell it" in " ".join(sweep.split())


def test_a_lead_on_unsupported_fares_names_no_winner(printed):
    data = json.loads(printed("run", ROUTE, "--format", "json"))
    assert data["uncertainty"]["standings"]["low"]["behind_leader"]["mean"] == pytest.approx(206)
    assert (data["uncertainty"]["winner"], data["comparisons"][0]["better"]) == (None, None)
    assert data["optimum"]["unsupported"] == 1
    words = " ".join(printed("run", ROUTE).split())
    assert "high makes 100% of its sales at fares that the log does not support" in words
    assert "exactly" not in words
    assert "no promise" in " ".join(printed("run", ROUTE, "--table", "fares").split())
    supported = ("--set", "uncertainty.unsupported=[]")
    assert "high does best" in printed("run", ROUTE, *supported)
    assert "cannot tell" in printed("run", ROUTE, *supported, "--set", "uncertainty.margin=0.21")


def test_markets_are_wide_where_the_log_is_silent(tmp_path):
    replace(Route(), nudges=0).log(tmp_path / "log.csv", 1, 100)
    result = api.fit(tmp_path / "log.csv", study="airfare")
    doubt = read_toml(result.scenario_text)["uncertainty"]
    spread = np.log(doubt["markets"]).std(axis=0)
    silent = result.scenario.uncertainty.unsupported_flags(result.scenario)
    assert silent[0].sum() == len(result["fares"]) - 1  # every flight opened at one fare
    assert spread[silent].min() > 0.1 > np.median(spread[~silent])
    verdict = verdict_on(result, learners={"q": {"kind": "q-learning"}}, runs=40, episodes=300)
    assert verdict.standings["q"].unsupported > 0.05
    assert verdict.winner != "q"


def test_verdicts_hold_in_the_markets_that_made_the_logs(tmp_path):
    shops = [SHOPS[name] for name in ("small", "kink", "cliff", "best-lowest, large")]
    scores = [score_shop(shop, seed, 1_000, 80) for shop in shops for seed in range(2)]
    route = routes(MARKETS["logit"])["dear-weekends"]
    scores.append(score_route(route, 0, tmp_path / "log.csv"))
    assert sum(score.named for score in scores) >= 3
    assert not any(score.wrong for score in scores)
    assert np.mean([held for score in scores for held in score.held]) >= 0.85


def test_the_booking_report_speaks_of_days_and_seats(capsys):
    assert execute(["fit", "sample-bookings"]) == 0
    report = capsys.readouterr().out
    assert "60–41 days" in report
    assert "120–150" in report
    assert not re.search(r"\b[PO]\d|exact", report)
