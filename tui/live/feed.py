"""Keeping a run ahead of the cursor, on a thread of its own, so that the screen never waits."""

import importlib
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from typing import Any

from engine.errors import InputError
from engine.experiment.run import Mark, Run
from engine.jit.compiling import without_compiling
from engine.studies import moments_of, new_run
from tui.live.simulation import FEW_STEPS, Simulation
from tui.studies import presentation_of

CHOICE_SECONDS = 0.03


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
        # A person's run moves only when they choose. A twin goes ahead, to see who comes next.
        self.ahead = run
        if run.interactive and not run.recorded:
            self.ahead = new_run(run.scenario, run.number, run.edits, interactive=True)
        self._simulation = Simulation(self.ahead)
        self._choices, self._notify, self._copying = choices, notify, copying
        self._goal, self._focus, self._expects_what_if = 0, "", False
        self._moments: dict[str, tuple[int, list[Mark]]] = {}  # with the steps that they cover
        self._wake, self._ready, self._stopped = threading.Event(), threading.Event(), False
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
    def saves_whole(self) -> bool:
        """Whether any missing steps are quick to make, so that saving should make them."""
        return self._simulation.suits_worker and not self.problem

    @property
    def busy(self) -> bool:
        behind = self._choices_wait() or self._steps_are_wanted() or self._moments_are_stale()
        working = not self.ready or behind
        return working and not (self.problem or self.crash or self._stopped)

    def moments(self, name: str) -> list[Mark]:
        """Those found so far."""
        return self._simulation.moments.get(name, self._moments.get(name, (0, []))[1])

    def follow(self, cursor: int, focus: str = "") -> None:
        self._simulation.cursor, self._focus = cursor, focus
        if self._thread.ident is None:
            self._thread.start()
        self._wake.set()

    def get_ready(self, seconds: float) -> None:
        """Wait at most that long. It then rests until followed, leaving the GIL to the screen."""
        self._thread.start()
        self._ready.wait(seconds)

    def expect_what_if(self) -> None:
        """Load the run's compiled code while the person types, as a what-if starts from step 0."""
        self._expects_what_if = True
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
                if self._catch_up():
                    self._notify()
                else:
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
                self.ahead.advance(run.stride + 1 if run.interactive else 1, 0)
        if self._copying:
            run.retrace(*self._copying)
            self._copying = None
        presentation_of(run.scenario).prepare(run)
        self._ready.set()
        self._notify()

    def _catch_up(self) -> bool:
        """Do what is most wanted; False if nothing is."""
        if self._choices_wait():
            few = len(self._choices) - self.run.length <= FEW_STEPS
            with without_compiling() if few else nullcontext():
                self.run.play(self._choices)
        elif self._steps_are_wanted():
            self._simulate()
        elif self._moments_are_stale():
            name, snapshot = self._focus, self.run.snapshot()
            self._moments[name] = snapshot.length, moments_of(snapshot, name)
        elif self._expects_what_if:
            self._expects_what_if = False
            self._simulation.load_compiled_code()
        else:
            return False
        return True

    def _simulate(self) -> None:
        run, simulation = self.ahead, self._simulation
        self._goal, told = min(run.steps, self._cursor + simulation.lead + 1), run.length
        with closing(simulation.advancing(self._goal)) as stretches:
            for _ in stretches:
                if self._stopped or self._choices_wait():
                    break
                if told < min(run.length, simulation.cursor):
                    told = run.length
                    self._notify()

    @property
    def _cursor(self) -> int:
        """A person's next customer comes after their latest choice, even while they look back."""
        return max(self._simulation.cursor, self.run.length * self.run.interactive)

    def _choices_wait(self) -> bool:
        return self.run.length < len(self._choices)

    def _steps_are_wanted(self) -> bool:
        """Not until most of the lead is used up, so that work comes in long stretches."""
        run, soon = self.ahead, self._cursor + self._simulation.lead // 8 + 1
        return not run.recorded and run.length < min(run.steps, max(self._goal, soon))

    def _moments_are_stale(self) -> bool:
        if not self._focus or self._simulation.moments:
            return False
        return self._moments.get(self._focus, (-1, []))[0] < self.run.length
