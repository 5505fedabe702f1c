"""One run of an airfare scenario, and the ways to read it at any step."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from engine.airfare.explanation import Change, Explanation, State, Term, Update, Wording, equation
from engine.airfare.learned import Choice, LearnedPolicy, LearnerTrack
from engine.airfare.market import Bands, Plan
from engine.airfare.rows import trace_rows
from engine.airfare.scenario import AirfareScenario, MonteCarlo, state_name
from engine.airfare.solution import Solution
from engine.airfare.trace import UPDATE_TERMS, learner_layout, trace_layout
from engine.airfare.updates import write_latest
from engine.arrays import Array, Floats, Ints
from engine.config.schema import YOU
from engine.experiment.run import Run, Simulator
from engine.formatting import amount, decimals_for
from engine.storage.trace import Column, Columns, Keyframes

__all__ = ["AirfareRun", "Choice", "LearnedPolicy", "Sale", "Update"]

# A large market's tables are large, so only a few phases' are kept at a time.
SOLUTIONS_KEPT = 4


class Sale(NamedTuple):
    """What happened in one step."""

    flight: int  # from 1
    segment: int
    booked: int
    band: int
    adjustment: float
    fare: float
    sold: int
    held: int  # bookings afterwards
    reward: float
    next_band: int | None  # None at departure

    @property
    def state(self) -> str:
        return state_name(self.segment, self.band)

    @property
    def next_state(self) -> str | None:
        return None if self.next_band is None else state_name(self.segment + 1, self.next_band)


class AirfareRun(Run[AirfareScenario]):
    CHOICE = "action"

    def layout(self, name: str) -> dict[str, Column]:
        if name not in self.scenario.learners:
            return trace_layout(self.scenario)
        changes = zip(self.edits, self.phases, self.phases[1:], strict=False)
        demand_edits = [edit.step for edit, old, new in changes if old.demand != new.demand]
        return learner_layout(self.scenario, name, demand_edits)

    @property
    def stride(self) -> int:
        return self.scenario.segments

    @cached_property
    def bands(self) -> Bands:
        return Bands.of(self.scenario.bands, self.scenario.capacity)

    @cached_property
    def solution_in(self) -> Callable[[int], Solution]:
        """The exact answers in a phase between edits."""
        phases = self.phases
        return lru_cache(SOLUTIONS_KEPT)(lambda phase: Solution(phases[phase]))

    def solution_at(self, step: int) -> Solution:
        return self.solution_in(self.phase(step))

    @cached_property
    def learners(self) -> dict[str, LearnerTrack]:
        return {
            name: LearnerTrack(self.scenario, name, self.layouts[name], self.tracks[name])
            for name in self.scenario.learners
        }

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
            held=booked + sold,
            reward=float(track["reward"][row]),
            next_band=None if departs else int(band_of[booked + sold]),
        )

    def update(self, name: str, evaluator: str, step: int) -> Update | None:
        """The update to the state of `step`, which Monte Carlo makes only at departure."""
        track, row = self.tracks[name], step - 1
        before, future, alpha, after = (float(track[f"{evaluator}.{t}"][row]) for t in UPDATE_TERMS)
        target = float(track["reward"][row]) + self.scenario.discount * future
        return Update(before, future, alpha, after, target) if alpha else None

    def explain(
        self, name: str, step: int, evaluator: str = "", words: Wording | None = None
    ) -> Explanation:
        """What a learner, or else `evaluator` watching a policy, did at `step`."""
        from engine.airfare import narration, why

        scenario, learner = self.scenario, self.scenario.learners.get(name)
        if learner:
            sentence, line = why.explain(self, name, step)
        else:
            sentence, line = narration.explain_update(self, name, evaluator, step)
        if not step or (learner and "alpha" not in self.tracks[name]):
            return Explanation(sentence, note=line)
        decimals = decimals_for(scenario.capacity * scenario.base_fare, 5)
        words = words or Wording(lambda x: amount(x, decimals), lambda s: state_name(*s))
        bands = self.learners[name].bands if learner else self.bands
        kind, now = (learner or scenario.evaluators[evaluator]).kind, self.sale(name, step)
        waits, first = kind.startswith("monte-carlo"), step - now.segment
        sales = [self.sale(name, at) for at in range(first, step + 1)]
        path: list[State] = [(s.segment, int(bands.of_seats[s.booked])) for s in sales]
        if waits and now.next_band is not None:
            return Explanation(sentence, note=line, waiting=tuple(path))
        if now.next_band is not None:
            path.append((now.segment + 1, int(bands.of_seats[now.held])))
        label = "what followed" if waits else "best fare there" if learner else "next state"
        changes = []
        for sale in sales[::-1] if waits else [now]:
            at, state = first + sale.segment, path[sale.segment]
            made = self.learners[name].update(at) if learner else self.update(name, evaluator, at)
            if made:
                later = tuple(path[sale.segment + 1 :])
                future = Term("future", label, made.future, words.money(made.future), later)
                terms = equation(state, made, sale.reward, scenario.discount, future, words)
                action = self.choice(name, at).action if learner else None
                head = f"{'Q' if learner else 'V'}({words.state(state)}) ← "
                changes.append(Change(state, action, made, (head, *terms)))
        return Explanation(sentence, tuple(changes), line)

    def visits(self, name: str, step: int) -> Ints:
        """[segment, band]: how often each of the scenario's states has been met by `step`."""
        band = self.bands.of_seats[self.tracks[name]["booked"][:step]]
        states = np.arange(step) % self.stride * len(self.bands) + band
        return np.bincount(states, minlength=self.stride * len(self.bands)).reshape(self.stride, -1)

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

    def policy(self, name: str, step: int) -> LearnedPolicy:
        """A learner's greedy policy as it stands after `step`."""
        return self.learners[name].policy(step)

    def choice(self, name: str, step: int) -> Choice:
        return self.learners[name].choice(step)

    def policy_revenue(self, name: str, step: int) -> float:
        """The exact revenue of that policy, under the demand in force."""
        return self.solution_at(step).revenue_of(self.policy(name, step))

    def revenue_curve(self, name: str, step: int) -> tuple[Ints, Floats]:
        """The flights of the checkpoints up to `step`, from 0, and `policy_revenue` at each."""
        flights, revenues = self.learners[name].judged(step)
        return np.append(0, flights), np.append(self.solution_at(0).first_revenue(name), revenues)

    def is_coherent(self) -> bool:
        return all(
            (
                self.column(name, "booked") + self.column(name, "sold") <= self.scenario.capacity
            ).all()
            for name in self.names
        )

    def arrays(self, name: str) -> Columns:
        """Counts are widened, so that arithmetic on them cannot wrap around."""
        track, scenario = self.tracks[name], self.scenario
        fares = np.array([scenario.fare(adjustment) for adjustment in scenario.adjustments])
        counts = {key: track[key].astype(np.int64) for key in ("booked", "sold")}
        learned = {key: column for key, column in track.items() if key.endswith(".flight_value")}
        return {**counts, "fare": fares[track["action"]], "reward": track["reward"], **learned}

    def rows(self, steps: range) -> Iterator[dict[str, object]]:
        return trace_rows(self.scenario, self.tracks, steps)

    @cached_property
    def _values(self) -> dict[tuple[str, str], Keyframes]:
        unknown = np.full((self.stride, len(self.bands)), np.nan)
        return {
            (name, evaluator): Keyframes(
                unknown,
                partial(
                    write_latest,
                    self.bands,
                    track["booked"],
                    track[f"{evaluator}.alpha"],
                    track[f"{evaluator}.after"],
                ),
            )
            for name, track in self.tracks.items()
            if name not in self.scenario.learners
            for evaluator in self.scenario.evaluators
        }

    def _outcomes(self, name: str, steps: int) -> Array:
        return np.stack([self.tracks[name][c][:steps] for c in ("booked", "action", "sold")])

    def _start(self) -> Simulator:
        return _AirfareSimulator(self)


