"""One run of an airfare scenario, and the ways to read it at any step."""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from engine.airfare.market import Bands, Plan
from engine.airfare.scenario import AirfareScenario, MonteCarlo, state_name
from engine.airfare.solution import Solution
from engine.arrays import Array, Floats
from engine.run import Mark, Run, Simulator
from engine.schema import YOU
from engine.trace import Column, Keyframes

UPDATE_TERMS = ("before", "future", "alpha", "after")


def trace_layout(scenario: AirfareScenario) -> dict[str, Column]:
    seats = Column("<u2", low=0, high=scenario.capacity)
    layout = {
        "booked": seats,
        "action": Column("u1", low=0, high=len(scenario.adjustments) - 1),
        "sold": seats,
        "reward": Column("<f8", low=0),
    }
    for name in scenario.evaluators:
        layout |= {f"{name}.{term}": Column("<f8") for term in UPDATE_TERMS}
        layout[f"{name}.flight_value"] = Column("<f8", may_be_missing=True)
    return layout


class Sale(NamedTuple):
    """What happened in one step."""

    flight: int  # from 1
    segment: int
    booked: int
    band: int
    adjustment: float
    fare: float
    sold: int
    reward: float
    next_band: int | None  # None at departure

    @property
    def state(self) -> str:
        return state_name(self.segment, self.band)

    @property
    def next_state(self) -> str | None:
        return None if self.next_band is None else state_name(self.segment + 1, self.next_band)


class Update(NamedTuple):
    """after = before + alpha × (target − before), where target = reward + γ × future."""

    before: float
    future: float
    alpha: float
    after: float
    target: float

    @property
    def error(self) -> float:
        return self.target - self.before


