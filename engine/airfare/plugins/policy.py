"""A user's function of the state, as a fixed policy."""

from functools import lru_cache

from engine.airfare.market.rules import Market
from engine.airfare.plugins.flight import FlightSetup
from engine.airfare.plugins.tabulating import Tabulator
from engine.airfare.schema import MarketScenario, PluginPolicy
from engine.arrays import Floats
from engine.config.messages import spell
from engine.config.plugins import Code, Role, Unsuited, takes


def chances_of(policy: PluginPolicy, scenario: MarketScenario) -> Floats:
    """[segment, seats booked, action]"""
    if policy.recorded.chances is not None:
        return policy.recorded.chances
    code, setup = policy.code(), FlightSetup.of(scenario, scenario.bands)
    fewest = Market.of(scenario).fewest_possible
    try:
        return _table(policy.function, code, setup, fewest, **policy.settings)
    except Unsuited as error:
        table = spell({"kind": "plugin", "function": policy.function, **policy.settings})
        raise Unsuited(str(error), f"To simulate it, list it under learners as {table}.") from error


@lru_cache(maxsize=8, typed=True)
def _table(key: str, code: Code, setup: FlightSetup, fewest: int, /, **settings: object) -> Floats:
    """A script's function has a new `key` at each load, by when it may answer differently."""
    return Tabulator(code, settings, setup).table(fewest)


POLICY_ROLE = Role(
    noun="policy",
    roster="policies",
    table=PluginPolicy,
    fits=lambda code: takes(code, "flight"),
    recipe="a function whose first parameter is called flight",
    trial=chances_of,
    may_remember=False,
)
