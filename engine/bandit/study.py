"""The many-run bandit study."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from engine.bandit.batch import Batch
from engine.bandit.decision import EXTRA_ARMS, NOTHING
from engine.bandit.market import REACTIVITY_HITS, Market
from engine.bandit.scenario import BanditScenario
from engine.bandit.strategies.plugin import Plugin
from engine.bandit.summary import BanditSummary, StrategyResult
from engine.bandit.trace import trace_layout
from engine.config.uncertainty import by_market
from engine.experiment.study import Study, curve_positions, curve_spacing, stretches

# Enough runs to fill the vector lanes, and few enough to stay in a fast cache.
BATCH_SIZE = 256
RUNS_OF_A_MARKET = 16
PULLS_PER_BATCH = 5_000_000
PULLS_WORTH_A_PROCESS = 20_000
CACHED_SCORES = 4_096
MOST_REMEMBERED = 4_000_000


class Part(NamedTuple):
    """One strategy's results in one batch of runs."""

    name: str
    runs: range
    result: StrategyResult


class BanditStudy(Study[BanditScenario, Part, BanditSummary]):
    def __init__(self, scenario: BanditScenario, batch_size: int | None = None) -> None:
        window = max(1, *(strategy.forgetting[0] for strategy in scenario.strategies.values()))
        fitting = max(16, CACHED_SCORES // len(scenario.prices) // 16 * 16)
        # Two batches at least, for two cores; and smaller for long runs, so that results fill in.
        timely = min(-(-scenario.runs // 2), max(128, PULLS_PER_BATCH // scenario.steps))
        remembered = min(window + scenario.delay, scenario.steps)
        largest = min(BATCH_SIZE, fitting, timely, MOST_REMEMBERED // remembered)
        if markets := scenario.possible_markets:  # runs go together only if they share a market
            largest = markets * min(largest, RUNS_OF_A_MARKET)
        super().__init__(scenario, batch_size or largest)
        self._possible = cache(lambda market: Market(scenario.of_run(market)))
        self._curve_steps = curve_positions(scenario.steps)

    @cached_property
    def _market(self) -> Market:
        market = Market(self.scenario)
        market.benchmark(self._curve_steps)  # any optimum is solved once, not on each core
        return market

    def _is_bound_by_python(self) -> bool:
        scenario = self.scenario
        plugins = sum(isinstance(strategy, Plugin) for strategy in scenario.strategies.values())
        return plugins * scenario.runs * scenario.steps >= PULLS_WORTH_A_PROCESS

    def _jobs(self, runs: range) -> Iterator[Callable[[], Part]]:
        """The slower strategies first, so that the cores finish together."""
        strategies = self.scenario.strategies
        names = sorted(strategies, key=lambda name: strategies[name].QUICK)
        for name in names:
            for alike in by_market(runs, self.scenario.possible_markets):
                number = self.scenario.market_of(alike[0])
                market = self._market if number is None else self._possible(number)
                yield partial(self._simulate, market, name, alike)

    def _simulate(self, market: Market, name: str, runs: range) -> Part:
        scenario, strategy = self.scenario, self.scenario.strategies[name]
        log = {
            key: np.zeros((len(self._curve_steps), *column.shape, len(runs)), column.dtype)
            for key, column in trace_layout([(scenario, strategy)], reasons=False).items()
        }
        batch = Batch([(scenario, strategy)], runs, log, curve_spacing(scenario.steps))
        for steps in stretches(range(scenario.steps)):
            batch.advance(scenario, market, strategy, steps)
            self._report(len(steps) * len(runs))
        tally, offers = batch.tally, batch.offers()
        regret_curves = market.benchmark(self._curve_steps)[:, np.newaxis] - log["revenue"]
        offers[:, len(scenario.prices) + NOTHING] = 0  # it is nobody's favourite price
        result = StrategyResult(
            sold=tally.sold,
            lasted=tally.lasted,
            regret=regret_curves[-1].copy(),
            revenue=log["revenue"][-1].copy(),
            expected_regret=tally.expected_regret,
            reactivity=tally.reactivity.astype(float),
            reacted=tally.hits >= REACTIVITY_HITS,
            allocation=offers.sum(axis=0)[:-EXTRA_ARMS].T / scenario.steps,
            favourites=offers.argmax(axis=1).T.astype(np.uint16),
            regret_curve=regret_curves.mean(axis=1),
            expected_regret_curve=log["expected_regret"].mean(axis=1),
        )
        return Part(name, runs, result)

    def _summarise(self, parts: list[Part], runs: int) -> BanditSummary:
        strategies = {
            name: StrategyResult.joined({p.runs: p.result for p in parts if p.name == name})
            for name in self.scenario.strategies
        }
        return BanditSummary(self.scenario, self._market, runs, self._curve_steps, strategies)
