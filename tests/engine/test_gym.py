import os
import random
from contextlib import suppress
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from engine import api
from engine.config.reading import read_text
from scenarios import BUNDLED

pytestmark = pytest.mark.filterwarnings("error")

AIRFARE, BANDIT = (f"engine.gym:pricelab/{study}-v0" for study in ("Airfare", "Bandit"))
LOSSES = {
    "cancellations": {"chance": [0.04, 0.04, 0.02, 0.02], "refund": 0.8},
    "overbooking": {"limit": 560, "show_up": 0.97, "denied_cost": 300},
}


@pytest.mark.parametrize("name", BUNDLED)
def test_every_scenario_passes_gymnasiums_check(name):
    study = api.load(name).study
    env = gymnasium.make(f"engine.gym:pricelab/{study.title()}-v0", scenario=name)
    check_env(env.unwrapped)


@pytest.mark.parametrize("losses", [{}, LOSSES])
def test_a_fixed_policy_meets_the_demand_of_a_trace(losses):
    scenario = api.load("airfare", {"episodes": 30, "base_fare": 120, "seed": 5} | losses)
    table = np.searchsorted(scenario.adjustments, scenario.policies["standard"].table)
    envs = gymnasium.make_vec(AIRFARE, 3, scenario=scenario)
    seen, _ = envs.reset(seed=5)
    steps = []
    for call in range(30 * 5):
        bands = np.maximum(np.searchsorted(scenario.bands, seen[:, 1], side="right") - 1, 0)
        after, rewards, ended, cut, info = envs.step(table[seen[:, 0] % 4, bands])
        assert after in envs.observation_space
        assert (ended.tolist(), cut.any()) == ([call % 5 == 3] * 3, False)
        if call % 5 == 4:  # the step after departure only opens the next flight
            assert not rewards.any()
        else:
            steps.append((seen[:, 1], info["sold"], rewards))
        seen = after
    for run in range(3):
        trace = api.trace(scenario, run)["standard"]
        expected = [trace[key] for key in ("booked", "sold", "reward")]
        assert np.array_equal(np.array(steps)[..., run].T, expected)


@pytest.mark.parametrize("name", ["bandit-segments", "bandit-drift"])
def test_a_strategys_prices_meet_the_customers_of_its_trace(name):
    scenario = api.load(name, {"strategies": {"it": {"kind": "thompson"}}, "steps": 4_200})
    env = gymnasium.make(BANDIT, scenario=scenario)
    env.reset(seed=scenario.seed, options={"run": 6})
    env.reset()
    trace = api.trace(scenario, 7)["it"]
    steps = [env.step(scenario.prices.index(price)) for price in trace["price"]]
    assert [step[1] for step in steps] == trace["reward"].tolist()
    assert [step[2] for step in steps] == [False] * 4_199 + [True]
    assert {step[0][1] for step in steps} == set(range(len(scenario.crowds)))


def test_each_copy_of_a_fitted_route_meets_the_market_of_its_run():
    markets = [[[factor] * 4] * 8 for factor in (0, 1, 3)]
    scenario = api.load("clearance", {"uncertainty.markets": markets, "episodes": 2})
    envs = gymnasium.make_vec(AIRFARE, 5, scenario=scenario, render_mode="ansi")
    _, info = envs.reset(seed=1, options={"run": 2})
    assert info["possible_market"].tolist() == [2, 0, 1, 2, 0]
    envs.reset()
    steps = [envs.step(np.full(5, 1)) for _ in range(8)]
    for copy in range(5):
        rewards = api.trace(scenario, 2 + copy)["steady"]["reward"][8:]
        assert [step[1][copy] for step in steps] == rewards.tolist()
        assert f"] {steps[-1][0][copy, 1]}/12" in envs.render()[copy]
    check_env(gymnasium.make(AIRFARE, scenario=scenario).unwrapped)


def test_each_episode_of_a_fitted_shop_meets_the_market_of_its_run():
    doubt = {"prices": [20, 60], "markets": [[0, 0], [1, 1], [0.4, 0.4]]}
    strategies = {str(price): {"kind": "fixed", "price": price} for price in (20, 30)}
    scenario = api.load("bandit", {"uncertainty": doubt, "steps": 40, "strategies": strategies})
    envs = gymnasium.make_vec(BANDIT, 4, scenario=scenario)
    envs.reset(seed=scenario.seed)
    assert envs.reset()[1]["possible_market"].tolist() == [1, 2, 0, 1]
    rewards = np.array([envs.step(np.array([0, 0, 0, 1]))[1] for _ in range(40)])
    for copy, name in enumerate(["20", "20", "20", "30"]):
        assert rewards[:, copy].tolist() == api.trace(scenario, 4 + copy)[name]["reward"].tolist()


def test_one_environment_is_one_of_the_vector_and_renders():
    Path("mine.toml").write_text(read_text("airfare"))
    one = gymnasium.make(AIRFARE, scenario=Path("mine.toml"), render_mode="ansi")
    many = gymnasium.make_vec(AIRFARE, 2, render_mode="ansi")
    assert one.reset(seed=3, options={"run": 1})[0].tolist() == many.reset(seed=3)[0][1].tolist()
    (_, booked), reward, *_ = one.step(7)
    assert reward == many.step(np.array([0, 7]))[1][1]
    assert one.render() == many.render()[1]
    assert f"] {booked}/500  last fare +3%, earned {reward:.2f}" in one.render()


def test_misuse_is_refused():
    with pytest.raises(api.InputError, match="pricelab/Bandit-v0"):
        gymnasium.make(AIRFARE, scenario="bandit")
    with pytest.raises(api.InputError, match="from 1 to 100,000"):
        gymnasium.make_vec(AIRFARE, 0)
    late = api.load("bandit", {"steps": 10**6, "delay": 10**6})
    with pytest.raises(api.InputError, match="from 1 to 49"):
        gymnasium.make_vec(BANDIT, 50, scenario=late)
    env = gymnasium.make(AIRFARE).unwrapped
    env.reset()
    for action in (-1, 10, 2.5, [1, 2], None):
        with pytest.raises(api.InputError, match="from 0 to 9"):
            env.step(action)
    assert [env.step(0)[2] for _ in range(4)] == [False, False, False, True]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


ODD = [0, 1, 2, -1, 10**6, 2**63, 0.5, None, True, "", "bandit", [], [0, 1], [0.0, 1]]


@pytest.mark.parametrize(("name", "scenario"), [(AIRFARE, "airfare"), (BANDIT, "bandit-stock")])
def test_fuzzed_arguments_work_or_are_refused(name, scenario):
    finished = 0
    for seed in range(rounds := int(os.environ.get("FUZZ_ROUNDS", "40"))):
        dice = random.Random(seed)
        given = {"scenario": scenario, "copies": 2, "run": 3, "actions": [0, 1]}
        given[dice.choice([*given])] = dice.choice(ODD)
        with suppress(api.InputError):
            envs = gymnasium.make_vec(name, given["copies"], scenario=given["scenario"])
            envs.reset(seed=dice.choice([0, None, 10**30]), options={"run": given["run"]})
            assert envs.step(given["actions"])[0] in envs.observation_space
            finished += 1
    assert 0 < finished < rounds
