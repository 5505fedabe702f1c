"""An airfare trace as flat records, built a column at a time."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import numpy as np

from engine.airfare.explanation import Update
from engine.airfare.market import Bands
from engine.airfare.scenario import AirfareScenario, state_name
from engine.airfare.trace import UPDATE_TERMS, Reason
from engine.arrays import Array
from engine.storage.trace import Columns

STEPS_AT_A_TIME = 1_024

# Each key's values, step by step.
Fields = dict[str, Any]


def trace_rows(
    scenario: AirfareScenario, tracks: dict[str, Columns], steps: range
) -> Iterator[dict[str, object]]:
    for first in range(0, len(steps), STEPS_AT_A_TIME):
        window = steps[first : first + STEPS_AT_A_TIME]
        streams = [
            map(dict, map(zip, repeat(tuple(fields)), zip(*fields.values(), strict=False)))
            for name, track in tracks.items()
            for fields in _track_fields(scenario, name, track, window)
        ]
        for rows in zip(*streams, strict=True):
            yield from rows


def _track_fields(
    scenario: AirfareScenario, name: str, track: Columns, steps: range
) -> Iterator[Fields]:
    """The fields of a learner, or of each evaluator of a policy."""
    window = {key: column[steps.start : steps.stop] for key, column in track.items()}
    sales = _sale_fields(scenario, window, steps)
    if name in scenario.learners:
        updates = _update_fields(scenario, window, "", scenario.base_fare)
        explored = (window["reason"] != Reason.BEST).tolist()
        yield (
            sales
            | {"policy": repeat(name), "learner": repeat(name), "explored": explored}
            | updates
        )
        return
    for evaluator in scenario.evaluators:
        updates = _update_fields(scenario, window, f"{evaluator}.", 1.0)
        yield sales | {"policy": repeat(name), "evaluator": repeat(evaluator)} | updates


def _sale_fields(scenario: AirfareScenario, window: Columns, steps: range) -> Fields:
    """These also fix the order of the keys."""
    flights, segments = np.divmod(np.arange(steps.start, steps.stop), scenario.segments)
    booked, action, sold = window["booked"], window["action"], window["sold"]
    band_of, last = Bands.of(scenario.bands, scenario.capacity).of_seats, scenario.segments - 1
    moves = zip(segments.tolist(), band_of[booked + sold].tolist(), strict=True)
    adjustments = np.array(scenario.adjustments)[action]
    return {
        "step": range(steps.start + 1, steps.stop + 1),
        "flight": (flights + 1).tolist(),
        **dict.fromkeys(("policy", "learner", "evaluator"), repeat(None)),
        "state": list(map(state_name, segments.tolist(), band_of[booked].tolist())),
        "days_before": np.cumsum(scenario.segment_days[::-1])[::-1][segments].tolist(),
        "capacity": repeat(scenario.capacity),
        "booked": booked.tolist(),
        "adjustment": adjustments.tolist(),
        "fare": np.array([scenario.fare(a) for a in scenario.adjustments])[action].tolist(),
        "sold": sold.tolist(),
        "reward": window["reward"].tolist(),
        "next_state": [None if at == last else state_name(at + 1, band) for at, band in moves],
        **dict.fromkeys((*Update._fields, "explored"), repeat(None)),
    }


def _update_fields(scenario: AirfareScenario, window: Columns, prefix: str, unit: float) -> Fields:
    if f"{prefix}alpha" not in window:
        return {}
    before, future, alpha, after = (window[prefix + term] for term in UPDATE_TERMS)
    target = window["reward"] + scenario.discount * future * unit
    terms = (before * unit, future * unit, alpha, after * unit, target)
    return {key: _only(alpha != 0, term) for key, term in zip(Update._fields, terms, strict=True)}


def _only(present: Array, values: Array) -> list[float | None]:
    found: list[float | None] = np.where(present, values, np.array(None)).tolist()
    return found
