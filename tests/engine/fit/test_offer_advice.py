"""Advice from price tests, scored on the markets that made them."""

import math
from dataclasses import replace

import numpy as np
import pytest

from engine import api
from tests.benchmarks.offers import score
from tests.truth.shops import SHOPS, Shop

LARGE = SHOPS["large"]


def advice_for(log, **options):
    return api.fit(log, **{"current": 39} | options)["advice"]


def joined(logs, column):
    merged = {name: [cell for log in logs.values() for cell in log[name]] for name in LARGE.log(0)}
    return merged | {column: [name for name, log in logs.items() for _ in log["price"]]}


def one_row_an_offer(log):
    columns = {name: np.repeat(log[name], log["visitors"]) for name in ("date", "device", "price")}
    counts = zip(log["orders"], log["visitors"], strict=True)
    return columns | {"bought": np.concatenate([np.arange(n) < sold for sold, n in counts])}


def test_intervals_hold_and_claims_are_fair():
    names = ("bandit-falling", "noisy", "daily", "linear", "cliff", "most-buy")
    scores = np.array([score(SHOPS[name], seed) for name in names for seed in range(5)])
    assert (scores[:, :2].sum(axis=0) >= 26).all()  # of 30; a 95% interval fails this 1 time in 64
    errors = scores[:, 2]
    assert abs(errors.mean()) < 0.01 + 2 * errors.std() / math.sqrt(len(errors))


def test_the_gain_of_two_prices_has_the_textbook_interval():
    log = {"price": [10, 12], "visitors": [50_000] * 2, "sales": [5000, 4600]}
    gain, ratio = advice_for(log, current=10)["gain"], 12 * 4600 / (10 * 5000)
    reach = 1.96 * math.sqrt(1 / 5000 + 1 / 4600 - 2 / 50_000)
    expected = [ratio * math.exp(side * reach) - 1 for side in (0, -1, 1)]
    assert list(gain.values()) == pytest.approx(expected, abs=0.004)


def test_a_million_visitors_settle_it_and_show_that_devices_differ():
    result = api.fit(LARGE.log(1), current=39)
    low, high = result["best_price_interval"].values()
    assert low < LARGE.best_price() < high < low + 5
    assert (result["advice"]["decision"], result["unit_cost"]) == ("switch", 18)
    prices = result["priced_apart"]["device"]["prices"]
    assert prices["mobile"] < prices["desktop"]
    assert result.scenario.strategies["today"].price == 39
    assert result.scenario.strategies["curve"].kind == "curve"


def test_a_price_that_is_best_is_kept():
    advice = advice_for(SHOPS["three-prices, large"].log(1))
    assert (advice["decision"], advice["price"], advice["gain"]["high"]) == ("stay", 39, 0)


def test_a_small_test_goes_on_for_about_as_long_as_it_says():
    advice = advice_for(SHOPS["small"].log(1))
    assert advice["decision"] == "keep-testing"
    assert sum(advice["next_split"]) == pytest.approx(sum(advice["chance_best"])) == 1
    assert min(advice["next_split"]) > 0
    assert 30_000 < advice["more_visitors"] < 3_000_000


def test_a_split_that_follows_the_market_does_not_mislead():
    # Each day 10 sells twice as well as 20. Pooled, 20 sells better, as it had the good day.
    log = {"day": [1, 1, 2, 2], "price": [10, 20, 10, 20], "visitors": [9e5, 1e5, 1e5, 9e5]}
    fitted = [row["fitted"] for row in api.fit(log | {"sales": [18e3, 1e3, 8e3, 36e3]})["table"]]
    assert fitted == pytest.approx([0.05, 0.025], rel=0.01)


def test_scatter_and_prices_set_by_the_day_widen_the_interval():
    shops = LARGE, replace(LARGE, noise=0.1), replace(LARGE, split="blocks")
    results = [api.fit(shop.log(2), current=39) for shop in shops]
    even, noisy, blocks = (r["table"][3]["gain_high"] - r["table"][3]["gain_low"] for r in results)
    assert min(noisy, blocks) > 2 * even
    assert ["only between days" in " ".join(r["findings"]) for r in results] == [False, False, True]


def test_a_group_that_the_log_does_not_name_is_not_taken_for_noise():
    log = LARGE.log(2)
    unnamed = api.fit({k: log[k] for k in log if k != "device"}, current=39)
    assert unnamed["dispersion"] == 1
    gain, named = unnamed["advice"]["gain"], advice_for(log)["gain"]
    assert gain["mean"] == pytest.approx(named["mean"], abs=0.003)
    assert gain["high"] - gain["low"] == pytest.approx(named["high"] - named["low"], rel=0.15)


