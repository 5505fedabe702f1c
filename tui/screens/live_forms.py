"""The dialogs of the live view."""

import re
from functools import partial
from pathlib import Path

from engine import recording
from engine.errors import InputError
from tui.live import rescue, scenario_files
from tui.live.session import Session
from tui.reports.outputs import result_pieces, trace_pieces
from tui.screens.forms import Command, Field, Form
from tui.screens.saving import Saveable, Writing, picture_of, save_form, text_file, writing
from tui.screens.watching import Watching
from tui.source import Source


def step_form(session: Session) -> Form:
    last = session.run.steps

    def submit(values: list[str], _: int) -> None:
        digits = re.sub(r"[,_ ]", "", values[0])
        if not re.fullmatch(r"[0-9]{1,12}", digits) or int(digits) > last:
            raise InputError(f"Type a whole number from 0 to {last:,}.")
        session.go_to(int(digits))

    return Form("Go to a step", "", [Field(f"Step, up to {last:,}")], submit)


def commands(session: Session, keyed: list[Command]) -> list[Command]:
    """For the palette: those with keys, and the views and contenders by name."""
    scenario, guides = session.run.scenario, session.presentation.guides
    views = [
        Command(f"{name.capitalize()} view: {guides[name].question}", f"{at + 1}", f"view({at})")
        for at, name in enumerate(scenario.VIEWS)
    ]
    names = [
        Command(f"Focus on {name}", "", f"focus_on({at})")
        for at, name in enumerate(session.run.names)
    ]
    return [*views, *keyed, *names]


def scenario_saveables(session: Session) -> list[Saveable]:
    """The scenario as the what-ifs leave it, and the captioned marks as a tour."""
    source, versions, marks = session.source, session.versions, session.captioned
    origin, changed = versions.revisions.origin, versions.revision.phases[-1]
    number = session.run.number
    return [
        text_file(
            "Scenario, with the what-ifs",
            f"{_stem(source)}-changed.toml",
            lambda: [scenario_files.changed_scenario(source, origin, changed)],
            "Every change holds from the first step. A tour is left out.",
        ),
        text_file(
            "Tour of your captions",
            f"{_stem(source)}-talk.toml",
            lambda: [scenario_files.tour(source, origin, marks, number)],
            "A scenario with a stop for each captioned mark, for pricelab play or export.",
        ),
    ]


def _stem(source: Source) -> str:
    return re.sub(r"-run\d+$|-\d{8}-\d{6}-\w{4}$", "", source.name)


def live_save_form(live: Watching) -> Form:
    session = live.session
    source, draft, changes = session.source, session.draft(), session.changes
    run = draft.shown
    stem = _stem(source)

    def saved(path: Path) -> None:
        session.saved_changes = changes
        if session.rescued_from and session.rescued_from != path.absolute():
            rescue.release(session.rescued_from)
        session.rescued_from = None

    def trace(form: str) -> Saveable:
        reached = max(run.length, draft.story.cursor, draft.fewest_steps)
        steps = len(draft.choices) if run.interactive else reached

        def write(path: Path) -> Writing:
            whole = run.edits == tuple(draft.edits) and run.length >= steps
            lines = steps * len(run.names) * max(1, len(run.scenario.evaluator_names))
            traced = run if whole else draft.simulated()
            pieces = trace_pieces(traced, steps, session.source_of(run.scenario), form)
            return writing(path, pieces, lines)

        hint = f"All {steps:,} steps, with a row for each contender at each."
        return Saveable(f"This run, {form.upper()}", f"{stem}-run{run.number}.{form}", write, hint)

    things = [
        Saveable(
            "Recording",
            f"{stem}-run{run.number}{recording.SUFFIX}",
            lambda path: recording.saving(draft.recording(), path),
            "The whole run with its marks, what-ifs and choices, for pricelab replay.",
            saved,
        ),
        picture_of(live, f"{stem}-step{session.cursor}"),
        trace("csv"),
        trace("jsonl"),
    ]
    if session.ready:
        things += session.presentation.saveables(source, session.scene({}))
    things += scenario_saveables(session)
    if live.study and live.study.complete:
        summary = live.study.summary()
        made_by = session.source_of(summary.scenario)

        def result(label: str, table: str, form: str) -> Saveable:
            pieces = partial(result_pieces, summary, made_by, form, table)
            return text_file(label, f"{stem}-{table}.{form}", pieces, "With the scenario and seed.")

        things += [result("Study, JSON", "summary", "json"), result("Study, CSV", "summary", "csv")]
        things.append(result("Study's curves, CSV", "curves", "csv"))
    return save_form(live, things)
