"""The live view's keys: moving through a run, and choosing what to look at."""

from functools import partial

from textual import events

from engine import recording
from engine.config.schema import MAX_RUN_NUMBER, YOU
from engine.errors import InputError
from engine.recording import Recording
from engine.studies import new_run
from tui.draw.text import Block
from tui.live import rescue
from tui.live.guide import guide_to
from tui.live.session import Session
from tui.live.what_ifs import what_if
from tui.screens import live_forms
from tui.screens.dialogs import Inspector
from tui.screens.forms import Command, Palette
from tui.screens.keys import bindings
from tui.screens.live_keys import KEYS
from tui.screens.page import unless_unsaved
from tui.screens.presenting import Presenting
from tui.screens.sweeping import sweep_form

RESCUE_SECONDS = 3


class Live(Presenting):
    KEYS = KEYS
    BINDINGS = bindings(KEYS)

    @property
    def unsaved(self) -> str:
        return "this run's marks, what-ifs or choices" * self.session.unsaved

    def rescue(self) -> None:
        session = self.session
        path = session.rescued_from or rescue.new_path(session.source.name, recording.SUFFIX)
        recording.save(session.draft().recording(RESCUE_SECONDS), path)

    def give_up(self) -> None:
        rescue.release(self.session.rescued_from)

    def about(self, width: int) -> Block:
        session = self.session
        return guide_to(session.presentation, session.run.scenario, session.view, width)

    def commands(self) -> list[Command]:
        return [*live_forms.commands(self.session, super().commands()), *self.changes()]

    async def action_palette(self) -> None:
        self.session.playback.pause()
        change = partial(what_if, self.session)
        await self.app.push_screen(Palette(self.commands(), self.perform, change))

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.app.call_later(self.perform, "scroll_by(0.2)")

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.app.call_later(self.perform, "scroll_by(-0.2)")

    def action_seek(self, column: int) -> None:
        """To a column of the timeline, which has a margin of one on each side."""
        self._pause_at(-(-(column - 1) * self.session.run.steps // (self.size.width - 3)))

    def action_focus_on(self, index: int) -> None:
        self.session.focus = self.session.run.names[index]

    async def action_inspect(self, subject: int | None = None) -> None:
        session = self.session
        if session.ready:
            session.playback.pause()
            self.show()
            scene, presentation = session.scene({}), session.presentation
            subject = presentation.subject_in_focus(scene) if subject is None else subject
            draw = partial(presentation.inspect, scene)
            await self.app.push_screen(Inspector(f"At step {scene.step:,}", draw, subject))

    def action_play(self) -> None:
        self.session.toggle()

    def action_faster(self) -> None:
        self.session.playback.faster()

    def action_slower(self) -> None:
        self.session.playback.slower()

    def action_step(self, steps: int) -> None:
        self.session.playback.pause()
        self.session.move(steps)

    def action_jump(self, direction: int) -> None:
        self.session.playback.pause()
        self.session.jump(direction)

    def action_start(self) -> None:
        self._pause_at(0)

    def action_end(self) -> None:
        self._pause_at(self.session.run.steps)

    async def action_restart(self) -> None:
        if self.session.is_playing_yourself:
            await self.action_yourself()
        else:
            self.session.go_to(0)

    def _pause_at(self, step: int) -> None:
        self.session.playback.pause()
        self.session.go_to(step)

    async def action_go_to(self) -> None:
        await self.app.push_screen(live_forms.step_form(self.session))

    def action_enter(self) -> None:
        session = self.session
        if session.slide:
            self.action_next(1)
        elif session.awaits_next_caption:
            session.next_caption()
        else:
            self.action_step(1)

    def action_view(self, index: int) -> None:
        views = self.session.run.scenario.VIEWS
        if index < len(views):
            self.session.view, self.stage.top_row = views[index], 0

    def action_next_view(self, by: int) -> None:
        views = self.session.run.scenario.VIEWS
        self.action_view((views.index(self.session.view) + by) % len(views))

    def action_choose(self, by: int) -> None:
        session = self.session
        if session.view == "study":
            self.action_scroll_by(0.2 * by)
        elif (
            session.focus == YOU
            and not session.run.recorded
            and session.goal < len(session.choices)
        ):
            session.notice = "You are looking back. End returns to your turn."
        elif session.focus == YOU:
            options = session.presentation.options(session.run.scenario)
            session.pick = session.presentation.next_pick(options, session.pick, by)
        else:
            self.action_next_focus(by)

    def action_next_focus(self, by: int) -> None:
        names = self.session.run.names
        self.session.focus = names[(names.index(self.session.focus) + by) % len(names)]

    def action_evaluator(self) -> None:
        if names := self.session.run.scenario.evaluator_names:
            self.session.evaluator = names[(names.index(self.session.evaluator) + 1) % len(names)]

    def action_state(self) -> None:
        session = self.session
        if session.ready:
            session.selected = session.presentation.next_subject(session.scene({}), session.view)

    def action_select(self, subject: int) -> None:
        self.session.selected = subject

    def action_pick(self, option: int) -> None:
        self.session.pick = option

    def action_layer(self) -> None:
        session = self.session
        if layers := session.presentation.layers:
            session.layer = layers[(layers.index(session.layer or layers[0]) + 1) % len(layers)]

    def action_truth(self) -> None:
        self.session.hidden = not self.session.hidden

    def action_cancel(self) -> None:
        if self.study and self.study.running:
            self.study.cancel()
        elif self.study and not self.study.complete and self.session.view == "study":
            self.stage.forget(self.study)

    async def leave(self) -> None:
        session = self.session
        if session.view == "study" and self.study and self.study.running:
            self.study.cancel()
        elif session.slide:
            session.leave_tour()
        elif session.give_back():
            session.notice = "Back to your own what-ifs."
        elif session.is_playing_yourself:
            await self._switch(session.run.number)
        else:
            await super().leave()

    async def action_another_run(self) -> None:
        run = self.session.run
        await self._switch((run.number + 1) % MAX_RUN_NUMBER, yourself=run.interactive)

    async def action_yourself(self) -> None:
        await self._switch(self.session.run.number, yourself=True)

    async def action_notable(self, which: str) -> None:
        session = self.session
        summary = self.study.summary() if self.study and not session.hidden else None
        if summary is None or session.focus == YOU:
            session.notice = "Open the study view first, and choose a strategy there with p."
            return
        number = summary.notable_runs(session.focus, session.evaluator)[which]
        words = f"Run {number:,}, the {which} of {summary.runs:,} for {session.focus}."
        await self._switch(number, notice=f"{words} Space plays it; n goes to its next moment.")

    async def _switch(self, number: int, *, yourself: bool = False, notice: str = "") -> None:
        old = self.session
        restarts = old.versions.revisions.of(old.versions.shown).restarts
        carried = old.versions.revisions.of(restarts).edits

        def switch() -> None:
            try:
                run = new_run(old.run.scenario, number, carried, interactive=yourself)
            except InputError as error:
                self.tell(str(error))
                return
            # The restarts stay, since they made the scenario; changes in mid-run belong to one run.
            opened = Recording(run, what_ifs=restarts, origin=old.versions.revisions.origin)
            new = Session(old.source, opened, old.playback.speed)
            new.notice, new.evaluator = notice, old.evaluator
            if not yourself and old.focus != YOU:
                new.focus, new.view = old.focus, new.view if old.view == "study" else old.view
            if old.playback.playing and not yourself and not notice:
                new.playback.play()
            self.watch_session(new)

        leaving = old.run.interactive and not yourself
        doing = "Stop playing yourself" if leaving else "Start another run"
        await unless_unsaved(self.app, [self], doing, switch)

    async def action_policy(self) -> None:
        session, editor = self.session, None
        if session.ready and not session.hidden:
            change = partial(what_if, session)
            editor = session.presentation.editor(session.source, session.scene({}), change)
        if editor:
            session.versions.feed.expect_what_if()
            await self.app.push_screen(editor)
        else:
            session.notice = "P edits a policy, in an airfare study with the truth showing."

    async def action_sweep(self) -> None:
        session = self.session
        if session.hidden:
            session.notice = "A sweep would give the truth away. t reveals it."
            return
        scenario = session.run.scenario
        form = sweep_form(session.source_of(scenario), scenario, session.focus, session.evaluator)
        await self.app.push_screen(form)

    async def action_save(self) -> None:
        self.session.playback.pause()
        self.show()
        await self.app.push_screen(live_forms.live_save_form(self))
