"""A user's learner, or a function that has memory, on the loop that runs the built-in ones."""

import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any, ClassVar, Literal

import numpy as np

from engine.airfare import loop
from engine.airfare.learners import LEARNERS, Learner, Pause
from engine.airfare.learning.explanation import Explanation, State, Wording
from engine.airfare.learning.problem import UNKNOWN, LearnedPolicy, Problem, checkpoints
from engine.airfare.learning.track import LearnerTrack, Reason, write_latest
from engine.airfare.market.rules import Market
from engine.airfare.market.sales import Sales
from engine.airfare.plans import by_count
from engine.airfare.plugins.flight import Answers, Flight
from engine.airfare.plugins.player import Player
from engine.airfare.plugins.tabulating import Tabulator
from engine.arrays import Floats
from engine.config.plugins import PluginTable, Role, Unsuited, admitted, home_of, takes
from engine.errors import InputError
from engine.storage.trace import Column, Columns, Keyframes, Layout

ASKED_AGAIN = 30  # states, each time that it states its policy
LARGEST_SHOWN = 1e30


@dataclass
class Seller:
    """One run's copy of the code."""

    problem: Problem
    columns: Columns
    player: Player = field(default_factory=Player)
    pause: Pause = lambda: None
    stated: Floats | None = None  # [segment, seats booked, action]
    choice: Answers = field(init=False)
    statement: Answers = field(init=False)
    flight: Flight = field(init=False)  # as it was last shown

    def tell(self, learner: Any, flight: Flight, sales: Sales, row: int) -> None:
        setup, held = self.problem.setup, int(sales.held(row))
        after = Flight(setup, flight.segment + 1, held, flight.random, flight.number)
        after.sold = int(sales.sold[row])
        learner.learn(flight, setup.adjustments[sales.action[row]], float(sales.reward[row]), after)

    def replay(self, learner: Any) -> None:
        """Tell another copy all that has happened. Only a traced run has what-ifs."""
        sales, random = Sales.of(self.columns), Random(0)
        for row in range(self.player.step if hasattr(learner, "learn") else 0):
            number, segment = divmod(row, self.problem.segments)
            flight = Flight(self.problem.setup, segment, int(sales.booked[row]), random, number + 1)
            self.tell(learner, flight, sales, row)


