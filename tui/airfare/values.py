"""Where does each method settle? Its errors on the map, and one state's history."""

from collections.abc import Sequence

import numpy as np
from rich.segment import Segment

from engine.airfare.learning.explanation import Change, State
from engine.airfare.market.bands import Bands
from engine.airfare.run import AirfareRun
from engine.airfare.scenario import AirfareScenario
from engine.arrays import Array, Floats
from tui.airfare import layers
from tui.airfare.layers import evaluated, true_values
from tui.airfare.map_labels import even_rows
from tui.airfare.state_map import StateMap
from tui.airfare.words import AirfareScene, Words
from tui.draw import palette
from tui.draw.axes import Horizontal, growing_end
from tui.draw.chart import Level, Series, chart, samples
from tui.draw.headings import first_to_fit, heading, key_row
from tui.draw.marks import labelled
from tui.draw.palette import GHOST, Ink
from tui.draw.text import (
    NARROW,
    Block,
    Line,
    Panel,
    bold,
    faint,
    flowed,
    indented,
    line,
    panels,
    sized,
    wrapped,
)


def evaluator_ink(scenario: AirfareScenario, evaluator: str) -> Ink:
    """Evaluators take the colours after the contenders'."""
    return palette.ink(len(scenario.contenders) + scenario.evaluator_names.index(evaluator))


def flight_axis(scene: AirfareScene, width: int) -> tuple[Horizontal, Array]:
    """The axis, and the flights that have departed at which to sample a curve."""
    scenario, flights = scene.run.scenario, scene.step // scene.run.stride
    end = growing_end(flights, scenario.episodes, 4)
    axis = Horizontal(0, end, whole=True, title=scenario.names.say("flights"))
    return axis, samples(flights, end, width)


def settling_chart(
    scenario: AirfareScenario,
    width: int,
    height: int,
    axis: Horizontal,
    series: Sequence[Series],
    levels: Sequence[Level],
) -> Block:
    """The y axis leaves out the first tenth, and so closes in as the values settle."""
    late = [each.ys[each.xs >= min(axis.high / 10, each.xs.max(initial=0))] for each in series]
    # Within 1% of the truth is settled, and should look it.
    near = [level.y * share for level in levels for share in (0.99, 1.01)]
    values = np.concatenate([*late, near])
    values = values[np.isfinite(values)]
    ends = (values.min(), values.max()) if len(values) else (0, 1)
    return chart(
        width, height, axis, series, levels, y_range=ends, currency=scenario.names.currency
    )


def flight_value_panel(scene: AirfareScene) -> Panel:
    title = Words(scene.run.scenario).heading("Value of a whole flight")
    return Panel(title, scene.slowly(_flight_value_chart))


def _flight_value_chart(scene: AirfareScene, width: int, height: int) -> Block:
    run, name, words = scene.run, evaluated(scene), Words(scene.run.scenario)
    axis, flights = flight_axis(scene, width)

    def curve(source: AirfareRun, ink: Ink) -> Series:
        flown = flights[flights * run.stride <= source.length]
        values = source.tracks[name][f"{scene.evaluator}.flight_value"][flown * run.stride - 1]
        return Series(flown, values, ink)

    ink, levels = evaluator_ink(run.scenario, scene.evaluator), []
    series = [curve(run, ink)]
    now = words.money(run.flight_value(name, scene.evaluator, scene.step))
    key = [labelled(ink, f"{scene.evaluator} {now}", chosen=True)]
    if true_values(scene) is not None:
        exact = run.solution_at(scene.step).policies[name].flight_value
        levels.append(Level(exact, ""))
        key.append(line(f"┈ true {words.money(exact)}"))
    if scene.unchanged:
        series.append(curve(scene.unchanged, GHOST))
        key.append(labelled(GHOST, "unchanged"))
    above = flowed(key, width)  # too narrow for names at the lines' ends
    return above + settling_chart(run.scenario, width, height - len(above), axis, series, levels)


def settles_at(scene: AirfareScene, evaluator: str, state: State) -> float:
    """Where an evaluator's value is heading, if that is known and is not the true value."""
    truth, words = true_values(scene), Words(scene.run.scenario)
    if truth is None:
        return np.nan
    target = float(scene.run.solution_at(scene.step).target(evaluated(scene), evaluator)[state])
    return np.nan if words.money(target) == words.money(truth[state]) else target


def settling_note(scene: AirfareScene, changes: Sequence[Change], width: int) -> Line:
    truth, words = true_values(scene), Words(scene.run.scenario)
    if truth is None or not changes or scene.focus != evaluated(scene):
        return []
    state, name = changes[0].state, scene.evaluator
    true, target = words.money(truth[state]), settles_at(scene, name, state)
    ways = [f"This state's true value is {true}."]
    if not np.isnan(target):
        settles = f"{name} settles at {words.money(target)}. The true value is {true}."
        ways[:0] = f"In this state {settles} Press i to see why.", f"Here {settles}"
    elif scene.run.scenario.evaluators[name].TARGET:
        ways.insert(0, f"In this state {name} settles at the true value, {true}.")
    return first_to_fit(width, *map(faint, ways))


