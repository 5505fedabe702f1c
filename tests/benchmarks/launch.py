"""A live view's first step and memory: python -m tests.benchmarks.launch [--cold] [SCENARIO ...]

Each bundled scenario is played at 30 steps a second in a pseudo-terminal of 120x40, on Linux. The
first step is the soonest of several launches. Memory is that which no other process shares, while
a second view is open, as in a class. With --cold, each launch has an empty compile cache.
"""

import argparse
import fcntl
import os
import re
import select
import struct
import subprocess
import tempfile
import termios
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from engine.scenario import load
from engine.studies import new_run
from scenarios import BUNDLED
from tests.helpers import PROGRAM

ESCAPE = re.compile(rb"\x1b\[[0-9;?<>=$ ]*[a-zA-Z]")
END = b"\x1b[F"


class View:
    def __init__(self, process, terminal):
        self.process, self.terminal = process, terminal

    def read(self, seconds):
        ready = select.select([self.terminal], [], [], seconds)[0]
        return os.read(self.terminal, 1 << 16) if ready else b""

    def seconds_until(self, pattern):
        began, seen = time.monotonic(), b""
        while not re.search(pattern.encode(), ESCAPE.sub(b"", seen)):
            assert time.monotonic() < began + 60, f"{pattern} did not appear"
            seen = seen[-50_000:] + self.read(1)
        return time.monotonic() - began

    def watch(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.read(0.05)

    def seconds_to_settle(self, silence):
        """Until the last output before a silence of that many seconds."""
        began = last = time.monotonic()
        while self.read(silence):
            last = time.monotonic()
        return last - began

    def press(self, keys):
        os.write(self.terminal, keys)

    def megabytes(self):
        figures = Path(f"/proc/{self.process.pid}/smaps_rollup").read_text()
        return sum(map(int, re.findall(r"Private_(?:Clean|Dirty): +(\d+)", figures))) / 1024


@contextmanager
def launched(arguments, cold=False):
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"TERM": "xterm-256color", "LANG": "C.UTF-8", "XDG_STATE_HOME": scratch}
        settings |= {"NUMBA_CACHE_DIR": scratch} if cold else {}
        command = [*PROGRAM, *arguments]
        process = subprocess.Popen(command, stdin=theirs, stdout=theirs, env=os.environ | settings)
        try:
            yield View(process, ours)
        finally:
            process.kill()
            process.wait()
            os.close(ours)
            os.close(theirs)


def playing(scenario, cold=False):
    return launched(["play", scenario, "--speed", "30"], cold)


def first_step(scenario, cold):
    with playing(scenario, cold) as view:
        return view.seconds_until(r"step +[1-9]")


def memory_and_jump(scenario, cold, seconds):
    """Megabytes while playing, seconds to jump to the end, and megabytes after that."""
    last = f"(?<!to )step {load(scenario).total_steps:,}"  # and not "Simulating to step"
    with playing(scenario, cold) as view:
        view.watch(seconds)
        before = view.megabytes()
        view.press(END)
        jump = view.seconds_until(last)
        view.watch(0.5)
        return before, jump, view.megabytes()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=BUNDLED)
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--launches", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=10, help="of playing, before the jump")
    asked = parser.parse_args()
    print(f"{'':20} first step   playing   jump to the end   after it")
    with playing("airfare-learning") as classmate:
        classmate.watch(2)
        classmate.press(END)
        classmate.watch(1)
        for scenario in asked.scenarios:
            new_run(load(scenario)).advance()  # fills the usual cache
        # They take turns, so that a slow spell of the machine falls on no one scenario.
        rounds = [
            [first_step(scenario, asked.cold) for scenario in asked.scenarios]
            for _ in range(asked.launches)
        ]
        for scenario, first in zip(asked.scenarios, np.min(rounds, axis=0), strict=True):
            before, jump, after = memory_and_jump(scenario, asked.cold, asked.seconds)
            print(f"{scenario:20} {first:8.2f} s {before:6.0f} MB {jump:15.2f} s {after:7.0f} MB")


if __name__ == "__main__":
    main()
