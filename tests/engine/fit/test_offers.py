import math
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit

from engine.bandit.market import Market
from engine.fit.fitting import fit

PRICES = np.array([20, 30, 40, 50, 60])
CURVES = {
    "logit": (lambda p: expit(4 - 0.1 * p), {"intercept": 4, "slope": -0.1}),
    "logistic": (lambda p: 2 / (1 + np.exp(0.042 * p)), {"a": 2, "b": 0.042}),
    "exponential": (lambda p: 1.5 * np.exp(-0.03 * p), {"a": 1.5, "b": 0.03}),
    "linear": (lambda p: np.maximum(0, 1.1 - 0.02 * p), {"a": 1.1, "b": 0.02}),
}


def totals(prices, visitors, sales):
    return [("price", "visitors", "sales"), *np.broadcast(prices, visitors, sales)]


def test_the_logit_through_two_prices_has_its_textbook_estimates(fitted):
    logit = fitted(totals([10, 20], 100, [60, 25])).logit
    slope = (math.log(25 / 75) - math.log(60 / 40)) / 10
    assert logit.slope == pytest.approx(slope, rel=1e-6)
    assert logit.intercept == pytest.approx(math.log(60 / 40) - 10 * slope, rel=1e-6)
    assert logit.slope_se == pytest.approx(math.sqrt(1 / 60 + 1 / 40 + 1 / 25 + 1 / 75) / 10)


@pytest.mark.parametrize("family", CURVES)
def test_each_curve_is_recovered_and_its_scenario_agrees(fitted, scenario_of, family):
    chance, parameters = CURVES[family]
    result = fitted(totals(PRICES, 10**8, (10**8 * chance(PRICES)).round()), unit_cost="5")
    assert result.chosen.name == family
    assert result.chosen.parameters == pytest.approx(parameters, rel=1e-5)
    grid = np.linspace(20, 60, 40_001)
    assert result.best.price == pytest.approx(grid[((grid - 5) * chance(grid)).argmax()], abs=2e-3)
    assert Market(scenario_of(result)).crowds_at(1)[0].best_price == pytest.approx(
        result.best.price
    )


def test_the_interval_has_the_width_that_the_delta_method_gives(fitted):
    chance, n = CURVES["logit"][0](PRICES), 20_000
    best = fitted(totals(PRICES, n, (n * chance).round())).best

    def peak(intercept, slope):
        return brentq(lambda p: 1 + slope * p * expit(-intercept - slope * p), 1, 100)

    gradient = (np.array([peak(4 + 1e-6, -0.1), peak(4, -0.1 + 1e-6)]) - peak(4, -0.1)) / 1e-6
    design = np.column_stack([np.ones(5), PRICES])
    information = design.T * (n * chance * (1 - chance)) @ design
    se = math.sqrt(gradient @ np.linalg.solve(information, gradient))
    assert best.high - best.low == pytest.approx(2 * 1.96 * se, rel=0.02)


def test_one_row_an_offer_matches_totals(fitted):
    sales = [30, 24, 15, 9, 4]
    answers = [
        (p, ["no", "Yes"][i < k]) for p, k in zip(PRICES, sales, strict=True) for i in range(40)
    ]
    expected = fitted(totals(PRICES, 40, sales)).logit
    assert fitted([("price", "bought"), *answers]).logit == pytest.approx(expected)


@pytest.mark.parametrize("sold", ["units>0", ">=1", "units=1,2.5", "1,2.5", "units!=0"])
def test_sold_says_what_counts(fitted, sold):
    rows = [("price", "units"), (1, 2.5), (1, 1), (1, 0), (2, 1), (2, 0), (2, 0)]
    assert fitted(rows, sold=sold).sales.tolist() == [2, 1]


@pytest.mark.parametrize("scale", [1e-6, 1e9])
def test_the_currency_does_not_matter(fitted, scenario_of, scale):
    sales = [600, 440, 315, 220, 150]
    plain, scaled = (fitted(totals(PRICES * s, 1000, sales)) for s in (1, scale))
    assert np.array(scaled.best) == pytest.approx(scale * np.array(plain.best), rel=1e-5)
    assert Market(scenario_of(scaled)).chances == pytest.approx(Market(scenario_of(plain)).chances)


def test_a_cliff_falls_back_to_the_table(fitted, scenario_of):
    result = fitted(totals(PRICES, 1000, [520, 500, 490, 60, 55]))
    assert (result.chosen.name, result.best.price) == ("table", 40)
    assert scenario_of(result).demand.probabilities == [0.52, 0.5, 0.49, 0.06, 0.055]


