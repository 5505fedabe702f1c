"""TD(λ) with accumulating traces: Sutton and Barto (2018), section 12.2."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from engine.airfare.evaluators import EVALUATORS, Evaluator, StateValues
from engine.airfare.exact import dynamic_programming as dp
from engine.airfare.learning.explanation import Credit, Explanation, Wording
from engine.airfare.learning.problem import Problem
from engine.airfare.learning.rule import DecayingSteps, Power
from engine.airfare.learning.track import Track
from engine.airfare.loop import Flight, Step
from engine.airfare.market.sales import Sales
from engine.arrays import Floats
from engine.config.schema import Probability
from engine.config.settings import about
from engine.jit.compiling import jitable
from engine.storage.trace import Column, Columns, Layout


class Traces(NamedTuple):
    """A flight meets no state twice, so each segment of it has one trace."""

    v: StateValues
    eligibility: Floats  # [segment]
    step_sizes: Floats  # [segment]
    logged_fading: Floats
    logged_latest: Floats


class TracesTrack(Track):
    """Logging each share of each surprise would take segments² a flight, so they are redone."""

    shares_credit = True
    latest = "latest"

    def credits(self, step: int) -> tuple[Credit, ...]:
        """What the surprise at `step` did for each earlier state that still has a trace."""
        eligibility, before, after = (each.tolist() for each in self._flight_so_far(step))
        shares = map(Credit, self.path(step), eligibility[:-1], before, after)
        return tuple(credit for credit in shares if credit.eligibility)[::-1]

    @cached_property
    def values(self) -> Callable[[int], Floats]:
        departed = self.table(self.latest, np.full(self.problem.shape, np.nan))

        def at(step: int) -> Floats:
            table = departed(step - step % self._segments)
            if step % self._segments:
                table[*np.transpose(self.path(step)[:-1])] = self._flight_so_far(step)[2]
            return table

        return at

    def _flight_so_far(self, step: int) -> tuple[Floats, Floats, Floats]:
        """[segment]: its state's trace at `step`, and its value before and after that step."""
        rows = slice(step - 1 - (step - 1) % self._segments, step)
        first, fading = self.updates(rows), self.columns["fading"][rows]
        errors, alpha, after = first["target"] - first["before"], first["alpha"], first["after"]
        eligibility, before = np.ones(len(after)), first["before"]
        for now in range(1, len(after)):
            eligibility[:now] *= fading[now]
            before[:now] = after[:now]
            after[:now] += alpha[:now] * eligibility[:now] * errors[now]
        return eligibility, before, after


@EVALUATORS.register
class TdLambda(DecayingSteps, Evaluator):
    TITLE: ClassVar = "TD(λ)"
    IDEA: ClassVar = "Shares each surprise with the flight's earlier states, fading by λ a segment."
    TARGET: ClassVar = "λ fixed point"
    TARGET_IDEA: ClassVar = (
        "At each segment it leans on a band's value by 1 − λ, and follows the real seat count by "
        "λ. So λ moves it from TD's fixed point, at 0, to the true value, at 1."
    )
    FUTURE: ClassVar = "next state"
    MEASURED_BY_STATE: ClassVar = True

    kind: Literal["td-lambda"] = "td-lambda"
    lambda_: Annotated[
        Probability,
        Field(alias="lambda"),
        about("Trace decay", "The share of a state's trace that is left one segment later."),
    ] = 0.5
    power: Power = 0.7

    def columns(self, segments: int) -> Layout:
        own = {"fading": Column("<f8", low=0, high=1), "latest": Column("<f8")}
        return super().columns(segments) | own

    def memory(self, v: StateValues, columns: Columns) -> Traces:
        eligibility, step_sizes = np.zeros((2, len(v.values)))
        return Traces(v, eligibility, step_sizes, columns["fading"], columns["latest"])

    @jitable
    def learn(self, traces: Traces, flight: Flight, step: Step) -> None:
        """δ = R + γ V(S′) − V(S);  z ← γ λ z, and z(S) ← 1;  V ← V + α δ z"""
        v, z, alpha, now = traces.v, traces.eligibility, traces.step_sizes, step.segment
        before, future = v.values[step.state], v.values[step.next_state]
        error = step.reward + flight.discount * future - before
        z[now], alpha[now] = 1.0, self.step_size(v.visits[step.state])
        v.store(step, before, future, alpha[now], before + alpha[now] * error)
        for earlier in range(now):
            state = flight.state(earlier, flight.booked(earlier))
            z[earlier] *= flight.discount * self.lambda_
            v.put(state, v.values[state] + alpha[earlier] * z[earlier] * error)
        if len(traces.logged_fading):
            traces.logged_fading[step.row] = flight.discount * self.lambda_
            for segment in range(flight.segments if flight.departs() else 0):
                traces.logged_latest[flight.row(segment)] = v.values[flight.step(segment).state]

    def target(self, policy: dp.PolicySolution) -> Floats:
        """V = the band's mean of the λ-return, L = E[R + γ ((1 − λ) V(the next band) + λ L′)]."""
        market = policy.market

        def back_up(segment: int, later: Floats) -> Floats:
            returns = dp.plan_values(market, policy.plan, segment, later)
            return (1 - self.lambda_) * policy.band_means(segment, returns) + self.lambda_ * returns

        return policy.by_state(dp.backward_induction(market, market.discount, back_up))

    def track(self, problem: Problem, sales: Sales, columns: Columns) -> TracesTrack:
        return TracesTrack(problem, self, sales, columns)

    def explain(self, track: Track, step: int, words: Wording) -> Explanation:
        assert isinstance(track, TracesTrack)
        own, credits = track.bootstrapped(step, self.FUTURE, words), track.credits(step)
        shared = f" Traces reach {len(credits):,} more." * bool(credits)
        return own._replace(sentence=own.sentence + shared, credits=credits)
