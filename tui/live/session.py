"""A run as a show: its marks and its tour, where playing pauses, and what there is to save."""

from collections.abc import Sequence
from pathlib import Path

from engine.config.schema import BEFORE, PLACEHOLDER, Look, WhatIf
from engine.errors import InputError
from engine.experiment.run import MAX_MARKS, Mark
from engine.experiment.tour import Slide, slides_of
from engine.formatting import MISSING
from engine.recording import Recording
from engine.studies import definition_of
from tui.live.draft import Draft
from tui.live.viewer import Viewer
from tui.source import Source

PLAY_ON_SECONDS = 6  # from one stop of a tour to the next, at most


class Session(Viewer):
    def __init__(
        self,
        source: Source,
        recording: Recording,
        speed: float | None = None,
        rescued_from: Path | None = None,
    ) -> None:
        super().__init__(recording, speed)
        self.source, self.rescued_from = source, rescued_from
        self._player = recording.player
        self.changes, self.saved_changes = int(rescued_from is not None), 0
        self.goal = recording.cursor if rescued_from else 0
        opened = {"what_ifs": list(self.versions.own)}
        # In the order of the show. One that does not say what was on screen saw the whole run.
        self.marks = [m if m.view else m.model_copy(update=opened) for m in recording.marks]
        self.slides = slides_of(self.versions.revisions)
        self.slide_number: int | None = None
        self._visited: Mark | None = None
        # A replay goes through its marks' what-ifs, until the person makes one of their own.
        self._replaying = None if rescued_from else self.versions.own
        self._seen: list[Mark] = []
        self._usual_speed: float | None = None  # while it plays on to the next stop

    @property
    def unsaved(self) -> bool:
        return self.changes != self.saved_changes

    @property
    def slide(self) -> Slide | None:
        return None if self.slide_number is None else self.slides[self.slide_number]

    @property
    def captioned(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.caption]

    @property
    def is_playing_on(self) -> bool:
        return self._usual_speed is not None

    @property
    def awaits_next_caption(self) -> bool:
        """At a caption, or in a replay, Enter goes to the next."""
        here, replaying = self.mark_here, self.run.recorded and self._follows_marks
        at_caption = bool(here and here.caption) and not self.is_playing_yourself
        return at_caption or (replaying and any(m not in self._seen for m in self.captioned))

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
        secret = self.hidden and self.is_playing_yourself

        def figure(name: str) -> str:
            if known and run.scenario.knows_fact(name) and (name == "step" or not secret):
                return definition_of(run.scenario).fact(run, name, mark.step)
            return MISSING

        return PLACEHOLDER.sub(lambda found: figure(found[1]), mark.caption)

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
        automatic = [] if self.hidden else self.versions.feed.moments.get(self.focus, [])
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

    def show_slide(self, number: int) -> None:
        self.slide_number = number
        self._take_slides_what_ifs(mark := self.slides[number].mark)
        self._pause_at(mark)

    def next_slide(self, direction: int) -> None:
        assert self.slide_number is not None
        number, playing_on = self.slide_number + direction, self.is_playing_on
        if number == len(self.slides):
            self.leave_tour()
            self.notice = "That was the last stop. The run is yours: ? lists the keys."
        elif direction < 0 or playing_on or not self.play_on():
            self.show_slide(max(0, number + (playing_on and direction < 0)))

    def leave_tour(self) -> None:
        """Its what-ifs stay, as the person's own."""
        self.slide_number = None
        if self.versions.borrowed and not self.versions.own:
            self.versions.change(self.versions.borrowed, self.cursor)
        self.give_back()

    def toggle(self) -> None:
        if self.playback.playing:
            self.playback.pause()
            return
        if self.play_on():
            return
        if self._at_end() and not self._upcoming():
            self.goal = 0
        if not self.goal and not self.mark_here:
            self._seen.clear()
        if mark := self._upcoming():
            if not self.head_for(mark):
                self._pause_at(mark)
                return
        elif self._follows_marks and self.mark_here:
            self.give_back()
        self.playback.play()

    def tick(self) -> None:
        if not self.playback.playing:
            self._slow_down()
        due = self.playback.steps_due()
        if not due or not self.ready or self.goal > self.run.length or not self.versions.settled:
            return
        following = self.slides[(self.slide_number or 0) + 1].mark if self.is_playing_on else None
        met = (m for m in self.captioned if self.goal < m.step <= self.goal + due)
        stops = (mark for mark in met if not self._follows_marks or self.fits(mark))
        if following and following.step <= self.goal + due:
            self.next_slide(1)
        elif not following and (mark := min(stops, key=lambda mark: mark.step, default=None)):
            self.move(mark.step - self.goal)
            self._pause_at(mark)
        elif self._at_end():
            self.playback.pause()
        else:
            self.move(due)

    def draft(self) -> Draft:
        versions, (run, its_what_ifs) = self.versions, self.versions.to_save()
        restarted = versions.revisions.of(versions.own).restarts
        offers = versions.offers if versions.offers_differ() else []
        origin = versions.revisions.origin if restarted else None
        story = Recording(
            run,
            tuple(self.marks),
            min(self.goal, run.steps),
            self._player,
            what_ifs=versions.own,
            origin=origin,
            offers=tuple(offers),
        )
        return Draft(story, self.edits, tuple(versions.choices_in(versions.own)), its_what_ifs)

    @property
    def _follows_marks(self) -> bool:
        return self._replaying == self.versions.own and not (self.slide or self.is_playing_yourself)

    def _upcoming(self) -> Mark | None:
        """The mark that playing heads for, from the start of a replay or from another mark."""
        here = self.mark_here
        if self._follows_marks and (not self.goal or (here and here in self._seen)):
            return next((mark for mark in self.captioned if mark not in self._seen), None)
        return None

    def play_on(self) -> bool:
        """From a stop that says so, if the next lies ahead."""
        slide, later = self.slide, self.slides[(self.slide_number or 0) + 1 :]
        if not slide or not slide.plays_on or not later or later[0].mark.step <= self.goal:
            return False
        self._take_slides_what_ifs(later[0].mark)
        speed = self._usual_speed = self._usual_speed or self.playback.speed
        self.playback.speed = max(speed, (later[0].mark.step - self.goal) // PLAY_ON_SECONDS)
        self.playback.play()
        return True

    def _slow_down(self) -> None:
        self.playback.speed, self._usual_speed = self._usual_speed or self.playback.speed, None

    def _pause_at(self, mark: Mark) -> None:
        self.playback.pause()
        self._slow_down()
        self.go_to(mark.step)
        self.take_look(mark)
        self._visited = mark
        self._seen.append(mark)

    def _take_what_ifs(self, mark: Mark) -> None:
        own = self.versions.own
        self.versions.borrow(own if self._agrees(mark, own) else tuple(mark.what_ifs), self.cursor)

    def _take_slides_what_ifs(self, mark: Mark) -> None:
        """A tour with none of its own goes along with the person's, unless they restart the run."""
        versions = self.versions
        scripted = any(slide.mark.what_ifs for slide in self.slides)
        if scripted or versions.revisions.of(versions.own).restarts:
            versions.borrow(tuple(mark.what_ifs), self.cursor)

    def _agrees(self, mark: Mark, what_ifs: Sequence[WhatIf]) -> bool:
        theirs, ours = tuple(mark.what_ifs), tuple(what_ifs)
        if mark.beside == BEFORE:
            return theirs == ours
        return self.versions.revisions.agree(theirs, ours, mark.step)

    def _at_end(self) -> bool:
        waiting = self.is_your_turn or not self.versions.settled
        return self.ready and self.goal >= self.last_step and not waiting
