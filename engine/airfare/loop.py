"""The loops that join a market to an algorithm. Each is compiled once for each algorithm.

An agent is anything with `choose` and `learn`, and an evaluator anything with `learn`. One that is
plain Python goes through the same loop, uncompiled.
"""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from engine.airfare.learning.explanation import State
from engine.airfare.market.bands import Bands, Plan
from engine.airfare.market.environment import Environment, LosingEnvironment, Streams
from engine.airfare.market.sales import Sales
from engine.airfare.market.sampling import draw, index
from engine.arrays import Floats, Ints
from engine.jit.compiling import jitable, kernel
from engine.jit.streams import bits, uniform


class NoSuchActionError(Exception):
    """Compiled code checks no index, so the loop checks the one that a user's rule gives it."""


class Step(NamedTuple):
    """S, A, R, S′. After departure S′ lies in one more segment, in which all values are 0."""

    row: int  # of the trace
    segment: int
    state: State
    action: int
    reward: float
    next_state: State
    sold: int
    held: int  # bookings afterwards


class Flight(NamedTuple):
    """The episode so far, as an algorithm sees it."""

    number: int  # from 0
    segment: int  # the one on sale
    first_row: int
    segments: int
    discount: float
    key: np.uint64  # of the stream for the algorithm's own choices
    band_of: Ints  # [seats booked]
    sales: Sales
    rewards: Floats  # [segment]

    @classmethod
    def first(cls, segments: int, discount: float, key: int, bands: Bands, sales: Sales) -> Self:
        rewards = np.zeros(segments)
        return cls(0, 0, 0, segments, discount, np.uint64(key), bands.of_seats, sales, rewards)

    @jitable
    def at(self, number: int, segment: int, row: int) -> "Flight":
        return Flight(number, segment, row - segment, *self[3:])

    @jitable
    def departs(self) -> bool:
        """Whether this is the last segment."""
        return self.segment == self.segments - 1

    @jitable
    def random(self, segment: int) -> float:
        """The number in [0, 1) that decides that segment's choice."""
        return uniform(self.key, self.number * self.segments + segment)

    @jitable
    def extra_random(self, which: int) -> float:
        """Further such numbers, for whatever else an algorithm leaves to chance at this step."""
        return uniform(bits(self.key, self.number * self.segments + self.segment), which)

    @jitable
    def row(self, segment: int) -> int:
        return index(self.first_row + segment)

    @jitable
    def booked(self, segment: int) -> int:
        """The exact count as that segment began."""
        return index(self.sales.booked[self.row(segment)])

    @jitable
    def state(self, segment: int, booked: int) -> State:
        return index(segment), index(self.band_of[booked])

    @jitable
    def step(self, segment: int) -> Step:
        """What happened in a segment that has been sold."""
        row, sales = self.row(segment), self.sales
        action, sold, held = (
            index(sales.action[row]),
            index(sales.sold[row]),
            index(sales.held(row)),
        )
        state, next_state = self.state(segment, self.booked(segment)), self.state(segment + 1, held)
        return Step(row, segment, state, action, self.rewards[state[0]], next_state, sold, held)


class Watcher(Protocol):
    def learn(self, memory: Any, flight: Flight, step: Step, /) -> None: ...


class Agent(Watcher, Protocol):
    def choose(self, memory: Any, flight: Flight, state: State, /) -> int: ...


class Values(Protocol):
    def take_stock(self, flight: Flight) -> None: ...


class FixedPolicy(NamedTuple):
    """The agent that follows a plan and learns nothing."""

    at_most: Floats  # [segment, band, action]
    first_actions: Ints  # [segment, band]

    @classmethod
    def of(cls, plan: Plan) -> Self:
        return cls(plan.at_most, plan.first_actions)

    @jitable
    def choose(self, memory: None, flight: Flight, state: State) -> int:
        action = index(self.first_actions[state])
        if self.at_most[state][action] < 1:  # the policy leaves it to chance
            return draw(self.at_most[state], action, flight.random(flight.segment))
        return action

    @jitable
    def learn(self, memory: None, flight: Flight, step: Step) -> None:
        pass


@kernel
def sell_flights(
    agent: Agent,
    memory: Any,
    flights: Flight,
    market: Environment | LosingEnvironment,
    streams: Streams,
    start: int,
    stop: int,
    first_row: int,
) -> None:
    """Take steps start to stop − 1, writing from `first_row` on. Rewards are in base fares."""
    sales, (number, segment) = flights.sales, divmod(start, flights.segments)
    booked = index(sales.held(first_row - 1)) if segment else 0
    for t in range(start, stop):
        segment, row = index(segment), index(first_row + t - start)
        flight = flights.at(number, segment, row)
        if segment == 0:
            booked = market.reset(streams, t)
        sales.booked[row] = booked
        chosen = agent.choose(memory, flight, flight.state(segment, booked))
        action = index(chosen)
        if action != chosen or action >= market.actions():
            raise NoSuchActionError
        sold, held, revenue, reward, no_shows = market.step(streams, t, segment, booked, action)
        sales.action[row], sales.sold[row], sales.reward[row] = action, sold, revenue
        if len(sales.cancelled):
            sales.cancelled[row], sales.no_shows[row] = booked + sold - held, no_shows
        flight.rewards[segment], booked = reward, held
        agent.learn(memory, flight, flight.step(segment))
        number, segment = (number + 1, 0) if flight.departs() else (number, segment + 1)


@kernel
def watch_flights(
    evaluator: Watcher,
    memory: Any,
    flights: Flight,
    v: Values,
    start: int,
    stop: int,
    first_row: int,
) -> None:
    """Learn from steps that were sold. Rewards are in money."""
    number, segment = divmod(start, flights.segments)
    for t in range(start, stop):
        segment, row = index(segment), index(first_row + t - start)
        flight = flights.at(number, segment, row)
        flight.rewards[segment] = flight.sales.reward[row]
        evaluator.learn(memory, flight, flight.step(segment))
        v.take_stock(flight)
        number, segment = (number + 1, 0) if flight.departs() else (number, segment + 1)
