"""What an algorithm is told before its first flight, and the policy that a learner answers with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from engine.airfare.market.bands import Bands, Plan
from engine.airfare.plans import as_policy, merged, plan_of
from engine.airfare.plugins.flight import FlightSetup
from engine.airfare.schema import MAX_BANDS, MarketScenario, Policy
from engine.arrays import Flags, Floats, Ints
from engine.formatting import plain

UNKNOWN = -1
# Ten round numbers for each power of ten, about 25% apart.
ROUND_NUMBERS = (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)


def checkpoints(episodes: int) -> list[int]:
    """The flights after which a learner's policy is judged."""
    rounded = (n * 10**power for power in range(len(str(episodes))) for n in ROUND_NUMBERS)
    return [*(flight for flight in (*range(1, 10), *rounded) if flight < episodes), episodes]


class LearnedPolicy(NamedTuple):
    bands: Bands
    actions: Ints  # [segment, band]: the likeliest
    known: Flags  # [segment, band]: False where the learner has no experience
    chances: Floats | None = None  # [segment, band, action], if it leaves anything to chance

    def plan(self, choices: int) -> Plan:
        if self.chances is None:
            return Plan.certain(self.bands, self.actions, choices)
        return Plan(self.bands, self.chances)

    def as_policy(self, scenario: MarketScenario) -> Policy:
        plan = self.plan(len(scenario.adjustments))
        return as_policy(
            merged(plan) if len(self.bands) > MAX_BANDS else plan, scenario.adjustments
        )


@dataclass(frozen=True)
class Problem:
    """It says nothing of demand."""

    segments: int
    flights: int
    booking_limit: int
    fewest_held: int
    discount: float
    bands: Bands  # those that the algorithm tells apart
    adjustments: list[float]  # [action]
    fares: Floats  # [action], in money
    relative_fares: Floats  # [action], in base fares
    base_fare: float
    plan_of: Callable[[str], Plan]  # a fixed policy, by its name
    setup: FlightSetup  # as users' code is shown it

    @classmethod
    def of(cls, scenario: MarketScenario, lowest: list[int]) -> Self:
        return cls(
            scenario.segments,
            scenario.episodes,
            scenario.booking_limit,
            scenario.fewest_held,
            scenario.discount,
            Bands.of(lowest, scenario.booking_limit),
            scenario.adjustments,
            scenario.fares,
            scenario.relative_fares,
            scenario.base_fare,
            lambda name: plan_of(scenario.policies[name], scenario),
            FlightSetup.of(scenario, lowest),
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.segments, len(self.bands)

    @property
    def actions(self) -> int:
        return len(self.adjustments)

    def fare_name(self, action: int) -> str:
        adjustment = self.adjustments[action]
        return f"{plain(adjustment, signed=True)}%" if adjustment else "the base fare"

    def greedy(self, best: Ints) -> LearnedPolicy:
        """A state whose `best` is UNKNOWN borrows from the nearest known band of its segment.

        A segment with none takes the fare nearest the base fare.
        """
        known, count = best != UNKNOWN, len(self.bands)
        if known.all():
            return LearnedPolicy(self.bands, best.copy(), known)
        band = np.arange(count)
        below = np.maximum.accumulate(np.where(known, band, -count), axis=1)
        above = np.minimum.accumulate(np.where(known, band, 2 * count)[:, ::-1], axis=1)[:, ::-1]
        nearest = np.where(below + above >= 2 * band, below, above) % count
        actions = best[np.arange(len(best))[:, np.newaxis], nearest]
        if actions.min() == UNKNOWN:
            actions[actions == UNKNOWN] = np.abs(self.adjustments).argmin()
        return LearnedPolicy(self.bands, actions, known)

    def stochastic(self, chances: Floats, known: Flags) -> LearnedPolicy:
        return LearnedPolicy(self.bands, chances.argmax(axis=2), known, chances)
