"""A worker process. It runs each student's file in a fork of itself, and survives what it does.

It reads lines of JSON: first the two scenarios and the time limit, and then paths. For each path it
writes the fork's process id, and then its answers. When its input closes, as it does however the
grader ends, it ends the fork and itself.
"""

import gc
import json
import math
import os
import resource
import select
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from engine.classroom.submission import MOST_IN_A_FILE, Answer, Answers, Runner
from engine.scenario import validate

# The limit is on processor time, so that a busy machine fails nobody. A file that only waits is
# ended after this many times as long.
WALL_CLOCK_FACTOR = 3
MOST_MEMORY = 4_000_000_000


def main() -> NoReturn:
    study, game, seconds = json.loads(sys.stdin.readline())
    runner = Runner(validate(study, "study"), validate(game, "game"))
    runner.warm_up()
    gc.freeze()  # or each fork would copy all the memory that the collector visits
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # from here on it may have a fork to end first
    for line in sys.stdin:
        sys.stdout.buffer.write(_supervise(runner, Path(json.loads(line)), seconds) + b"\n")
        sys.stdout.flush()
    os._exit(0)


def _supervise(runner: Runner, path: Path, seconds: float) -> bytes:
    reading, writing = os.pipe()
    if not (fork := os.fork()):
        try:
            _confine(seconds)
            _answer(runner, path, writing)
        finally:
            os._exit(0)
    os.close(writing)
    steps = runner.study.runs * runner.study.total_steps + runner.game.total_steps
    most_bytes = MOST_IN_A_FILE * (3 * steps + 10_000)  # a choice is under 3 bytes in base64
    try:
        print(fork, flush=True)
        reply = _read_line(reading, WALL_CLOCK_FACTOR * seconds, most_bytes)
    finally:
        os.close(reading)
        kill_fork(fork)
        status = os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])
    if reply:
        return reply
    if reply is None or status in (-signal.SIGXCPU, -signal.SIGALRM):
        reason = f"It did not finish within the time limit of {seconds:g} s."
    elif status < 0:
        reason = f"It crashed: {signal.strsignal(-status)}."
    else:
        reason = f"It exited with status {status}."
    return Answers(answers=[Answer(error=reason)]).model_dump_json().encode()


def kill_fork(fork: int) -> None:
    """With any processes that it started."""
    for kill in (os.kill, os.killpg):
        with suppress(OSError):
            kill(fork, signal.SIGKILL)


def _read_line(pipe: int, seconds: float, most_bytes: int) -> bytes | None:
    """The fork's line: empty if it ended without one, and None if it is late or the grader left."""
    deadline, received = time.monotonic() + seconds, bytearray()
    while len(received) <= most_bytes:
        ready, _, _ = select.select([pipe, 0], [], [], max(0, deadline - time.monotonic()))
        if ready != [pipe]:
            return None
        if not (piece := os.read(pipe, 1 << 16)):
            break
        received += piece
        if b"\n" in piece:
            return bytes(received.partition(b"\n")[0])
    return b""


def _confine(seconds: float) -> None:
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.alarm(math.ceil(WALL_CLOCK_FACTOR * seconds) + 1)  # in case nobody is left to end it
    limits = {
        resource.RLIMIT_CPU: math.ceil(seconds),
        resource.RLIMIT_DATA: MOST_MEMORY,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        with suppress(ValueError):  # the system's own limit is lower
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def _answer(runner: Runner, path: Path, pipe: int) -> None:
    with os.fdopen(pipe, "w") as reply:
        answers = [answer.model_dump() for answer in runner.answers(path)]
        reply.write(json.dumps({"answers": answers}) + "\n")
