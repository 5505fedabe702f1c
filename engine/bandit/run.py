"""One run of a bandit scenario, and the ways to read it at any step."""

import math
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats
from engine.bandit.batch import Batch
from engine.bandit.decision import (
    EXTRA_ARMS,
    Counts,
    Decision,
    Reason,
    Reasoning,
    Scores,
)
from engine.bandit.market import Market
from engine.bandit.optimum import Pace, best_pace
from engine.bandit.person import Person
from engine.bandit.scenario import BanditScenario
from engine.bandit.strategy import Strategy
from engine.bandit.trace import plain_rows, trace_layout
from engine.config.schema import YOU
from engine.experiment.run import Run, Simulator, advance_all
from engine.experiment.statistics import ratio
from engine.formatting import count, plain
from engine.storage.trace import Column, Columns, Keyframes


class Pull(NamedTuple):
    arm: int  # beyond the listed prices for no offer, or for an unlisted price
    reason: Reason
    segment: int
    bought: bool
    scores: Floats
    price: float | None  # None if nothing was offered


class Standing(NamedTuple):
    revenue: float
    regret: float
    expected_regret: float


class BanditRun(Run[BanditScenario]):
    CHOICE = "arm"

    def layout(self, name: str) -> dict[str, Column]:
        return trace_layout(self.forms(name), reasons=True)

    @cached_property
    def markets(self) -> list[Market]:
        """The truth in each phase between edits."""
        markets = [Market(self.scenario.of_run(self.number))]
        for edit, scenario in zip(self.edits, self.phases[1:], strict=True):
            same = edit.setting.startswith(("strategies", "batch", "delay"))
            markets.append(markets[-1] if same else Market(scenario.of_run(self.number)))
        return markets

    @cached_property
    def pace(self) -> Pace:
        """The optimum's, if stock is limited."""
        if len(set(self.markets)) == 1:
            return self.markets[0].pace
        return best_pace([(rows, market.optimum) for rows, market in self._eras()])

    def stock_left(self, name: str, step: int) -> float:
        """Units, after `step`; infinite if there is no limit."""
        return self._unsold(name, step, step)

    def bid_price(self, name: str, step: int) -> float:
        """What one of its units is worth to the optimum, as the customer of `step` comes."""
        market, sold = self.market_at(step), self._sold(name, step - 1)
        if not market.stock:
            return 0.0
        return float(market.optimum.bids(range(step - 1, step), sold, sold)[0, 0])

    def market_at(self, step: int) -> Market:
        return self.markets[self.phase(step)]

    def strategy_at(self, name: str, step: int) -> Strategy:
        return _strategy(self.scenario_at(step), name)

    def forms(self, name: str) -> list[tuple[BanditScenario, Strategy]]:
        """A strategy at first, and after each edit."""
        return [(phase, _strategy(phase, name)) for phase in self.phases]

    def benchmark(self, steps: Array) -> Floats:
        """What the best offers would have earned by each of these steps."""
        if self.scenario.stock:
            return np.asarray(self.pace.revenue[np.asarray(steps, np.int64)])
        total = np.zeros(np.shape(steps))
        for rows, market in self._eras():
            total += market.benchmark(np.clip(steps, rows.start, rows.stop))
            total -= market.benchmark(np.array(rows.start))
        return total

    def pull(self, name: str, step: int) -> Pull:
        track, row = self.tracks[name], step - 1
        arm, reason, segment, bought = (
            int(track[column][row]) for column in ("arm", "reason", "segment", "bought")
        )
        scores = track["scores"][row].astype(float)
        price = self.scenario.offers_of(self.strategy_at(name, step))[arm]
        return Pull(arm, Reason(reason), segment, bool(bought), scores, price)

    def prices_offered(self, name: str, rows: range) -> Floats:
        """NaN where there was no offer."""
        tables = np.array([phase.offers_of(form) for phase, form in self.forms(name)], float)
        phases = np.searchsorted([edit.step for edit in self.edits], rows, side="right")
        prices: Floats = tables[phases, self.tracks[name]["arm"][rows.start : rows.stop]]
        return prices

    def offers(self, name: str, step: int) -> Floats:
        """[segment, arm]: how often each price has been offered to each segment."""
        offers: Floats = self._counts[name].at(step)[0, :, :-EXTRA_ARMS]
        return offers

    def counts(self, name: str, step: int, segment: int | None = None) -> Counts:
        """All that has happened by `step`, in one segment or in all."""
        counts = self._counts[name].at(step)[..., :-EXTRA_ARMS]
        return self._with_means(*(counts.sum(axis=1) if segment is None else counts[:, segment]))

    def known(self, name: str, step: int) -> Counts:
        """What a strategy knew when it chose: less than all, if it forgets or must wait."""
        recalled = self.tracks[name]["recalled"][step - 1].astype(float)
        if step and recalled.size:
            return self._with_means(*recalled)
        return self.counts(name, max(step - 1, 0), self.segment_in_mind(name, step))

    def segment_in_mind(self, name: str, step: int) -> int | None:
        """The customer's segment, if the strategy tells segments apart."""
        apart = self.scenario.segments and (name == YOU or self.strategy_at(name, step).per_segment)
        return self.pull(name, step).segment if apart and step else None

    def belief(self, name: str, step: int) -> Floats | None:
        """[low or centre or high, arm]: the chances of a sale, if the strategy logs a belief."""
        log = self.strategy_at(name, step).LOG
        return self._logged(name, step) if step and log and log.column == "belief" else None

    def reasoning(self, name: str, step: int) -> Reasoning:
        """Why a strategy picked its price at `step` (from 1), from the numbers that it had then."""
        pull, market = self.pull(name, step), self.market_at(step)
        if pull.reason == Reason.SOLD_OUT:
            blank = Scores(np.full(len(market.prices), math.nan))
            return Reasoning(pull.arm, pull.reason, blank, "Sold out: nothing is left to offer.")
        had = (market.prices, market.margins, self.known(name, step), self._logged(name, step))
        left = self._unsold(name, step - 1, step), self.scenario.steps - step + 1
        decision = Decision(pull.arm, pull.reason, pull.scores, *had, *left)
        strategy = self.strategy_at(name, step)
        sentence = strategy.sentence(
            decision, "nothing" if pull.price is None else plain(pull.price)
        )
        return Reasoning(pull.arm, pull.reason, strategy.picture(decision), sentence)

    def explain(self, name: str, step: int) -> str:
        """The reason for the price at `step`, and what came of it."""
        pull, why = self.pull(name, step), self.reasoning(name, step).sentence
        if pull.price is None:
            return why
        delay = self.scenario_at(step).delay
        earned = plain(pull.price - self.scenario.unit_cost, signed=True)
        outcome = f"The customer bought: {earned}." if pull.bought else "The customer left."
        late = f" The news is {count(delay, 'customer')} away." if delay else ""
        return f"{why} {outcome}{late}"

    def standing(self, name: str, step: int) -> Standing:
        revenue, expected_regret = (
            float(self.tracks[name][column][step - 1]) if step else 0.0
            for column in ("revenue", "expected_regret")
        )
        return Standing(revenue, float(self.benchmark(np.array(step))) - revenue, expected_regret)

    def arrays(self, name: str) -> Columns:
        track, scenario = self.tracks[name], self.scenario
        prices, bought = self.prices_offered(name, range(self.steps)), track["bought"].astype(bool)
        rewards = np.where(bought, prices - scenario.unit_cost, 0.0)
        kept = {key: track[key] for key in ("expected_regret", "scores")}
        return {"price": prices, "bought": bought, "reward": rewards, **kept}

    def rows(self, steps: range) -> Iterator[dict[str, object]]:
        prices = {name: self.prices_offered(name, steps).tolist() for name in self.names}
        sold = {name: self._sold(name, steps.start) for name in self.names}
        segments = list(self.scenario.segments)
        reasons = [reason.name.lower().replace("_", "-") for reason in Reason]
        benchmark = self.benchmark(np.arange(steps.start, steps.stop) + 1).tolist()
        window = {name: plain_rows(track, steps) for name, track in self.tracks.items()}
        for row, step in enumerate(steps):
            for name, records in window.items():
                reason, segment, bought, revenue, expected_regret, scores = records[row]
                price, stock = (
                    prices[name][row],
                    self.scenario.stock and self.scenario_at(step + 1).stock,
                )
                sold[name] += bought
                yield {
                    "step": step + 1,
                    "strategy": name,
                    **({"segment": segments[segment]} if segments else {}),
                    "price": None if math.isnan(price) else price,
                    "bought": bool(bought),
                    "reward": price - self.scenario.unit_cost if bought else 0.0,
                    **({"stock": max(stock - sold[name], 0)} if stock else {}),
                    "revenue": revenue,
                    "regret": benchmark[row] - revenue,
                    "expected_regret": expected_regret,
                    "reason": reasons[reason],
                    "scores": scores,
                }

    def _eras(self) -> Iterator[tuple[range, Market]]:
        """The rows of each phase, and its truth."""
        last = self.scenario.steps
        edges = [0, *(min(edit.step, last) for edit in self.edits), last]
        return zip(map(range, edges, edges[1:]), self.markets, strict=True)

    def _sold(self, name: str, step: int) -> int:
        return int(self._counts[name].at(step)[1].sum())

    def _unsold(self, name: str, after: int, step: int) -> float:
        """What the sales up to step `after` leave of the stock that holds at `step`."""
        stock = self.scenario_at(step).stock
        return max(stock - self._sold(name, after), 0) if stock else math.inf

    def _logged(self, name: str, step: int) -> Floats:
        log = self.strategy_at(name, step).LOG
        return self.tracks[name][log.column][step - 1].astype(float) if log else np.empty((0, 0))

    def _with_means(self, pulls: Floats, sales: Floats) -> Counts:
        return Counts(pulls, sales, ratio(self.markets[0].margins * sales, pulls))

    @cached_property
    def _counts(self) -> dict[str, Keyframes]:
        empty = np.zeros((2, len(self.scenario.crowds), len(self.scenario.prices) + EXTRA_ARMS))
        return {name: Keyframes(empty, partial(_count, t)) for name, t in self.tracks.items()}

    def _outcomes(self, name: str, steps: int) -> Array:
        return np.stack([self.tracks[name][column][:steps] for column in ("arm", "bought")])

    def _start(self) -> Simulator:
        return _BanditSimulator(self)


def _strategy(scenario: BanditScenario, name: str, choice: int = 0) -> Strategy:
    return Person(arm=choice, batch=1) if name == YOU else scenario.strategies[name]


def _count(track: Columns, counts: Floats, rows: slice) -> None:
    _, segments, arms = counts.shape
    cells = track["segment"][rows].astype(int) * arms + track["arm"][rows]
    for totals, weights in zip(counts, (None, track["bought"][rows]), strict=True):
        totals += np.bincount(cells, weights, segments * arms).reshape(segments, arms)


class _BanditSimulator:
    def __init__(self, run: BanditRun) -> None:
        self._phases, self._markets = run.phases, run.markets
        self._batches = {
            name: Batch(
                run.forms(name),
                range(run.number, run.number + 1),
                {column: values[..., np.newaxis] for column, values in track.items()},
            )
            for name, track in run.tracks.items()
        }

    def advance(self, phase: int, steps: range, choice: int | None) -> None:
        scenario, market = self._phases[phase], self._markets[phase]
        parts = (
            partial(batch.advance, scenario, market, _strategy(scenario, name, choice or 0))
            for name, batch in self._batches.items()
        )
        advance_all(parts, steps)
