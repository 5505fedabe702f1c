"""The result of a bandit study."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Array, Floats
from engine.bandit.market import Market
from engine.bandit.scenario import BanditScenario
from engine.bandit.strategy import Forgetful, Strategy
from engine.experiment.statistics import Interval
from engine.experiment.study import Summary, notable_runs

FEEDBACK_KEYS = Forgetful.model_fields.keys() - {"kind"}


@dataclass(frozen=True)
class StrategyResult:
    """A strategy's results. The curves are means; the rest have an entry for each run."""

    revenue: Floats
    sold: Array  # units, if stock is limited
    lasted: Array  # the same: customers who found some left
    regret: Floats
    expected_regret: Floats
    reactivity: Floats
    reacted: Array
    allocation: Floats  # [run, price]
    favourites: Array  # [run, segment]: the arm offered most
    regret_curve: Floats
    expected_regret_curve: Floats

    @classmethod
    def joined(cls, parts: Mapping[range, Self]) -> Self:
        """The results of several batches of runs, as one, in the order of the runs."""
        sizes, order = [*map(len, parts)], np.argsort(np.concatenate([*parts]))

        def join(figure: str) -> Array:
            pieces = [getattr(part, figure) for part in parts.values()]
            is_mean = figure.endswith("_curve")
            return np.average(pieces, 0, sizes) if is_mean else np.concatenate(pieces)[order]

        return cls(*(join(figure.name) for figure in fields(cls)))

    def learned_arm(self, segment: int) -> tuple[int, float]:
        """The most usual favourite for a segment, and the share of runs that have it."""
        runs = np.bincount(self.favourites[:, segment])
        return int(runs.argmax()), float(runs.max() / runs.sum())


class Twins(NamedTuple):
    """One strategy with and without forgetting, batches, a history or learning by segment."""

    variant: str
    plain: str
    saving: Interval  # in expected regret, by the variant
    pays_from: int | None  # the step from which its mean expected regret stays the lower


@dataclass(frozen=True)
class BanditSummary(Summary[BanditScenario]):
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
        return self.interval(results[other].expected_regret - results[leader].expected_regret)

    def twins(self) -> Iterator[Twins]:
        strategies = self.scenario.strategies
        plain = {_core(s): name for name, s in strategies.items() if self._is_plain(s)}
        for name, strategy in strategies.items():
            if not self._is_plain(strategy) and (twin := plain.get(_core(strategy))):
                own, other = (self.strategies[n].expected_regret_curve for n in (name, twin))
                behind = np.flatnonzero(own >= other)
                ahead = self.curve_steps[behind[-1] + 1 if len(behind) else 0 :]
                yield Twins(
                    name, twin, self.lead(name, twin), int(ahead[0]) if len(ahead) else None
                )

    def arrays(self, name: str) -> dict[str, Array]:
        figures = ["revenue", "regret", "expected_regret", "reactivity", "allocation"]
        return {f: getattr(self.strategies[name], f) for f in (*figures, *self._of_stock)}

    def notable_runs(self, name: str, evaluator: str = "") -> dict[str, int]:
        return notable_runs(self.strategies[name].expected_regret)

    @property
    def optimum(self) -> tuple[float | None, float]:
        """The best price, if one is best throughout, and the benchmark's reward a customer."""
        prices = {crowd.best_price for regime in self.market.crowds for crowd in regime}
        reward = self.best_revenue / self.scenario.steps
        return prices.pop() if len(prices) == 1 and not self.scenario.stock else None, reward

    @property
    def best_revenue(self) -> float:
        """The benchmark for a whole run."""
        return float(self.market.benchmark(np.array(self.scenario.steps)))

    def as_data(self) -> dict[str, object]:
        scenario, (price, reward) = self.scenario, self.optimum
        whole_run = {"revenue": self.best_revenue} if scenario.stock else {}
        return {
            **scenario.model_dump(
                include={"format", "study", "seed", "steps", "stock"}, exclude_none=True
            ),
            "runs": self.runs,
            "prices": scenario.prices,
            "optimum": {"price": price, "reward": reward} | whole_run,
            "strategies": {name: self._data_of(name) for name in self.strategies},
            "twins": list(self.twins()),
        }

    def rows(self) -> Iterator[dict[str, object]]:
        for name, result in self.strategies.items():
            samples: list[tuple[str, float | None, Array]] = [
                ("regret", None, result.regret),
                ("expected_regret", None, result.expected_regret),
                ("reactivity", None, result.reactivity),
                ("never_reacted", None, 1.0 - result.reacted),
            ]
            samples += [(figure, None, getattr(result, figure)) for figure in self._of_stock]
            for price, shares in zip(self.scenario.prices, result.allocation.T, strict=True):
                samples.append(("allocation", price, shares))
            for metric, at_price, sample in samples:
                row = {"strategy": name, "metric": metric, "price": at_price}
                yield row | self.stats(sample)._asdict()

    def run_rows(self) -> Iterator[dict[str, object]]:
        metrics = ("regret", "expected_regret", "reactivity", *self._of_stock)
        for name, result in self.strategies.items():
            columns = (getattr(result, metric).tolist() for metric in metrics)
            for run, figures in enumerate(zip(*columns, strict=True)):
                yield {"strategy": name, "run": run, **dict(zip(metrics, figures, strict=True))}

    def curve_rows(self) -> Iterator[dict[str, object]]:
        for name, result in self.strategies.items():
            curves = (self.curve_steps, result.regret_curve, result.expected_regret_curve)
            for step, regret, expected in zip(*(curve.tolist() for curve in curves), strict=True):
                yield {
                    "strategy": name,
                    "step": step,
                    "regret": regret,
                    "expected_regret": expected,
                }

    @property
    def _of_stock(self) -> tuple[str, ...]:
        return ("revenue", "sold", "lasted") if self.scenario.stock else ()

    def _data_of(self, name: str) -> dict[str, object]:
        result = self.strategies[name]
        prices = self.scenario.offers_of(self.scenario.strategies[name])
        learned = (result.learned_arm(index) for index in range(len(self.scenario.segments)))
        return {
            "revenue": self.stats(result.revenue),
            **{figure: self.stats(getattr(result, figure)) for figure in self._of_stock},
            "regret": self.stats(result.regret),
            "expected_regret": self.stats(result.expected_regret),
            "reactivity": self.stats(result.reactivity),
            "never_reacted": 1 - result.reacted.mean(),
            "allocation": result.allocation.mean(axis=0),
            "allocation_stats": [self.stats(shares) for shares in result.allocation.T],
            "segments": {
                segment: {"price": prices[arm], "share_of_runs": share}
                for segment, (arm, share) in zip(self.scenario.segments, learned, strict=True)
            },
        }

    def _is_plain(self, strategy: Strategy) -> bool:
        remembers = strategy.forgetting == (0, 1.0) and not strategy.per_segment
        usual_batch = self.scenario.batch_of(strategy) == self.scenario.batch
        return remembers and usual_batch and not strategy.informed


def _core(strategy: Strategy) -> str:
    return strategy.model_dump_json(exclude=FEEDBACK_KEYS)
