"""One run of a bandit scenario, and the ways to read it at any step."""

import math
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats
from engine.bandit.market import Market
from engine.bandit.reasons import Reason
from engine.bandit.scenario import BanditScenario, Fixed
from engine.run import Mark, Run, Simulator
from engine.schema import YOU
from engine.stats import ratio
from engine.trace import Column, Columns, Keyframes


def trace_layout(arms: int) -> dict[str, Column]:
    return {
        "arm": Column("<u2", low=0, high=arms - 1),
        "reason": Column("u1", low=0, high=max(Reason)),
        "bought": Column("u1", low=0, high=1),
        "scores": Column("<f4", (arms,), low=-math.inf, high=math.inf),
        "revenue": Column("<f8"),
        "expected_regret": Column("<f8", low=0),
    }


class Pull(NamedTuple):
    arm: int
    reason: Reason
    bought: bool
    scores: Floats


class Standing(NamedTuple):
    """Where a strategy stands after some step; the arrays have an entry for each price."""

    pulls: Floats
    sales: Floats
    means: Floats
    revenue: float
    regret: float
    expected_regret: float

    @property
    def shares(self) -> Floats:
        return self.pulls / max(1.0, self.pulls.sum())


class BanditRun(Run[BanditScenario]):
    CHOICE = "arm"

    def layout(self, name: str) -> dict[str, Column]:
        return trace_layout(len(self.scenario.prices))

    @cached_property
    def markets(self) -> list[Market]:
        """The truth in each phase between edits."""
        return [Market.of(scenario) for scenario in self.phases]

    def market_at(self, step: int) -> Market:
        return self.markets[self.phase(step)]

    def benchmark(self, steps: Array) -> Floats:
        """What the best price would have earned by each of these steps."""
        edges = [0, *(edit.step for edit in self.edits), self.scenario.steps]
        total = np.zeros(np.shape(steps))
        for market, start, stop in zip(self.markets, edges, edges[1:], strict=False):
            total += market.best_reward * (np.clip(steps, start, stop) - start)
        return total

    def pull(self, name: str, step: int) -> Pull:
        track, row = self.tracks[name], step - 1
        reason, scores = Reason(track["reason"][row]), track["scores"][row].astype(float)
        return Pull(int(track["arm"][row]), reason, bool(track["bought"][row]), scores)

    def pulls(self, name: str, step: int) -> Floats:
        pulls: Floats = self._counts[name].at(step)[0]
        return pulls

    def standing(self, name: str, step: int) -> Standing:
        pulls, sales = self._counts[name].at(step)
        revenue, expected_regret = (
            float(self.tracks[name][column][step - 1]) if step else 0.0
            for column in ("revenue", "expected_regret")
        )
        means = ratio(self.markets[0].margins * sales, pulls)
        regret = float(self.benchmark(np.array(step))) - revenue
        return Standing(pulls, sales, means, revenue, regret, expected_regret)

    def moments(self, name: str) -> list[Mark]:
        from engine.bandit.story import moments

        return moments(self, name)

    def fact(self, name: str, step: int) -> str:
        from engine.bandit.story import fact

        return fact(self, name, step)

    def rows(self, steps: range) -> Iterator[dict[str, object]]:
        prices, margins = self.scenario.prices, self.markets[0].margins.tolist()
        reasons = [reason.name.lower().replace("_", "-") for reason in Reason]
        benchmark = self.benchmark(np.arange(steps.start, steps.stop) + 1).tolist()
        window = {
            name: list(
                zip(*(c[steps.start : steps.stop].tolist() for c in t.values()), strict=True)
            )
            for name, t in self.tracks.items()
        }
        for row, step in enumerate(steps):
            for name, records in window.items():
                arm, reason, bought, scores, revenue, expected_regret = records[row]
                unscored = reason in (Reason.FIXED, Reason.NO_SALE_YET)
                yield {
                    "step": step + 1,
                    "strategy": name,
                    "price": prices[arm],
                    "bought": bool(bought),
                    "reward": margins[arm] if bought else 0.0,
                    "revenue": revenue,
                    "regret": benchmark[row] - revenue,
                    "expected_regret": expected_regret,
                    "reason": reasons[reason],
                    "scores": [
                        None if unscored or math.isinf(score) else float(f"{score:.7g}")
                        for score in scores
                    ],
                }

    @cached_property
    def _counts(self) -> dict[str, Keyframes]:
        empty = np.zeros((2, len(self.scenario.prices)))
        return {name: Keyframes(empty, partial(_count, t)) for name, t in self.tracks.items()}

    def _outcomes(self, name: str, steps: int) -> Array:
        return np.stack([self.tracks[name][column][:steps] for column in ("arm", "bought")])

    def _start(self) -> Simulator:
        return _BanditSimulator(self)


def _count(track: Columns, counts: Floats, rows: slice) -> None:
    arms = track["arm"][rows]
    counts[0] += np.bincount(arms, minlength=counts.shape[1])
    counts[1] += np.bincount(arms, track["bought"][rows], minlength=counts.shape[1])


class _BanditSimulator:
    def __init__(self, run: BanditRun) -> None:
        from engine.bandit.loop import Batch  # late: replaying a recording needs no compiler

        self._phases, self._markets = run.phases, run.markets
        only_this_run = range(run.number, run.number + 1)
        self._batches = {
            name: Batch(
                run.scenario.seed,
                only_this_run,
                run.markets[0].margins,
                {column: values[..., np.newaxis] for column, values in track.items()},
            )
            for name, track in run.tracks.items()
        }

    def advance(self, phase: int, steps: range, choice: int | None) -> None:
        scenario = self._phases[phase]
        strategies = scenario.strategies
        if choice is not None:
            strategies = strategies | {YOU: Fixed(price=scenario.prices[choice])}
        for name, batch in self._batches.items():
            batch.advance(self._markets[phase], strategies[name], steps)