def test_perfect_separation_has_no_curve(fitted):
    result = fitted(totals(PRICES, 10, [10, 10, 4, 0, 0]))
    assert (result.chosen.name, result.best.price) == ("table", 30)
    assert math.isnan(result.logit.slope)


def test_scattered_days_widen_the_interval_and_keep_the_curve(fitted):
    random, prices = np.random.default_rng(1), PRICES.repeat(40)
    sales = random.binomial(1000, expit(4 - 0.1 * prices + random.normal(0, 0.3, 200)))
    daily = fitted(totals(prices, 1000, sales))
    pooled = fitted(totals(PRICES, 40_000, sales.reshape(5, 40).sum(axis=1)))
    assert daily.chosen.name == "logit"
    assert daily.dispersion > 10
    assert daily.logit.slope_se == pytest.approx(pooled.logit.slope_se * daily.dispersion**0.5)


def test_thousands_of_prices(fitted, scenario_of):
    random = np.random.default_rng(2)
    prices = random.uniform(20, 60, 5000).round(4)
    bought = random.random(5000) < expit(4 - 0.1 * prices)
    result = fitted([("price", "bought"), *zip(prices, bought, strict=True)])
    assert result.logit.slope == pytest.approx(-0.1, abs=4 * result.logit.slope_se)
    listed = scenario_of(result).prices
    assert (len(listed), listed[0], listed[-1]) == (20, prices.min(), prices.max())


def test_single_precision_noise_is_not_a_new_price(fitted):
    rows = totals(["1.190000057220459", "1.19", "0.5899999737739563"], 100, [30, 32, 60])
    assert fitted(rows).prices.tolist() == [0.59, 1.19]


@pytest.mark.parametrize(
    ("sales", "price", "words"),
    [
        ([900, 890, 870, 850, 820], 60, "igher prices are untested"),
        ([400, 99, 20, 4, 1], 20, "Lower"),
    ],
)
def test_an_untried_price_is_never_recommended(fitted, sales, price, words):
    result = fitted(totals(PRICES, 1000, sales))
    assert result.best.price == price
    assert words in result.findings[-1]


def test_a_weak_trend_is_called_a_guess(fitted):
    assert "as a guess" in " ".join(fitted(totals([1, 2, 3], 50, [20, 22, 21])).findings)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (totals([5, 5], 10, [3, 4]), "only one price"),
        (totals([5, 6], 10, 0), "no sales"),
        (totals([5, 6], 10, 10), "every offer is a sale"),
        (totals([5, 6, 7], 100, [10, 30, 50]), "demand rises with price"),
        (totals([9.99, 19.99, 29.99], 900, [299.7, 399.8, 299.9]), "looks like money"),
        (totals([5, 6], 100, [0.4, 0.3]), "not a whole number of sales"),
        ([("price", "sales"), (5, 30), (6, 20)], "--visitors NUMBER"),
        ([("price", "pageviews", "bought"), (5, 3, "yes"), (6, 8, "no")], "--visitors 1"),
    ],
)
def test_logs_that_cannot_answer(refusal, rows, expected):
    assert expected in refusal(rows)


def test_products_are_picked_or_pooled(fitted, refusal):
    rows = [("SKU", "price", "sales"), (7, 1, 50), (7, 2, 30), (8, 1, 90), (8, 2, 20)]
    assert "--where SKU=7" in refusal(rows, visitors="100")
    assert fitted(rows, visitors="100", where=["sku=7"]).sales.tolist() == [50, 30]
    assert fitted(rows, visitors="100", where=["sku=*"]).sales.tolist() == [140, 50]
    assert "Its values: 7, 8" in refusal(rows, where=["sku=9"])


def test_text_from_the_log_stays_in_comments(fitted, scenario_of):
    name = 'x"\nsteps = 1\n\x1b[31m\x7f\\'
    quoted = '"' + name.replace('"', '""') + '"'
    result = fitted([(quoted, "views", "sales"), (1, 9, 5), (2, 9, 2)], f"{name}.csv", price=name)
    assert scenario_of(result).steps == 10_000
    assert "\x1b" not in result.scenario_text + "".join(result.findings)


def test_the_sample_log(scenario_of):
    result = fit(Path("sample-offers"))
    assert result.logit.slope == pytest.approx(-0.08, abs=3 * result.logit.slope_se)
    assert {"offers", "sales", "best_price", "logit"} <= result.as_data().keys()
    assert [row["price"] for row in result.rows()] == scenario_of(result).prices
    low, high = result.band(result.prices)
    assert ((low < result.chance(result.prices)) & (result.chance(result.prices) < high)).all()
