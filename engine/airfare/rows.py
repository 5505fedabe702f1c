"""An airfare trace as flat records, built a column at a time."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any

import numpy as np

from engine.airfare.learning.explanation import Update
from engine.airfare.learning.track import Reason, Track
from engine.airfare.market.bands import Bands
from engine.airfare.market.sales import Sales
from engine.airfare.scenario import AirfareScenario
from engine.airfare.schema import state_name
from engine.arrays import Array

STEPS_AT_A_TIME = 1_024

# Each key's values, step by step.
Fields = dict[str, Any]


def trace_rows(
    scenario: AirfareScenario, tracks: Mapping[str, Mapping[str, Track]], steps: range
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
    scenario: AirfareScenario, name: str, tracks: Mapping[str, Track], steps: range
) -> Iterator[Fields]:
    """The fields of a learner, or of each evaluator of a policy."""
    rows, sales = slice(steps.start, steps.stop), None
    for evaluator, track in tracks.items():
        sales = sales or _sale_fields(scenario, track.sales, steps)
        fields = sales | {"policy": repeat(name)}
        if name in scenario.learners:
            explored = (track.columns["reason"][rows] != Reason.BEST).tolist()
            fields |= {"learner": repeat(name), "explored": explored}
        else:
            fields["evaluator"] = repeat(evaluator)
        if "alpha" in track.columns:
            terms = track.updates(rows)
            fields |= {key: _only(terms["alpha"] != 0, term) for key, term in terms.items()}
        yield fields


def _sale_fields(scenario: AirfareScenario, sales: Sales, steps: range) -> Fields:
    """These also fix the order of the keys."""
    flights, segments = np.divmod(np.arange(steps.start, steps.stop), scenario.segments)
    rows, last = slice(steps.start, steps.stop), scenario.segments - 1
    booked, action = sales.booked[rows], sales.action[rows]
    band_of = Bands.of(scenario.bands, scenario.booking_limit).of_seats
    moves = zip(segments.tolist(), band_of[sales.held(rows)].tolist(), strict=True)
    adjustments = np.array(scenario.adjustments)[action]
    losses: Fields = {}
    if len(sales.cancelled):
        showed = sales.showed(rows).astype(np.int64)
        losses = {
            "cancelled": sales.cancelled[rows].tolist(),
            "showed": _only(segments == last, showed),
            "denied": _only(segments == last, np.maximum(showed - scenario.capacity, 0)),
        }
    return {
        "step": range(steps.start + 1, steps.stop + 1),
        "flight": (flights + 1).tolist(),
        **dict.fromkeys(("policy", "learner", "evaluator"), repeat(None)),
        "state": list(map(state_name, segments.tolist(), band_of[booked].tolist())),
        "days_before": np.array(scenario.days_before)[segments].tolist(),
        "capacity": repeat(scenario.capacity),
        "booked": booked.tolist(),
        "adjustment": adjustments.tolist(),
        "fare": scenario.fares[action].tolist(),
        "sold": sales.sold[rows].tolist(),
        **losses,
        "reward": sales.reward[rows].tolist(),
        "next_state": [None if at == last else state_name(at + 1, band) for at, band in moves],
        **dict.fromkeys((*Update._fields, "explored"), repeat(None)),
    }


def _only(present: Array, values: Array) -> list[float | None]:
    found: list[float | None] = np.where(present, values, np.array(None)).tolist()
    return found
