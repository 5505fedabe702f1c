"""The studies by name. This is the only shared module that reaches into them."""

from importlib import import_module
from typing import Any

from engine.config.schema import BaseScenario
from tui.presentation import Presentation

# Imported only when needed, for a quicker first screen.
PACKAGES = {"airfare": "tui.airfare", "bandit": "tui.bandit"}


def presentation_of(scenario: BaseScenario) -> Presentation[Any, Any, Any]:
    module = import_module(f"{PACKAGES[scenario.study]}.presentation")
    presentation: Presentation[Any, Any, Any] = module.PRESENTATION
    return presentation
