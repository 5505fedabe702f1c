"""What a view shows and what its words mean: for help, and while a study has no results yet."""

from functools import partial
from typing import Any

from rich.segment import Segment

from engine.config.schema import BaseScenario
from tui.draw.palette import ACCENT, BOLD
from tui.draw.text import Block, fit, line, paragraph
from tui.presentation import Presentation


def guide_to(
    presentation: Presentation[Any, Any, Any], scenario: BaseScenario, view: str, width: int
) -> Block:
    say = partial(presentation.say, scenario)
    question, explanation, terms = presentation.guides[view]
    block = [*paragraph(say(question), width, BOLD), *paragraph(say(explanation), width), []]
    margin = 2 + max(map(len, terms), default=0)
    for term in terms:
        for number, row in enumerate(paragraph(say(presentation.glossary[term]), width - margin)):
            block.append(line(fit(Segment("" if number else term, ACCENT), margin), row))
    return block
