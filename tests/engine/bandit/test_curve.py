import numpy as np
import pytest

from engine.bandit.curve_fit import HEIGHT_DOUBT, TRUST
from engine.bandit.curve_prior import shapes
from tests.benchmarks.curve import expected_regret as regret
from tests.benchmarks.curve import lost
from tests.benchmarks.markets import Market, named_markets, random_markets, stocked_markets
from tests.helpers import only, run_of

PRICES = np.array([20.0, 30, 40, 50, 60])
CHANCES = 2 / (1 + np.exp(0.042 * PRICES))


def test_the_published_study():
    assert regret(named_markets()[0], "curve", 4_000) < 1_520


@pytest.mark.parametrize("market", named_markets()[1:], ids=lambda market: market.family)
def test_no_named_market_is_much_worse_than_ucb1(market):
    assert regret(market, "curve", 300) < 1.25 * regret(market, "ucb1", 600)


def test_markets_that_it_was_not_tuned_on():
    markets = [market for market in random_markets(2, 66) if market.steps < 20_000]
    own, theirs = (np.mean([lost(m, kind, 16) for m in markets]) for kind in ("curve", "ucb1"))
    assert own < 0.6 * theirs


def test_it_paces_a_stock_better_than_ts_update():
    markets, kinds = stocked_markets(2, 22), ("curve", "thompson-stock")
    own, theirs = (np.mean([lost(m, kind, 8) for m in markets]) for kind in kinds)
    assert own < 0.6 * theirs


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


def test_its_fit_is_the_posterior_by_plain_linear_algebra():
    run = run_of("bandit", only("curve"), "steps=2000")
    fits, turn = [], 1
    while turn < 2000:
        fits.append(turn)
        turn += max(1, int(np.ceil((turn - 1) / 8)))
    step = fits[-1]
    pulls, sales, _ = run.counts("curve", step - 1)
    last = run.belief("curve", step - 1)[1]
    observed = np.sqrt(sales / np.maximum(pulls, 1))
    noise = np.diag((1 - last) / (2 * np.maximum(pulls, 1e-9) * (1 + observed / np.sqrt(last))))

    means, logs = [], []
    for root, drift in zip(*(table.T for table in shapes(PRICES)), strict=True):
        level = min(1, (sales.sum() + 0.5) / (1 + pulls @ root**2))
        walk = level * (HEIGHT_DOUBT + drift.cumsum())
        prior = np.outer(root, root) * np.minimum.outer(walk, walk)
        error, inverse = observed - root * level**0.5, np.linalg.inv(prior + noise)
        centre = root * level**0.5 + prior @ inverse @ error
        means.append(centre**2 + np.diag(prior - prior @ inverse @ prior))
        logs.append(-TRUST * (error @ inverse @ error - np.linalg.slogdet(inverse)[1]) / 2)
    expected = np.average(means, axis=0, weights=np.exp(logs - np.max(logs)))
    np.testing.assert_allclose(run.belief("curve", step)[1], expected, rtol=1e-3)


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
