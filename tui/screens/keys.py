"""A screen's keys are one table, from which its bindings, help and palette are made."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import key_to_character

_SHOWN = {"left": "←", "right": "→", "up": "↑", "down": "↓", "escape": "Esc", "space": "Space"}
_SHOWN |= {"pagedown": "PgDn", "pageup": "PgUp", "plus": "+", "minus": "-"}


def shown(name: str) -> str:
    """A key as it is written for people."""
    if name in _SHOWN or len(name) == 1:
        return _SHOWN.get(name, name)
    character = key_to_character(name)
    return character if character and character.isprintable() else name.title()


class Key(NamedTuple):
    names: str  # Textual's, with commas between
    action: str
    title: str = ""  # a key without one is left out of help and the palette

    @property
    def shown(self) -> str:
        return " ".join(map(shown, self.names.split(",")[:2]))


class Hint(NamedTuple):
    """An entry of the footer. A click on it presses the first of its keys."""

    names: str
    words: str


COMMON_KEYS = (
    Key("colon,ctrl+p", "palette", "Find a command"),
    Key("question_mark,f1", "help", "Help"),
    Key("ctrl+t", "app.switch_theme", "Dark or light theme"),
    Key("ctrl+o", "app.switch_mouse", "Mouse on or off"),
    Key("ctrl+l", "app.repaint", "Repaint"),
    Key("ctrl+z", "app.suspend_process", "Suspend"),
    Key("escape", "back", "Back"),
    Key("q,ctrl+c", "app.quit", "Quit"),
)
COMMON_HINTS = (Hint("colon", "commands"), Hint("question_mark", "help"), Hint("q", "quit"))


def bindings(keys: Sequence[Key]) -> list[BindingType]:
    return [Binding(key.names, key.action, priority=True) for key in keys]
