"""The columns of a recording of format 1. Users' files depend on this, so it never changes."""

from engine.airfare.run import AirfareRun
from engine.storage.trace import Column, Layout

NUMBER = Column("<f8")
SALES = {"booked": Column("<u2"), "action": Column("u1"), "sold": Column("<u2"), "reward": NUMBER}
TERMS = ("before", "future", "alpha", "after")


def layout(run: AirfareRun, name: str) -> Layout:
    scenario = run.scenario
    if name not in scenario.learners:
        terms = (*TERMS, "flight_value")
        return SALES | {
            f"{owner}.{term}": NUMBER for owner in scenario.evaluators for term in terms
        }
    segments, kind = scenario.segments, scenario.learners[name].kind
    judged = tuple(flight * segments for flight in _checkpoints(scenario.episodes))
    columns = SALES | {
        "reason": Column("u1"),
        "values": Column("<f4", (len(scenario.adjustments),)),
        "revenue": Column("<f8", at=judged),
    }
    plan = Column("u1", (segments, len(scenario.bands_of(name))))
    if kind == "model-based":
        return columns | {"plan": plan._replace(at=judged), "expected": Column("<f4")}
    if kind == "policy-iteration":
        return columns | {"plan": plan._replace(at=_improvements(run))}
    return columns | dict.fromkeys(TERMS, NUMBER) | {"greedy": Column("u1")}


def _checkpoints(flights: int) -> list[int]:
    rounded = (
        n * 10**power for power in range(8) for n in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
    )
    return [*(flight for flight in (*range(1, 10), *rounded) if flight < flights), flights]


def _improvements(run: AirfareRun) -> tuple[int, ...]:
    """A hundred departures after the start, and after each change of demand."""
    changes = zip(run.edits, run.phases, run.phases[1:], strict=False)
    starts = [0, *(edit.step for edit, old, new in changes if old.demand != new.demand)]
    length = run.scenario.segments
    return tuple(sorted({(s // length + n) * length for s in starts for n in range(1, 101)}))
