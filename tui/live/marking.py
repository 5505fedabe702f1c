"""A person's marks. Each remembers its screen, and the what-ifs that had been made by then."""

from collections.abc import Sequence

from engine.config.schema import BEFORE, PLACEHOLDER, Look, WhatIf
from engine.errors import InputError
from engine.experiment.run import MAX_MARKS, Mark
from engine.formatting import MISSING
from engine.recording import Recording
from engine.studies import definition_of
from tui.live.viewer import Viewer


class Marking(Viewer):
    def __init__(self, recording: Recording, speed: float | None = None) -> None:
        super().__init__(recording, speed)
        opened = {"what_ifs": list(self.versions.own)}
        # In the order of the show. One that does not say what was on screen saw the whole run.
        self.marks = [m if m.view else m.model_copy(update=opened) for m in recording.marks]
        self._visited: Mark | None = None
        self._seen: list[Mark] = []  # since the run was last played from its start

    @property
    def captioned(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.caption]

    @property
    def mark_here(self) -> Mark | None:
        """Of several at this step, the one that best matches the screen."""
        here = [mark for mark in self.marks if mark.step == self.goal]
        return max(here, key=lambda m: (self.shows(m), m is self._visited), default=None)

    def fits(self, mark: Mark) -> bool:
        """Whether the run on screen is, up to the mark, the one that its author saw."""
        return self._agrees(mark, self.versions.wanted)

    def shows(self, mark: Mark) -> bool:
        look = self.look
        same = all(getattr(mark, key) == getattr(look, key) for key in Look.model_fields)
        return (same or not mark.view) and self.fits(mark)

    def words_of(self, mark: Mark) -> str:
        """Its caption, with the figures of the run on screen."""
        run = self.run
        if not mark.figures:
            return mark.caption
        known = self.ready and self.versions.settled and run.length >= mark.step
        secret = self.hidden and run.interactive

        def can_say(name: str) -> bool:
            return known and run.scenario.knows_fact(name) and (name == "step" or not secret)

        template = PLACEHOLDER.sub(lambda it: it[0] if can_say(it[1]) else MISSING, mark.caption)
        return definition_of(run.scenario).caption(run, template, mark.step)

    def new_mark(self, caption: str = "", *, figures: bool = True) -> Mark:
        look, what_ifs = self.look.model_dump(), list(self.versions.wanted)
        return Mark(step=self.goal, caption=caption, figures=figures, what_ifs=what_ifs, **look)

    def set_mark(self, caption: str, *, figures: bool = True) -> None:
        """Mark this screen, or reword its mark."""
        mark = self.new_mark(caption, figures=figures)
        if (old := self.mark_here) and self.shows(old):
            self.remove_mark(old, mark)
        elif len(self.marks) >= MAX_MARKS:
            raise InputError(f"A run can have {MAX_MARKS:,} marks.")
        else:
            self.marks.append(mark)
            self.changes += 1
        self._visited = mark
        self._seen.append(mark)

    def remove_mark(self, mark: Mark, *in_its_place: Mark) -> None:
        at = self.marks.index(mark)
        self.marks[at : at + 1] = in_its_place
        self.changes += 1

    def move_mark(self, mark: Mark, by: int) -> None:
        at = self.marks.index(mark)
        self.marks.insert(max(0, at + by), self.marks.pop(at))
        self.changes += 1

    def moments(self) -> list[Mark]:
        """The what-ifs, and the automatic marks of the contender in focus."""
        made = ((each.step, ", ".join(each.settings)) for each in self.versions.shown)
        what_ifs = [Mark(step=step, caption=f"What if: {said}"[:600]) for step, said in made]
        automatic = [] if self.hidden else self.versions.feed.moments(self.focus)
        reached = (mark for mark in [*what_ifs, *automatic] if mark.step <= self.run.steps)
        return sorted(reached, key=lambda mark: mark.step)

    def next_mark(self, direction: int) -> bool:
        """Along the timeline, to the person's marks and the automatic ones. False at its end."""
        marks = sorted([*self.marks, *self.moments()], key=lambda m: m.step)[::direction]
        own = {id(mark) for mark in self.marks}
        here = self._visited if self._visited and self._visited.step == self.goal else None
        beyond = marks[marks.index(here) + 1 :] if here in marks else []
        ahead = [mark for mark in beyond if mark.step == self.goal and id(mark) in own]
        ahead += [mark for mark in marks if (mark.step - self.goal) * direction > 0]
        if not ahead:
            return False
        target = next((m for m in ahead if m.step == ahead[0].step and id(m) in own), None)
        if target:
            self.visit(target)
        else:
            self.playback.pause()
            self.go_to(ahead[0].step)
        return True

    def next_caption(self) -> None:
        """In the order of the show."""
        marks, here = self.captioned, self.mark_here
        unseen = [mark for mark in marks if mark not in self._seen]
        if (
            later := marks[marks.index(here) + 1 :]
            if here in marks and here in self._seen
            else unseen
        ):
            self.visit(later[0])
        else:
            self.give_back()
            self.notice = "That was the last caption. The run is yours: ? lists the keys."

    def visit(self, mark: Mark) -> None:
        """Show what its author saw."""
        self._take_what_ifs(mark)
        self._pause_at(mark)

    def head_for(self, mark: Mark) -> bool:
        """Take up its what-ifs; False if it cannot be reached by playing on from here."""
        restarts = self.versions.revision.restarts
        self._take_what_ifs(mark)
        return mark.step > self.goal and (
            not self.goal or self.versions.revision.restarts == restarts
        )

    def give_back(self) -> bool:
        """Return from a mark's what-ifs to the person's own; False if they never left."""
        borrowed, self.versions.borrowed = self.versions.borrowed, None
        self.go_to(self.goal)
        return borrowed is not None

    def _pause_at(self, mark: Mark) -> None:
        self.playback.pause()
        self.go_to(mark.step)
        self.take_look(mark)
        self._visited = mark
        self._seen.append(mark)

    def _take_what_ifs(self, mark: Mark) -> None:
        own = self.versions.own
        self.versions.borrow(own if self._agrees(mark, own) else tuple(mark.what_ifs), self.cursor)

    def _agrees(self, mark: Mark, what_ifs: Sequence[WhatIf]) -> bool:
        theirs, ours = tuple(mark.what_ifs), tuple(what_ifs)
        if mark.beside == BEFORE:
            return theirs == ours
        return self.versions.revisions.agree(theirs, ours, mark.step)