@pytest.mark.parametrize("labels", [("North", "South"), (17, 4)])
@pytest.mark.parametrize("prices", [(44, 49, 54, 59), (60, 66, 72)])
def test_a_column_of_any_name_may_part_products(labels, prices):
    other = replace(Shop(), prices=prices, chance=lambda _, price: 0.3 - price / 400)
    logs = dict(zip(labels, (Shop().log(1), other.log(2)), strict=True))
    groups = api.fit(joined(logs, "x"), current=39)["groups"]
    assert groups[str(labels[0])]["advice"] == advice_for(logs[labels[0]])
    assert [groups[str(labels[1])][key] for key in ("prices", "current")] == [[*prices], None]


def test_each_product_has_its_own_cost_and_one_may_go_unanswered():
    shops = {"a": Shop(), "b": Shop(cost=30), "c": Shop(prices=(39,), cost=5)}
    groups = api.fit(joined({k: shop.log(1) for k, shop in shops.items()}, "x"))["groups"]
    assert [groups[name]["unit_cost"] for name in "ab"] == [18, 30]
    assert "only one price" in groups["c"]["no_advice"]


@pytest.mark.parametrize("single", [False, True])
def test_outcomes_and_labels_of_prices_are_not_groups(single):
    log = SHOPS["small"].log(3)
    log = one_row_an_offer(log) if single else log
    price, sales = np.array(log["price"]), np.array(log["bought" if single else "orders"], int)
    extras = {
        "umsatz": price * sales,
        "arm": [f"arm {p}" for p in price],
        "cohort": np.where(price == 39, "control", "treated"),
        "band": np.where(price < 44, "low", "high"),
        "ref": np.arange(len(price)),
        "gifts": np.random.default_rng(0).binomial(sales, 0.3),
    }
    assert advice_for(log | extras) == advice_for(log)


def test_todays_price_may_lie_between_those_tried_but_not_beyond():
    result = api.fit(LARGE.log(1), current=36.5)
    real = replace(LARGE, current=36.5).real_gain(result["advice"]["price"])
    assert result["advice"]["gain"]["low"] < real < result["advice"]["gain"]["high"]
    assert 36.5 in result.scenario.prices
    with pytest.raises(api.InputError, match="within the prices tried"):
        api.fit(LARGE.log(1), current=60)


def test_draws_of_demand_are_as_unsure_as_the_log(fitted):
    result = fitted([("price", "visitors", "sales"), (5, 900, 300), (7, 900, 180)])
    chances = result.demand_draws(999)
    assert chances.mean(axis=0) == pytest.approx([1 / 3, 0.2], abs=0.005)
    assert chances.std(axis=0) == pytest.approx(np.sqrt([2 / 9, 0.16]) / 30, rel=0.15)


def regional_test(seed, places, column):
    """Each place keeps to one price for two weeks, and has a level of its own."""
    random, shop = np.random.default_rng(seed), Shop()
    place, day = np.divmod(np.arange(14 * places), 14)
    price, level = np.array([34, 39, 44, 49])[place % 4], random.lognormal(0, 0.25, places)
    orders = random.binomial(2000, level[place] * shop.profit(price) / (price - shop.cost))
    log = {"day": day, column: place, "price": price, "visitors": 0 * day + 2000, "orders": orders}
    return advice_for(log, unit_cost=shop.cost)


@pytest.mark.parametrize(("places", "column"), [(12, "filiale"), (4, "country")])
def test_places_with_a_price_each_count_as_one_trial_each(places, column):
    found = [regional_test(seed, places, column) for seed in range(8)]
    held = [a["gain"]["low"] <= Shop().real_gain(a["price"]) <= a["gain"]["high"] for a in found]
    assert sum(held) >= 7
    assert sum(advice["decision"] == "keep-testing" for advice in found) >= 7


@pytest.mark.parametrize(
    ("sale_days", "expected"),
    [(range(20, 26), ("keep-testing", 39)), ([5, 6, 20, 21, 33], ("switch", 34))],
)
def test_one_promotion_does_not_prove_its_price(sale_days, expected):
    on_sale = np.isin(np.arange(40), sale_days)
    log = {"day": range(40), "price": 39 - 5 * on_sale, "orders": 200 + 300 * on_sale}
    advice = advice_for(log, visitors=4000)
    assert (advice["decision"], advice["price"]) == expected


def test_rare_countries_do_not_make_a_test_regional():
    log = one_row_an_offer(SHOPS["small"].log(3))
    del log["date"]
    country = [f"c{row}" if row < 50 else device for row, device in enumerate(log["device"])]
    assert api.fit(log | {"country": country})["dispersion"] == 1
