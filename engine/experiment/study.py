"""Many runs of a scenario, shared among cores, with results that fill in as they come."""

import mmap
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, Generic, TypeVar

import numpy as np

from engine.arrays import Array, Floats
from engine.experiment.run import S
from engine.experiment.statistics import Interval, Stats
from engine.experiment.workers import CAN_FORK, cores, in_processes, on_threads
from engine.storage.export import Row

CURVE_POINTS = 200


class Summary(ABC, Generic[S]):
    """The result of a study's runs."""

    scenario: S
    runs: int

    def stats(self, sample: Array) -> Stats:
        """Of a figure for each run, with any doubt about the market."""
        return Stats.of(sample, self.scenario.possible_markets)

    def interval(self, sample: Floats) -> Interval:
        """Of a figure in money."""
        return Interval.of(sample, self.scenario.possible_markets).widened(self.margin)

    @property
    def margin(self) -> float:
        """The money by which a figure may be off since a scenario is simpler than its log."""
        return 0.0

    def unsupported_share(self, name: str) -> float:
        """Of a contender's sales, at prices that the log behind the scenario does not support."""
        return 0.0

    @abstractmethod
    def arrays(self, name: str) -> dict[str, Array]:
        """A contender's figures as a script gets them, with a first axis for runs."""

    @abstractmethod
    def notable_runs(self, name: str, evaluator: str = "") -> dict[str, int]:
        """A contender's best, median and worst run."""

    def table(self, name: str) -> Iterator[Row]:
        """One of those that `run --table` names. A study may add its own."""
        return {"summary": self.rows, "curves": self.curve_rows, "runs": self.run_rows}[name]()

    @abstractmethod
    def as_data(self) -> dict[str, object]: ...

    @abstractmethod
    def rows(self) -> Iterator[Row]: ...

    @abstractmethod
    def run_rows(self) -> Iterator[Row]: ...

    @abstractmethod
    def curve_rows(self) -> Iterator[Row]: ...


Part = TypeVar("Part")  # what one job finds
M = TypeVar("M", bound=Summary[Any], covariant=True)


class Cancelled(Exception):  # noqa: N818
    pass


class Study(ABC, Generic[S, Part, M]):
    """Call `run`, on any thread; the other members are safe to use meanwhile."""

    def __init__(self, scenario: S, batch_size: int) -> None:
        self.scenario: S = scenario
        self.parts_done = 0
        self._batch_size = batch_size
        self._parts: list[Part] = []
        # Steps done, and whether it is cancelled, in memory that forked workers share. Two of them
        # may now and then miscount, which only a progress bar sees.
        self._shared = memoryview(mmap.mmap(-1, 16)).cast("q")
        self._lock = threading.Lock()

    @abstractmethod
    def _jobs(self, runs: range) -> Iterator[Callable[[], Part]]:
        """Independent pieces of work that together cover these runs."""

    @abstractmethod
    def _summarise(self, parts: list[Part], runs: int) -> M:
        """From what the jobs of the first `runs` runs found, in the order that they were given."""

    @abstractmethod
    def _is_bound_by_python(self) -> bool:
        """Whether it will hold the GIL for long enough to pay for starting processes."""

    @property
    def progress(self) -> float:
        scenario = self.scenario
        return self._shared[0] / (scenario.runs * scenario.total_steps * len(scenario.contenders))

    @property
    def parts(self) -> int:
        return self.scenario.runs

    def cancel(self) -> None:
        self._shared[1] = True

    def run(self, workers: int | None = None) -> None:
        """Work through the runs until done or cancelled.

        Given a number of workers, long work that holds the GIL is shared among processes.
        """
        every_run = range(self.scenario.runs)
        batches = [
            every_run[first:][: self._batch_size] for first in every_run[:: self._batch_size]
        ]
        jobs = [list(self._jobs(runs)) for runs in batches]
        share = on_threads
        if self._is_bound_by_python():
            workers = workers if workers and CAN_FORK else 1  # threads would only slow each other
            share = in_processes if workers > 1 else on_threads
        with suppress(Cancelled), share([*chain(*jobs)], workers or cores()) as futures:
            try:
                # Taking batches in order keeps every sum the same, whichever worker ends first.
                pending = iter(futures)
                for runs, own in zip(batches, jobs, strict=True):
                    found = [future.result() for future in islice(pending, len(own))]
                    with self._lock:
                        self._parts += found
                        self.parts_done = runs.stop
            finally:
                self.cancel()

    def summary(self) -> M:
        """The result of the runs done so far, of which there must be some."""
        with self._lock:
            parts, runs = list(self._parts), self.parts_done
        return self._summarise(parts, runs)

    def _report(self, steps: int) -> None:
        """Jobs call this every few milliseconds: it is where a cancelled study stops."""
        if self._shared[1]:
            raise Cancelled
        with self._lock:
            self._shared[0] += steps


def stretches(steps: range, seconds: float = 0.03) -> Iterator[range]:
    """`steps` in pieces that grow until each takes the caller about `seconds`.

    A step may cost nanoseconds or, in a plugin, milliseconds; results never depend on the cuts.
    """
    size = 16
    while steps:
        began = time.perf_counter()
        yield steps[:size]
        steps, took = steps[size:], time.perf_counter() - began
        size = max(1, int(size * min(16.0, seconds / max(took, 1e-6))))


def curve_spacing(length: int) -> int:
    return -(-length // CURVE_POINTS)


def curve_positions(length: int) -> Array:
    """Where, counting from 1, a study samples its curves: evenly, and at the very end."""
    spacing = curve_spacing(length)
    return np.minimum(np.arange(spacing, length + spacing, spacing), length)


def notable_runs(loss: Array) -> dict[str, int]:
    """The runs with the least, the middle and the greatest loss."""
    order = np.argsort(loss, kind="stable")
    places = {"best": 0, "median": (len(order) - 1) // 2, "worst": -1}
    return {label: int(order[place]) for label, place in places.items()}
