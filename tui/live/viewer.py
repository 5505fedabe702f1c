"""One run being watched: where the cursor is, what is in view, and the what-ifs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from engine.config.mending import nearest
from engine.config.schema import BEFORE, LONGEST_SETTING, YOU, BaseScenario, Look, WhatIf
from engine.errors import InputError
from engine.experiment.run import Edit, Run
from engine.experiment.what_ifs import WhatIfs
from engine.recording import Recording
from tui.live.playback import Playback
from tui.live.versions import Versions
from tui.scene import Scene
from tui.studies import presentation_of


class Viewer:
    """The focus and the like are remembered as asked for, even while a what-if has removed them."""

    def __init__(self, recording: Recording, speed: float | None = None) -> None:
        run = recording.run
        self.presentation = presentation_of(run.scenario)
        self.notify: Callable[[], object] = lambda: None
        self.versions = Versions(recording, lambda: self.notify())
        self.playback = Playback(speed or self.presentation.speed)
        self.changes = 0
        self.notice = ""
        self.goal = 0
        self.view = self.presentation.first_view(run.scenario)
        self.layer = ""  # what a map is coloured by
        self.beside = ""  # a contender, an evaluator or BEFORE
        self.hidden = run.interactive and run.length < run.steps
        self._focus, self._evaluator = YOU * run.interactive, ""
        self._selected: int | None = None
        self._offer = 0.0

    @property
    def run(self) -> Run[Any]:
        return self.versions.feed.run

    @property
    def ready(self) -> bool:
        return self.versions.feed.ready

    @property
    def busy(self) -> bool:
        return self.versions.busy

    @property
    def problem(self) -> str:
        return self.versions.feed.problem

    @property
    def edits(self) -> Sequence[Edit]:
        """The person's own, with any that are still being simulated."""
        return self.versions.revisions.of(self.versions.own).edits

    @property
    def choices(self) -> list[int]:
        return self.versions.choices

    @property
    def scenario_now(self) -> BaseScenario:
        """As the what-ifs leave it for the next step."""
        revision = self.versions.revision
        scenario: BaseScenario = revision.phases[revision.edits_by(self.goal)]
        return scenario

    @property
    def last_step(self) -> int:
        return self.versions.coming.last_step

    @property
    def step_to_change(self) -> int:
        """Nothing follows the last step, so a change made there joins the latest one before it."""
        revision = self.versions.revision
        if self.goal < revision.scenario.total_steps:
            return self.goal
        return revision.edits[-1].step if revision.edits else 0

    @property
    def cursor(self) -> int:
        return min(self.goal, self.run.length) if self.ready else 0

    @property
    def is_playing_yourself(self) -> bool:
        return self.run.interactive and not self.run.recorded

    @property
    def is_your_turn(self) -> bool:
        run = self.versions.coming.run
        can_go_on = self.is_playing_yourself and not run.recorded and not self.problem
        return can_go_on and self.goal == len(self.choices) < run.steps

    @property
    def focus(self) -> str:
        known = self._focus in self.run.names
        return self._focus if known else self.presentation.first_focus(self.run.scenario)

    @focus.setter
    def focus(self, name: str) -> None:
        self.beside = self.focus if self.beside == name else self.beside  # they change sides
        self._focus = name

    @property
    def evaluator(self) -> str:
        names: list[str] = self.run.scenario.evaluator_names
        return self._evaluator if self._evaluator in names else next(iter(names), "")

    @evaluator.setter
    def evaluator(self, name: str) -> None:
        self.beside = self.evaluator if self.beside == name else self.beside
        self._evaluator = name

    @property
    def selected(self) -> int | None:
        """A state or price, by its number."""
        return self._selected_in(self.run)

    @selected.setter
    def selected(self, number: int | None) -> None:
        self._selected = number

    @property
    def pick(self) -> int:
        """The position of the price or fare that the person is about to offer."""
        options = self.presentation.options(self.run.scenario)
        return options.index(nearest(self._offer, options))

    @pick.setter
    def pick(self, position: int) -> None:
        self._offer = self.presentation.options(self.run.scenario)[position]

    @property
    def is_comparing(self) -> bool:
        named = self.beside in (*self.run.names, *self.run.scenario.evaluator_names)
        return named or (self.beside == BEFORE and bool(self.versions.wanted))

    @property
    def look(self) -> Look:
        names = {"focus": self.focus, "evaluator": self.evaluator, "colour": self.layer}
        names["beside"] = self.beside * self.is_comparing
        given = {key: name or None for key, name in names.items()}
        return Look(view=self.view, state=self.selected, hidden=self.hidden, **given)

    def take_look(self, look: Look) -> None:
        """One without a view changes nothing."""
        if not look.view or look.view not in self.run.scenario.VIEWS:
            return
        self.view, self._selected, self.beside = look.view, look.state, look.beside or ""
        self._focus, self._evaluator = look.focus or self._focus, look.evaluator or self._evaluator
        self.layer = look.colour if look.colour and look.colour in self.presentation.layers else ""
        self.hidden = look.hidden
        if look.colour and not self.layer:
            self.notice = f"There is no colouring called {look.colour}."

    def scene(self, kept: dict[Any, Any]) -> Scene[Any]:
        run: Any = self.run
        ahead, upcoming = self.versions.feed.ahead, None
        if self.is_your_turn and ahead.length > run.length:
            upcoming = int(ahead.tracks[YOU][self.presentation.arrival_column][run.length])
        return Scene(
            run,
            self.cursor,
            self.focus,
            self.evaluator,
            self.selected,
            unchanged=self._ghost(),
            pick=self.pick if self.is_your_turn else None,
            upcoming=upcoming,
            hidden=self.hidden,
            through=self.playback.through,
            layer=self.layer,
            kept=kept,
        )

    def rival(self, kept: dict[Any, Any]) -> Scene[Any] | None:
        """The scene that goes beside this one, if any does."""
        if not self.beside:
            return None
        scene, earlier = self.scene(kept), self.versions.earlier
        if self.beside in self.run.names:
            return replace(scene, focus=self.beside, pick=None)
        if self.beside in self.run.scenario.evaluator_names:
            return replace(scene, evaluator=self.beside)
        if self.beside != BEFORE or not earlier or not earlier.ready:
            return None
        run, evaluators = earlier.run, earlier.run.scenario.evaluator_names
        return Scene(
            run,
            min(scene.step, run.length),
            scene.focus
            if scene.focus in run.names
            else self.presentation.first_focus(run.scenario),
            scene.evaluator if scene.evaluator in evaluators else next(iter(evaluators), ""),
            self._selected_in(run),
            hidden=self.hidden,
            through=scene.through,
            layer=self.layer,
            kept=kept,
        )

    def sync(self) -> None:
        """Take up what the threads have done, and tell them where the cursor is."""
        if problem := self.versions.sync(self.goal, self._focus_followed()):
            self.notice = problem
        self.goal = min(self.goal, self.last_step)
        self.versions.feed.follow(self.goal, self._focus_followed())

    def close(self) -> None:
        self.versions.close()

    def go_to(self, step: int) -> None:
        self.goal = max(0, min(step, self.last_step))

    def move(self, steps: int) -> None:
        """Moving on from the person's latest step offers their pick."""
        if steps > 0 and self.is_your_turn:
            coming = self.versions.coming.run
            offer = nearest(self._offer, self.presentation.options(coming.scenario))
            self.versions.choose(offer, min(steps, coming.steps - self.goal))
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

    def what_if(self, settings: Sequence[str]) -> None:
        """Change settings at this step; with none, take all changes back."""
        if any(len(setting) > LONGEST_SETTING for setting in settings):
            raise InputError("That is too long for a what-if. Put it in a scenario file.")
        what_ifs: WhatIfs = ()
        if settings:
            for step in (self.goal, self.step_to_change):
                what_ifs = (*self.versions.wanted, WhatIf(step=step, settings=list(settings)))
                if self.versions.revisions.of(what_ifs).restarts == what_ifs:
                    break  # a restart keeps the step to return to
        self.versions.change(what_ifs, self.cursor)
        self.changes += 1
        self.go_to(self.goal)

    def travel(self, direction: int) -> bool:
        """Undo or redo a what-if; False if there is none to."""
        left, at_end = self.versions.own, self.goal == self.last_step
        if not self.versions.travel(direction, self.cursor):
            return False
        self.changes += 1
        # A shorter horizon pulls the cursor back, and undoing it lets the cursor go again.
        self.go_to(max(self.goal, left[-1].step) if left and at_end else self.goal)
        return True

    def _focus_followed(self) -> str:
        return "" if self.hidden else self.focus

    def _selected_in(self, run: Run[Any]) -> int | None:
        exists = (self._selected or 0) < self.presentation.subjects(run.scenario)
        return self._selected if exists else None

    def _ghost(self) -> Run[Any] | None:
        """The earlier run, once it has parted from this one, if their curves can share a chart."""
        run, earlier = self.run, self.versions.earlier
        if not earlier or not earlier.ready:
            return None
        restarted = self.versions.revisions.of(self.versions.shown).restarts
        parted = restarted or any(edit.step < self.cursor for edit in run.edits)
        one, other = ((r.names, r.scenario.evaluator_names, r.stride) for r in (run, earlier.run))
        return earlier.run if parted and one == other else None
