"""One run of an airfare scenario, and the ways to read it at any step."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial

import numpy as np

from engine.airfare.learning.explanation import Explanation, State, Update, Wording
from engine.airfare.learning.problem import LearnedPolicy, Problem
from engine.airfare.learning.track import Choice, LearnerTrack, Sale, Track
from engine.airfare.market.bands import Bands, Plan
from engine.airfare.market.environment import Streams
from engine.airfare.market.sales import Sales
from engine.airfare.plugins.learner import PluginLearner
from engine.airfare.plugins.policy import chances_of
from engine.airfare.rows import trace_rows
from engine.airfare.scenario import AirfareScenario
from engine.airfare.schema import PluginPolicy, state_name
from engine.airfare.simulation import LearnerSimulation, Phase, PolicySimulation
from engine.airfare.solution import Solution
from engine.airfare.trace import columns_of, learner_layout, policy_layout
from engine.arrays import Array, Floats, Ints
from engine.config.schema import YOU
from engine.experiment.run import Run, Simulator, advance_all
from engine.formatting import amount, decimals_for
from engine.storage.trace import Column, Columns, Layout

# A large market's tables are large, so only a few phases' are kept at a time.
SOLUTIONS_KEPT = 4


class AirfareRun(Run[AirfareScenario]):
    CHOICE = "action"

    def layout(self, name: str) -> dict[str, Column]:
        # A what-if may bring in cancellations, which need columns from the first step.
        sales = Sales.layout(max(self.phases, key=lambda phase: phase.loses_bookings))
        if name not in self.scenario.learners:
            return policy_layout(self.scenario) | sales | self._answers_layout(name)
        changes = zip(self.edits, self.phases, self.phases[1:], strict=False)
        demand_edits = [edit.step for edit, old, new in changes if not old.same_market(new)]
        return learner_layout(self.scenario, name, demand_edits) | sales

    def restore(self, stored: dict[str, Layout], length: int) -> None:
        super().restore(stored, length)
        for name in self.scenario.policies if length else ():
            for phase, policy in self.plugin_forms(name).items():
                policy.recorded.chances = self.tracks[name]["answers"][0, phase]

    def plugin_forms(self, name: str) -> dict[int, PluginPolicy]:
        """By phase, those in which a policy is a user's function."""
        forms = enumerate(phase.policies.get(name) for phase in self.phases)
        return {phase: form for phase, form in forms if isinstance(form, PluginPolicy)}

    @property
    def stride(self) -> int:
        return self.scenario.segments

    @property
    def bands(self) -> Bands:
        return self._problem.bands

    @cached_property
    def solution_in(self) -> Callable[[int], Solution]:
        """The exact answers in a phase between edits."""
        phases, number = self.phases, self.number
        return lru_cache(SOLUTIONS_KEPT)(lambda phase: Solution(phases[phase], number))

    def solution_at(self, step: int) -> Solution:
        return self.solution_in(self.phase(step))

    @cached_property
    def learners(self) -> dict[str, LearnerTrack]:
        scenario = self.scenario
        return {
            name: LearnerTrack(
                scenario.problem_of(name),
                rule,
                self.layouts[name],
                self.tracks[name],
                rule.policies,
            )
            for name, rule in scenario.learners.items()
        }

    @cached_property
    def evaluations(self) -> dict[str, dict[str, Track]]:
        """By policy, then by evaluator."""
        return {
            name: {
                each: rule.track(self._problem, self.sales(name), columns_of(each, track))
                for each, rule in self.scenario.evaluators.items()
            }
            for name, track in self.tracks.items()
            if name not in self.scenario.learners
        }

    def sales(self, name: str) -> Sales:
        return Sales.of(self.tracks[name])

    def sale(self, name: str, step: int) -> Sale:
        """In the scenario's bands, also for a learner that has its own."""
        return Sale.of(self._problem, self.sales(name), step)

    def update(self, name: str, evaluator: str, step: int) -> Update | None:
        """The first update to the state of `step`, which may have been made at a later one."""
        return self.evaluations[name][evaluator].update(step)

    def explain(
        self, name: str, step: int, evaluator: str = "", words: Wording | None = None
    ) -> Explanation:
        """What a learner, or else `evaluator` watching a policy, did at `step`."""
        scenario = self.scenario_at(step)
        decimals = decimals_for(scenario.capacity * scenario.base_fare, 5)
        learner = scenario.learners.get(name)
        words = words or Wording(
            lambda value: amount(value, decimals),
            lambda state: f"P{state[0] + 1}" if learner else state_name(*state),
        )
        if not step:
            value = "No flight yet. A state's value is the revenue still to come from it."
            return Explanation("No flight has been sold yet." if learner else value)
        if learner:
            return learner.explain(self.learners[name], step, words, self.solution_at(step).market)
        return scenario.evaluators[evaluator].explain(
            self.evaluations[name][evaluator], step, words
        )

    def visits(self, name: str, step: int) -> Ints:
        """[segment, band]: how often each of the scenario's states has been met by `step`."""
        band = self.bands.of_seats[self.tracks[name]["booked"][:step]]
        states = np.arange(step) % self.stride * len(self.bands) + band
        return np.bincount(states, minlength=self.stride * len(self.bands)).reshape(self.stride, -1)

    def learned_through(self, evaluator: str, step: int) -> int:
        """How many steps' states have had their first update once `step` is done."""
        return self.evaluations[self.scenario.contenders[0]][evaluator].learned_through(step)

    def values(self, name: str, evaluator: str, step: int) -> Floats:
        """[segment, band]: the learned values, NaN for states never visited."""
        return self.evaluations[name][evaluator].values(step)

    def value_history(self, name: str, evaluator: str, state: State, steps: Array) -> Floats:
        """One state's learned value as it stood at the end of each of these flights' steps."""
        return self.evaluations[name][evaluator].history(state, steps)

    def flight_value(self, name: str, evaluator: str, step: int) -> float:
        return float(self.tracks[name][f"{evaluator}.flight_value"][step - 1]) if step else math.nan

    def flight_revenues(self, name: str, step: int) -> Floats:
        """The revenue of each flight that has departed by `step`."""
        rewards = self.tracks[name]["reward"][: step - step % self.stride]
        revenues: Floats = rewards.reshape(-1, self.stride) @ np.ones(self.stride)
        return revenues

    def policy(self, name: str, step: int) -> LearnedPolicy:
        """A learner's policy, without its exploration, as it stands after `step`."""
        return self.learners[name].policy(step)

    def choice(self, name: str, step: int) -> Choice:
        return self.learners[name].choice(step)

    def policy_revenue(self, name: str, step: int) -> float:
        """The exact revenue of that policy, under the demand in force. NaN if it states none."""
        if name in self.scenario.unscored:
            return math.nan
        return self.solution_at(step).revenue_of(self.policy(name, step))

    def revenue_curve(self, name: str, step: int) -> tuple[Ints, Floats]:
        """The flights of the checkpoints up to `step`, from 0, and `policy_revenue` at each."""
        flights, revenues = self.learners[name].judged(step)
        return np.append(0, flights), np.append(self.solution_at(0).first_revenue(name), revenues)

    def is_coherent(self) -> bool:
        rows, limit = slice(self.length), self.scenario.booking_limit
        # Counts are unsigned, so losing more bookings than were held also passes the limit.
        counts = (np.maximum(s.held(rows), s.showed(rows)) for s in map(self.sales, self.names))
        return all((each <= limit).all() for each in counts) and all(
            np.allclose(chances.sum(axis=-1), 1) for chances in self._stated_chances()
        )

    def arrays(self, name: str) -> Columns:
        """Counts are widened, so that arithmetic on them cannot wrap around."""
        track, fares = self.tracks[name], self.scenario.fares
        keys = ("booked", "sold", "cancelled", "no_shows")
        counts = {key: track[key].astype(np.int64) for key in keys if key in track}
        learned = {key: column for key, column in track.items() if key.endswith(".flight_value")}
        return {**counts, "fare": fares[track["action"]], "reward": track["reward"], **learned}

    def rows(self, steps: range) -> Iterator[dict[str, object]]:
        learners = {name: {"": track} for name, track in self.learners.items()}
        return trace_rows(self.scenario, self.evaluations | learners, steps)

    def _answers_layout(self, name: str) -> Layout:
        """A function's chances in each phase, so that a recording replays without the code."""
        scenario = self.scenario
        table = (scenario.segments, scenario.booking_limit + 1, len(scenario.adjustments))
        answers = Column("<f8", (len(self.phases), *table), low=0, high=1 + 1e-9, at=(0,))
        return {"answers": answers} if self.plugin_forms(name) else {}

    @cached_property
    def _problem(self) -> Problem:
        return Problem.of(self.scenario, self.scenario.bands)

    def _stated_chances(self) -> Iterator[Floats]:
        for name in self.scenario.policies if self.length else ():
            yield from (self.tracks[name]["answers"][0, at] for at in self.plugin_forms(name))
        for name in self.scenario.scored_learners:
            if isinstance(self.scenario.learners[name], PluginLearner):
                yield self.column(name, "plan")

    def _outcomes(self, name: str, steps: int) -> Array:
        return np.stack([self.tracks[name][c][:steps] for c in ("booked", "action", "sold")])

    def _start(self) -> Simulator:
        return _AirfareSimulator(self)


