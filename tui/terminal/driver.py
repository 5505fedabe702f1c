"""Textual's terminal driver, made to survive stray input and a dropped connection."""

import os
import select
import signal
import sys
from codecs import getincrementaldecoder
from contextlib import suppress
from typing import Any

from textual import constants, events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

# Plain keys are all that is needed, and they pass through SSH and tmux unchanged.
constants.DISABLE_KITTY_KEY = True  # type: ignore[misc]


class _Output:
    """Standard output, where an error would kill Textual's writer and then block the app."""

    def write(self, text: str) -> None:
        data = text.encode(errors="replace")
        with suppress(OSError):
            while data:
                data = data[os.write(self.fileno(), data) :]

    def flush(self) -> None:
        """Nothing is held back."""

    def fileno(self) -> int:
        return 1


class _KeysOnly(XTermParser):
    def parse_mouse_code(self, code: str) -> None:
        """The mouse is not used, but reports left over from another program may still come."""


class SturdyDriver(LinuxDriver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._file: Any = _Output()

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        # After a suspension the screen is blank, though the app's frame has not changed.
        self._app.post_message(events.AppFocus())

    def _get_terminal_size(self) -> tuple[int, int]:
        """From the terminal itself: COLUMNS and LINES go stale when a window is resized."""
        with suppress(OSError):
            columns, rows = os.get_terminal_size(sys.stdin.fileno())
            return columns or 80, rows or 24
        return 80, 24

    def _query_in_band_window_resize(self) -> None:
        """A late answer would be typed into the shell after exit; SIGWINCH does the job."""

    def _request_terminal_sync_mode_support(self) -> None:
        """Frames are sent in one small write."""

    def run_input_thread(self) -> None:
        parser, decode = _KeysOnly(), getincrementaldecoder("utf-8")("replace").decode
        while not self.exit_event.is_set():
            text = ""
            if select.select([self.fileno], [], [], 0.05)[0]:
                data = b""
                with suppress(OSError):
                    data = os.read(self.fileno, 4096)
                if not data:  # the terminal has gone, with or without a signal to say so
                    os.kill(os.getpid(), signal.SIGHUP)
                    return
                text = decode(data)
            try:
                messages = [*(parser.feed(text) if text else ()), *parser.tick()]
            except (ValueError, OverflowError, LookupError):
                parser, messages = _KeysOnly(), []  # a malformed sequence
            for message in messages:
                garbled = isinstance(message, events.Key) and message.character == "\ufffd"
                if isinstance(message, events.Key | events.Paste) and not garbled:
                    self.process_message(message)
