"""Simulating a run ahead of the cursor, on a thread of its own, so that the screen never waits."""

import importlib
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import groupby
from typing import Any

from engine.config.plugins import any_file_run
from engine.errors import InputError
from engine.experiment.run import Mark, Run
from engine.experiment.study import stretches
from engine.jit.compiling import is_compiler_loaded, without_compiling
from engine.studies import moments_of, new_run
from tui.live.helper import FAILURES, helper_for
from tui.studies import presentation_of

# How far past the cursor a long run is taken before anyone asks.
BYTES_AHEAD = 300_000_000
# A helper takes on a run of up to this size, and hands over this much, as the rest takes a moment.
MOST_HELPED_BYTES, HELPED_BYTES_AHEAD = 60_000_000, 15_000_000
SCOUT_AHEAD = 400
# Plain Python gets this long a start, which lasts the viewer until compiled code is ready ...
HEAD_START_SECONDS = 0.15
# ... and finishes the run if that takes no longer than this, which spares the compiler.
UNCOMPILED_SECONDS = 1.0
SAMPLE_SECONDS = 0.02  # enough to tell how long it would take
# While a helper starts, it keeps these steps ahead of a cursor that it can reach in this time.
PLAIN_AHEAD, FOLLOW_SECONDS = 20, 4.0
POLL_SECONDS = 0.02
CHOICE_SECONDS = 0.03


def play_choices(run: Run[Any], choices: Sequence[int]) -> None:
    """Take the run on through those of a person's choices that it has not met yet."""
    for choice, repeats in groupby(choices[run.length :]):
        run.advance(len(list(repeats)), choice)


