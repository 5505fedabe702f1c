"""The many-run bandit study."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from engine.arrays import Array
from engine.bandit.market import REACTIVITY_HITS, Market
from engine.bandit.run import trace_layout
from engine.bandit.scenario import BanditScenario
from engine.bandit.summary import BanditSummary, StrategyResult
from engine.experiment.study import Study, curve_positions, curve_spacing, stretches

# Enough runs to fill the vector lanes, and few enough to stay in a fast cache.
BATCH_SIZE = 512
PULLS_PER_BATCH = 5_000_000
QUICK_KINDS = ("greedy", "epsilon-greedy", "ucb1", "explore-then-commit", "fixed")
CACHED_SCORES = 4_096
MOST_REMEMBERED = 4_000_000

Results = dict[tuple[str, ...], Array]


class BanditStudy(Study[BanditScenario, Results, BanditSummary]):
    def __init__(self, scenario: BanditScenario, batch_size: int | None = None) -> None:
        window = max(1, *(strategy.forgetting[0] for strategy in scenario.strategies.values()))
        fitting = max(16, CACHED_SCORES // len(scenario.prices) // 16 * 16)
        # Two batches at least, for two cores; and smaller for long runs, so that results fill in.
        timely = min(-(-scenario.runs // 2), max(128, PULLS_PER_BATCH // scenario.steps))
        largest = min(BATCH_SIZE, fitting, timely, MOST_REMEMBERED // window)
        super().__init__(scenario, batch_size or largest)
        self._curve_steps = curve_positions(scenario.steps)

    @cached_property
    def _market(self) -> Market:
        return Market(self.scenario)

    def _jobs(self, runs: range) -> Iterator[Callable[[], Results]]:
        """The slower strategies first, so that the cores finish together."""
        strategies = self.scenario.strategies
        names = sorted(strategies, key=lambda name: strategies[name].kind in QUICK_KINDS)
        return (partial(self._simulate, self._market, name, runs) for name in names)

    def _simulate(self, market: Market, name: str, runs: range) -> Results:
        from engine.bandit.batch import Batch

        scenario, strategy = self.scenario, self.scenario.strategies[name]
        log = {
            key: np.zeros((len(self._curve_steps), *column.shape, len(runs)), column.dtype)
            for key, column in trace_layout(scenario, scores=False).items()
        }
        batch = Batch([(scenario, strategy)], runs, log, curve_spacing(scenario.steps))
        for steps in stretches(range(scenario.steps)):
            batch.advance(scenario, market, strategy, steps)
            self._report(len(steps) * len(runs))
        tally = batch.tally
        regret_curves = market.benchmark(self._curve_steps)[:, np.newaxis] - log["revenue"]
        return {
            (name, "regret"): regret_curves[-1].copy(),
            (name, "expected_regret"): tally.expected_regret,
            (name, "reactivity"): tally.reactivity.astype(float),
            (name, "reacted"): tally.hits >= REACTIVITY_HITS,
            (name, "allocation"): tally.offers.sum(axis=0).T / scenario.steps,
            (name, "favourites"): tally.offers.argmax(axis=1).T.astype(np.uint16),
            ("curve", name, "regret"): regret_curves.sum(axis=1)[np.newaxis],
            ("curve", name, "expected"): log["expected_regret"].sum(axis=1)[np.newaxis],
        }

    def _summarise(self, parts: list[Results], runs: int) -> BanditSummary:
        keys = {key for part in parts for key in part}
        results = {k: np.concatenate([part[k] for part in parts if k in part]) for k in keys}
        strategies = {
            name: StrategyResult(
                regret=results[name, "regret"],
                expected_regret=results[name, "expected_regret"],
                reactivity=results[name, "reactivity"],
                reacted=results[name, "reacted"],
                allocation=results[name, "allocation"],
                favourites=results[name, "favourites"],
                regret_curve=results["curve", name, "regret"].sum(axis=0) / runs,
                expected_regret_curve=results["curve", name, "expected"].sum(axis=0) / runs,
            )
            for name in self.scenario.strategies
        }
        return BanditSummary(self.scenario, self._market, runs, self._curve_steps, strategies)
