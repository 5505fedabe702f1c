"""The settings to offer in a what-if or a sweep, those of the contender in focus first."""

from collections.abc import Iterator
from typing import Any

from engine.config.messages import spell, spell_key
from engine.config.schema import LONGEST_SETTING, BaseScenario, Table
from engine.config.settings import Setting, settings_of
from tui.screens.forms import Field

# Not offered: these cannot change in a run, or bring other keys with them.
FIXED_KEYS = {"kind", "limit", "curve", "model", "function", "exact", "per_segment", "window"}
FIXED_KEYS |= {"bands", "table"}
KeyPath = tuple[Any, ...]


def editable(scenario: BaseScenario, focus: str, evaluator: str) -> list[Field]:
    data = scenario.as_data()
    found = [
        (path, value)
        for key in scenario.EDITABLE
        for path, value in _leaves((key,), data.get(key, {}))
        if path[-1] not in FIXED_KEYS | getattr(_holder(scenario, path), "FIXED", set())
    ]

    def rank(path: KeyPath) -> tuple[bool, bool, bool]:
        owner = path[1] if len(path) > 2 else None
        evaluates = owner == evaluator and focus in data.get("policies", ())
        return owner != focus, not evaluates, path[-1] in ("discount", "batch")

    found.sort(key=lambda leaf: rank(leaf[0]))
    fields = [_field(scenario, path, spell(value)) for path, value in found]
    return [field for field in fields if len(field.value) < LONGEST_SETTING]


def _field(scenario: BaseScenario, path: KeyPath, value: str) -> Field:
    """In plain words, where its table describes it."""
    setting = _described(scenario, path)
    owner = path[1 if path[0] in scenario.ROSTERS else 0 : -1]
    title = setting.title if setting else str(path[-1]).replace("_", " ").capitalize()
    hint = setting.purpose if setting else ""
    if setting and setting.allowed:
        hint += f" It can be {setting.allowed}."
    label = " · ".join(filter(None, [" ".join(map(str, owner)), title]))
    return Field(label, value, hint, spell_key(*path))


def _holder(scenario: BaseScenario, path: KeyPath) -> Any:
    holder: Any = scenario
    for part in path[:-1]:
        holder = getattr(holder, part) if isinstance(holder, Table) else holder[part]
    return holder


def _described(scenario: BaseScenario, path: KeyPath) -> Setting | None:
    holder = _holder(scenario, path)
    settings = settings_of(type(holder)) if isinstance(holder, Table) else []
    return next((setting for setting in settings if setting.key == path[-1]), None)


def _leaves(path: KeyPath, value: Any) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves((*path, key), item)
    else:
        yield path, value


def suggested_sweep(scenario: BaseScenario, focus: str, evaluator: str) -> str:
    """Values around a setting that is worth tuning."""
    settings = {field.key: field.value for field in editable(scenario, focus, evaluator)}
    ranges = {"c": "0.1:1.5:0.1", "epsilon": "0.02,0.05,0.1,0.2,0.3,0.5", "power": "0.5:1:0.1"}
    ranges |= {"temperature": "0.05:0.3:0.05", "test_share": "0.05:0.4:0.05"}
    ranges |= {"lambda": "0,0.4,0.7,0.9,0.95,1"}
    tunable = [key for key in settings if key.rpartition(".")[2] in ranges]
    # Textbook UCB1's c is in money, so the usual range means nothing to it.
    tunable.sort(key=lambda key: settings.get(key.rpartition(".")[0] + ".normalize") == "false")
    return f"{tunable[0]}={ranges[tunable[0].rpartition('.')[2]]}" if tunable else "seed=1:5:1"
