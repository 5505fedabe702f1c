"""The settings to offer in a what-if or a sweep, those of the contender in focus first."""

from collections.abc import Iterator
from typing import Any

from engine.config.messages import spell, spell_key
from engine.config.schema import BaseScenario

# Not offered: these cannot change in a run, or bring other keys with them.
FIXED_KEYS = {"kind", "curve", "model", "function", "per_segment", "window", "seats_per_band"}
FIXED_KEYS |= {"learn_last_segment", "start", "bands", "table"}


def editable(scenario: BaseScenario, focus: str, evaluator: str) -> dict[str, str]:
    """Keys, and their values as they are written."""
    data = scenario.as_data()
    found = [
        (path, value)
        for key in scenario.EDITABLE
        for path, value in _leaves((key,), data.get(key, {}))
        if path[-1] not in FIXED_KEYS
    ]

    def rank(path: tuple[Any, ...]) -> tuple[bool, bool]:
        mine = len(path) > 2 and path[1] in (
            focus,
            evaluator if focus in data.get("policies", ()) else focus,
        )
        return not mine, path[-1] in ("discount", "batch")

    return {
        spell_key(*path): spell(value) for path, value in sorted(found, key=lambda f: rank(f[0]))
    }


def _leaves(path: tuple[Any, ...], value: Any) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves((*path, key), item)
    else:
        yield path, value


def suggested_sweep(scenario: BaseScenario, focus: str, evaluator: str) -> str:
    """Values around a setting that is worth tuning."""
    settings = editable(scenario, focus, evaluator)
    ranges = {"c": "0.1:1.5:0.1", "epsilon": "0.02,0.05,0.1,0.2,0.3,0.5", "power": "0.5:1:0.1"}
    ranges |= {"temperature": "0.05:0.3:0.05", "test_share": "0.05:0.4:0.05"}
    tunable = [key for key in settings if key.rpartition(".")[2] in ranges]
    # Textbook UCB1's c is in money, so the usual range means nothing to it.
    tunable.sort(key=lambda key: settings.get(key.rpartition(".")[0] + ".normalize") == "false")
    return f"{tunable[0]}={ranges[tunable[0].rpartition('.')[2]]}" if tunable else "seed=1:5:1"
