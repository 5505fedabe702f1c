"""Simulating a run in another process, which hands over its trace and ends.

The compiler takes 30 MB to load and 150 MB to run, and never gives them back. This way a live view
has neither, and keys do not compete with it for the GIL.
"""

import gc
import os
import pickle
import select
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from engine.arrays import Array
from engine.experiment.run import Mark, Run
from engine.experiment.study import stretches
from engine.studies import moments_of, new_run

FAILURES = (OSError, EOFError, pickle.UnpicklingError)


class Helper:
    def __init__(self, run: Run[Any], answers: IO[bytes]) -> None:
        self._run, self._answers = run, answers
        self.moments: dict[str, list[Mark]] = {}  # of the whole run, by contender; they come last

    def has_more(self, within_seconds: float) -> bool:
        return bool(select.select([self._answers], [], [], within_seconds)[0])

    def hand_over(self) -> None:
        """Its next stretch of steps, or the moments. Raises one of FAILURES if it has died."""
        answer: range | dict[str, list[Mark]] = pickle.load(self._answers)
        if isinstance(answer, range):
            for rows in _rows(self._run, answer):
                rows[:] = pickle.load(self._answers)
            self._run.take_as_done(answer.stop)
        else:
            self.moments = answer


@contextmanager
def helper_for(run: Run[Any], goal: int) -> Iterator[Helper]:
    """Started afresh, since a fork would inherit locks that the screen's thread holds."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # out of reach of the terminal's signals
    ) as process:
        assert process.stdin
        assert process.stdout
        try:
            with process.stdin as question:
                question.write(_question(run, goal))
            yield Helper(run, process.stdout)
        finally:
            process.kill()


def _question(run: Run[Any], goal: int) -> bytes:
    return pickle.dumps((type(run.scenario), run.scenario.as_data(), run.number, run.edits, goal))


def _rows(run: Run[Any], steps: range) -> Iterator[Array]:
    for name, layout in run.layouts.items():
        for key, column in layout.items():
            first = column.rows(steps.start) if steps.start else 0  # some have a row for step 0
            yield run.tracks[name][key][first : column.rows(steps.stop)]


def _help(question: IO[bytes], answers: IO[bytes]) -> None:
    schema, data, number, edits, goal = pickle.load(question)
    run = new_run(schema.model_validate(data), number, edits)
    # Whole flights, since a row may be written as late as departure.
    for flights in stretches(range(-(-goal // run.stride))):
        steps = range(run.length, run.advance(len(flights) * run.stride).length)
        for answer in (steps, *_rows(run, steps)):
            pickle.dump(answer, answers)
        answers.flush()
    run.advance()
    pickle.dump({name: moments_of(run, name) for name in run.names}, answers)


if __name__ == "__main__":
    gc.set_threshold(500_000)  # it is mostly importing, and soon over
    _help(sys.stdin.buffer, sys.stdout.buffer)
