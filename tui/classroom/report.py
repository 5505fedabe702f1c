"""A class's results as tables, for printing and for the projector."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rich.segment import Segment

from engine.classroom.standings import Entry, Place, Standings
from engine.config.schema import BaseScenario
from engine.formatting import count
from tui.draw.palette import BAD, BOLD, FAINT, WARN
from tui.draw.text import Block, Part, bold, clip, faint, indented, line, paragraph, rule, table
from tui.game_view import GameView
from tui.studies import presentation_of

LONGEST_FILE = 30


class Contest(NamedTuple):
    title: str
    score: str  # what a score is over
    ties: str
    places: Sequence[Place]
    view: GameView[BaseScenario]


def contests(standings: Standings) -> list[Contest]:
    """Those that anyone has entered."""
    scenario, presentation = standings.scenario, presentation_of(standings.scenario)
    view, runs = presentation.game(scenario), count(scenario.runs, "run")
    any_tied = any(place.tied for place in standings.study)
    study = Contest(
        "Plugins",
        f"mean {view.score()}, over {runs} of {presentation.run_length(scenario)}",
        "= marks a tie: these runs cannot tell those entries from the first of them." * any_tied,
        standings.study,
        view,
    )
    game = Contest(
        "Games",
        f"{view.score()}, in one game of {presentation.run_length(standings.game_scenario)}",
        "Plugins play the game too. One game is much luck, but it is ranked as it ended.",
        standings.game,
        view,
    )
    return [contest for contest in (study, game) if contest.places]


def rank_of(place: Place) -> str:
    return "=" * place.tied + str(place.rank)


def labels(entries: Sequence[Entry]) -> dict[Entry, str]:
    """A player's name, or a plugin's file. Both name and file if that is not enough."""
    short = {e: e.name if e.is_game else e.file.rpartition(".")[0] for e in entries}
    uses = Counter(short.values())
    return {
        entry: f"{label} ({entry.file if entry.is_game else entry.name})"
        if uses[label] > 1
        else label
        for entry, label in short.items()
    }


def printed(standings: Standings, name: str, width: int) -> Block:
    inner, files = width - 2, count(len({entry.file for entry in standings.entries}), "file")
    block = [
        *paragraph(f"Grades for {name}", inner, BOLD),
        line(faint(f"{files}, seed {standings.scenario.seed}, all on the same customers")),
    ]
    for contest in contests(standings):
        block += [[], rule(contest.title, inner), *_contest(contest, inner)]
    if standings.failed:
        block += [[], rule("Not ranked", inner)]
    for entry in standings.failed:
        block += paragraph(entry.reason, inner, BAD)
    return indented(block)


def _contest(contest: Contest, width: int) -> Block:
    money = contest.view.money
    rows: list[list[Part]] = [
        [
            bold(rank_of(place)),
            clip(place.entry.file, LONGEST_FILE),
            line(clip(place.entry.name, 20), Segment(" *" * bool(place.entry.note), WARN)),
            bold(money(place.score.mean)),
            faint(money(place.score.high - place.score.mean)),
            money(place.behind.mean) * (index > 0),
            faint(money(place.behind.high - place.behind.mean) * (index > 0)),
        ]
        for index, place in enumerate(contest.places)
    ]
    header = ["rank", "file", "name", "score", "± 95%", "behind", "± paired"]
    noted = [place.entry for place in contest.places if place.entry.note]
    return [
        *paragraph(f"The score is {contest.score}.", width),
        *table(header, rows, left=3, width=width),
        *(row for e in noted for row in paragraph(f"* {e.file}: {e.note}.", width, WARN)),
        *paragraph(contest.ties, width, FAINT),
    ]
