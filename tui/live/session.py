"""One run being watched: where the cursor is, what is in view, and what the person has added."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from engine.config.schema import LONGEST_SETTING, MAX_EDITS, YOU, BaseScenario, Stop
from engine.errors import InputError
from engine.experiment.run import MAX_MARKS, Edit, Mark, Run
from engine.recording import Recording
from tui.live.draft import Draft, first_difference
from tui.live.feed import Feed
from tui.live.playback import Playback
from tui.scene import Scene
from tui.source import Source
from tui.studies import presentation_of


class Session:
    def __init__(
        self,
        source: Source,
        recording: Recording,
        speed: float | None = None,
        rescued_from: Path | None = None,
    ) -> None:
        run = recording.run
        scenario = run.scenario
        self.source, self.rescued_from = source, rescued_from
        self.presentation = presentation_of(scenario)
        self.notify: Callable[[], object] = lambda: None
        self.playback = Playback(speed or self.presentation.speed)
        self.marks = {mark.step: mark.caption for mark in recording.marks}
        self.changes, self.saved_changes = int(rescued_from is not None), 0
        self.notice = ""
        self.view = scenario.VIEWS[0]
        self.focus = YOU if run.interactive else self.presentation.first_focus(scenario)
        self.evaluator = next(iter(scenario.evaluator_names), "")
        options = self.presentation.options(scenario)
        self.selected: int | None = None  # a state or price, by its number
        self.layer = ""  # what a map is coloured by
        self.pick = options.index(min(options, key=abs))
        self.hidden = run.interactive and run.length < run.steps
        self.stop_number: int | None = None  # in the tour
        self.goal = recording.cursor if rescued_from else 0
        self.choices: list[int] = run.column(YOU, run.CHOICE).tolist() if run.interactive else []
        self._feed = self._new_feed(run)
        self._next: Feed | None = None  # takes the place of `_feed` once it has caught up
        self._unchanged: Feed | None = None
        if run.recorded and run.length < run.steps:
            self._next = self._fork(run.edits, run.length)
        if run.edits:
            self._unchanged = self._fork((), min(run.edits[0].step, run.length))

    @property
    def run(self) -> Run[Any]:
        return self._feed.run

    @property
    def ready(self) -> bool:
        return self._feed.ready

    @property
    def busy(self) -> bool:
        return self._next is not None or any(feed.busy for feed in self._feeds())

    @property
    def edits(self) -> Sequence[Edit]:
        """With any that are still being simulated."""
        return (self._next or self._feed).run.edits

    @property
    def scenario_now(self) -> BaseScenario:
        """As the what-ifs leave it for the next step."""
        scenario: BaseScenario = (self._next or self._feed).run.scenario_at(self.goal + 1)
        return scenario

    @property
    def last_step(self) -> int:
        return (self._next or self._feed).last_step

    @property
    def unsaved(self) -> bool:
        return self.changes != self.saved_changes

    @property
    def problem(self) -> str:
        return self._feed.problem

    @property
    def cursor(self) -> int:
        return min(self.goal, self.run.length) if self.ready else 0

    @property
    def is_your_turn(self) -> bool:
        run = self.run
        can_go_on = run.interactive and not run.recorded and not self.problem
        return can_go_on and self.goal == len(self.choices) < run.steps

    @property
    def stop(self) -> Stop | None:
        return None if self.stop_number is None else self.run.scenario.tour[self.stop_number]

    def scene(self, kept: dict[Any, Any]) -> Scene[Any]:
        run: Any = self.run
        scout, upcoming = self._feed.scout, None
        if self.is_your_turn and scout.length > run.length:
            upcoming = int(scout.tracks[YOU][self.presentation.arrival_column][run.length])
        ghost = self._unchanged
        return Scene(
            run,
            self.cursor,
            self.focus,
            self.evaluator,
            self.selected,
            unchanged=ghost.run if ghost and ghost.ready and run.edits else None,
            pick=self.pick if self.is_your_turn else None,
            upcoming=upcoming,
            hidden=self.hidden,
            through=self.playback.through,
            layer=self.layer,
            kept=kept,
        )

    def sync(self) -> None:
        """Take up what the threads have done, and tell them where the cursor is."""
        for feed in self._feeds():
            if feed.crash:
                raise feed.crash
        if self._next and (self._next.ready or self._next.problem):
            self._take_next(self._next)
        self.goal = min(self.goal, self.last_step)
        for feed in self._feeds():
            feed.follow(self.goal, self.focus if feed is self._feed and not self.hidden else "")

    def close(self) -> None:
        for feed in self._feeds():
            feed.stop()

    def go_to(self, step: int) -> None:
        self.goal = max(0, min(step, self.last_step))

    def move(self, steps: int) -> None:
        """Moving on from the person's latest step offers their pick."""
        if steps > 0 and self.is_your_turn:
            self.choices += [self.pick] * min(steps, self.run.steps - self.goal)
            self._feed.meet_choices()
            self.changes += 1
        self.go_to(self.goal + steps)

    def jump(self, direction: int) -> None:
        """A whole flight or 100 customers; a person's pick holds to the end of this one."""
        stride = self.run.stride
        self.move(
            stride - self.goal % stride
            if self.is_your_turn and direction > 0
            else stride * direction
        )

    def toggle(self) -> None:
        if self.playback.playing:
            self.playback.pause()
            return
        if self._at_end():
            self.goal = 0
        self.playback.play()

    def tick(self) -> None:
        due = self.playback.steps_due()
        if self.ready and self.goal <= self.run.length:
            if due and self._at_end():
                self.playback.pause()
            self.move(due)

    def stops(self) -> list[Mark]:
        """The person's marks and the automatic ones, in order."""
        own = (Mark(step=step, caption=text or "Your mark.") for step, text in self.marks.items())
        edits = (Mark(step=e.step, caption=f"What if: {e.setting}"[:600]) for e in self.run.edits)
        automatic = [] if self.hidden else self._feed.moments.get(self.focus, [])
        return sorted([*own, *edits, *automatic], key=lambda mark: mark.step)

    def set_mark(self, caption: str | None) -> None:
        """With None, take it away."""
        if caption is None:
            del self.marks[self.goal]
        elif len(self.marks) >= MAX_MARKS and self.goal not in self.marks:
            raise InputError(f"A run can have {MAX_MARKS:,} marks.")
        else:
            self.marks[self.goal] = caption
        self.changes += 1

    def visit(self, number: int) -> None:
        """Go to a stop of the tour."""
        self.stop_number, stop = number, self.run.scenario.tour[number]
        self.playback.pause()
        self.go_to(stop.step)
        self.view, self.focus = stop.view, stop.focus or self.focus
        self.evaluator = stop.evaluator or self.evaluator
        self.selected, self.layer = None, ""

    def what_if(self, settings: Sequence[str]) -> None:
        """Change settings from this step on; with none, take all changes back."""
        if any(len(setting) > LONGEST_SETTING for setting in settings):
            raise InputError("That is too long for a what-if. Put it in a scenario file.")
        added = [Edit(step=self.goal, setting=setting) for setting in settings]
        edits = [*self.edits, *added] if added else []
        if len(edits) > MAX_EDITS:
            raise InputError(f"A run can have {MAX_EDITS} what-ifs.")
        feed = self._fork(edits, min(self.cursor, first_difference(self.run, edits)))
        if self._next:
            self._next.stop()
        self._next, self.changes = feed, self.changes + 1

    def draft(self) -> Draft:
        marks = [Mark(step=step, caption=text) for step, text in sorted(self.marks.items())]
        return Draft(self.run.snapshot(), self.edits, tuple(self.choices), marks, self.goal)

    def _at_end(self) -> bool:
        return self.ready and self.goal >= self.last_step and not (self.is_your_turn or self._next)

    def _feeds(self) -> list[Feed]:
        return [feed for feed in (self._feed, self._next, self._unchanged) if feed]

    def _new_feed(self, run: Run[Any], copying: tuple[Run[Any], int] | None = None) -> Feed:
        return Feed(run, self.choices, lambda: self.notify(), copying)

    def _fork(self, edits: Sequence[Edit], shared: int) -> Feed:
        return self._new_feed(self.run.fork(edits), (self.run.snapshot(), shared))

    def _take_next(self, feed: Feed) -> None:
        self._next, old = None, self._feed
        if not feed.ready:
            # An unfinished recording that cannot go on can still be replayed.
            self.notice = feed.problem if feed.run.edits != old.run.edits else ""
            return
        self._feed = feed
        if feed.run.edits and not old.run.edits and not self._unchanged:
            self._unchanged = old
        else:
            old.stop()
