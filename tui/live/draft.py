"""All that a person has done to a run, whatever has been simulated so far."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any, NamedTuple

from engine.config.schema import WhatIf
from engine.errors import InputError
from engine.experiment.run import Edit, Run
from engine.recording import Recording


def first_difference(run: Run[Any], edits: Sequence[Edit]) -> int:
    """How many of its steps the run would keep if these were its edits."""
    pairs = zip_longest(run.edits, sorted(edits, key=lambda edit: edit.step))
    changed = (edit.step for old, new in pairs if old != new for edit in (old, new) if edit)
    return min([run.length, *changed])


class Draft(NamedTuple):
    story: Recording  # its run is a snapshot, which may not have the latest edits and choices yet
    edits: Sequence[Edit]
    choices: Sequence[int]
    shown_what_ifs: Sequence[WhatIf]  # those that the snapshot has
    fewest_steps: int = 0  # to save, even if the snapshot has not got so far

    @property
    def shown(self) -> Run[Any]:
        return self.story.run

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

        fewest = 0 if patience else self.fewest_steps

        def catch_up() -> None:
            with suppress(InputError):  # the screen says why, and stays with the run that it shows
                run = self.simulated(shared)
                runs.append(run.advance(fewest - run.length) if fewest > run.length else run)

        if runs[0].edits != edited.edits or shown.length < max(len(self.choices), fewest):
            thread = threading.Thread(target=catch_up, daemon=True)
            thread.start()
            thread.join(patience)
        if runs[-1].edits == edited.edits:
            return self.story._replace(run=runs[-1])
        # The latest what-ifs failed, so those that are saved must be the run's own.
        return self.story._replace(run=runs[-1], what_ifs=self.shown_what_ifs)

    def simulated(self, shared: int = 0) -> Run[Any]:
        """A new run with the edits and choices, checked against the first `shared` steps shown."""
        run = self.shown.fork(self.edits)
        run.retrace(self.shown, shared)
        run.play(self.choices)
        return run
