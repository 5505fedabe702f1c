"""Certainty equivalence: Sutton and Barto (2018), sections 6.3 and 8.1."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from engine.airfare.learners import LEARNERS, Pause
from engine.airfare.learning.action_values import ActionValues, Epsilon, EpsilonDecay, Explorer
from engine.airfare.learning.estimation import DemandEstimate
from engine.airfare.learning.explanation import Explanation, State, Wording
from engine.airfare.learning.planning import Planner, replanned, sweep
from engine.airfare.learning.problem import Problem, checkpoints
from engine.airfare.learning.track import LearnerTrack
from engine.airfare.loop import Flight, Step
from engine.airfare.market.rules import Market
from engine.arrays import Array, Ints
from engine.formatting import amount
from engine.jit.compiling import jitable
from engine.storage.trace import Column, Columns, Layout


class Model(NamedTuple):
    q: ActionValues
    demand: DemandEstimate
    booking_limit: int
    logged_demand: Array  # the mean that it expected at the fare that it chose


@LEARNERS.register
class ModelBased(Explorer, Planner):
    TITLE: ClassVar = "Model-based"
    IDEA: ClassVar = "Estimates demand from its sales, and plans as if the estimate were true."
    TARGET: ClassVar = "value with the best play after"
    TARGET_IDEA: ClassVar = "As its estimate of demand nears the truth, its plan nears the optimum."

    kind: Literal["model-based"] = "model-based"
    epsilon: Epsilon = 1.0
    epsilon_decay: EpsilonDecay = 0.005

    def columns(self, problem: Problem, demand_edits: Sequence[int]) -> Layout:
        expected = Column("<f4", low=0, may_be_missing=True)
        return super().columns(problem, demand_edits) | {"expected": expected}

    def memory(self, problem: Problem, columns: Columns) -> Model:
        limit = problem.booking_limit
        for_sale = limit - min(int(problem.bands.lowest[0]), problem.fewest_held)
        demand = DemandEstimate.blank(problem.relative_fares, problem.segments, for_sale)
        return Model(ActionValues.blank(problem, columns), demand, limit, columns["expected"])

    @jitable
    def choose(self, model: Model, flight: Flight, state: State) -> int:
        return model.q.choose(flight, state, self.exploration(flight))

    @jitable
    def learn(self, model: Model, flight: Flight, step: Step) -> None:
        sold_out = step.held == model.booking_limit
        model.demand.observe(step.segment, step.action, step.sold, sold_out)
        if len(model.logged_demand):
            model.logged_demand[step.row] = model.demand.mean[step.segment, step.action]

    def plans_after(self, problem: Problem, demand_edits: Sequence[int]) -> list[int]:
        return checkpoints(problem.flights)

    def plan(self, model: Model, problem: Problem, market: Market, pause: Pause) -> Ints:
        """It knows the market's rules, but puts its own estimate in place of the demand."""
        believed = replace(market, at_most=model.demand.fit())
        actions = self.policy(model, problem).actions
        evenly = np.tile(problem.bands.evenly, (problem.segments, 1))
        values = sweep(believed, problem.bands, evenly, actions, pause, improving=True)
        model.q.adopt(values, actions)
        return actions

    def explain(
        self, track: LearnerTrack, step: int, words: Wording, market: Market
    ) -> Explanation:
        sale, expected = track.sale(step), float(track.columns["expected"][step - 1])
        lesson = f"Sold {sale.sold:,}, which goes into its estimate of demand."
        if sale.held == track.problem.booking_limit:
            lesson = f"Sold out at {sale.sold:,}, so demand was that or more."
            lesson = lesson if sale.sold else "The flight is full, so it learns nothing of demand."
        fare, known = track.problem.fare_name(sale.action), not math.isnan(expected)
        sentence = f"{track.why(step, words) if known else f'Tried {fare}: no plan yet.'} {lesson}"
        next_plan = (track.layout["plan"].at or ())[track.layout["plan"].rows(step - 1)]
        if next_plan == step:
            return replanned(sentence, "New plan", track, step, words, market)
        demand = f"≈ {amount(expected, 1)}" if known else "unknown"
        again = f"it plans again after flight {next_plan // track.problem.segments:,}"
        return Explanation(sentence, note=f"Demand at {fare} in this segment {demand}; {again}.")
