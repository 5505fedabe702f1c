import math
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from engine.bandit.market import Market
from engine.fit.fitting import fit
from engine.fit.offers import formulas, regression

PRICES = np.array([20, 30, 40, 50, 60])
CURVES = {
    "logit": (lambda p: expit(4 - 0.1 * p), {"intercept": 4, "slope": -0.1}),
    "logistic": (lambda p: 2 / (1 + np.exp(0.042 * p)), {"a": 2, "b": 0.042}),
    "exponential": (lambda p: 1.5 * np.exp(-0.03 * p), {"a": 1.5, "b": 0.03}),
    "elasticity": (lambda p: 40 * p**-1.6, {"a": 40, "b": 1.6}),
    "linear": (lambda p: np.maximum(0, 1.1 - 0.02 * p), {"a": 1.1, "b": 0.02}),
}


def totals(prices, visitors, sales):
    return [("price", "visitors", "sales"), *np.broadcast(prices, visitors, sales)]


def test_the_logit_through_two_prices_has_its_textbook_estimates(fitted):
    logit = fitted(totals([10, 20], 100, [60, 25])).main.logit
    slope = (math.log(25 / 75) - math.log(60 / 40)) / 10
    assert logit.slope == pytest.approx(slope, rel=1e-6)
    assert logit.intercept == pytest.approx(math.log(60 / 40) - 10 * slope, rel=1e-6)
    assert logit.slope_se == pytest.approx(math.sqrt(1 / 60 + 1 / 40 + 1 / 25 + 1 / 75) / 10)


@pytest.mark.parametrize("family", CURVES)
def test_each_curve_is_recovered_and_its_scenario_agrees(fitted, scenario_of, family):
    chance, parameters = CURVES[family]
    result = fitted(totals(PRICES, 10**8, (10**8 * chance(PRICES)).round()), unit_cost="5")
    demand = result.main.demand().model_dump()
    assert demand.pop("curve") == family
    assert demand == pytest.approx(parameters, rel=1e-4)
    grid = np.linspace(20, 60, 40_001)
    assert result.main.best_price == pytest.approx(
        grid[((grid - 5) * chance(grid)).argmax()], abs=2e-3
    )
    assert Market(scenario_of(result)).crowds_at(1)[0].best_price == pytest.approx(
        result.main.best_price
    )


def test_a_failed_optimiser_is_not_believed(fitted, refusal, monkeypatch):
    rows = totals(PRICES, 10**6, (10**6 * CURVES["exponential"][0](PRICES)).round())
    monkeypatch.setattr(formulas, "least_squares", partial(formulas.least_squares, max_nfev=1))
    assert fitted(rows).as_data()["curve"] == "table"
    monkeypatch.setattr(regression, "MOST_STEPS", 1)
    assert "did not settle" in refusal(rows)


def test_a_survey_may_have_a_column_for_each_price(fitted):
    rows = [("who", "buy_at_10", "buy_at_12.5"), (1, "yes", "no"), (2, "yes", "yes"), (3, "no", "")]
    answer = fitted(rows).main
    assert np.array([answer.prices, answer.offers, answer.sales]).T.tolist() == [
        [10, 3, 2],
        [12.5, 2, 1],
    ]


@pytest.mark.parametrize("off", [(2, 4, 6), ("10%", "20%", "30%")])
def test_a_discount_needs_its_list_price(fitted, refusal, off):
    rows = [("off", "visitors", "sales"), *zip(off, [900] * 3, (90, 150, 220), strict=True)]
    assert fitted(rows, price="off", list_price="20").main.prices.tolist() == [14, 16, 18]
    if off[0] == 2:
        assert "--list-price" in refusal(rows, price="off")


def test_one_row_an_offer_matches_totals(fitted):
    sales = [30, 24, 15, 9, 4]
    answers = [
        (p, ["no", "Yes"][i < k]) for p, k in zip(PRICES, sales, strict=True) for i in range(40)
    ]
    expected = fitted(totals(PRICES, 40, sales)).main.logit
    assert fitted([("price", "bought"), *answers]).main.logit == pytest.approx(expected)


@pytest.mark.parametrize("sold", ["units>0", ">=1", "units=1,2.5", "1,2.5", "units!=0"])
def test_sold_says_what_counts(fitted, sold):
    rows = [("price", "units"), (1, 2.5), (1, 1), (1, 0), (2, 1), (2, 0), (2, 0)]
    assert fitted(rows, sold=sold).main.sales.tolist() == [2, 1]


@pytest.mark.parametrize("scale", [1e-6, 1e9])
def test_the_currency_does_not_matter(fitted, scenario_of, scale):
    sales = [600, 440, 315, 220, 150]
    plain, scaled = (fitted(totals(PRICES * s, 1000, sales)) for s in (1, scale))
    assert scaled.main.best_price == pytest.approx(scale * plain.main.best_price, rel=1e-5)
    assert scaled.main.advice.gain == pytest.approx(plain.main.advice.gain, abs=0.003)
    assert Market(scenario_of(scaled)).chances == pytest.approx(Market(scenario_of(plain)).chances)


def test_a_cliff_falls_back_to_the_table(fitted, scenario_of):
    result = fitted(totals(PRICES, 1000, [520, 500, 490, 60, 55]))
    assert (result.main.formula, result.main.best_price) == (None, 40)
    assert scenario_of(result).demand.probabilities == pytest.approx(
        [0.52, 0.5, 0.49, 0.06, 0.055], abs=0.02
    )


