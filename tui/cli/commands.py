"""What the commands that print do. Each imports only what it needs, so the light ones are quick."""

import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import InputError, printable, suggestion
from engine.files import refuse_to_overwrite, replacing
from engine.formatting import count
from scenarios import BUNDLED
from tui.source import Source

if TYPE_CHECKING:
    from engine.config.schema import BaseScenario
    from engine.experiment.run import Run
    from engine.fit.options import Options


@contextmanager
def importing() -> Iterator[None]:
    """Importing makes some 300,000 objects and no garbage, so looking for any only delays."""
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.freeze()  # these two put all objects among the old, which are seldom looked at
        gc.unfreeze()
        gc.set_threshold(*usual)


@importing()
def read(source: Source, plugins: Sequence[Path] = ()) -> "BaseScenario":
    from engine.scenario import load

    return load(source.given, source.settings, list(dict.fromkeys(plugins)))


def _workers(asked: int | None, plugins: Sequence[Path]) -> int | None:
    """A plugin may keep things in its own variables, so it is copied to processes only if asked."""
    from engine.experiment.workers import cores

    return asked or (None if plugins else cores())


def run(
    source: Source,
    plugins: Sequence[Path],
    form: str,
    table: str,
    workers: int | None,
    ascii_only: bool,
) -> None:
    scenario = read(source, plugins)
    from engine.studies import new_study
    from tui.cli import console
    from tui.reports import layout as reports
    from tui.reports import outputs, web
    from tui.studies import presentation_of

    if table not in presentation_of(scenario).tables:
        if table not in outputs.SHARED_ROWS:
            raise InputError(f"A {scenario.study} scenario has no --table {table}.")
        if form in ("text", "html") and table != "summary":
            raise InputError(f"--table {table} goes with --format csv or json.")
    with console.finished(new_study(scenario), "runs", _workers(workers, plugins)) as (
        summary,
        partial,
    ):
        if form == "text":
            report = reports.study_report(summary, source.name, console.width(), table)
            console.show(reports.marked(report, partial), ascii_only=ascii_only)
        elif form == "html":
            console.emit([web.study_page(summary, source, table, partial)])
        else:
            console.emit(outputs.result_pieces(summary, source, form, table, partial))


def sweep(
    source: Source,
    plugins: Sequence[Path],
    vary: list[str],
    measure: str | None,
    of: str | None,
    form: str,
    workers: int | None,
    ascii_only: bool,
) -> None:
    scenario = read(source, plugins)
    from engine.studies import new_sweep
    from tui.cli import console
    from tui.reports import layout as reports
    from tui.reports import outputs, web
    from tui.reports import sweep as sweep_report

    work = new_sweep(scenario, vary, measure, of)
    with console.finished(work, "points", _workers(workers, plugins)) as (summary, partial):
        if form in ("json", "csv"):
            console.emit(outputs.result_pieces(summary, source, form, partial=partial))
            return
        width = web.WIDTH if form == "html" else console.width()
        title = f"Sweep of {source.name}"
        size = f"{count(len(summary.points), 'point')}, seed {scenario.seed}"
        body = sweep_report.sections(summary, width, 18)
        conclusion = sweep_report.conclusion(summary)
        if form == "html":
            size = web.with_origin(size, source)
            console.emit([web.report_page(title, size, body, conclusion, partial)])
        else:
            report = reports.printed(title, size, body, conclusion, width)
            console.show(reports.marked(report, partial), ascii_only=ascii_only)


def trace(
    source: Source,
    plugins: Sequence[Path],
    number: int | None,
    limit: int | None,
    what_ifs: Sequence[str],
    form: str,
) -> None:
    from engine import recording
    from engine.classroom.game import unless_blind
    from engine.config.schema import WhatIf
    from engine.experiment.run import Edit
    from engine.studies import new_revisions, new_run
    from tui.cli import console
    from tui.live.labels import source_of
    from tui.reports import outputs
    from tui.reports.trace import text_lines

    traced: Run[Any]
    if source.file and recording.is_recording(source.file):
        if source.settings or number is not None or plugins or what_ifs:
            raise InputError(
                "A recording is one finished run: --run, --seed, --set, --what-if and --plugin "
                "do not apply."
            )
        traced = unless_blind(recording.load(source.file)).run
    else:
        origin = read(source, plugins)
        edits = sorted(map(Edit.parse, what_ifs), key=lambda edit: edit.step)
        made = [WhatIf(step=edit.step, settings=[edit.setting]) for edit in edits]
        revision = new_revisions(origin).of(made)
        if revision.restarts:
            console.notice("A what-if that needs a restart holds from the first step.")
        traced = new_run(revision.scenario, number or 0, revision.edits, limit=limit)
        source = source_of(revision.scenario, source, origin)
    steps = min(traced.length if traced.recorded else traced.steps, limit or traced.steps)
    if form == "text":
        console.emit(text_lines(traced, outputs.trace_rows(traced, steps)))
    else:
        console.emit(outputs.trace_pieces(traced, steps, source, form))


