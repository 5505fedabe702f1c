"""Captioning a mark, and the list of marks."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.widgets import OptionList, Static

from engine.config.schema import PLACEHOLDER, BaseScenario
from engine.errors import InputError, printable
from engine.experiment.run import Mark
from tui.draw.text import fit
from tui.live.session import Session
from tui.screens.canvas import as_text, dim
from tui.screens.dialogs import Dialog, Layer, Question, Then
from tui.screens.forms import Field, Form, Rows
from tui.screens.keys import Key, bindings

LONGEST_CAPTION = 600


class CaptionForm(Form):
    """Its words are the person's own work, so they are not lost without asking."""

    def __init__(self, session: Session, mark: Mark, keep: Callable[[str, bool], None]) -> None:
        """`keep` takes the caption, and whether its braces hold figures."""
        self._session, self._mark, self._keep = session, mark, keep
        self._scenario: BaseScenario = session.versions.revisions.of(mark.what_ifs).scenario
        self._figures = mark.figures or not PLACEHOLDER.search(mark.caption)
        hint = f"A name in braces becomes a figure. {self._scenario.fact_help()}"
        field = Field("Caption", mark.caption, hint if self._figures else "Its braces are text.")
        super().__init__(f"Mark step {mark.step:,}", "", [field], lambda typed, _: self._take())

    @property
    def unsaved(self) -> str:
        return "the words of this caption" * (self._values[0] != printable(self._mark.caption))

    def rescue(self) -> None:
        self._keep(self._caption[:LONGEST_CAPTION], self._figures and not self._fault())

    def after_key(self) -> None:
        super().after_key()
        self.complain(fault := self._fault())
        shown = self._fields[0].hint
        filled = self._figures and PLACEHOLDER.search(self._caption) and not fault
        if filled and self._session.fits(self._mark) and "{" not in self._caption.split("}")[-1]:
            typed = self._mark.model_copy(update={"caption": self._caption, "figures": True})
            shown = f"It reads: {self._session.words_of(typed)}"
        self._hint.update(shown)

    async def action_save(self) -> None:
        app = self.app
        await self.action_submit()
        if app.screen is not self and isinstance(app.screen, Layer):
            await app.screen.action_save()

    @property
    def _caption(self) -> str:
        return self._values[0].strip()

    def _fault(self) -> str:
        if len(self._caption) > LONGEST_CAPTION:
            return f"A caption can have {LONGEST_CAPTION} characters."
        names = PLACEHOLDER.findall(self._caption) if self._figures else []
        unknown = next((name for name in names if not self._scenario.knows_fact(name)), None)
        return f"{{{unknown}}} is not a figure of this run." if unknown else ""

    def _take(self) -> None:
        if fault := self._fault():
            raise InputError(fault)
        self._keep(self._caption, self._figures)


def caption_form(session: Session) -> CaptionForm:
    here = session.mark_here
    mark = here if here and session.shows(here) else session.new_mark()
    return CaptionForm(session, mark, lambda words, live: session.set_mark(words, figures=live))


def removal_question(remove: Then) -> Question:
    return Question("Take back", "Take away this mark and its caption?", {"y": ("yes", remove)})


class MarkList(Dialog):
    BINDINGS = bindings(
        [
            Key("down,j", "move(1)"),
            Key("up,k", "move(-1)"),
            Key("pagedown", "move(8)"),
            Key("pageup", "move(-8)"),
            Key("J,shift+down", "carry(1)"),
            Key("K,shift+up", "carry(-1)"),
            Key("enter", "visit"),
            Key("e,M", "reword"),
            Key("d,delete", "remove"),
            Key("s", "save"),
            Key("q,L", "back"),
        ]
    )

    def __init__(self, session: Session, tour_form: Callable[[], Form]) -> None:
        keys = "Enter shows · e rewords · d removes · J K move · s saves as a tour"
        super().__init__("Marks, in the order of the show", keys)
        self._session, self._tour_form, self._rows = session, tour_form, Rows()
        self._words = Static(id="hint", markup=False)
        self._listed: list[Mark] = []
        here = session.mark_here
        self._index = session.marks.index(here) if here else 0

    @property
    def _mark(self) -> Mark:
        return self._session.marks[self._index]

    def contents(self) -> ComposeResult:
        yield from (self._rows, self._words)

    def on_mount(self) -> None:
        self._rows.styles.max_height = max(2, self.app.size.height * 9 // 10 - 7)
        self.after_key()

    def after_key(self) -> None:
        marks = self._session.marks
        if marks != self._listed:
            self._listed = list(marks)
            self._rows.set_options(
                as_text(
                    fit(f"{mark.step:,}", len(f"{max(m.step for m in marks[:99]):,}") + 2, ">"),
                    fit(dim(f"  {mark.view or ''}"), 13),
                    fit(dim(mark.focus or ""), 15),
                    f" {mark.caption}" if mark.caption else dim(" no caption"),
                )
                for mark in marks
            )
        self._rows.highlighted = self._index
        settings = [setting for each in self._mark.what_ifs for setting in each.settings]
        self._words.update(
            self._mark.caption + f" (What if {', '.join(settings)})" * bool(settings)
        )

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        self._index = selected.option_index
        self.later("visit")

    def action_move(self, by: int) -> None:
        self._index = max(0, min(self._index + by, len(self._session.marks) - 1))

    def action_carry(self, by: int) -> None:
        self._session.move_mark(self._mark, by)
        self.action_move(by)

    async def action_visit(self) -> None:
        self._session.visit(self._mark)
        await self.action_back()

    async def action_reword(self) -> None:
        old = self._mark

        def keep(caption: str, figures: bool) -> None:
            new = Mark.model_validate(dict(old) | {"caption": caption, "figures": figures})
            self._session.remove_mark(old, new)

        await self.app.push_screen(CaptionForm(self._session, old, keep))

    async def action_remove(self) -> None:
        async def remove() -> None:
            self._session.remove_mark(self._mark)
            self.action_move(0)
            if not self._session.marks:
                await self.action_back()

        if self._mark.caption:
            await self.app.push_screen(removal_question(remove))
        else:
            await remove()

    async def action_save(self) -> None:
        app = self.app
        await self.action_back()
        await app.push_screen(self._tour_form())
