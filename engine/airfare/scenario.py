"""What an airfare scenario file may say."""

import math
import re
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from engine.schema import (
    MAX_RUNS,
    MAX_STEPS,
    MAX_STUDY_NUMBERS,
    BaseScenario,
    NotAllowed,
    Table,
    entries,
    named,
    number,
    require_at_most,
    require_one_each,
    whole,
)

MAX_CAPACITY = 10_000
MAX_SEGMENTS = 400
MAX_FARES = 200
MAX_BANDS = 1_000
MAX_POLICIES = 32
MAX_EVALUATORS = 24
MAX_TABLE_CELLS = 25_000_000

Seats = Annotated[int, whole(0, MAX_CAPACITY)]
Customers = Annotated[float, number(0, 1_000_000)]
Slope = Annotated[float, number(-1_000_000, 1_000_000)]
PerSegment = Annotated[list[Customers], entries(1, MAX_SEGMENTS)]

MARKET_FACTS = ("step", "flight", "optimum")
POLICY_FACTS = (
    "state",
    "booked",
    "fare",
    "sold",
    "reward",
    "next_state",
    "revenue",
    "mean_revenue",
)
EVALUATOR_FACTS = ("before", "future", "target", "error", "alpha", "after", "flight_value")
STATE = re.compile(r"P([1-9][0-9]{0,3})O([1-9][0-9]{0,3})")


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


class Td0(Table):
    """TD(0) with step size alpha / (1 + decay × n) ** power after n earlier updates."""

    kind: Literal["td0"] = "td0"
    alpha: Annotated[float, number(0, 1, above=True)] = 1.0
    decay: Annotated[float, number(0, 1_000)] = 1.0
    power: Annotated[float, number(0, 1)] = 0.7
    count: Literal["state", "all"] = "state"
    learn_last_segment: bool = True


class MonteCarlo(Table):
    kind: Literal["monte-carlo"] = "monte-carlo"


Evaluator = Annotated[Td0 | MonteCarlo, Field(discriminator="kind")]


def _both_evaluators() -> dict[str, Evaluator]:
    return {"td": Td0(), "monte-carlo": MonteCarlo()}


class ImprovementTest(Table):
    """How the test is made from learned values. With no samples it takes expectations."""

    samples: Annotated[int, whole(0, 10_000)] = 0
    unvisited_as_zero: bool = False


