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
from types import SimpleNamespace

import pyte
import pytest

from engine import recording
from tests.helpers import PROGRAM
from tests.tui.driving import PATIENCE
from tui.live import rescue


class Terminal:
    def __init__(self, command, size=(24, 80), **variables):
        self.master, self._slave = pty.openpty()
        termios.tcsetwinsize(self._slave, size)
        self._modes = termios.tcgetattr(self._slave)
        kept = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLORTERM")}
        self.process = subprocess.Popen(
            [*PROGRAM, *command.split()],
            process_group=0,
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
        self.check_as_found()
        return self.process.returncode

    def check_as_found(self):
        assert termios.tcgetattr(self._slave) == self._modes
        for mode in (b"1049", b"1000", b"2004"):
            assert self.received.rfind(b"?%bl" % mode) >= self.received.rfind(b"?%bh" % mode)
        assert not self.screen.cursor.hidden
        # Like GNU screen, pyte keeps the style on leaving the other screen.
        assert self.screen.cursor.attrs == self.screen.default_char
        assert b"Traceback" not in self.received

    def wait_until_stopped(self):
        assert os.WIFSTOPPED(os.waitpid(self.process.pid, os.WUNTRACED)[1])
        while self.read():
            pass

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
        r"= +\$102.20",
    )
    app.resize(1, 1)
    app.read(0.3)
    app.resize(50, 12)
    app.send(b"", "Too small")
    app.resize(100, 30)
    app.send(b"l", "step 6/")
    app.send(b"\x03")
    assert app.finish() == 0


def test_a_game_that_must_first_be_compiled_says_so(terminal, tmp_path):
    prices = f"prices={list(range(1, 61))}".replace(" ", "")
    terminal(f"game bandit --set {prices}", NUMBA_CACHE_DIR=str(tmp_path)).send(
        b"", "Getting ready"
    )


def test_nothing_is_sent_while_paused(terminal):
    app = terminal("play bandit --speed 30")
    app.send(b"\x1b[F", "step 10,000/")  # so that no marks are still to be found
    app.send(b" ", r"step [1-9]\d?/.*PLAYING")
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
        ("--theme=light", {"PRICELAB_THEME": "dark"}, rb"48;5;233"),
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


def test_a_terminal_of_size_0_works_and_is_left_as_found_after_stops(terminal):
    app = terminal("play bandit --paused", size=(0, 0))
    app.send(b"]", "step 100/")
    app.send(b"\x1a")
    app.wait_until_stopped()
    app.check_as_found()
    app.process.send_signal(signal.SIGCONT)
    app.send(b"", "step 100/")
    app.process.send_signal(signal.SIGSTOP)
    app.wait_until_stopped()
    app.process.send_signal(signal.SIGCONT)
    app.send(b"\x0f", "mouse now selects text")
    assert app.received.rfind(b"?1000l") > app.received.rfind(b"?1000h")
    app.send(b"q")
    assert app.finish() == 0


@pytest.mark.parametrize("term", ["dumb", "unknown"])
def test_a_terminal_that_cannot_show_the_view_is_told_so(cli, monkeypatch, term):
    monkeypatch.setenv("TERM", term)
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    status, _, message = cli("play bandit")
    assert (status, f"TERM is {term}" in message) == (2, True)


def test_windows_is_pointed_to_wsl(cli, monkeypatch):
    monkeypatch.setattr("tui.cli.screens.os", SimpleNamespace(name="nt"))
    assert "WSL" in cli("play bandit").err


def test_a_closed_terminal_ends_a_plugin_that_loops_for_ever(terminal):
    Path("mine.py").write_text("def stuck(shop):\n    while shop.step > 3: pass\n    return 20")
    app = terminal("play bandit --plugin mine.py --paused")
    app.send(b"]m", "unsaved")
    os.close(app.master)
    app.master = -1
    assert app.process.wait(PATIENCE) == 128 + signal.SIGHUP
    if sys.platform == "linux":
        assert recording.load(*rescue.waiting()).marks[0].step == 100


def test_sigterm_during_an_export_leaves_no_part_of_it(terminal):
    app = terminal("play bandit --paused --set steps=300000")
    app.send(b"\x1b[Fsx.csv\r", "Esc cancels\\.")
    assert list(Path().glob(".*.part"))
    app.process.terminate()
    assert app.finish() == 128 + signal.SIGTERM
    assert not [*Path().glob(".*.part"), *Path().glob("*.csv")]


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
