"""Which fare is charged in each state, beside the best one."""

import numpy as np

from engine.airfare.learning.explanation import State
from engine.airfare.market.bands import Bands
from engine.airfare.solution import Solution
from engine.arrays import Floats
from engine.config.schema import YOU
from engine.formatting import count, percent
from tui.airfare.layers import best_fares_layer, fare_layer
from tui.airfare.state_map import StateMap
from tui.airfare.words import AirfareScene, Words, fare_name
from tui.draw import palette
from tui.draw.headings import first_to_fit, key_row
from tui.draw.scales import swatch
from tui.draw.text import (
    NARROW,
    Block,
    Line,
    Panel,
    bold,
    faint,
    indented,
    line,
    paired_width,
    panels,
    sized,
    width_of,
    wrapped,
)


def fares_of(scene: AirfareScene, name: str) -> tuple[Bands, Floats]:
    """A policy's adjustments by [segment, band], NaN where a learner has never been."""
    run, listed = scene.run, np.array(scene.run.scenario.adjustments)
    if name in run.scenario.learners:
        policy = run.policy(name, scene.step)
        return policy.bands, np.where(policy.known, listed[policy.actions], np.nan)
    plan = run.solution_at(scene.step).policies[name].plan
    return plan.bands, plan.chances @ listed


def exact_revenue(scene: AirfareScene, name: str) -> float:
    run, step = scene.run, scene.step
    if name in run.scenario.learners:
        return scene.keep(("revenue", name), lambda: run.policy_revenue(name, step))
    return np.nan if name == YOU else run.solution_at(step).policies[name].revenue


def fare_maps(
    solution: Solution,
    bands: Bands,
    adjustments: Floats,
    title: Line,
    width: int,
    height: int,
    marked: State | None = None,
    *,
    with_optimum: bool = True,
    editing: bool = False,
) -> Block:
    """A policy beside the optimum, over their legend."""
    scenario, words = solution.scenario, Words(solution.scenario)
    layer = fare_layer(scenario.adjustments, adjustments)

    def own(w: int, h: int) -> Block:
        chart = layer.draw(StateMap(scenario, bands, w, h))
        chart.make_clickable(*((bands, "select") if editing else (solution.bands, "inspect")))
        if marked:
            names = [lines[0] for lines in layer.labels(marked)] or ["none"]
            chart.mark(marked, [f"▶ {names[0]}", *names], palette.WHITE)
        return chart.block()

    def best(w: int, h: int) -> Block:
        return best_fares_layer(solution).draw(StateMap(scenario, bands, w, h)).block()

    boxes = [Panel(title, own)]
    if with_optimum and width >= NARROW:
        earns = f"earn {words.money(solution.optimum.value)}"
        boxes.append(Panel(words.heading("The best fares", earns), best))
    notes = [line(faint(words.say("↑ seats booked")))]
    if np.isnan(adjustments).any():
        notes.append(line(swatch(palette.PANEL), faint(" never there")))
    legend = layer.legend(width - 2 - sum(width_of(note) + 2 for note in notes))
    return [*panels(width, height - 1, *boxes), line(" ", key_row(notes, legend, width - 2))]


def policy(scene: AirfareScene, width: int, height: int) -> Block:
    run, words = scene.run, Words(scene.run.scenario)
    name = run.scenario.contenders[0] if scene.focus == YOU else scene.focus
    solution, (bands, fares) = run.solution_at(scene.step), fares_of(scene, name)
    title, sentence, here = scene.label(name), line(), None
    if name in run.scenario.unscored:
        title = line(title, faint(" last charged"))
    elif not scene.hidden:
        revenue, optimum = exact_revenue(scene, name), solution.optimum.value
        titles = (line(title, faint(verb + words.money(revenue))) for verb in (" earns ", " "))
        title = first_to_fit(paired_width(width) - 2, *titles)
        share = percent(revenue / optimum if optimum else 1, 2)
        sentence = line(name, " earns ", bold(f"{share} of the best"), ". ")
    if scene.step:
        sale = run.sale(name, scene.step)
        here = (sale.segment, int(bands.of_seats[sale.booked]))
        where = f"With {words.days_to_go(sale.segment)} and {count(sale.booked, 'seat')} booked"
        sentence += line(words.say(f"{where}, it charged "), bold(fare_name(sale.adjustment)))
        if not scene.hidden and sale.booked < run.scenario.booking_limit:
            action = solution.optimum.actions[sale.segment, sale.booked]
            best = fare_name(run.scenario.adjustments[action])
            sentence += line(words.say("; the best fare there is "), bold(best))
        sentence += line(".")
    rows = -(-130 // width)
    maps = fare_maps(
        solution, bands, fares, title, width, height - rows, here, with_optimum=not scene.hidden
    )
    return maps + indented(sized(wrapped(sentence, width - 2, rows), width - 2, rows))
