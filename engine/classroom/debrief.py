"""What a finished game came to: revenue = optimum − the cost of decisions + luck.

A decision costs V* − Q*: the expected revenue that it gives up, with the best play after it.
Luck is the rest, and its mean is 0 however anyone plays.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from engine.config.schema import YOU
from engine.experiment.run import Run
from engine.studies import definition_of

# Sums of money this close, relative to their size, differ only by rounding.
EQUAL = 1e-11


class Result(NamedTuple):
    name: str
    rank: int  # shared by equal revenues
    revenue: float
    cost: float  # of all its decisions
    luck: float


class Mistake(NamedTuple):
    """One choice, in the steps that were alike."""

    rows: list[int]
    chosen: int
    best: int
    cost: float


@dataclass(frozen=True)
class Debrief:
    run: Run[Any]
    optimum: float
    results: list[Result]  # the most revenue first
    mistakes: list[Mistake]  # the person's, the dearest first

    @classmethod
    def of(cls, run: Run[Any]) -> Self:
        rules = definition_of(run.scenario).game
        optimum = rules.optimum(run)
        rounding = EQUAL * abs(optimum)
        revenues = {name: float(run.arrays(name)["reward"].sum()) for name in run.names}
        results = []
        for name, revenue in revenues.items():
            rank = 1 + sum(other > revenue + rounding for other in revenues.values())
            cost = rules.cost(run, name)
            results.append(Result(name, rank, revenue, cost, revenue - (optimum - cost)))
        results.sort(key=lambda result: result.rank)
        return cls(run, optimum, results, _mistakes(run, rounding))

    @property
    def yours(self) -> Result:
        return next(result for result in self.results if result.name == YOU)

    @property
    def rank_without_luck(self) -> int:
        least = self.yours.cost - EQUAL * abs(self.optimum)
        return 1 + sum(result.cost < least for result in self.results)


def _mistakes(run: Run[Any], rounding: float) -> list[Mistake]:
    rules = definition_of(run.scenario).game
    shortfalls = rules.shortfalls(run, YOU)
    alike: dict[tuple[Hashable, int, int], list[int]] = defaultdict(list)
    for row, chosen in enumerate(run.column(YOU, run.CHOICE).tolist()):
        if shortfalls[row, chosen] > rounding:
            best = int(np.argmin(shortfalls[row]))
            alike[rules.situation(run, YOU, row), chosen, best].append(row)
    mistakes = (
        Mistake(rows, chosen, best, float(shortfalls[rows, chosen].sum()))
        for (_, chosen, best), rows in alike.items()
    )
    return sorted(mistakes, key=lambda mistake: -mistake.cost)
