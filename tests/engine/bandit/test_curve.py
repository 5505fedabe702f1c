import numpy as np
import pytest
from scipy.stats import gamma, poisson

from engine.bandit import curve_fit
from engine.bandit.curve_fit import Workspace, fit
from engine.bandit.curve_prior import PRIOR_PULLS, PRIOR_SALES, shapes
from tests.benchmarks.curve import expected_regret as regret
from tests.benchmarks.curve import lost
from tests.benchmarks.markets import (
    Market,
    awkward_markets,
    named_markets,
    random_markets,
    stocked_markets,
)
from tests.helpers import only, run_of, summary_of

PRICES = np.array([20.0, 30, 40, 50, 60])
CHANCES = 2 / (1 + np.exp(0.042 * PRICES))


def test_the_published_study():
    # One run's sd is about 1,700, so this is 1,275 and three standard errors.
    assert regret(named_markets()[0], "curve", 4_000) < 1_355


@pytest.mark.parametrize("market", named_markets()[1:], ids=lambda market: market.family)
def test_no_named_market_is_much_worse_than_ucb1(market):
    assert regret(market, "curve", 300) < 1.25 * regret(market, "ucb1", 600)


@pytest.mark.parametrize("first", [0, 2])
def test_over_a_market_and_its_mirror_it_beats_ucb1(first):
    pair = awkward_markets()[first : first + 2]
    own, theirs = (sum(lost(m, kind, 400) for m in pair) for kind in ("curve", "ucb1"))
    assert own < 0.85 * theirs


def test_it_does_not_give_up_on_a_dear_price_that_sells_seldom():
    market = awkward_markets()[-1]
    assert regret(market, "curve", 1_000) < 2 * regret(market, "thompson", 1_000)


@pytest.mark.parametrize("offers", [10**5, 10**12])
@pytest.mark.parametrize("chance", [0, 1e-5])
def test_a_long_history_at_a_price_that_hardly_sells_does_not_blind_it(offers, chance):
    summary = summary_of(
        "bandit",
        "runs=32",
        "steps=3000",
        f'demand={{curve="table", probabilities=[0.6, 0.55, 0.5, 0.48, {chance}]}}',
        f"history={{prices=[60], offers=[{offers}], sales=[{round(chance * offers)}]}}",
        only("curve", "thompson"),
        "strategies.curve.use_history=true",
        "strategies.thompson.use_history=true",
    )
    own, theirs = (each.expected_regret.mean() for each in summary.strategies.values())
    assert own < theirs


def test_markets_that_it_was_not_tuned_on():
    markets = [market for market in random_markets(2, 66) if market.steps < 20_000]
    own, theirs = (np.mean([lost(m, kind, 16) for m in markets]) for kind in ("curve", "ucb1"))
    assert own < 0.6 * theirs


def test_it_paces_a_stock_better_than_ts_update():
    markets, kinds = stocked_markets(2, 44), ("curve", "thompson-stock")
    own, theirs = (np.mean([lost(m, kind, 8) for m in markets]) for kind in kinds)
    assert own < 0.6 * theirs


def test_it_does_not_settle_on_the_wrong_mix_over_a_long_stock():
    prices, chances = np.array([29.9, 34.9, 39.9, 44.9]), np.array([0.8, 0.6, 0.3, 0.1])
    market = Market("", prices, chances, stock=5_000)
    assert regret(market, "curve", 200) < regret(market, "thompson-stock", 200)


def test_hundreds_of_prices_cost_little_more_than_a_few():
    few, many = (
        lost(Market("", prices, 2 / (1 + np.exp(0.042 * prices)), steps=1_000), "curve", 32)
        for prices in (np.linspace(10, 100, count) for count in (16, 400))
    )
    assert many < few + 2


def test_its_picture_of_a_stock_gives_the_scores_that_it_chose_by():
    run = run_of("bandit-stock", only("curve"))
    for step in (1, 100, 900):
        band, chance = run.reasoning("curve", step).picture, run.belief("curve", step)[1]
        net = np.array(run.scenario.prices) - band.bid
        assert (band.scores / net >= chance - 1e-3).all()
        assert band.centre == pytest.approx(net * chance)


def test_its_fit_is_the_posterior_by_summing_over_shapes_and_levels():
    pulls, sales = np.array([90.0, 260, 0, 140, 30]), np.array([17.0, 31, 0, 9, 0])
    work = Workspace.of(PRICES)
    work.trust[:] = 1
    fit(pulls, sales, pulls.sum(), work)

    levels = np.linspace(0.05, 1, 200)[:, np.newaxis]
    chances = levels * shapes(PRICES)[:, np.newaxis]  # [price, level, shape]
    likelihood = poisson.pmf(sales[:, None, None], pulls[:, None, None] * chances).prod(axis=0)
    posterior = likelihood * gamma.pdf(levels, PRIOR_SALES, scale=1 / PRIOR_PULLS)
    expected = [(posterior * chances**power).sum(axis=(1, 2)) for power in (1, 2, 3)]
    np.testing.assert_allclose(work.moments.T, expected / posterior.sum(), rtol=1e-3)


def test_between_knots_its_fit_is_close_to_one_at_every_price(monkeypatch):
    prices = np.linspace(20, 60, 200)
    pulls = np.full(200, 2.0)
    sales = np.random.default_rng(0).binomial(2, 2 / (1 + np.exp(0.042 * prices))).astype(float)
    coarse, fine = Workspace.of(prices), Workspace.of(prices)
    for work in (coarse, fine):
        work.trust[:] = 1
        fit(pulls, sales, pulls.sum(), work)
        monkeypatch.setattr(curve_fit, "FEWEST_KNOTS", 200)
    assert not np.array_equal(coarse.moments, fine.moments)
    np.testing.assert_allclose(coarse.moments, fine.moments, rtol=0.02)


def test_its_band_narrows_and_mostly_holds_the_truth():
    runs = [run_of("bandit", only("curve"), "steps=3000", number=n) for n in range(60)]
    early, late = (np.array([run.belief("curve", step) for run in runs]) for step in (30, 3000))
    assert (late[:, 2] - late[:, 0]).mean() < (early[:, 2] - early[:, 0]).mean() / 2
    assert ((late[:, 0] < CHANCES) & (late[:, 2] > CHANCES)).mean() > 0.8


def test_the_order_of_the_prices_does_not_matter():
    offered = []
    for prices in ([20, 30, 40, 50, 60], [50, 20, 60, 40, 30]):
        run = run_of("bandit", only("curve"), f"prices={prices}", "steps=2000")
        offered.append(np.array(prices)[run.column("curve", "arm")])
    assert np.array_equal(*offered)
