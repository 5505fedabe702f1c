"""The command line: names, options and help. The work is in the modules beside it."""

import inspect
import math
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from engine.errors import InputError
from engine.fit.options import Options, flag
from tui.cli import classroom, commands, screens
from tui.source import Source

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _speed(text: str) -> float:
    with suppress(ValueError):
        if (speed := math.inf if text.lower() == "max" else float(text)) > 0:
            return speed
    raise typer.BadParameter("must be a number above 0, or max.")


Scenario = Annotated[str, Argument(metavar="SCENARIO", help="A bundled name, or a file.")]
Seed = Annotated[int | None, Option(metavar="N", help="Use this seed.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a key, as in demand.b=0.05. Repeatable."),
]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE.py", help="Race your own code too. Runs that file."),
]
RUN_NUMBER = Option("--run", min=0, max=10**9, metavar="N", help="Which run, from 0.")
Speed = Annotated[
    float | None, Option(parser=_speed, metavar="STEPS_PER_SECOND", help="Or max, for flat out.")
]
Paused = Annotated[bool, Option("--paused", help="Start paused.")]
Ascii = Annotated[bool, Option("--ascii", help="Draw with ASCII only.")]
Theme = Annotated[
    Literal["dark", "light"] | None,
    Option(help="The colours. By default, PRICELAB_THEME or the terminal's background decides."),
]
Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]
Format = Annotated[Literal["text", "json", "csv", "html"], Option("--format", case_sensitive=False)]
Workers = Annotated[
    int | None,
    Option(min=1, max=256, metavar="N", help="One for each core if not given; for plugins, one."),
]


