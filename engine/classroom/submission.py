"""From one student's file to the choices that it makes. This runs in a process of its own."""

import base64
import random
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from engine import recording
from engine.classroom.folder import LARGEST
from engine.classroom.game import changed, market_keys
from engine.config.plugins import Entrant, Role, admit
from engine.config.schema import YOU, BaseScenario, Table, entries
from engine.errors import InputError
from engine.experiment.run import Run
from engine.formatting import listing
from engine.recording import Player, Recording
from engine.scenario import role_of
from engine.studies import definition_of, new_run

MOST_IN_A_FILE = 10
CHOICE_TYPE = "<u2"
TRACK = "entry"
TAMPERED = "It interfered with its grading."


class Answer(Table):
    """It holds no score: that is worked out from the choices, out of the file's reach."""

    name: str = ""
    study: str = ""  # the choices in every run, packed
    game: str = ""
    player: Player | None = None
    error: str = ""


class Answers(Table):
    answers: Annotated[list[Answer], entries(1, MOST_IN_A_FILE)]


@dataclass(frozen=True)
class Runner:
    study: BaseScenario
    game: BaseScenario

    def warm_up(self) -> None:
        """Load the compiled code once, for all the processes that are forked from this one."""
        definition = definition_of(self.game)
        plugin = definition.game.simplest_plugin()
        [entrant] = admit([plugin], definition.plugin_roles)
        for role in entrant.roles:
            for scenario in (self.study, self.game):
                new_run(_with_only(entrant, role, scenario), limit=1).advance()

    def answers(self, path: Path) -> list[Answer]:
        try:
            kind = path.suffix.lower()
            if not 0 < (size := path.stat().st_size) <= LARGEST[kind]:
                too_large = f"is larger than the limit, {LARGEST[kind] / 1e6:g} MB"
                raise InputError(f"The file {too_large if size else 'is empty'}.")
            if kind == recording.SUFFIX:
                return [self._saved_game(path)]
            return [self._plugin(path, entrant) for entrant in self._admit(path)]
        except InputError as error:
            return [Answer(error=str(error))]
        except BaseException as error:
            return [Answer(error=f"{type(error).__name__}: {error}")]

    def _admit(self, path: Path, run: int = 0) -> list[Entrant]:
        """Each run gets the file afresh, so that its globals carry nothing from the last."""
        random.seed(f"{self.study.seed}/{run}")
        np.random.seed(random.getrandbits(32))
        entrants = admit([path], definition_of(self.study).plugin_roles)
        if len(entrants) > MOST_IN_A_FILE:
            raise InputError(f"A file may hold {MOST_IN_A_FILE} plugins, not {len(entrants)}.")
        return entrants

    def _plugin(self, path: Path, entrant: Entrant) -> Answer:
        def choices(scenario: BaseScenario, runs: int) -> str:
            role = role_of(entrant, scenario)
            alone, made = _with_only(entrant, role, scenario), []
            if TRACK not in alone.contenders:
                raise InputError(f"{entrant.name} sets no prices: it is among the {role.roster}.")
            for number in range(runs):
                if role.may_remember and "function" in entrant.table:
                    self._admit(path, number)
                made.append(_choices(new_run(alone, number).advance(), TRACK))
            return base64.b64encode(b"".join(made)).decode()

        try:
            study, game = choices(self.study, self.study.runs), ""
        except InputError as error:
            return Answer(name=entrant.name, error=str(error))
        with suppress(InputError):  # it need not have been written for so short a run
            game = choices(self.game, 1)
        return Answer(name=entrant.name, study=study, game=game)

    def _saved_game(self, path: Path) -> Answer:
        saved = recording.load(path)
        name = saved.player.name if saved.player else path.stem
        if fault := self._fault(saved):
            return Answer(name=name, player=saved.player, error=fault)
        game = base64.b64encode(_choices(saved.run, YOU)).decode()
        return Answer(name=name, player=saved.player, game=game)

    def _fault(self, saved: Recording) -> str:
        run = saved.run
        theirs, ours = market_keys(run.scenario), market_keys(self.game)
        differing = [key for key in ours if ours[key] != theirs.get(key)]
        if not run.interactive:
            return "It is a recording that nobody played. pricelab game makes a game."
        if run.edits or saved.what_ifs:
            return "It was played with what-ifs."
        if "study" in differing:
            return f"It is a game of another scenario, in the {theirs['study']} study."
        if differing == ["seed"]:
            return f"It was played with seed {theirs['seed']}, not {ours['seed']}."
        if differing:
            return f"It is a game of another scenario: it differs in {listing(differing)}."
        if run.number:
            return f"It was played on the customers of run {run.number:,}, not run 0."
        if run.length < run.steps:
            return f"It is unfinished: it stops at step {run.length:,} of {run.steps:,}."
        return ""


def _with_only(entrant: Entrant, role: Role, scenario: BaseScenario) -> BaseScenario:
    lean = definition_of(scenario).game.LEAN_PLUGINS.get(role.roster, {})
    table = entrant.table | lean if "function" in entrant.table else entrant.table
    return changed(scenario, {role.roster: {TRACK: table}})


def _choices(run: Run[Any], name: str) -> bytes:
    return run.column(name, run.CHOICE).astype(CHOICE_TYPE).tobytes()
