"""One strategy's state in several runs, and the means to take it forward."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, aligned
from engine.bandit import loop
from engine.bandit.customers import Customers, Shelf, Tally
from engine.bandit.decision import EXTRA_ARMS
from engine.bandit.lanes import Choices, Lanes, NoSuchArmError, blank_states, reads
from engine.bandit.market import Market
from engine.bandit.memory import Known, Memory
from engine.bandit.optimum import blocks
from engine.bandit.plugins import PluginRuns
from engine.bandit.scenario import BanditScenario
from engine.bandit.strategies.plugin import Plugin
from engine.bandit.strategy import Strategy
from engine.config.plugins import home_of
from engine.errors import InputError
from engine.jit.compiling import record
from engine.jit.streams import Purpose, stream_keys
from engine.storage.trace import Columns


class Batch:
    def __init__(
        self,
        forms: Sequence[tuple[BanditScenario, Strategy]],
        runs: range,
        columns: Columns,
        spacing: int = 1,
    ) -> None:
        """`forms` are the strategy at first and after each edit to come. `columns` are those of a
        trace, each with a last axis for runs."""
        scenario, strategy = forms[0]
        arms, segments = len(scenario.prices), len(scenario.crowds)
        groups = segments if strategy.per_segment else 1
        self._at_once = groups == 1 and all(_needs_no_memory(*form) for form in forms)
        offers_are_pulls = self._at_once and segments == 1
        self.tally = Tally.blank(0 if offers_are_pulls else segments, arms, len(runs))
        self._known = Known.blank(np.array(scenario.prices) - scenario.unit_cost, len(runs))
        self._choices = Choices.blank(arms, len(runs))
        window, delay = strategy.forgetting[0], max(when.delay for when, _ in forms)
        remembered = min(window + delay, scenario.steps)
        self._memory = Memory.blank(groups, arms, len(runs), window, remembered)
        if strategy.informed and scenario.history:
            self._memory.start_from(scenario.history, scenario.prices)
        self._keys = {purpose: stream_keys(scenario.seed, runs, purpose) for purpose in Purpose}
        self._columns, self._spacing, self._edited = columns, spacing, len(forms) > 1
        self._start(scenario, strategy)

    def advance(
        self, scenario: BanditScenario, market: Market, strategy: Strategy, steps: range
    ) -> None:
        self._take_up_edits(scenario, strategy)
        keys = self._keys[Purpose.CUSTOMERS], self._keys[Purpose.OPENING]
        memory = None if self._at_once else self._memory
        for rows in blocks(steps) if market.stock else [steps]:
            customers = Customers.of(market, rows, *keys, strategy.unlisted_price(scenario.prices))
            shelf = Shelf.of(market, rows, self.tally) if market.stock else None
            shared = (customers, shelf, self.tally, self._known, memory, self._choices, self._log)
            if isinstance(strategy, Plugin):
                self._plugin.answer(strategy, scenario, loop.sell_by_asking(*shared))
            else:
                try:
                    loop.sell(record(strategy.rule()), self._lanes, *shared)
                except NoSuchArmError:
                    raise InputError(
                        f"{home_of(type(strategy))}: {strategy.kind} chose no listed price. Its "
                        f"choose must return a position from 0 to {len(scenario.prices) - 1}."
                    ) from None

    def offers(self) -> Floats:
        """[segment, arm, run]: how often each was made, with the arms after the listed prices."""
        if len(self.tally.offers):
            return self.tally.offers.copy()
        return np.pad(self._known.pulls, [(0, EXTRA_ARMS), (0, 0)])[np.newaxis]

    def _take_up_edits(self, scenario: BanditScenario, strategy: Strategy) -> None:
        if strategy.kind != self._kind:
            self._start(scenario, strategy)
        memory, batch = self._memory, scenario.batch_of(strategy)
        if batch != memory.batch:
            memory.reported[:] = memory.counts
        discount = strategy.forgetting[1]
        self._memory = memory._replace(discount=discount, batch=batch, delay=scenario.delay)

    def _start(self, scenario: BanditScenario, strategy: Strategy) -> None:
        """Give a kind of strategy its blank state. It inherits the pulls and sales so far."""
        self._kind, prices = strategy.kind, np.array(scenario.prices)
        rule, (groups, runs) = strategy.rule(), self._memory.turns.shape
        self._known = self._known.keeping_roots(self._at_once and reads(rule, "inverse_root_pulls"))
        arm_states = blank_states(strategy.ARM_STATE, groups, len(prices), runs)
        self._lanes = Lanes(
            prices=prices,
            top_margin=float(np.abs(self._known.margins).max()),
            steps=scenario.steps,
            keys=self._keys[Purpose.CHOICES],
            top_mean=aligned(runs),
            scales=aligned(runs if reads(rule, "scaled_mean") else 0),
            top_score=aligned(runs),
            states=blank_states(strategy.STATE, groups, runs),
            arm_states=arm_states,
            tables=strategy.tables(prices),
        )
        self._plugin = PluginRuns(
            self._lanes, self._known, self._choices, self.tally.bought, edited=self._edited
        )
        logged, names = strategy.LOG, arm_states.dtype.names or ()
        self._log = loop.Log(
            spacing=self._spacing,
            state=self._columns[logged.column if logged else "recalled"],
            fields=np.array([names.index(f) for f in logged.fields] if logged else [], np.int64),
            arm_states=arm_states.view(np.float64).reshape(*arm_states.shape, -1),
            **{key: self._columns[key] for key in loop.Log._fields if key in self._columns},
        )


def _needs_no_memory(scenario: BanditScenario, strategy: Strategy) -> bool:
    """Whether every customer is offered a listed price, and the answer is known at once."""
    listed = not scenario.stock and strategy.unlisted_price(scenario.prices) is None
    return listed and scenario.sees_everything(strategy)
