"""Reading what one algorithm logged. Nothing past the step asked for counts, so the run may be
advancing meanwhile."""

import math
from collections.abc import Callable
from enum import IntEnum
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from engine.airfare.learning.explanation import (
    Change,
    Explanation,
    State,
    Term,
    Update,
    Wording,
    equation,
)
from engine.airfare.learning.problem import LearnedPolicy, Problem
from engine.airfare.learning.rule import UPDATE_TERMS, Rule
from engine.airfare.market.sales import Sales
from engine.airfare.schema import state_name
from engine.arrays import Array, Flags, Floats, Ints
from engine.formatting import count, plain
from engine.storage.trace import Columns, Keyframes, Layout


class Sale(NamedTuple):
    """What happened in one step."""

    flight: int  # from 1
    segment: int
    booked: int
    band: int
    action: int
    adjustment: float
    fare: float
    sold: int
    held: int  # bookings afterwards
    reward: float
    next_band: int | None  # None at departure
    cancelled: int = 0
    showed: int | None = None  # at departure, if a booking can be lost

    @classmethod
    def of(cls, problem: Problem, sales: Sales, step: int) -> Self:
        row, band_of = step - 1, problem.bands.of_seats
        flight, segment = divmod(row, problem.segments)
        booked, action, held = int(sales.booked[row]), int(sales.action[row]), int(sales.held(row))
        departs = segment == problem.segments - 1
        return cls(
            flight=flight + 1,
            segment=segment,
            booked=booked,
            band=int(band_of[booked]),
            action=action,
            adjustment=problem.adjustments[action],
            fare=float(problem.fares[action]),
            sold=int(sales.sold[row]),
            held=held,
            reward=float(sales.reward[row]),
            next_band=None if departs else int(band_of[held]),
            cancelled=booked + int(sales.sold[row]) - held,
            showed=int(sales.showed(row)) if departs and len(sales.no_shows) else None,
        )

    @property
    def state(self) -> str:
        return state_name(self.segment, self.band)

    @property
    def next_state(self) -> str | None:
        return None if self.next_band is None else state_name(self.segment + 1, self.next_band)

    def in_words(self, words: Wording) -> str:
        sold = count(self.sold, words.unit)
        net = "" if math.isclose(self.reward, self.sold * self.fare) else " net"
        return f"Sold {sold} at {words.fare(self.fare)}: {words.money(self.reward)}{net}."


