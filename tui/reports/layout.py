"""Reports of a study, a sweep or a fit: printed by a command, or scrolled on a screen."""

from collections.abc import Callable, Sequence
from typing import Any

from rich.segment import Segment

from engine.experiment.study import Summary
from engine.formatting import count, percent
from tui.draw.marks import progress_bar
from tui.draw.palette import BAD, BOLD
from tui.draw.text import Block, Line, bold, faint, indented, line, paragraph
from tui.job import Job
from tui.studies import presentation_of


def findings(sentences: Sequence[str], width: int) -> Block:
    return indented([row for words in sentences for row in paragraph(words, width - 2)])


def printed(title: str, subtitle: str, body: Block, conclusion: Sequence[str], width: int) -> Block:
    heading = [*paragraph(title, width - 2, BOLD), line(faint(subtitle)), []]
    return [
        *indented(heading),
        *body,
        [],
        line(" ", bold("Conclusion")),
        *findings(conclusion, width),
    ]


def partial_warning(partial: str) -> str:
    """`partial` is how much of the work was done, if not all."""
    return partial and f"PARTIAL RESULTS: stopped after {partial}."


def marked(report: Block, partial: str) -> Block:
    warning = line(" ", Segment(partial_warning(partial), BAD + BOLD))
    return [warning, *report, warning] if partial else report


def on_screen(
    body: Callable[[int], Block], conclusion: Sequence[str], width: int, height: int
) -> Block:
    """The main finding leads, since the rest may lie below the fold."""
    lead = indented(paragraph(conclusion[0], width - 2, BOLD))
    return [*lead, *body(height - len(lead)), *findings(conclusion[1:], width)]


def study_size(summary: Summary[Any]) -> str:
    scenario = summary.scenario
    length = presentation_of(scenario).run_length(scenario)
    return f"{count(summary.runs, 'run')} of {length}, seed {scenario.seed}"


def caveats(summary: Summary[Any]) -> list[str]:
    """A table of a fit is of its best guess, so it does not go out without the verdict."""
    scenario = summary.scenario
    return presentation_of(scenario).conclusion(summary) if scenario.possible_markets else []


def study_report(summary: Summary[Any], name: str, width: int, table: str = "summary") -> Block:
    presentation, title = presentation_of(summary.scenario), summary.scenario.title or name
    if table != "summary":
        heading = indented(paragraph(title, width - 2, BOLD))
        return [
            *heading,
            [],
            *presentation.tables[table](summary, width),
            *findings(caveats(summary), width),
        ]
    body = presentation.sections(summary, width, 22, "")
    return printed(title, study_size(summary), body, presentation.conclusion(summary), width)


def job_status(job: Job, parts: str, when_done: str, width: int) -> Block:
    """`parts` is what the job counts: runs, or points."""
    work = job.work
    if problem := job.problem():
        return indented(paragraph(problem, width - 2, BAD))
    done = f"{work.parts_done:,} of {work.parts:,} {parts}"
    if job.running:
        return [line(" ", progress_line(work.progress, done, width - 14), faint("  c cancels"))]
    words = when_done if job.complete else f"Cancelled after {done}. c starts again."
    return [line(" ", faint(words))]


def progress_line(share: float, words: str, width: int) -> Line:
    return line(progress_bar(share, max(4, min(40, width - 32))), f" {percent(share):>4}  {words}")
