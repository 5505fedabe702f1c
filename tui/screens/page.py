"""What all whole screens share: a footer, notices, help, the palette, and workers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, TypeVar, cast

from textual import events, on
from textual.app import App, ComposeResult
from textual.binding import ActiveBinding, Binding
from textual.widgets import Footer, Static
from textual.worker import Worker, get_current_worker

from engine.errors import InputError
from tui.draw.text import Block
from tui.screens.canvas import Canvas
from tui.screens.dialogs import Help, Layer, Question, Then, carry_out
from tui.screens.forms import Command, Palette
from tui.screens.keys import COMMON_HINTS, Hint, Key, shown
from tui.terminal.adapter import AdaptedApp

T = TypeVar("T")
EXPORTS = "exports"  # a group of workers


def exports(app: App[Any]) -> list[Worker[Any]]:
    """The files that are being written."""
    return [w for w in app.workers if w.group == EXPORTS and not (w.is_finished or w.is_cancelled)]


async def unless_unsaved(
    app: App[Any], layers: Sequence[Layer], doing: str, go_on: Then
) -> Question | None:
    """Go on at once if these screens have nothing to lose, and otherwise ask."""
    if not (at_risk := [layer for layer in layers if layer.unsaved]):
        await carry_out(go_on)
        return None

    async def give_up() -> None:
        for layer in at_risk:
            layer.give_up()
        await carry_out(go_on)

    async def save() -> None:
        while app.screen is not at_risk[-1]:
            await app.pop_screen()
        await at_risk[-1].action_save()

    lost = " and ".join(layer.unsaved for layer in at_risk).capitalize()
    answers = {"y": (f"yes, {doing.lower()}", give_up), "s": ("save first", save)}
    question = Question("Unsaved work", f"{lost} are not saved. {doing} anyway?", answers)
    await app.push_screen(question)
    return question


class Page(Layer):
    KEYS: ClassVar[Sequence[Key]] = ()

    def __init__(self) -> None:
        super().__init__()
        self._notice = Static(id="notice", markup=False)
        self._footer: list[Binding] = []

    @property
    def lab(self) -> AdaptedApp:
        return cast(AdaptedApp, self.app)

    def contents(self) -> ComposeResult:
        raise NotImplementedError

    def hints(self) -> list[Hint]:
        """For the footer, the most useful first, since those that do not fit are left out."""
        return []

    def about(self, width: int) -> Block:
        """What help says before it lists the keys."""
        return []

    def compose(self) -> ComposeResult:
        yield from self.contents()
        yield self._notice
        yield Footer()

    def tell(self, notice: str) -> None:
        """It stays until the next key."""
        if notice or self._notice.display:
            self._notice.update(notice)
            self._notice.display = bool(notice)

    def before_key(self) -> None:
        self.tell("")

    def after_key(self) -> None:
        self.update_footer()

    @on(events.Resize)
    def _fit_footer(self) -> None:
        self.update_footer()

    def update_footer(self) -> None:
        footer = [
            Binding(keys[0], words, words, key_display=" ".join(map(shown, keys)))
            for names, words in [*self.hints(), *COMMON_HINTS]
            if (keys := names.split(","))
        ]
        while len(footer) > len(COMMON_HINTS) and self.app.size.width < sum(
            len(f" {entry.key_display} {entry.description} ") for entry in footer
        ):
            del footer[-len(COMMON_HINTS) - 1]
        if footer != self._footer:
            self._footer = footer
            self.refresh_bindings()

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """What the footer shows."""
        return {entry.key: ActiveBinding(self, entry, True) for entry in self._footer}

    def in_background(
        self,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[str], object] | None = None,
        export: str = "",
    ) -> None:
        """`done` or `failed` then takes its turn among the keys.

        Leaving the page drops the work, unless it writes the file that `export` names.
        """
        app = self.app

        def run() -> bool:
            """Whether it went well."""
            try:
                outcome, well = partial(done, work()), True
            except InputError as error:
                outcome, well = partial(failed or self.tell, str(error)), False
            if export or not get_current_worker().is_cancelled:
                app.call_later(outcome)
            return well

        (app if export else self).run_worker(run, export, EXPORTS * bool(export), thread=True)

    async def perform(self, action: str) -> None:
        """As if by a key."""
        app = self.app
        if app.screen is self:
            self.before_key()
            await app.run_action(action, self)
            cast(Layer, app.screen).after_key()

    def on_canvas_clicked(self, clicked: Canvas.Clicked) -> None:
        self.app.call_later(self.perform, clicked.action)

    def commands(self) -> list[Command]:
        keys = [key for key in self.KEYS if key.title and key.action != "palette"]
        return [Command(key.title, key.shown, key.action) for key in keys]

    async def action_palette(self) -> None:
        await self.app.push_screen(Palette(self.commands(), self.perform, None))

    async def action_help(self) -> None:
        await self.app.push_screen(Help(self.about, self.KEYS))

    async def action_back(self) -> None:
        if saving := exports(self.app):
            saving[-1].cancel()
        else:
            await self.leave()

    async def leave(self) -> None:
        if len(self.app.screen_stack) > 1:
            await unless_unsaved(self.app, [self], "Leave", self.app.pop_screen)
