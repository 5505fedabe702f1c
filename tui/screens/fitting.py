"""Fitting a scenario to a log, from the screen."""

import shlex
from dataclasses import fields
from pathlib import Path
from typing import Any

from engine.errors import InputError, printable
from engine.fit.options import Options, flag
from tui.draw.text import Block
from tui.reports import layout as reports
from tui.reports.outputs import write_text
from tui.screens.dialogs import Field, Form
from tui.screens.opening import open_source
from tui.screens.page import Key, Page, bindings
from tui.screens.report import REPORT_KEYS, Report
from tui.screens.saving import Saveable, offer, path_from, picture_of, save


async def ask_for_log(page: Page, typed: list[str] | None = None, problem: str = "") -> None:
    options = fields(Options)

    async def submit(values: list[str], _: int) -> None:
        given: dict[str, Any] = {o.name: text for o, text in zip(options, values[1:], strict=True)}
        try:
            given["where"] = shlex.split(given["where"])
        except ValueError as error:
            raise InputError(f"--where: {error}.") from error
        await page.lab.open(Fitting(page, values, path_from(values[0]), Options(**given)))

    hint = "A CSV, TSV or xlsx file; or sample-offers or sample-bookings, which are made up."
    form = [Field("Log", "sample-offers", hint)]
    form += [Field(flag(option.name), "", option.metadata["help"]) for option in options]
    if typed:
        form = [field._replace(value=value) for field, value in zip(form, typed, strict=True)]
    words = "Turn a price test or a booking log into a scenario. Most logs need only their name."
    await page.lab.open(Form(page, "Fit your own data", words, form, submit, problem=problem))


class Fitting(Report):
    KEYS = (Key("enter", "play", "Enter", "Save the scenario and play it"), *REPORT_KEYS)
    BINDINGS = bindings(KEYS)
    HINTS = (("Enter", "save and play"),)

    def __init__(self, behind: Page, typed: list[str], log: Path, options: Options) -> None:
        super().__init__(f"Fit of {printable(log.name)}")
        self._behind, self._typed, self._log, self._options = behind, typed, log, options
        self._fit: Any = None
        self._report: tuple[object, Block] = (None, [])

    def on_mount(self) -> None:
        def work() -> object:
            from engine.fit.fitting import fit

            return fit(self._log, self._options)

        self.lab.in_background(work, self._fitted, self._failed)

    def _fitted(self, fit: object) -> None:
        self._fit = fit
        self.redraw()

    def _failed(self, problem: str) -> None:
        async def ask_again() -> None:
            if self.lab.pages[-1] is self:
                await self.lab.close()
                await ask_for_log(self._behind, self._typed, problem)

        self.tell(problem)
        self.lab.call_later(ask_again)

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
        text = self._fit.scenario_text
        return Saveable("Scenario", f"{self._log.stem}.toml", lambda path: write_text(path, [text]))

    async def action_save(self) -> None:
        if self._fit:
            await offer(
                self, [self._scenario(), picture_of(self, f"{self._log.stem}-fit")], self.tell
            )

    async def action_play(self) -> None:
        def play(path: Path) -> None:
            self.lab.call_later(open_source, self, str(path.absolute()), self.tell)

        async def submit(values: list[str], _: int) -> None:
            await save(self, self._scenario()._replace(then=play), path_from(values[0]), self.tell)

        if self._fit:
            field = Field("Scenario file", self._scenario().name)
            await self.lab.open(Form(self, "Save and play", "", [field], submit))
