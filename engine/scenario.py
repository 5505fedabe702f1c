"""Loading a scenario of any study. This never runs code."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.config.messages import spell
from engine.config.overrides import apply_settings
from engine.config.reading import checked, read_data
from engine.config.schema import FORMAT, BaseScenario
from engine.errors import InputError, suggestion
from engine.studies import STUDIES


def load(
    source: str | Path,
    settings: Sequence[str] = (),
    plugins: Mapping[str, dict[str, Any]] | None = None,
) -> BaseScenario:
    """A bundled scenario or a file, with `KEY=VALUE` settings applied.

    `plugins` are strategy tables by name; those that the scenario does not use join its race.
    """
    data = read_data(source)
    if not settings and not plugins:
        return validate(data, str(source))
    with suppress(InputError):  # the settings may mend the file; if not, it is raised below
        data = validate(data, str(source)).as_written()
    if plugins:
        data = _with_plugins(data, plugins, str(source))
    kind_keys = [key for study in STUDIES.values() for key in study.scenario.KIND_KEYS]
    return validate(apply_settings(data, settings, kind_keys), f"{source} (with its settings)")


def _with_plugins(
    data: dict[str, Any], plugins: Mapping[str, dict[str, Any]], source: str
) -> dict[str, Any]:
    if data.get("study") == "airfare":
        raise InputError(f"A plugin is a bandit strategy, and {source} is an airfare scenario.")
    listed = data.get("strategies")
    if not isinstance(listed, dict):
        return data  # validation names the fault
    used = [table.get("function") for table in listed.values() if isinstance(table, dict)]
    joining = {name: table for name, table in plugins.items() if name not in used}
    for name in joining.keys() & listed.keys():
        raise InputError(f"{source} already has a strategy called {name}. Rename the plugin's.")
    for table in listed.values():
        if isinstance(table, dict) and (name := str(table.get("function"))) in plugins:
            table["function"] = plugins[name]["function"]
    return data | {"strategies": listed | joining}


def validate(data: dict[str, Any], source: str) -> BaseScenario:
    version, study = data.get("format", FORMAT), data.get("study")
    if type(version) is int and version > FORMAT:
        raise InputError(
            f"{source}: format = {version} needs a newer pricelab; this one reads format {FORMAT}."
        )
    if study is None:
        raise InputError(f'{source}: study is missing. Write study = "airfare" or "bandit".')
    if not isinstance(study, str) or study not in STUDIES:
        hint = suggestion(str(study), STUDIES)
        raise InputError(f"{source}: study = {spell(study)[:70]} must be airfare or bandit.{hint}")
    scenario: BaseScenario = checked(STUDIES[study].scenario, data, source)
    return scenario
