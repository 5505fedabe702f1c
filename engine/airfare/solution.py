"""The exact answers of a whole scenario, each worked out when first asked for."""

from functools import cache, cached_property

import numpy as np

from engine.airfare.exact import dynamic_programming as dp
from engine.airfare.exact.dynamic_programming import PolicySolution
from engine.airfare.exact.figures import Performance
from engine.airfare.exact.flow import follow
from engine.airfare.exact.improvement import Advantages, exact_test, learned_test, sampled_model
from engine.airfare.learning.problem import LearnedPolicy
from engine.airfare.market.bands import Bands, Plan
from engine.airfare.market.demand import mean_demand
from engine.airfare.market.rules import Market
from engine.airfare.plans import plan_of
from engine.airfare.scenario import AirfareScenario
from engine.arrays import Flags, Floats
from engine.experiment.statistics import ratio

# Revenues this close, relative to their size, differ only by rounding.
TIE = 1e-10


class Solution:
    def __init__(self, scenario: AirfareScenario, run: int | None = None) -> None:
        """In the market that a run meets, or else with the demand as written.

        A rule of thumb is always made from the latter, since that is all that an airline knows.
        """
        self.scenario, self._met = scenario, scenario if run is None else scenario.of_run(run)
        self.market = Market.of(self._met)
        self.bands = Bands.of(scenario.bands, scenario.booking_limit)
        self.policies = {
            name: PolicySolution(self.market, plan_of(policy, scenario), self.bands)
            for name, policy in scenario.policies.items()
        }
        self.performance = cache(lambda name: self.performance_of(self.policies[name].plan))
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

    @cached_property
    def optimal_performance(self) -> Performance:
        bands, fares = Bands.each_count(self.market.limit), len(self.market.fares)
        return self.performance_of(Plan.certain(bands, self.optimum.actions, fares))

    @cached_property
    def bid_prices(self) -> Floats:
        """[segment, seats booked]: V*(n) − V*(n + 1), what the next seat to sell is worth unsold.

        A full flight has no next seat, so its price is NaN.
        """
        return -np.diff(self.optimum.values[:-1], append=np.nan) + 0.0

    @cached_property
    def bid_prices_by_band(self) -> Floats:
        """[segment, band]: their means over each band's seat counts."""
        known, bands = np.isfinite(self.bid_prices), self.bands
        return ratio(bands.means(np.nan_to_num(self.bid_prices)), bands.means(1.0 * known))

    @cached_property
    def fewest_likely(self) -> int:
        """Under no fixed policy do more than a few flights in a thousand fall below this count."""
        below = (policy.occupancy.cumsum(axis=1) < 0.002 for policy in self.policies.values())
        return min(int(each.sum(axis=1).min()) for each in below)

    @property
    def margin(self) -> float:
        """The money that is added to each end of a fitted scenario's intervals of revenue."""
        if not self.scenario.uncertainty or not self.scenario.possible_markets:
            return 0.0
        baseline = self.policies[self.scenario.contenders[0]]
        return self.scenario.uncertainty.margin * abs(baseline.revenue)

    def performance_of(self, plan: Plan) -> Performance:
        return Performance.of(self.market, plan, self._mean_demand)

    def unsupported_share(self, plan: Plan) -> float:
        """Of the seats that a plan sells, at fares that the scenario's log does not support."""
        fitted = self.scenario.possible_markets
        return self.unsupported_part(follow(self.market, plan).sold) if fitted else 0.0

    def unsupported_part(self, sold: Floats) -> float:
        """The same, of the seats `sold[segment, action]`."""
        assert self.scenario.uncertainty
        doubtful = sold[self.scenario.uncertainty.unsupported_flags(self.scenario)]
        return float(doubtful.sum() / (sold.sum() or 1))

    def optimal_action_values(self, segment: int) -> Floats:
        """[action, seats booked]: Q* = E[r + γ V*′], each fare with the best play after it."""
        later = self.market.discount * self.discounted_optimum.values[segment + 1]
        return dp.action_values(self.market, segment, later)

    def solve(self) -> list[object]:
        """Work out now, and keep, what is slow on a large aircraft."""
        scenario, baseline = self.scenario, self.scenario.contenders[0]
        return [
            self.optimal_performance,
            *map(self.performance, self.policies),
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
        if learner in self.scenario.unscored:
            return np.nan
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
    def _mean_demand(self) -> Floats:
        return mean_demand(self._met)

    @cached_property
    def _tested(self) -> Flags:
        """[segment, band]: not where no flight starts, nor below where flights can get to."""
        opens = self.bands.totals(self.market.opening) > 0
        may_have_fallen = self.market.attrition.cancel[:-1, np.newaxis].cumsum(axis=0) > 0
        return np.vstack([opens, np.logical_or.accumulate(opens) | may_have_fallen])
