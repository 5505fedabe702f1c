"""Changing a scenario file, leaving its comments and layout as they are."""

from collections.abc import MutableMapping
from typing import Any

import tomlkit

from engine.config.overrides import read_toml
from engine.config.reading import checked
from engine.config.schema import BaseScenario
from engine.errors import InputError


def with_entry(text: str, scenario: BaseScenario, roster: str, name: str, entry: object) -> str:
    """`text`, brought into line with the scenario and given an entry such as a policy.

    The others in the roster are kept, also if they were there by default.
    """
    data = scenario.as_written()
    data[roster] = data.get(roster, scenario.as_data().get(roster, {})) | {name: entry}
    checked(type(scenario), data, f"With {name}")
    return rewritten(text, data)


def rewritten(text: str, data: dict[str, Any]) -> str:
    document = tomlkit.parse(text)
    _bring_into_line(document, data)
    edited = tomlkit.dumps(document)
    if read_toml(edited) != data:
        raise InputError("That file's layout cannot take the change. Save to a new file instead.")
    return edited


def _bring_into_line(holder: Any, wanted: dict[str, Any] | list[Any]) -> None:
    """Change only what differs, since comments hang on the items that stay."""
    if isinstance(wanted, dict):
        for key in [key for key in holder if key not in wanted]:
            del holder[key]
    for key, value in wanted.items() if isinstance(wanted, dict) else enumerate(wanted):
        old = holder.get(key) if isinstance(wanted, dict) else holder[key]
        both_tables = isinstance(old, MutableMapping) and isinstance(value, dict)
        same_length = isinstance(old, list) and isinstance(value, list) and len(old) == len(value)
        if both_tables or same_length:
            _bring_into_line(old, value)
        elif old is None or old != value:
            holder[key] = _item(value, inline=isinstance(wanted, list))


def _item(value: Any, *, inline: bool) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table() if inline else tomlkit.table()
        table.update({key: _item(item, inline=inline) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(_item(item, inline=True) for item in value)
        return array.multiline(not inline and any(isinstance(item, list | dict) for item in value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
