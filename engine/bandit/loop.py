"""The loop that joins a market and a strategy, for one run on screen or a batch in a study.

The compiler leaves out whichever side of each test of `memory` and `shelf` is not needed.
"""

from collections.abc import Iterator
from typing import NamedTuple

from engine.arrays import Array, Floats, Ints
from engine.bandit.customers import Customers, Shelf, Tally
from engine.bandit.lanes import Choices, Lanes, decide, share_among_untried
from engine.bandit.memory import Known, Memory
from engine.bandit.strategy import Strategy
from engine.jit.compiling import jitable, kernel


class Log(NamedTuple):
    """A trace's columns, each with a last axis for runs. A column with no arms is not kept."""

    spacing: int  # a row holds the last of this many steps
    arm: Array
    reason: Array
    segment: Array
    bought: Array
    revenue: Floats
    expected_regret: Floats
    scores: Array
    recalled: Array  # [row, pulls or sales, arm, run]
    state: Array  # [row, logged field, arm, run]
    fields: Ints  # the logged fields' places in `arm_states`
    arm_states: Floats  # [group, arm, run, field]


@kernel
def sell(
    rule: Strategy,
    lanes: Lanes,
    customers: Customers,
    shelf: Shelf | None,
    tally: Tally,
    known: Known,
    memory: Memory | None,
    choices: Choices,
    log: Log,
) -> None:
    for step in range(customers.first, customers.last + 1):
        _observe(step, customers, shelf, tally, known, memory)
        decide(rule, step, known, lanes, choices, memory is None)
        if memory is not None and (memory.batch > 1 or memory.delay > 0):
            share_among_untried(known.turn, choices)
        _offer(step, customers, shelf, tally, known, memory, choices, log)


@kernel
def sell_by_asking(
    customers: Customers,
    shelf: Shelf | None,
    tally: Tally,
    known: Known,
    memory: Memory | None,
    choices: Choices,
    log: Log,
) -> Iterator[int]:
    """The same, but it yields each step for the caller to fill in `choices`."""
    for step in range(customers.first, customers.last + 1):
        _observe(step, customers, shelf, tally, known, memory)
        yield step
        _offer(step, customers, shelf, tally, known, memory, choices, log)


@jitable
def _observe(
    step: int,
    customers: Customers,
    shelf: Shelf | None,
    tally: Tally,
    known: Known,
    memory: Memory | None,
) -> None:
    customers.arrive(step, tally)
    if shelf is not None:
        shelf.take_stock(tally, known.stock)
    if memory is not None:
        memory.recall(tally.segment, known)


@jitable
def _offer(
    step: int,
    customers: Customers,
    shelf: Shelf | None,
    tally: Tally,
    known: Known,
    memory: Memory | None,
    choices: Choices,
    log: Log,
) -> None:
    if shelf is None:
        customers.serve(step, choices.arm, tally)
    else:
        shelf.serve(step, customers, choices.arm, choices.reason, tally)
    if step % log.spacing == 0 or step == customers.last:
        _write_row(log, (step - 1) // log.spacing, known, choices, tally)
    if memory is None:
        known.learn(choices.arm, tally.bought)
    else:
        memory.remember(step, known.group, choices.arm, tally.bought)


@jitable
def _write_row(log: Log, row: int, known: Known, choices: Choices, tally: Tally) -> None:
    for run in range(len(choices.arm)):
        log.arm[row, run] = choices.arm[run]
        log.reason[row, run] = choices.reason[run]
        log.segment[row, run] = tally.segment[run]
        log.bought[row, run] = tally.bought[run]
        log.revenue[row, run] = tally.revenue[run]
        log.expected_regret[row, run] = tally.expected_regret[run]
        for arm in range(log.scores.shape[1]):
            log.scores[row, arm, run] = choices.scores[arm, run]
            for place in range(len(log.fields)):
                value = log.arm_states[known.group[run], arm, run, log.fields[place]]
                log.state[row, place, arm, run] = value
        for arm in range(log.recalled.shape[2]):
            log.recalled[row, 0, arm, run] = known.pulls[arm, run]
            log.recalled[row, 1, arm, run] = known.sales[arm, run]
