"""From a listed policy to an array of chances, and back."""

import numpy as np

from engine.airfare.exact.rule_of_thumb import rule_of_thumb
from engine.airfare.market.bands import Bands, Plan
from engine.airfare.market.demand import mean_demand
from engine.airfare.market.rules import Market
from engine.airfare.plugins.policy import chances_of
from engine.airfare.schema import Cell, MarketScenario, PluginPolicy, Policy
from engine.arrays import Floats
from engine.config.messages import spell


def plan_of(policy: Policy, scenario: MarketScenario) -> Plan:
    """Whether it gives a table or names a rule."""
    if isinstance(policy, PluginPolicy):
        return by_count(chances_of(policy, scenario), scenario.fewest_held)
    if policy.kind:
        actions = rule_of_thumb(Market.of(scenario), mean_demand(scenario))
        bands = Bands.of(scenario.counts_held, scenario.booking_limit)
        return Plan.certain(bands, actions[:, bands.lowest], len(scenario.adjustments))
    return Plan.of(policy, scenario)


def by_count(chances: Floats, fewest: int) -> Plan:
    """From [segment, seats booked, action]: a band for each count from `fewest` up.

    Lower counts get theirs too, if their chances differ.
    """
    changes, counts = np.diff(chances, axis=1).any(axis=(0, 2)), chances.shape[1]
    first = int(np.flatnonzero(changes).min(initial=fewest))
    return Plan(Bands.of([*range(first, counts)], counts - 1), chances[:, first:])


def merged(plan: Plan) -> Plan:
    """The same, with neighbouring bands that agree as one."""
    kept = np.flatnonzero(np.diff(plan.chances, axis=1, prepend=-1).any(axis=(0, 2)))
    bands = Bands.of(plan.bands.lowest[kept].tolist(), len(plan.bands.of_seats) - 1)
    return Plan(bands, plan.chances[:, kept])


def as_policy(plan: Plan, adjustments: list[float]) -> Policy:
    """Unchecked: it may have more bands than a scenario allows."""

    def cell(chances: list[float]) -> Cell:
        mix = {each: p for each, p in zip(adjustments, chances, strict=True) if p}
        return {spell(each): p for each, p in mix.items()} if len(mix) > 1 else max(mix)

    table = [[cell(chances) for chances in row] for row in plan.chances.tolist()]
    return Policy.model_construct(table=table, bands=plan.bands.lowest.tolist())
