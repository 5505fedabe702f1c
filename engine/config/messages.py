"""Turn pydantic's findings into sentences that name the key, its value and what is allowed."""

import json
import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from engine.config.schema import KeyPath, NotAllowed, missing
from engine.errors import InputError, suggestion

MOST_SHOWN = 8
_ABSENT = object()
_TYPE_RULES = {
    "bool_type": "must be true or false.",
    "list_type": "must be a list in [square brackets].",
    "dict_type": "must be a table of keys.",
    "model_type": "must be a table of keys.",
    "model_attributes_type": "must be a table of keys.",
}


def explain(error: ValidationError, data: dict[str, Any], source: str) -> InputError:
    lines = [f"{source}: {_sentence(detail, data)}" for detail in error.errors()[:MOST_SHOWN]]
    if error.error_count() > MOST_SHOWN:
        lines.append(f"... and {error.error_count() - MOST_SHOWN:,} more.")
    return InputError(*lines)


def spell(value: Any) -> str:
    """A value as TOML would write it."""
    if isinstance(value, dict):
        pairs = (f"{spell_key(key)} = {spell(item)}" for key, item in value.items())
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(spell(item) for item in value) + "]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    return str(value).removesuffix(".0")


def spell_key(*path: str | int) -> str:
    return ".".join(
        str(part) if re.fullmatch(r"[A-Za-z0-9_-]+", str(part)) else spell(part) for part in path
    )


def _sentence(detail: ErrorDetails, data: dict[str, Any]) -> str:
    kind, context = detail["type"], detail.get("ctx", {})
    path = _without_tags(detail["loc"], data)
    cause = context.get("error")
    if isinstance(cause, NotAllowed):
        path, rule = (*path, *cause.path), str(cause)
    elif kind == "missing":
        rule = "is missing."
    elif kind == "union_tag_not_found":
        tag = context["discriminator"].strip("'")
        path, rule = (*path, tag), missing(tag, detail["input"])
    elif kind == "union_tag_invalid":
        path = (*path, context["discriminator"].strip("'"))
        rule = _one_of(context["tag"], context["expected_tags"])
    elif kind == "literal_error":
        rule = _one_of(detail["input"], context["expected"])
    else:
        rule = _TYPE_RULES.get(kind, f"is not allowed: {detail['msg']}.")
    value = _look_up(path, data)
    shown = "" if value is _ABSENT else f" = {_shorten(spell(value))}"
    return f"{_shorten(spell_key(*path))}{shown} {rule}"


def _one_of(value: Any, quoted_options: str) -> str:
    options = re.findall(r"'([^']*)'", quoted_options) or [quoted_options]
    if len(options) == 1:
        return f"must be {options[0]}."
    return f"must be one of {', '.join(options)}.{suggestion(str(value), options)}"


def _shorten(words: str) -> str:
    return words if len(words) <= 70 else words[:67] + "..."


def _without_tags(location: KeyPath, data: Any) -> KeyPath:
    """Pydantic puts the chosen kind of a table in the path, though it is no key of the file."""
    path: KeyPath = ()
    for part in location:
        table = _look_up(path, data)
        is_tag = isinstance(table, dict) and part not in table and part in table.values()
        if not is_tag:
            path = (*path, part)
    return path


def _look_up(path: KeyPath, data: Any) -> Any:
    try:
        for part in path:
            data = data[part]
    except (LookupError, TypeError):
        return _ABSENT
    return data
