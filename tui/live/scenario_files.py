"""What a person has made in the live view, as the text of a scenario file."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from engine.config.overrides import read_toml
from engine.config.reading import read_text
from engine.config.schema import BaseScenario
from engine.errors import InputError
from engine.experiment.run import Mark
from engine.experiment.tour import stops_of
from engine.scenario import validate
from tui.source import Source


def changed_scenario(source: Source, origin: BaseScenario, changed: BaseScenario) -> str:
    """Without a tour, which would speak of another run."""
    old, new = origin.as_data(), changed.as_data()
    new["tour"] = []
    new.pop("tour_run", None)
    data = {key: value for key, value in origin.as_written().items() if key in new}
    data |= {key: value for key, value in new.items() if value != old.get(key)}
    data.pop("tour", None)
    with suppress(InputError):
        if validate(data, "The scenario").as_data() == new:
            return _text(source, data)
    # A default would follow the change, so everything is written out.
    return _text(source, {key: value for key, value in new.items() if value not in ([], {})})


def tour(source: Source, origin: BaseScenario, marks: Sequence[Mark], run_number: int) -> str:
    if not marks:
        raise InputError("A tour needs a mark with a caption. M makes one.")
    data = {key: value for key, value in origin.as_written().items() if key != "tour_run"}
    data |= {"tour_run": run_number} if run_number else {}
    data["tour"] = stops_of(marks, origin.VIEWS[0])
    validate(data, "The tour")
    return _text(source, data)


def _text(source: Source, data: dict[str, Any]) -> str:
    """With the comments of the file that it came from, if that has any."""
    import tomlkit

    from engine.config.editing import rewritten

    stops = tomlkit.dumps({"tour": data["tour"]}) if "tour" in data else ""
    data = {key: value for key, value in data.items() if key != "tour"}
    with suppress(InputError, ValueError):
        read_toml(original := read_text(source.given))
        return f"{rewritten(original, data).rstrip()}\n\n{stops}"
    return f"{rewritten('', data)}\n{stops}"
