"""Results as text for other programs, the same from a command as from the screen."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from engine.experiment.ranking import SweepSummary
from engine.experiment.run import Run
from engine.experiment.study import Summary, stretches
from engine.files import replacing
from engine.formatting import plain
from engine.storage.export import Row, csv_pieces, json_text, jsonl_pieces
from engine.studies import verdict_of
from tui.source import Source

SHARED_ROWS = ("summary", "curves", "runs")  # the tables that every study has


def result_pieces(
    summary: Summary[Any] | SweepSummary,
    source: Source,
    form: str,
    table: str = "summary",
    partial: str = "",
) -> Iterable[str]:
    """A study's or a sweep's summary as "json" or "csv"; `partial` is how much was done."""
    scenario, unfinished = summary.scenario, {"partial": partial} if partial else {}
    fitted = summary if isinstance(summary, Summary) and scenario.possible_markets else None
    rows = summary.table(table) if isinstance(summary, Summary) else summary.rows()
    if fitted:
        rows = _with_uncertainty(fitted, rows, table)
    if form == "csv":
        origin = source.columns(scenario.seed) | unfinished
        return csv_pieces(
            {**row, **{key: row.get(key, origin[key]) for key in origin}} for row in rows
        )
    if table == "summary":
        data = summary.as_data()
    else:
        data = scenario.model_dump(include={"format", "study", "seed"}) | {
            table.replace("-", "_"): list(rows)
        }
    data |= {"uncertainty": verdict_of(fitted).as_data()} if fitted else {}
    return [json_text(unfinished | data | {"scenario": scenario.as_data()})]


def _with_uncertainty(summary: Summary[Any], rows: Iterable[Row], table: str) -> Iterator[Row]:
    """A fitted scenario's rows. Each row of a summary begins with its contender."""
    verdict = verdict_of(summary)
    for row in rows:
        if table == "summary":
            yield {**row, **verdict.columns(str(next(iter(row.values()))))}
        elif isinstance(run := row.get("run"), int):
            yield {**row, "possible_market": summary.scenario.market_of(run)}
        else:
            yield {**row, "demand": "fitted"}


def trace_rows(run: Run[Any], limit: int) -> Iterator[dict[str, object]]:
    """Simulating as it goes, if need be, so that the first rows come at once."""
    for steps in stretches(range(limit)):
        if run.length < steps.stop:
            # To the end of a flight, when Monte Carlo fills in its rows.
            run.advance(steps.stop + -steps.stop % run.stride - run.length)
        yield from run.rows(steps)


def trace_pieces(run: Run[Any], limit: int, source: Source, form: str) -> Iterable[str]:
    """One run as "jsonl" or "csv"."""
    origin = source.columns(run.scenario.seed) | {"run": run.number}
    if run.scenario.possible_markets:
        origin["possible_market"] = run.scenario.market_of(run.number)
    if run.edits:
        origin["what_ifs"] = shlex.join(map(str, run.edits))
    rows = trace_rows(run, limit)
    if form == "jsonl":
        return jsonl_pieces(row | origin for row in rows)
    prices = getattr(run.scenario, "prices", [])
    names = [f"score_{plain(price).replace(',', '')}" for price in prices]

    def flat(row: dict[str, Any]) -> Row:
        row.update(zip(names, row.pop("scores", ()), strict=True))
        return row | origin

    return csv_pieces(map(flat, rows))


def write_text(path: Path, pieces: Iterable[str]) -> None:
    with replacing(path) as file:
        file.writelines(piece.encode() for piece in pieces)
