"""What else must change in an airfare scenario when one key does."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.airfare.scenario import AirfareScenario
from engine.airfare.schema import MAX_BANDS, Cell, PoissonDemand, cell_mix
from engine.config.mending import Mending, nearest

Change = Mending[AirfareScenario]


def mend(change: Change) -> None:
    if fares := change.changed("adjustments"):
        _fit_fares(change, fares)
        change.drop_uncertainty()
    if days := change.changed("segment_days"):
        _fit_segments(change, days)
    if bands := change.changed("bands"):
        _fit_bands(change, bands)
    if capacity := change.changed("capacity"):
        _fit_capacity(change, capacity)
    policies = [name for name, _ in change.tables("policies")]
    for name, learner in change.tables("learners"):
        began = learner.get("start")
        if began and began not in policies and change.is_untouched("learners", name, "start"):
            del learner["start"]
            change.say(f"{name} now begins with the first policy.")


def _policies(change: Change) -> Iterator[dict[str, Any]]:
    """Those with a table that the person left alone."""
    for name, policy in change.tables("policies"):
        if "table" in policy and change.is_untouched("policies", name):
            yield policy


def _fit_fares(change: Change, fares: list[float]) -> None:
    def moved(cell: Cell) -> Cell:
        if not isinstance(cell, dict):
            return nearest(cell, fares)
        mix: Counter[str] = Counter()
        for percent, chance in cell_mix(cell):
            mix.update({repr(nearest(percent, fares)).removesuffix(".0"): chance})
        return {percent: min(chance, 1.0) for percent, chance in mix.items()}

    for policy in _policies(change):
        cells = (cell for row in policy["table"] for cell in row)
        if any(percent not in fares for cell in cells for percent, _ in cell_mix(cell)):
            policy["table"] = [[moved(cell) for cell in row] for row in policy["table"]]
            change.say("Where a policy's fare is gone, it takes the nearest.")
    demand = change.old.demand
    if isinstance(demand, PoissonDemand) and change.is_untouched("demand", "mean"):
        order = np.argsort(change.old.adjustments)
        known = np.array(change.old.adjustments)[order]
        means = [np.interp(fares, known, np.array(row)[order]) for row in demand.mean]
        change.data["demand"]["mean"] = np.round(means, 6).tolist()
        change.say("Demand at new fares is read between the table's, and is level beyond.")


def _fit_segments(change: Change, days: list[int]) -> None:
    """The new segments are laid over the old, each as a share of the whole sale."""
    if len(days) == change.old.segments:
        return
    old, new = (np.cumsum([0, *each]) / sum(each) for each in (change.old.segment_days, days))
    # [new segment, old segment]: how much of the old one it covers.
    shares = np.diff(np.clip((new[:, np.newaxis] - old[:-1]) / np.diff(old), 0, 1), axis=0)
    demand = change.data.get("demand", {})
    if change.is_untouched("demand", "mean"):
        demand["mean"] = np.round(shares @ demand["mean"], 6).tolist()
    if change.is_untouched("demand", "sd") and "sd" in demand:
        demand["sd"] = np.round(np.sqrt(shares @ np.square(demand["sd"])), 6).tolist()
        ratio = change.old.segments / len(days)  # these two count customers in each segment
        for key, factor in (("mean_per_percent", ratio), ("sd_per_percent", ratio**0.5)):
            if change.is_untouched("demand", key):
                demand[key] = round(demand[key] * factor, 6)
    if change.old.cancellations and change.is_untouched("cancellations", "chance"):
        stay = ((1 - change.old.cancel_chances) ** shares).prod(axis=1)
        change.data["cancellations"]["chance"] = np.round(1 - stay, 6).tolist()
    for policy in _policies(change):
        policy["table"] = [policy["table"][row] for row in (shares * np.diff(old)).argmax(axis=1)]
    change.drop_uncertainty()
    change.say("Demand and the policies are spread over the new segments by their days.")


def _fit_bands(change: Change, bands: list[int]) -> None:
    fewest = change.old.fewest_booked
    if bands[0] > fewest and change.is_untouched("start"):
        change.data["bands"] = [fewest, *bands]
        change.say(f"A band from {fewest:,} was added, since flights can open there.")
    for policy in _policies(change):
        policy.setdefault("bands", change.old.bands)
        change.say("The policies keep their fares, on their old bands.")


def _fit_capacity(change: Change, capacity: int) -> None:
    old, data = change.old, change.data

    def scaled(seats: int) -> int:
        return seats * capacity // old.capacity

    limit = capacity
    if old.booking_limit > old.capacity and change.is_untouched("overbooking", "limit"):
        limit = data["overbooking"]["limit"] = scaled(old.booking_limit)
        change.say(f"The booking limit is now {limit:,}, in proportion.")
    elif old.overbooking and change.is_untouched("overbooking", "limit"):
        data["overbooking"].pop("limit", None)
    for name, learner in change.tables("learners"):
        width, narrowest = learner.get("seats_per_band"), -(-limit // (MAX_BANDS - 1))
        if isinstance(width, int) and width < narrowest and capacity > old.capacity:
            learner["seats_per_band"] = narrowest
            change.say(f"{name}'s bands are now {narrowest} seats wide.")
    tops = [old.bands[-1], *(start.booked[1] for start in old.start)]
    if max(tops + [each.bands[-1] for each in old.policies.values() if each.bands]) < limit:
        return
    if change.is_untouched("start"):
        for start in data["start"]:
            start["booked"] = [*map(scaled, start["booked"])]
    if change.is_untouched("bands"):
        data["bands"] = sorted({*map(scaled, old.bands)})
    for policy in _policies(change):
        lows = [*map(scaled, policy.get("bands", old.bands))]
        kept = sorted(set(lows))  # bands that have become one take the fullest one's fare
        table = policy["table"]
        policy["table"] = [[row[bisect_right(lows, low) - 1] for low in kept] for row in table]
        if "bands" in policy:
            policy["bands"] = kept
    change.say("The bands and the seats booked at opening were scaled to fit.")
