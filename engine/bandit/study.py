"""The many-run bandit study."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.arrays import Array, Floats
from engine.bandit.market import REACTIVITY_HITS, Market
from engine.bandit.run import trace_layout
from engine.bandit.scenario import BanditScenario
from engine.stats import Interval, Stats
from engine.study import Job, Results, Study, curve_positions, curve_spacing, notable_runs

# Enough runs to fill the vector lanes, and few enough to stay in the fastest cache.
BATCH_SIZE = 128
# Scores worked out between two looks at whether the study was cancelled.
SCORES_PER_CALL = 4_000_000


@dataclass(frozen=True)
class StrategyResult:
    """A strategy's results, with an entry for each run."""

    regret: Floats
    expected_regret: Floats
    reactivity: Floats
    reacted: Array
    allocation: Floats  # [run, price]
    mean_regret_curve: Floats
    mean_expected_regret_curve: Floats


@dataclass(frozen=True)
class BanditSummary:
    scenario: BanditScenario
    market: Market
    runs: int
    curve_steps: Array
    strategies: dict[str, StrategyResult]

    def ranking(self) -> list[str]:
        """Names, from the least mean expected regret to the most."""
        return sorted(self.strategies, key=lambda n: self.strategies[n].expected_regret.mean())

    def lead(self, leader: str, other: str) -> Interval:
        """How much less expected regret `leader` has, paired by run."""
        results = self.strategies
        return Interval.of(results[other].expected_regret - results[leader].expected_regret)

    def notable_runs(self, name: str, evaluator: str = "") -> dict[str, int]:
        return notable_runs(self.strategies[name].expected_regret)

    def as_data(self) -> dict[str, object]:
        scenario = self.scenario
        return {
            **scenario.model_dump(include={"format", "study", "seed", "steps"}),
            "runs": self.runs,
            "prices": scenario.prices,
            "optimum": {"price": self.market.best_price, "reward": self.market.best_reward},
            "strategies": {
                name: {
                    "regret": Stats.of(result.regret),
                    "expected_regret": Stats.of(result.expected_regret),
                    "reactivity": Stats.of(result.reactivity),
                    "never_reacted": 1 - result.reacted.mean(),
                    "allocation": result.allocation.mean(axis=0),
                    "allocation_stats": [Stats.of(shares) for shares in result.allocation.T],
                }
                for name, result in self.strategies.items()
            },
        }

    def rows(self) -> Iterator[dict[str, object]]:
        for name, result in self.strategies.items():
            samples: list[tuple[str, float | None, Array]] = [
                ("regret", None, result.regret),
                ("expected_regret", None, result.expected_regret),
                ("reactivity", None, result.reactivity),
                ("never_reacted", None, 1.0 - result.reacted),
            ]
            for price, shares in zip(self.scenario.prices, result.allocation.T, strict=True):
                samples.append(("allocation", price, shares))
            for metric, at_price, sample in samples:
                row = {"strategy": name, "metric": metric, "price": at_price}
                yield row | Stats.of(sample)._asdict()


class BanditStudy(Study[BanditScenario, BanditSummary]):
    def __init__(self, scenario: BanditScenario, batch_size: int = BATCH_SIZE) -> None:
        super().__init__(scenario, batch_size)
        self._market = Market.of(scenario)
        self._curve_steps = curve_positions(scenario.steps)

    def _jobs(self, runs: range) -> Iterator[Job]:
        return (partial(self._simulate, name, runs) for name in self.scenario.strategies)

    def _simulate(self, name: str, runs: range) -> Results:
        from engine.bandit.loop import Batch

        scenario, market = self.scenario, self._market
        log = {
            key: np.zeros((len(self._curve_steps), *column.shape, len(runs)), column.dtype)
            for key, column in trace_layout(len(market.prices)).items()
        }
        batch = Batch(scenario.seed, runs, market.margins, log, curve_spacing(scenario.steps))
        stretch = max(1, SCORES_PER_CALL // batch.known.pulls.size)
        for start in range(0, scenario.steps, stretch):
            steps = range(start, min(start + stretch, scenario.steps))
            batch.advance(market, scenario.strategies[name], steps)
            self._report(len(steps) * len(runs))
        tally = batch.tally
        regret_curves = market.best_reward * self._curve_steps[:, np.newaxis] - log["revenue"]
        return {
            (name, "regret"): market.best_reward * scenario.steps - tally.revenue,
            (name, "expected_regret"): tally.expected_regret,
            (name, "reactivity"): tally.reactivity.astype(float),
            (name, "reacted"): tally.hits >= REACTIVITY_HITS,
            (name, "allocation"): batch.known.pulls.T / scenario.steps,
            (name, "regret_curve"): regret_curves.sum(axis=1)[np.newaxis],
            (name, "expected_curve"): log["expected_regret"].sum(axis=1)[np.newaxis],
        }

    def _summarise(self, results: Results, runs: int) -> BanditSummary:
        strategies = {
            name: StrategyResult(
                regret=results[name, "regret"],
                expected_regret=results[name, "expected_regret"],
                reactivity=results[name, "reactivity"],
                reacted=results[name, "reacted"],
                allocation=results[name, "allocation"],
                mean_regret_curve=results[name, "regret_curve"].sum(axis=0) / runs,
                mean_expected_regret_curve=results[name, "expected_curve"].sum(axis=0) / runs,
            )
            for name in self.scenario.strategies
        }
        return BanditSummary(self.scenario, self._market, runs, self._curve_steps, strategies)
