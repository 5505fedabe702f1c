"""A class's results. There are two contests, and no score is compared across them.

Plugins meet all the runs of the study. Saved games meet the short game's customers, and so does
each plugin, to be compared with them.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from engine.arrays import Floats
from engine.classroom.debrief import EQUAL
from engine.config.schema import BaseScenario
from engine.experiment.statistics import Interval
from engine.formatting import count
from engine.recording import Player
from engine.storage.export import Row


@dataclass(frozen=True, eq=False)
class Entry:
    file: str
    name: str
    is_game: bool
    # The mean of each is a score: over runs in the study, and over flights or steps in the game.
    study: Floats | None = None
    game: Floats | None = None
    player: Player | None = None
    error: str = ""
    graded_at: float = field(default_factory=time.monotonic)

    @property
    def reason(self) -> str:
        """The error, beginning with the file."""
        return self.error if self.error.startswith(self.file) else f"{self.file}: {self.error}"

    @property
    def note(self) -> str:
        """What a marker should know of how a game was played."""
        if not self.player:
            unknown = "played in the live view, so may have seen the truth"
            return unknown * (self.is_game and not self.error)
        step, attempt = self.player.looked_at, self.player.attempt
        notes = [f"looked at the truth at step {step}"] * (step is not None)
        return "; ".join(notes + [f"attempt {attempt:,} on these customers"] * (attempt > 1))


class Place(NamedTuple):
    entry: Entry
    rank: int
    score: Interval
    behind: Interval  # the leader, paired by their customers
    tied: bool = False


@dataclass(frozen=True)
class Standings:
    scenario: BaseScenario
    game_scenario: BaseScenario
    entries: list[Entry]

    @cached_property
    def study(self) -> list[Place]:
        """A score here is an estimate, so those that the runs cannot tell apart share a rank."""
        samples = {entry: entry.study for entry in self.entries if entry.study is not None}
        return _ranked(samples, lambda lead: lead.low if self.scenario.runs > 1 else lead.mean)

    @cached_property
    def game(self) -> list[Place]:
        """A game was played once, and stands as it ended. Empty if no person has played."""
        samples = {entry: entry.game for entry in self.entries if entry.game is not None}
        played = any(entry.is_game for entry in samples)
        return _ranked(samples, lambda lead: lead.mean) if played else []

    @property
    def failed(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.error]

    def rows(self) -> Iterator[Row]:
        in_game = {place.entry: place for place in self.game}
        places = [*self.study, *(place for place in self.game if place.entry.is_game)]
        ranked: dict[Entry, Place | None] = {place.entry: place for place in places}
        for entry, place in (ranked | dict.fromkeys(self.failed)).items():
            player, played = entry.player, in_game.get(entry)
            scenario = self.game_scenario if entry.is_game else self.scenario
            runs = count(1 if entry.is_game else scenario.runs, "run")
            yield {
                "file": entry.file,
                "name": entry.name,
                "score": place and place.score.mean,
                "rank": place and place.rank,
                "error": entry.error or None,
                "kind": "game" if entry.is_game else "plugin",
                "over": f"{runs} of {count(scenario.total_steps, 'step')}",
                "low": place and place.score.low,
                "high": place and place.score.high,
                "tied": place and place.tied,
                "behind": place and place.behind.mean,
                "behind_low": place and place.behind.low,
                "behind_high": place and place.behind.high,
                "game_score": played and played.score.mean,
                "game_rank": played and played.rank,
                "looked": player and player.looked_at is not None,
                "attempt": player and player.attempt,
                "note": entry.note or None,
            }

    def as_data(self) -> dict[str, object]:
        return {
            **self.scenario.model_dump(include={"format", "study", "seed", "runs"}),
            "entries": list(self.rows()),
        }


def _ranked(samples: dict[Entry, Floats], sure_lead: Callable[[Interval], float]) -> list[Place]:
    """From the best down, each shares the last rank unless the first of that rank surely leads."""
    order = sorted(samples, key=lambda entry: -samples[entry].mean())
    ranks: list[int] = []
    for position, entry in enumerate(order):
        ahead = samples[order[ranks[-1] - 1 if ranks else 0]]
        beaten = sure_lead(Interval.of(ahead - samples[entry])) > EQUAL * abs(ahead.mean())
        ranks.append(ranks[-1] if ranks and not beaten else position + 1)
    return [
        Place(
            entry,
            rank,
            Interval.of(samples[entry]),
            Interval.of(samples[order[0]] - samples[entry]),
            ranks.count(rank) > 1,
        )
        for entry, rank in zip(order, ranks, strict=True)
    ]
