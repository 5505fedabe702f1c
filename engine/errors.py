"""The one error that is the user's to fix, and the means to word it."""

import difflib
import unicodedata
from collections.abc import Iterable
from typing import Any

# Text-direction overrides can reorder what is shown around them.
_DIRECTION_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


class InputError(Exception):
    """Bad input. The message names the cause and is safe to print on a terminal."""

    def __init__(self, *lines: str) -> None:
        super().__init__("\n".join(printable(line) for line in lines))

    def __reduce__(self) -> tuple[Any, ...]:
        """From a worker process, only the message comes back."""
        return InputError, tuple(str(self).splitlines())


class StepError(InputError):
    """A run cannot take this step. Those before it stand."""

    def __init__(self, step: int, cause: InputError) -> None:
        super().__init__(str(cause))
        self.step = step


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return "".join(ascii(char)[1:-1] if _is_control(char) else char for char in text)


def _is_control(char: str) -> bool:
    return unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or char in _DIRECTION_CONTROLS


def suggestion(word: str, options: Iterable[str]) -> str:
    """A sentence offering the nearest option, with a leading space; empty if none is near."""
    nearest = difflib.get_close_matches(word.lower()[:80], list(options), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""
