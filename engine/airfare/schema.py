"""The keys of an airfare scenario that describe its market and its fixed policies."""

import math
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    SerializeAsAny,
    SerializerFunctionWrapHandler,
    model_serializer,
)

from engine.arrays import Floats
from engine.config.plugins import PluginTable
from engine.config.schema import (
    MAX_RUNS,
    MAX_STEPS,
    BaseScenario,
    NotAllowed,
    Probability,
    Table,
    entries,
    named,
    number,
    whole,
)
from engine.config.settings import about

MAX_CAPACITY = 10_000
MAX_SEGMENTS = 400
MAX_FARES = 200
MAX_BANDS = 1_000
MAX_POLICIES = 32

Seats = Annotated[int, whole(0, MAX_CAPACITY)]
Customers = Annotated[float, number(0, 1_000_000)]
Slope = Annotated[float, number(-1_000_000, 1_000_000)]
LowestSeats = Annotated[list[Seats], entries(1, MAX_BANDS)]
PerSegment = Annotated[list[Customers], entries(1, MAX_SEGMENTS)]


def state_name(segment: int, band: int) -> str:
    return f"P{segment + 1}O{band + 1}"


class Start(Table):
    booked: Annotated[
        list[Seats],
        entries(2, 2),
        about("Seats booked at opening", "The fewest and the most that such a flight opens with."),
    ]
    weight: Annotated[
        float,
        number(0, 10**9, above=True),
        about("Share of flights", "How often a flight opens so, against the others' weights."),
    ] = 1.0


class NormalDemand(Table):
    model: Literal["normal"]
    mean: Annotated[
        PerSegment,
        about("Customers", "How many come in each segment at the base fare, on average."),
    ]
    sd: Annotated[
        PerSegment, about("Spread of customers", "The standard deviation of each segment's number.")
    ]
    mean_per_percent: Annotated[
        Slope,
        about("Price sensitivity", "The customers that a segment gains for each 1% on the fare."),
    ]
    sd_per_percent: Annotated[
        Slope, about("Spread by fare", "What 1% on the fare adds to the standard deviation.")
    ] = 0.0


class PoissonDemand(Table):
    model: Literal["poisson"]
    mean: Annotated[
        list[Annotated[list[Customers], entries(1, MAX_FARES)]],
        entries(1, MAX_SEGMENTS),
        about("Customers", "The average in each segment (a row) at each fare (a column)."),
    ]


class Cancellations(Table):
    chance: Annotated[
        list[Probability],
        entries(1, MAX_SEGMENTS),
        about("Chance of cancelling", "For each booking held as each segment begins."),
    ]
    refund: Annotated[
        Probability, about("Refund", "The share of a cancelled booking's fare that is paid back.")
    ] = 1.0


class Overbooking(Table):
    limit: Annotated[
        Annotated[int, whole(1, MAX_CAPACITY)] | None,
        about("Booking limit", "The most bookings held; by default the capacity."),
    ] = None
    show_up: Annotated[
        Probability, about("Show-up rate", "The chance that a booked passenger turns up.")
    ] = 1.0
    denied_cost: Annotated[
        Annotated[float, number(0, 10**15)] | None,
        about("Cost of denied boarding", "Paid for each passenger left behind."),
    ] = None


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
    """A table of fares, or the `kind` of rule that works one out."""

    table: Annotated[
        list[Annotated[list[Cell], entries(1, MAX_BANDS)]], entries(1, MAX_SEGMENTS)
    ] = []
    kind: Literal["rule-of-thumb", "plugin"] | None = None
    bands: LowestSeats | None = None  # the table's columns, if not the scenario's bands

    @model_serializer(mode="wrap")
    def _without_an_empty_table(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if value != []}


@dataclass
class Recorded:
    chances: Floats | None = field(default=None, compare=False)  # [segment, seats booked, action]


class PluginPolicy(PluginTable, Policy):
    """A user's function of the state."""

    kind: Literal["plugin"] = "plugin"
    _recorded: Recorded = PrivateAttr(default_factory=Recorded)

    @property
    def recorded(self) -> Recorded:
        """What it answered, if the scenario is a recording's, which replays without the code."""
        return self._recorded


def _by_kind(policy: Any) -> Any:
    is_plugin = isinstance(policy, dict) and policy.get("kind") == "plugin"
    return PluginPolicy.model_validate(policy) if is_plugin else policy


