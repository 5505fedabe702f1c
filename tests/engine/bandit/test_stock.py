"""Limited stock, on Ferreira, Simchi-Levi and Wang's market and against plain solvers."""

import gymnasium
import numpy as np
import pytest
from scipy.optimize import linprog

from engine import api, recording
from engine.bandit.decision import Reason
from engine.bandit.definition import BANDIT
from engine.bandit.market import Market
from engine.bandit.pacing import best_mix
from engine.errors import InputError
from engine.experiment.run import Edit
from engine.experiment.sweep import Sweep
from engine.scenario import load
from engine.studies import new_run
from tests.helpers import only, run_of, same_tracks, summary_of

MARKET = (
    "prices=[29.9, 34.9, 39.9, 44.9]",
    'demand={curve="table", probabilities=[0.8,0.6,0.3,0.1]}',
)
MOVING = (
    "steps=600",
    "stock=90",
    "season={period=250, swing=0.3}",
    'changes=[{step=300, demand={curve="linear", a=0.9, b=0.01}, segment="rich"}]',
    'segments={thrifty={weight=3, demand={curve="logistic", a=1.2, b=0.06}}, '
    'rich={demand={curve="exponential", a=0.9, b=0.015}}}',
)


def error_of(sample):
    return sample.std(ddof=1) / len(sample) ** 0.5


def whole_table(market, stock, steps):
    """[customers served, units left], by the Bellman equation as textbooks write it."""
    values = np.zeros((steps + 1, stock + 1))
    for step in range(steps, 0, -1):
        p, later = market.chances[market.regimes(np.array(step))][..., np.newaxis], values[step]
        offers = p * (market.margins[:, np.newaxis] + later[:-1]) + (1 - p) * later[1:]
        values[step - 1, 1:] = market.shares @ np.maximum(offers.max(axis=1), later[1:])
    return values


@pytest.mark.parametrize(
    ("steps", "stock", "optimum", "shortfall"),
    [
        (1_000, 250, 10_093.504, 69),
        (1_000, 500, 17_939.768, 144),
        (10_000, 2_500, 100_993.510, 64),
        (10_000, 5_000, 179_489.768, 180),
    ],
)
def test_the_optimum_and_ts_update(steps, stock, optimum, shortfall):
    sizes = f"steps={steps}", f"stock={stock}", f"runs={max(100, 400_000 // steps)}"
    summary = summary_of("bandit", *MARKET, *sizes, only("thompson-stock"))
    assert summary.as_data()["optimum"]["revenue"] == pytest.approx(optimum, abs=5e-4)
    result = summary.strategies["thompson-stock"]
    luck = result.regret - result.expected_regret
    assert abs(luck.mean()) < 4 * error_of(luck)
    # The measured figures are a sample too, and are rounded.
    assert abs(result.expected_regret.mean() - shortfall) < 4 * error_of(result.regret)
    assert result.sold.max() == stock


@pytest.mark.parametrize("stock", [1, 90, 700])
def test_the_optimum_with_segments_seasons_and_changes(stock):
    market = Market(load("bandit-segments", [*MOVING, f"stock={stock}"]))
    assert market.pace.revenue[-1] == pytest.approx(whole_table(market, stock, 600)[0, -1])


def test_a_plugin_that_knows_the_optimum_earns_it_and_keeps_its_pace():
    settings = {"steps": 300, "stock": 60, "runs": 150, "season": {"period": 300, "swing": 0.6}}
    settings |= {"demand.a": 1.5, "prices": [20, 30, 40]}
    market = Market(api.load("bandit", settings))
    values, chances = (
        whole_table(market, 60, 300),
        market.chances[market.regimes(np.arange(301)), 0],
    )

    def knowing(shop):
        bid = values[shop.step, shop.stock] - values[shop.step, shop.stock - 1]
        gains = chances[shop.step] * (shop.margins - bid)
        return gains if gains.max() > 0 else None

    result = api.study(api.load("bandit", settings, [knowing]))["knowing"]
    assert result["expected_regret"].max() < 1e-6
    assert abs(result["revenue"].mean() - values[0, -1]) < 4 * error_of(result["revenue"])
    assert result["sold"].mean() == pytest.approx(market.pace.sold[-1], abs=0.5)


def test_the_mix_solves_the_linear_programme():
    rng = np.random.default_rng(0)
    for _ in range(150):
        margins, rate = rng.uniform(-2, 9, rng.integers(1, 9)), rng.random() ** 2
        chances = rng.choice([0, 1, *rng.random(6)], len(margins))
        mix = best_mix(margins * chances, margins, rate)
        best = linprog(-margins * chances, [chances, np.ones(len(margins))], [rate, 1])
        shares = np.bincount(mix[:2], [1 - mix.fast_share, mix.fast_share], len(margins) + 1)[:-1]
        assert [mix.reward, shares @ (margins * chances)] == pytest.approx([-best.fun] * 2)
        assert shares @ chances <= rate + 1e-12


