"""Whether an airfare scenario's keys fit together, and whether it is small enough to run."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from engine.airfare.schema import (
    MAX_BANDS,
    Control,
    PoissonDemand,
    PolicyIteration,
    cell_mix,
    state_name,
)
from engine.config.schema import (
    MAX_STEPS,
    MAX_STUDY_NUMBERS,
    NotAllowed,
    require_among,
    require_at_most,
    require_one_each,
)

if TYPE_CHECKING:
    from engine.airfare.scenario import AirfareScenario

MAX_TABLE_CELLS = 25_000_000
# Each learner has several tables of its own, and a planner's reach over every seat count.
MAX_LEARNER_CELLS = 10_000_000
# One segment is planned without a pause, so this bounds the wait after Ctrl+C.
MAX_PLANNING_WORK = 4_000_000_000
# A study keeps at most this many points of each learning curve.
CURVE_NUMBERS = 200


def check_scenario(scenario: AirfareScenario) -> None:
    _check_seats(scenario)
    for name in scenario.learners:
        _check_learner(scenario, name)
    _check_sizes(scenario)
    _check_demand(scenario)
    if len(set(scenario.adjustments)) < len(scenario.adjustments):
        raise NotAllowed("must not list an adjustment twice.", "adjustments")
    for name in scenario.policies:
        _check_policy(scenario, name)


def _check_sizes(scenario: AirfareScenario) -> None:
    seats, segments, fares = scenario.capacity, scenario.segments, len(scenario.adjustments)
    policies, bands = len(scenario.policies), len(scenario.bands)
    require_at_most(scenario.total_steps, MAX_STEPS, "episodes × segments", "episodes")
    columns = sum(len(scenario.bands_of(name)) for name in scenario.policies)
    for size, product, key in (
        (seats * segments * fares, "seats × segments × fares", "capacity"),
        (policies * segments * bands**2, "policies × segments × bands²", "bands"),
        (policies * segments * seats, "policies × segments × seats", "policies"),
        (columns * segments * fares, "all policies' states × fares", "policies"),
    ):
        require_at_most(size, MAX_TABLE_CELLS, product, key)

    rows = 0
    for name, learner in scenario.learners.items():
        if isinstance(learner, Control):
            rows += len(scenario.bands_of(name))
        else:
            rows += seats
            require_at_most(seats**2 * fares, MAX_PLANNING_WORK, "seats² × fares", "learners", name)
    product = "all learners' states × fares"
    require_at_most(rows * segments * fares, MAX_LEARNER_CELLS, product, "learners")

    estimates = policies * len(scenario.evaluators)
    kept = estimates * segments * bands + (estimates + len(scenario.learners)) * CURVE_NUMBERS
    product = "runs × the values and curve points kept of each"
    require_at_most(scenario.runs * kept, 2 * MAX_STUDY_NUMBERS, product, "runs")


def _check_seats(scenario: AirfareScenario) -> None:
    for index, start in enumerate(scenario.start):
        if not start.booked[0] <= start.booked[1] <= scenario.capacity:
            rule = f"must be [fewest, most], with at most the capacity, {scenario.capacity}."
            raise NotAllowed(rule, "start", index, "booked")
    _check_bands(scenario, scenario.bands, "bands")


def _check_bands(scenario: AirfareScenario, bands: list[int], *path: str) -> None:
    capacity, fewest = scenario.capacity, scenario.fewest_booked
    if any(low >= high for low, high in pairwise([*bands, capacity + 1])):
        raise NotAllowed(f"must rise, and not pass the capacity, {capacity}.", *path)
    if bands[0] > fewest:
        rule = f"must begin at or below {fewest}, the fewest seats that a flight opens with."
        raise NotAllowed(rule, *path)


def _check_demand(scenario: AirfareScenario) -> None:
    demand, adjustments = scenario.demand, scenario.adjustments
    require_one_each(demand.mean, scenario.segments, "segment", "demand", "mean")
    if isinstance(demand, PoissonDemand):
        for index, row in enumerate(demand.mean):
            require_one_each(row, len(adjustments), "adjustment", "demand", "mean", index)
        return
    require_one_each(demand.sd, scenario.segments, "segment", "demand", "sd")
    for percent in adjustments:
        sd = min(demand.sd) + demand.sd_per_percent * percent
        if sd < -1e-9:
            rule = f"makes the sd of demand {sd:g} at {percent:+g}%; it must not be negative."
            raise NotAllowed(rule, "demand", "sd_per_percent")


def _check_policy(scenario: AirfareScenario, name: str) -> None:
    table, bands = scenario.policies[name].table, scenario.bands_of(name)
    _check_bands(scenario, bands, "policies", name, "bands")
    path, allowed = ("policies", name, "table"), set(scenario.adjustments)
    require_one_each(table, scenario.segments, "segment", *path)
    for segment, row in enumerate(table):
        require_one_each(row, len(bands), "band", *path, segment)
        for band, cell in enumerate(row):
            if any(percent not in allowed for percent, _ in cell_mix(cell)):
                listed = ", ".join(f"{percent:g}" for percent in scenario.adjustments)
                rule = f"({state_name(segment, band)}) must use the adjustments: {listed}."
                raise NotAllowed(rule, *path, segment, band)


def _check_learner(scenario: AirfareScenario, name: str) -> None:
    learner, path = scenario.learners[name], ("learners", name)
    if name in scenario.policies:
        raise NotAllowed(f"needs another name: there is a policy called {name}.", *path)
    require_at_most(len(scenario.bands_of(name)), MAX_BANDS, "its bands", *path, "seats_per_band")
    if isinstance(learner, PolicyIteration) and learner.start:
        require_among(learner.start, scenario.policies, *path, "start")
