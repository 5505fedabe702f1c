"""A sweep from the screen."""

from collections.abc import Callable
from functools import partial

from engine.config.schema import BaseScenario
from engine.experiment.sweep import Sweep
from engine.studies import definition_of, new_sweep
from tui.draw.text import Block
from tui.job import Job
from tui.reports import layout as reports
from tui.reports import sweep as sweep_report
from tui.reports.outputs import result_pieces
from tui.screens.forms import Field, Form
from tui.screens.keys import Key, bindings
from tui.screens.report import REPORT_KEYS, Report
from tui.screens.saving import Saveable, picture_of, save_form, text_file
from tui.screens.settings import suggested_sweep
from tui.source import Source


def sweep_form(
    source: Source, scenario: BaseScenario, focus: str = "", evaluator: str = ""
) -> Form:
    def submit(values: list[str], _: int) -> Sweeping:
        vary, measure, of = [text for text in values[:2] if text], values[2], values[3]
        return Sweeping(source, lambda: new_sweep(scenario, vary, measure or None, of or None))

    measures = ", ".join(measure.name for measure in definition_of(scenario).measures)
    how = "KEY=a,b,c or KEY=start:stop:step, for any key of the scenario."
    fields = [
        Field("Vary", suggested_sweep(scenario, focus, evaluator), how),
        Field("And vary", "", f"Optional, for a heat map. {how}"),
        Field("Measure", "", f"Optional: {measures}."),
        Field("Of", "", f"Optional: {', '.join(scenario.contenders)}."),
    ]
    words = "Run the whole study for each value of a setting, on the same customers."
    return Form("Sweep", words, fields, submit)


class Sweeping(Report):
    KEYS = (Key("c", "cancel", "Cancel, or start again"), *REPORT_KEYS)
    BINDINGS = bindings(KEYS)

    def __init__(self, source: Source, make: Callable[[], Sweep]) -> None:
        super().__init__(f"Sweep of {source.name}")
        self._source, self._make = source, make
        self._job = Job(make())
        self._report: tuple[object, Block] = (None, [])
        self._shown_running = True

    def on_mount(self) -> None:
        self._ticker = self.set_interval(0.25, self._tick)

    def on_unmount(self) -> None:
        self._job.cancel()

    def _tick(self) -> None:
        self._shown_running = self._job.running
        if not self._shown_running:
            self._ticker.pause()
        if self.lab.painter.has_room or not self._shown_running:
            self.sheet.redraw()

    def body(self, width: int, height: int) -> Block:
        job = self._job
        status = reports.job_status(job, "points", f"{job.work.parts:,} points", width)
        if not (summary := job.summary()):
            return status
        if self._report[0] != (key := (id(summary), width, height)):
            conclusion = sweep_report.conclusion(summary)
            self._report = (
                key,
                reports.on_screen(
                    lambda room: sweep_report.sections(summary, width, room),
                    conclusion,
                    width,
                    height - 2,
                ),
            )
        return status + self._report[1]

    def action_cancel(self) -> None:
        if self._job.running:
            self._job.cancel()
        elif not self._job.complete:
            self._job, self._shown_running = Job(self._make()), True
            self._ticker.resume()

    async def action_save(self) -> None:
        stem, summary = f"{self._source.name}-sweep", self._job.summary()

        def result(form: str) -> Saveable:
            pieces = partial(result_pieces, summary, self._source, form)
            return text_file(f"Results, {form.upper()}", f"{stem}.{form}", pieces, "")

        results = [result("csv"), result("json")] if self._job.complete else []
        await self.app.push_screen(save_form(self, [*results, picture_of(self, stem)]))
