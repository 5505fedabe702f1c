"""The part of help that explains a view and its words."""

from typing import Any

from rich.segment import Segment

from tui.draw.palette import ACCENT, BOLD
from tui.draw.text import Block, fit, line, paragraph
from tui.presentation import Presentation


def guide_to(presentation: Presentation[Any, Any, Any], view: str, width: int) -> Block:
    question, explanation, terms = presentation.guides[view]
    block = [*paragraph(question, width, BOLD), *paragraph(explanation, width), []]
    margin = 2 + max(map(len, terms), default=0)
    for term in terms:
        for number, row in enumerate(paragraph(presentation.glossary[term], width - margin)):
            block.append(line(fit(Segment("" if number else term, ACCENT), margin), row))
    return block
