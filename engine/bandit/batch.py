"""One strategy's state in several runs, and the means to take it forward."""

import math
from collections.abc import Sequence

import numpy as np

from engine.arrays import Array, Floats
from engine.bandit import kinds, strategies
from engine.bandit.curve import curve, curve_settings
from engine.bandit.kinds import Strategy
from engine.bandit.knowledge import NOTES, Choose, Decision, Knowledge
from engine.bandit.loop import Log, Tally, Truth, selling
from engine.bandit.market import Market
from engine.bandit.memory import Habits, Memory
from engine.bandit.plugin_host import PluginHost, call_back
from engine.bandit.scenario import BanditScenario
from engine.jit.streams import Purpose, stream_keys
from engine.storage.trace import Columns

KEEPS_NOTES = (kinds.KlUcb, kinds.CurveLearner, kinds.Exp3, kinds.ExploreThenCommit)


class Batch:
    def __init__(
        self,
        forms: Sequence[tuple[BanditScenario, Strategy]],
        runs: range,
        log: Columns,
        spacing: int = 1,
    ) -> None:
        """`forms` are the strategy at first and after each edit to come. `log` has the columns of
        a trace, each with a last axis for runs."""
        scenario, strategy = forms[0]
        arms, width, segments = len(scenario.prices), len(runs), len(scenario.crowds)
        groups, grid = segments if strategy.per_segment else 1, (arms, width)
        self._known = Knowledge(
            margins=np.array(scenario.prices) - scenario.unit_cost,
            pulls=_aligned(grid),
            sales=_aligned(grid),
            means=_aligned(grid),
            doubt=_aligned(grid, fill=np.inf),
            root_log_t=_aligned(width),
            turn=_aligned(width, np.int64, 1),
            notes=_aligned((NOTES, *grid)),
            luck=stream_keys(scenario.seed, runs, Purpose.CHOICES),
        )
        self._decision = Decision(
            scores=_aligned(grid),
            arm=_aligned(width, np.int64),
            reason=_aligned(width, np.int64),
            top_score=_aligned(width),
            top_mean=_aligned(width),
            spare=_aligned(width),
        )
        self.tally = Tally(
            segment=_aligned(width, np.int64),
            bought=_aligned(width),
            offers=_aligned((segments, *grid)),
            revenue=_aligned(width),
            expected_regret=_aligned(width),
            hits=_aligned(width, np.int64),
            reactivity=_aligned(width, np.int64),
        )
        self._at_once = groups == 1 and all(when.sees_everything(form) for when, form in forms)
        notes = NOTES * any(isinstance(form, KEEPS_NOTES) for _, form in forms) * (groups > 1)
        self._memory = Memory.blank(groups, notes, arms, width, strategy.forgetting[0])
        self._streams = [
            stream_keys(scenario.seed, runs, purpose)
            for purpose in (Purpose.CUSTOMERS, Purpose.OPENING)
        ]
        self._log, self._spacing = Log(**log), spacing
        self._choose: Choose
        self._habits = Habits(1.0, 1)
        self._adopt(scenario, strategy)

    def advance(
        self, scenario: BanditScenario, market: Market, strategy: Strategy, steps: range
    ) -> None:
        self._take_up_edits(scenario, strategy)
        numbers = np.arange(steps.start, steps.stop) + 1
        truth = Truth(
            market.chances,
            market.shortfalls,
            market.shares.cumsum(),
            market.regimes(numbers),
            market.benchmark(numbers),
            *self._streams,
        )
        arguments = (
            *(self._settings, self._known, self._decision, steps.start, truth, self.tally),
            *(None if self._at_once else self._memory, self._habits, self._log, self._spacing),
        )
        selling(self._choose)(*arguments)
        if self._host:
            self._host.raise_any_failure()

    def _take_up_edits(self, scenario: BanditScenario, strategy: Strategy) -> None:
        if strategy.kind != self._strategy.kind:
            self._known.notes[:] = self._memory.notes[:] = 0
        if strategy != self._strategy:
            self._adopt(scenario, strategy)
        habits = Habits(strategy.forgetting[1], scenario.batch_of(strategy))
        if habits.batch != self._habits.batch:
            self._memory.reported[:] = self._memory.counts
        self._habits = habits
        if self._host:
            self._host.batch = habits.batch

    def _adopt(self, scenario: BanditScenario, strategy: Strategy) -> None:
        self._strategy, self._host = strategy, None
        if isinstance(strategy, kinds.Plugin):
            state = (self._known, self._decision, self._memory.group, self.tally.bought)
            self._host = PluginHost(scenario, strategy, *state)
            self._choose, self._settings = call_back, self._host.settings
        else:
            self._choose, settings = _compiled_form(strategy, scenario)
            self._settings = np.array(settings, np.float64)


def _aligned(shape: int | tuple[int, ...], dtype: type = np.float64, fill: float = 0) -> Array:
    """An array that begins on a cache line, so that no vector of it straddles two."""
    size = int(np.prod(shape))
    room: Array = np.full(size + 8, fill, dtype)
    return room[-room.ctypes.data % 64 // 8 :][:size].reshape(shape)


def _compiled_form(
    strategy: Strategy, scenario: BanditScenario
) -> tuple[Choose, list[float] | Floats]:
    """A built-in strategy's function, and the settings to call it with."""
    arms, steps = len(scenario.prices), scenario.steps
    match strategy:
        case kinds.Greedy():
            return strategies.epsilon_greedy, [0]
        case kinds.EpsilonGreedy():
            return strategies.epsilon_greedy, [strategy.epsilon]
        case kinds.Ucb1():
            return strategies.ucb1, [strategy.c, strategy.normalize]
        case kinds.KlUcb():
            return strategies.kl_ucb, []
        case kinds.Thompson():
            return strategies.thompson, []
        case kinds.Softmax():
            return strategies.softmax, [strategy.temperature]
        case kinds.CurveLearner():
            return curve, curve_settings(scenario.prices, steps)
        case kinds.Exp3():
            # The γ with the best guarantee for this horizon.
            tuned = math.sqrt(arms * math.log(max(arms, 2)) / ((math.e - 1) * steps))
            largest = max(abs(price - scenario.unit_cost) for price in scenario.prices)
            return strategies.exp3, [strategy.gamma or min(1.0, tuned), largest]
        case kinds.ExploreThenCommit():
            return strategies.explore_then_commit, [round(strategy.test_share * steps)]
        case kinds.Fixed():
            return strategies.fixed, [scenario.prices.index(strategy.price)]
    raise AssertionError(f"{strategy.kind} has no compiled form")
