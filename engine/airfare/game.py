"""An airfare scenario as a game: a few flights, with a fare to set in each segment."""

from typing import Any, ClassVar

import numpy as np

from engine.airfare.exact.dynamic_programming import action_values
from engine.airfare.market.environment import Environment, LosingEnvironment, Streams
from engine.airfare.market.sampling import index
from engine.airfare.run import AirfareRun
from engine.airfare.scenario import AirfareScenario
from engine.arrays import Floats, Ints
from engine.config.plugins import Code
from engine.experiment.game import Rules
from engine.jit.compiling import kernel

TURNS = 40


class AirfareRules(Rules[AirfareScenario, AirfareRun]):
    LEAN_PLUGINS: ClassVar = {"learners": {"exact": False}}

    def shortened(self, scenario: AirfareScenario) -> dict[str, Any]:
        return {"episodes": min(scenario.episodes, max(1, round(TURNS / scenario.segments)))}

    def is_small(self, scenario: AirfareScenario) -> bool:
        choices = scenario.booking_limit * scenario.segments * len(scenario.adjustments)
        return not scenario.learners or choices <= 25_000

    def turn(self, scenario: AirfareScenario) -> int:
        return 1

    def options(self, scenario: AirfareScenario) -> list[float]:
        return scenario.adjustments

    def episodes(self, scenario: AirfareScenario) -> int:
        return scenario.episodes

    def optimum(self, run: AirfareRun) -> float:
        return run.scenario.episodes * run.solution_at(0).optimum.value

    def shortfalls(self, run: AirfareRun, name: str) -> Floats:
        booked = run.column(name, "booked")
        shortfalls = np.zeros((run.length, len(run.scenario.adjustments)))
        for segment in range(run.stride):
            rows = slice(segment, None, run.stride)
            q = worth_of_fares(run, segment)[:, booked[rows]]
            shortfalls[rows] = (q.max(axis=0) - q).T
        return shortfalls

    def situation(self, run: AirfareRun, name: str, row: int) -> int:
        return row

    def rewards(self, run: AirfareRun, choices: Ints) -> Floats:
        solution, rewards = run.solution_at(0), np.zeros(len(choices))
        market = Environment.of(solution.market, solution.scenario)
        _sell_each(market, Streams.of(run.scenario.seed, run.number), run.stride, choices, rewards)
        return rewards

    def simplest_plugin(self) -> Code:
        return _first_fare


def worth_of_fares(run: AirfareRun, segment: int) -> Floats:
    """[action, seats booked]: Q* with no discount, since a game counts revenue."""
    solution = run.solution_at(0)
    return action_values(solution.market, segment, solution.optimum.values[segment + 1])


@kernel
def _sell_each(
    market: Environment | LosingEnvironment,
    streams: Streams,
    segments: int,
    actions: Ints,
    rewards: Floats,
) -> None:
    booked = index(0)
    for t in range(len(actions)):
        segment = index(t % segments)
        if segment == 0:
            booked = market.reset(streams, t)
        _, booked, rewards[t], _, _ = market.step(streams, t, segment, booked, index(actions[t]))


def _first_fare(flight: Any) -> float:
    return float(flight.adjustments[0])
