"""What commands print: results on standard output, progress and notices on standard error."""

import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, NamedTuple

from tui.draw.text import Block, clip
from tui.job import Job, Work
from tui.terminal.encoding import Encoding

WIDEST = 120
# A log file gets a line of progress this often, and a terminal a bar that moves.
LOG_SECONDS = 5
WONDER_SECONDS = 0.3


def width() -> int:
    return max(70, min(WIDEST, shutil.get_terminal_size().columns)) if sys.stdout.isatty() else 100


def show(block: Block, *, ascii_only: bool = False) -> None:
    emit([Encoding.of(sys.stdout, ascii_only=ascii_only).text(block)])


def emit(pieces: Iterable[str]) -> None:
    results = sys.stdout
    with redirect_stdout(sys.stderr):  # the pieces may be made by a plugin that prints
        results.writelines(pieces)
    results.flush()


def notice(words: str) -> None:
    print(Encoding.of(sys.stderr).characters(words), file=sys.stderr)


@contextmanager
def if_slow(words: str) -> Iterator[None]:
    """Give this notice at a terminal, if the block takes long enough to wonder."""

    def say() -> None:
        if sys.stderr.isatty():
            notice(words)

    timer = threading.Timer(WONDER_SECONDS, say)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


class Outcome(NamedTuple):
    summary: Any
    partial: str  # how much was done, if Ctrl+C stopped the work: "40 of 1,000 runs"


@contextmanager
def finished(work: Work, parts: str, workers: int | None) -> Iterator[Outcome]:
    """Do the work. After Ctrl+C the block reports what was done, and then the command ends."""
    interrupt = None
    with redirect_stdout(sys.stderr):  # for as long as a plugin might print
        try:
            job = Job(work, workers)
            _wait(job, parts)
        except KeyboardInterrupt as error:
            if not work.parts_done:
                notice(f"Stopped before any of the {work.parts:,} {parts} had finished.")
                raise
            interrupt = error
            job.wait(1)  # so that the count and the summary agree
    if interrupt:
        done = "" if job.complete else f"{work.parts_done:,} of {work.parts:,} {parts}"
        yield Outcome(work.summary(), done)
        if done:
            notice(f"Stopped early: these results are partial, from {done}.")
        raise interrupt
    if job.failure:
        raise job.failure
    yield Outcome(work.summary(), "")


def _wait(job: Job, parts: str) -> None:
    """Progress is shown if it takes long enough to wonder."""
    from tui.reports.layout import progress_line

    work, encoding = job.work, Encoding.of(sys.stderr)
    due, shown = time.monotonic() + (WONDER_SECONDS if encoding.styled else 1), False
    try:
        while not job.wait(0.1):
            if time.monotonic() < due:
                continue
            words = (
                f"{work.parts_done:,} of {work.parts:,} {parts}"
                if work.progress
                else "getting ready"
            )
            if encoding.styled:
                room = shutil.get_terminal_size().columns - 1
                bar = encoding.text([clip(progress_line(work.progress, words, room), room)])
                print(f"\r{bar.rstrip()}\x1b[K", end="", file=sys.stderr, flush=True)
                shown = True
            else:
                notice(f"{work.progress:.0%}: {words}")
                due += LOG_SECONDS
    finally:
        job.cancel()
        if shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
