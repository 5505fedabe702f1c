"""Whether an airfare scenario's keys fit together, and whether it is small enough to run."""

from collections.abc import Callable, Mapping, Sized
from itertools import pairwise

from engine.airfare.learners import Learner
from engine.airfare.market.attrition import reach
from engine.airfare.schema import MAX_BANDS, MarketScenario, PoissonDemand, cell_mix, state_name
from engine.config.schema import (
    MAX_STEPS,
    MAX_STUDY_NUMBERS,
    NotAllowed,
    require_at_most,
    require_one_each,
)
from engine.experiment.study import CURVE_POINTS

MAX_TABLE_CELLS = 25_000_000
# Each learner has several tables of its own, and a planner's reach over every seat count.
MAX_LEARNER_CELLS = 10_000_000
# One segment is planned without a pause, so this bounds the wait after Ctrl+C.
MAX_PLANNING_WORK = 4_000_000_000
# Multiplications to allow for cancellations, once from departure to opening: about a second.
MAX_CANCELLATION_WORK = 1_000_000_000


def check_market(scenario: MarketScenario) -> None:
    _check_attrition(scenario)
    _check_seats(scenario)
    _check_sizes(scenario)
    _check_demand(scenario)
    if len(set(scenario.adjustments)) < len(scenario.adjustments):
        raise NotAllowed("must not list an adjustment twice.", "adjustments")
    for name in scenario.policies:
        _check_policy(scenario, name)


def _check_sizes(scenario: MarketScenario) -> None:
    seats, segments, fares = scenario.booking_limit, scenario.segments, len(scenario.adjustments)
    policies, bands = len(scenario.policies), len(scenario.bands)
    require_at_most(scenario.total_steps, MAX_STEPS, "episodes × segments", "episodes")
    columns = sum(
        seats if policy.kind else len(policy.bands or scenario.bands)
        for policy in scenario.policies.values()
    )
    for size, product, key in (
        (seats * segments * fares, "seats × segments × fares", "capacity"),
        (policies * segments * bands**2, "policies × segments × bands²", "bands"),
        (policies * segments * seats, "policies × segments × seats", "policies"),
        (columns * segments * fares, "all policies' states × fares", "policies"),
    ):
        require_at_most(size, MAX_TABLE_CELLS, product, key)
    size, product = seats * segments * fares, "possible markets × seats × segments × fares"
    require_at_most(scenario.possible_markets * size, 4 * MAX_TABLE_CELLS, product, "uncertainty")


def check_algorithms(
    scenario: MarketScenario,
    evaluators: Sized,
    learners: Mapping[str, Learner],
    bands_of: Callable[[str], list[int]],
) -> None:
    seats, segments, fares = scenario.booking_limit, scenario.segments, len(scenario.adjustments)
    rows = 0
    for name, learner in learners.items():
        path, bands = ("learners", name), len(bands_of(name))
        if name in scenario.policies:
            raise NotAllowed(f"needs another name: there is a policy called {name}.", *path)
        require_at_most(bands, MAX_BANDS, "its bands", *path, "seats_per_band")
        learner.check(scenario.policies, *path)
        rows += seats if learner.PLANS else bands
        if learner.PLANS:
            require_at_most(seats**2 * fares, MAX_PLANNING_WORK, "seats² × fares", *path)
    product = "all learners' states × fares"
    require_at_most(rows * segments * fares, MAX_LEARNER_CELLS, product, "learners")

    estimates = len(scenario.policies) * len(evaluators)
    kept = estimates * segments * len(scenario.bands) + (estimates + len(learners)) * CURVE_POINTS
    product = "runs × the values and curve points kept of each"
    require_at_most(scenario.runs * kept, 2 * MAX_STUDY_NUMBERS, product, "runs")


def _check_attrition(scenario: MarketScenario) -> None:
    overbooking, capacity, limit = scenario.overbooking, scenario.capacity, scenario.booking_limit
    if limit < capacity:
        raise NotAllowed(f"must be at least the capacity, {capacity}.", "overbooking", "limit")
    if overbooking and limit > capacity and overbooking.denied_cost is None:
        rule = "is missing: with a limit above the capacity, passengers may be left behind."
        raise NotAllowed(rule, "overbooking", "denied_cost")
    if scenario.cancellations:
        chances, path = scenario.cancellations.chance, ("cancellations", "chance")
        require_one_each(chances, scenario.segments, "segment", *path)
        outcomes = limit * sum(2 * reach(limit, chance) for chance in chances if chance)
        product = "seats × segments × the likely numbers of cancellations"
        require_at_most(outcomes, MAX_TABLE_CELLS, product, *path)
        work = outcomes * len(scenario.adjustments)
        require_at_most(work, MAX_CANCELLATION_WORK, f"{product} × fares", *path)


def _most_held(scenario: MarketScenario) -> str:
    limit = scenario.booking_limit
    return f"the {'booking limit' if limit > scenario.capacity else 'capacity'}, {limit}"


def _check_seats(scenario: MarketScenario) -> None:
    for index, start in enumerate(scenario.start):
        if not start.booked[0] <= start.booked[1] <= scenario.booking_limit:
            rule = f"must be [fewest, most], with at most {_most_held(scenario)}."
            raise NotAllowed(rule, "start", index, "booked")
    _check_bands(scenario, scenario.bands, "bands")


def _check_bands(scenario: MarketScenario, bands: list[int], *path: str) -> None:
    limit, fewest = scenario.booking_limit, scenario.fewest_booked
    if any(low >= high for low, high in pairwise([*bands, limit + 1])):
        raise NotAllowed(f"must rise, and not pass {_most_held(scenario)}.", *path)
    if bands[0] > fewest:
        rule = f"must begin at or below {fewest}, the fewest seats that a flight opens with."
        raise NotAllowed(rule, *path)


def _check_demand(scenario: MarketScenario) -> None:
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


def _check_policy(scenario: MarketScenario, name: str) -> None:
    policy = scenario.policies[name]
    if policy.kind:
        if policy.table or policy.bands:
            rule = "works out its own fares, so the policy cannot also have a table or bands."
            raise NotAllowed(rule, "policies", name, "kind")
        return
    if not policy.table:
        raise NotAllowed(
            'is missing. Give one, or kind = "rule-of-thumb".', "policies", name, "table"
        )
    table, bands = policy.table, policy.bands or scenario.bands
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