class Track:
    """A contender's sales, and the columns of one rule that learned from them. All is in money."""

    unit = 1.0  # the money in one unit of the logged values
    shares_credit = False  # whether a step's surprise also reaches the flight's earlier states
    latest = "after"  # the column of each row's state's value once its flight has departed

    def __init__(self, problem: Problem, rule: Rule, sales: Sales, columns: Columns) -> None:
        self.problem, self.bands, self.sales, self.columns = problem, problem.bands, sales, columns
        self._segments = problem.segments
        self._learns_at = np.array(rule.schedule(problem.segments))

    @property
    def waits(self) -> bool:
        """Whether any state's first update comes later than its own step."""
        return bool((self._learns_at > np.arange(self._segments)).any())

    def sale(self, step: int) -> Sale:
        return Sale.of(self.problem, self.sales, step)

    def path(self, step: int) -> list[State]:
        """The states of the flight up to the one that `step` led to."""
        sale = self.sale(step)
        bands = self.bands.of_seats[self.sales.booked[step - 1 - sale.segment : step]].tolist()
        return list(enumerate(bands if sale.next_band is None else [*bands, sale.next_band]))

    def learned_through(self, step: int) -> int:
        """How many steps' states have had their first update once `step` is done."""
        done = step % self._segments
        return step - done + int((self._learns_at < done).sum())

    def updates(self, rows: slice) -> dict[str, Floats]:
        """The fields of Update, for the first update to each row's state."""
        terms = [self.columns[term][rows] for term in UPDATE_TERMS]
        return dict(zip(Update._fields, self._in_money(rows, *terms), strict=True))

    def update(self, step: int) -> Update | None:
        """The first update to the state of `step`, which may have been made at a later one."""
        terms = self._in_money(step - 1, *(self.columns[term][step - 1] for term in UPDATE_TERMS))
        update = Update(*map(float, terms))
        return update if update.alpha else None

    def changes(self, step: int, future: str, words: Wording) -> tuple[Change, ...]:
        """The updates made at `step`, from the latest state back. `future` labels that term."""
        path, now, found = self.path(step), (step - 1) % self._segments, []
        for segment in range(now, -1, -1):
            at = step - now + segment
            if self._learns_at[segment] == now and (update := self.update(at)):
                state, sale, later = path[segment], self.sale(at), tuple(path[segment + 1 :])
                label = future if later else "after departure"
                ahead = Term("future", label, update.future, words.money(update.future), later)
                terms = equation(state, update, sale.reward, self.problem.discount, ahead, words)
                found.append(Change(state, update, (f"{self._estimate(sale, words)} ← ", *terms)))
        return tuple(found)

    def waiting(self, step: int, sentence: str, words: Wording) -> Explanation:
        """For a step at which the flight's states learn nothing yet."""
        now = (step - 1) % self._segments
        earned = words.money(self.sales.reward[step - 1 - now : step].sum())
        note = f"This flight has earned {earned} so far."
        return Explanation(sentence, note=note, waiting=self.unlearned(step))

    def unlearned(self, step: int) -> tuple[State, ...]:
        """The states of the flight that still wait for their update once `step` is done."""
        now = (step - 1) % self._segments
        return tuple(s for s in self.path(step)[: now + 1] if self._learns_at[s[0]] > now)

    def bootstrapped(self, step: int, future: str, words: Wording) -> Explanation:
        """For a step whose state moved toward the reward plus the next state's value."""
        sale, changes = self.sale(step), self.changes(step, future, words)
        subject = "With nothing after departure, that is"
        if sale.next_band is not None:
            following = words.state((sale.segment + 1, sale.next_band))
            subject = f"That, plus the value of {following}, is"
        verdict = self.verdict(step, subject, changes[0], words)
        return Explanation(f"{sale.in_words(words)} {verdict}", changes)

    def verdict(self, step: int, subject: str, change: Change, words: Wording) -> str:
        """A sentence that goes on from `subject` to say how a state's value moved."""
        state, update = words.state(change.state), change.update
        if not update.before and math.isnan(self.values(step - 1)[change.state]):
            return f"{state} had no value yet, so it gets its first."
        return f"{subject} {update.surprise(state, words)}."

    @cached_property
    def values(self) -> Callable[[int], Floats]:
        """An evaluator's [segment, band] after any step, NaN for states never visited."""
        return self.table(self.latest, np.full(self.problem.shape, np.nan))

    def table(self, column: str, first: Floats) -> Callable[[int], Floats]:
        """[segment, band, …] after any step: what `column` logged at each state's latest update."""
        frames = Keyframes(first, partial(self._write_latest, column))

        def at(step: int) -> Floats:
            done = step % self._segments
            table = frames.at(step - done)
            self._write_latest(column, table, slice(step - done, self.learned_through(step)))
            return table

        return at

    def history(self, state: State, steps: Array) -> Floats:
        """One state's value as it stood at the end of each of these flights' steps."""
        rows = slice(state[0], int(steps.max(initial=0)), self._segments)
        updated, values = self._latest(self.latest, rows)
        flights = np.flatnonzero(
            updated & (self.bands.of_seats[self.sales.booked[rows]] == state[1])
        )
        known = np.append(np.nan, values[flights])
        history: Floats = known[np.searchsorted(flights, steps // self._segments)]
        return history

    def _estimate(self, sale: Sale, words: Wording) -> str:
        return f"V({words.state((sale.segment, sale.band))})"

    def _in_money(
        self, rows: int | slice, before: Floats, future: Floats, alpha: Floats, after: Floats
    ) -> tuple[Floats, ...]:
        target = self.sales.reward[rows] + self.problem.discount * future * self.unit
        return before * self.unit, future * self.unit, alpha, after * self.unit, target

    def _latest(self, column: str, rows: slice) -> tuple[Flags, Array]:
        """Which rows' states were updated, and `column` then."""
        return self.columns["alpha"][rows] != 0, self.columns[column][rows]

    def _write_latest(self, column: str, table: Floats, rows: slice) -> None:
        updated, logged = self._latest(column, rows)
        at = np.flatnonzero(updated)
        row = rows.start + at
        segment = row - row // self._segments * self._segments  # NumPy's % is several times slower
        states = segment * len(self.bands) + self.bands.of_seats.take(self.sales.booked[row])
        write_latest(table, states, logged[at])


def write_latest(table: Floats, states: Array, values: Array) -> None:
    """Give each of `states`, numbered band by band, the last of its `values`."""
    latest = np.full(math.prod(table.shape[:2]), -1)
    np.maximum.at(latest, states, np.arange(len(states)))
    met = np.flatnonzero(latest >= 0)
    table[np.divmod(met, table.shape[1])] = values[latest[met]]


class Reason(IntEnum):
    """Why a learner picked a fare."""

    BEST = 0
    RANDOM = 1
    UNTRIED = 2


class Choice(NamedTuple):
    band: int  # among the learner's own bands
    action: int
    values: Floats  # [action], as they stood when it chose; NaN where untried
    reason: Reason
    chances: Floats | None = None  # [action], if it drew from these and keeps no such values

    @property
    def explored(self) -> bool:
        return self.reason != Reason.BEST


class LearnerTrack(Track):
    def __init__(
        self,
        problem: Problem,
        rule: Rule,
        layout: Layout,
        columns: Columns,
        policies: Callable[["LearnerTrack"], Callable[[int], LearnedPolicy]],
    ) -> None:
        super().__init__(problem, rule, Sales.of(columns), columns)
        self.layout, self.unit = layout, problem.base_fare
        self.policy = policies(self)

    def choice(self, step: int) -> Choice:
        sale, row = self.sale(step), step - 1
        reason = Reason(self.columns["reason"][row])
        if "chances" in self.columns:
            chances = self.columns["chances"][row].astype(float)
            return Choice(sale.band, sale.action, np.full_like(chances, np.nan), reason, chances)
        values = self.columns["values"][row].astype(float) * self.unit
        return Choice(sale.band, sale.action, values, reason)

    def why(self, step: int, words: Wording) -> str:
        """A sentence on its choice of fare."""
        choice = self.choice(step)
        fare = self.problem.fare_name(choice.action)
        if choice.reason == Reason.UNTRIED:
            return f"Tried {fare}: it is untried in this state."
        if choice.reason == Reason.RANDOM:
            return f"Explored: drew {fare} at random."
        value = words.money(choice.values[choice.action])
        return f"Picked {fare}: its value, {value}, is the highest."

    def tried(
        self, step: int, changes: tuple[Change, ...], words: Wording, whose: str = "its value"
    ) -> Explanation:
        """For a step that updated the value of its own fare."""
        lesson = ""
        if changes and self.choice(step).reason == Reason.UNTRIED:
            lesson = f", which gives it a first value of {words.money(changes[0].update.after)}"
        elif changes:
            lesson = f": {changes[0].update.surprise(whose, words)}"
        return Explanation(
            f"{self.why(step, words)} Sold {self.sale(step).sold:,}{lesson}.", changes
        )

    def judged(self, step: int) -> tuple[Ints, Floats]:
        """The checkpoints' flights up to `step`, and the exact revenue of the policy at each."""
        column = self.layout["revenue"]
        steps = np.array(column.at, np.int64)[: column.rows(step)]
        return steps // self._segments, self.columns["revenue"][: len(steps)]

    def _estimate(self, sale: Sale, words: Wording) -> str:
        if "values" not in self.columns:
            return super()._estimate(sale, words)
        state = words.state((sale.segment, sale.band))
        return f"Q({state}, {plain(sale.adjustment, signed=True)}%)"
