"""The dialogs of the live view."""

import re
from pathlib import Path

from engine import recording
from engine.config.overrides import parse_setting
from engine.config.schema import YOU
from engine.errors import InputError
from tui.live import rescue
from tui.live.session import Session
from tui.reports.outputs import result_pieces, trace_pieces
from tui.screens.forms import CaptionForm, Command, Field, Form
from tui.screens.saving import Saveable, Writing, picture_of, save_form, text_file, writing
from tui.screens.settings import editable
from tui.screens.watching import Watching

LONGEST_CAPTION = 600


def step_form(session: Session) -> Form:
    last = session.run.steps

    def submit(values: list[str], _: int) -> None:
        digits = re.sub(r"[,_ ]", "", values[0])
        if not re.fullmatch(r"[0-9]{1,12}", digits) or int(digits) > last:
            raise InputError(f"Type a whole number from 0 to {last:,}.")
        session.go_to(int(digits))

    return Form("Go to a step", "", [Field(f"Step, up to {last:,}")], submit)


def caption_form(session: Session) -> Form:
    def keep(caption: str) -> None:
        if len(caption) > LONGEST_CAPTION:
            raise InputError(f"A caption can have {LONGEST_CAPTION} characters.")
        session.set_mark(caption)

    return CaptionForm(f"Mark step {session.goal:,}", session.marks.get(session.goal, ""), keep)


def changeable(session: Session) -> list[Field]:
    """The settings to offer for a what-if."""
    scenario = session.scenario_now
    fields = editable(scenario, session.focus, session.evaluator)
    if session.hidden:  # the rest describe the market
        fields = [field for field in fields if field.key.startswith(scenario.ROSTERS)]
    in_view = session.presentation.settings_in_view(session.scene({})) if session.ready else []
    return [*in_view, *fields]


def commands(session: Session, keyed: list[Command]) -> list[Command]:
    """For the palette: those with keys, and the views, contenders and settings by name."""
    scenario, guides = session.run.scenario, session.presentation.guides
    views = [
        Command(f"{name.capitalize()} view: {guides[name].question}", f"{at + 1}", f"view({at})")
        for at, name in enumerate(scenario.VIEWS)
    ]
    names = [
        Command(f"Focus on {name}", "", f"focus_on({at})")
        for at, name in enumerate(session.run.names)
    ]
    settings = [
        Command(f"Change {field.label}", field.value[:12], setting=f"{field.key}={field.value}")
        for field in changeable(session)
    ]
    return [*views, *keyed, *names, *settings]


def what_if_form(session: Session) -> Form:
    hint = "Any key of the scenario that can change in the middle of a run."
    fields = [*changeable(session), Field("Any other KEY=VALUE", "", hint)]

    def submit(values: list[str], _: int) -> None:
        changes = [
            # A whole setting may be typed in any row.
            new if not field.key or re.match(r"""[\w."' -]+=""", new) else f"{field.key}={new}"
            for field, new in zip(fields, values, strict=True)
            if new != field.value
        ]
        if changes:
            what_if(session, *changes)

    words = f"Changes hold after step {session.goal:,}, and charts keep the unchanged run."
    return Form("What if", words, fields, submit)


def what_if(session: Session, *settings: str) -> None:
    """Make the changes, and turn to whoever the first of them concerns."""
    scenario = session.run.scenario
    session.what_if([_in_full(session, setting) for setting in settings])
    table, name, *_ = *parse_setting(settings[0])[0], ""
    if table in scenario.ROSTERS and session.focus != YOU:
        if table == "evaluators" and name in scenario.evaluator_names:
            session.evaluator = name
        elif name in scenario.contenders:
            session.focus = name
    session.notice = f"Changed after step {session.goal:,}. Space goes on; E takes it back."


def _in_full(session: Session, setting: str) -> str:
    """A short key, such as epsilon, is taken for one of the contender or evaluator in focus."""
    key, _, value = setting.partition("=")
    scenario, owners = session.scenario_now, (session.focus, session.evaluator)
    own = {f"{table}.{name}.{key.strip()}" for table in scenario.ROSTERS for name in owners}
    found = [field.key for field in editable(scenario, *owners) if field.key in own]
    return f"{found[0]}={value}" if found else setting


def live_save_form(live: Watching) -> Form:
    session = live.session
    source, draft, changes = session.source, session.draft(), session.changes
    run = draft.shown
    stem = re.sub(r"-run\d+$|-\d{8}-\d{6}-\w{4}$", "", source.name)

    def saved(path: Path) -> None:
        session.saved_changes = changes
        if session.rescued_from and session.rescued_from != path.absolute():
            rescue.release(session.rescued_from)
        session.rescued_from = None

    def trace(form: str) -> Saveable:
        steps = len(draft.choices) if run.interactive else max(run.length, draft.cursor)

        def write(path: Path) -> Writing:
            whole = run.edits == tuple(draft.edits) and run.length >= steps
            lines = steps * len(run.names) * max(1, len(run.scenario.evaluator_names))
            pieces = trace_pieces(run if whole else draft.simulated(), steps, source, form)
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
    if live.study and live.study.complete:
        summary = live.study.summary()

        def result(label: str, table: str, form: str) -> Saveable:
            name, hint = f"{stem}-{table}.{form}", "With the scenario and seed."
            return text_file(label, name, lambda: result_pieces(summary, source, form, table), hint)

        things += [result("Study, JSON", "summary", "json"), result("Study, CSV", "summary", "csv")]
        things.append(result("Study's curves, CSV", "curves", "csv"))
    return save_form(live, things)
