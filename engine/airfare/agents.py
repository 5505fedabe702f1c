"""One learner in one run, for the screen and for a study alike."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property

import numpy as np

from engine.airfare import control
from engine.airfare.control import Beliefs, Method, Notes
from engine.airfare.estimation import DemandEstimate
from engine.airfare.flights import Luck, Sales
from engine.airfare.learned import LearnedPolicy, first_actions
from engine.airfare.market import Bands
from engine.airfare.planning import TIE, Demand, Planner, improved
from engine.airfare.scenario import AirfareScenario
from engine.airfare.schema import Control, Explorer, Learner, ModelBased, PolicyIteration
from engine.airfare.simulation import Stage
from engine.airfare.step_sizes import pace_of
from engine.arrays import Floats, Ints
from engine.storage.trace import Column, Columns

RULES = {
    "q-learning": control.Q_LEARNING,
    "sarsa": control.SARSA,
    "monte-carlo-control": control.MONTE_CARLO,
}
# Lets a band that no flight reaches weigh its seat counts equally.
LEAST_WEIGHT = 1e-30


def _method(learner: Learner) -> Method:
    epsilon = (
        (learner.epsilon, learner.epsilon_decay) if isinstance(learner, Explorer) else (0.0, 0.0)
    )
    if isinstance(learner, Control):
        pace = pace_of(learner.alpha, learner.decay, learner.power)
        return Method(RULES[learner.kind], *epsilon, pace)
    return Method(control.NO_RULE, *epsilon, pace_of(1.0, 0.0, 0.0))


class Agent:
    """Sells flights by its action values, and learns them by the rule of its kind."""

    def __init__(
        self,
        scenario: AirfareScenario,
        name: str,
        luck: Luck,
        layout: dict[str, Column],
        columns: Columns,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        self._scenario, self._name, self._luck, self._columns = scenario, name, luck, columns
        self._bands = bands = Bands.of(scenario.bands_of(name), scenario.capacity)
        fares = (100 + np.array(scenario.adjustments)) / 100
        best = first_actions(scenario, name, bands)
        self._beliefs = Beliefs(
            bands.of_seats,
            fares,
            scenario.discount,
            values=np.full((*best.shape, len(fares)), np.nan),
            tries=np.zeros((*best.shape, len(fares)), np.int64),
            untried=np.full(best.shape, len(fares)),
            best=best,
            rival=np.zeros(best.shape),
        )
        self._planner = Planner(bands, fares, pause)
        self._sales = Sales(*(columns[field] for field in Sales._fields))
        unused: Columns = dict.fromkeys(Notes._fields, np.zeros(0))
        unused["greedy"] = np.zeros(0, np.uint8)
        self._notes = Notes(*((unused | columns)[field] for field in Notes._fields))
        # For each column that is written only now and then, the row for each of its steps.
        self._rows = {
            key: {step: row for row, step in enumerate(column.at)}
            for key, column in layout.items()
            if column.at
        }
        self._stops = sorted(set().union(*self._rows.values()))

    def advance(self, stage: Stage, steps: range, first_row: int) -> None:
        """Take `steps`, writing from `first_row` on; row 0 must be the start of a flight."""
        start, stops = steps.start, self._stops
        within = stops[bisect_right(stops, start) : bisect_left(stops, steps.stop)]
        for stop in (*within, steps.stop):
            self._sell(stage, start, stop, first_row + start - steps.start)
            if (row := self._rows.get("plan", {}).get(stop)) is not None:
                self._plan(stage)
                self._columns["plan"][row] = self._beliefs.best
            if (row := self._rows["revenue"].get(stop)) is not None:
                self._columns["revenue"][row] = self._exact_revenue(stage)
            start = stop

    def _sell(self, stage: Stage, start: int, stop: int, row: int) -> None:
        method = _method(stage.scenario.learners[self._name])
        trace = (self._sales, self._notes, start, stop, row)
        control.act_and_learn(stage.world, self._luck, self._beliefs, method, *trace)

    def _plan(self, stage: Stage) -> None:
        """A planner's work at a departure."""

    def _adopt(self, values: Floats, actions: Ints) -> None:
        beliefs = self._beliefs
        beliefs.values[:], beliefs.best[:], beliefs.untried[:] = values, actions, 0

    def _exact_revenue(self, stage: Stage) -> float:
        """For the viewer only: no learner is told."""
        actions = LearnedPolicy.of(self._scenario, self._bands, self._beliefs.best).actions
        _, revenues = self._planner.follow(stage.demand, stage.market.opening, actions)
        return float(revenues.sum()) * self._scenario.base_fare


class ModelBasedAgent(Agent):
    """Estimates demand from its sales, and plans as if the estimate were true."""

    def _sell(self, stage: Stage, start: int, stop: int, row: int) -> None:
        super()._sell(stage, start, stop, row)
        rows = np.arange(row, row + stop - start)
        self.estimate.observe(self._sales, row, row + len(rows))
        mean = self.estimate.mean
        if len(self._columns["expected"]):
            self._columns["expected"][rows] = mean[rows % len(mean), self._sales.action[rows]]

    @cached_property
    def estimate(self) -> DemandEstimate:
        segments, capacity = self._scenario.segments, self._scenario.capacity
        for_sale = capacity - self._planner.first
        return DemandEstimate(self._beliefs.fares, segments, capacity, for_sale)

    def _plan(self, stage: Stage) -> None:
        demand, beliefs = self.estimate.fit(), self._beliefs
        actions = LearnedPolicy.of(self._scenario, self._bands, beliefs.best).actions
        evenly = np.ones((len(actions), demand.chances.shape[2]))
        values = self._planner.sweep(demand, beliefs.discount, evenly, actions, improving=True)
        self._adopt(values, actions)


class PolicyIterationAgent(Agent):
    """Is given the true demand. After each flight it improves its policy once, everywhere."""

    _demand: Demand | None = None
    _weights: Floats
    _worth: float
    _settled: bool

    def _sell(self, stage: Stage, start: int, stop: int, row: int) -> None:
        if stage.demand is not self._demand:
            self._demand, self._settled = stage.demand, False
            self._evaluate(stage, self._beliefs.best.copy())
        super()._sell(stage, start, stop, row)

    def _plan(self, stage: Stage) -> None:
        beliefs = self._beliefs
        actions, weights, worth = beliefs.best.copy(), self._weights, self._worth
        greedy = actions if self._settled else improved(beliefs.values, actions)
        self._settled = np.array_equal(greedy, actions)
        if self._settled:
            return
        self._evaluate(stage, greedy)
        if self._worth < worth * (1 - TIE):
            # Within wide bands, changes that each gain can lose together. Made one segment at a
            # time from departure backward, they cannot.
            self._planner.sweep(stage.demand, beliefs.discount, weights, actions, improving=True)
            self._evaluate(stage, actions)

    def _evaluate(self, stage: Stage, actions: Ints) -> None:
        demand, discount, planner = stage.demand, self._beliefs.discount, self._planner
        visits, revenues = planner.follow(demand, stage.market.opening, actions)
        self._weights = visits + LEAST_WEIGHT
        self._worth = float((revenues * discount ** np.arange(len(revenues))).sum())
        values = planner.sweep(demand, discount, self._weights, actions, improving=False)
        self._adopt(values, actions)


def agent_class(scenario: AirfareScenario, name: str) -> type[Agent]:
    planners = {ModelBased: ModelBasedAgent, PolicyIteration: PolicyIterationAgent}
    return planners.get(type(scenario.learners[name]), Agent)
