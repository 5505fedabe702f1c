"""The exact answers of a whole scenario, each worked out when first asked for."""

from functools import cache, cached_property

import numpy as np

from engine.airfare import dynamic_programming as dp
from engine.airfare.dynamic_programming import PolicySolution
from engine.airfare.improvement import Advantages, exact_test, learned_test, sampled_model
from engine.airfare.market import Bands, Market, Plan
from engine.airfare.problem import LearnedPolicy
from engine.airfare.scenario import AirfareScenario
from engine.arrays import Flags, Floats

# Revenues this close, relative to their size, differ only by rounding.
TIE = 1e-10


class Solution:
    def __init__(self, scenario: AirfareScenario) -> None:
        self.scenario = scenario
        self.market = Market.of(scenario)
        self.bands = Bands.of(scenario.bands, scenario.booking_limit)
        self.policies = {
            name: PolicySolution(self.market, Plan.of(policy, scenario), self.bands)
            for name, policy in scenario.policies.items()
        }
        self.target = cache(self._target)
        self.exact_test = cache(self._exact_test)
        self.first_revenue = cache(self._first_revenue)
        self._uniform_model = cache(self._band_model)

    @cached_property
    def optimum(self) -> dp.Optimum:
        """The most revenue that a flight can be expected to earn."""
        return dp.optimum(self.market, 1.0)

    @cached_property
    def discounted_optimum(self) -> dp.Optimum:
        """What learners aim at: the best by the scenario's discount."""
        discount = self.market.discount
        return self.optimum if discount == 1 else dp.optimum(self.market, discount)

    @property
    def optimal_value(self) -> float:
        return self.discounted_optimum.value

    def optimal_action_values(self, segment: int) -> Floats:
        """[action, seats booked]: Q* = E[r + γ V*′], each fare with the best play after it."""
        later = self.market.discount * self.discounted_optimum.values[segment + 1]
        return dp.action_values(self.market, segment, later)

    def solve(self) -> list[object]:
        """Work out now, and keep, what is slow on a large aircraft."""
        scenario, baseline = self.scenario, self.scenario.contenders[0]
        return [
            self.optimum,
            scenario.learners and self.discounted_optimum,
            *((policy.revenue, policy.flight_value) for policy in self.policies.values()),
            *(self.target(p, e) for p in scenario.policies for e in scenario.evaluators),
            *(self.exact_test(baseline, policy) for policy in scenario.policies),
        ]

    def better(self, one: str, other: str) -> str | None:
        """The policy with the higher expected revenue; None for a tie."""
        first, second = self.policies[one].revenue, self.policies[other].revenue
        if abs(first - second) <= TIE * max(abs(first), abs(second)):
            return None
        return one if first > second else other

    def revenue_of(self, policy: LearnedPolicy) -> float:
        return dp.revenue(self.market, policy.plan(len(self.market.fares)))

    def learned_test(
        self, baseline: str, challenger: str, evaluator: str, values: Floats, run: int
    ) -> Advantages:
        """The improvement test from `values`, which `evaluator` learned for the baseline."""
        scenario, plan = self.scenario, self.policies[challenger].plan
        settings, learned = scenario.improvement_test, scenario.learned_segments(evaluator)
        if settings.samples:
            generator = np.random.default_rng([scenario.seed, run])
            model = sampled_model(self.market, plan, self.bands, settings.samples, generator)
        else:
            model = self._uniform_model(challenger)
        if settings.unvisited_as_zero:
            values = np.nan_to_num(values)
        return learned_test(model, values[:learned], scenario.discount, self._tested)

    def _first_revenue(self, learner: str) -> float:
        """The revenue of a learner's policy before its first flight."""
        problem = self.scenario.problem_of(learner)
        return self.revenue_of(self.scenario.learners[learner].first_policy(problem))

    def _target(self, policy: str, evaluator: str) -> Floats:
        """The values to which an evaluator converges, which its TARGET names."""
        return self.scenario.evaluators[evaluator].target(self.policies[policy])

    def _exact_test(self, baseline: str, challenger: str) -> Advantages:
        return exact_test(self.policies[baseline], self.policies[challenger].plan, self._tested)

    def _band_model(self, policy: str) -> dp.BandModel:
        uniform = np.tile(self.bands.evenly, (self.market.segments, 1))
        return dp.band_model(self.market, self.policies[policy].plan, self.bands, uniform)

    @cached_property
    def _tested(self) -> Flags:
        """[segment, band]: not where no flight starts, nor below where flights can get to."""
        opens = self.bands.totals(self.market.opening) > 0
        may_have_fallen = self.market.attrition.cancel[:-1, np.newaxis].cumsum(axis=0) > 0
        return np.vstack([opens, np.logical_or.accumulate(opens) | may_have_fallen])
