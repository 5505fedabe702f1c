"""Running a user's strategy, in Python, on the loop that runs the built-in ones."""

import inspect
import math
import random
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.bandit.decision import NOTHING, Reason
from engine.bandit.lanes import Choices, Lanes
from engine.bandit.memory import Known
from engine.bandit.scenario import BanditScenario
from engine.bandit.strategies.plugin import Plugin
from engine.config import plugins
from engine.config.retuning import retuned
from engine.errors import InputError, StepError

SCORES, PRICES = (np.ndarray, list, tuple), (float, int, np.number)
SCORED, NAMED = Reason.HIGHEST_SCORE.value, Reason.OWN_RULE.value


@dataclass(slots=True)
class Shop:
    """All that a plugin may know. The arrays have an entry for each price, and are read-only."""

    prices: Floats
    margins: Floats
    pulls: Floats
    sales: Floats
    means: Floats
    step: int
    steps: int
    random: random.Random
    stock: float = math.inf  # units left


@dataclass(slots=True)
class _Player:
    """One run's copy of the strategy, or one segment's."""

    shop: Shop
    scores: Floats
    instance: Any = None  # of a class
    choose: Callable[[Shop], Any] = field(init=False)
    learn: Callable[[float, bool], None] | None = None
    history: list[tuple[float, bool]] = field(default_factory=list)

    def take_up(self, plugin: Plugin, earlier: Plugin | None = None) -> None:
        code = plugin.code()
        if not inspect.isclass(code):
            self.choose = partial(code, **plugin.settings)
            return
        if earlier:
            self.instance = retuned(self.instance, earlier.settings, plugin.settings, self._replay)
        else:
            self.instance = code(**plugin.settings)
        self.choose, self.learn = self.instance.choose, getattr(self.instance, "learn", None)

    def _replay(self, instance: Any) -> None:
        for price, bought in self.history:
            instance.learn(price, bought)


class PluginRuns:
    def __init__(
        self, lanes: Lanes, known: Known, choices: Choices, bought: Floats, *, edited: bool
    ) -> None:
        """If it is to be `edited`, the outcomes are kept, for new settings to learn from."""
        self._lanes, self._known, self._choices, self._bought = lanes, known, choices, bought
        self._edited, self._prices = edited, lanes.prices.tolist()
        self._arm_of: dict[Any, int] = {price: arm for arm, price in enumerate(self._prices)}
        self._plugin: Plugin | None = None
        self._players: dict[tuple[int, int], _Player] = {}
        self._serving: list[_Player] = []  # [run]
        self._untold: deque[tuple[int, _Player, int, float]] = deque()  # step, who, arm, bought

    def answer(self, plugin: Plugin, scenario: BanditScenario, steps: Iterator[int]) -> None:
        """Make the choices for each step that the loop yields."""
        by_segment = len(self._lanes.states) > 1
        for step in steps:
            try:
                if plugin is not self._plugin:
                    self._take_up(plugin)
                if self._serving and self._serving[0].learn:
                    self._tell_outcomes(step - 1, scenario.heard_by(plugin, step))
                if by_segment or not self._serving:
                    groups = enumerate(self._known.group.tolist())
                    self._serving = [self._player(plugin, *key) for key in groups]
                self._ask(plugin, step, limited=bool(scenario.stock))
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                fault = plugins.placed(error, plugin.code(), f"step {step:,}")
                raise StepError(step, fault) from error

    def _take_up(self, plugin: Plugin) -> None:
        earlier, self._plugin = self._plugin, plugin
        if not earlier or earlier.function != plugin.function:
            self._players, self._serving, self._untold = {}, [], deque()
        elif earlier.settings != plugin.settings:
            for player in self._players.values():
                player.take_up(plugin, earlier)

    def _tell_outcomes(self, latest: int, heard: int) -> None:
        """Note the outcomes of the `latest` step, and pass on those up to step `heard`."""
        arms, bought, untold = self._choices.arm.tolist(), self._bought.tolist(), self._untold
        untold += zip([latest] * len(arms), self._serving, arms, bought, strict=True)
        while untold and untold[0][0] <= heard:
            _, player, arm, sold = untold.popleft()
            if arm < len(self._prices):
                if player.learn:
                    player.learn(self._prices[arm], sold > 0)
                if self._edited:
                    player.history.append((self._prices[arm], sold > 0))

    def _player(self, plugin: Plugin, run: int, group: int) -> _Player:
        if player := self._players.get((run, group)):
            return player
        known, lanes = self._known, self._lanes
        counts = (known.pulls[:, run], known.sales[:, run], known.means[:, run])
        arrays = (lanes.prices.view(), known.margins.view(), *counts)
        for array in arrays:
            array.flags.writeable = False
        shop = Shop(*arrays, 0, lanes.steps, random.Random(int(lanes.keys[run]) + group))
        player = self._players[run, group] = _Player(shop, self._choices.scores[:, run])
        player.take_up(plugin)
        return player

    def _ask(self, plugin: Plugin, step: int, *, limited: bool) -> None:
        """The strategy answers with a listed price, a score for each, or None to save its stock."""
        arm_of, (_, arms, reasons) = self._arm_of, self._choices
        for run, player in enumerate(self._serving):
            player.shop.step = step
            if limited:
                player.shop.stock = int(self._known.stock[run])
            answer = player.choose(player.shop) if player.shop.stock else None
            if isinstance(answer, PRICES) and (arm := arm_of.get(answer)) is not None:
                arms[run], reasons[run] = arm, NAMED
            elif (arm := _best(answer, player.scores)) is not None:
                arms[run], reasons[run] = arm, SCORED
            elif answer is None and limited:
                arms[run], reasons[run] = len(arm_of) + NOTHING, NAMED
            else:
                hint = " None offers nothing only where there is a stock." * (answer is None)
                listed = ", ".join(f"{price:g}" for price in arm_of)
                raise InputError(
                    f"{plugins.home_of(plugin.code())}: {plugin.function} returned "
                    f"{repr(answer)[:60]} at step {step:,}. It must return one of the prices "
                    f"({listed:.200}) or a number for each.{hint}"
                )


def _best(answer: Any, scores: Floats) -> int | None:
    """Copy `answer` into `scores` and find the highest, if it is a number for each price."""
    try:
        if not isinstance(answer, SCORES) or len(answer) != len(scores):
            return None
        scores[...] = answer
    except (TypeError, ValueError):
        return None
    arm = int(scores.argmax())
    return None if math.isnan(scores[arm]) else arm  # argmax finds a NaN first, if there is one
