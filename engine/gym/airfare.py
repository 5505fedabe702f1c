"""Flights, stepped from outside. An episode is one flight."""

import numpy as np

from engine.airfare.market.environment import Environment, LosingEnvironment, Streams
from engine.airfare.market.rules import Market
from engine.airfare.market.sampling import index
from engine.airfare.scenario import AirfareScenario
from engine.arrays import Array, Floats, Ints, Keys
from engine.formatting import amount, decimals_for, plain
from engine.jit.compiling import jitable, kernel

CABIN_WIDTH = 30


class Flights:
    footprint = 1

    def __init__(self, scenario: AirfareScenario) -> None:
        self._scenario = scenario
        self._market = Environment.of(Market.of(scenario), scenario)
        self.choices = len(scenario.adjustments)
        self.sizes = [scenario.segments + 1, scenario.booking_limit + 1]
        self._segments = self._segment = scenario.segments

    @property
    def finished(self) -> bool:
        return self._segment == self._segments

    def runs_in(self, episode: int, first: range) -> range:
        return first

    def begin(self, seed: int, runs: range, episode: int) -> Ints:
        if not episode:
            self._keys, self._copies = Streams.keys_of(seed, runs), len(runs)
        self._flight, self._segment = episode, 0
        self._booked, self._earned = np.empty(self._copies, np.int64), np.zeros(self._copies)
        _open(self._market, self._keys, self._flight * self._segments, self._booked)
        return self._observations()

    def step(self, actions: Ints) -> tuple[Ints, Floats, dict[str, Array]]:
        t, self._actions = self._flight * self._segments + self._segment, actions
        sold, rewards = np.empty(self._copies, np.int64), np.empty(self._copies)
        _sell(self._market, self._keys, t, self._segment, self._booked, actions, sold, rewards)
        self._segment += 1
        self._earned += rewards
        return self._observations(), rewards, {"sold": sold}

    def describe(self, copy: int) -> str:
        scenario, booked = self._scenario, int(self._booked[copy])
        days = sum(scenario.segment_days[self._segment :])
        filled = round(CABIN_WIDTH * min(booked / scenario.capacity, 1))
        cabin = "#" * filled + "." * (CABIN_WIDTH - filled)
        text = f"Flight {self._flight + 1:,}, day {-days}  [{cabin}] {booked}/{scenario.capacity}"
        if not self._segment:
            return text
        fare = plain(scenario.adjustments[self._actions[copy]], signed=True)
        earned = amount(self._earned[copy], decimals_for(scenario.capacity * scenario.base_fare, 5))
        return f"{text}  last fare {fare}%, earned {earned}"

    def _observations(self) -> Ints:
        observations = np.empty((self._copies, 2), np.int64)
        observations[:, 0], observations[:, 1] = self._segment, self._booked
        return observations


@jitable
def _streams(keys: Keys, copy: int) -> Streams:
    return Streams(keys[copy, 0], keys[copy, 1], keys[copy, 2], keys[copy, 3])


@kernel
def _open(market: Environment | LosingEnvironment, keys: Keys, t: int, booked: Ints) -> None:
    for copy in range(len(booked)):
        booked[copy] = market.reset(_streams(keys, copy), t)


@kernel
def _sell(
    market: Environment | LosingEnvironment,
    keys: Keys,
    t: int,
    segment: int,
    booked: Ints,
    actions: Ints,
    sold: Ints,
    rewards: Floats,
) -> None:
    for copy in range(len(booked)):
        sold[copy], booked[copy], rewards[copy], _, _ = market.step(
            _streams(keys, copy), t, index(segment), index(booked[copy]), index(actions[copy])
        )
