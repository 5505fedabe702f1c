"""The terminal: taking it over, reading it, and leaving it as it was found.

Textual's own driver dies of stray bytes, blocks on a stalled link, and after SIGCONT takes its
raw settings for the ones to restore.
"""

import asyncio
import os
import signal
import termios
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from textual import events
from textual.app import App
from textual.driver import Driver
from textual.geometry import Size

from tui.terminal.keyboard import Keyboard

INPUT, OUTPUT = 0, 1
# The other screen, no cursor, no wrapping, marked pastes, and word of a return to the window.
ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h\x1b[?1004h"
# Clicks and the wheel only: reports of movement would fill a slow link.
MOUSE_ON, MOUSE_OFF = "\x1b[?1000h\x1b[?1006h", "\x1b[?1000l\x1b[?1006l"
# GNU screen may have no other screen, and keeps the style in use: so reset and clear first.
LEAVE = f"{MOUSE_OFF}\x1b[?1004l\x1b[?2004l\x1b[?7h\x1b[0m\x1b[2J\x1b[H\x1b[?1049l\x1b[?25h"
SECONDS_TO_DRAIN = 2


class TerminalDriver(Driver):
    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        self.loop, self.mouse = asyncio.get_running_loop(), bool(options["mouse"])
        self._found = termios.tcgetattr(INPUT)
        self._keyboard = Keyboard()
        self._silence: asyncio.TimerHandle | None = None
        self._outbox: SimpleQueue[bytes | threading.Event] = SimpleQueue()
        threading.Thread(target=self._send, daemon=True).start()
        self.loop.add_signal_handler(signal.SIGWINCH, self._report_size)
        self.loop.add_signal_handler(signal.SIGTSTP, self._suspend)
        self.loop.add_signal_handler(signal.SIGCONT, self.start_application_mode)

    @property
    def can_suspend(self) -> bool:
        return True

    def write(self, data: str) -> None:
        self._outbox.put(data.encode(errors="replace"))

    def use_mouse(self, wanted: bool) -> None:
        self.mouse = wanted
        self.write(MOUSE_ON if wanted else MOUSE_OFF)

    def start_application_mode(self) -> None:
        """Also after any stop, since the shell has had the terminal meanwhile."""
        input_flags, output_flags, control_flags, local_flags, *speeds, characters = self._found
        input_flags &= ~(termios.IXON | termios.ICRNL | termios.INLCR | termios.IGNCR)
        local_flags &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
        characters = list(characters)
        characters[termios.VMIN], characters[termios.VTIME] = 1, 0
        _set_modes([input_flags, output_flags, control_flags, local_flags, *speeds, characters])
        self.write(ENTER + MOUSE_ON * self.mouse)
        self.loop.add_reader(INPUT, self._read)
        self._report_size()
        self.process_message(events.AppFocus())  # the screen is blank, so paint it all

    def disable_input(self) -> None:
        self.loop.remove_reader(INPUT)

    def stop_application_mode(self) -> None:
        self.disable_input()
        self.restore()

    def restore(self) -> None:
        """Safe from any thread, and with a terminal that is gone or stalled."""
        self.write(LEAVE)
        self._outbox.put(sent := threading.Event())
        sent.wait(SECONDS_TO_DRAIN)
        with suppress(termios.error):
            termios.tcflush(INPUT, termios.TCIFLUSH)
        _set_modes(self._found)

    def close(self) -> None:
        for number in (signal.SIGWINCH, signal.SIGTSTP, signal.SIGCONT):
            self.loop.remove_signal_handler(number)

    def _suspend(self) -> None:
        self.stop_application_mode()
        self.loop.remove_signal_handler(signal.SIGTSTP)
        # The whole job, as the terminal itself would, since a shell may be waiting on a wrapper.
        job = os.getpid()
        with suppress(OSError):
            job = -os.getpgrp() if os.tcgetpgrp(INPUT) == os.getpgrp() else job
        os.kill(job, signal.SIGTSTP)
        self.loop.add_signal_handler(signal.SIGTSTP, self._suspend)
        self.start_application_mode()  # with no shell to return to, the system ignores the signal

    def _report_size(self) -> None:
        """From the terminal itself: COLUMNS and LINES go stale when a window is resized."""
        with suppress(OSError):
            columns, rows = os.get_terminal_size(INPUT)
            size = Size(columns or 80, rows or 24)
            self.process_message(events.Resize(size, size))

    def _read(self) -> None:
        data = b""
        with suppress(OSError):
            data = os.read(INPUT, 65_536)
        if not data:  # the terminal has gone, with or without a signal to say so
            self.disable_input()
            os.kill(os.getpid(), signal.SIGHUP)
            return
        for event in self._keyboard.feed(data):
            self.process_message(event)
        if self._silence:
            self._silence.cancel()
        self._silence = self.loop.call_later(self._keyboard.patience, self._after_silence)

    def _after_silence(self) -> None:
        for event in self._keyboard.give_up():
            self.process_message(event)

    def _send(self) -> None:
        while True:
            data = self._outbox.get()
            if isinstance(data, threading.Event):
                data.set()
                continue
            with suppress(OSError):
                while data:
                    data = data[os.write(OUTPUT, data) :]


def _set_modes(modes: list[Any]) -> None:
    with suppress(termios.error):
        termios.tcsetattr(INPUT, termios.TCSANOW, modes)
