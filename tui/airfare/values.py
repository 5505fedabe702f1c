"""What the evaluators have learned of a policy, against the exact values."""

from collections.abc import Sequence

import numpy as np

from engine.airfare.run import AirfareRun
from engine.airfare.scenario import AirfareScenario, state_name
from engine.arrays import Array, Floats
from engine.config.schema import YOU
from engine.formatting import amount, decimals_for
from tui.airfare.cabin import AirfareScene
from tui.airfare.grids import CURRENT, NEXT, State, value_grid
from tui.draw import palette
from tui.draw.axes import Horizontal, growing_end
from tui.draw.chart import Level, Series, chart, samples
from tui.draw.marks import labelled
from tui.draw.palette import GHOST, Ink
from tui.draw.text import Block, Panel, bold, faint, line


def evaluator_ink(scenario: AirfareScenario, evaluator: str) -> Ink:
    """Evaluators take the colours after the contenders'."""
    return palette.ink(len(scenario.contenders) + scenario.evaluator_names.index(evaluator))


def target_name(scenario: AirfareScenario, evaluator: str) -> str:
    return scenario.evaluators[evaluator].TARGET


def evaluated(scene: AirfareScene) -> str:
    """The track whose values are shown: learners have none, so the baseline stands in."""
    scenario = scene.run.scenario
    return scenario.contenders[0] if scene.focus in scenario.learners else scene.focus


def has_exact(scene: AirfareScene) -> bool:
    return not scene.hidden and evaluated(scene) != YOU


def grid_panel(
    scene: AirfareScene, evaluator: str, width: int | None = None, around: State | None = None
) -> Panel:
    """A grid too large for its room keeps `around` in view, or else the current state."""
    run, name, step = scene.run, evaluated(scene), scene.step
    ink = evaluator_ink(run.scenario, evaluator)
    marks = {}
    if step:
        sale = run.sale(name, step)
        marks[sale.segment, sale.band] = CURRENT
        if sale.next_band is not None:
            marks[sale.segment + 1, sale.next_band] = NEXT
    exact = run.solution_at(step).target(name, evaluator) if has_exact(scene) else None
    note = " values" if exact is None else f" vs exact {target_name(run.scenario, evaluator)}"
    learned = run.values(name, evaluator, step)
    return Panel(
        line(labelled(ink, evaluator, chosen=True), faint(note)),
        lambda w, h: value_grid(
            learned, exact, w, h, ink.style, marks, around or next(iter(marks), (0, 0))
        ),
        width,
    )


def flight_axis(scene: AirfareScene, width: int) -> tuple[Horizontal, Array]:
    """The axis, and the flights that have departed at which to sample a curve."""
    flights = scene.step // scene.run.stride
    end = growing_end(flights, scene.run.scenario.episodes, 20)
    return Horizontal(0, end, whole=True), samples(flights, end, width)


def settling_chart(
    width: int, height: int, axis: Horizontal, series: Sequence[Series], levels: Sequence[Level]
) -> Block:
    """The y axis leaves out the first tenth, and so closes in as the values settle."""
    late = [each.ys[each.xs >= min(axis.high / 10, each.xs.max(initial=0))] for each in series]
    values = np.concatenate([*late, [level.y for level in levels]])
    values = values[np.isfinite(values)]
    ends = (values.min(), values.max()) if len(values) else (0, 1)
    return chart(width, height, axis, series, levels, y_range=ends)


def flight_value_panel(scene: AirfareScene) -> Panel:
    title = line(bold("Value of a flight"), faint(" by flight"))
    return Panel(title, scene.slowly(_flight_value_chart))


def _flight_value_chart(scene: AirfareScene, width: int, height: int) -> Block:
    run, name = scene.run, evaluated(scene)
    axis, flights = flight_axis(scene, width)

    def curve(source: AirfareRun, evaluator: str, ink: Ink, label: str) -> Series:
        flown = flights[flights * run.stride <= source.length]
        values: Floats = source.tracks[name][f"{evaluator}.flight_value"][flown * run.stride - 1]
        return Series(flown, values, ink, label)

    order = sorted(run.scenario.evaluators, key=lambda evaluator: evaluator == scene.evaluator)
    series = [curve(run, each, evaluator_ink(run.scenario, each), each) for each in order]
    if scene.unchanged:
        series.insert(0, curve(scene.unchanged, scene.evaluator, GHOST, "unchanged"))
    levels = []
    if has_exact(scene):
        exact = run.solution_at(scene.step).policies[name].flight_value
        levels.append(Level(exact, f"exact {amount(exact, decimals_for(exact, 5))}"))
    return settling_chart(width, height, axis, series, levels)


def charted_state(scene: AirfareScene) -> State:
    """The states that the baseline visits often enough to have a history, in turn."""
    name = evaluated(scene) if has_exact(scene) else scene.run.scenario.contenders[0]
    chances = scene.run.solution_at(0).policies[name].visit_chances
    visited = np.argwhere(chances >= min(0.002, chances.max()))
    segment, band = visited[scene.state % len(visited)]
    return int(segment), int(band)


def state_panel(scene: AirfareScene) -> Panel:
    state = state_name(*charted_state(scene))
    title = line(bold(f"Value of {state}"), faint(" by flight · x for another state"))
    return Panel(title, scene.slowly(_state_chart))


def _state_chart(scene: AirfareScene, width: int, height: int) -> Block:
    run, name, state = scene.run, evaluated(scene), charted_state(scene)
    axis, flights = flight_axis(scene, width)
    series, levels = [], {}
    for evaluator in run.scenario.evaluators:
        ink = evaluator_ink(run.scenario, evaluator)
        history = run.value_history(name, evaluator, state, flights * run.stride)
        series.append(Series(flights, history, ink, evaluator))
        if has_exact(scene):
            exact = float(run.solution_at(scene.step).target(name, evaluator)[state])
            label = f"{target_name(run.scenario, evaluator)} {amount(exact, decimals_for(exact))}"
            levels[label] = Level(exact, label, Ink(ink.colour, ""))
    return settling_chart(width, height, axis, series, list(levels.values()))
