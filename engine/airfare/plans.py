"""A listed policy as an array, whether it gives a table or names a rule."""

from engine.airfare.demand import mean_demand
from engine.airfare.market import Bands, Market, Plan
from engine.airfare.plugins.policy import chances_of
from engine.airfare.rule_of_thumb import rule_of_thumb
from engine.airfare.schema import MarketScenario, PluginPolicy, Policy


def plan_of(policy: Policy, scenario: MarketScenario) -> Plan:
    if isinstance(policy, PluginPolicy):
        return Plan.by_count(chances_of(policy, scenario), scenario.fewest_held)
    if policy.kind:
        actions = rule_of_thumb(Market.of(scenario), mean_demand(scenario))
        bands = Bands.of(scenario.counts_held, scenario.booking_limit)
        return Plan.certain(bands, actions[:, bands.lowest], len(scenario.adjustments))
    return Plan.of(policy, scenario)
