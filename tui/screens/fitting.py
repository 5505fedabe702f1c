"""Fitting a scenario to a log, from the screen."""

import shlex
from dataclasses import fields
from pathlib import Path
from typing import Any

from engine.errors import InputError, printable
from engine.fit.options import Options, flag
from tui.draw.text import Block
from tui.reports import layout as reports
from tui.screens.forms import Field, Form
from tui.screens.keys import Hint, Key, bindings
from tui.screens.opening import open_source
from tui.screens.report import REPORT_KEYS, Report
from tui.screens.saving import Saveable, path_from, picture_of, save_form, text_file


def log_form(typed: list[str] | None = None, problem: str = "") -> Form:
    options = fields(Options)

    def submit(values: list[str], _: int) -> Fitting:
        given: dict[str, Any] = {o.name: text for o, text in zip(options, values[1:], strict=True)}
        try:
            given["where"] = shlex.split(given["where"])
        except ValueError as error:
            raise InputError(f"--where: {error}.") from error
        return Fitting(values, path_from(values[0]), Options(**given))

    hint = "A CSV, TSV or xlsx file; or sample-offers or sample-bookings, which are made up."
    form = [Field("Log", "sample-offers", hint)]
    form += [
        Field(o.name.replace("_", " ").capitalize(), "", o.metadata["help"], flag(o.name))
        for o in options
    ]
    if typed:
        form = [field._replace(value=value) for field, value in zip(form, typed, strict=True)]
    words = "Turn a price test or a booking log into a scenario. Most logs need only their name."
    return Form("Fit your own data", words, form, submit, problem)


class Fitting(Report):
    KEYS = (Key("enter", "play", "Save the scenario and play"), *REPORT_KEYS)
    BINDINGS = bindings(KEYS)

    def __init__(self, typed: list[str], log: Path, options: Options) -> None:
        super().__init__(f"Fit of {printable(log.name)}")
        self._typed, self._log, self._options = typed, log, options
        self._fit: Any = None
        self._report: tuple[object, Block] = (None, [])

    def on_mount(self) -> None:
        def work() -> object:
            from engine.fit.fitting import fit

            return fit(self._log, self._options)

        self.in_background(work, self._fitted, self._failed)

    def _fitted(self, fit: object) -> None:
        self._fit = fit
        self.sheet.redraw()

    async def _failed(self, problem: str) -> None:
        self.tell(problem)
        if (app := self.app).screen is self:
            await app.pop_screen()
            await app.push_screen(log_form(self._typed, problem))

    def hints(self) -> list[Hint]:
        return [Hint("enter", "save and play"), *super().hints()]

    def body(self, width: int, height: int) -> Block:
        fit = self._fit
        if fit is None:
            return reports.findings(["Reading the log…"], width)
        if self._report[0] != (width, height):
            from tui.reports.fit import sections

            conclusion = [fit.findings[-1], *fit.findings[:-1]]
            block = reports.on_screen(
                lambda room: sections(fit, width, room), conclusion, width, height - 1
            )
            self._report = (width, height), block
        return self._report[1]

    def _scenario(self) -> Saveable:
        return text_file(
            "Scenario", f"{self._log.stem}.toml", lambda: [self._fit.scenario_text], ""
        )

    async def action_save(self) -> None:
        if self._fit:
            things = [self._scenario(), picture_of(self, f"{self._log.stem}-fit")]
            await self.app.push_screen(save_form(self, things))

    async def action_play(self) -> None:
        if self._fit:
            thing = self._scenario()._replace(
                then=lambda path: open_source(self, str(path.absolute()))
            )
            await self.app.push_screen(save_form(self, [thing], "Save and play"))
