"""Grading a folder, once or for as long as files arrive. Scores are worked out here."""

import base64
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np

from engine.arrays import Floats, Ints
from engine.classroom.folder import Stamp, handed_in
from engine.classroom.game import changed, shortened, without_rivals
from engine.classroom.standings import Entry, Standings
from engine.classroom.submission import CHOICE_TYPE, TAMPERED, Answer
from engine.classroom.workers import Workers
from engine.config.schema import BaseScenario
from engine.errors import InputError, printable
from engine.experiment.study import Cancelled
from engine.experiment.workers import cores
from engine.recording import SUFFIX
from engine.studies import definition_of, new_run

# Plugins are plain Python, so a study of more steps than this is cut to its first few runs.
LONG_STUDY, FEW_RUNS = 1_000_000, 20
MOST_STEPS = 20_000_000
LEAST_SECONDS, STEPS_A_SECOND = 10, 20_000
MOST_WORKERS = 8  # unless more are asked for: each holds a compiler in memory
POLL_SECONDS = 0.5


def with_few_runs(scenario: BaseScenario) -> BaseScenario:
    long = scenario.runs * scenario.total_steps > LONG_STUDY
    return changed(scenario, {"runs": min(scenario.runs, FEW_RUNS)}) if long else scenario


class Grading:
    """Call `run`, on any thread; the other members are safe to use meanwhile."""

    def __init__(self, scenario: BaseScenario, folder: Path, seconds: float | None = None) -> None:
        if (steps := scenario.runs * scenario.total_steps) > MOST_STEPS:
            raise InputError(
                f"That is {steps:,} steps for each plugin, and the limit is {MOST_STEPS:,}. "
                "Set fewer runs, or shorter ones."
            )
        self.folder, self.files = folder, handed_in(folder)
        self.scenario = without_rivals(scenario)
        self.game = shortened(self.scenario)
        seconds = seconds or max(LEAST_SECONDS, steps // STEPS_A_SECOND)
        self._workers = Workers(self.scenario, self.game, seconds)
        self._graded: dict[str, list[Entry]] = {}
        self._cancelled = threading.Event()
        # These take no steps. They hold the market that each run meets.
        self._study_run = cache(partial(new_run, self.scenario, limit=1))
        self._game_run = new_run(self.game)

    @property
    def parts(self) -> int:
        return len(self.files)

    @property
    def parts_done(self) -> int:
        return len(self._graded)

    @property
    def progress(self) -> float:
        return self.parts_done / max(1, self.parts)

    def cancel(self) -> None:
        self._cancelled.set()
        self._workers.close()

    def run(self, workers: int | None = None) -> None:
        pool = ThreadPoolExecutor(workers or min(cores(), MOST_WORKERS))
        try:
            with suppress(Cancelled):
                self._work(pool)
        finally:
            self.cancel()
            pool.shutdown(cancel_futures=True)

    def summary(self) -> Standings:
        graded = self._graded.copy()
        entries = [entry for file in self.files for entry in graded.get(file, ())]
        return Standings(self.scenario, self.game, entries)

    def _work(self, pool: ThreadPoolExecutor) -> None:
        for job in [pool.submit(self._grade, file) for file in self.files]:
            job.result()

    def _grade(self, file: str) -> None:
        answers = self._workers.answers(self.folder / file)
        self._graded[file] = [self._entry(file, answer) for answer in answers]

    def _entry(self, file: str, answer: Answer) -> Entry:
        is_game, name = file.lower().endswith(SUFFIX), answer.name or Path(file).stem
        entry = partial(Entry, printable(file), printable(name[:40]), is_game)
        player = answer.player if is_game else None
        if answer.error:
            reason = answer.error.replace(str(self.folder / file), file)
            return entry(player=player, error=printable(reason[:500]))
        try:
            study = None if is_game else self._study_sample(answer.study)
            game = self._game_sample(answer.game) if is_game or answer.game else None
        except ValueError:
            return entry(error=TAMPERED)
        return entry(study, game, player)

    def _study_sample(self, packed: str) -> Floats:
        rules, runs = definition_of(self.scenario).game, self.scenario.runs
        choices = enumerate(_unpacked(packed, self.scenario, runs))
        revenues = [rules.rewards(self._study_run(run), made).sum() for run, made in choices]
        scores: Floats = np.array(revenues) / rules.episodes(self.scenario)
        return scores

    def _game_sample(self, packed: str) -> Floats:
        """Each episode's revenue. If there is only one, each step's, scaled to the whole."""
        rules = definition_of(self.game).game
        rewards = rules.rewards(self._game_run, _unpacked(packed, self.game, 1)[0])
        episodes = rules.episodes(self.game)
        by_episode: Floats = rewards.reshape(episodes, -1).sum(axis=1)
        return by_episode if episodes > 1 else rewards * len(rewards)


class Watch(Grading):
    """Grades each file that is new or changed, once it has stopped changing."""

    problem = ""  # with the folder, which may pass
    waiting: frozenset[str] = frozenset()  # being written, or being graded

    def _work(self, pool: ThreadPoolExecutor) -> None:
        taken: dict[str, Stamp] = {}
        jobs: dict[str, Future[None]] = {}
        while not self._cancelled.wait(POLL_SECONDS):
            before = self.files
            try:
                self.files, self.problem = handed_in(self.folder), ""
            except InputError as error:
                self.problem = str(error)
                continue
            for file in [file for file, job in jobs.items() if job.done()]:
                jobs.pop(file).result()
            for file in taken.keys() - self.files.keys() - jobs.keys():
                del taken[file], self._graded[file]
            stale = [file for file, stamp in self.files.items() if taken.get(file) != stamp]
            for file in stale:
                if self.files[file] == before.get(file) and file not in jobs:
                    taken[file], jobs[file] = self.files[file], pool.submit(self._grade, file)
            self.waiting = frozenset([*stale, *jobs])


def _unpacked(packed: str, scenario: BaseScenario, runs: int) -> Ints:
    """[run, step]. Compiled code checks no index, so they are checked here."""
    choices = np.frombuffer(base64.b64decode(packed), CHOICE_TYPE).astype(np.int64)
    if choices.max() >= len(definition_of(scenario).game.options(scenario)):
        raise ValueError("no such option")
    return choices.reshape(runs, scenario.total_steps)
