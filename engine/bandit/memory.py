"""What a strategy is told of its sales, when it forgets, waits for batches or keeps segments.

A "group" is a set of customers learned about together: one segment, or everyone.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.bandit.knowledge import Knowledge, estimate
from engine.jit.compiling import jitable

# A discounted count below this is dropped, before it becomes a slow, meaningless float.
FADED = 1e-9


class Habits(NamedTuple):
    discount: float
    batch: int


class Memory(NamedTuple):
    group: Ints  # [run]: this customer's
    counts: Floats  # [pulls or sales, group, arm, run]
    reported: Floats  # the counts at the end of the last batch
    turns: Ints  # [group, run]
    notes: Floats  # [group, note, arm, run]: none, if the strategy's own can stay in place
    recent: Array  # [step % window, group or arm or bought, run]

    @classmethod
    def blank(cls, groups: int, notes: int, arms: int, runs: int, window: int) -> Self:
        return cls(
            group=np.zeros(runs, np.int64),
            counts=np.zeros((2, groups, arms, runs)),
            reported=np.zeros((2, groups, arms, runs)),
            turns=np.zeros((groups, runs), np.int64),
            notes=np.zeros((groups, notes, arms, runs)),
            recent=np.zeros((window, 3, runs), np.int16),
        )


@jitable
def recall(segments: Ints, memory: Memory, habits: Habits, known: Knowledge) -> None:
    """Put before the strategy what it knows of customers like this one."""
    groups, notes, arms, runs = memory.notes.shape
    counts = memory.counts if habits.batch == 1 else memory.reported
    for run in range(runs):
        group = memory.group[run] = segments[run] if groups > 1 else 0
        memory.turns[group, run] += 1
        known.turn[run] = memory.turns[group, run]
        seen = 0.0
        for arm in range(arms):
            pulls, sales = counts[0, group, arm, run], counts[1, group, arm, run]
            estimate(known, arm, arm * runs + run, pulls, sales, int(pulls) == pulls)
            seen += pulls
            for note in range(notes):
                known.notes[note, arm, run] = memory.notes[group, note, arm, run]
        known.root_log_t[run] = math.sqrt(math.log(1 + seen))


@jitable
def remember(
    t: int, chosen: Ints, bought: Floats, memory: Memory, habits: Habits, known: Knowledge
) -> None:
    """Count customer t in, and let older ones fade or fall out of the window."""
    groups, notes, arms, runs = memory.notes.shape
    counts, window = memory.counts, len(memory.recent)
    for group in range(groups if habits.discount < 1 else 0):
        for arm in range(arms):
            for run in range(runs):
                keep = habits.discount if counts[0, group, arm, run] > FADED else 0.0
                counts[0, group, arm, run] *= keep
                counts[1, group, arm, run] *= keep
    for run in range(runs):
        group = memory.group[run]
        counts[0, group, chosen[run], run] += 1
        counts[1, group, chosen[run], run] += bought[run]
        for note in range(notes):
            for arm in range(arms):
                memory.notes[group, note, arm, run] = known.notes[note, arm, run]
    for run in range(runs if window else 0):
        oldest = memory.recent[t % window]
        if t > window:
            counts[0, oldest[0, run], oldest[1, run], run] -= 1
            counts[1, oldest[0, run], oldest[1, run], run] -= oldest[2, run]
        oldest[0, run], oldest[1, run], oldest[2, run] = memory.group[run], chosen[run], bought[run]
    if habits.batch > 1 and t % habits.batch == 0:
        for cell in range(counts.size):
            memory.reported.flat[cell] = counts.flat[cell]