def common_states(scene: AirfareScene) -> list[int]:
    """The numbers of the states that are met often enough to have a history."""
    name = scene.run.scenario.contenders[0] if true_values(scene) is None else evaluated(scene)
    chances = scene.run.solution_at(0).policies[name].visit_chances
    return [int(n) for n in np.flatnonzero(chances >= min(layers.RARE, chances.max()))]


def history_chart(scene: AirfareScene, state: State, width: int, height: int) -> Block:
    run, name, words = scene.run, evaluated(scene), Words(scene.run.scenario)
    axis, flights = flight_axis(scene, width)
    truth = true_values(scene)
    series = []
    levels = [] if truth is None else [Level(truth[state], f"true {words.money(truth[state])}")]
    for evaluator in run.scenario.evaluators:
        ink = evaluator_ink(run.scenario, evaluator)
        history = run.value_history(name, evaluator, state, flights * run.stride)
        series.append(Series(flights, history, ink, evaluator))
        target = settles_at(scene, evaluator, state)
        levels.append(
            Level(target, f"{evaluator} settles {words.money(target)}", Ink(ink.colour, ""))
        )
    levels = [at for at in levels if np.isfinite(at.y)]
    return settling_chart(run.scenario, width, height, axis, series, levels)


def error_panel(
    scenario: AirfareScenario,
    bands: Bands,
    evaluator: str,
    learned: Floats,
    truth: Floats | None,
    marked: State | None = None,
) -> tuple[Panel, layers.Layer]:
    """An evaluator's values, coloured by how far they are from the truth if it may be shown."""
    words = Words(scenario)
    if truth is None:
        layer = layers.value_layer(words, learned, None, float(np.nan_to_num(learned).max()))
    else:
        layer = layers.error_layer(words, learned, truth, of_values=True)

    def draw(width: int, height: int) -> Block:
        picture = layer.draw(StateMap(scenario, bands, width, height))
        picture.make_clickable(bands, "select" if marked else "inspect")
        if marked:
            picture.mark(marked, layers.money_labels(words, learned[marked]), palette.WHITE)
        return picture.block()

    title = labelled(evaluator_ink(scenario, evaluator), evaluator, chosen=True)
    return Panel(line(title, faint(" learned values")), draw), layer


def error_key(words: Words, layer: layers.Layer, width: int) -> Line:
    if width < NARROW:
        return line(faint(" error "), layer.legend(width))
    legend = line("too low ", layer.legend(width), " too high")
    return line(" ", key_row([faint(words.say("↑ seats booked"))], legend, width - 2))


def values(scene: AirfareScene, width: int, height: int) -> Block:
    run, name, words = scene.run, evaluated(scene), Words(scene.run.scenario)
    names, truth = run.scenario.evaluator_names, true_values(scene)
    first = names.index(scene.evaluator)
    room = 1 if width < NARROW else max(2, width // 60)
    shown = sorted((names * 2)[first : first + min(len(names), room)], key=names.index)
    number = common_states(scene)[0] if scene.selected is None else scene.selected
    state = divmod(number, len(run.bands))
    learned = {each: run.values(name, each, scene.step) for each in shown}
    maps = [
        error_panel(run.scenario, run.bands, each, learned[each], truth, state) for each in shown
    ]
    lines = 2 if width < 160 else 1
    rows = max(7, (height - lines) * 9 // 16 - 2 * (height < 28))
    rows = even_rows(run.bands, rows + 1)
    block = panels(width, rows, *(panel for panel, _ in maps))
    if truth is not None:
        block.append(error_key(words, maps[0][1], width))
    block += [[]] * (height >= 28)
    title = heading(words.state(state, run.bands), f"under {name}", width)
    history = Panel(
        title,
        lambda w, h: scene.keep(("history", w, h), lambda: history_chart(scene, state, w, h)),
        end=faint("x: next state"),
    )
    block += panels(width, height - lines - len(block), history)
    sentence = line()
    if truth is not None and np.isnan(truth[state]):
        sentence = line(words.say("Flights almost never come here. "))
    elif truth is not None:
        sentence = line("Its true value is ", bold(words.money(truth[state])), ". ")
    for each in shown:
        value, target = learned[each][state], settles_at(scene, each, state)
        says = "has no value yet" if np.isnan(value) else f"says {words.money(value)}"
        later = "" if np.isnan(target) else f", and settles at {words.money(target)}"
        sentence += line(
            Segment(each, evaluator_ink(run.scenario, each).style), f" {says}{later}. "
        )
    return block + indented(sized(wrapped(sentence, width - 2, lines), width - 2, lines))
