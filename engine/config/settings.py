"""What each key of a table is for and what it allows, for forms and for the manual."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from pydantic import Field

from engine.config.messages import spell
from engine.config.schema import Check, Table


def about(title: str, purpose: str) -> Any:
    """For a field's annotation: its name in plain words, and a sentence on what it does."""
    return Field(title=title, description=purpose)


class Setting(NamedTuple):
    key: str
    title: str
    purpose: str
    allowed: str  # such as "a number from 0 to 1"
    choices: tuple[object, ...]  # every value allowed, if they are few
    default: object  # None if it is required, or follows from other keys
    required: bool


def settings_of(table: type[Table]) -> list[Setting]:
    """The fields that are described with `about`, the table's own before those that it inherits."""
    settings = []
    for key, field in table.fields_by_key().items():
        if field.title and field.description:
            parts = [*field.metadata, *_within(field.annotation)]
            checks = [part.allowed for part in parts if isinstance(part, Check)]
            choices = () if checks else _choices(field.annotation)
            allowed = checks[0] if checks else " or ".join(map(spell, choices))
            default = field.default if isinstance(field.default, int | float | str) else None
            words = (field.title, field.description, allowed)
            settings.append(Setting(key, *words, choices, default, field.is_required()))
    owners = [base for base in table.__mro__ if issubclass(base, Table)]
    return sorted(settings, key=lambda s: sum(s.key in base.fields_by_key() for base in owners))


def _within(annotation: Any) -> Iterator[Any]:
    """An optional field keeps its checks inside the union."""
    for part in get_args(annotation):
        if get_origin(part) is Annotated:
            yield from part.__metadata__


def _choices(annotation: Any) -> tuple[object, ...]:
    if annotation is bool:
        return True, False
    return get_args(annotation) if get_origin(annotation) is Literal else ()
