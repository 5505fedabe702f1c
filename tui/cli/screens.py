"""The commands that open a screen."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import InputError, printable
from tui.cli.commands import importing, read
from tui.source import Source

if TYPE_CHECKING:
    from tui.screens.page import Page
    from tui.terminal.colours import Theme


def require_terminal() -> None:
    if os.name == "nt":
        raise InputError(
            "On Windows, the live view runs under WSL: see wsl --install.",
            "pricelab run, sweep, trace and fit work here as they are.",
        )
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(
            "The live view needs a terminal; over SSH, use ssh -t.",
            "Without one, pricelab run prints a study and pricelab trace a single run.",
        )
    if (term := os.environ.get("TERM")) in ("dumb", "unknown"):
        raise InputError(
            f"The live view needs a terminal that can move its cursor, and TERM is {term}.",
            "If this one can, set TERM=xterm-256color. Otherwise pricelab run prints a study.",
        )


def show_app(first: Callable[[], "Page"], ascii_only: bool, theme: "Theme | None") -> int:
    from tui.app import PricelabApp
    from tui.cli import console
    from tui.terminal.encoding import Encoding

    app = PricelabApp(first, Encoding.of(sys.stdout, ascii_only=ascii_only, theme=theme))
    status = app.show()
    with suppress(OSError):  # the terminal may be gone
        for words in dict.fromkeys(app.parting_words):
            console.notice(words)
    return status


def home(ascii_only: bool, theme: "Theme | None") -> int:
    require_terminal()
    with importing():
        from tui.screens.home import Home

    return show_app(Home, ascii_only, theme)


def play(
    source: Source,
    plugins: Sequence[Path],
    number: int | None,
    speed: float | None,
    paused: bool,
    ascii_only: bool,
    theme: "Theme | None",
) -> int:
    scenario = read(source, plugins)
    from engine.recording import Recording
    from engine.studies import new_run

    opened = Recording(new_run(scenario, (scenario.tour_run or 0) if number is None else number))
    require_terminal()
    with importing():
        from tui.screens.opening import live_view

    @importing()
    def first() -> "Page":
        view = live_view(source, opened, speed, paused=paused)
        view.session.get_going()
        return view

    return show_app(first, ascii_only, theme)


def replay(
    file: Path,
    plugins: Sequence[Path],
    speed: float | None,
    paused: bool,
    ascii_only: bool,
    theme: "Theme | None",
) -> int:
    from engine import recording
    from engine.config.plugins import admit
    from engine.studies import STUDIES
    from tui.cli import console

    # First, since the recording may name a kind that they register.
    roles = [role for study in STUDIES.values() if plugins for role in study().plugin_roles]
    admit(list(dict.fromkeys(plugins)), roles)
    with console.if_slow(printable(f"Opening {file}…")):
        opened = recording.load(file)
    require_terminal()
    with importing():
        from tui.screens.opening import file_view

    return show_app(
        lambda: file_view(Source(str(file)), opened, speed, paused=paused), ascii_only, theme
    )
