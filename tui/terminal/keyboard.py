"""From the bytes that a terminal sends to keys, pastes and clicks. All else is dropped."""

import re
from codecs import getincrementaldecoder

from textual import events
from textual.message import Message

from tui.terminal.adapter import events_for

ESCAPE, PASTE, FOCUS = "\x1b", "\x1b[200~", "\x1b[I"
_WHOLE = re.compile(
    r"""
      [^\x1b]
    | \x1b\[200~ (?P<pasted>.*?) \x1b\[201~
    | \x1b\[M ...                                 # a mouse report of the oldest kind
    | \x1b\[\[ .                                  # the Linux console's function keys
    | \x1b\[ (?!200~|M|\[) [0-?]* [ -/]* [@-~]    # a control sequence
    | \x1b O [0-9;]* [@-~]
    | \x1b [\]P_^X] .*? (\x07|\x1b\\)             # a string, such as an answer about colours
    | \x1b (\[ [0-?]* [ -/]* | O)? (?=[\x00-\x1f\x7f])   # Esc, or a sequence cut short
    | \x1b [^\[O\]P_^X]                           # Alt and a key
    """,
    re.VERBOSE | re.DOTALL,
)


class Keyboard:
    def __init__(self) -> None:
        self._decode = getincrementaldecoder("utf-8")("replace").decode
        self._unfinished = ""

    @property
    def patience(self) -> float:
        """The seconds to wait for the rest of a sequence."""
        return 0.1 if self._unfinished == ESCAPE else 2 if PASTE in self._unfinished else 0.5

    def feed(self, data: bytes) -> list[Message]:
        text, at = self._unfinished + self._decode(data), 0
        found: list[Message] = []
        while whole := _WHOLE.match(text, at):
            at = whole.end()
            if whole["pasted"] is not None:
                found.append(events.Paste(whole["pasted"]))
            elif whole[0] == FOCUS:
                found.append(events.AppFocus())
            elif whole[0] != "\ufffd":
                # An Enter typed before the app had started arrives as a line feed.
                found += events_for(whole[0].replace("\n", "\r"))
        self._unfinished = text[at:]
        return found

    def give_up(self) -> list[Message]:
        """Nothing more came: a lone escape was the Esc key."""
        text, self._unfinished = self._unfinished, ""
        return events_for(text) if text == ESCAPE else []
