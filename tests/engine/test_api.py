from functools import partial

import numpy as np
import pytest

from engine import api


def always(price):
    def fixed(shop):
        return price

    return fixed


def test_a_scenario_keeps_the_strategy_that_it_was_given():
    low, high = (api.load("bandit", {"steps": 3}, [always(price)]) for price in (20, 60))
    assert [api.trace(each)["fixed"]["price"][0] for each in (low, high)] == [20, 60]


def test_settings_may_be_numpy_values():
    scenario = api.load("bandit", {"prices": np.arange(20, 41, 10), "runs": np.int64(3)})
    assert api.study(scenario)["greedy"]["allocation"].shape == (3, 3)


def test_airfare_arrays_agree_with_each_other():
    scenario = api.load("airfare-learning", {"runs": 2, "episodes": 50})
    study, trace = api.study(scenario), api.trace(scenario, 1)
    for name, columns in trace.items():
        assert (columns["fare"] * columns["sold"]).sum() / 50 == pytest.approx(
            study[name]["revenue"][1]
        )
    assert study["standard"]["td.flight_value"][1] == trace["standard"]["td.flight_value"][-1]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: api.load("bandit", None, [always(20), always(30)]), "Two plugins are called"),
        (lambda: api.load("bandit", None, [partial(print)]), "must be a function"),
        (lambda: api.load("bandit", None, always(20)), "must be a list"),
        (lambda: api.study("bandit"), "Make one with api.load"),
        (lambda: api.trace(api.load("bandit"), 1.5), "whole number"),
        (lambda: api.exact(api.load("bandit")), "takes an airfare scenario"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(api.InputError, match=words):
        call()


def test_a_plugin_joins_a_list_of_strategies_that_a_setting_replaces():
    def cheapest(shop):
        return shop.prices[0]

    scenario = api.load("bandit", {"strategies": {"only": {"kind": "greedy"}}}, [cheapest])
    assert scenario.contenders == ["only", "cheapest"]
