"""What each fare is exactly worth when the best play follows it: where Q-learning is heading."""

from functools import lru_cache

from engine.airfare import exact
from engine.airfare.market import Market
from engine.airfare.solution import Solution
from engine.arrays import Floats


def optimal_action_values(solution: Solution, segment: int) -> Floats:
    """[action, seats booked]: Q* = E[r + γ V*′]."""
    market: Market = solution.market
    return exact.action_values(market, segment, market.discount * _values(solution)[segment + 1])


@lru_cache(1)
def _values(solution: Solution) -> list[Floats]:
    market = solution.market
    values = [0 * market.opening]
    for segment in reversed(range(market.segments)):
        values.insert(0, exact.action_values(market, segment, market.discount * values[0]).max(0))
    return values


def solve_for_viewing(solution: Solution) -> list[object]:
    """Work out now, and keep, what is slow on a large aircraft."""
    scenario, baseline = solution.scenario, solution.scenario.contenders[0]
    return [
        solution.optimum,
        *((policy.revenue, policy.flight_value) for policy in solution.policies.values()),
        *(solution.target(p, e) for p in scenario.policies for e in scenario.evaluators),
        *(solution.exact_test(baseline, policy) for policy in scenario.policies),
        *(optimal_action_values(solution, 0) for _ in list(scenario.learners)[:1]),
    ]