def test_one_poor_fit_does_not_displace_another(fitted):
    result = fitted(totals(np.arange(10, 100, 10), 75, [66, 44, 62, 36, 38, 55, 38, 42, 36]))
    assert all(each.fit_chance < 0.01 for each in result.main.candidates[:-1])
    assert result.as_data()["curve"] in ("logit", "table")


def test_perfect_separation_has_no_curve(fitted):
    result = fitted(totals(PRICES, 10, [10, 10, 4, 0, 0]))
    assert (result.main.formula, result.main.best_price) == (None, 30)
    assert math.isnan(result.main.logit.slope)


def test_scattered_days_widen_the_interval_and_keep_the_curve(fitted):
    random, prices = np.random.default_rng(1), PRICES.repeat(40)
    sales = random.binomial(1000, expit(4 - 0.1 * prices + random.normal(0, 0.3, 200)))
    daily = fitted(totals(prices, 1000, sales))
    pooled = fitted(totals(PRICES, 40_000, sales.reshape(5, 40).sum(axis=1)))
    assert daily.main.formula.curve == "logit"
    dispersion = daily.main.model.dispersion
    assert dispersion > 10
    assert daily.main.logit.slope_se == pytest.approx(pooled.main.logit.slope_se * dispersion**0.5)


def test_thousands_of_prices(fitted, scenario_of):
    random = np.random.default_rng(2)
    prices = random.uniform(20, 60, 5000).round(4)
    bought = random.random(5000) < expit(4 - 0.1 * prices)
    result = fitted([("price", "bought"), *zip(prices, bought, strict=True)])
    assert result.main.logit.slope == pytest.approx(-0.1, abs=4 * result.main.logit.slope_se)
    listed = scenario_of(result).prices
    assert (len(listed), listed[0], listed[-1]) == (20, prices.min(), prices.max())


def test_single_precision_noise_is_not_a_new_price(fitted):
    rows = totals(["1.190000057220459", "1.19", "0.5899999737739563"], 100, [30, 32, 60])
    assert fitted(rows).main.prices.tolist() == [0.59, 1.19]


@pytest.mark.parametrize(
    ("sales", "price", "words"),
    [
        ([900, 890, 870, 850, 820], 60, "igher prices are untested"),
        ([400, 99, 20, 4, 1], 20, "Lower"),
    ],
)
def test_an_untried_price_is_never_recommended(fitted, sales, price, words):
    result = fitted(totals(PRICES, 1000, sales))
    assert result.main.best_price == result.main.advice.price == price
    assert words in result.findings[0]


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
    assert list(fitted(rows, visitors="100").answers) == ["7", "8"]
    assert fitted(rows, visitors="100", where=["sku=7"]).main.sales.tolist() == [50, 30]
    assert fitted(rows, visitors="100", where=["sku=*"]).main.sales.tolist() == [140, 50]
    assert "Its values: 7, 8" in refusal(rows, where=["sku=9"])


def test_text_from_the_log_stays_in_comments(fitted, scenario_of):
    name = 'x"\nsteps = 1\n\x1b[31m\x7f\\'
    quoted = '"' + name.replace('"', '""') + '"'
    result = fitted([(quoted, "views", "sales"), (1, 9, 5), (2, 9, 2)], f"{name}.csv", price=name)
    assert scenario_of(result).steps == 10_000
    assert "\x1b" not in result.scenario_text + "".join(result.findings)


def test_the_sample_log(scenario_of):
    result = fit(Path("sample-offers"))
    assert result.main.logit.slope == pytest.approx(-0.08, abs=3 * result.main.logit.slope_se)
    assert {"offers", "sales", "best_price", "logit"} <= result.as_data().keys()
    assert [row["price"] for row in result.rows()] == scenario_of(result).prices
    assert all(row["fitted_low"] < row["fitted"] < row["fitted_high"] for row in result.rows())


def test_a_surveys_prices_are_found_behind_many_other_questions(fitted):
    header = [*(f"q{n}" for n in range(1, 20)), "$10", "$15", "$20"]
    rows = [["yes"] * 19 + [int(row < buy) for buy in (5, 4, 1)] for row in range(6)]
    answer = fitted([header, *rows]).main
    assert (answer.prices.tolist(), answer.sales.tolist()) == ([10, 15, 20], [5, 4, 1])


def test_the_name_of_the_visitors_column_does_not_matter(fitted):
    prices = PRICES.repeat(12)
    visitors = 1000 + prices + np.arange(60) % 2
    rows = totals(prices, visitors, (visitors * expit(4 - 0.1 * prices)).round())
    renamed = fitted([("price", "n", "sales"), *rows[1:]], visitors="n")
    assert renamed.findings == [s.replace("from visitors", "from n") for s in fitted(rows).findings]


def test_a_cost_may_be_typed_with_a_decimal_comma(fitted):
    assert fitted(totals([10, 20], 100, [60, 25]), unit_cost="2,5").main.unit_cost == 2.5


@pytest.mark.parametrize("spelling", ["{:02}/03/2024", "03/{:02}/2024"])
def test_the_latest_cost_counts_when_doubtful_dates_run_backward(fitted, spelling):
    rows = [("date", "price", "visitors", "sales", "unit cost")]
    for day in range(9, 0, -1):
        rows += [(spelling.format(day), p, 500, 250 - 10 * p, 2 + (day > 5)) for p in (10, 20)]
    result = fitted(rows)
    assert result.main.unit_cost == 3
    assert "--date-order" in " ".join(result.findings)
