"""A trace as a table for people, a line for each row, printed as it is made."""

from collections.abc import Iterable, Iterator
from typing import Any

from engine.experiment.run import Run
from tui.reports.columns import Column
from tui.studies import presentation_of


def text_lines(run: Run[Any], rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    columns = presentation_of(run.scenario).trace_columns(run)
    columns.insert(0, Column("step", len(str(run.steps))))
    layout = "  ".join(f"{{:{c.align}{max(c.width, len(c.key))}}}" for c in columns)
    yield layout.format(*(column.key for column in columns)).rstrip() + "\n"
    for row in rows:
        cells = ["-" if (value := row[c.key]) is None else c.written(value) for c in columns]
        yield layout.format(*cells).rstrip() + "\n"
