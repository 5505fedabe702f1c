"""The one loop that serves customers, for a single run on screen or a batch in a study."""

import math
import warnings
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from engine.arrays import Array, Floats, Ints, Keys
from engine.bandit.market import REACTIVITY_AFTER, REACTIVITY_HITS, REACTIVITY_SHARE, Market
from engine.bandit.scenario import Strategy
from engine.bandit.strategies import Choose, Decision, Knowledge, compiled_form
from engine.compiled import inlined, kernel
from engine.streams import Purpose, stream_keys, uniform
from engine.trace import Columns

warnings.filterwarnings("ignore", "First-class function type feature is experimental")


class Truth(NamedTuple):
    chances: Floats  # [arm]
    shortfalls: Floats  # [arm]: expected reward lost against the best listed price
    benchmark: float
    customers: Keys  # [run]


class Tally(NamedTuple):
    """How each run is going."""

    bought: Floats
    revenue: Floats
    expected_regret: Floats
    hits: Ints  # steps so far that count toward reactivity
    reactivity: Ints  # steps taken until there were enough hits, or until now


class Log(NamedTuple):
    """Rows of [row, run]; scores are [row, arm, run]."""

    arm: Array
    reason: Array
    bought: Array
    scores: Array
    revenue: Floats
    expected_regret: Floats


@inlined
def serve(t: int, truth: Truth, arms: Ints, known: Knowledge, tally: Tally) -> None:
    """Show customer t of each run their price, and learn from what they do."""
    runs = len(arms)
    for run in range(runs):
        arm = np.uint64(arms[run])  # unsigned, so that indexing skips the check for negatives
        tally.bought[run] = uniform(truth.customers[run], t) < truth.chances[arm]
    for run in range(runs):
        arm = np.uint64(arms[run])
        pulls = known.pulls[arm, run] + 1
        sales = known.sales[arm, run] + tally.bought[run]
        share = 1 / pulls
        known.pulls[arm, run], known.sales[arm, run] = pulls, sales
        known.means[arm, run] = known.margins[arm] * sales * share
        known.doubt[arm, run] = math.sqrt(share)
        tally.revenue[run] += known.margins[arm] * tally.bought[run]
        tally.expected_regret[run] += truth.shortfalls[arm]
    target = REACTIVITY_SHARE * truth.benchmark * t if t > REACTIVITY_AFTER else math.inf
    for run in range(runs):
        tally.reactivity[run] += tally.hits[run] < REACTIVITY_HITS
        tally.hits[run] += tally.revenue[run] >= target


@inlined
def write_row(log: Log, row: int, decision: Decision, tally: Tally) -> None:
    for run in range(len(decision.arm)):
        log.arm[row, run] = decision.arm[run]
        log.reason[row, run] = decision.reason[run]
        log.bought[row, run] = tally.bought[run]
        log.revenue[row, run] = tally.revenue[run]
        log.expected_regret[row, run] = tally.expected_regret[run]
        for arm in range(len(decision.scores)):
            log.scores[row, arm, run] = decision.scores[arm, run]


def sell(
    choose: Choose,
    start: int,
    stop: int,
    spacing: int,
    settings: Floats,
    known: Knowledge,
    decision: Decision,
    truth: Truth,
    tally: Tally,
    log: Log,
) -> None:
    """Serve customers start + 1 to stop, logging the last step of every `spacing`."""
    for t in range(start + 1, stop + 1):
        choose(t, settings, known, decision)
        serve(t, truth, decision.arm, known, tally)
        if t % spacing == 0 or t == stop:
            write_row(log, (t - 1) // spacing, decision, tally)


@cache
def _compiled_sell(*types: Any) -> Any:
    """The strategy comes in as a pointer, so one compiled loop serves all and can be cached."""
    choose = numba.types.FunctionType(numba.void(numba.int64, *types[3:6]))
    return kernel(sell, numba.void(choose, *types))


class Batch:
    """One strategy's state in several runs, and a log of them."""

    def __init__(
        self, seed: int, runs: range, margins: Floats, log: Columns, spacing: int = 1
    ) -> None:
        """`log` has the columns of a trace, each with a last axis for runs."""
        width, grid = len(runs), (len(margins), len(runs))
        self.known = Knowledge(
            margins,
            pulls=np.zeros(grid),
            sales=np.zeros(grid),
            means=np.zeros(grid),
            doubt=np.zeros(grid),
            luck=stream_keys(seed, runs, Purpose.CHOICES),
        )
        self.tally = Tally(
            bought=np.zeros(width),
            revenue=np.zeros(width),
            expected_regret=np.zeros(width),
            hits=np.zeros(width, np.int64),
            reactivity=np.zeros(width, np.int64),
        )
        self._decision = Decision(
            scores=np.zeros(grid),
            arm=np.zeros(width, np.int64),
            reason=np.zeros(width, np.int64),
            top_score=np.zeros(width),
            top_mean=np.zeros(width),
        )
        self._customers = stream_keys(seed, runs, Purpose.CUSTOMERS)
        self._log = Log(**log)
        self._spacing = spacing
        self._sell: Any = None

    def advance(self, market: Market, strategy: Strategy, steps: range) -> None:
        choose, settings = compiled_form(strategy, market.prices.tolist())
        shortfalls = market.rewards.max() - market.rewards
        truth = Truth(market.chances, shortfalls, market.best_reward, self._customers)
        state = (settings, self.known, self._decision, truth, self.tally, self._log)
        arguments = (steps.start, steps.stop, self._spacing, *state)
        self._sell = self._sell or _compiled_sell(*map(numba.typeof, arguments))
        self._sell(choose, *arguments)
