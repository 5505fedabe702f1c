"""The commands for a class."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import InputError
from tui.cli.commands import importing, read
from tui.cli.screens import require_terminal, show_app
from tui.source import Source

if TYPE_CHECKING:
    from engine.config.schema import BaseScenario
    from tui.terminal.colours import Theme


def game(
    source: Source,
    plugins: Sequence[Path],
    name: str | None,
    ascii_only: bool,
    theme: "Theme | None",
) -> int:
    scenario = read(source, plugins)
    from tui.classroom.starting import new_game
    from tui.cli import console

    with console.if_slow("Getting ready. The first time, compiling takes a few seconds."):
        begun = new_game(scenario, name)
    require_terminal()
    with importing():
        from tui.classroom.playing import Playing

    return show_app(lambda: Playing(source, begun), ascii_only, theme)


def _to_grade(source: Source) -> "BaseScenario":
    if os.name == "nt":
        raise InputError("On Windows, grading runs under WSL: see wsl --install.")
    from engine.classroom.grading import with_few_runs

    asked = any(setting.partition("=")[0].strip() == "runs" for setting in source.settings)
    return read(source) if asked else with_few_runs(read(source))


def grade(
    source: Source,
    folder: Path,
    form: str,
    seconds: int | None,
    workers: int | None,
    ascii_only: bool,
) -> None:
    scenario = _to_grade(source)
    from engine.classroom.grading import Grading
    from engine.storage.export import csv_pieces, json_text
    from tui.classroom import report
    from tui.cli import console
    from tui.reports.layout import marked

    grading = Grading(scenario, folder, seconds)
    if not grading.files:
        raise InputError(f"{folder} holds no plugins (.py) and no saved games (.pricelab).")
    with console.finished(grading, "files", workers) as (standings, partial):
        unfinished = {"partial": partial} if partial else {}
        if form == "text":
            printed = report.printed(standings, source.name, console.width())
            console.show(marked(printed, partial), ascii_only=ascii_only)
        elif form == "csv":
            origin = source.columns(scenario.seed) | unfinished
            console.emit(csv_pieces({**row, **origin} for row in standings.rows()))
        else:
            console.emit([json_text(unfinished | standings.as_data())])


def watch(
    source: Source,
    folder: Path,
    seconds: int | None,
    workers: int | None,
    ascii_only: bool,
    theme: "Theme | None",
) -> int:
    scenario = _to_grade(source)
    from engine.classroom.grading import Watch

    work = Watch(scenario, folder, seconds)
    require_terminal()
    from tui.classroom.leaderboard import Leaderboard

    return show_app(lambda: Leaderboard(source.name, work, workers), ascii_only, theme)
