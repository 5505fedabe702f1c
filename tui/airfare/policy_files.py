"""Writing a policy into a scenario file."""

import os
from contextlib import suppress
from pathlib import Path

from engine.airfare.scenario import AirfareScenario
from engine.airfare.schema import Policy
from engine.config.overrides import read_toml
from engine.config.reading import read_text
from engine.config.schema import BaseScenario
from engine.errors import InputError
from engine.scenario import load
from tui.live import rescue
from tui.screens.saving import Saveable, Writing, writing
from tui.source import Source


def learned_name(learner: str) -> str:
    return f"{learner[:30]}-learned"


def policy_saveable(
    source: Source, scenario: AirfareScenario, name: str, policy: Policy, *, edited: str = ""
) -> Saveable:
    """`edited` names the scenario's policy that this is a new version of, if it is one."""

    def scenario_in(path: Path) -> BaseScenario:
        try:
            return load(path) if path.is_file() else scenario
        except InputError as error:
            raise InputError(f"{path} was left alone.", *str(error).splitlines()) from error

    def question(path: Path) -> str:
        exists = os.path.lexists(path)
        if name in scenario_in(path).contenders and (exists or name != edited):
            holder = path if exists else "The scenario"
            return f"{holder} already has a policy called {name}. Replace that policy?"
        return f"{path} already exists. Add the policy to it?" * exists

    def write(path: Path) -> Writing:
        from engine.config.editing import with_entry

        text = read_text(path) if path.is_file() else ""
        if not text:
            with suppress(InputError, ValueError):  # a recording has no text to keep
                read_toml(original := read_text(source.given))
                text = original
        entry = policy.model_dump(exclude_none=True)
        return writing(path, [with_entry(text, scenario_in(path), "policies", name, entry)])

    file = source.file
    own = file and file.suffix == ".toml" and not rescue.holds(file)
    hint = f"Added to a scenario file as {name}. The file keeps its comments."
    suggested = str(file) if own else f"my-{source.name}.toml"
    return Saveable("Learned policy", suggested, write, hint, question=question)