class AirfareScenario(BaseScenario):
    VIEWS: ClassVar = ("flight", "values", "compare", "race", "study")
    EDITABLE: ClassVar = ("policies", "evaluators", "demand")

    study: Literal["airfare"]
    runs: Annotated[int, whole(1, MAX_RUNS)] = 200
    episodes: Annotated[int, whole(1, MAX_STEPS)] = 2_000
    discount: Annotated[float, number(0, 1)] = 1.0
    capacity: Annotated[int, whole(1, MAX_CAPACITY)]
    base_fare: Annotated[float, number(0, 10**12, above=True)] = 1.0
    adjustments: Annotated[list[Annotated[float, number(-100, 100_000)]], entries(1, MAX_FARES)]
    segment_days: Annotated[list[Annotated[int, whole(1, 3_650)]], entries(1, MAX_SEGMENTS)]
    start: Annotated[list[Start], entries(1, MAX_BANDS)] = Field(
        default_factory=lambda: [Start(booked=[0, 0])]
    )
    bands: Annotated[list[Seats], entries(1, MAX_BANDS)] = []
    demand: Annotated[NormalDemand | PoissonDemand, Field(discriminator="model")]
    policies: Annotated[dict[str, Policy], named, entries(1, MAX_POLICIES)] = {}
    evaluators: Annotated[dict[str, Evaluator], named, entries(0, MAX_EVALUATORS)] = {}
    improvement_test: ImprovementTest = Field(default_factory=ImprovementTest)

    @property
    def segments(self) -> int:
        return len(self.segment_days)

    @property
    def total_steps(self) -> int:
        return self.episodes * self.segments

    @property
    def contenders(self) -> list[str]:
        return list(self.policies)

    @property
    def evaluator_names(self) -> list[str]:
        return list(self.evaluators)

    def fixtures(self) -> dict[str, object]:
        return {
            "the list of policies": self.contenders,
            "the list of evaluators": self.evaluator_names,
            **{
                f"what {name} learns": (evaluator.kind, self.learned_segments(name))
                for name, evaluator in self.evaluators.items()
            },
        }

    def fare(self, adjustment: float) -> float:
        return self.base_fare * (100 + adjustment) / 100

    def learned_segments(self, evaluator: str) -> int:
        """How many segments, from the first, the evaluator learns values for."""
        settings = self.evaluators[evaluator]
        return self.segments - (isinstance(settings, Td0) and not settings.learn_last_segment)

    def state_called(self, name: str) -> tuple[int, int] | None:
        found = STATE.fullmatch(name)
        if found and int(found[1]) <= self.segments and int(found[2]) <= len(self.bands):
            return int(found[1]) - 1, int(found[2]) - 1
        return None

    def fact_owners(self) -> dict[str, tuple[str, str]]:
        """What may stand before a fact's last dot, as (policy, source of the figure)."""
        sources = ["", "true", "fixed_point", *self.evaluators]
        return {
            f"{policy}.{source}" if source else policy: (policy, source)
            for policy in self.policies
            for source in sources
        }

    def knows_fact(self, name: str) -> bool:
        owner, _, fact = name.rpartition(".")
        if owner not in self.fact_owners():
            return name in MARKET_FACTS
        source = self.fact_owners()[owner][1]
        if not source:
            return fact in POLICY_FACTS
        learned = source in self.evaluators and fact in EVALUATOR_FACTS
        return learned or fact == "flight_value" or self.state_called(fact) is not None

    def fact_help(self) -> str:
        return (
            f"Use {', '.join(MARKET_FACTS)}; POLICY. and {', '.join(POLICY_FACTS)}; "
            f"POLICY.EVALUATOR. and {', '.join(EVALUATOR_FACTS)} or a state such as P1O1; "
            "POLICY.true. or POLICY.fixed_point. and flight_value or a state."
        )

    def model_post_init(self, context: Any) -> None:
        """Fill in the defaults that depend on other keys."""
        fields = self.__dict__
        if not self.bands:
            fewest = min(start.booked[0] for start in self.start)
            room = max(0, self.capacity - fewest)
            fields["bands"] = sorted({fewest + room * fifth // 5 for fifth in range(5)})
        if not self.policies:
            flat = [min(self.adjustments, key=abs)] * len(self.bands)
            fields["policies"] = {"flat": Policy.model_validate({"table": [flat] * self.segments})}
        if not self.evaluators:
            fields["evaluators"] = _both_evaluators()

    def check(self) -> None:
        self._check_sizes()
        self._check_seats()
        self._check_demand()
        if len(set(self.adjustments)) < len(self.adjustments):
            raise NotAllowed("must not list an adjustment twice.", "adjustments")
        for name, policy in self.policies.items():
            self._check_policy(policy, "policies", name, "table")

    def _check_sizes(self) -> None:
        segments, bands = self.segments, len(self.bands)
        require_at_most(self.total_steps, MAX_STEPS, "episodes × segments", "episodes")
        cells = self.capacity * segments * len(self.adjustments)
        require_at_most(cells, MAX_TABLE_CELLS, "seats × segments × fares", "capacity")
        moves = len(self.policies) * segments * bands**2
        require_at_most(moves, MAX_TABLE_CELLS, "policies × segments × bands²", "bands")
        kept = self.runs * len(self.policies) * len(self.evaluators) * segments * bands
        require_at_most(kept, MAX_STUDY_NUMBERS, "runs × policies × evaluators × states", "runs")

    def _check_seats(self) -> None:
        for index, start in enumerate(self.start):
            if not start.booked[0] <= start.booked[1] <= self.capacity:
                rule = f"must be [fewest, most], with at most the capacity, {self.capacity}."
                raise NotAllowed(rule, "start", index, "booked")
        if any(low >= high for low, high in pairwise([*self.bands, self.capacity + 1])):
            raise NotAllowed(f"must rise, and not pass the capacity, {self.capacity}.", "bands")
        fewest = min(start.booked[0] for start in self.start)
        if self.bands[0] > fewest:
            rule = f"must begin at or below {fewest}, the fewest seats that a flight opens with."
            raise NotAllowed(rule, "bands")

    def _check_demand(self) -> None:
        demand = self.demand
        require_one_each(demand.mean, self.segments, "segment", "demand", "mean")
        if isinstance(demand, PoissonDemand):
            for index, row in enumerate(demand.mean):
                require_one_each(row, len(self.adjustments), "adjustment", "demand", "mean", index)
            return
        require_one_each(demand.sd, self.segments, "segment", "demand", "sd")
        for percent in self.adjustments:
            sd = min(demand.sd) + demand.sd_per_percent * percent
            if sd < -1e-9:
                rule = f"makes the sd of demand {sd:g} at {percent:+g}%; it must not be negative."
                raise NotAllowed(rule, "demand", "sd_per_percent")

    def _check_policy(self, policy: Policy, *path: str) -> None:
        require_one_each(policy.table, self.segments, "segment", *path)
        allowed = set(self.adjustments)
        for segment, row in enumerate(policy.table):
            require_one_each(row, len(self.bands), "band", *path, segment)
            for band, cell in enumerate(row):
                if any(percent not in allowed for percent, _ in cell_mix(cell)):
                    listed = ", ".join(f"{percent:g}" for percent in self.adjustments)
                    rule = f"({state_name(segment, band)}) must use the adjustments: {listed}."
                    raise NotAllowed(rule, *path, segment, band)
