"""The dialogs of the live view."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from engine import recording
from engine.airfare.run import AirfareRun
from engine.airfare.scenario import state_name
from engine.config.messages import spell, spell_key
from engine.config.overrides import parse_setting
from engine.config.schema import YOU
from engine.errors import InputError
from engine.experiment.run import LONGEST_SETTING
from tui.live import rescue
from tui.live.settings import editable
from tui.reports.outputs import result_pieces, trace_pieces, write_text
from tui.screens.dialogs import Field, Form
from tui.screens.editor import Editor, policy_saveable
from tui.screens.saving import Saveable, offer, picture_of

if TYPE_CHECKING:
    from tui.screens.live import Live

LONGEST_CAPTION = 600


async def go_to(live: "Live") -> None:
    session = live.session
    last = session.run.steps

    async def submit(values: list[str], _: int) -> None:
        digits = re.sub(r"[,_ ]", "", values[0])
        if not re.fullmatch(r"[0-9]{1,12}", digits) or int(digits) > last:
            raise InputError(f"Type a whole number from 0 to {last:,}.")
        session.go_to(int(digits))

    await live.lab.open(Form(live, "Go to a step", "", [Field(f"Step, up to {last:,}")], submit))


async def caption(live: "Live") -> None:
    session = live.session

    async def submit(values: list[str], _: int) -> None:
        if len(values[0]) > LONGEST_CAPTION:
            raise InputError(f"A caption can have {LONGEST_CAPTION} characters.")
        session.set_mark(values[0])

    field = Field("Caption", session.marks.get(session.cursor, ""))
    await live.lab.open(Form(live, f"Mark step {session.cursor:,}", "", [field], submit))


async def what_if(live: "Live") -> None:
    session = live.session
    run, step, focus = session.run, session.cursor, session.focus
    scenario = run.scenario_at(step + 1)
    settings = editable(scenario, focus, session.evaluator)
    if isinstance(run, AirfareRun) and focus in run.scenario.policies and session.ready:
        settings = _current_cell(run, focus, step) | settings
    if session.hidden:
        truths = ("demand", "segments", "changes", "season")
        settings = {key: value for key, value in settings.items() if not key.startswith(truths)}

    async def submit(values: list[str], _: int) -> None:
        changes = [
            # A whole setting may be typed in any row.
            new if not key or re.match(r"""[\w."' -]+=""", new) else f"{key}={new}"
            for (key, old), new in zip([*settings.items(), ("", "")], values, strict=True)
            if new != old
        ]
        if changes:
            apply_what_if(live, changes)

    fields = [Field(key, value) for key, value in settings.items() if len(value) < LONGEST_SETTING]
    settings = {field.label: field.value for field in fields}
    words = (
        f"Change any values. They hold after step {step:,}, and the chart keeps the unchanged run."
    )
    await live.lab.open(
        Form(live, "What if", words, [*fields, Field("any other KEY=VALUE")], submit)
    )


def apply_what_if(live: "Live", settings: list[str]) -> None:
    session = live.session
    session.what_if(settings)
    path = parse_setting(settings[0])[0]
    if len(path) > 1 and session.focus != YOU:
        if path[0] == "evaluators":
            session.evaluator = path[1]
        elif path[0] in ("strategies", "policies", "learners"):
            session.focus = path[1]
    session.notice = f"Changed after step {session.cursor:,}. Space goes on; E takes it back."


def _current_cell(run: AirfareRun, name: str, step: int) -> dict[str, str]:
    policy = run.scenario_at(step + 1).policies[name]
    segment, band = 0, 0
    if step:
        sale = run.sale(name, step)
        segment, band = (
            sale.segment,
            int(run.solution_at(step + 1).policies[name].plan.bands.of_seats[sale.booked]),
        )
    key = spell_key(
        "policies", name, "table", *state_name(segment, band).replace("O", " O").split()
    )
    return {key: spell(policy.table[segment][band])}


async def edit_policy(live: "Live") -> None:
    session = live.session
    run, step = session.run, session.cursor
    if not isinstance(run, AirfareRun) or not session.ready or session.hidden:
        session.notice = "P edits a policy, in an airfare study with the truth showing."
        return
    scenario = run.scenario_at(step + 1)
    name = scenario.contenders[0] if session.focus == YOU else session.focus

    def try_it(table: object) -> None:
        apply_what_if(live, [f"{spell_key('policies', name, 'table')}={spell(table)}"])

    if name in scenario.learners:
        policy, solution = run.policy(name, step).as_policy(scenario), run.solution_at(step + 1)
        await live.lab.open(Editor(session.source, solution, _learned_name(name), policy))
    else:
        editor = Editor(
            session.source, run.solution_at(step + 1), name, scenario.policies[name], try_it
        )
        await live.lab.open(editor)


def _learned_name(learner: str) -> str:
    return f"{learner[:30]}-learned"


async def save(live: "Live") -> None:
    session = live.session
    session.playback.pause()
    live.show()
    source, kept, changes = session.source, session.recording(), session.changes
    run = kept.run
    stem = re.sub(r"-run\d+$|-\d{8}-\d{6}-\w{4}$", "", source.name)

    def saved(path: Path) -> None:
        session.saved_changes = changes
        if session.rescued_from and session.rescued_from != path.absolute():
            rescue.release(session.rescued_from)
        session.rescued_from = None

    def trace(form: str) -> Saveable:
        pieces = trace_pieces(run, run.length, source, form)
        name = f"{stem}-run{run.number}.{form}"
        return Saveable(
            f"This run, {form.upper()}",
            name,
            lambda path: write_text(path, pieces),
            f"All {run.length:,} steps, with a row for each contender at each.",
        )

    hint = "The whole run with its marks, what-ifs and choices, for pricelab replay."
    name = f"{stem}-run{run.number}{recording.SUFFIX}"
    things = [Saveable("Recording", name, lambda path: recording.save(kept, path), hint, saved)]
    things += [picture_of(live, f"{stem}-step{session.cursor}"), trace("csv"), trace("jsonl")]
    if isinstance(run, AirfareRun) and session.focus in run.scenario.learners and session.ready:
        scenario = run.scenario_at(session.cursor)
        policy = run.policy(session.focus, session.cursor).as_policy(scenario)
        things.append(policy_saveable(source, scenario, _learned_name(session.focus), policy))
    if live.study and live.study.complete:
        summary = live.study.summary()

        def result(label: str, table: str, form: str) -> Saveable:
            def write(path: Path) -> None:
                write_text(path, result_pieces(summary, source, form, table))

            return Saveable(label, f"{stem}-{table}.{form}", write, "With the scenario and seed.")

        things += [result("Study, JSON", "summary", "json"), result("Study, CSV", "summary", "csv")]
        things.append(result("Study's curves, CSV", "curves", "csv"))
    await offer(live, things, live.tell)
