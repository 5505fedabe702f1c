"""Simulating a run ahead of the cursor, on a thread of its own, so that the screen never waits."""

import importlib
import threading
from collections.abc import Callable
from typing import Any

from engine.airfare.run import AirfareRun
from engine.bandit.run import BanditRun
from engine.errors import InputError
from engine.experiment.run import Mark, Run
from engine.experiment.study import stretches
from engine.studies import definition_of, new_run

# How far past the cursor a long run is taken before anyone asks.
BYTES_AHEAD = 300_000_000
SCOUT_AHEAD = 5_000


class Feed:
    def __init__(
        self, run: Run[Any], notify: Callable[[], object], copying: tuple[Any, int] | None = None
    ) -> None:
        """With `copying`, the run must first repeat that many steps of that other run."""
        self.run, self.ready = run, False
        self.problem = ""
        self.crash: Exception | None = None
        self.moments: dict[str, list[Mark]] = {}
        # A person's run moves only when they choose. Its twin goes ahead, to see who comes next.
        self.scout = run
        if run.interactive and not run.recorded:
            self.scout = new_run(run.scenario, run.number, run.edits, interactive=True)
        self._notify, self._copying = notify, copying
        self._ahead = SCOUT_AHEAD if run.interactive else run.steps * BYTES_AHEAD // run.size
        self._cursor, self._focus = 0, ""
        self._moments_at: dict[str, int] = {}
        self._wake, self._stopped = threading.Event(), False
        self._thread = threading.Thread(target=self._work, daemon=True)

    @property
    def last_step(self) -> int:
        """The furthest that the cursor can go without a person choosing."""
        run = self.run
        return run.length if run.recorded or run.interactive or self.problem else run.steps

    @property
    def busy(self) -> bool:
        working = not self.ready or bool(self._steps_wanted()) or self._moments_are_stale()
        return working and not (self.problem or self.crash or self._stopped)

    def follow(self, cursor: int, focus: str = "") -> None:
        self._cursor, self._focus = cursor, focus
        if self._thread.ident is None:
            self._thread.start()
        self._wake.set()

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def _work(self) -> None:
        try:
            self._prepare()
            while not self._stopped:
                self._wake.clear()
                if not self._catch_up():
                    self._wake.wait()
        except InputError as error:
            self.problem = str(error)
        except Exception as error:
            self.crash = error
        self._notify()

    def _prepare(self) -> None:
        """Compiling, slow imports and exact solutions all happen here, behind the screen."""
        run = self.run
        if not run.recorded:
            self.scout.advance(2 * run.stride if run.interactive else 1, 0)
        if self._copying:
            run.retrace(*self._copying)
            self._copying = None
        if isinstance(run, AirfareRun):
            for step in {0, *(edit.step + 1 for edit in run.edits[-1:])}:
                run.solution_at(step).solve()
        elif isinstance(run, BanditRun):
            run.market_at(0)
        importlib.import_module("plotext")
        self.ready = True
        self._notify()

    def _catch_up(self) -> bool:
        """Do what is most wanted; False if nothing is."""
        if wanted := self._steps_wanted():
            for steps in stretches(wanted):
                if self._stopped:
                    break
                waited_for = self.scout.length < self._cursor
                self.scout.advance(len(steps), 0)
                if waited_for:
                    self._notify()
        elif self._moments_are_stale():
            name, snapshot = self._focus, self.run.snapshot()
            self.moments[name] = sorted(
                definition_of(snapshot.scenario).moments(snapshot, name), key=lambda mark: mark.step
            )
            self._moments_at[name] = snapshot.length
        else:
            return False
        self._notify()
        return True

    def _steps_wanted(self) -> range:
        """Nothing until half the lead is used up, so that work comes in long stretches."""
        scout, cursor = self.scout, max(self._cursor, self.run.length * self.run.interactive)
        if scout.recorded or scout.length > cursor + self._ahead // 2:
            return range(0)
        return range(scout.length, min(scout.steps, cursor + self._ahead + 1))

    def _moments_are_stale(self) -> bool:
        return bool(self._focus) and self._moments_at.get(self._focus) != self.run.length
