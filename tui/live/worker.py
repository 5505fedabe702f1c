"""Simulating a run in another process, which hands over its trace and ends.

The compiler takes 30 MB to load and 150 MB to run, and never gives them back. This way a live view
has neither, and keys do not compete with it for the GIL.
"""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, Pipe
from typing import Any

from engine.arrays import Array
from engine.experiment.run import Mark, Run
from engine.experiment.study import stretches
from engine.studies import moments_of, new_run

FAILURES = (OSError, EOFError)  # of a worker that cannot start, or has died
# It imports from where this process does, and nowhere else.
PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import main; main()"


class Worker:
    """The view's end of the connection."""

    def __init__(self, connection: Connection, run: Run[Any], goal: int) -> None:
        self._connection, self._run = connection, run
        self.moments: dict[str, list[Mark]] = {}  # of the whole run, by contender; they come last
        connection.send((type(run.scenario), run.scenario.as_data(), run.number, run.edits, goal))

    def has_more(self, within_seconds: float) -> bool:
        return self._connection.poll(within_seconds)

    def hand_over(self) -> None:
        """Its next stretch of steps, or the moments."""
        answer: range | dict[str, list[Mark]] = self._connection.recv()
        if isinstance(answer, range):
            for rows in _rows(self._run, answer):
                rows[:] = self._connection.recv()
            self._run.take_as_done(answer.stop)
        else:
            self.moments = answer


@contextmanager
def worker_for(run: Run[Any], goal: int) -> Iterator[Worker]:
    """Started afresh, since a fork would inherit locks that the screen's thread holds."""
    ours, theirs = Pipe()
    with ours:
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", PROGRAM, *sys.path],
                stdin=theirs.fileno(),  # both ways, so that nothing printed can get in among it
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # out of reach of the terminal's signals
            )
        try:
            yield Worker(ours, run, goal)
        finally:
            process.kill()
            process.wait()


def main() -> None:
    def end_with_the_view() -> None:
        view.poll(None)  # it sends nothing more, so this returns when it has gone
        os._exit(0)

    gc.set_threshold(500_000)  # it is mostly importing, and soon over
    view = Connection(sys.stdin.fileno())
    order = view.recv()
    threading.Thread(target=end_with_the_view, daemon=True).start()
    for answer in answers(order):
        view.send(answer)


def answers(order: tuple[Any, ...]) -> Iterator[object]:
    schema, data, number, edits, goal = order
    run = new_run(schema.model_validate(data), number, edits)
    # Whole flights, since a row may be written as late as departure.
    for flights in stretches(range(-(-goal // run.stride))):
        steps = range(run.length, run.advance(len(flights) * run.stride).length)
        yield from (steps, *_rows(run, steps))
    run.advance()
    yield {name: moments_of(run, name) for name in run.names}


def _rows(run: Run[Any], steps: range) -> Iterator[Array]:
    for name, layout in run.layouts.items():
        for key, column in layout.items():
            first = column.rows(steps.start) if steps.start else 0  # some have a row for step 0
            yield run.tracks[name][key][first : column.rows(steps.stop)]
