"""The columns that a strategy's track has. Recordings store them, so they are a file format."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.bandit.decision import NOTHING, UNLISTED, UNSCORED, Reason
from engine.bandit.scenario import BanditScenario
from engine.bandit.strategy import Strategy
from engine.experiment.statistics import significant
from engine.storage.trace import Column, Columns


def trace_layout(
    forms: Sequence[tuple[BanditScenario, Strategy]], *, reasons: bool
) -> dict[str, Column]:
    """For a strategy in all its forms. Without `reasons`, nothing is kept for each price."""
    scenario = forms[0][0]
    arms, logs = len(scenario.prices), [strategy.LOG for _, strategy in forms if strategy.LOG]
    partly = not all(phase.sees_everything(strategy) for phase, strategy in forms)
    kept = arms * reasons
    unlisted = any(strategy.unlisted_price(scenario.prices) is not None for _, strategy in forms)
    last_arm = arms + (UNLISTED if unlisted else NOTHING if scenario.stock else -1)
    return {
        "arm": Column("<u2", low=0, high=last_arm),
        "reason": Column("u1", low=0, high=max(Reason)),
        "segment": Column("u1", low=0, high=len(scenario.crowds) - 1),
        "bought": Column("u1", low=0, high=1),
        "revenue": Column("<f8"),
        "expected_regret": Column("<f8", low=-1e30 if unlisted else 0),
        "scores": Column("<f4", (kept,), low=-math.inf, high=math.inf),
        "recalled": Column("<f4", (2, kept * partly), low=0),
        **{
            log.column: Column("<f4", (len(log.fields), kept), low=log.low, high=log.high)
            for log in logs
        },
    }


def plain_rows(track: Columns, steps: range) -> list[tuple[Any, ...]]:
    """A track's rows as plain values; a score that decided nothing is None."""
    rows = slice(steps.start, steps.stop)
    scores = significant(track["scores"][rows].astype(float), 7)
    blank = ~np.isfinite(scores) | np.isin(track["reason"][rows], UNSCORED)[:, np.newaxis]
    simple = ("reason", "segment", "bought", "revenue", "expected_regret")
    shown = scores.astype(object)
    shown[blank] = None
    return list(zip(*(track[c][rows].tolist() for c in simple), shown.tolist(), strict=True))