def record(source: Source, plugins: Sequence[Path], file: Path, number: int, force: bool) -> None:
    if not force:
        refuse_to_overwrite(file)
    from engine import recording
    from engine.experiment.study import stretches
    from engine.studies import new_run
    from tui.cli import console

    recorded = new_run(read(source, plugins), number)
    for steps in stretches(range(recorded.steps)):  # in pieces, for Ctrl+C to get through
        recorded.advance(len(steps))
    recording.save(recording.Recording(recorded), file)
    console.notice(printable(f"Recorded run {number}, {count(recorded.steps, 'step')}, in {file}."))


def export(
    source: Source, plugins: Sequence[Path], file: Path, size: tuple[int, int], force: bool
) -> None:
    from engine import recording
    from engine.classroom.game import unless_blind
    from engine.config.plugins import admit
    from engine.studies import definition_of, new_run
    from tui.cli import console
    from tui.live.export import FORMS, pieces
    from tui.reports import outputs

    if (suffix := file.suffix.lower()) not in FORMS:
        raise InputError(f"{file} must end in .cast, for asciinema, or in .html.")
    if not force:
        refuse_to_overwrite(file)
    if source.file and recording.is_recording(source.file):
        if source.settings:
            raise InputError("A recording is one finished run: --seed and --set do not apply.")
        opened = unless_blind(recording.load(source.file))
        admit(list(dict.fromkeys(plugins)), definition_of(opened.run.scenario).plugin_roles)
    elif (scenario := read(source, plugins)).tour:
        opened = recording.Recording(new_run(scenario, scenario.tour_run or 0))
    else:
        raise InputError(
            f"{source.given} has no tour, so there are no stops to export.",
            "In pricelab play, M captions a screen, and s saves a recording or a tour.",
        )
    outputs.write_text(file, pieces(source, opened, suffix, *size))
    console.notice(printable(f"Wrote {file}."))


def fit(
    log: Path, out: Path | None, options: "Options", form: str, force: bool, ascii_only: bool
) -> None:
    if out and out.exists() and log.exists() and out.samefile(log):
        raise InputError(f"--out {out} is the log itself. Choose another name.")
    if out and not force:
        refuse_to_overwrite(out)
    from engine.fit.fitting import fit as fit_log
    from engine.storage.export import csv_pieces, json_text
    from tui.cli import console
    from tui.reports import fit as fit_report
    from tui.reports import outputs

    result = fit_log(log, options)
    if out:
        outputs.write_text(out, [result.scenario_text])
    if form == "text":
        report = fit_report.printed(result, printable(f"Fit of {log}"), console.width())
        console.show(report, ascii_only=ascii_only)
    elif form == "html":
        console.emit([fit_report.web_page(result, f"Fit of {log.name}")])
    else:
        console.emit([json_text(result.as_data())] if form == "json" else csv_pieces(result.rows()))
        for words in result.findings:
            console.notice(words)
    saved = f"Wrote {out}. Watch it with: pricelab play {out}"
    console.notice(printable(saved) if out else "Add --out FILE.toml to save this as a scenario.")


def list_bundled() -> None:
    from tui.catalogue import bundled

    for item in bundled():
        print(f"{item.name:<20} {item.title}")


def new(name: str, file: Path | None, settings: Sequence[str], force: bool) -> None:
    from engine.config.reading import read_text

    if name not in BUNDLED and not Path(name).is_file():
        raise InputError(
            f"{name} is not a bundled scenario.{suggestion(name, BUNDLED)}",
            f"Bundled: {', '.join(BUNDLED)}.",
        )
    file = file or Path(f"{Path(name).stem}.toml")
    if not force:
        refuse_to_overwrite(file)
    text, scenario = read_text(name), read(Source(name, settings))
    if settings:
        from engine.config.editing import rewritten

        text = rewritten(text, scenario.as_written())
    with replacing(file) as copy:
        copy.write(text.encode())
    print(printable(f"Wrote {file}. Edit it, then: pricelab play {file}"), file=sys.stderr)


def check(source: Source, plugins: Sequence[Path]) -> None:
    scenario = read(source, plugins)
    size = scenario.size_in_words()
    print(printable(f"{source.given} is a valid {scenario.study} scenario: {size}."))
