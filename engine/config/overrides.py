"""`KEY=VALUE` settings, as given to --set or typed into a what-if."""

import copy
import re
import tomllib
from collections.abc import Iterable, Sequence
from typing import Any

from engine.config.messages import spell_key
from engine.errors import InputError, suggestion

MAX_DEPTH = 12
_ASSIGNMENT = re.compile(r"""((?:[^="']|"(?:[^"\\]|\\.)*"|'[^']*')+)=(.*)""", re.DOTALL)


def read_toml(text: str) -> dict[str, Any]:
    """Parse TOML, raising ValueError for anything that cannot be a scenario."""
    # tomllib takes quadratic time over a key with thousands of dots.
    if re.search(r"""(?m)^[ \t\[]*+(?:[\w"' \t-]++\.){100}""", text):
        raise ValueError("it is nested too deeply")
    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    require_shallow(data)
    return data


def require_shallow(data: Any) -> None:
    level = [data]
    for _ in range(MAX_DEPTH):
        groups = (item for item in level if isinstance(item, dict | list))
        level = [item for g in groups for item in (g.values() if isinstance(g, dict) else g)]
    if level:
        raise ValueError("it is nested too deeply")


def parse_setting(setting: str) -> tuple[list[str], Any]:
    """The key's parts and the value."""
    path, value = parse_key(setting)
    return path, parse_value(value, setting)


def parse_key(
    setting: str, form: str = "KEY=VALUE, such as demand.b=0.05"
) -> tuple[list[str], str]:
    """The key's parts, and the text after its equals sign."""
    found = _ASSIGNMENT.fullmatch(setting)
    try:
        nested = read_toml(f"{found[1]} = 0") if found else None
    except ValueError:
        nested = None
    if not found or not nested or "\n" in found[1] or found[1].lstrip()[0] in "[#":
        raise InputError(f"{setting[:200]}: write it as {form}.")
    path = []
    while isinstance(nested, dict):
        [(part, nested)] = nested.items()
        path.append(part)
    return path, found[2]


def parse_value(value: str, setting: str) -> Any:
    """Words need no quotes, which a shell would eat anyway."""
    value = re.sub(r"^(\s*[-+]?)\.(?=\d)", r"\g<1>0.", value)  # .5
    try:
        [parsed] = read_toml(f"value = {value}").values()
    except ValueError as error:
        if value.strip()[:1].isalpha():
            return value.strip()
        raise InputError(
            f'{setting[:200]}: the value is not TOML. Write it like 0.5, true, [1, 2] or "text".'
        ) from error
    return parsed


def apply_settings(
    data: dict[str, Any], settings: Iterable[str], kind_keys: Sequence[str]
) -> dict[str, Any]:
    """`kind_keys` decide which other keys their table has; in them, * stands for any name."""

    def sets_kind(path: list[str]) -> bool:
        patterns = (key.split(".") for key in kind_keys)
        return any(len(p) == len(path) and all(map(_matches, p, path)) for p in patterns)

    data = copy.deepcopy(data)
    parsed = [parse_setting(setting) for setting in settings]
    # A new kind drops the old kind's keys, so it goes before any setting of its own keys.
    for path, value in sorted(parsed, key=lambda s: (len(s[0]), not sets_kind(s[0]))):
        holder = _holder(data, path, creating=sets_kind(path) or path[-1] == "table")
        slot = _slot(holder, path)
        if sets_kind(path) and holder.get(slot, value) != value:
            holder.clear()
        holder[slot] = value
    return data


def without_key(data: dict[str, Any], path: list[str]) -> dict[str, Any]:
    data = copy.deepcopy(data)
    holder = _holder(data, path, creating=False)
    slot = _slot(holder, path)
    if isinstance(holder, dict) and slot not in holder:
        raise InputError(f"There is no {spell_key(*path)}.{suggestion(path[-1], holder)}")
    del holder[slot]
    return data


def _matches(pattern: str, part: str) -> bool:
    return pattern in ("*", part)


def _holder(data: dict[str, Any], path: list[str], *, creating: bool) -> Any:
    """The table or list that holds the last part of `path`."""
    holder: Any = data
    for depth in range(1, len(path)):
        slot = _slot(holder, path[:depth])
        if isinstance(holder, dict) and slot not in holder:
            for other, table in data.items() if depth == 2 and not creating else ():
                if isinstance(table, dict) and isinstance(table.get(slot), dict):
                    raise InputError(f"{spell_key(*path)}: {slot} is listed under {other}.")
            # A misspelt strategy would otherwise be reported as a new one with no kind.
            if depth > 1 and not creating and (hint := suggestion(str(slot), holder)):
                raise InputError(
                    f"{spell_key(*path)}: there is no {spell_key(*path[:depth])}.{hint}"
                )
            holder[slot] = {}
        holder = holder[slot]
    return holder


def _slot(holder: Any, path: list[str]) -> str | int:
    """The last part of `path` as a key or a list position: 0 is first, as are P1 and O1."""
    if isinstance(holder, dict):
        return path[-1]
    key, parent = spell_key(*path), spell_key(*path[:-1])
    if not isinstance(holder, list):
        raise InputError(f"{key}: {parent} is a single value, with nothing inside it.")
    found = re.fullmatch(r"([PO]?)([0-9]{1,6})", path[-1].upper())
    if not found or not 0 <= (index := int(found[2]) - bool(found[1])) < len(holder):
        raise InputError(f"{key}: {parent} is a list, with positions 0 to {len(holder) - 1}.")
    return index
