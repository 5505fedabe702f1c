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
    env = gymnasium.make(AIRFARE).unwrapped
    env.reset()
    for action in (-1, 10, 2.5, [1, 2], None):
        with pytest.raises(api.InputError, match="from 0 to 9"):
            env.step(action)
    assert [env.step(0)[2] for _ in range(4)] == [False, False, False, True]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
