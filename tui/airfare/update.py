"""One step's update in a sentence, and term by term in the colours of the states that it uses."""

import re
from collections.abc import Sequence

import numpy as np
from rich.segment import Segment

from engine.airfare.explanation import Change, Credit, Explanation, State, Term, Wording
from engine.arrays import Floats
from tui.airfare.words import AirfareScene, Words
from tui.draw.marks import chip
from tui.draw.palette import ORANGE, PINK, PLAIN, TEAL, YELLOW, style
from tui.draw.scales import Scale, swatch
from tui.draw.text import Block, Line, Part, faint, fit, line, widest, width_of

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


def equations(
    words: Words, changes: Sequence[Change], segment: int, width: int, heads: Sequence[str] = ()
) -> Block:
    """A row of labels, then one row for each change. Only the last has chips."""
    rows = [_cells(change, segment, change is changes[-1]) for change in changes]
    labels = [
        words.say(part.label) if isinstance(part, Term) else "" for part in _parts(changes[-1])
    ]
    rows = [row for row in rows if len(row) == len(labels)]
    block: Block = []
    for gap, longest in ((" ", 99), ("", 99), ("", 9), ("", 4)):  # ever tighter, until it fits
        short = [label if len(label) <= longest else label.split()[0] for label in labels]
        table: list[Sequence[Part]] = [[faint(label) for label in short], *rows]
        sizes = [max(map(width_of, column)) for column in zip(*table, strict=True)]
        block = [
            line(*(line(fit(cell, size, "^"), gap) for cell, size in zip(row, sizes, strict=True)))
            for row in table
        ]
        if widest(block) <= width:
            break
    margin = max(map(len, heads), default=0) + 2
    if heads and widest(block) + margin <= width:
        named = ["", *heads[-len(rows) :]]
        return [line(fit(faint(head), margin), row) for head, row in zip(named, block, strict=True)]
    return block


def _parts(change: Change) -> Sequence[Term | str]:
    """Without the name of what is updated, which the map shows."""
    return change.equation[isinstance(change.equation[0], str) :]


def _cells(change: Change, segment: int, latest: bool) -> list[Part]:
    guesses = bool(guessed_states(change, segment))
    colours = {"estimate": LEARNS, "result": LEARNS, "reward": EARNED}
    colours["future"] = GUESS if guesses else EARNED
    cells: list[Part] = []
    for part in _parts(change):
        if isinstance(part, str):
            cells.append(part.strip())
        elif latest and (part.role == "result" or (part.role == "future" and guesses)):
            cells.append(chip(part.text, colours[part.role]))
        else:
            cells.append(Segment(part.text, style(colours.get(part.role), bold=latest)))
    return cells
