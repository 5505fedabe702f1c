"""How a study's game looks. Until the truth is `revealed`, it shows only what the player saw."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from engine.classroom.debrief import Mistake
from engine.classroom.game import Game
from engine.config.schema import BaseScenario
from tui.draw.text import Block

S = TypeVar("S", bound=BaseScenario)


class GameView(ABC, Generic[S]):
    def __init__(self, scenario: S) -> None:
        self.scenario = scenario

    @abstractmethod
    def money(self, value: float, *, signed: bool = False) -> str:
        """A revenue, or a difference between two."""

    @abstractmethod
    def score(self) -> str:
        """What a score is, such as "revenue a flight"."""

    @abstractmethod
    def rules(self) -> str: ...

    @abstractmethod
    def prompt(self, game: Game) -> str:
        """The question that the next decision answers."""

    @abstractmethod
    def outcome(self, game: Game, rows: range) -> str:
        """What came of the steps that the player has just heard of, which may be none."""

    @abstractmethod
    def board(self, game: Game, pick: int | None, width: int, most: int, revealed: bool) -> Block:
        """The options, and what the player has seen of each, in at `most` so many rows."""

    @abstractmethod
    def mistake(self, game: Game, mistake: Mistake) -> str:
        """What was chosen, when, and what would have been best."""
