"""Shops, stepped from outside. An episode is one run."""

from collections import deque

import numpy as np

from engine.arrays import Array, Flags, Floats, Ints
from engine.bandit.customers import Customers, Tally
from engine.bandit.decision import NOTHING
from engine.bandit.market import Market
from engine.bandit.scenario import BanditScenario
from engine.formatting import amount, decimals_for, plain
from engine.jit.compiling import kernel
from engine.jit.streams import Purpose, stream_keys

STEPS_AT_A_TIME = 4_096


class Shops:
    def __init__(self, scenario: BanditScenario) -> None:
        self._scenario, self._market = scenario, Market(scenario)
        self._nothing, stock = len(scenario.prices) + NOTHING, scenario.stock
        self.choices = len(scenario.prices) + bool(stock)
        self.sizes = [scenario.steps + 1, len(scenario.crowds), *([stock + 1] if stock else [])]
        late = min(scenario.delay, scenario.steps)
        self.footprint = len(scenario.crowds) * len(scenario.prices) + 2 * late
        self._served = scenario.steps

    @property
    def finished(self) -> bool:
        return self._served == self._scenario.steps

    def runs_in(self, episode: int, first: range) -> range:
        return range(first.start + episode * len(first), first.stop + episode * len(first))

    def begin(self, seed: int, runs: range, episode: int) -> Ints:
        self._copies, self._served = len(runs), 0
        self._keys = [stream_keys(seed, runs, p) for p in (Purpose.CUSTOMERS, Purpose.OPENING)]
        self._tally = Tally.blank(self.sizes[1], len(self._scenario.prices), self._copies)
        self._delayed: deque[tuple[Ints, Floats, Flags]] = deque()
        self._next_customers()
        _arrive(self._customers, 1, self._tally)
        return self._observations()

    def step(self, actions: Ints) -> tuple[Ints, Floats, dict[str, Array]]:
        if self._served == self._customers.last:
            self._next_customers()
        if stock := self._scenario.stock:
            actions = np.where(self._tally.sold < stock, actions, self._nothing)
        self._served, self._actions = self._served + 1, actions
        _serve(self._customers, self._served, actions, self._tally)
        bought = self._tally.bought > 0
        if stock:
            self._tally.sold[:] += bought
        rewards, info = self._customers.margins.take(actions) * bought, {"bought": bought}
        if self._scenario.delay:
            rewards, info = self._late(actions, rewards, bought)
        return self._observations(), rewards, info

    def describe(self, copy: int) -> str:
        text = f"Customer {self._served:,} of {self._scenario.steps:,}"
        if not self._served:
            return text
        if self._actions[copy] == self._nothing:
            return f"{text} was offered nothing"
        price, revenue = self._scenario.prices[self._actions[copy]], self._tally.revenue[copy]
        answer = "bought" if self._tally.bought[copy] else "refused"
        earned = amount(revenue, decimals_for(max(self._scenario.prices)))
        return f"{text} {answer} at {plain(price)}, earned {earned}"

    def _late(
        self, actions: Ints, rewards: Floats, bought: Flags
    ) -> tuple[Floats, dict[str, Array]]:
        """The outcome that is now due. The last step also pays all that is still owed."""
        self._delayed.append((actions, rewards, bought))
        if len(self._delayed) > self._scenario.delay:
            actions, rewards, bought = self._delayed.popleft()
        else:
            actions, rewards, bought = np.full_like(actions, -1), 0 * rewards, bought & False
        if self.finished:
            rewards = rewards + sum(owed for _, owed, _ in self._delayed)
        return rewards, {"bought": bought, "action": actions}

    def _next_customers(self) -> None:
        rows = range(self._served, self._scenario.steps)[:STEPS_AT_A_TIME]
        purchases, arrivals = self._keys
        self._customers = Customers.of(self._market, rows, purchases, arrivals)

    def _observations(self) -> Ints:
        observations = np.empty((self._copies, len(self.sizes)), np.int64)
        observations[:, 0], observations[:, 1] = self._served, self._tally.segment
        if stock := self._scenario.stock:
            observations[:, 2] = stock - self._tally.sold
        return observations


@kernel
def _arrive(customers: Customers, step: int, tally: Tally) -> None:
    customers.arrive(step, tally)


@kernel
def _serve(customers: Customers, step: int, arms: Ints, tally: Tally) -> None:
    """The next customer arrives at once, for the agent to see."""
    customers.serve(step, arms, tally)
    customers.arrive(step + 1, tally)
