"""The fares on offer in one state, one above another, as ↑ and ↓ move through them."""

import numpy as np
from rich.segment import Segment

from engine.airfare.learning.track import Reason
from engine.airfare.scenario import AirfareScenario
from engine.arrays import Floats
from engine.formatting import percent
from tui.airfare.update import LEARNS
from tui.airfare.words import AirfareScene, Words, fare_name
from tui.draw.headings import first_to_fit
from tui.draw.marks import bar, chip, range_bar
from tui.draw.palette import FAINT, PLAIN, Ink, style
from tui.draw.scales import Levels, swatch
from tui.draw.text import Block, Line, Panel, faint, fit, line, width_of, window


def _rungs(scenario: AirfareScenario, chosen: int, height: int) -> dict[int, Line]:
    """By action from the top, each with its colour on the map of fares."""
    listed = scenario.adjustments
    order = np.argsort(listed)[::-1].tolist()
    colours = Levels.about_zero(listed).colour(np.array(listed)).tolist()
    size = max(len(fare_name(each)) for each in listed)
    rungs = {}
    for place in window(len(order), order.index(chosen), height):
        action = order[place]
        name = fare_name(listed[action]).rjust(size)
        label = chip(f"▶{name}", LEARNS) if action == chosen else line(f"  {name} ")
        rungs[action] = line(swatch(colours[action], 1), label)
    return rungs


def _spaced(rows: Block, height: int) -> Block:
    return [each for row in rows for each in (row, [])] if height >= 2 * len(rows) else rows


def pick_panel(scene: AirfareScene, width: int) -> Panel:
    scenario, words, pick = scene.run.scenario, Words(scene.run.scenario), scene.pick or 0

    def draw(_: int, height: int) -> Block:
        rows = []
        for action, rung in _rungs(scenario, pick, height).items():
            fare = words.fare(scenario.fare(scenario.adjustments[action]))
            rows.append(line(rung, Segment(f" {fare}", PLAIN if action == pick else FAINT)))
        return _spaced(rows, height)

    return Panel(words.heading("Your fare", "↑ ↓ Enter"), draw, width)


def choice_panel(scene: AirfareScene, width: int) -> Panel:
    """A learner's value of each fare as it chose, beside its value with the best play after."""
    run, name, words = scene.run, scene.focus, Words(scene.run.scenario)
    title = words.heading("Each fare's value here")
    if not scene.step:
        return Panel(title, [], width)
    sale, choice = run.sale(name, scene.step), run.choice(name, scene.step)
    if choice.chances is not None:
        return _chance_panel(scene, choice.chances, choice.action, width)
    exact: Floats = np.full(len(choice.values), np.nan)
    if not scene.hidden:
        exact = run.solution_at(scene.step).optimal_action_values(sale.segment)[:, sale.booked]
    known = np.concatenate([choice.values, exact])
    known = known[np.isfinite(known)]
    ends = (float(known.min()), float(known.max())) if len(known) else (0, 1)
    blank = "untried" if choice.reason == Reason.UNTRIED or np.isfinite(choice.values).any() else ""
    figures = [blank if np.isnan(value) else words.money(value) for value in choice.values]
    size = max(map(len, figures))

    def draw(w: int, h: int) -> Block:
        rows = []
        for action, rung in _rungs(run.scenario, choice.action, h - 1).items():
            value, played = float(choice.values[action]), action == choice.action
            ink = Ink(LEARNS if played else scene.ink(name).colour, "●")
            room = w - size - 2 - width_of(rung)
            scale = range_bar(ends, room, ink, (ends[0], value), value, float(exact[action]))
            figure = Segment(figures[action], ink.style if played else FAINT)
            rows.append(line(rung, " ", fit(figure, size, ">"), " ", scale))
        key = "● learned" + "  ┃ optimal" * (not scene.hidden)
        return [*_spaced(rows, h - 1), first_to_fit(w, faint(f"▶ played  {key}"), faint(key))]

    return Panel(title, draw, width)


def _chance_panel(scene: AirfareScene, chances: Floats, played: int, width: int) -> Panel:
    """For a learner that draws its fare, beside the best one at this exact seat count."""
    run, sale = scene.run, scene.run.sale(scene.focus, scene.step)
    best = None
    if not scene.hidden:
        best = run.solution_at(scene.step).discounted_optimum.actions[sale.segment, sale.booked]

    def draw(w: int, h: int) -> Block:
        rows = []
        for action, rung in _rungs(run.scenario, played, h - 1).items():
            ink = style(LEARNS if action == played else scene.ink(scene.focus).colour)
            figure = Segment(
                percent(chances[action], 1).rjust(6), ink if action == played else FAINT
            )
            start = line(rung, figure, " ", "★" if action == best else " ")
            rows.append(line(start, bar(chances[action] / chances.max(), w - width_of(start), ink)))
        return [*_spaced(rows, h - 1), line(faint("▶ drawn" + "  ★ the best" * (best is not None)))]

    return Panel(Words(run.scenario).heading("Each fare's chance here"), draw, width)
