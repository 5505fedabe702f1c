"""How a live run is simulated. There are three ways, which give the same trace.

Plain Python starts at once, so it takes the first steps, and the whole of a short run. A worker
takes the rest if it can, which spares this process the compiler. Failing that, it is compiled here.
"""

import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any

from engine.config.plugins import any_file_run
from engine.experiment.run import Mark, Run
from engine.experiment.study import stretches
from engine.jit.compiling import is_compiler_loaded, without_compiling
from engine.studies import new_run
from tui.live.worker import FAILURES, worker_for

FEW_STEPS = 400
# How far past the cursor a long run is taken before anyone asks.
BYTES_AHEAD = 300_000_000
# A worker takes on a run of up to this size, and hands over this much, as the rest takes a moment.
MOST_WORKER_BYTES, WORKER_BYTES_AHEAD = 60_000_000, 15_000_000
# Plain Python gets this long a start, which lasts the viewer until compiled code is ready ...
HEAD_START_SECONDS = 0.1
# ... and goes all the way if that takes no longer than this.
PLAIN_SECONDS = 1.0
# Until a worker answers, it keeps these steps ahead of a cursor that it can reach in this time.
FOLLOW_STEPS, FOLLOW_SECONDS = 20, 4.0
POLL_SECONDS = 0.02


class Simulation:
    def __init__(self, run: Run[Any]) -> None:
        self.run = run
        self.cursor = 0
        self.moments: dict[str, list[Mark]] = {}  # of the whole run, once a worker has seen it
        self._size = run.size
        by_itself = not (run.recorded or run.interactive or any_file_run())  # no person or plugin
        self.suits_worker = by_itself and self._size <= MOST_WORKER_BYTES
        self._worker_failed = False
        self._handed_over = False  # if so, its own simulator is too far back for plain Python
        self._plain_seconds = 0.0

    @property
    def lead(self) -> int:
        """The steps that are worth having ready beyond the cursor."""
        room = WORKER_BYTES_AHEAD if self._wants_worker else BYTES_AHEAD
        return FEW_STEPS if self.run.interactive else self.run.steps * room // self._size

    def advancing(self, goal: int) -> Generator[None, None, None]:
        """Take the run to `goal`, yielding every few hundredths of a second."""
        run = self.run
        for steps in stretches(range(run.length, goal)):
            starting = self._plain_seconds < HEAD_START_SECONDS
            if self._handed_over or not (starting or self._plain_reach(PLAIN_SECONDS) >= goal):
                break
            self._advance_plainly(len(steps))
            yield
        # After a jump someone is waiting, and is served soonest by loading the compiler here.
        if self._wants_worker and run.length < goal and self.cursor <= run.length + FEW_STEPS:
            with suppress(*FAILURES):
                yield from self._by_worker(goal)
            self._worker_failed = run.length < goal  # any fault of the run's own is now met here
        for steps in stretches(range(run.length, goal)):
            run.advance(len(steps), 0)
            yield

    def load_compiled_code(self) -> None:
        if self._wants_worker:
            new_run(self.run.scenario, limit=self.run.stride).advance()

    @property
    def _wants_worker(self) -> bool:
        return self.suits_worker and not (self._worker_failed or is_compiler_loaded())

    def _by_worker(self, goal: int) -> Iterator[None]:
        run = self.run
        with worker_for(run, goal) as worker:
            # A jump past the goal does not wait for the moments.
            while not (worker.moments or goal <= run.length < self.cursor):
                in_reach = (
                    run.length - FOLLOW_STEPS < self.cursor < self._plain_reach(FOLLOW_SECONDS)
                )
                follows = in_reach and not self._handed_over
                if worker.has_more(within_seconds=0 if follows else POLL_SECONDS):
                    worker.hand_over()
                    self._handed_over = True
                elif follows:
                    self._advance_plainly(1 + self._plain_reach(POLL_SECONDS) - run.length)
                yield
            self.moments = worker.moments or self.moments

    def _advance_plainly(self, steps: int) -> None:
        began = time.thread_time()
        with without_compiling():
            self.run.advance(steps, 0)
        self._plain_seconds += time.thread_time() - began

    def _plain_reach(self, seconds: float) -> int:
        """The step that plain Python would get to in that time, at its pace so far."""
        return int(self.run.length * (1 + seconds / self._plain_seconds))
