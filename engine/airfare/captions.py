"""What there is to tell about an airfare run: its notable moments, and figures for captions."""

import math
from collections.abc import Iterator

import numpy as np

from engine.airfare.run import AirfareRun
from engine.airfare.scenario import POLICY_FACTS
from engine.airfare.solution import TIE
from engine.experiment.moments import first_sale, overtakes
from engine.experiment.run import Mark
from engine.formatting import MISSING, amount, count, decimals_for, plain

MOST_EMPTY_FLIGHTS = 10


def moments(run: AirfareRun, name: str) -> list[Mark]:
    length = run.length  # the run may be advancing meanwhile
    standings = {other: run.flight_revenues(other, length).cumsum() for other in run.names}
    by_flight = overtakes(name, standings, "revenue")
    learns = name in run.scenario.learners
    marks = [
        *first_sale(run.sales(name).sold[:length], name),
        *(Mark(step=mark.step * run.stride, caption=mark.caption) for mark in by_flight),
        *(_milestones(run, name, length) if learns else _surprises(run, name, length)),
        *_empty_seats(run, name, length),
    ]
    say = run.scenario.names.say
    return [Mark(step=mark.step, caption=say(mark.caption)) for mark in marks]


def _milestones(run: AirfareRun, name: str, length: int) -> Iterator[Mark]:
    """The checkpoints at which a learner's policy first beats each fixed one, or nears the best."""
    flights, revenues = run.revenue_curve(name, length)
    solution = run.solution_at(0)
    bars = {f"earns more than {other}": p.revenue for other, p in solution.policies.items()}
    bars["comes within 1% of the optimum"] = 0.99 * solution.optimum.value
    # The bars are those of the scenario as it began.
    unedited = flights * run.stride <= (run.edits[0].step if run.edits else length)
    for feat, bar in bars.items():
        above = np.flatnonzero(unedited & (revenues > bar * (1 + TIE)))
        if len(above) and above[0]:
            flight = int(flights[above[0]])
            caption = f"After {count(flight, 'flight')}, the policy of {name} {feat}."
            yield Mark(step=flight * run.stride, caption=caption)


def _surprises(run: AirfareRun, name: str, length: int) -> Iterator[Mark]:
    """The largest TD error, leaving out first visits, where there was nothing to expect."""
    for evaluator, track in run.evaluations[name].items():
        terms = track.updates(slice(0, length))
        errors = (terms["target"] - terms["before"]) * (terms["before"] != 0)
        if not track.waits and errors.any():
            row = int(np.abs(errors).argmax())
            size = run.scenario.names.currency + amount(abs(errors[row]), decimals_for(errors[row]))
            how = f"{size} {'better' if errors[row] > 0 else 'worse'} than expected"
            yield Mark(
                step=row + 1, caption=f"The largest surprise for {evaluator}: this sale went {how}."
            )


def _empty_seats(run: AirfareRun, name: str, length: int) -> Iterator[Mark]:
    """The first few flights that leave with empty seats, and the emptiest."""
    showed = run.sales(name).showed(slice(run.stride - 1, length, run.stride))
    empty = np.maximum(run.scenario.capacity - showed.astype(int), 0)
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
    learns = policy in run.scenario.learners
    revenue = run.policy_revenue(policy, step) if learns else solution.policies[policy].revenue
    facts = dict.fromkeys(POLICY_FACTS, MISSING) | {
        "revenue": amount(revenue, decimals),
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
