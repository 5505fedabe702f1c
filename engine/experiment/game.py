"""What a game, and the grading of a class, need to know of a study."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from engine.arrays import Floats, Ints
from engine.config.plugins import Code
from engine.experiment.run import Run, S

R = TypeVar("R", bound=Run[Any])


class Rules(ABC, Generic[S, R]):
    # The least that can stand in for a scenario's own algorithms.
    STAND_INS: ClassVar[dict[str, Any]] = {}
    # By roster, settings that spare a plugin any work that does not decide its choices.
    LEAN_PLUGINS: ClassVar[dict[str, dict[str, Any]]] = {}

    @abstractmethod
    def shortened(self, scenario: S) -> dict[str, Any]:
        """The keys to change, for a run that a person can play in about five minutes."""

    @abstractmethod
    def is_small(self, scenario: S) -> bool:
        """Whether plain Python plays this short run sooner than the compiler could."""

    @abstractmethod
    def turn(self, scenario: S) -> int:
        """The steps for which one of the person's decisions holds."""

    @abstractmethod
    def options(self, scenario: S) -> list[float]:
        """The prices or fares to choose from."""

    def delay(self, scenario: S) -> int:
        """The steps that pass before the person hears what came of one."""
        return 0

    def is_settled(self, run: R) -> bool:
        """Whether no choice that the person has left can matter."""
        return False

    @abstractmethod
    def episodes(self, scenario: S) -> int:
        """A score is a run's revenue divided by this."""

    @abstractmethod
    def optimum(self, run: R) -> float:
        """What the best choices are expected to earn in the whole run, knowing the truth."""

    @abstractmethod
    def shortfalls(self, run: R, name: str) -> Floats:
        """[step, option]: V* − Q* in each state that a track met. The best option's is 0."""

    def cost(self, run: R, name: str) -> float:
        """Of all a track's decisions."""
        chosen = run.column(name, run.CHOICE)
        return float(self.shortfalls(run, name)[np.arange(run.length), chosen].sum())

    @abstractmethod
    def situation(self, run: R, name: str, row: int) -> Hashable:
        """Alike for two steps at which the same choice is the same mistake."""

    @abstractmethod
    def rewards(self, run: R, choices: Ints) -> Floats:
        """[step]: what these choices earn from the run's customers. The run is left as it is."""

    @abstractmethod
    def simplest_plugin(self) -> Code:
        """Running it loads all that a user's plugin will need."""
