"""How the airfare panels share the screen."""

from engine.config.schema import YOU
from tui.airfare.cabin import AirfareScene, flight_strip
from tui.airfare.compare import comparison
from tui.airfare.fares import action_panel, pick_panel, policy_panel
from tui.airfare.race import race_panel, standings_panel
from tui.airfare.values import (
    charted_state,
    evaluated,
    flight_value_panel,
    grid_panel,
    has_exact,
    state_panel,
)
from tui.draw.palette import FAINT
from tui.draw.text import Block, bold, clip, faint, indented, line, panels, paragraph, sized

ROOMY = 28  # rows
TARGETS = (
    "A band hides the exact seat count, so the two methods settle in different places: Monte Carlo "
    "at each state's true value, and TD at the fixed point of the chain of bands. Both are exact."
)


def flight(scene: AirfareScene, width: int, height: int) -> Block:
    block = flight_strip(scene, width, 6 if height >= ROOMY else 1)
    why = _why(scene, width)
    if scene.focus == YOU:
        block += why[:-1] + panels(width, 5, pick_panel(scene))
        return block + _standings_and_race(scene, width, height - len(block))
    rest = height - len(block) - len(why)
    if scene.focus in scene.run.scenario.learners:
        rows = min(scene.run.stride + 3, max(rest - 5, 4) if rest < 21 else rest // 2)
        block += panels(width, rows, policy_panel(scene, with_optimum=False))
        block += panels(width, min(5, rest - rows), action_panel(scene)) + why
        return block + panels(width, (rest - rows - 5) * (rest - rows >= 12), race_panel(scene))
    if rest < _whole_grid(scene) <= rest + len(why) - 1 and rest < 17:
        # Under a tour's caption, the whole grid is worth more than the sentence.
        why, rest = why[-1:], rest + len(why) - 1
    rows = _grid_rows(scene, rest)
    if rest - rows < 9:
        grid = grid_panel(scene, scene.evaluator, min(width // 2 - 4, 9 * len(scene.run.bands) + 3))
        return block + panels(width, rest, grid, flight_value_panel(scene)) + why
    grids = grid_panel(scene, scene.evaluator), policy_panel(scene, with_optimum=True)
    block += panels(width, rows, *grids) + why
    return block + panels(width, rest - rows, flight_value_panel(scene))


def values(scene: AirfareScene, width: int, height: int) -> Block:
    names = scene.run.scenario.evaluator_names
    first = names.index(scene.evaluator)
    pair = sorted((names * 2)[first : first + min(2, len(names))], key=names.index)
    stand_in = f" A learner values fares, not states. These are the values of {evaluated(scene)}."
    block = [line(faint(stand_in))] * (evaluated(scene) != scene.focus)
    rows = _grid_rows(scene, height - len(block) - 8)
    grids = [grid_panel(scene, evaluator, around=charted_state(scene)) for evaluator in pair]
    block += panels(width, rows, *grids, *[flight_value_panel(scene)] * (len(pair) == 1))
    if height >= ROOMY and has_exact(scene):
        block += indented(paragraph(TARGETS, width - 2, FAINT))
    rest = height - len(block)
    lower = rest // 2 if rest >= 20 and len(pair) > 1 else 0
    return (
        block
        + panels(width, rest - lower, state_panel(scene))
        + panels(width, lower, flight_value_panel(scene))
    )


def compare(scene: AirfareScene, width: int, height: int) -> Block:
    block = scene.slowly(comparison)(width, height)
    rest = height - len(block)
    return block + panels(width, rest * (rest >= 8), race_panel(scene))


def race(scene: AirfareScene, width: int, height: int) -> Block:
    return _standings_and_race(scene, width, height)


def policy(scene: AirfareScene, width: int, height: int) -> Block:
    rows = min(2 * scene.run.stride + 3, max(height - 6, height // 2))
    block = panels(width, rows, policy_panel(scene, with_optimum=True))
    if scene.focus in scene.run.scenario.learners and height >= ROOMY:
        block += panels(width, 5, action_panel(scene)) + _why(scene, width)
    return block + panels(width, height - len(block), race_panel(scene))


def _standings_and_race(scene: AirfareScene, width: int, height: int) -> Block:
    wanted = len(scene.run.names) + 4
    rows = min(wanted, height if height < 14 else height // 2)
    rest = height - rows
    return panels(width, rows, standings_panel(scene)) + panels(
        width, rest * (rest >= 6), race_panel(scene)
    )


def _whole_grid(scene: AirfareScene) -> int:
    return 3 + scene.run.stride * (1 + has_exact(scene))


def _grid_rows(scene: AirfareScene, most: int) -> int:
    return min(_whole_grid(scene), max(most if most < 20 else most - 9, 5))


def _why(scene: AirfareScene, width: int) -> Block:
    run, name = scene.run, scene.focus
    explanation = run.explain(name, scene.step, scene.evaluator)
    sentence, equation = explanation.sentence, explanation.line
    rows = 2 if width < 150 else 1
    words = sized(paragraph(sentence, width - 2, most=rows), width - 2, rows)
    return indented([*words, clip(line(bold(equation)), width - 2)])


VIEWS = {"flight": flight, "values": values, "compare": compare, "race": race, "policy": policy}
