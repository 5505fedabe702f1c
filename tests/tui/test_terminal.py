"""The real program in a pseudo-terminal, and in pipes."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

import pyte
import pytest

from engine import recording
from tests.helpers import PROGRAM
from tests.tui.driving import PATIENCE
from tui.live import rescue


class Terminal:
    def __init__(self, command, **variables):
        self.master, self._slave = pty.openpty()
        termios.tcsetwinsize(self._slave, (24, 80))
        self._modes = termios.tcgetattr(self._slave)
        kept = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLORTERM")}
        self.process = subprocess.Popen(
            [*PROGRAM, *command.split()],
            stdin=self._slave,
            stdout=self._slave,
            stderr=self._slave,
            env=kept | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"} | variables,
        )
        self.screen, self.received = pyte.Screen(80, 24), b""
        self._stream = pyte.ByteStream(self.screen)

    def read(self, seconds=0.05):
        data = (
            os.read(self.master, 65536) if select.select([self.master], [], [], seconds)[0] else b""
        )
        self.received += data
        self._stream.feed(data)
        return data

    def send(self, keys, then_shows=""):
        os.write(self.master, keys)
        deadline = time.monotonic() + PATIENCE
        while not re.search(then_shows, text := "\n".join(self.screen.display)):
            assert time.monotonic() < deadline, text
            assert self.read() or self.process.poll() is None, text

    def resize(self, width, height):
        termios.tcsetwinsize(self._slave, (height, width))
        self.screen.resize(height, width)
        self.process.send_signal(signal.SIGWINCH)

    def finish(self):
        """The exit status, having checked that the terminal is as it was."""
        deadline = time.monotonic() + PATIENCE
        while self.read() or self.process.poll() is None:
            assert time.monotonic() < deadline
        assert termios.tcgetattr(self._slave) == self._modes
        assert self.received.rfind(b"\x1b[?1049l") >= self.received.rfind(b"\x1b[?1049h")
        assert not self.screen.cursor.hidden
        assert b"Traceback" not in self.received
        return self.process.returncode

    def close(self):
        self.process.kill()
        self.process.wait()
        for descriptor in (self.master, self._slave):
            with suppress(OSError):
                os.close(descriptor)


@pytest.fixture
def terminal():
    started = []
    yield lambda *arguments, **named: started.append(Terminal(*arguments, **named)) or started[-1]
    for each in started:
        each.close()


def test_stray_bytes_mouse_reports_and_tiny_windows_do_no_harm(terminal):
    app = terminal("play airfare --paused")
    app.send(b"", "No flight yet")
    app.send(
        b"\xe9\xff\x1b[<0;0;0M\x1b[<35;9999;1m\x1b[M\x80\x81\x82\x1b[48;0;0;0;0t" + b"l" * 5,
        "= 102.20",
    )
    app.resize(1, 1)
    app.read(0.3)
    app.resize(50, 12)
    app.send(b"", "Too small")
    app.resize(100, 30)
    app.send(b"l", "step 6/")
    app.send(b"\x03")
    assert app.finish() == 0


def test_nothing_is_sent_while_paused(terminal):
    app = terminal("play bandit --speed 30")
    app.send(b"", "step [1-9].*PLAYING")
    app.send(b" ", "PAUSED")
    while app.read(0.6):
        pass
    assert app.read(1) == b""


@pytest.mark.parametrize(
    ("option", "variables", "never"),
    [
        ("--ascii", {}, rb"[\x80-\xff]"),
        ("", {"LC_ALL": "C"}, rb"[\x80-\xff]"),
        ("", {"TERM": "xterm"}, rb"38;[25];"),
        ("", {"NO_COLOR": "1"}, rb"[\[;](3[0-8]|9[0-7])(;5;\d+)?m"),
    ],
)
def test_plainer_terminals(terminal, option, variables, never):
    app = terminal(f"play bandit --paused {option}", **variables)
    app.send(b"]]", "step 200/(.|\n)*Picked")
    app.send(b"q")
    assert app.finish() == 0
    assert not re.search(never, app.received)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_keeps_unsaved_work(terminal, number):
    app = terminal("play bandit --paused")
    app.send(b"]", "step 100/")
    app.send(b"m", "unsaved")
    app.process.send_signal(number)
    assert app.finish() == 128 + number
    if sys.platform == "linux":  # elsewhere the folder does not follow XDG_STATE_HOME
        assert recording.load(*rescue.waiting()).marks[0].step == 100


def test_ctrl_c_stops_a_study(terminal):
    app = terminal("run bandit --set steps=10_000_000")
    app.send(b"", "of 1,000 runs")
    app.process.send_signal(signal.SIGINT)
    assert app.finish() == 130


def test_a_closed_pipe_is_no_error():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "trace", "bandit"], **pipes) as process:
        assert process.stdout.readline().split()[0] == b"step"
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_said_plainly():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*PROGRAM, "list"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        2,
        "Cannot write the output: No space left on device.\n",
    )