class _AirfareSimulator:
    def __init__(self, run: AirfareRun) -> None:
        scenario, solution_in = run.scenario, run.solution_in
        streams = Streams.of(scenario.seed, run.number)
        for name in scenario.policies:
            for phase, policy in run.plugin_forms(name).items():
                run.tracks[name]["answers"][0, phase] = chances_of(policy, run.phases[phase])
        self._solution_in = solution_in
        self._phase = lru_cache(1)(lambda n: Phase(solution_in(n).scenario, solution_in(n).market))
        self._policies = {
            name: PolicySimulation(self._phase(0), run.bands, streams, columns)
            for name, columns in run.tracks.items()
            if name not in scenario.learners
        }
        self._learners = [
            LearnerSimulation(scenario, name, streams, run.layouts[name], run.tracks[name])
            for name in scenario.learners
        ]

    def advance(self, phase: int, steps: range, choice: int | None) -> None:
        solution, in_force = self._solution_in(phase), self._phase(phase)
        scenario, bands = solution.scenario, solution.bands
        parts = []
        for name, policy in self._policies.items():
            if name == YOU:
                actions = np.full((scenario.segments, len(bands)), choice)
                plan = Plan.certain(bands, actions, len(scenario.adjustments))
            else:
                plan = solution.policies[name].plan
            parts.append(partial(policy.advance, in_force, plan, first_row=steps.start))
        parts += [partial(each.advance, in_force, first_row=steps.start) for each in self._learners]
        advance_all(parts, steps)