def test_without_a_stock_it_is_thompson():
    run = run_of("bandit", only("thompson", "thompson-stock"), "steps=300")
    assert np.array_equal(*(run.column(name, "arm") for name in run.names))


def test_a_run_matches_its_study_however_it_is_cut_and_survives_a_recording(tmp_path):
    scenario = load("bandit-segments", [*MOVING, only("thompson", "thompson-stock"), "runs=3"])
    whole, pieces = run_of(scenario, number=2), new_run(scenario, 2)
    while pieces.length < 600:
        pieces.advance(37)
    assert same_tracks(whole, pieces)
    for name, result in summary_of(scenario).strategies.items():
        assert whole.standing(name, 600).expected_regret == result.expected_regret[2]
    recording.save(recording.Recording(whole), tmp_path / "run.pricelab")
    assert same_tracks(whole, recording.load(tmp_path / "run.pricelab").run)
    last = next(whole.rows(range(599, 600)))
    assert (last["price"], last["stock"], last["reason"]) == (None, 0, "sold-out")
    assert whole.explain("thompson", 600) == "Sold out: nothing is left to offer."


def test_what_ifs_cut_and_restore_the_stock():
    scenario = load("bandit", [*MARKET, only("thompson"), "steps=900", "stock=500"])
    edits = [Edit(step=300, setting="stock=10"), Edit(step=400, setting="stock=900")]
    run = new_run(scenario, 0, edits).advance()
    closed = np.flatnonzero(run.column("thompson", "reason") == Reason.SOLD_OUT)
    assert closed.tolist() == list(range(300, 400))
    earned = np.diff(run.benchmark(np.array([300, 400, 900])))
    assert earned == pytest.approx([0, 500 * 29.9 * 0.8])


def test_a_person_may_offer_nothing():
    run = new_run(load("bandit", [only("thompson"), "stock=5"]), interactive=True).advance(3, 5)
    assert (run.explain("you", 3), run.stock_left("you", 3)) == ("You offered nothing.", 5)


def test_gymnasium_keeps_the_stock_and_pays_late():
    scenario = load("bandit", [only("thompson"), "steps=80", "stock=20", "delay=6"])
    run, env = run_of(scenario), gymnasium.make("engine.gym:pricelab/Bandit-v0", scenario=scenario)
    assert (env.reset(seed=1)[0].tolist(), env.action_space.n) == ([0, 0, 20], 6)
    arms, earned = run.column("thompson", "arm"), run.arrays("thompson")["reward"]
    seen, rewards, _, _, infos = zip(*(env.step(arm % 5) for arm in arms), strict=True)
    assert [each[2] for each in seen] == [run.stock_left("thompson", n) for n in range(1, 81)]
    assert list(rewards) == [*[0] * 6, *earned[:73], earned[73:].sum()]
    assert [info["action"] for info in infos] == [*[-1] * 6, *arms[:74]]
    assert arms[-1] == 5


def test_tables_of_a_study_say_what_the_stock_fetched():
    summary = summary_of("bandit", *MARKET, "steps=50", "stock=5", "runs=4", only("thompson"))
    means = {row["metric"]: row["mean"] for row in summary.rows()}
    runs = list(summary.run_rows())
    assert means["sold"] == 5
    assert means["revenue"] == pytest.approx(summary.best_revenue - means["regret"])
    assert means["lasted"] == np.mean([row["lasted"] for row in runs])


def test_a_sweep_will_not_reward_selling_out_as_reactivity():
    with pytest.raises(InputError, match="Reactivity cannot rank"):
        Sweep(BANDIT, load("bandit-stock"), ["delay=0,10"], "reactivity")


def test_a_delay_past_the_run_is_no_news_at_all():
    settings = (*MARKET, "steps=50", "stock=20", only("thompson"))
    assert same_tracks(*(run_of("bandit", *settings, f"delay={d}") for d in (50, 1_000_000)))


def test_refusals():
    with pytest.raises(api.InputError, match="steps × stock 500,000,000,000; the limit"):
        load("bandit", ["steps=1000000", "stock=500000"])
    with pytest.raises(api.InputError, match="whether stock is limited cannot change"):
        new_run(load("bandit"), 0, [Edit(step=5, setting="stock=10")])
    with pytest.raises(api.InputError, match="only where there is a stock"):
        api.trace(api.load("bandit", {"steps": 2}, [_silent]))


def _silent(shop):
    return None
