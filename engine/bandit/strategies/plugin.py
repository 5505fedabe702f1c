"""A user's strategy, as a scenario names it. engine.bandit.plugins runs it."""

from typing import ClassVar, Literal

from engine.bandit.decision import Decision, Reason
from engine.bandit.strategy import STRATEGIES, Forgetful
from engine.config.plugins import PluginTable, Role, is_plain_class, takes


@STRATEGIES.register
class Plugin(PluginTable, Forgetful):
    TITLE: ClassVar = "Plugin"
    IDEA: ClassVar = "Your own rule."

    kind: Literal["plugin"] = "plugin"

    def sentence(self, decision: Decision, price: str) -> str:
        if decision.reason == Reason.OWN_RULE:
            return f"Picked {price} by its own rule."
        return super().sentence(decision, price)


def _is_strategy(code: object) -> bool:
    if is_plain_class(code):
        return hasattr(code, "choose") and not takes(code, "flight", method="choose")
    return takes(code, "shop")


STRATEGY_ROLE = Role(
    noun="strategy",
    roster="strategies",
    table=Plugin,
    fits=_is_strategy,
    recipe="a function whose first parameter is called shop, "
    "or a class with a method choose(self, shop)",
    registry=STRATEGIES,
)
