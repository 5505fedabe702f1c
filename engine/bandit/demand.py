"""How a bandit scenario describes its customers."""

import math
from bisect import bisect_right
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from engine.config.schema import (
    MAX_STEPS,
    Name,
    NotAllowed,
    Probability,
    Step,
    Table,
    entries,
    number,
    require_one_each,
    whole,
)
from engine.config.settings import about

MAX_PRICES = 500
# A season moves demand in this many equal stages, each of which can be solved exactly.
SEASON_STAGES = 48

Money = Annotated[float, number(0, 10**12)]


class Curve(Table):
    """A formula for the chance that a customer buys."""

    curve: Literal["logistic", "linear", "exponential", "elasticity"]
    a: Annotated[
        float,
        number(0, 10**12, above=True),
        about("Level", "It scales the chance of a sale; for a line, it is the chance at 0."),
    ]
    b: Annotated[
        float,
        number(0, 10**12),
        about("Price sensitivity", "The higher, the faster sales fall as the price rises."),
    ]

    def chance(self, price: float) -> float:
        decay = math.exp(-self.b * price)
        match self.curve:
            case "logistic":  # a / (1 + exp(b × price)), in a form that cannot overflow
                return self.a * decay / (1 + decay)
            case "linear":
                return max(0.0, self.a - self.b * price)
            case "exponential":
                return self.a * decay
            case "elasticity":  # a × price^−b, which has no bound as the price falls to 0
                try:
                    return self.a * math.pow(price, -self.b)
                except (OverflowError, ValueError):
                    return math.inf


class Logit(Table):
    """The chance of a sale is 1 / (1 + exp(−(intercept + slope × price)))."""

    curve: Literal["logit"]
    intercept: Annotated[
        float, number(-(10**12), 10**12), about("Level", "The log-odds of a sale at a price of 0.")
    ]
    slope: Annotated[
        float,
        number(-(10**12), 0),
        about("Price sensitivity", "What each unit of price adds to the log-odds of a sale."),
    ]

    def chance(self, price: float) -> float:
        log_odds = self.intercept + self.slope * price
        return math.exp(min(log_odds, 0)) / (1 + math.exp(-abs(log_odds)))


class DemandTable(Table):
    curve: Literal["table"]
    probabilities: Annotated[
        list[Probability],
        entries(1, MAX_PRICES),
        about("Chances of a sale", "One for each price, in the order of the prices."),
    ]


Demand = Annotated[Curve | Logit | DemandTable, Field(discriminator="curve")]


def chances(demand: Demand, listed: list[float], prices: list[float]) -> list[float]:
    """The chance of a sale at any prices. A table is joined by straight lines, level outside."""
    if not isinstance(demand, DemandTable):
        return [demand.chance(price) for price in prices]
    known, table = zip(*sorted(zip(listed, demand.probabilities, strict=True)), strict=True)

    def between(price: float) -> float:
        above = bisect_right(known, price)
        if above in (0, len(known)):
            return float(table[max(above - 1, 0)])
        share = (price - known[above - 1]) / (known[above] - known[above - 1])
        return float(table[above - 1] + share * (table[above] - table[above - 1]))

    return [between(price) for price in prices]


class Segment(Table):
    """A kind of customer that the shop can recognise."""

    weight: Annotated[
        float,
        number(0, 10**9, above=True),
        about("Share of customers", "How often they come, against the other segments' weights."),
    ] = 1.0
    demand: Demand


Totals = Annotated[list[Annotated[int, whole(0, 10**12)]], entries(1, MAX_PRICES)]


class History(Table):
    """What was offered and sold before the run, for the strategies that ask to start from it."""

    prices: Annotated[
        list[Money],
        entries(1, MAX_PRICES),
        about("Prices tried", "Those that were offered before the run."),
    ]
    offers: Annotated[Totals, about("Offers", "How often each of those prices was offered.")]
    sales: Annotated[Totals, about("Sales", "How often each of those prices sold.")]

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        require_one_each(self.offers, len(self.prices), "price", "offers")
        require_one_each(self.sales, len(self.prices), "price", "sales")
        for index, (offers, sales) in enumerate(zip(self.offers, self.sales, strict=True)):
            if sales > offers:
                raise NotAllowed(f"must be at most that price's {offers:,} offers.", "sales", index)
        return self


class Change(Table):
    """The demand after `step`, of one segment or of all."""

    step: Annotated[Step, about("Step", "The new demand holds after this many customers.")]
    demand: Demand
    segment: Name | None = None


class Season(Table):
    """What customers will pay rises and falls by the share `swing`, once in `period` steps."""

    period: Annotated[
        int, whole(1, MAX_STEPS), about("Period", "The customers in one whole cycle.")
    ]
    swing: Annotated[
        float,
        number(0, 0.95),
        about("Swing", "The share by which what customers will pay rises and falls."),
    ]

    @property
    def edges(self) -> list[int]:
        """The steps into a period at which each stage begins, and at which the last ends."""
        stages = min(self.period, SEASON_STAGES)
        return [self.period * stage // stages for stage in range(stages + 1)]

    @property
    def levels(self) -> list[float]:
        """In each stage, a price p sells as p / level does out of season."""
        starts = self.edges[:-1]
        return [1 + self.swing * math.sin(2 * math.pi * start / self.period) for start in starts]
