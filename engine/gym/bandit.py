"""Shops, stepped from outside. An episode is one run."""

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.bandit.customers import Customers, Tally
from engine.bandit.market import Market
from engine.bandit.scenario import BanditScenario
from engine.formatting import amount, decimals_for, plain
from engine.jit.compiling import kernel
from engine.jit.streams import Purpose, stream_keys

STEPS_AT_A_TIME = 4_096


class Shops:
    def __init__(self, scenario: BanditScenario, copies: int) -> None:
        self._scenario, self._copies, self._market = scenario, copies, Market(scenario)
        self.choices = len(scenario.prices)
        self.sizes = [scenario.steps + 1, len(scenario.crowds)]
        self._served = scenario.steps

    @property
    def finished(self) -> bool:
        return self._served == self._scenario.steps

    def seed(self, seed: int, first_run: int) -> None:
        self._seed, self._next_run = seed, first_run

    def begin(self) -> Ints:
        runs = range(self._next_run, self._next_run + self._copies)
        self._next_run, self._served = runs.stop, 0
        self._keys = [
            stream_keys(self._seed, runs, p) for p in (Purpose.CUSTOMERS, Purpose.OPENING)
        ]
        self._tally = Tally.blank(len(self._scenario.crowds), self.choices, self._copies)
        self._call_customers()
        _arrive(self._customers, 1, self._tally)
        return self._observations()

    def step(self, actions: Ints) -> tuple[Ints, Floats, dict[str, Array]]:
        if self._served == self._customers.last:
            self._call_customers()
        self._served, self._actions = self._served + 1, actions
        _serve(self._customers, self._served, actions, self._tally)
        bought = self._tally.bought
        rewards = self._market.margins.take(actions) * bought
        return self._observations(), rewards, {"bought": bought > 0}

    def describe(self, copy: int) -> str:
        text = f"Customer {self._served:,} of {self._scenario.steps:,}"
        if not self._served:
            return text
        price, revenue = self._scenario.prices[self._actions[copy]], self._tally.revenue[copy]
        answer = "bought" if self._tally.bought[copy] else "refused"
        earned = amount(revenue, decimals_for(max(self._scenario.prices)))
        return f"{text} {answer} at {plain(price)}, earned {earned}"

    def _call_customers(self) -> None:
        rows = range(self._served, self._scenario.steps)[:STEPS_AT_A_TIME]
        self._customers = Customers.of(self._market, rows, *self._keys)

    def _observations(self) -> Ints:
        observations = np.empty((self._copies, 2), np.int64)
        observations[:, 0], observations[:, 1] = self._served, self._tally.segment
        return observations


@kernel
def _arrive(customers: Customers, step: int, tally: Tally) -> None:
    customers.arrive(step, tally)


@kernel
def _serve(customers: Customers, step: int, arms: Ints, tally: Tally) -> None:
    """The next customer arrives at once, for the agent to see."""
    customers.serve(step, arms, tally)
    customers.arrive(step + 1, tally)
