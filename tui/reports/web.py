"""The reports of a study and a sweep as web pages. A log's is with its printed report."""

from collections.abc import Sequence
from typing import Any

from engine.experiment.study import Summary
from tui.draw.html import Section, page
from tui.draw.text import Block
from tui.reports.layout import caveats, partial_warning, study_size
from tui.source import Source
from tui.studies import presentation_of

WIDTH = 110  # in cells, whatever the terminal's


def report_page(
    title: str, subtitle: str, body: Block, conclusion: Sequence[str], partial: str = ""
) -> str:
    lead, *rest = conclusion or [""]
    sections = [Section(block=body), *[Section("Other findings", rest)] * bool(rest)]
    return page(title, subtitle, sections, lead=lead, warning=partial_warning(partial))


def with_origin(size: str, source: Source) -> str:
    """A page is passed on, so it says what it was made from."""
    return ", ".join([f"{source.name}: {size}", *source.settings])


def study_page(summary: Summary[Any], source: Source, table: str, partial: str) -> str:
    presentation, title = presentation_of(summary.scenario), summary.scenario.title or source.name
    subtitle = with_origin(study_size(summary), source)
    if table != "summary":
        body = presentation.tables[table](summary, WIDTH)
        return report_page(title, subtitle, body, caveats(summary), partial)
    body = presentation.sections(summary, WIDTH, 30, "")
    return report_page(title, subtitle, body, presentation.conclusion(summary), partial)