class AirfareRun(Run[AirfareScenario]):
    CHOICE = "action"

    def layout(self, name: str) -> dict[str, Column]:
        return trace_layout(self.scenario)

    @property
    def stride(self) -> int:
        return self.scenario.segments

    @cached_property
    def bands(self) -> Bands:
        return Bands.of(self.scenario.bands, self.scenario.capacity)

    @cached_property
    def solutions(self) -> list[Solution]:
        """The exact answers in each phase between edits."""
        return [Solution(scenario) for scenario in self.phases]

    def solution_at(self, step: int) -> Solution:
        return self.solutions[self.phase(step)]

    def sale(self, name: str, step: int) -> Sale:
        scenario, track, row = self.scenario, self.tracks[name], step - 1
        flight, segment = divmod(row, scenario.segments)
        booked, sold = int(track["booked"][row]), int(track["sold"][row])
        adjustment = scenario.adjustments[track["action"][row]]
        band_of, departs = self.bands.of_seats, segment == scenario.segments - 1
        return Sale(
            flight=flight + 1,
            segment=segment,
            booked=booked,
            band=int(band_of[booked]),
            adjustment=adjustment,
            fare=scenario.fare(adjustment),
            sold=sold,
            reward=float(track["reward"][row]),
            next_band=None if departs else int(band_of[booked + sold]),
        )

    def update(self, name: str, evaluator: str, step: int) -> Update | None:
        """The update to the state of `step`, which Monte Carlo makes only at departure."""
        track, row = self.tracks[name], step - 1
        before, future, alpha, after = (float(track[f"{evaluator}.{t}"][row]) for t in UPDATE_TERMS)
        target = float(track["reward"][row]) + self.scenario.discount * future
        return Update(before, future, alpha, after, target) if alpha else None

    def learned_through(self, evaluator: str, step: int) -> int:
        """How many steps' updates have been made once `step` is done."""
        waits = isinstance(self.scenario.evaluators[evaluator], MonteCarlo)
        return step - step % self.stride if waits else step

    def values(self, name: str, evaluator: str, step: int) -> Floats:
        """[segment, band]: the learned values, NaN for states never visited."""
        return self._values[name, evaluator].at(self.learned_through(evaluator, step))

    def value_history(
        self, name: str, evaluator: str, state: tuple[int, int], steps: Array
    ) -> Floats:
        """One state's learned value as it stood at the end of each of these flights' steps."""
        track, (segment, band) = self.tracks[name], state
        rows = slice(segment, int(steps.max(initial=0)), self.stride)
        there = self.bands.of_seats[track["booked"][rows]] == band
        flights = np.flatnonzero(there & (track[f"{evaluator}.alpha"][rows] > 0))
        history = np.append(np.nan, track[f"{evaluator}.after"][rows][flights])
        values: Floats = history[np.searchsorted(flights, steps // self.stride)]
        return values

    def flight_value(self, name: str, evaluator: str, step: int) -> float:
        return float(self.tracks[name][f"{evaluator}.flight_value"][step - 1]) if step else math.nan

    def flight_revenues(self, name: str, step: int) -> Floats:
        """The revenue of each flight that has departed by `step`."""
        rewards = self.tracks[name]["reward"][: step - step % self.stride]
        revenues: Floats = rewards.reshape(-1, self.stride) @ np.ones(self.stride)
        return revenues

    def is_coherent(self) -> bool:
        return all(
            (
                self.column(name, "booked") + self.column(name, "sold") <= self.scenario.capacity
            ).all()
            for name in self.names
        )

    def moments(self, name: str) -> list[Mark]:
        from engine.airfare.story import moments

        return moments(self, name)

    def fact(self, name: str, step: int) -> str:
        from engine.airfare.story import fact

        return fact(self, name, step)

    def rows(self, steps: range) -> Iterator[dict[str, object]]:
        for step in range(steps.start + 1, steps.stop + 1):
            for name in self.names:
                sale = self.sale(name, step)
                for evaluator in self.scenario.evaluators:
                    update = self.update(name, evaluator, step)
                    yield {
                        "step": step,
                        "flight": sale.flight,
                        "policy": name,
                        "evaluator": evaluator,
                        "state": sale.state,
                        "days_before": sum(self.scenario.segment_days[sale.segment :]),
                        "capacity": self.scenario.capacity,
                        "booked": sale.booked,
                        "adjustment": sale.adjustment,
                        "fare": sale.fare,
                        "sold": sale.sold,
                        "reward": sale.reward,
                        "next_state": sale.next_state,
                    } | (update._asdict() if update else dict.fromkeys(Update._fields))

    @cached_property
    def _values(self) -> dict[tuple[str, str], Keyframes]:
        unknown = np.full((self.stride, len(self.bands)), np.nan)
        return {
            (name, evaluator): Keyframes(
                unknown,
                partial(
                    _write_values,
                    self.bands,
                    *(track[c] for c in ("booked", f"{evaluator}.alpha", f"{evaluator}.after")),
                ),
            )
            for name, track in self.tracks.items()
            for evaluator in self.scenario.evaluators
        }

    def _outcomes(self, name: str, steps: int) -> Array:
        return np.stack([self.tracks[name][c][:steps] for c in ("booked", "action", "sold")])

    def _start(self) -> Simulator:
        return _AirfareSimulator(self)


def _write_values(
    bands: Bands, booked: Array, alpha: Floats, after: Floats, values: Floats, rows: slice
) -> None:
    """Give each state the result of its latest update among `rows`."""
    updated = rows.start + np.flatnonzero(alpha[rows])
    states = updated % len(values) * len(bands) + bands.of_seats[booked[updated]]
    latest = np.full(values.size, -1)
    np.maximum.at(latest, states, updated)
    values.flat[latest >= 0] = after[latest[latest >= 0]]


class _AirfareSimulator:
    def __init__(self, run: AirfareRun) -> None:
        # Late: replaying a recording needs no compiler.
        from engine.airfare.flights import World
        from engine.airfare.simulation import PolicyTrack, luck_of

        self._solutions = run.solutions
        self._world = lru_cache(1)(lambda solution: World.of(solution.market))
        luck = luck_of(run.scenario.seed, run.number)
        self._tracks = {
            name: PolicyTrack(self._solutions[0], luck, columns)
            for name, columns in run.tracks.items()
        }

    def advance(self, phase: int, steps: range, choice: int | None) -> None:
        solution = self._solutions[phase]
        scenario, bands, world = solution.scenario, solution.bands, self._world(solution)
        for name, track in self._tracks.items():
            if name == YOU:
                actions = np.full((scenario.segments, len(bands)), choice)
                plan = Plan.certain(bands, actions, len(scenario.adjustments))
            else:
                plan = solution.policies[name].plan
            track.advance(scenario, world, plan, steps, steps.start)
