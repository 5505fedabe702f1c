"""Pieces of a commented scenario file. Nothing from a log can end a comment or a string."""

import textwrap
from collections.abc import Iterable
from pathlib import PurePath

import numpy as np

from engine.arrays import Floats
from engine.config.messages import spell
from engine.config.uncertainty import MAX_FACTOR
from engine.errors import printable
from engine.experiment.statistics import ratio, significant

POSSIBLE_MARKETS = 40


def comment(sentences: Iterable[str]) -> str:
    lines = (line for sentence in sentences for line in textwrap.wrap(printable(sentence), 96))
    return "\n".join(f"# {line}" for line in lines)


def setting(key: str, value: object, note: str = "") -> str:
    line = f"{key} = {spell(value)}"
    return f"{line:<29} # {note}" if note else line


def grid(key: str, rows: Iterable[object]) -> str:
    """A list with a line for each segment."""
    lines = (f"  {spell(row)},  # P{number}" for number, row in enumerate(rows, 1))
    return "\n".join([f"{key} = [", *lines, "]"])


def uncertainty(draws: Floats, fitted: Floats, order: str, *settings: str) -> list[str]:
    """The table of possible markets, from draws of the demand and the scenario's own."""
    factors = np.nan_to_num(ratio(draws, fitted), nan=1).clip(0, MAX_FACTOR)
    about = (
        "The demand above is a guess. Each line below is a market that the log leaves as likely as "
        f"the next: factors on that demand, {order}. Run N meets line N, counting round from 0. "
        "Delete this table to take the demand as certain."
    )
    lines = (f"  {spell(market)}," for market in significant(factors, 4).round(4).tolist())
    return ["", comment([about]), "[uncertainty]", *settings, "markets = [", *lines, "]"]


def opening(study: str, source: str, findings: list[str]) -> list[str]:
    name = " ".join(printable(PurePath(source).name).split())[:80]
    return [
        comment([f"Written by pricelab fit from {name}. Edit it freely."]),
        "#",
        comment(findings),
        "",
        setting("format", 1),
        setting("study", study),
        setting("title", f"Fitted to {name}"),
        setting("seed", 1, "the same seed gives the same customers"),
    ]