AnyPolicy = Annotated[SerializeAsAny[Policy], BeforeValidator(_by_kind)]


class ImprovementTest(Table):
    """How the test is made from learned values. With no samples it takes expectations."""

    samples: Annotated[
        int,
        whole(0, 10_000),
        about("Samples", "Sales drawn in each state; 0 takes the exact expectation."),
    ] = 0
    unvisited_as_zero: Annotated[
        bool, about("Unvisited as zero", "Whether a state never met counts as worth nothing.")
    ] = False


class MarketScenario(BaseScenario):
    study: Literal["airfare"]
    runs: Annotated[
        int,
        whole(1, MAX_RUNS),
        about("Runs in the study", "More runs make the study's intervals narrower."),
    ] = 200
    episodes: Annotated[
        int, whole(1, MAX_STEPS), about("Horizon", "The number of flights in a run.")
    ] = 2_000
    discount: Annotated[
        float,
        number(0, 1),
        about("Discount γ", "What revenue one segment later counts for in a value."),
    ] = 1.0
    capacity: Annotated[int, whole(1, MAX_CAPACITY), about("Capacity", "The seats on a flight.")]
    base_fare: Annotated[
        float,
        number(0, 10**12, above=True),
        about("Base fare", "The fare that all others are measured from, in money."),
    ] = 1.0
    adjustments: Annotated[
        list[Annotated[float, number(-100, 100_000)]],
        entries(1, MAX_FARES),
        about("Fares", "Those to choose from, in percent above the base fare."),
    ]
    segment_days: Annotated[
        list[Annotated[int, whole(1, 3_650)]],
        entries(1, MAX_SEGMENTS),
        about("Days in each segment", "The fare is set once in each segment of the sale."),
    ]
    start: Annotated[list[Start], entries(1, MAX_BANDS)] = Field(
        default_factory=lambda: [Start(booked=[0, 0])]
    )
    bands: Annotated[
        LowestSeats,
        about("Bands of seats", "The lowest count of seats booked in each band of a state."),
    ] = []
    demand: Annotated[NormalDemand | PoissonDemand, Field(discriminator="model")]
    cancellations: Cancellations | None = None
    overbooking: Overbooking | None = None
    policies: Annotated[dict[str, AnyPolicy], named, entries(1, MAX_POLICIES)] = {}

    @property
    def segments(self) -> int:
        return len(self.segment_days)

    @property
    def days_before(self) -> list[int]:
        """[segment]: to departure, as it begins."""
        return [*accumulate(self.segment_days[::-1])][::-1]

    @property
    def total_steps(self) -> int:
        return self.episodes * self.segments

    @property
    def fewest_booked(self) -> int:
        """The fewest seats that a flight can open with."""
        return min(start.booked[0] for start in self.start)

    @property
    def booking_limit(self) -> int:
        """The most bookings that a flight may hold."""
        return (self.overbooking and self.overbooking.limit) or self.capacity

    @property
    def loses_bookings(self) -> bool:
        """Whether a booking may cancel, fail to turn up or be left behind."""
        return bool(self.cancellations or self.overbooking)

    @property
    def cancel_chances(self) -> Floats:
        """[segment]"""
        return np.array(self.cancellations.chance if self.cancellations else [0.0] * self.segments)

    @property
    def denied_cost(self) -> float:
        return (self.overbooking and self.overbooking.denied_cost) or 0.0

    @property
    def fewest_held(self) -> int:
        """Cancellations take hardly any flight below this count, even if it sells nothing."""
        stay = float(np.prod(1 - self.cancel_chances))
        mean = self.fewest_booked * stay
        return max(0, int(mean - 5 * math.sqrt(mean * (1 - stay))))

    @property
    def counts_held(self) -> list[int]:
        """Every count of bookings from there to the limit."""
        return [*range(self.fewest_held, self.booking_limit + 1)]

    @property
    def fares(self) -> Floats:
        """[action], in money."""
        return np.array([self.fare(adjustment) for adjustment in self.adjustments])

    @property
    def relative_fares(self) -> Floats:
        """[action], in base fares."""
        return np.array([(100 + adjustment) / 100 for adjustment in self.adjustments])

    def fare(self, adjustment: float) -> float:
        return self.base_fare * (100 + adjustment) / 100
