"""The tables within an airfare scenario: demand, policies, evaluators and learners."""

import math
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from engine.config.schema import Name, NotAllowed, Probability, Table, entries, number, whole

MAX_CAPACITY = 10_000
MAX_SEGMENTS = 400
MAX_FARES = 200
MAX_BANDS = 1_000

Seats = Annotated[int, whole(0, MAX_CAPACITY)]
Customers = Annotated[float, number(0, 1_000_000)]
Slope = Annotated[float, number(-1_000_000, 1_000_000)]
LowestSeats = Annotated[list[Seats], entries(1, MAX_BANDS)]
Alpha = Annotated[float, number(0, 1, above=True)]
Decay = Annotated[float, number(0, 1_000)]
Power = Annotated[float, number(0, 1)]
PerSegment = Annotated[list[Customers], entries(1, MAX_SEGMENTS)]


def state_name(segment: int, band: int) -> str:
    return f"P{segment + 1}O{band + 1}"


class Start(Table):
    booked: Annotated[list[Seats], entries(2, 2)]
    weight: Annotated[float, number(0, 10**9, above=True)] = 1.0


class NormalDemand(Table):
    model: Literal["normal"]
    mean: PerSegment
    sd: PerSegment
    mean_per_percent: Slope
    sd_per_percent: Slope = 0.0


class PoissonDemand(Table):
    model: Literal["poisson"]
    mean: Annotated[
        list[Annotated[list[Customers], entries(1, MAX_FARES)]], entries(1, MAX_SEGMENTS)
    ]


def _check_cell(cell: Any) -> Any:
    """A cell is one adjustment, or a table of adjustments and their chances."""
    mix = cell if isinstance(cell, dict) else {cell if type(cell) in (int, float) else "": 1}
    try:
        usable = all(
            math.isfinite(float(percent)) and type(chance) in (int, float) and 0 <= chance <= 1
            for percent, chance in mix.items()
        )
    except (ValueError, OverflowError):
        usable = False
    if not usable:
        raise NotAllowed('must be an adjustment, or chances such as { "-5" = 0.5, "0" = 0.5 }.')
    if abs(sum(mix.values()) - 1) > 0.002:  # lets 0.333 stand for a third
        raise NotAllowed(f"must have chances that add up to 1, not {sum(mix.values()):g}.")
    return cell


Cell = Annotated[float | dict[str, float], BeforeValidator(_check_cell)]


def cell_mix(cell: Cell) -> list[tuple[float, float]]:
    """A policy's cell as (adjustment, chance) pairs."""
    if isinstance(cell, dict):
        total = sum(cell.values())
        return [(float(percent), chance / total) for percent, chance in cell.items()]
    return [(cell, 1.0)]


class Policy(Table):
    table: Annotated[list[Annotated[list[Cell], entries(1, MAX_BANDS)]], entries(1, MAX_SEGMENTS)]
    bands: LowestSeats | None = None  # the table's columns, if not the scenario's bands


class Td0(Table):
    """TD(0) with step size alpha / (1 + decay × n) ** power after n earlier updates."""

    TARGET: ClassVar = "fixed point"

    kind: Literal["td0"] = "td0"
    alpha: Alpha = 1.0
    decay: Decay = 1.0
    power: Power = 0.7
    count: Literal["state", "all"] = "state"
    learn_last_segment: bool = True


class MonteCarlo(Table):
    TARGET: ClassVar = "true value"

    kind: Literal["monte-carlo"] = "monte-carlo"


Evaluator = Annotated[Td0 | MonteCarlo, Field(discriminator="kind")]


class ImprovementTest(Table):
    """How the test is made from learned values. With no samples it takes expectations."""

    samples: Annotated[int, whole(0, 10_000)] = 0
    unvisited_as_zero: bool = False


def _check_width(width: Any) -> Any:
    is_count = type(width) in (int, float) and 1 <= width <= MAX_CAPACITY and not width % 1
    if not is_count and width != "scenario":
        rule = f'a whole number from 1 to {MAX_CAPACITY:,}, or "scenario" for the scenario\'s bands'
        raise NotAllowed(f"must be {rule}.")
    return int(width) if is_count else width


class BaseLearner(Table):
    kind: str
    # The scenario fills this in if it is left out.
    seats_per_band: Annotated[int | Literal["scenario"] | None, BeforeValidator(_check_width)] = (
        None
    )

    def default_width(self, seats: int, segments: int) -> int:
        """Seats in a band, when at most `seats` are for sale."""
        return 1


class Explorer(BaseLearner):
    """After n flights it picks a fare at random with chance epsilon / (1 + epsilon_decay × n)."""

    epsilon: Probability
    epsilon_decay: Decay


class Control(Explorer):
    """Learns action values from rewards, with step size alpha / (1 + decay × n) ** power."""

    epsilon: Probability = 0.35
    epsilon_decay: Decay = 0.0
    alpha: Alpha = 1.0
    decay: Decay = 0.2
    power: Power = 1.0

    def default_width(self, seats: int, segments: int) -> int:
        return round(math.sqrt(seats / segments))


class QLearning(Control):
    kind: Literal["q-learning"] = "q-learning"


class Sarsa(Control):
    kind: Literal["sarsa"] = "sarsa"
    epsilon: Probability = 0.3
    decay: Decay = 0.1


class MonteCarloControl(Control):
    kind: Literal["monte-carlo-control"] = "monte-carlo-control"
    epsilon: Probability = 0.2
    decay: Decay = 0.5


class ModelBased(Explorer):
    kind: Literal["model-based"] = "model-based"
    epsilon: Probability = 1.0
    epsilon_decay: Decay = 0.005


class PolicyIteration(BaseLearner):
    kind: Literal["policy-iteration"] = "policy-iteration"
    start: Name | None = None  # a policy; the scenario fills in its first


Learner = Annotated[
    QLearning | Sarsa | MonteCarloControl | ModelBased | PolicyIteration,
    Field(discriminator="kind"),
]
