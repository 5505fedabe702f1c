"""The exact solver against published figures, and against a plain recursion written here."""

import math
from functools import cache

import numpy as np
import pytest
from scipy import stats

from engine.airfare.schema import cell_mix
from engine.airfare.solution import Solution
from engine.scenario import load
from tests.helpers import random_airfare

BEST_TABLE = "[[0,8,12,12,12],[-8,3,12,12,12],[-15,-8,3,12,12],[-15,-15,-15,3,12]]"
EXTRA = [f"policies.best.table={BEST_TABLE}", f"policies.flat.table={[[0] * 5] * 4}"]
STATES = {  # true value, TD fixed point
    "P1O1": (221.081, 212.748),
    "P1O2": (175.327, 194.770),
    "P2O2": (168.801, 161.040),
    "P2O3": (128.870, 143.027),
    "P3O3": (112.037, 97.396),
    "P3O4": (80.565, 85.418),
    "P3O5": (38.379, 57.129),
    "P4O4": (55.798, 55.798),
    "P4O5": (18.750, 18.750),
}


@pytest.fixture(scope="module")
def solution():
    return Solution(load("airfare", EXTRA))


def test_revenues(solution):
    revenues = {name: round(policy.revenue, 4) for name, policy in solution.policies.items()}
    assert round(revenues.pop("flat"), 3) == 210.314
    assert revenues == {"standard": 207.3545, "aggressive": 210.5155, "best": 218.3796}
    assert round(solution.optimum.value, 4) == 219.9864


def test_discounted_values():
    solution = Solution(load("airfare", [*EXTRA, "discount=0.95"]))
    values = {name: policy.flight_value for name, policy in solution.policies.items()}
    assert round(values["standard"], 4) == 194.6201
    assert round(values["aggressive"], 4) == 196.9188
    assert round(values["flat"], 3) == 196.733
    assert round(solution.optimal_value, 4) == 203.4637
    assert round(solution.policies["standard"].revenue, 4) == 207.3545


def test_sell_outs(solution):
    chances = [solution.policies[name].sell_out_chance for name in ("standard", "aggressive")]
    assert np.round(chances, 4).tolist() == [0.9999, 0.9813]


@pytest.mark.parametrize("name", STATES)
def test_true_values_and_td_fixed_point(solution, name):
    policy, state = solution.policies["standard"], solution.scenario.state_called(name)
    found = policy.true_values[state], policy.td_fixed_point()[state]
    assert tuple(np.round(found, 3)) == STATES[name]


def test_a_state_never_visited_has_no_value(solution):
    assert np.isnan(solution.policies["standard"].true_values[0, 2:]).all()


def test_the_improvement_test_is_mixed(solution):
    test = solution.exact_test("standard", "aggressive")
    expected = [
        [0, 0, math.nan, math.nan, math.nan],
        [-0.023, 2.922, 0, 1.696, 1.206],
        [-1.633, -2.815, 1.697, 0, 0.750],
        [-3.825, -3.460, -5.225, -0.790, 0],
    ]
    np.testing.assert_allclose(test.grid, expected, atol=0.00051)
    assert test.outcome == "mixed"
    assert solution.exact_test("standard", "standard").outcome == "equal"


def test_the_verdict_ignores_order_and_allows_a_tie(solution):
    assert solution.better("standard", "aggressive") == "aggressive"
    assert solution.better("aggressive", "standard") == "aggressive"
    assert solution.better("standard", "standard") is None


def test_clearance():
    solution = Solution(load("clearance"))
    assert round(solution.optimum.value, 6) == 5.639447
    assert round(solution.policies["by-stock"].revenue, 6) == 4.905294


def by_recursion(scenario, table=None):
    """A policy's revenue, or with no table the optimum."""
    demand = scenario.demand

    @cache
    def at_most(segment, percent, count):
        if count < 0:
            return 0.0
        if demand.model == "poisson":
            return stats.poisson.cdf(
                count, demand.mean[segment][scenario.adjustments.index(percent)]
            )
        mean = demand.mean[segment] + demand.mean_per_percent * percent
        sd = demand.sd[segment]
        return stats.norm.cdf(count + 1, mean, sd) if sd else float(mean + 1e-9 < count + 1)

    def worth(segment, booked, percent):
        left, total = scenario.capacity - booked, 0.0
        for sold in range(left + 1):
            upto = 1.0 if sold == left else at_most(segment, percent, sold)
            chance = upto - at_most(segment, percent, sold - 1)
            total += chance * (sold * scenario.fare(percent) + value(segment + 1, booked + sold))
        return total

    @cache
    def value(segment, booked):
        if segment == scenario.segments:
            return 0.0
        if table is None:
            return max(worth(segment, booked, percent) for percent in scenario.adjustments)
        band = sum(lowest <= booked for lowest in scenario.bands) - 1
        return sum(
            p * worth(segment, booked, percent) for percent, p in cell_mix(table[segment][band])
        )

    fewest, most = scenario.start[0].booked
    return np.mean([value(0, booked) for booked in range(fewest, most + 1)])


@pytest.mark.parametrize("seed", range(25))
def test_any_market_agrees_with_plain_recursion(seed):
    scenario = random_airfare(seed, learners=())
    solution, close = Solution(scenario), {"rel": 1e-9, "abs": 1e-9 * scenario.base_fare}
    assert solution.optimum.value == pytest.approx(by_recursion(scenario), **close)
    for name, policy in scenario.policies.items():
        expected = by_recursion(scenario, policy.table)
        assert solution.policies[name].revenue == pytest.approx(expected, **close)


def test_wide_demand_matches_its_closed_form():
    """With seats to spare, revenue is fare × mean demand. Demand this wide takes another path."""
    wide = ["capacity=9000", "demand={model='poisson', mean=" + str([[900] * 10] * 4) + "}"]
    assert Solution(load("airfare", wide)).optimum.value == pytest.approx(4 * 900 * 1.12)
