"""All that the shared screens and commands need to know of each study."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from engine.config.schema import BaseScenario
from tui.draw.text import Block


class Kit(NamedTuple):
    views: Mapping[str, Callable[[Any, int, int], Block]]  # from a scene, a width and a height
    sections: Callable[[Any, int, int, str], Block]  # from a summary, a size and a focus
    conclusion: Callable[[Any], list[str]]
    speed: float  # steps a second, to begin with
    options: Callable[[Any], list[float]]  # what a person may pick from, in a scenario
    arrival: str  # the column that says who or what comes next, whatever is picked


def kit_for(scenario: BaseScenario) -> Kit:
    """Each study's views are imported only when needed, for a quicker first screen."""
    if scenario.study == "bandit":
        from tui.bandit import results, views

        return Kit(
            views.VIEWS, results.sections, results.conclusion, 5, lambda s: s.prices, "segment"
        )
    from tui.airfare.conclusion import conclusion
    from tui.airfare.results import sections
    from tui.airfare.views import VIEWS

    return Kit(VIEWS, sections, conclusion, 1, lambda s: s.adjustments, "booked")
