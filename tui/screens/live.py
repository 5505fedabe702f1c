"""The live view's keys: moving through a run, and choosing what to look at."""

import time
from collections.abc import Callable

from engine import recording
from engine.config.schema import MAX_RUN_NUMBER, YOU
from engine.errors import InputError
from engine.recording import Recording
from engine.studies import new_run
from tui.live import rescue
from tui.live.session import Session
from tui.screens.live_keys import KEYS
from tui.screens.page import bindings
from tui.screens.watching import Watching

RESCUE_SECONDS = 15


class Live(Watching):
    KEYS = KEYS
    BINDINGS = bindings(KEYS)

    @property
    def unsaved(self) -> str:
        return "This run's marks, what-ifs or choices" * self.session.unsaved

    def rescue(self) -> None:
        session, deadline = self.session, time.monotonic() + RESCUE_SECONDS
        while session.is_changing and time.monotonic() < deadline:
            session.sync()
            time.sleep(0.01)
        path = session.rescued_from or rescue.new_path(session.source.name, recording.SUFFIX)
        recording.save(session.recording(), path)

    def give_up(self) -> None:
        rescue.release(self.session.rescued_from)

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
        run = self.session.run
        if run.interactive and not run.recorded:
            await self.action_yourself()
        else:
            self.session.go_to(0)

    def _pause_at(self, step: int) -> None:
        self.session.playback.pause()
        self.session.go_to(step)

    async def action_go_to(self) -> None:
        from tui.screens.live_forms import go_to

        await go_to(self)

    async def _confirm(self, words: str, then: Callable[[], None]) -> None:
        from tui.screens.dialogs import Question

        async def go_on() -> None:
            then()
            self.show()

        await self.lab.open(Question(self, "Take back", words, {"y": ("yes", go_on)}))

    async def action_mark(self) -> None:
        if self.session.marks.get(self.session.cursor):
            await self._confirm("Take away this mark and its caption?", self._toggle_mark)
        else:
            self._toggle_mark()

    def _toggle_mark(self) -> None:
        session = self.session
        marked = session.cursor in session.marks
        try:
            session.set_mark(None if marked else "")
        except InputError as error:
            session.notice = str(error)
            return
        added = f"Marked step {session.cursor:,}. M gives it a caption, and m takes it away."
        session.notice = "Mark taken away." if marked else added

    async def action_caption(self) -> None:
        from tui.screens.live_forms import caption

        await caption(self)

    def action_next(self, direction: int) -> None:
        session = self.session
        if session.stop_number is not None:
            number = session.stop_number + direction
            if number < len(session.run.scenario.tour):
                session.visit(max(0, number))
            else:
                session.stop_number = None
                session.notice = "That was the last stop. The run is yours: ? lists the keys."
            self._top_row = 0
            return
        steps = [mark.step for mark in session.stops()][::direction]
        ahead = [step for step in steps if (step - session.goal) * direction > 0]
        if ahead:
            self._pause_at(ahead[0])
        else:
            session.notice = f"There is no {'later' if direction > 0 else 'earlier'} mark."

    def action_enter(self) -> None:
        if self.session.stop:
            self.action_next(1)
        else:
            self.action_step(1)

    def action_view(self, index: int) -> None:
        views = self.session.run.scenario.VIEWS
        if index < len(views):
            self.session.view, self._top_row = views[index], 0

    def action_next_view(self, by: int) -> None:
        views = self.session.run.scenario.VIEWS
        self.action_view((views.index(self.session.view) + by) % len(views))

    def action_choose(self, by: int) -> None:
        session = self.session
        if session.view == "study":
            self.action_scroll_by(0.2 * by)
        elif (
            session.focus == YOU and not session.run.recorded and session.goal < session.run.length
        ):
            session.notice = "You are looking back. End returns to your turn."
        elif session.focus == YOU:
            scenario = session.run.scenario
            # Prices are listed down the screen, but fares across it, so there up means dearer.
            by *= -1 if scenario.study == "airfare" else 1
            session.pick = (session.pick + by) % len(session.kit.options(scenario))
        else:
            self.action_next_focus(by)

    def action_next_focus(self, by: int) -> None:
        names = self.session.run.names
        self.session.focus = names[(names.index(self.session.focus) + by) % len(names)]

    def action_evaluator(self) -> None:
        if names := self.session.run.scenario.evaluator_names:
            self.session.evaluator = names[(names.index(self.session.evaluator) + 1) % len(names)]

    def action_state(self) -> None:
        self.session.state += 1

    def action_truth(self) -> None:
        self.session.hidden = not self.session.hidden

    def action_cancel(self) -> None:
        if self.study and self.study.running:
            self.study.cancel()
        elif self.study and not self.study.complete and self.session.view == "study":
            self.study = None

    async def action_back(self) -> None:
        session = self.session
        if session.view == "study" and self.study and self.study.running:
            self.study.cancel()
        elif session.stop:
            session.stop_number = None
        elif session.run.interactive and not session.run.recorded:
            await self._switch(session.run.number)
        else:
            await super().action_back()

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

        async def switch() -> None:
            try:
                run = new_run(old.run.scenario, number, interactive=yourself)
            except InputError as error:
                self.tell(str(error))
                return
            new = Session(old.source, Recording(run), old.playback.speed)
            new.notice, new.evaluator = notice, old.evaluator
            if not yourself and old.focus != YOU:
                new.focus, new.view = old.focus, new.view if old.view == "study" else old.view
            if old.playback.playing and not yourself and not notice:
                new.playback.play()
            self.watch_session(new)

        leaving = old.run.interactive and not yourself
        doing = "Stop playing yourself" if leaving else "Start another run"
        await self.lab.unless_unsaved([self], doing, switch)

    async def action_edit(self) -> None:
        from tui.screens.live_forms import what_if

        await what_if(self)

    async def action_unedit(self) -> None:
        if self.session.run.edits:
            await self._confirm("Take back all the what-ifs?", lambda: self.session.what_if([]))

    async def action_policy(self) -> None:
        from tui.screens.live_forms import edit_policy

        await edit_policy(self)

    async def action_sweep(self) -> None:
        from tui.screens.sweeping import ask_for_sweep

        session = self.session
        if session.hidden:
            session.notice = "A sweep would give the truth away. t reveals it."
            return
        await ask_for_sweep(
            self, session.source, session.run.scenario, session.focus, session.evaluator
        )

    async def action_save(self) -> None:
        from tui.screens.live_forms import save

        await save(self)
