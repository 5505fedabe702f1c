"""Making the other keys of a scenario fit a change, as a person editing the file would."""

from collections.abc import Iterable
from typing import Annotated, Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from engine.config.schema import BaseScenario

S = TypeVar("S", bound=BaseScenario)


class Mending(Generic[S]):
    """`data` has the change, and is not yet checked. What the person set in it is left alone."""

    def __init__(self, old: S, data: dict[str, Any]) -> None:
        self.old, self.data = old, data
        self.notes: list[str] = []  # a sentence on each thing that was mended
        old_data = old.as_data()
        self._touched = set(_differences((), old_data, data))

    def changed(self, key: str) -> Any:
        """A top-level key's new value; None if it is as it was, or is not allowed."""
        if self.is_untouched(key) or key not in self.data:
            return None
        field = type(self.old).model_fields[key]
        kind: Any = Annotated[field.annotation, field]
        try:
            return TypeAdapter(kind).validate_python(self.data[key], strict=True)
        except ValidationError:
            return None

    def is_untouched(self, *path: str | int) -> bool:
        return not any(path[: len(each)] == each[: len(path)] for each in self._touched)

    def tables(self, roster: str) -> list[tuple[str, dict[str, Any]]]:
        """Those of a roster's entries that are tables."""
        entries = self.data.get(roster)
        pairs = entries.items() if isinstance(entries, dict) else ()
        return [(name, table) for name, table in pairs if isinstance(table, dict)]

    def drop_uncertainty(self) -> None:
        """A fit's uncertainty is about the prices and segments that its log had."""
        if self.is_untouched("uncertainty") and self.data.pop("uncertainty", None):
            self.say("The log's uncertainty does not reach that far, so demand is taken as known.")

    def say(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def nearest(value: float, options: Iterable[float]) -> float:
    return min(options, key=lambda option: abs(option - value))


def _differences(path: tuple[str | int, ...], old: Any, new: Any) -> Iterable[tuple[Any, ...]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() | new.keys():
            yield from _differences((*path, key), old.get(key), new.get(key))
    elif old != new:
        yield path
