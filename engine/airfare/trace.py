"""The columns of an airfare trace. Recordings depend on everything here, so none of it may change.

A learner's values are in base fares, so that the size of the base fare cannot sway it.
"""

from collections.abc import Sequence
from enum import IntEnum

from engine.airfare.scenario import AirfareScenario
from engine.airfare.schema import Control, ModelBased
from engine.storage.trace import Column

SALES = ("booked", "action", "sold", "reward")
UPDATE_TERMS = ("before", "future", "alpha", "after")
# Ten round numbers for each power of ten, about 25% apart.
ROUND_NUMBERS = (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
# Policy iteration's improvements on one demand. It settles in far fewer.
MOST_IMPROVEMENTS = 100


class Reason(IntEnum):
    """Why a learner picked a fare."""

    BEST = 0
    RANDOM = 1
    UNTRIED = 2


def checkpoints(episodes: int) -> list[int]:
    """The flights after which a learner's policy is judged."""
    rounded = (n * 10**power for power in range(len(str(episodes))) for n in ROUND_NUMBERS)
    return [*(flight for flight in (*range(1, 10), *rounded) if flight < episodes), episodes]


def trace_layout(scenario: AirfareScenario) -> dict[str, Column]:
    """The track of a policy."""
    layout = _sales_layout(scenario)
    for name in scenario.evaluators:
        layout |= {f"{name}.{term}": Column("<f8") for term in UPDATE_TERMS}
        layout[f"{name}.flight_value"] = Column("<f8", may_be_missing=True)
    return layout


def learner_layout(
    scenario: AirfareScenario, name: str, demand_edits: Sequence[int] = ()
) -> dict[str, Column]:
    """The track of a learner, in a run whose demand changes after the steps `demand_edits`."""
    learner, segments = scenario.learners[name], scenario.segments
    judged = tuple(flight * segments for flight in checkpoints(scenario.episodes))
    layout = _sales_layout(scenario) | {
        "reason": Column("u1", low=0, high=max(Reason)),
        "values": Column("<f4", (len(scenario.adjustments),), may_be_missing=True),
        "revenue": Column("<f8", low=0, at=judged),
    }
    if isinstance(learner, Control):
        terms = {term: Column("<f8") for term in UPDATE_TERMS}
        # The best action in the step's state, once it is updated.
        return layout | terms | {"greedy": layout["action"]}
    plan = layout["action"]._replace(shape=(segments, len(scenario.bands_of(name))))
    if isinstance(learner, ModelBased):
        # The mean demand that it expected at the fare that it chose.
        expected = Column("<f4", low=0, may_be_missing=True)
        return layout | {"plan": plan._replace(at=judged), "expected": expected}
    departures = {
        (step // segments + flight) * segments
        for step in (0, *demand_edits)
        for flight in range(1, MOST_IMPROVEMENTS + 1)
    }
    return layout | {"plan": plan._replace(at=tuple(sorted(departures)))}


def _sales_layout(scenario: AirfareScenario) -> dict[str, Column]:
    seats = Column("<u2", low=0, high=scenario.capacity)
    return {
        "booked": seats,
        "action": Column("u1", low=0, high=len(scenario.adjustments) - 1),
        "sold": seats,
        "reward": Column("<f8", low=0),
    }
