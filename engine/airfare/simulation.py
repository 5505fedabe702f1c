"""One policy's flights and evaluators in one run, for the screen and for a study alike."""

from functools import cached_property

import numpy as np

from engine.airfare import evaluators
from engine.airfare.evaluators import Estimate, Schedule, Updates
from engine.airfare.flights import Luck, Sales, World, follow
from engine.airfare.market import Plan
from engine.airfare.planning import Demand
from engine.airfare.scenario import Td0
from engine.airfare.solution import Solution
from engine.airfare.step_sizes import pace_of
from engine.arrays import Floats
from engine.jit.streams import Purpose, stream_keys
from engine.storage.trace import Columns


def luck_of(seed: int, run: int) -> Luck:
    purposes = (Purpose.CUSTOMERS, Purpose.CHOICES, Purpose.OPENING)
    return Luck(*(stream_keys(seed, range(run, run + 1), purpose)[0] for purpose in purposes))


class Stage:
    """A scenario's market in the forms that compiled code takes."""

    def __init__(self, solution: Solution) -> None:
        self.scenario, self.market = solution.scenario, solution.market
        self.world = World.of(self.market)

    @cached_property
    def demand(self) -> Demand:
        return Demand.of(self.market)


class PolicyTrack:
    def __init__(self, solution: Solution, luck: Luck, columns: Columns) -> None:
        scenario, bands = solution.scenario, solution.bands
        grid, opening = (scenario.segments, len(bands)), bands.totals(solution.market.opening)
        self._luck = luck
        self._sales = Sales(*(columns[field] for field in Sales._fields))
        self._estimates = {
            name: Estimate(
                bands.of_seats,
                opening,
                scenario.discount,
                np.zeros(grid),
                visits=np.zeros(grid, np.int64),
                all_visits=np.zeros(1, np.int64),
            )
            for name in scenario.evaluators
        }
        self._updates = {
            name: Updates(*(columns[f"{name}.{field}"] for field in Updates._fields))
            for name in scenario.evaluators
        }

    def advance(self, stage: Stage, plan: Plan, steps: range, first_row: int) -> None:
        """Take `steps`, writing from `first_row` on; row 0 must be the start of a flight."""
        scenario = stage.scenario
        sales, rows = self._sales, (first_row, first_row + len(steps))
        policy = (plan.bands.of_seats, plan.at_most, plan.first_actions)
        follow(stage.world, self._luck, *policy, sales, steps.start, steps.stop, first_row)
        for name, settings in scenario.evaluators.items():
            estimate, updates = self._estimates[name], self._updates[name]
            if isinstance(settings, Td0):
                pace = pace_of(settings.alpha, settings.decay, settings.power)
                schedule = Schedule(pace, settings.count == "all", scenario.learned_segments(name))
                evaluators.td0(estimate, schedule, sales, updates, *rows)
            else:
                evaluators.monte_carlo(estimate, sales, updates, *rows)

    def values(self, evaluator: str) -> Floats:
        estimate = self._estimates[evaluator]
        return np.where(estimate.visits > 0, estimate.values, np.nan)
