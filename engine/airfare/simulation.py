"""One contender in one run, for the screen and for a study alike."""

from bisect import bisect_left, bisect_right
from functools import cached_property, partial

import numpy as np

from engine.airfare.evaluators import Evaluator, StateValues
from engine.airfare.exact.flow import Convolution, convolve, follow
from engine.airfare.learners import Pause
from engine.airfare.learning.problem import LearnedPolicy
from engine.airfare.loop import FixedPolicy, Flight, NoSuchActionError, sell_flights, watch_flights
from engine.airfare.market.bands import Bands, Plan
from engine.airfare.market.environment import Environment, Streams
from engine.airfare.market.rules import Market
from engine.airfare.market.sales import Sales
from engine.airfare.scenario import AirfareScenario
from engine.airfare.trace import columns_of
from engine.arrays import Floats
from engine.config.plugins import home_of
from engine.errors import InputError
from engine.experiment.run import advance_all
from engine.jit.compiling import with_rule
from engine.storage.trace import Columns, Layout, blank_columns


class Phase:
    """The settings and the market in force. The market need not be the scenario's own."""

    def __init__(self, scenario: AirfareScenario, market: Market) -> None:
        self.scenario, self.market = scenario, market
        self.environment = Environment.of(market, scenario)

    @cached_property
    def in_base_fares(self) -> Market:
        return self.market.in_base_fares(self.scenario)


class Evaluation:
    """One evaluator, watching one policy's sales."""

    def __init__(self, rule: Evaluator, flight: Flight, opening: Floats, columns: Columns) -> None:
        self.v = StateValues.blank(flight.segments, opening, columns)
        self._flight = flight._replace(rewards=np.zeros(flight.segments))
        self._memory = rule.memory(self.v, columns)

    def advance(self, rule: Evaluator, steps: range, first_row: int) -> None:
        watch = with_rule(watch_flights, rule, compiled=rule.COMPILED)
        watch(self._memory, self._flight, self.v, steps.start, steps.stop, first_row)


def learn_from(rule: Evaluator, sales: Sales, segments: int, bands: Bands) -> Floats:
    """[segment, band]: undiscounted values from whole flights, such as a log's. NaN if unmet."""
    rows, held = len(sales.booked), np.append(sales.booked, sales.booked + sales.sold)
    if ((held < 0) | (held >= len(bands.of_seats))).any():  # compiled code checks no bounds
        raise ValueError("Seats booked must lie between 0 and the capacity.")
    columns = blank_columns(rule.columns(segments), 0) | {"flight_value": np.zeros(rows)}
    flight = Flight.first(segments, 1.0, 0, bands, sales)
    evaluation = Evaluation(rule, flight, np.ones(len(bands)), columns)
    evaluation.advance(rule, range(rows), 0)
    return evaluation.v.table()


class PolicySimulation:
    """A fixed policy, or a person's choices, with every evaluator."""

    def __init__(self, phase: Phase, bands: Bands, streams: Streams, columns: Columns) -> None:
        scenario, opening = phase.scenario, bands.totals(phase.market.opening)
        self._streams = streams
        self._flight = flight = Flight.first(
            scenario.segments, scenario.discount, int(streams.choices), bands, Sales.of(columns)
        )
        self.evaluations = {
            name: Evaluation(rule, flight, opening, columns_of(name, columns))
            for name, rule in scenario.evaluators.items()
        }

    def advance(self, phase: Phase, plan: Plan, steps: range, first_row: int) -> None:
        """Take `steps`, writing from `first_row` on; row 0 must be the start of a flight."""
        flight = self._flight._replace(band_of=plan.bands.of_seats)
        market = (phase.environment, self._streams)
        sell_flights(
            FixedPolicy.of(plan), None, flight, *market, steps.start, steps.stop, first_row
        )
        rules = phase.scenario.evaluators
        watching = self.evaluations.items()
        advance_all((partial(e.advance, rules[n], first_row=first_row) for n, e in watching), steps)


class LearnerSimulation:
    def __init__(
        self,
        scenario: AirfareScenario,
        name: str,
        streams: Streams,
        layout: Layout,
        columns: Columns,
        pause: Pause = lambda: None,
        convolution: Convolution = convolve,
    ) -> None:
        self._convolution = convolution
        self._name, self._streams, self._columns, self._pause = name, streams, columns, pause
        self._problem = problem = scenario.problem_of(name)
        self._memory = scenario.learners[name].memory(problem, columns)
        self._flight = Flight.first(
            problem.segments,
            problem.discount,
            int(streams.choices),
            problem.bands,
            Sales.of(columns),
        )
        self._plans, self._checkpoints = (
            {step: row for row, step in enumerate(layout[key].at or ())} if key in layout else {}
            for key in ("plan", "revenue")
        )
        self._stops = sorted({*self._plans, *self._checkpoints})
        self._phase: Phase | None = None
        self._judged: tuple[object, float] = None, 0.0

    def policy(self, phase: Phase) -> LearnedPolicy | None:
        rule = phase.scenario.learners[self._name]
        return rule.policy(self._memory, self._problem) if rule.states_policy() else None

    def advance(self, phase: Phase, steps: range, first_row: int) -> None:
        """Take `steps`, writing from `first_row` on; row 0 must be the start of a flight."""
        rule, memory, problem = phase.scenario.learners[self._name], self._memory, self._problem
        if phase is not self._phase:
            self._phase = phase
            rule.prepare(memory, problem, phase.in_base_fares, self._pause)
        sell = with_rule(sell_flights, rule, compiled=rule.COMPILED)
        start, stops = steps.start, self._stops
        within = stops[bisect_right(stops, start) : bisect_left(stops, steps.stop)]
        for stop in (*within, steps.stop):
            row = first_row + start - steps.start
            try:
                sell(memory, self._flight, phase.environment, self._streams, start, stop, row)
            except NoSuchActionError:
                raise InputError(
                    f"{home_of(type(rule))}: {rule.kind} chose no listed fare. Its choose must "
                    f"return a position in the adjustments, from 0 to {problem.actions - 1}."
                ) from None
            if stop in self._plans:
                actions = rule.plan(memory, problem, phase.in_base_fares, self._pause)
                if len(logged := self._columns["plan"]):
                    logged[self._plans[stop]] = actions
            if stop in self._checkpoints:  # for the viewer only: no learner is told
                self._columns["revenue"][self._checkpoints[stop]] = self._revenue(phase)
            start = stop

    def _revenue(self, phase: Phase) -> float:
        """Exactly, of its policy as it stands. One that has settled is not worked out again."""
        if not (policy := self.policy(phase)):
            return np.nan
        plan = policy.plan(self._problem.actions)
        if (judged := (phase, plan.chances.tobytes())) != self._judged[0]:
            flow = follow(phase.market, plan, convolution=self._convolution, pause=self._pause)
            self._judged = judged, float(flow.revenues.sum())
        return self._judged[1]
