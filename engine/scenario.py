"""Finding, reading and checking scenarios. Reading one never runs code."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from engine.airfare.scenario import AirfareScenario
from engine.bandit.scenario import BanditScenario
from engine.errors import InputError, suggestion
from engine.problems import explain, spell
from engine.schema import FORMAT
from engine.settings import apply_settings, read_toml, require_shallow
from scenarios import BUNDLED

MAX_FILE_BYTES = 2_000_000

Scenario = AirfareScenario | BanditScenario
STUDIES: dict[str, type[Scenario]] = {"airfare": AirfareScenario, "bandit": BanditScenario}


def load(
    source: str | Path,
    settings: Sequence[str] = (),
    plugins: Mapping[str, dict[str, Any]] | None = None,
) -> Scenario:
    """A bundled scenario or a file, with `KEY=VALUE` settings applied.

    `plugins` are strategy tables by name; those that the scenario does not use join its race.
    """
    data = _parse(read_text(source), str(source))
    if not settings and not plugins:
        return validate(data, str(source))
    with suppress(InputError):  # the settings may mend the file; if not, it is raised below
        data = as_written(validate(data, str(source)))
    if plugins:
        data = _with_plugins(data, plugins, str(source))
    return validate(apply_settings(data, settings), f"{source} (with its settings)")


def _parse(text: str, source: str) -> dict[str, Any]:
    if not text.lstrip().startswith("{"):
        try:
            return read_toml(text)
        except ValueError as error:
            raise InputError(f"{source} is not valid TOML: {error}.") from error
    # Results saved as JSON carry the scenario that made them.
    with suppress(ValueError, KeyError, RecursionError):
        if isinstance(data := json.loads(text)["scenario"], dict):
            require_shallow(data)
            return data
    raise InputError(f"{source} is neither a TOML scenario nor JSON results that hold one.")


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


def read_text(source: str | Path) -> str:
    if source in BUNDLED:
        return resources.files("scenarios").joinpath(f"{source}.toml").read_text("utf-8")
    try:
        with Path(source).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise InputError(
            f"{source} is neither a file nor a bundled scenario.{suggestion(str(source), BUNDLED)}",
            f"Bundled: {', '.join(BUNDLED)}.",
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from error
    if content.startswith(b"PK\x03\x04"):
        raise InputError(f"{source} is not a scenario. If it is a recording, use pricelab replay.")
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{source} is too large for a scenario; the limit is 2 MB.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}: line {line} is not UTF-8. Save the file as UTF-8.") from error


def validate(data: dict[str, Any], source: str) -> Scenario:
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
    try:
        return STUDIES[study].model_validate(data)
    except ValidationError as error:
        raise explain(error, data, source) from None


def as_written(scenario: Scenario) -> dict[str, Any]:
    """Only the keys that were given, so that defaults which depend on them follow a change.

    Default strategies and evaluators are written out, for a setting to reach into them.
    """
    tables = scenario.model_dump(include={"strategies", "evaluators"}, exclude_none=True)
    return tables | scenario.model_dump(exclude_unset=True, exclude_none=True)


def as_data(scenario: Scenario) -> dict[str, Any]:
    """The scenario with every default written out, so that later defaults cannot change it."""
    return scenario.model_dump(exclude_none=True)
