"""Loading a scenario of any study. The only code that this runs is the plugins that it is given."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.config.messages import spell
from engine.config.overrides import apply_settings
from engine.config.plugins import Code, Entrant, PluginTable, Role, Unsuited, admit, with_stand_ins
from engine.config.reading import checked, read_data
from engine.config.schema import FORMAT, BaseScenario
from engine.errors import InputError, suggestion
from engine.experiment.definition import Definition
from engine.experiment.tour import slides_of
from engine.studies import STUDIES, new_revisions


def load(
    source: str | Path, settings: Sequence[str] = (), plugins: Sequence[Path | Code] = ()
) -> BaseScenario:
    """A bundled scenario or a file, with `KEY=VALUE` settings applied.

    `plugins` are files, functions or classes; those that the scenario does not use join its race.
    """
    data = read_data(source)
    if not settings and not plugins:
        return validate(data, str(source))
    roles = _definition(data, str(source)).plugin_roles if plugins else ()
    entrants, unchanged = admit(plugins, roles), None
    with suppress(InputError):  # the settings may mend the file; if not, it is raised below
        unchanged = validate(data, str(source))
        data = unchanged.as_written()
    for entrant in entrants:
        _enter(entrant, data, unchanged, str(source))
    scenario = with_settings(data, settings, str(source))
    data = scenario.as_written()
    if entrants and not any(_uses(entrant, data) for entrant in entrants):
        for entrant in entrants:  # a setting has replaced the whole list that they had joined
            _enter(entrant, data, scenario, str(source))
        scenario = validate(data, str(source))
    for role in roles:
        for table in getattr(scenario, role.roster).values():
            if isinstance(table, PluginTable):
                role.rehearse(table, scenario)  # so that a fault is named before any run
    return scenario


def with_settings(data: dict[str, Any], settings: Sequence[str], source: str) -> BaseScenario:
    """`KEY=` takes away a part that a market can be without, such as its stock or season."""
    schema = _definition(data, source).scenario
    optional = (key for key, field in schema.model_fields.items() if field.default is None)
    removals = {f"{key}=" for key in optional} & set(settings)
    data = {key: value for key, value in data.items() if f"{key}=" not in removals}
    values = [setting for setting in settings if setting not in removals]
    return validate(apply_settings(data, values, schema.KIND_KEYS), f"{source} (with its settings)")


def _enter(
    entrant: Entrant, data: dict[str, Any], scenario: BaseScenario | None, source: str
) -> None:
    rosters = [data.get(role.roster, {}) for role in entrant.roles]
    if not all(isinstance(roster, dict) for roster in rosters):
        return  # validation names the fault
    name, key = entrant.name, "function" if "function" in entrant.table else "kind"
    uses = _uses(entrant, data)
    for table in uses:
        table[key] = entrant.table[key]
    if not uses:
        role = role_of(entrant, scenario)
        article = "an" if role.noun[0] in "aeiou" else "a"
        if data.setdefault(role.roster, {}).setdefault(name, entrant.table) is not entrant.table:
            raise InputError(
                f"{source} already has {article} {role.noun} called {name}. Rename the plugin's."
            )


def _uses(entrant: Entrant, data: dict[str, Any]) -> list[dict[str, Any]]:
    """The tables that name it."""
    key = "function" if "function" in entrant.table else "kind"
    tables = (table for role in entrant.roles for table in data.get(role.roster, {}).values())
    names = (entrant.name, entrant.table[key])
    return [table for table in tables if isinstance(table, dict) and table.get(key) in names]


def role_of(entrant: Entrant, scenario: BaseScenario | None) -> Role:
    """The first that suits it."""
    for role in entrant.roles[:-1]:
        try:
            if scenario:
                role.rehearse(checked(role.table, entrant.table, entrant.name), scenario)
        except Unsuited:
            continue
        except InputError:  # the settings may mend it; if not, it is raised later
            pass
        return role
    return entrant.roles[-1]


def validate(data: dict[str, Any], source: str) -> BaseScenario:
    scenario: BaseScenario = checked(_definition(data, source).scenario, data, source)
    try:
        slides_of(new_revisions(scenario))
    except InputError as error:
        raise InputError(*(f"{source}: {line}" for line in str(error).splitlines())) from None
    return scenario


def recorded(data: dict[str, Any], source: str) -> BaseScenario:
    """A recording's scenario, which opens without the code that was run."""
    return validate(with_stand_ins(data, _definition(data, source).plugin_roles), source)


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
    return STUDIES[study]()
