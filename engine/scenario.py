"""Loading a scenario of any study. The only code that this runs is the plugins that it is given."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.config.messages import spell
from engine.config.overrides import apply_settings
from engine.config.plugins import Code, Entrant, PluginTable, admit
from engine.config.reading import checked, read_data
from engine.config.schema import FORMAT, BaseScenario
from engine.errors import InputError, suggestion
from engine.experiment.definition import Definition
from engine.studies import STUDIES


def load(
    source: str | Path, settings: Sequence[str] = (), plugins: Sequence[Path | Code] = ()
) -> BaseScenario:
    """A bundled scenario or a file, with `KEY=VALUE` settings applied.

    `plugins` are files, functions or classes; those that the scenario does not use join its race.
    """
    data = read_data(source)
    if not settings and not plugins:
        return validate(data, str(source))
    with suppress(InputError):  # the settings may mend the file; if not, it is raised below
        data = validate(data, str(source)).as_written()
    roles = _definition(data, str(source)).plugin_roles if plugins else ()
    for entrant in admit(plugins, roles):
        _enter(entrant, data.setdefault(entrant.role.roster, {}), str(source))
    kind_keys = [key for study in STUDIES.values() for key in study.scenario.KIND_KEYS]
    scenario = validate(apply_settings(data, settings, kind_keys), f"{source} (with its settings)")
    for table in (table for role in roles for table in getattr(scenario, role.roster).values()):
        if isinstance(table, PluginTable):
            table.code()  # so that a missing plugin or a wrong setting is named before any run
    return scenario


def _enter(entrant: Entrant, roster: object, source: str) -> None:
    if not isinstance(roster, dict):
        return  # validation names the fault
    name, noun = entrant.name, entrant.role.noun
    uses = [t for t in roster.values() if isinstance(t, dict) and t.get("function") == name]
    for table in uses:
        table["function"] = entrant.table["function"]
    if not uses and roster.setdefault(name, entrant.table) is not entrant.table:
        raise InputError(f"{source} already has a {noun} called {name}. Rename the plugin's.")


def validate(data: dict[str, Any], source: str) -> BaseScenario:
    scenario: BaseScenario = checked(_definition(data, source).scenario, data, source)
    return scenario


def _definition(data: dict[str, Any], source: str) -> Definition[Any, Any, Any]:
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
    return STUDIES[study]
