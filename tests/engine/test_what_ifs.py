"""From what-ifs to the run that they ask for, and tours that make them."""

import random
from pathlib import Path

import numpy as np
import pytest

from engine.airfare.market.demand import mean_demand
from engine.airfare.solution import Solution
from engine.config.schema import WhatIf
from engine.errors import InputError
from engine.experiment.tour import slides_of
from engine.scenario import load
from engine.studies import new_revisions
from tests.helpers import random_airfare, random_bandit


def revised(scenario, *made):
    scenario = load(scenario) if isinstance(scenario, str) else scenario
    return new_revisions(scenario).of([WhatIf(step=at, settings=each) for at, *each in made])


def test_only_what_a_run_cannot_take_restarts_it():
    epsilon = (100, "strategies.epsilon-greedy.epsilon=0.5")
    assert not revised("bandit", epsilon).restarts
    both = revised("bandit", epsilon, (300, "strategies.greedy="))
    assert [str(edit) for edit in both.edits] == ["100:strategies.epsilon-greedy.epsilon=0.5"]
    assert "greedy" not in both.scenario.strategies
    for gone in ("strategies.epsilon-greedy=", "steps=50"):
        dropped = revised("bandit", epsilon, (300, gone))
        assert (dropped.edits, dropped.notes) == (
            (),
            ["The what-if at step 100 no longer applies."],
        )


def test_new_prices_are_read_from_every_table_and_move_a_fixed_price():
    revision = revised(
        load("bandit-drift", ['strategies.f={kind="fixed", price=60}']),
        (5, "demand.probabilities=[1, 0.8, 0.6, 0.4, 0.2]"),
        (9, "prices=[10, 25, 55]"),
    )
    first, later = revision.phases
    assert first.demand.probabilities == [0.65, 0.6, 0.115]
    assert first.changes[0].demand.probabilities == [0.7, 0.64, 0.47]
    assert later.demand.probabilities == [1, 0.9, 0.3]
    assert first.strategies["f"].price == 55
    assert "f now offers 55, the nearest price." in revision.notes


def test_new_bands_leave_what_a_policy_earns_as_it_was():
    scenario = revised("airfare", (0, "bands=[280, 420]")).scenario
    assert scenario.bands == [250, 280, 420]
    assert round(Solution(scenario).policies["standard"].revenue, 4) == 207.3545


def test_a_policy_follows_new_fares_and_a_smaller_aircraft():
    scenario = revised("airfare", (0, "adjustments=[-14, 0, 10]"), (0, "capacity=100")).scenario
    assert scenario.policies["standard"].table[3] == [-14, -14, -14, 0, 0]
    assert (scenario.bands, scenario.start[0].booked) == ([50, 60, 70, 80, 90], [50, 59])


def test_new_segments_keep_the_customers_of_each_day():
    scenario = revised("airfare", (0, "segment_days=[30, 30]")).scenario
    assert scenario.demand.mean == [54 + 32, 32 + 69 + 74]
    totals = (mean_demand(each).sum(axis=0) for each in (scenario, load("airfare")))
    np.testing.assert_allclose(*totals, atol=1.1)  # each segment rounds half a customer down


@pytest.mark.parametrize("seed", range(12))
def test_no_market_refuses_a_new_shape(seed):
    rng, airfare = random.Random(seed), random_airfare(seed)
    fares = sorted({*rng.sample(airfare.adjustments, 1), np.mean(airfare.adjustments).item()})
    shapes = [f"capacity={rng.randint(1, 300)}", f"adjustments={fares}", "bands=[1]", "episodes=1"]
    shapes.append(f"segment_days={[rng.randint(1, 9) for _ in range(rng.randint(1, 6))]}")
    rng.shuffle(shapes)
    assert revised(airfare, *((1, shape) for shape in shapes)).scenario.episodes == 1
    bandit = random_bandit(seed)
    prices = [max(bandit.prices) + 1.5, max(bandit.prices) * 2 + 2]
    assert revised(bandit, (1, f"prices={prices}")).scenario.prices == prices


@pytest.mark.parametrize(
    ("name", "setting", "words"),
    [
        ("bandit", "prices=[1, 'a']", "prices.1"),
        ("bandit", "strategies.gredy=", "Did you mean greedy?"),
        ("bandit", "prices=", "prices is missing"),
        ("airfare", "capacity=0", "from 1 to 10,000"),
        ("airfare", "evaluators=", "at least one of its evaluators"),
    ],
)
def test_a_wrong_value_is_named(name, setting, words):
    with pytest.raises(InputError, match=words):
        revised(name, (5, setting))


TOUR = """study = "bandit"
prices = [20, 30]
demand = { curve = "linear", a = 1, b = 0.01 }
[[tour]]
step = 10
view = "race"
what_if = "strategies.new.kind=softmax"
caption = ""
[[tour]]
step = 20
view = "race"
focus = "new"
caption = "{new.revenue}"
"""


def test_a_stop_is_checked_against_the_what_ifs_before_it():
    Path("t.toml").write_text(TOUR)
    assert [len(s.mark.what_ifs) for s in slides_of(new_revisions(load("t.toml")))] == [1, 1]
    for setting, words in (
        ("tour.1.undo=1", "tour.1.focus must be one of greedy"),
        ("tour.1.undo=2", "at most 1, the what-ifs so far"),
        ('tour.1.what_if="batch=0"', "tour.1.what_if: What if: batch = 0"),
        ('tour.1.question="{old.price}?"', "tour.1.question holds {old.price}"),
    ):
        with pytest.raises(InputError, match=words):
            load("t.toml", [setting])
