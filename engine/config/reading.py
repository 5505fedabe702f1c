"""From a scenario's file to its keys, and from keys to a checked table. Neither runs code."""

import json
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from engine.config.messages import explain
from engine.config.overrides import read_toml, require_shallow
from engine.config.schema import Table
from engine.errors import InputError, suggestion
from scenarios import BUNDLED

MAX_FILE_BYTES = 2_000_000

T = TypeVar("T", bound=Table)


def checked(table: type[T], data: dict[str, Any], source: str) -> T:
    try:
        return table.model_validate(data)
    except ValidationError as error:
        raise explain(error, data, source) from None


def read_data(source: str | Path) -> dict[str, Any]:
    text = read_text(source)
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