class PluginLearner(PluginTable, Learner):
    TITLE: ClassVar = "Plugin"
    IDEA: ClassVar = "Your own rule."
    TARGET: ClassVar = "value with the best play after"
    TARGET_IDEA: ClassVar = "Its values, if it states any, are set beside the optimum's."
    FIXED: ClassVar = Learner.FIXED | {"function", "exact"}
    COMPILED: ClassVar = False

    kind: Literal["plugin"] = "plugin"
    exact: bool | None = None  # by default, whether the code has a method `policy`

    def states_policy(self) -> bool:
        return bool(self.exact)

    def defaults(self, policies: Collection[str]) -> dict[str, object]:
        stated = callable(getattr(admitted(self.function), "policy", None))
        exact = stated if self.exact is None else self.exact
        return {"exact": exact, "seats_per_band": self.seats_per_band or "scenario"}

    def columns(self, problem: Problem, demand_edits: Sequence[int]) -> Layout:
        at = tuple(flight * problem.segments for flight in checkpoints(problem.flights))
        shape = (problem.segments, problem.booking_limit + 1, problem.actions)
        plan = {"plan": Column("<f4", shape, low=0, high=1, at=at)} if self.exact else {}
        layout = super().columns(problem, demand_edits) | plan
        # It may stand in for a recorded module that kept no values.
        return layout | {"values": layout["values"]._replace(optional=True)}

    def memory(self, problem: Problem, columns: Columns) -> Seller:
        return Seller(problem, columns)

    def prepare(self, seller: Seller, problem: Problem, market: Market, pause: Pause) -> None:
        code = self.code()
        if self.exact and not hasattr(code, "policy"):
            raise InputError(f"{home_of(code)}: exact = true needs a method policy(self, flight).")
        seller.player.take_up(self, seller.replay)
        seller.pause, seller.choice = pause, Answers(problem.setup, getattr(code, "choose", code))
        seller.statement = Answers(problem.setup, getattr(code, "policy", code))

    def choose(self, seller: Seller, now: loop.Flight, state: State) -> int:
        with seller.player.at(now) as own:
            setup, booked = seller.problem.setup, now.booked(now.segment)
            flight = Flight(setup, now.segment, booked, seller.player.random, now.number + 1)
            seller.flight, statement = flight, own.policy(flight) if self.exact else None
            answer = own.choose(flight) if inspect.isclass(seller.player.code) else own(flight)
            chances = seller.choice.chances(answer, flight)
            [action] = flight.random.choices([*chances], [*chances.values()])
            statement = statement if self.exact else answer
            favoured = seller.statement.chances(statement, flight)
        if len(seller.columns["reason"]):
            row, values = now.row(now.segment), seller.statement.values(statement) or np.nan
            explored = favoured.get(action, 0) < max(favoured.values())
            seller.columns["reason"][row] = Reason.RANDOM if explored else Reason.BEST
            relative = np.divide(values, setup.base_fare)
            seller.columns["values"][row] = np.where(
                abs(relative) < LARGEST_SHOWN, relative, np.nan
            )
        return action

    def learn(self, seller: Seller, now: loop.Flight, step: loop.Step) -> None:
        with seller.player.at(now) as own:
            if hasattr(own, "learn"):
                seller.tell(own, seller.flight, now.sales, step.row)
        if now.departs():
            seller.pause()

    def plan(self, seller: Seller, problem: Problem, market: Market, pause: Pause) -> Floats:
        with seller.player as own:
            tabulator = Tabulator(own.policy, {}, problem.setup)
            try:
                table = tabulator.table(market.fewest_possible, ASKED_AGAIN, learns=True)
            except Unsuited as error:
                raise InputError(f"{error} To simulate it only, set exact = false.") from error
        seller.stated = table.astype(np.float32)
        return seller.stated

    def policy(self, seller: Seller, problem: Problem) -> LearnedPolicy:
        return self._stated(problem, seller.stated)

    def policies(self, track: LearnerTrack) -> Callable[[int], LearnedPolicy]:
        problem = track.problem
        if not self.exact:  # all that can be shown is the fare that it last charged in each state
            charged = Keyframes(np.full(problem.shape, float(UNKNOWN)), partial(_charge, track))
            return lambda step: problem.greedy(charged.at(step).astype(np.int64))

        def policy(step: int) -> LearnedPolicy:
            plans = track.layout["plan"].rows(step)
            return self._stated(problem, track.columns["plan"][plans - 1] if plans else None)

        return policy

    def explain(
        self, track: LearnerTrack, step: int, words: Wording, market: Market
    ) -> Explanation:
        sale, fare = track.sale(step), track.problem.fare_name(track.sale(step).action)
        picked = f"Explored: picked {fare}." if track.choice(step).explored else f"Picked {fare}."
        note = "It follows its own rule. It states no policy, so it is scored by what it earns."
        if self.exact:
            at = np.array(track.layout["plan"].at) // track.problem.segments
            due = at[np.searchsorted(at, sale.flight)]
            note = f"It learns by its own rule, and states its policy after flight {due:,}."
        return Explanation(f"{picked} {sale.in_words(words)}", note=note)

    def _stated(self, problem: Problem, chances: Floats | None) -> LearnedPolicy:
        if chances is None:
            return self.first_policy(problem)
        chances = chances / chances.sum(axis=2, keepdims=True, dtype=float)
        plan = by_count(chances, problem.fewest_held)
        actions, certain = plan.chances.argmax(axis=2), (plan.chances.max(axis=2) == 1).all()
        known = np.ones(actions.shape, bool)
        return LearnedPolicy(plan.bands, actions, known, None if certain else plan.chances)


def _charge(track: LearnerTrack, table: Floats, rows: slice) -> None:
    segments = np.arange(rows.start, rows.stop) % track.problem.segments
    states = segments * len(track.bands) + track.bands.of_seats[track.sales.booked[rows]]
    write_latest(table, states, track.sales.action[rows])


LEARNER_ROLE = Role(
    noun="learner",
    roster="learners",
    table=PluginLearner,
    fits=lambda code: takes(code, "flight") or takes(code, "flight", method="choose"),
    recipe="a class with a method choose(self, flight)",
    registry=LEARNERS,
)