class Feed:
    def __init__(
        self,
        run: Run[Any],
        choices: Sequence[int],
        notify: Callable[[], object],
        copying: tuple[Run[Any], int] | None = None,
    ) -> None:
        """`choices` are the person's, and grow as they play.

        With `copying`, the run must first repeat that many steps of that other run.
        """
        self.run = run
        self.problem = ""
        self.crash: Exception | None = None
        self.moments: dict[str, list[Mark]] = {}
        # A person's run moves only when they choose. Its twin goes ahead, to see who comes next.
        self.scout = run
        if run.interactive and not run.recorded:
            self.scout = new_run(run.scenario, run.number, run.edits, interactive=True)
        self._choices, self._notify, self._copying = choices, notify, copying
        self._size = run.size
        by_itself = not run.interactive and not any_file_run()  # a helper has no person or plugin
        self._suits_helper = by_itself and self._size <= MOST_HELPED_BYTES
        self._helped = False  # if so, its own simulator is too far back for plain Python
        self._expects_what_if = False
        self._cursor, self._heading_for, self._focus = 0, 0, ""
        self._seconds_spent = 0.0
        self._moments_at: dict[str, int] = {}
        self._wake, self._stopped = threading.Event(), False
        self._ready = threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)

    @property
    def ready(self) -> bool:
        return self._ready.is_set()

    @property
    def last_step(self) -> int:
        """The furthest that the cursor can go without a person choosing."""
        run = self.run
        if run.recorded or self.problem:
            return run.length
        return len(self._choices) if run.interactive else run.steps

    @property
    def holds_back(self) -> bool:
        """Whether steps are missing only to spare memory."""
        return self._helped and self.run.length < self.run.steps and not self.problem

    @property
    def busy(self) -> bool:
        behind = self._choices_wait() or bool(self._steps_wanted()) or self._moments_are_stale()
        working = not self.ready or behind
        return working and not (self.problem or self.crash or self._stopped)

    def follow(self, cursor: int, focus: str = "") -> None:
        self._cursor, self._focus = cursor, focus
        if self._thread.ident is None:
            self._thread.start()
        self._wake.set()

    def get_ready(self, seconds: float) -> None:
        """Wait at most that long. It then rests until followed, leaving the GIL to the screen."""
        self._thread.start()
        self._ready.wait(seconds)

    def expect_what_if(self) -> None:
        """Load the run's compiled code while the person types, as a what-if starts from step 0."""
        self._expects_what_if = self._wants_helper and not self.run.recorded
        self._wake.set()

    def meet_choices(self) -> None:
        """Wait a moment for them, so that the usual quick outcome is in the very next frame."""
        deadline = time.monotonic() + CHOICE_SECONDS
        self._wake.set()
        while self.ready and self._choices_wait() and time.monotonic() < deadline:
            time.sleep(0.001)

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def _work(self) -> None:
        try:
            self._prepare()
            self._wake.wait()
            importlib.import_module("plotext")  # before the first chart has much to show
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
        """The first step, slow imports and exact solutions all happen here, behind the screen."""
        run = self.run
        if not run.recorded:
            with without_compiling():
                self.scout.advance(run.stride + 1 if run.interactive else 1, 0)
        if self._copying:
            run.retrace(*self._copying)
            self._copying = None
        presentation_of(run.scenario).prepare(run)
        self._ready.set()
        self._notify()

    def _catch_up(self) -> bool:
        """Do what is most wanted; False if nothing is."""
        if self._choices_wait():
            few = len(self._choices) - self.run.length <= SCOUT_AHEAD
            with without_compiling() if few else nullcontext():
                play_choices(self.run, self._choices)
        elif wanted := self._steps_wanted():
            self._heading_for = wanted.stop
            for steps in stretches(wanted):
                if self._stopped or self._choices_wait() or self.scout.length >= wanted.stop:
                    break
                waited_for = self.scout.length < self._cursor
                self._simulate(len(steps), wanted.stop)
                if waited_for:
                    self._notify()
        elif self._moments_are_stale():
            name, snapshot = self._focus, self.run.snapshot()
            self.moments[name] = moments_of(snapshot, name)
            self._moments_at[name] = snapshot.length
        elif self._expects_what_if:
            self._expects_what_if = False
            new_run(self.run.scenario, limit=self.run.stride).advance()
        else:
            return False
        self._notify()
        return True

    def _simulate(self, steps: int, goal: int) -> None:
        began, spent, done = time.thread_time(), self._seconds_spent, self.scout.length
        # After a jump, someone is waiting, and is served soonest by loading the compiler here.
        jumped = self._cursor > done + SCOUT_AHEAD
        starting = spent < (SAMPLE_SECONDS if jumped else HEAD_START_SECONDS)
        quick = starting or spent * (goal - done) < UNCOMPILED_SECONDS * done
        plain = quick and not self._helped
        if self._wants_helper and not (plain or jumped):
            self._simulate_with_helper(goal)
            return
        with without_compiling() if plain else nullcontext():
            self.scout.advance(steps, 0)
        self._seconds_spent += time.thread_time() - began

    def _simulate_with_helper(self, goal: int) -> None:
        """Until it first answers, plain Python follows the cursor."""
        run = self.run
        rate = run.length / self._seconds_spent
        try:
            with helper_for(run, goal) as helper:
                # A jump past its goal does not wait for the moments.
                while not (helper.moments or self._stopped or goal <= run.length < self._cursor):
                    waited_for = run.length < self._cursor
                    in_reach = -PLAIN_AHEAD < self._cursor - run.length < rate * FOLLOW_SECONDS
                    follows = in_reach and not self._helped
                    if helper.has_more(within_seconds=0 if follows else POLL_SECONDS):
                        helper.hand_over()
                        self._helped = True
                    elif follows:
                        with without_compiling():
                            run.advance(1 + int(rate * POLL_SECONDS))
                    if waited_for:
                        self._notify()
                self.moments |= helper.moments
                self._moments_at |= dict.fromkeys(helper.moments, run.steps)
        except FAILURES:
            self._suits_helper = False  # any fault of the run's own will now be met here

    @property
    def _wants_helper(self) -> bool:
        return self._suits_helper and not is_compiler_loaded()

    @property
    def _ahead(self) -> int:
        room = HELPED_BYTES_AHEAD if self._wants_helper else BYTES_AHEAD
        return SCOUT_AHEAD if self.run.interactive else self.run.steps * room // self._size

    def _choices_wait(self) -> bool:
        return self.run.length < len(self._choices)

    def _steps_wanted(self) -> range:
        """Nothing until most of the lead is used up, so that work comes in long stretches."""
        scout, cursor = self.scout, max(self._cursor, self.run.length * self.run.interactive)
        if scout.recorded or scout.length > cursor + self._ahead // 8:
            return range(scout.length, self._heading_for)
        return range(scout.length, min(scout.steps, cursor + self._ahead + 1))

    def _moments_are_stale(self) -> bool:
        return bool(self._focus) and self._moments_at.get(self._focus, -1) < self.run.length