class _AirfareSimulator:
    def __init__(self, run: AirfareRun) -> None:
        # Late: replaying a recording needs no compiler.
        from engine.airfare.agents import agent_class
        from engine.airfare.simulation import PolicyTrack, Stage, luck_of

        scenario, luck = run.scenario, luck_of(run.scenario.seed, run.number)
        self._solution_in, self._stage = run.solution_in, lru_cache(1)(Stage)
        self._policies = {
            name: PolicyTrack(run.solution_at(0), luck, columns)
            for name, columns in run.tracks.items()
            if name not in scenario.learners
        }
        self._agents = [
            agent_class(scenario, name)(scenario, name, luck, run.layouts[name], run.tracks[name])
            for name in scenario.learners
        ]

    def advance(self, phase: int, steps: range, choice: int | None) -> None:
        solution = self._solution_in(phase)
        scenario, bands, stage = solution.scenario, solution.bands, self._stage(solution)
        for name, track in self._policies.items():
            if name == YOU:
                actions = np.full((scenario.segments, len(bands)), choice)
                plan = Plan.certain(bands, actions, len(scenario.adjustments))
            else:
                plan = solution.policies[name].plan
            track.advance(stage, plan, steps, steps.start)
        for agent in self._agents:
            agent.advance(stage, steps, steps.start)
