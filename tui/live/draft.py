"""All that a person has done to a run, whatever has been simulated so far."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any, NamedTuple

from engine.errors import InputError
from engine.experiment.run import Edit, Mark, Run
from engine.recording import Recording
from tui.live.feed import play_choices


def first_difference(run: Run[Any], edits: Sequence[Edit]) -> int:
    """How many of its steps the run would keep if these were its edits."""
    pairs = zip_longest(run.edits, sorted(edits, key=lambda edit: edit.step))
    changed = (edit.step for old, new in pairs if old != new for edit in (old, new) if edit)
    return min([run.length, *changed])


class Draft(NamedTuple):
    shown: Run[Any]  # a snapshot, which may not have the latest edits and choices yet
    edits: Sequence[Edit]
    choices: Sequence[int]
    marks: Sequence[Mark]
    cursor: int

    def recording(self, patience: float | None = None) -> Recording:
        """This may simulate, for at most `patience` seconds: a plugin can loop for ever."""
        shown, shared = self.shown, first_difference(self.shown, self.edits)
        runs, edited = [shown.snapshot()], shown.fork(self.edits)
        # Steps can be dropped if opening will make them again. A person's choices it will not,
        # nor perhaps the steps of a recording.
        repeatable = not (shown.interactive or shown.recorded)
        if edited.layouts == shown.layouts and (repeatable or shared == shown.length):
            runs[0].length, runs[0].edits = shared, edited.edits
        elif repeatable:  # the what-if needs other columns
            runs = [edited]

        def catch_up() -> None:
            with suppress(InputError):  # the screen says why, and stays with the run that it shows
                runs.append(self.simulated(shared))

        if runs[0].edits != edited.edits or shown.length < len(self.choices):
            thread = threading.Thread(target=catch_up, daemon=True)
            thread.start()
            thread.join(patience)
        return Recording(runs[-1], self.marks, self.cursor)

    def simulated(self, shared: int = 0) -> Run[Any]:
        """A new run with the edits and choices, checked against the first `shared` steps shown."""
        run = self.shown.fork(self.edits)
        run.retrace(self.shown, shared)
        play_choices(run, self.choices)
        return run
