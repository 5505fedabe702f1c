"""What an environment needs of a study."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.config.schema import BaseScenario
from engine.config.uncertainty import by_market


class Markets(Protocol):
    """Copies of a market that move in step, each with the customers of its own run."""

    choices: int  # how many actions there are
    sizes: list[int]  # how many values each entry of an observation can take
    footprint: int  # about how many numbers are kept for each copy

    @property
    def finished(self) -> bool:
        """Whether the episode is over, or none has begun."""

    def runs_in(self, episode: int, first: range) -> range:
        """Each copy's run, given their runs in episode 0."""

    def begin(self, seed: int, runs: range, episode: int) -> Ints:
        """[copy, entry] of the episode's first observation."""

    def step(self, actions: Ints) -> tuple[Ints, Floats, dict[str, Array]]:
        """The observations, the rewards in money, and what else happened, all in new arrays."""

    def describe(self, copy: int) -> str: ...


class PossibleMarkets:
    """A fitted scenario's copies, in groups that meet the same one of its possible markets."""

    def __init__(self, scenario: BaseScenario, make: Callable[[Any], Markets]) -> None:
        self._scenario = scenario
        self._market = cache(lambda number: make(scenario.of_run(number)))
        self._groups = [first := self._market(0)]
        self.choices, self.sizes, self.footprint = first.choices, first.sizes, first.footprint

    @property
    def finished(self) -> bool:
        return self._groups[0].finished

    def runs_in(self, episode: int, first: range) -> range:
        return self._groups[0].runs_in(episode, first)

    def begin(self, seed: int, runs: range, episode: int) -> Ints:
        alike = by_market(runs, self._scenario.possible_markets)
        self._groups = [self._market(self._scenario.market_of(each[0])) for each in alike]
        self._order = np.argsort(np.concatenate(alike))
        pairs = zip(self._groups, alike, strict=True)
        return self._joined([group.begin(seed, each, episode) for group, each in pairs])

    def step(self, actions: Ints) -> tuple[Ints, Floats, dict[str, Array]]:
        stride = len(self._groups)
        steps = [group.step(actions[at::stride].copy()) for at, group in enumerate(self._groups)]
        observations, rewards, infos = zip(*steps, strict=True)
        info = {key: self._joined([each[key] for each in infos]) for key in infos[0]}
        return self._joined(observations), self._joined(rewards), info

    def describe(self, copy: int) -> str:
        within, group = divmod(copy, len(self._groups))
        return self._groups[group].describe(within)

    def _joined(self, parts: Sequence[Array]) -> Array:
        """In the order of the copies."""
        return np.concatenate(parts)[self._order]
