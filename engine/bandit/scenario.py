"""What a bandit scenario file may say."""

import math
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from engine.schema import (
    MAX_RUNS,
    MAX_STEPS,
    MAX_STUDY_NUMBERS,
    BaseScenario,
    NotAllowed,
    Probability,
    Table,
    entries,
    named,
    number,
    require_at_most,
    require_one_each,
    whole,
)

MAX_PRICES = 500
MAX_STRATEGIES = 64

Money = Annotated[float, number(0, 10**12)]

MARKET_FACTS = ("step", "best_price", "best_reward")
STRATEGY_FACTS = (
    "price",
    "favourite",
    "favourite_share",
    "best_share",
    "best_pulls",
    "best_sales",
    "best_mean",
    "revenue",
    "regret",
    "expected_regret",
)


class Curve(Table):
    """A formula for the chance that a customer buys."""

    curve: Literal["logistic", "linear", "exponential"]
    a: Annotated[float, number(0, 10**12, above=True)]
    b: Annotated[float, number(0, 10**12)]

    def chance(self, price: float) -> float:
        decay = math.exp(-self.b * price)
        match self.curve:
            case "logistic":  # a / (1 + exp(b × price)), in a form that cannot overflow
                return self.a * decay / (1 + decay)
            case "linear":
                return max(0.0, self.a - self.b * price)
            case "exponential":
                return self.a * decay


class Logit(Table):
    """The chance of a sale is 1 / (1 + exp(−(intercept + slope × price)))."""

    curve: Literal["logit"]
    intercept: Annotated[float, number(-(10**12), 10**12)]
    slope: Annotated[float, number(-(10**12), 0)]

    def chance(self, price: float) -> float:
        log_odds = self.intercept + self.slope * price
        return math.exp(min(log_odds, 0)) / (1 + math.exp(-abs(log_odds)))


class DemandTable(Table):
    curve: Literal["table"]
    probabilities: Annotated[list[Probability], entries(1, MAX_PRICES)]


class Greedy(Table):
    kind: Literal["greedy"] = "greedy"


class EpsilonGreedy(Table):
    kind: Literal["epsilon-greedy"] = "epsilon-greedy"
    epsilon: Probability = 0.1


class Ucb1(Table):
    kind: Literal["ucb1"] = "ucb1"
    c: Annotated[float, number(0, 10**12)] = 0.7
    normalize: bool = True


class Thompson(Table):
    kind: Literal["thompson"] = "thompson"


class Fixed(Table):
    kind: Literal["fixed"] = "fixed"
    price: Money


Strategy = Annotated[Greedy | EpsilonGreedy | Ucb1 | Thompson | Fixed, Field(discriminator="kind")]


def _published_strategies() -> dict[str, Strategy]:
    return {
        "greedy": Greedy(),
        "epsilon-greedy": EpsilonGreedy(),
        "ucb1": Ucb1(c=1, normalize=False),
        "thompson": Thompson(),
        "ucb1-tuned": Ucb1(),
    }


class BanditScenario(BaseScenario):
    VIEWS: ClassVar = ("pulls", "race", "allocation", "demand", "study")
    EDITABLE: ClassVar = ("strategies", "demand")

    study: Literal["bandit"]
    runs: Annotated[int, whole(1, MAX_RUNS)] = 1_000
    steps: Annotated[int, whole(1, MAX_STEPS)] = 10_000
    prices: Annotated[list[Money], entries(1, MAX_PRICES)]
    unit_cost: Money = 0.0
    demand: Annotated[Curve | Logit | DemandTable, Field(discriminator="curve")]
    strategies: Annotated[dict[str, Strategy], named, entries(1, MAX_STRATEGIES)] = Field(
        default_factory=_published_strategies
    )

    @property
    def total_steps(self) -> int:
        return self.steps

    @property
    def contenders(self) -> list[str]:
        return list(self.strategies)

    @property
    def chances(self) -> list[float]:
        """The true chance of a sale at each listed price."""
        if isinstance(self.demand, DemandTable):
            return self.demand.probabilities
        return [self.demand.chance(price) for price in self.prices]

    def fixtures(self) -> dict[str, object]:
        return {"the list of strategies": self.contenders}

    def knows_fact(self, name: str) -> bool:
        owner, _, fact = name.rpartition(".")
        return name in MARKET_FACTS or (owner in self.strategies and fact in STRATEGY_FACTS)

    def fact_help(self) -> str:
        return f"Use {', '.join(MARKET_FACTS)}, or STRATEGY. and {', '.join(STRATEGY_FACTS)}."

    def check(self) -> None:
        if len(set(self.prices)) < len(self.prices):
            raise NotAllowed("must not list a price twice.", "prices")
        if max(self.prices) <= self.unit_cost:
            rule = f"must be below the highest price, {max(self.prices):g}, or no sale can pay."
            raise NotAllowed(rule, "unit_cost")
        if isinstance(self.demand, DemandTable):
            require_one_each(self.chances, len(self.prices), "price", "demand", "probabilities")
        for price, chance in zip(self.prices, self.chances, strict=True):
            if chance > 1:
                rule = f"makes the chance of a sale {chance:.4g} at price {price:g}"
                raise NotAllowed(f"{rule}; it must be at most 1.", "demand", "a")
        for name, strategy in self.strategies.items():
            if isinstance(strategy, Fixed) and strategy.price not in self.prices:
                listed = ", ".join(f"{price:g}" for price in self.prices)
                raise NotAllowed(f"must be a listed price: {listed}.", "strategies", name, "price")
        kept = self.runs * len(self.strategies) * len(self.prices)
        require_at_most(kept, MAX_STUDY_NUMBERS, "runs × strategies × prices", "runs")
