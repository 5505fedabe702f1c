"""A study's tables for revenue managers, as flat records."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from engine.airfare.exact.figures import Performance, fare_ranges
from engine.airfare.solution import Solution
from engine.storage.export import Row


class Entry(NamedTuple):
    """The role tells the optimum from a policy that a person has called so."""

    role: str  # "optimum", "policy" or "learner"
    name: str
    performance: Performance


def figure_rows(_: Solution, entries: list[Entry]) -> Iterator[Row]:
    for role, name, performance in entries:
        yield {
            "policy": name,
            "role": role,
            "revenue": performance.revenue,
        } | performance.figures._asdict()


def fare_rows(solution: Solution, entries: list[Entry]) -> Iterator[Row]:
    """A row for each fare that a policy may charge in a range of seat counts."""
    scenario, days, fares = solution.scenario, solution.scenario.days_before, solution.market.fares
    for role, name, performance in entries:
        for each in fare_ranges(solution.market, performance.plan, scenario.fewest_held):
            for action in np.flatnonzero(each.chances).tolist():
                yield {
                    "policy": name,
                    "role": role,
                    "segment": f"P{each.segment + 1}",
                    "days_before": days[each.segment],
                    "from_booked": each.fewest,
                    "to_booked": each.most,
                    "fare": float(fares[action]),
                    "adjustment": scenario.adjustments[action],
                    "chance": float(each.chances[action]),
                }


def booking_rows(solution: Solution, entries: list[Entry]) -> Iterator[Row]:
    for role, name, performance in entries:
        curve = {key: values.tolist() for key, values in performance.curve._asdict().items()}
        for point, days in enumerate([*solution.scenario.days_before, 0]):
            figures = {key: values[point] for key, values in curve.items()}
            yield {"policy": name, "role": role, "days_before": days, **figures}


def bid_price_rows(solution: Solution, _: list[Entry]) -> Iterator[Row]:
    scenario = solution.scenario
    for segment, days in enumerate(scenario.days_before):
        prices = solution.bid_prices[segment].tolist()
        for booked in range(scenario.fewest_held, scenario.booking_limit):
            state = {"segment": f"P{segment + 1}", "days_before": days, "booked": booked}
            yield {**state, "bid_price": prices[booked]}


TABLES: dict[str, Callable[[Solution, list[Entry]], Iterator[Row]]] = {
    "figures": figure_rows,
    "fares": fare_rows,
    "bookings": booking_rows,
    "bid-prices": bid_price_rows,
}
