"""What there is to tell about an airfare run: its notable moments, and figures for captions."""

import math
from collections.abc import Iterator

import numpy as np

from engine.airfare.run import AirfareRun
from engine.airfare.scenario import POLICY_FACTS, Td0
from engine.figures import MISSING, amount, count, decimals_for, plain
from engine.moments import first_sale, overtakes
from engine.run import Mark

MOST_EMPTY_FLIGHTS = 10


def moments(run: AirfareRun, name: str) -> list[Mark]:
    standings = {other: run.flight_revenues(other, run.length).cumsum() for other in run.names}
    by_flight = overtakes(name, standings, "revenue")
    return [
        *first_sale(run.column(name, "sold"), name),
        *(Mark(step=mark.step * run.stride, caption=mark.caption) for mark in by_flight),
        *_surprises(run, name),
        *_empty_seats(run, name),
    ]


def _surprises(run: AirfareRun, name: str) -> Iterator[Mark]:
    """The largest TD error, leaving out first visits, where there was nothing to expect."""
    for evaluator, settings in run.scenario.evaluators.items():
        before, future = (run.column(name, f"{evaluator}.{term}") for term in ("before", "future"))
        errors = (run.column(name, "reward") + run.scenario.discount * future - before) * (
            before > 0
        )
        if isinstance(settings, Td0) and errors.any():
            row = int(np.abs(errors).argmax())
            size = amount(abs(errors[row]), decimals_for(errors[row]))
            how = f"{size} {'better' if errors[row] > 0 else 'worse'} than expected"
            state = run.sale(name, row + 1).state
            yield Mark(
                step=row + 1, caption=f"The largest surprise for {evaluator}: {state} went {how}."
            )


def _empty_seats(run: AirfareRun, name: str) -> Iterator[Mark]:
    """The first few flights that leave with empty seats, and the emptiest."""
    departures = slice(run.stride - 1, None, run.stride)
    filled = (run.column(name, "booked") + run.column(name, "sold"))[departures].astype(int)
    empty = run.scenario.capacity - filled
    if empty.any():
        for flight in {*np.flatnonzero(empty)[:MOST_EMPTY_FLIGHTS].tolist(), int(empty.argmax())}:
            caption = f"Flight {flight + 1:,} leaves with {count(empty[flight], 'empty seat')}."
            yield Mark(step=(flight + 1) * run.stride, caption=caption)


def fact(run: AirfareRun, name: str, step: int) -> str:
    solution = run.solution_at(step)
    decimals = decimals_for(solution.optimum.value, 5)
    owner, _, figure = name.rpartition(".")
    if not owner:
        flight = -(-step // run.stride)
        optimum = amount(solution.optimum.value, decimals)
        return {"step": f"{step:,}", "flight": f"{flight:,}", "optimum": optimum}[figure]
    policy, source = run.scenario.fact_owners()[owner]
    if source:
        value = _value(run, policy, source, figure, step)
        return amount(value, 2 if figure == "alpha" else decimals)
    revenues = run.flight_revenues(policy, step)
    facts = dict.fromkeys(POLICY_FACTS, MISSING) | {
        "revenue": amount(solution.policies[policy].revenue, decimals),
        "mean_revenue": amount(revenues.mean() if len(revenues) else math.nan, decimals),
    }
    if step:
        sale = run.sale(policy, step)
        facts |= {
            "state": sale.state,
            "booked": f"{sale.booked:,}",
            "fare": plain(sale.fare),
            "sold": f"{sale.sold:,}",
            "reward": amount(sale.reward, decimals),
            "next_state": sale.next_state or "departure",
        }
    return facts[figure]


def _value(run: AirfareRun, policy: str, source: str, figure: str, step: int) -> float:
    exact, state = run.solution_at(step).policies[policy], run.scenario.state_called(figure)
    if source not in run.scenario.evaluators:
        grid = exact.true_values if source == "true" else exact.td_fixed_point()
        return float(grid[state]) if state else exact.value_of_flight(grid)
    if state:
        return float(run.values(policy, source, step)[state])
    if figure == "flight_value":
        return run.flight_value(policy, source, step)
    made = 0 < step <= run.learned_through(source, step)
    update = run.update(policy, source, step) if made else None
    return float(getattr(update, figure)) if update else math.nan
