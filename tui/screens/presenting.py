"""The live view's keys for giving a show: marks, captions and a tour's stops."""

from functools import partial

from engine.errors import InputError
from engine.experiment.run import Mark
from tui.screens import live_forms
from tui.screens.changing import Changing
from tui.screens.forms import Form
from tui.screens.marks import MarkList, caption_form, removal_question
from tui.screens.saving import save_form


class Presenting(Changing):
    async def action_mark(self) -> None:
        session, mark = self.session, self.session.mark_here

        def remove(mark: Mark) -> None:
            session.remove_mark(mark)
            session.notice = "Mark taken away."

        if mark and mark.caption and session.shows(mark):
            await self.app.push_screen(removal_question(partial(remove, mark)))
        elif mark and not mark.caption:
            remove(mark)
        else:
            session.notice = f"Marked step {session.goal:,}. M gives it a caption; m takes it away."
            try:
                session.set_mark("")
            except InputError as error:
                session.notice = str(error)

    async def action_caption(self) -> None:
        self.session.playback.pause()
        await self.app.push_screen(caption_form(self.session))

    async def action_marks(self) -> None:
        session = self.session

        def tour_form() -> Form:
            return save_form(self, live_forms.scenario_saveables(session)[1:], "Save as a tour")

        if session.marks:
            session.playback.pause()
            await self.app.push_screen(MarkList(session, tour_form))
        else:
            session.notice = "There are no marks yet. M marks this screen, with a caption."

    def action_next(self, direction: int) -> None:
        session, self.stage.top_row = self.session, 0
        if session.slide:
            session.next_slide(direction)
        elif not session.next_mark(direction):
            session.notice = f"There is no {'later' if direction > 0 else 'earlier'} mark."
