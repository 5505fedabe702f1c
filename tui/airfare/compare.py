"""Is the challenger better? The verdict, and the state-by-state test beside it."""

import math

import numpy as np

from engine.airfare.exact.improvement import Advantages
from engine.airfare.solution import Solution
from engine.airfare.study.results import pairings
from engine.arrays import Floats
from engine.experiment.statistics import Interval
from engine.formatting import count, percent
from tui.airfare.layers import Layer, signed_layer
from tui.airfare.map_labels import even_rows
from tui.airfare.state_map import StateMap
from tui.airfare.words import AirfareScene, Words
from tui.draw.headings import first_to_fit, key_row
from tui.draw.histogram import histogram
from tui.draw.palette import BOLD, FAINT
from tui.draw.text import (
    NARROW,
    Block,
    Line,
    Panel,
    Part,
    bold,
    faint,
    indented,
    line,
    panels,
    paragraph,
    table,
)

ROLES = ("the test  ", "swapped   ", "itself    ")
TEST = (
    "In each state, the test takes the challenger's fare once and then follows the baseline. If "
    "states disagree it proves nothing, so the verdict rests on expected revenue."
)


def verdict(solution: Solution, baseline: str, challenger: str) -> str:
    words = Words(solution.scenario)
    revenues = {name: solution.policies[name].revenue for name in (baseline, challenger)}
    winner, each = solution.better(baseline, challenger), words.say("a flight")
    if winner is None:
        same = words.money(revenues[baseline])
        return f"{baseline} and {challenger} tie: each earns exactly {same} {each}."
    loser = baseline if winner == challenger else challenger
    gap = revenues[winner] - revenues[loser]
    share = f" ({percent(gap / abs(revenues[loser]), 1)})" if revenues[loser] else ""
    return (
        f"{winner} earns {words.gap(gap)}{share} more {each} than {loser}: exactly "
        f"{words.money(revenues[winner])} against {words.money(revenues[loser])}."
    )


def simulated(words: Words, challenger: str, gain: Interval, flights: int) -> str:
    if math.isnan(gain.low):
        return words.say("Too few flights have departed to estimate the difference.")
    mean, low, high = (words.gap(figure, signed=True) for figure in gain)
    paired, each = words.say(count(flights, "paired flight")), words.say("a flight")
    return f"On {paired}, {challenger} made {mean} {each} (95% interval {low} to {high})."


def tally(test: Advantages) -> str:
    return f"ahead in {test.ahead} of {test.states}, behind in {test.behind}"


def advantage_layer(solution: Solution, test: Advantages, exact: Advantages) -> Layer:
    """On the scale of the exact test, whose usual size of advantage is plain to see."""
    sizes = np.abs(exact.grid[np.isfinite(exact.grid) & (exact.grid != 0)])
    limit = float(np.median(sizes)) if len(sizes) else solution.scenario.base_fare
    return signed_layer(Words(solution.scenario), test.grid, limit)


def advantage_panel(solution: Solution, layer: Layer, title: Part) -> Panel:
    def draw(width: int, height: int) -> Block:
        picture = layer.draw(StateMap(solution.scenario, solution.bands, width, height))
        picture.make_clickable(solution.bands)
        return picture.block()

    return Panel(title, draw)


def advantage_key(words: Words, layer: Layer, challenger: str, width: int) -> Line:
    legend, what = layer.legend(width), f"gain from {challenger}'s " + words.say("fare, once  ")
    key = first_to_fit(width - 2, line(faint(what), legend), line(faint("gain "), legend))
    return line(" ", key_row([faint(words.say("↑ seats booked"))], key, width - 2))


def compare(scene: AirfareScene, width: int, height: int) -> Block:
    if scene.hidden:
        return [line(" The truth is hidden: t reveals it.")]
    if len(scene.run.scenario.policies) < 2:
        advice = "There is one policy. P makes another to compare it with."
        return indented(paragraph(advice, width - 2))
    return scene.slowly(_comparison)(width, height)


def _comparison(scene: AirfareScene, width: int, height: int) -> Block:
    run, step, words = scene.run, scene.step, Words(scene.run.scenario)
    (baseline, *others), solution = run.scenario.policies, run.solution_at(step)
    challenger = scene.focus if scene.focus in others else others[0]

    def learned(base: str, other: str) -> Advantages:
        values = run.values(base, scene.evaluator, step)
        return solution.learned_test(base, other, scene.evaluator, values, run.number)

    pairs = pairings(baseline, challenger)
    tests = [(learned(*pair), solution.exact_test(*pair)) for pair in pairs]
    rows: list[list[Part]] = [
        [
            line(
                faint(role * (width >= 110)), scene.label(other), faint(" vs "), scene.label(base)
            ),
            *(_outcome(test, brief=width < 110) for test in both),
        ]
        for role, (base, other), both in zip(ROLES, pairs, tests, strict=True)
    ]
    sources = [f"by {scene.evaluator}'s values", "by true values"]
    header = ["" if width >= 110 else "the test, and its controls", *sources]
    foot = table(header, rows, left=3, gap=3, width=width - 1)
    if width < NARROW:  # the test alone, without its controls
        foot = [line(*rows[0][:1]), line(rows[0][1])]
    gains = run.flight_revenues(challenger, step) - run.flight_revenues(baseline, step)
    flown = simulated(words, challenger, Interval.of(gains), len(gains))
    said = paragraph(verdict(solution, baseline, challenger), width - 2, BOLD)
    said += paragraph(flown, width - 2) * (height >= 18)
    roomy = height >= 28
    foot = [[], *foot, []] if roomy else foot
    if height >= 38:
        foot = [*paragraph(words.say(TEST), width - 2, FAINT), *foot]
    lower = (height - len(foot) - len(said)) // 3 * roomy
    layers = [advantage_layer(solution, test, tests[0][1]) for test in tests[0]]
    named = len(f"Advantage of {challenger} {max(sources, key=len)}") <= width // 2 - 2
    whose = bold("Advantage" + f" of {challenger}" * named)
    maps = [
        advantage_panel(solution, layer, line(whose, faint(f" {source}")))
        for layer, source in zip(layers, sources, strict=True)
    ]
    maps = maps[: 1 + (width >= NARROW)]
    room = max(4, height - len(foot) - len(said) - lower - 1)
    block = panels(width, even_rows(run.bands, room), *maps)
    block.append(advantage_key(words, layers[0], challenger, width))
    spare = room + 1 - len(block)
    if roomy:
        lower += spare
    else:
        foot = [*[[]] * (spare > 0), *foot, *[[]] * (spare > 1)]
    block += indented(foot) + panels(width, lower, _gain_panel(words, challenger, gains, width))
    return block + indented(said)


def _gain_panel(words: Words, challenger: str, gains: Floats, width: int) -> Panel:
    won, lost = int((gains > 0).sum()), int((gains < 0).sum())
    notes = f" over the baseline: {challenger} won {won:,} and lost {lost:,}", ""
    titles = (line(words.heading("Flights by revenue gained"), faint(note)) for note in notes)
    return Panel(first_to_fit(width - 2, *titles), lambda w, h: histogram(gains, w, h))


def _outcome(test: Advantages, *, brief: bool) -> str:
    if not test.states:
        return "no values yet"
    return f"{test.outcome}: " + (f"{test.ahead} of {test.states} ahead" if brief else tally(test))
