"""What an algorithm did at one step, in a form that a screen can draw without knowing its kind."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from engine.formatting import amount, decimals_for, plain

State = tuple[int, int]  # segment, band


class Wording(NamedTuple):
    """How sentences name things."""

    money: Callable[[float], str]
    state: Callable[[State], str]  # among the bands of whoever learns
    unit: str = "seat"
    fare: Callable[[float], str] = plain


class Update(NamedTuple):
    """after = before + alpha × (target − before), where target = reward + γ × future."""

    before: float
    future: float
    alpha: float
    after: float
    target: float

    @property
    def error(self) -> float:
        return self.target - self.before

    def surprise(self, whose: str, words: Wording) -> str:
        gap = words.money(abs(self.error))
        if gap == words.money(0):
            return f"just as expected, so {whose} stays"
        how, move = ("better", "rises") if self.error > 0 else ("worse", "falls")
        return f"{gap} {how} than expected, so {whose} {move}"


class Term(NamedTuple):
    """One number of an equation."""

    role: Literal["estimate", "step size", "reward", "discount", "future", "result"]
    label: str  # such as "next state"
    value: float
    text: str
    states: tuple[State, ...] = ()  # those that it comes from


class Change(NamedTuple):
    """One update to the value of a state, or of a fare in it."""

    state: State
    update: Update
    equation: tuple[Term | str, ...]  # from left to right, with the signs between the terms


class Credit(NamedTuple):
    """A share of this step's surprise, for a state that the flight met earlier."""

    state: State
    eligibility: float  # from 1, for the step's own state, down to 0
    before: float
    after: float


class Explanation(NamedTuple):
    sentence: str
    changes: tuple[Change, ...] = ()  # in the order that they were made
    note: str = ""  # a line in place of an equation, when there are no changes
    waiting: tuple[State, ...] = ()  # states of this flight that have yet to learn from it
    credits: tuple[Credit, ...] = ()  # from the latest state back
    window: range = range(0)  # the segments whose rewards one return holds, if it has a set length
    replayed: tuple[State, ...] = ()  # states whose remembered sales it has just learned from again


def equation(
    state: State,
    update: Update,
    reward: float,
    discount: float,
    future: Term,
    words: Wording,
    earned: str = "earned",
) -> tuple[Term | str, ...]:
    """before + α × (r + γ × future − before) = after. A γ of 1 is left out."""
    money, alpha, here = words.money, update.alpha, (state,)
    before = Term("estimate", "old value", update.before, money(update.before), here)
    gamma = (Term("discount", "discount", discount, plain(round(discount, 4))), " × ")
    return (
        *(before, " + "),
        *(Term("step size", "step size", alpha, amount(alpha, decimals_for(alpha, 3))), " × ("),
        *(Term("reward", earned, reward, money(reward)), " + "),
        *(gamma if discount != 1 else ()),
        *(future, " − ", before, ") = "),
        Term("result", "new value", update.after, money(update.after), here),
    )
