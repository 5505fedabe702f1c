"""A run as a show: its tour, where playing pauses, and what there is to save."""

from pathlib import Path

from engine.config.schema import BaseScenario
from engine.experiment.run import Mark
from engine.experiment.tour import Slide, slides_of
from engine.recording import Recording
from tui.live.draft import Draft
from tui.live.labels import source_of
from tui.live.marking import Marking
from tui.source import Source

PLAY_ON_SECONDS = 6  # from one stop of a tour to the next, at most
READY_SECONDS = 0.2


class Session(Marking):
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
        self.slides = slides_of(self.versions.revisions)
        self.slide_number: int | None = None
        # A replay goes through its marks' what-ifs, until the person makes one of their own.
        self._replaying = bool(self.captioned) and not rescued_from
        self._usual_speed: float | None = None  # while it plays on to the next stop

    @property
    def unsaved(self) -> bool:
        return self.changes != self.saved_changes

    @property
    def slide(self) -> Slide | None:
        return None if self.slide_number is None else self.slides[self.slide_number]

    @property
    def is_playing_on(self) -> bool:
        return self._usual_speed is not None and self.playback.playing and bool(self.slide)

    @property
    def awaits_next_caption(self) -> bool:
        """At a caption, or in a replay, Enter goes to the next."""
        here, replaying = self.mark_here, self.run.recorded and self._follows_marks
        at_caption = bool(here and here.caption) and not self.is_playing_yourself
        return at_caption or (replaying and self._unseen is not None)

    def source_of(self, scenario: BaseScenario) -> Source:
        """With the settings that the what-ifs have changed from the start."""
        return source_of(scenario, self.source, self.versions.revisions.origin)

    def show_slide(self, number: int) -> None:
        self.slide_number = number
        self._slow_down()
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
        self._slow_down()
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
        if not self.goal and not (self._visited and self._visited.step == 0):
            self._seen.clear()
        if mark := self._upcoming():
            if not self.head_for(mark):
                self._pause_at(mark)
                return
        elif self._follows_marks and self.mark_here:
            self.give_back()
        self.playback.play()

    def get_going(self) -> None:
        """Wait a moment for the first step, so that the first frame is usually no placeholder."""
        self.versions.feed.get_ready(READY_SECONDS)
        self.tick()

    def tick(self) -> None:
        if not self.playback.playing:
            self._slow_down()
        due = self.playback.steps_due(self._beats())
        if not due or not self.ready or self.goal > self.run.length or not self.versions.settled:
            return
        following = self.slides[(self.slide_number or 0) + 1].mark if self.is_playing_on else None
        met = (m for m in self.captioned if self.goal < m.step <= self.goal + due)
        # The next in the show counts even if its what-ifs could not be made again.
        stops = (m for m in met if not self._follows_marks or self.fits(m) or m == self._unseen)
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
        choices, fewest = versions.choices_in(versions.own), run.steps * versions.feed.saves_whole
        return Draft(story, self.edits, tuple(choices), its_what_ifs, fewest)

    @property
    def _follows_marks(self) -> bool:
        return self._replaying and not (self.versions.touched or self.slide)

    @property
    def _unseen(self) -> Mark | None:
        return next((mark for mark in self.captioned if mark not in self._seen), None)

    def _upcoming(self) -> Mark | None:
        """The mark that playing heads for, from the start of a replay or from another mark."""
        here = self.mark_here
        if self._follows_marks and (not self.goal or (here and here in self._seen)):
            return self._unseen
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

    def _beats(self) -> int:
        seen = self.ready and self.playback.is_animating
        return self.presentation.beats(self.scene({}), self.view) if seen else 1

    def _slow_down(self) -> None:
        self.playback.speed, self._usual_speed = self._usual_speed or self.playback.speed, None

    def _take_slides_what_ifs(self, mark: Mark) -> None:
        """A tour with none of its own goes along with the person's, unless they restart the run."""
        versions = self.versions
        scripted = any(slide.mark.what_ifs for slide in self.slides)
        if scripted or versions.revisions.of(versions.own).restarts:
            versions.borrow(tuple(mark.what_ifs), self.cursor)

    def _at_end(self) -> bool:
        waiting = self.is_your_turn or not self.versions.settled
        return self.ready and self.goal >= self.last_step and not waiting
