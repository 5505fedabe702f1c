"""The `--set` options that make a restarted scenario again, for the labels of its results."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from engine.config.messages import spell, spell_key
from engine.config.overrides import parse_key
from engine.config.schema import BaseScenario
from engine.errors import InputError
from engine.scenario import with_settings
from tui.source import Source


def source_of(changed: BaseScenario, source: Source, origin: BaseScenario) -> Source:
    """`origin` is the scenario that `source` gives."""
    if changed is origin:
        return source
    added = _settings(origin, changed)
    paths = [parse_key(setting, "")[0] for setting in added]

    def still_holds(setting: str) -> bool:
        own = parse_key(setting, "")[0]
        return not any(own[: len(path)] == path for path in paths)

    return Source(source.given, [*filter(still_holds, source.settings), *added])


def _settings(origin: BaseScenario, changed: BaseScenario) -> list[str]:
    old, new = origin.as_data(), changed.as_data()
    removals = [f"{key}=" for key in old if key not in new]
    kinds = {key.rpartition(".")[2] for key in origin.KIND_KEYS}
    few = [*removals, *_differences((), old, new, kinds)]
    with suppress(InputError):
        if with_settings(origin.as_written(), few, "").as_data() == new:
            return few
    # A default would follow the change, so everything is written out.
    return [*removals, *(f"{key}={spell(value)}" for key, value in new.items())]


def _differences(
    path: tuple[str, ...], old: dict[str, Any], new: dict[str, Any], kinds: set[str]
) -> Iterator[str]:
    for key, value in new.items():
        if _is_adjusted(old.get(key), value, kinds):
            yield from _differences((*path, key), old[key], value, kinds)
        elif value != old.get(key):
            yield f"{spell_key(*path, key)}={spell(value)}"


def _is_adjusted(old: object, new: object, kinds: set[str]) -> bool:
    """Whether it is still a table of the same kind, with all its keys in their order."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    return list(new)[: len(old)] == list(old) and all(old.get(k) == new.get(k) for k in kinds)
