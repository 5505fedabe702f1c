"""One policy's flights and evaluators in one run, for the screen and for a study alike."""

import numpy as np

from engine.airfare import evaluators
from engine.airfare.evaluators import Estimate, Schedule, Updates
from engine.airfare.flights import Luck, Sales, World, follow
from engine.airfare.market import Plan, cumulative
from engine.airfare.scenario import AirfareScenario, Td0
from engine.airfare.solution import Solution
from engine.arrays import Floats
from engine.streams import Purpose, stream_keys
from engine.trace import Columns


def luck_of(seed: int, run: int) -> Luck:
    purposes = (Purpose.CUSTOMERS, Purpose.CHOICES, Purpose.OPENING)
    return Luck(*(stream_keys(seed, range(run, run + 1), purpose)[0] for purpose in purposes))


class PolicyTrack:
    def __init__(self, solution: Solution, luck: Luck, columns: Columns) -> None:
        scenario, bands = solution.scenario, solution.bands
        grid, opening = (scenario.segments, len(bands)), bands.totals(solution.market.opening)
        self._luck = luck
        self._sales = Sales(*(columns[field] for field in Sales._fields))
        self._estimates = {
            name: Estimate(
                bands.of_seats, opening, scenario.discount, np.zeros(grid), np.zeros(grid)
            )
            for name in scenario.evaluators
        }
        self._updates = {
            name: Updates(*(columns[f"{name}.{field}"] for field in Updates._fields))
            for name in scenario.evaluators
        }

    def advance(
        self, scenario: AirfareScenario, world: World, plan: Plan, steps: range, first_row: int
    ) -> None:
        """Take `steps`, writing from `first_row` on; row 0 must be the start of a flight."""
        sales, rows = self._sales, (first_row, first_row + len(steps))
        policy = (plan.bands.of_seats, cumulative(plan.chances))
        follow(world, self._luck, *policy, sales, steps.start, steps.stop, first_row)
        for name, settings in scenario.evaluators.items():
            estimate, updates = self._estimates[name], self._updates[name]
            if isinstance(settings, Td0):
                pace = (settings.alpha, settings.decay, settings.power, settings.count == "all")
                schedule = Schedule(*pace, scenario.learned_segments(name))
                evaluators.td0(estimate, schedule, sales, updates, *rows)
            else:
                evaluators.monte_carlo(estimate, sales, updates, *rows)

    def values(self, evaluator: str) -> Floats:
        estimate = self._estimates[evaluator]
        return np.where(estimate.visits > 0, estimate.values, np.nan)
