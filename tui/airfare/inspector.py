"""All about one state. States are numbered band by band within each segment."""

from engine.airfare.run import AirfareRun
from engine.airfare.scenario import state_name
from engine.config.schema import YOU
from engine.formatting import MISSING, amount, decimals_for
from tui.draw.text import Block, Part, bold, faint, line, table
from tui.scene import Scene


def _evaluated(scene: Scene[AirfareRun]) -> str:
    """Learners keep no values of states, so the baseline stands in."""
    scenario = scene.run.scenario
    return scenario.contenders[0] if scene.focus in scenario.learners else scene.focus


def state_in_focus(scene: Scene[AirfareRun]) -> int:
    if not scene.step:
        return 0
    sale = scene.run.sale(_evaluated(scene), scene.step)
    return sale.segment * len(scene.run.bands) + sale.band


def about_state(scene: Scene[AirfareRun], number: int, width: int) -> Block:
    run, name, bands = scene.run, _evaluated(scene), scene.run.bands
    state = segment, band = divmod(number % (run.stride * len(bands)), len(bands))
    decimals = decimals_for(run.scenario.capacity * run.scenario.base_fare, 5)
    rows: list[list[Part]] = []
    for key, evaluator in run.scenario.evaluators.items():
        settles = MISSING
        if not scene.hidden and name != YOU:
            exact = run.solution_at(scene.step).target(name, key)[state]
            settles = f"{amount(exact, decimals)} ({evaluator.TARGET})"
        rows.append([key, amount(run.values(name, key, scene.step)[state], decimals), settles])
    seats = f"{bands.lowest[band]} to {bands.ends[band] - 1} seats booked"
    heading = line(bold(state_name(*state)), faint(f" · segment {segment + 1}, {seats} · "))
    figures = table(["", "learned value", "settles at"], rows, width=width)
    return [line(heading, scene.label(name)), [], *figures]
