"""Running a Python strategy from inside the compiled loop that runs the built-in ones."""

import ctypes
import inspect
import random
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from engine.arrays import Floats, Ints
from engine.bandit import plugins
from engine.bandit.kinds import Plugin
from engine.bandit.knowledge import Decision, Knowledge
from engine.bandit.plugins import Shop
from engine.bandit.reasons import Reason
from engine.bandit.scenario import BanditScenario
from engine.errors import InputError, StepError
from engine.jit.compiling import jitable


def _call_address(typing: Any, address: Any, t: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        function = ir.FunctionType(ir.VoidType(), [ir.IntType(64)])
        builder.call(builder.inttoptr(arguments[0], function.as_pointer()), arguments[1:])

    return numba.void(numba.int64, numba.int64), build


_call = intrinsic(_call_address)


@jitable
def call_back(t: int, settings: Floats, known: Knowledge, decision: Decision) -> None:
    """The setting is the address of a host's `_choose_all`, which shares these arrays."""
    _call(int(settings[0]), t)


class _Player(NamedTuple):
    """One run's copy of the strategy, or one segment's."""

    choose: Callable[[Shop], Any]
    learn: Callable[[float, bool], None] | None
    shop: Shop


class PluginHost:
    def __init__(
        self,
        scenario: BanditScenario,
        plugin: Plugin,
        known: Knowledge,
        decision: Decision,
        groups: Ints,
        bought: Floats,
    ) -> None:
        self.batch = 1
        self._scenario, self._plugin, self._strategy = scenario, plugin, plugins.find(plugin)
        self._known, self._decision, self._groups, self._bought = known, decision, groups, bought
        self._arm_of: dict[Any, int] = {price: arm for arm, price in enumerate(scenario.prices)}
        self._players: dict[tuple[int, int], _Player] = {}
        self._last: list[_Player] = []
        self._untold: list[tuple[Callable[[float, bool], None], float, bool]] = []
        self._failure: BaseException | None = None
        self._callback = ctypes.CFUNCTYPE(None, ctypes.c_int64)(self._choose_all)
        self.settings = np.array([ctypes.cast(self._callback, ctypes.c_void_p).value], np.float64)

    def raise_any_failure(self) -> None:
        if self._failure:
            raise self._failure

    def _choose_all(self, t: int) -> None:
        """An exception cannot pass through compiled code, so it waits for the stretch to end."""
        if self._failure:
            return
        try:
            self._tell_outcomes(t)
            self._last = [self._player(*key) for key in enumerate(self._groups.tolist())]
            self._decision.reason[:] = Reason.OWN_RULE
            self._decision.arm[:] = [self._ask(t, *entry) for entry in enumerate(self._last)]
        except KeyboardInterrupt as error:
            self._failure = error
        except InputError as error:
            self._failure = StepError(t, error)
        except BaseException as error:
            file, _ = plugins.source_of(self._strategy)
            when = f" ({self._plugin.function}, step {t:,})"
            self._failure = StepError(t, plugins.failure(error, file, when))

    def _tell_outcomes(self, t: int) -> None:
        if self._last and self._last[0].learn:
            outcomes = zip(self._last, self._decision.arm, self._bought.tolist(), strict=True)
            prices = self._scenario.prices
            self._untold += [(p.learn, prices[a], bool(b)) for p, a, b in outcomes if p.learn]
        if (t - 1) % self.batch == 0:
            for learn, price, bought in self._untold:
                learn(price, bought)
            self._untold.clear()

    def _player(self, run: int, group: int) -> _Player:
        if player := self._players.get((run, group)):
            return player
        known, scenario, settings = self._known, self._scenario, self._plugin.settings
        counts = (known.pulls[:, run], known.sales[:, run], known.means[:, run])
        arrays = (np.array(scenario.prices), known.margins.view(), *counts)
        for array in arrays:
            array.flags.writeable = False
        shop = Shop(*arrays, 0, scenario.steps, random.Random(int(known.luck[run]) + group))
        if inspect.isclass(self._strategy):
            instance: Any = self._strategy(**settings)
            player = _Player(instance.choose, getattr(instance, "learn", None), shop)
        else:
            player = _Player(partial(self._strategy, **settings), None, shop)
        self._players[run, group] = player
        return player

    def _ask(self, t: int, run: int, player: _Player) -> int:
        """The strategy answers with a listed price, or with a score for each."""
        player.shop.step = t
        answer = player.choose(player.shop)
        if isinstance(answer, list | tuple | np.ndarray) and len(answer) == len(self._arm_of):
            scores = self._decision.scores[:, run]
            try:
                scores[:] = answer
            except (TypeError, ValueError):
                scores[:] = np.nan
            arm = int(scores.argmax())
            if scores[arm] == scores[arm]:  # argmax finds a NaN first, if there is one
                self._decision.reason[run] = Reason.HIGHEST_SCORE
                return arm
        elif isinstance(answer, float | int | np.number) and answer in self._arm_of:
            return self._arm_of[answer]
        listed = ", ".join(f"{price:g}" for price in self._arm_of)
        raise InputError(
            f"{plugins.home_of(self._strategy)}: {self._plugin.function} returned "
            f"{repr(answer)[:60]} at step {t:,}. It must return one of the prices ({listed:.200}) "
            "or a number for each."
        )
