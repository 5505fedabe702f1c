"""Gymnasium's conventions, for one market or for many."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete, MultiDiscrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from engine import api
from engine.arrays import Array, Flags, Floats, Ints
from engine.config.schema import BaseScenario
from engine.errors import InputError
from engine.experiment.run import run_number
from engine.gym.airfare import Flights
from engine.gym.bandit import Shops
from engine.gym.markets import Markets, PossibleMarkets

MARKETS: dict[str, Callable[[Any], Markets]] = {"airfare": Flights, "bandit": Shops}
MAX_COPIES, MAX_NUMBERS = 100_000, 100_000_000
RENDERING = {"render_modes": ["ansi", "human"], "render_fps": 4}

Source = str | Path | BaseScenario
Info = dict[str, Any]


class _Episodes:
    """What the two forms share."""

    def __init__(self, study: str, source: Source, copies: int, render_mode: str | None) -> None:
        if not isinstance(source, Source):
            raise InputError("scenario must be a name, a path, or what api.load returns.")
        self.scenario = source if isinstance(source, BaseScenario) else api.load(source)
        if (found := self.scenario.study) != study:
            raise InputError(f"That is a scenario for pricelab/{found.title()}-v0.")
        make, fitted = MARKETS[study], self.scenario.possible_markets
        self.markets = PossibleMarkets(self.scenario, make) if fitted else make(self.scenario)
        most = min(MAX_COPIES, MAX_NUMBERS // self.markets.footprint)
        if not isinstance(copies, int | np.integer) or not 1 <= copies <= most:
            raise InputError(f"num_envs = {copies} must be a whole number from 1 to {most:,}.")
        self._copies, self._render_mode, self.seeded = copies, render_mode, False

    def reset(
        self, seed: int | None, options: Mapping[str, object] | None, random: np.random.Generator
    ) -> tuple[Ints, dict[str, Array]]:
        """With no seed it goes on to the next episode, or at first draws a seed."""
        options = options or {}
        if not np.all(np.asarray(options.get("reset_mask", True))):
            raise InputError("These environments move in step, so they can only reset together.")
        if seed is not None or not self.seeded:
            self._seed = int(random.integers(2**63)) if seed is None else seed % 2**64
        if seed is not None or not self.seeded or "run" in options:
            first = run_number(options.get("run", 0))
            self._first_runs, self._episode = range(first, first + self._copies), -1
        self.seeded, self._episode = True, self._episode + 1
        runs, info = self.markets.runs_in(self._episode, self._first_runs), {}
        if self.scenario.possible_markets:
            info["possible_market"] = np.array([*map(self.scenario.market_of, runs)])
        return self._shown(self.markets.begin(self._seed, runs, self._episode)), info

    def step(self, given: object) -> tuple[Ints, Floats, dict[str, Array]]:
        if self.markets.finished:
            raise ResetNeeded("No episode is under way: call reset.")
        actions, choices = np.asarray(given), self.markets.choices
        usable = actions.dtype.kind in "iu" and actions.size == self._copies
        # Compiled code checks no index. Without its sign, a negative action is too large.
        if not usable or actions.astype(np.uint64).max() >= choices:
            raise InputError(
                f"Give each environment one action, a whole number from 0 to {choices - 1}, "
                f"not {given!r:.80}."
            )
        observations, rewards, info = self.markets.step(actions.astype(np.int64).ravel())
        return self._shown(observations), rewards, info

    def render(self) -> tuple[str, ...] | None:
        return self._texts() if self._render_mode == "ansi" else None

    def _texts(self) -> tuple[str, ...]:
        if not self.seeded:
            raise ResetNeeded("There is nothing to render yet: call reset.")
        return tuple(map(self.markets.describe, range(self._copies)))

    def _shown(self, observations: Ints) -> Ints:
        if self._render_mode == "human":
            print(*self._texts(), sep="\n")
        return observations


def _of_one(info: Mapping[str, Array]) -> Info:
    return {key: values.item() for key, values in info.items()}


def _of_many(info: Mapping[str, Array]) -> Info:
    """Gymnasium wants to be told which copies have each key."""
    return {**info, **{f"_{key}": np.ones(len(each), bool) for key, each in info.items()}}


class OneMarket(Env[Ints, np.int64]):
    metadata = RENDERING

    def __init__(self, study: str, scenario: Source, render_mode: str | None = None) -> None:
        self._episodes = _Episodes(study, scenario, 1, render_mode)
        self.scenario, self.render_mode = self._episodes.scenario, render_mode
        self.action_space = Discrete(self._episodes.markets.choices)
        self.observation_space = MultiDiscrete(self._episodes.markets.sizes)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Ints, Info]:
        super().reset(seed=seed)
        observations, info = self._episodes.reset(seed, options, self.np_random)
        return observations[0], _of_one(info)

    def step(self, action: np.int64 | int) -> tuple[Ints, float, bool, bool, Info]:
        observations, rewards, info = self._episodes.step(action)
        finished = self._episodes.markets.finished
        return observations[0], rewards.item(), finished, False, _of_one(info)

    def render(self) -> Any:
        texts = self._episodes.render()
        return texts and texts[0]


class ManyMarkets(VectorEnv[Ints, Ints, Array]):
    metadata = {**RENDERING, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, num_envs: int, study: str, scenario: Source, render_mode: str | None = None
    ) -> None:
        self._episodes = _Episodes(study, scenario, num_envs, render_mode)
        self.scenario, self.render_mode = self._episodes.scenario, render_mode
        self.num_envs = num_envs
        self.single_action_space = Discrete(self._episodes.markets.choices)
        self.single_observation_space = MultiDiscrete(self._episodes.markets.sizes)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Ints, Info]:
        super().reset(seed=seed)
        observations, info = self._episodes.reset(seed, options, self.np_random)
        return observations, _of_many(info)

    def step(self, actions: Ints) -> tuple[Ints, Floats, Flags, Flags, Info]:
        episodes, count = self._episodes, self.num_envs
        if episodes.seeded and episodes.markets.finished:
            observations, info = self.reset()
            rewards = np.zeros(count)
        else:
            observations, rewards, info = episodes.step(actions)
            info = _of_many(info)
        finished = np.full(count, episodes.markets.finished)
        return observations, rewards, finished, np.zeros(count, bool), info

    def render(self) -> Any:
        return self._episodes.render()
