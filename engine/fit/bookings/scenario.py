"""The scenario that a log of bookings gives: the average flight, with Poisson demand."""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.config.messages import spell
from engine.experiment.statistics import significant
from engine.fit import writing
from engine.fit.bookings.demand import Demand
from engine.fit.bookings.flights import Flights, spans
from engine.fit.bookings.history import Cancellations
from engine.fit.bookings.layout import Layout

LOGGED, ADVICE = "logged", "advice"
_START_RANGES = 10
_MOST_FACTORS = 200_000  # what a scenario file has room for
# Where the log is silent the fit only follows its prior's curve. So there, the log of demand has a
# further sd: the first, plus the second (an elasticity) times the distance to a supported fare.
_LEAST_DOUBT, _ELASTICITY_DOUBT = 0.05, 0.75
MARKET = {
    "capacity": "seats on the aircraft",
    "base_fare": "fares are set in percent above or below this",
    "adjustments": "only fares that the log tried",
    "segment_days": "segments P1, P2, ... of the booking window",
    "bands": "the lowest seat count of each band O1, O2, ...",
    "start": "seats booked at opening, weighted by flights",
}
_CANCELLATIONS = {
    "chance": "for each booking held as a segment begins",
    "refund": "the share of its fare that is paid back",
}
_POLICIES = {
    LOGGED: "The adjustments in the log: a row for each segment, a column for each band. A cell in "
    "braces gives each adjustment's share. Unvisited states take a neighbour's. This scenario has "
    "only the average flight, repriced once a segment, so gains in it differ from the fit's.",
    ADVICE: "The advised fare table.",
}


def mean_demand(demand: Demand, layout: Layout, cancellations: Cancellations) -> Floats:
    """In a scenario nobody cancels in the segment in which they book, so those are left out."""
    so_far, starts = cancellations.hazard.cumsum(), layout.starts
    by_its_end = np.maximum.reduceat(so_far, starts)[spans(starts, len(so_far))]
    staying = demand.customers * np.exp(so_far - by_its_end)[:, np.newaxis]
    means = np.add.reduceat(staying, starts).clip(0, 999_999)
    return significant(means, 5)


def scenario_data(
    flights: Flights,
    layout: Layout,
    demand: Demand,
    cancellations: Cancellations,
    logged: Floats,
    advised: Ints | None,
) -> dict[str, Any]:
    """`logged[segment, band, fare]` are chances, and `advised[segment, band]` positions."""
    percents = np.round(100 * layout.fares / layout.base_fare - 100, 6) + 0.0
    tables: dict[str, object] = {LOGGED: [[_mix(cell, percents) for cell in row] for row in logged]}
    if advised is not None:
        tables[ADVICE] = percents[advised].tolist()
    opening = flights.booked[:, 0]
    part = (opening - opening.min()) * _START_RANGES // (np.ptp(opening) + 1)
    part = part + layout.states.of_seats[opening] * _START_RANGES
    groups = (opening[part == each] for each in np.unique(part))
    bands = layout.bands.lowest.tolist()
    cancelling = {
        "chance": significant(cancellations.chance, 4).tolist(),
        "refund": round(cancellations.refund, 4),
    }
    return {
        "study": "airfare",
        "capacity": flights.capacity,
        "base_fare": layout.base_fare,
        "adjustments": percents.tolist(),
        "segment_days": layout.segment_days,
        "bands": layout.states.lowest.tolist(),
        "start": [{"booked": [int(g.min()), int(g.max())], "weight": len(g)} for g in groups],
        "demand": {"model": "poisson", "mean": mean_demand(demand, layout, cancellations).tolist()},
        **({"cancellations": cancelling} if flights.cancelled.any() else {}),
        "policies": {name: {"bands": bands, "table": table} for name, table in tables.items()},
    }


def uncertainty(
    data: dict[str, Any], draw: Callable[[int], Floats], supported: Flags, margin: float
) -> list[str]:
    """`draw` gives so many posterior draws of the demand; `supported` is [segment, fare]."""
    count = min(writing.POSSIBLE_MARKETS, _MOST_FACTORS // supported.size)
    percents = np.array(data["adjustments"])
    logs = np.log(100 + percents)
    distance = np.where(supported[:, np.newaxis], abs(logs[:, np.newaxis] - logs), np.inf).min(2)
    spread = ~supported * (_LEAST_DOUBT + _ELASTICITY_DOUBT * distance)
    noise = np.random.default_rng(1).standard_normal((count, *spread.shape))
    unsupported = [percents[~tried].tolist() for tried in supported]
    return writing.uncertainty(
        draw(count) * np.exp(spread * noise),
        np.array(data["demand"]["mean"]),
        "a list for each segment with one for each adjustment",
        writing.setting(
            "margin",
            round(margin, 4),
            "of revenue: added to intervals, since real flights are less simple",
        ),
        writing.comment(["Adjustments that too few flights had; the markets differ widely there."]),
        writing.grid("unsupported", unsupported),
    )


def _mix(chances: Floats, percents: Floats) -> float | dict[str, float]:
    # Rounding the running total keeps the shares adding up to 1.
    shares = np.diff(np.round(1000 * chances.cumsum()), prepend=0) / 1000
    mix = {spell(float(percents[i])): float(shares[i]) for i in np.flatnonzero(shares)}
    return mix if len(mix) > 1 else float(percents[chances.argmax()])


def scenario_text(
    data: dict[str, Any], source: str, findings: list[str], markets: list[str]
) -> str:
    lines = [
        *writing.opening("airfare", source, findings),
        *(writing.setting(key, data[key], note) for key, note in MARKET.items()),
        "",
        "# Mean customers: a row for each segment, a column for each adjustment.",
        "[demand]",
        writing.setting("model", "poisson"),
        writing.grid("mean", data["demand"]["mean"]),
    ]
    if rules := data.get("cancellations"):
        lines += ["", "# Demand leaves out those who book and cancel within one segment."]
        lines += ["[cancellations]"]
        lines += [writing.setting(key, rules[key], note) for key, note in _CANCELLATIONS.items()]
    for name, policy in data["policies"].items():
        lines += ["", writing.comment([_POLICIES[name]]), f"[policies.{name}]"]
        lines += [writing.setting("bands", policy["bands"]), writing.grid("table", policy["table"])]
    return "\n".join([*lines, *markets]) + "\n"