def _source(scenario: str, seed: int | None, settings: list[str] | None) -> Source:
    return Source(scenario, [*(settings or ()), *[f"seed={seed}"] * (seed is not None)])


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"pricelab {version('pricelab')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def home(
    context: typer.Context,
    ascii_only: Ascii = False,
    theme: Theme = None,
    version: Annotated[
        bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Watch pricing algorithms learn, beside the exact answers.

    With no command, opens the home screen.
    """
    if context.invoked_subcommand is None:
        raise typer.Exit(screens.home(ascii_only, theme))
    # Given before a command, they mean the same as after it.
    context.default_map = {context.invoked_subcommand: {"ascii_only": ascii_only, "theme": theme}}


@app.command()
def play(
    scenario: Scenario,
    speed: Speed = None,
    paused: Paused = False,
    number: Annotated[int | None, RUN_NUMBER] = None,
    seed: Seed = None,
    settings: Settings = None,
    plugins: Plugins = None,
    ascii_only: Ascii = False,
    theme: Theme = None,
) -> None:
    """Watch one run, or take a tour, in the live view."""
    source = _source(scenario, seed, settings)
    raise typer.Exit(screens.play(source, plugins or (), number, speed, paused, ascii_only, theme))


@app.command()
def run(
    scenario: Scenario,
    form: Format = "text",
    table: Annotated[
        Literal["summary", "curves", "runs", "figures", "fares", "bookings", "bid-prices"],
        Option(
            metavar="TABLE",
            help="summary, curves, runs; for airfare, figures, fares, bookings, bid-prices.",
        ),
    ] = "summary",
    workers: Workers = None,
    seed: Seed = None,
    settings: Settings = None,
    plugins: Plugins = None,
    ascii_only: Ascii = False,
) -> None:
    """Run the whole study and print its results."""
    commands.run(_source(scenario, seed, settings), plugins or (), form, table, workers, ascii_only)


@app.command()
def trace(
    scenario: Annotated[str, Argument(metavar="SCENARIO", help="A scenario, or a recording.")],
    number: Annotated[int | None, RUN_NUMBER] = None,
    limit: Annotated[int | None, Option(min=1, metavar="STEPS", help="Stop after these.")] = None,
    what_ifs: Annotated[
        list[str] | None,
        Option(
            "--what-if", metavar="STEP:KEY=VALUE", help="Change a key after a step. Repeatable."
        ),
    ] = None,
    form: Annotated[
        Literal["text", "jsonl", "csv"], Option("--format", case_sensitive=False)
    ] = "text",
    seed: Seed = None,
    settings: Settings = None,
    plugins: Plugins = None,
) -> None:
    """Print one run, a line for each step."""
    commands.trace(
        _source(scenario, seed, settings), plugins or (), number, limit, what_ifs or (), form
    )


@app.command()
def record(
    scenario: Scenario,
    file: Annotated[Path, Argument(metavar="FILE", help="Such as demo.pricelab.")],
    number: Annotated[int, RUN_NUMBER] = 0,
    force: Force = False,
    seed: Seed = None,
    settings: Settings = None,
    plugins: Plugins = None,
) -> None:
    """Save one run as a recording."""
    commands.record(_source(scenario, seed, settings), plugins or (), file, number, force)


@app.command()
def replay(
    file: Annotated[Path, Argument(metavar="FILE", help="A recording.")],
    speed: Speed = None,
    paused: Paused = False,
    plugins: Plugins = None,
    ascii_only: Ascii = False,
    theme: Theme = None,
) -> None:
    """Open a recording in the live view."""
    raise typer.Exit(screens.replay(file, plugins or (), speed, paused, ascii_only, theme))


@app.command()
def export(
    given: Annotated[str, Argument(metavar="SOURCE", help="A tour, or a recording.")],
    file: Annotated[Path, Argument(metavar="FILE", help="Such as talk.cast or talk.html.")],
    columns: Annotated[int, Option(min=60, max=400, metavar="N", help="The screen's width.")] = 100,
    rows: Annotated[int, Option(min=18, max=200, metavar="N", help="The screen's height.")] = 30,
    force: Force = False,
    seed: Seed = None,
    settings: Settings = None,
    plugins: Plugins = None,
) -> None:
    """Turn a tour or a recording into a cast or a web page."""
    commands.export(_source(given, seed, settings), plugins or (), file, (columns, rows), force)


@app.command()
def sweep(
    scenario: Scenario,
    vary: Annotated[
        list[str], Option(metavar="KEY=VALUES", help="a,b,c or start:stop:step. Once or twice.")
    ],
    measure: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="expected_regret, regret, reactivity, reward; "
            "revenue, earned, value_error, rms_error.",
        ),
    ] = None,
    of: Annotated[
        str | None, Option(metavar="NAME", help="Measure only this strategy, policy or learner.")
    ] = None,
    form: Format = "text",
    workers: Workers = None,
    seed: Seed = None,
    settings: Settings = None,
    plugins: Plugins = None,
    ascii_only: Ascii = False,
) -> None:
    """Run the study over a grid of settings, and find the best."""
    source = _source(scenario, seed, settings)
    commands.sweep(source, plugins or (), vary, measure, of, form, workers, ascii_only)


def fit(
    log: Annotated[
        Path, Argument(metavar="LOG", help="CSV, TSV or xlsx; or sample-offers, sample-bookings.")
    ],
    out: Annotated[Path | None, Option(metavar="FILE", help="The scenario to write.")] = None,
    form: Format = "text",
    force: Force = False,
    ascii_only: Ascii = False,
    **options: Any,
) -> None:
    """Fit a scenario to a log of offers or bookings."""
    commands.fit(log, out, Options(**options), form, force, ascii_only)


def _with_log_options(command: Any) -> Any:
    """The options that describe a log are listed once, for this command and for the screen."""
    *own, _ = inspect.signature(command).parameters.values()
    added = [
        inspect.Parameter(
            option.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=Option(None, flag(option.name), metavar="TEXT", help=option.metadata["help"]),
            annotation=list[str] | None if option.name == "where" else str | None,
        )
        for option in fields(Options)
    ]
    command.__signature__ = inspect.Signature([*own, *added])
    return command


app.command()(_with_log_options(fit))


@app.command()
def game(
    scenario: Scenario,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The player's; your login if not given.")
    ] = None,
    seed: Seed = None,
    settings: Settings = None,
    plugins: Plugins = None,
    ascii_only: Ascii = False,
    theme: Theme = None,
) -> None:
    """Set the prices yourself for five minutes, with the truth hidden."""
    source = _source(scenario, seed, settings)
    raise typer.Exit(classroom.game(source, plugins or (), name, ascii_only, theme))


@app.command()
def grade(
    scenario: Scenario,
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Of .py and .pricelab files.")],
    watch: Annotated[bool, Option("--watch", help="Show a live leaderboard.")] = False,
    form: Annotated[
        Literal["text", "json", "csv"], Option("--format", case_sensitive=False)
    ] = "text",
    time_limit: Annotated[
        int | None,
        Option(min=1, max=86_400, metavar="SECONDS", help="Of processor time, for each file."),
    ] = None,
    workers: Annotated[
        int | None, Option(min=1, max=64, metavar="N", help="Files to grade at a time.")
    ] = None,
    seed: Seed = None,
    settings: Settings = None,
    ascii_only: Ascii = False,
    theme: Theme = None,
) -> None:
    """Rank a folder of plugins and saved games. Runs the files' code.

    Each file runs in a process of its own, but with all your rights: grade only code that you
    would run, or use an account with nothing to lose.

    A plugin's score is its mean revenue over the scenario's runs. A saved game's is its revenue in
    the short game, which the plugins play too. For airfare, both are for one flight.
    """
    source = _source(scenario, seed, settings)
    if watch and form != "text":
        raise InputError(f"--watch shows a screen, so it does not go with --format {form}.")
    if watch:
        raise typer.Exit(classroom.watch(source, folder, time_limit, workers, ascii_only, theme))
    classroom.grade(source, folder, form, time_limit, workers, ascii_only)


@app.command("list")
def list_bundled() -> None:
    """List the bundled scenarios."""
    commands.list_bundled()


@app.command()
def new(
    scenario: Scenario,
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="SCENARIO.toml if not given.")
    ] = None,
    force: Force = False,
    seed: Seed = None,
    settings: Settings = None,
) -> None:
    """Copy a scenario, to edit."""
    commands.new(scenario, file, _source(scenario, seed, settings).settings, force)


@app.command()
def check(
    scenario: Scenario, seed: Seed = None, settings: Settings = None, plugins: Plugins = None
) -> None:
    """Check a scenario file."""
    commands.check(_source(scenario, seed, settings), plugins or ())
