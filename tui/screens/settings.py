"""The settings to offer in a what-if or a sweep, those of the contender in focus first."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from engine.config.messages import spell, spell_key
from engine.config.schema import LONGEST_SETTING, BaseScenario, KeyPath, Table
from engine.config.settings import Setting, settings_of
from tui.live.what_ifs import members, preset_key
from tui.presentation import Extra
from tui.screens.forms import Field


class Offered(NamedTuple):
    path: KeyPath
    setting: Setting
    value: Any


def editable(scenario: BaseScenario, focus: str, evaluator: str) -> list[Field]:
    """After those in focus come the market's, and then the other contenders'."""
    in_focus = _in_focus(scenario, focus, evaluator)

    def rank(each: Offered) -> tuple[int, bool]:
        if each.path[0] not in scenario.ROSTERS:
            return 1, each.path[0] in ("seed", "runs")
        return 0 if each.path[1] in in_focus else 2, each.value is None

    found = sorted(_offered((), scenario), key=rank)
    fields = [_field(scenario, each) for each in found]
    return [field for field in fields if len(field.value) < LONGEST_SETTING]


def presets(scenario: BaseScenario, focus: str, evaluator: str) -> list[Field]:
    """Enter on one of these applies it, even with its value as it is."""
    return [
        Field(
            f"{name} · {preset.title}",
            spell(preset.value) if preset.key else "",
            f"{preset.purpose} Enter makes it so.",
            preset_key(roster, name, preset),
            offer=True,
        )
        for roster, name, member in members(scenario, *_in_focus(scenario, focus, evaluator))
        for preset in member.presets()
    ]


def switches(scenario: BaseScenario, extras: Sequence[Extra]) -> list[Field]:
    """One choice adds each table that the market lacks, or takes away one that it has."""
    return [
        Field(f"Remove {key}", "", "Enter takes this out of the market.", key, offer=True)
        if getattr(scenario, key)
        else Field(f"Add {key}", spell(example), f"{purpose} Enter adds it.", key, offer=True)
        for key, purpose, example in extras
    ]


def _in_focus(scenario: BaseScenario, focus: str, evaluator: str) -> list[str]:
    """An evaluator watches only what does not learn for itself."""
    return [focus] if any(members(scenario, focus)) else [focus, evaluator]


def _offered(path: KeyPath, holder: Any) -> Iterator[Offered]:
    """Every described key within a table, set or not."""
    if isinstance(holder, Table):
        for key, value in (holder.model_extra or {}).items():
            own = Setting(key, key, "A parameter of your plugin.", "", (), None, required=False)
            yield Offered((*path, key), own, value)
        described = settings_of(type(holder))
        written = holder.model_dump() if described else {}
        for setting in described:
            yield Offered((*path, setting.key), setting, written.get(setting.key))
        within = type(holder).model_fields.keys() - {setting.key for setting in described}
        holder = {key: value for key, value in holder if key in within}
    has_tables = isinstance(holder, list) and any(isinstance(each, Table) for each in holder[:1])
    if isinstance(holder, dict) or has_tables:
        for part, item in holder.items() if isinstance(holder, dict) else enumerate(holder):
            if part != "tour" or path:
                yield from _offered((*path, part), item)


def _field(scenario: BaseScenario, offered: Offered) -> Field:
    path, setting, value = offered
    hint = setting.purpose + f" It can be {setting.allowed}." * bool(setting.allowed)
    owner = [
        str(part + 1) if isinstance(part, int) else part
        for part in path[path[0] in scenario.ROSTERS : -1]
    ]
    label = " · ".join(filter(None, [" ".join(owner).replace("_", " "), setting.title]))
    return Field(label, "" if value is None else spell(value), hint, spell_key(*path))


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
