"""What else must change in a bandit scenario when one key does."""

from collections.abc import Iterator
from typing import Any

from engine.bandit.demand import DemandTable, chances
from engine.bandit.scenario import BanditScenario
from engine.config.mending import Mending, nearest
from engine.formatting import plain


def mend(change: Mending[BanditScenario]) -> None:
    prices = change.changed("prices")
    if prices:
        _fit_demand(change, prices)
        _fit_history(change, prices)
        known = change.old.uncertainty.prices if change.old.uncertainty else prices
        if min(prices) < min(known) or max(prices) > max(known):
            change.drop_uncertainty()
    for name, table in change.tables("strategies"):
        if table.get("kind") == "fixed":
            _fit_fixed_price(change, name, table, prices or change.old.prices)
        if table.get("window") and table.get("discount", 1) != 1:
            for key, other in (("window", "discount"), ("discount", "window")):
                if change.is_untouched("strategies", name, key):
                    del table[key]
                    change.say(f"{name} now forgets by its {other}, and has no {key}.")


def _fit_demand(change: Mending[BanditScenario], prices: list[float]) -> None:
    for demand in _untouched_demands(change):
        if demand["curve"] == "table":
            read = chances(DemandTable(**demand), change.old.prices, prices)
            demand["probabilities"] = [round(chance, 6) for chance in read]
            change.say("Demand at new prices is read between the table's, and is level beyond.")


def _fit_history(change: Mending[BanditScenario], prices: list[float]) -> None:
    """A strategy can start only from what was seen at listed prices."""
    history = change.old.history
    informed = [table for _, table in change.tables("strategies") if table.get("use_history")]
    if not history or not informed or not change.is_untouched("history"):
        return
    kept = [at for at, price in enumerate(history.prices) if price in prices]
    if not kept:
        for table in informed:
            table["use_history"] = False
        change.say("The history has none of these prices, so no strategy starts from it.")
    elif len(kept) < len(history.prices):
        change.data["history"] = {key: [column[at] for at in kept] for key, column in history}
        change.say("The history keeps only the prices that are still listed.")


def _untouched_demands(change: Mending[BanditScenario]) -> Iterator[dict[str, Any]]:
    old, data = change.old, change.data
    if old.demand and change.is_untouched("demand"):
        yield data["demand"]
    for name in old.segments:
        if change.is_untouched("segments", name, "demand"):
            yield data["segments"][name]["demand"]
    if change.is_untouched("changes"):
        yield from (each["demand"] for each in data["changes"])


def _fit_fixed_price(
    change: Mending[BanditScenario], name: str, table: dict[str, Any], prices: list[float]
) -> None:
    if "price" not in table:
        table["price"] = sorted(prices)[len(prices) // 2]
        change.say(f"{name} offers {plain(table['price'])}, the middle price.")
    elif (
        change.is_untouched("strategies", name, "price")
        and any(isinstance(each, DemandTable) for _, era in change.old.eras() for each in era)
        and table["price"] not in prices
    ):
        table["price"] = nearest(table["price"], prices)
        change.say(f"{name} now offers {plain(table['price'])}, the nearest price.")
