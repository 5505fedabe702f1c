"""What a bandit scenario file may say."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, SerializeAsAny

from engine.bandit.demand import (
    MAX_PRICES,
    Change,
    Demand,
    DemandTable,
    History,
    Money,
    Season,
    Segment,
    chances,
)
from engine.bandit.strategies.epsilon_greedy import EpsilonGreedy
from engine.bandit.strategies.greedy import Greedy
from engine.bandit.strategies.thompson import Thompson
from engine.bandit.strategies.ucb1 import Ucb1
from engine.bandit.strategy import STRATEGIES, BatchSize, Strategy
from engine.bandit.uncertainty import Uncertainty
from engine.config.schema import (
    MAX_RUNS,
    MAX_STEPS,
    MAX_STUDY_NUMBERS,
    BaseScenario,
    KeyPath,
    NotAllowed,
    entries,
    named,
    require_among,
    require_at_most,
    require_one_each,
    whole,
)
from engine.config.settings import about
from engine.formatting import count

MAX_STRATEGIES = 64
MAX_SEGMENTS = 100
MAX_CHANGES = 200
MAX_CURVES = 10_000
MAX_CHANCES = 2_000_000
MAX_DELAY = 1_000_000
# The optimum with stock has a state for each customer and unit, and weighs each offer in each.
MAX_STOCK_STATES = 2_500_000_000
MAX_STOCK_OFFERS = 25_000_000_000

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


AnyStrategy = Annotated[SerializeAsAny[Strategy], STRATEGIES.by_kind()]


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
    EDITABLE: ClassVar = (
        "strategies",
        "demand",
        "segments",
        "changes",
        "season",
        "batch",
        "delay",
        "stock",
    )
    KIND_KEYS: ClassVar = (
        "strategies.*.kind",
        "demand.curve",
        "segments.*.demand.curve",
        "changes.*.demand.curve",
    )
    ROSTERS: ClassVar = ("strategies",)

    study: Literal["bandit"]
    runs: Annotated[
        int,
        whole(1, MAX_RUNS),
        about("Runs in the study", "More runs make the study's intervals narrower."),
    ] = 1_000
    steps: Annotated[
        int, whole(1, MAX_STEPS), about("Horizon", "The number of customers in a run.")
    ] = 10_000
    prices: Annotated[
        list[Money], entries(1, MAX_PRICES), about("Prices", "Those that the shop may charge.")
    ]
    unit_cost: Annotated[Money, about("Unit cost", "A sale earns the price less this.")] = 0.0
    batch: Annotated[
        BatchSize, about("Batch", "Strategies learn only after every this many customers.")
    ] = 1
    delay: Annotated[
        int, whole(0, MAX_DELAY), about("Delay", "An outcome is known this many customers later.")
    ] = 0
    stock: Annotated[
        Annotated[int, whole(1, MAX_STEPS)] | None,
        about("Stock", "The units there are to sell in the whole run; else no limit."),
    ] = None
    history: History | None = None
    demand: Demand | None = None
    segments: Annotated[dict[str, Segment], named, entries(0, MAX_SEGMENTS)] = {}
    changes: Annotated[list[Change], entries(0, MAX_CHANGES)] = []
    season: Season | None = None
    strategies: Annotated[dict[str, AnyStrategy], named, entries(1, MAX_STRATEGIES)] = Field(
        default_factory=_published_strategies
    )
    uncertainty: Uncertainty | None = None

    @property
    def total_steps(self) -> int:
        return self.steps

    @property
    def contenders(self) -> list[str]:
        return list(self.strategies)

    @property
    def possible_markets(self) -> int:
        return len(self.uncertainty.markets) if self.uncertainty else 0

    def _in_market(self, market: int) -> Self:
        """Every demand takes the market's factors: the scenario's, a segment's or a change's."""

        def moved(demand: Demand | None) -> dict[str, object]:
            assert self.uncertainty
            return {"demand": demand and self.uncertainty.applied(market, demand, self.prices)}

        segments = {name: s.model_copy(update=moved(s.demand)) for name, s in self.segments.items()}
        changes = [change.model_copy(update=moved(change.demand)) for change in self.changes]
        rest = {"segments": segments, "changes": changes, "uncertainty": None}
        return self.model_copy(update=moved(self.demand) | rest)

    @property
    def crowds(self) -> dict[str, Segment]:
        """The segments; a market without any is one."""
        return {"all": Segment(demand=self.demand)} if self.demand else self.segments

    @property
    def cycle(self) -> Season:
        """The season; a market without one stays level."""
        return self.season or Season(period=1, swing=0)

    def eras(self) -> Iterator[tuple[int, list[Demand]]]:
        """Each segment's demand after step 0, and after each change."""
        demands = {name: segment.demand for name, segment in self.crowds.items()}
        yield 0, list(demands.values())
        for change in sorted(self.changes, key=lambda change: change.step):
            demands |= dict.fromkeys([change.segment] if change.segment else demands, change.demand)
            yield change.step, list(demands.values())

    def batch_of(self, strategy: Strategy) -> int:
        return strategy.batch or self.batch

    def sees_everything(self, strategy: Strategy) -> bool:
        """Whether it knows just this run's answers so far: none forgotten, held back or added."""
        at_once = self.batch_of(strategy) == 1 and not self.delay
        return at_once and strategy.forgetting == (0, 1.0) and not strategy.informed

    def heard_by(self, strategy: Strategy, step: int) -> int:
        """How many customers' answers have reached it when it chooses at `step`."""
        batch = self.batch_of(strategy)
        return max((step - 1) // batch * batch - self.delay, 0)

    def offers_of(self, strategy: Strategy) -> list[float | None]:
        """The price of each arm, the two after the listed ones included."""
        return [*self.prices, None, strategy.unlisted_price(self.prices)]

    def size_in_words(self) -> str:
        strategies = count(len(self.strategies), "strategy", "strategies")
        runs = f"{count(self.runs, 'run')} of {count(self.steps, 'customer')}"
        return f"{count(len(self.prices), 'price')}, {strategies}, {runs}"

    def fixtures(self) -> dict[str, object]:
        return {
            "the list of strategies": self.contenders,
            "the list of segments": list(self.crowds),
            "whether stock is limited": bool(self.stock),
            **{f"{name}'s use_history": s.informed for name, s in self.strategies.items()},
            **{f"{name}'s window": s.forgetting[0] for name, s in self.strategies.items()},
            **{f"{name}'s per_segment": s.per_segment for name, s in self.strategies.items()},
        }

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
        self._check_customers()
        if self.uncertainty:
            self.uncertainty.check(self.prices)
        for name, strategy in self.strategies.items():
            if strategy.informed:
                self._check_history(name)
            if (price := strategy.unlisted_price(self.prices)) is not None:
                self._check_unlisted(price, ("strategies", name, "price"))
        if self.stock:
            self._check_stock(self.stock)
        kept = self.runs * len(self.strategies) * max(len(self.prices), len(self.segments))
        require_at_most(kept, MAX_STUDY_NUMBERS, "runs × strategies × prices", "runs")

    def _check_stock(self, stock: int) -> None:
        states = self.steps * min(stock, self.steps) * max(self.possible_markets, 1)
        product = "steps × stock" + " × possible markets" * bool(self.possible_markets)
        require_at_most(states, MAX_STOCK_STATES, product, "stock")
        offers = states * len(self.prices) * len(self.crowds)
        require_at_most(offers, MAX_STOCK_OFFERS, f"{product} × prices × segments", "stock")

    def _check_history(self, name: str) -> None:
        if not self.history:
            rule = "needs a [history] in the scenario, with prices, offers and sales."
            raise NotAllowed(rule, "strategies", name, "use_history")
        for index, price in enumerate(self.history.prices):
            if price not in self.prices:
                rule = f"must be a listed price, for {name} to start from it."
                raise NotAllowed(rule, "history", "prices", index)

    def _check_unlisted(self, price: float, path: KeyPath) -> None:
        if self.uncertainty:
            self.uncertainty.require_known([price], *path)
        for _, demands in self.eras():
            for demand in demands:
                if isinstance(demand, DemandTable):
                    listed = ", ".join(f"{price:g}" for price in self.prices)
                    raise NotAllowed(
                        f"must be a listed price, as demand is a table: {listed}.", *path
                    )
                if (chance := demand.chance(price / max(self.cycle.levels))) > 1:
                    rule = f"makes the chance of a sale {chance:.4g}; it must be at most 1."
                    raise NotAllowed(rule, *path)

    def _check_customers(self) -> None:
        if not self.demand and not self.segments:
            raise NotAllowed("is missing.", "demand")
        if self.demand and self.segments:
            raise NotAllowed("cannot go with segments, which each have their own.", "demand")
        curves = (len(self.changes) + 1) * len(self.cycle.levels) * len(self.crowds)
        product = "changes × season stages × segments"
        require_at_most(curves, MAX_CURVES, product, "changes")
        require_at_most(curves * len(self.prices), MAX_CHANCES, f"{product} × prices", "changes")
        if self.demand:
            self._check_demand(self.demand, ("demand",))
        for name, segment in self.segments.items():
            self._check_demand(segment.demand, ("segments", name, "demand"))
        for index, change in enumerate(self.changes):
            self._check_demand(change.demand, ("changes", index, "demand"))
            if change.segment:
                require_among(change.segment, self.crowds, "changes", index, "segment")

    def _check_demand(self, demand: Demand, path: KeyPath) -> None:
        if isinstance(demand, DemandTable):
            require_one_each(
                demand.probabilities, len(self.prices), "price", *path, "probabilities"
            )
            return
        cheapest, high_season = min(self.prices), max(self.cycle.levels)
        [chance] = chances(demand, self.prices, [cheapest / high_season])
        if chance > 1:
            when = " in high season" if high_season > 1 else ""
            rule = f"makes the chance of a sale {chance:.4g} at price {cheapest:g}{when}"
            raise NotAllowed(f"{rule}; it must be at most 1.", *path, "a")
