"""The grader's worker processes: starting them, handing them files, and ending them."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from engine.classroom.submission import TAMPERED, Answer, Answers
from engine.classroom.supervisor import kill_fork
from engine.config.schema import BaseScenario
from engine.experiment.study import Cancelled

# -P keeps a student's random.py, in the current folder, from standing in for a library.
COMMAND = (
    *(sys.executable, "-P", "-B", "-c"),
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from engine.classroom.supervisor import main; main()",
    str(Path(__file__).parents[2]),
)
Process = subprocess.Popen[bytes]


class Workers:
    """Any number of threads may ask at once. Each is given a process of its own."""

    def __init__(self, study: BaseScenario, game: BaseScenario, seconds: float) -> None:
        self._setup = [study.as_written(), game.as_written(), seconds]
        self._started: list[Process] = []
        self._idle: list[Process] = []
        self._lock, self._closed = threading.Lock(), False

    def answers(self, path: Path) -> list[Answer]:
        with self._lock:
            if self._closed:
                raise Cancelled
            process = self._idle.pop() if self._idle else self._start()
            _send(process, str(path))
        assert process.stdout
        fork, reply = process.stdout.readline(), process.stdout.readline()
        if self._closed:
            raise Cancelled
        if not reply.endswith(b"\n"):
            if fork:
                kill_fork(int(fork))
            return [Answer(error="The process that was grading it ended.")]
        self._idle.append(process)
        try:
            return Answers.model_validate(json.loads(reply)).answers
        except (ValueError, RecursionError):
            return [Answer(error=TAMPERED)]

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._started:
                assert process.stdin
                with suppress(OSError):
                    process.stdin.close()
                process.terminate()  # if it is still getting ready
            for process in self._started:
                process.wait()

    def _start(self) -> Process:
        process = subprocess.Popen(
            COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"},
            start_new_session=True,  # out of reach of Ctrl+C, so that it can tidy up
        )
        self._started.append(process)
        _send(process, self._setup)
        return process


def _send(process: Process, message: object) -> None:
    assert process.stdin
    with suppress(OSError):  # the lack of a reply says that it has ended
        process.stdin.write(json.dumps(message).encode() + b"\n")
        process.stdin.flush()
