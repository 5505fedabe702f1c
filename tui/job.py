"""A study or a sweep at work on its own thread."""

import threading
from typing import Any, Protocol

from engine.errors import InputError


class Work(Protocol):
    @property
    def progress(self) -> float: ...
    @property
    def parts(self) -> int: ...
    @property
    def parts_done(self) -> int: ...
    def run(self, workers: int | None = None) -> None: ...
    def cancel(self) -> None: ...
    def summary(self) -> Any: ...


class Job:
    def __init__(self, work: Work, workers: int | None = None) -> None:
        self.work = work
        self.cancelled = False
        self.failure: Exception | None = None
        self._summary: tuple[int, Any] = (0, None)
        self._ended = threading.Event()
        threading.Thread(target=self._run, args=(workers,), daemon=True).start()

    @property
    def running(self) -> bool:
        return not self._ended.is_set() and not self.cancelled

    @property
    def complete(self) -> bool:
        return self.work.parts_done == self.work.parts

    def wait(self, seconds: float) -> bool:
        return self._ended.wait(seconds)

    def cancel(self) -> None:
        self.cancelled = not self.complete
        self.work.cancel()

    def summary(self) -> Any:
        """Of the parts done so far, or None. It stays the same object until more are done."""
        if (done := self.work.parts_done) != self._summary[0]:
            self._summary = (done, self.work.summary())
        return self._summary[1]

    def problem(self) -> str:
        """What the user can mend, if the work stopped; any other failure is raised."""
        if self.failure and not isinstance(self.failure, InputError):
            raise self.failure
        return str(self.failure or "")

    def _run(self, workers: int | None) -> None:
        try:
            self.work.run(workers)
        except Exception as error:
            self.failure = error
        finally:
            self._ended.set()
