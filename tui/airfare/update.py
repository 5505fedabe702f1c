"""One step's update in a sentence, in the colours of the states that it uses."""

import re
from collections.abc import Sequence

import numpy as np
from rich.segment import Segment

from engine.airfare.learning.explanation import Change, Credit, Explanation, State, Term, Wording
from engine.arrays import Floats
from tui.airfare.words import AirfareScene, Words
from tui.draw.palette import ORANGE, PINK, PLAIN, TEAL, YELLOW, style
from tui.draw.scales import Scale, swatch
from tui.draw.text import Line, faint, line, width_of

# The state that learns, a guess that it leans on, and money really earned.
LEARNS, GUESS, EARNED = YELLOW, PINK, TEAL
_STRESSED = {
    r"[Tt]his state|[Ii]ts first state": LEARNS,
    r"the next state": GUESS,
    r"\S+ better": EARNED,
    r"\S+ worse": ORANGE,
}


def explanation_of(scene: AirfareScene) -> Explanation:
    run, words = scene.run, Words(scene.run.scenario)
    now = (scene.step - 1) % run.stride
    called = {0: "its first state", now: "this state", now + 1: "the next state"}

    def state(which: State) -> str:
        return called.get(which[0], f"the state with {words.days_to_go(which[0])}")

    wording = Wording(words.money, state, fare=words.fare)
    return run.explain(scene.focus, scene.step, scene.evaluator, wording)


def stressed(sentence: str) -> Line:
    """With the words for each part of an update in that part's colour."""
    sentence = re.sub(r"(?<=\. )(this|its)\b", lambda word: word[0].title(), sentence)
    parts = []
    for piece in re.split(f"({'|'.join(_STRESSED)})", sentence):
        colour = next((c for words, c in _STRESSED.items() if re.fullmatch(words, piece)), None)
        parts.append(Segment(piece, PLAIN if colour is None else style(colour, bold=True)))
    return line(*parts)


def glow(traces: Floats) -> list[int]:
    """A colour for each eligibility trace. The root lets faint ones be told from none."""
    colours: list[int] = Scale.glow().colour(np.sqrt(traces)).tolist()
    return colours


def passed_back(words: Words, credits: Sequence[Credit], width: int) -> Line:
    """Each earlier state's trace and its move, from the latest back, in its colour on the map."""
    shown = line(faint("Passed back:" * bool(credits)))
    for credit, colour in zip(
        credits, glow(np.array([c.eligibility for c in credits])), strict=True
    ):
        move = words.money(credit.after - credit.before, signed=True)
        entry = line("  ", swatch(colour), faint(f" × {credit.eligibility:.2f} "), move)
        if width_of(shown) + width_of(entry) + 3 > width:
            return line(shown, faint("  …"))
        shown += entry
    return shown


def guessed_states(change: Change, segment: int) -> dict[State, float]:
    """The states that it leans on, with their values. Those up to `segment` give real money."""
    terms = (part for part in change.equation if isinstance(part, Term))
    return {
        state: term.value
        for term in terms
        if term.role == "future"
        for state in term.states
        if state[0] > segment
    }
