"""All policies and learners on the same demand."""

import math
from collections.abc import Sequence

import numpy as np

from engine.airfare.run import AirfareRun
from engine.airfare.solution import Solution
from engine.config.schema import YOU
from engine.formatting import MISSING, amount, decimals_for, percent
from tui.airfare.cabin import AirfareScene, fare_name
from tui.airfare.values import flight_axis, settling_chart
from tui.draw.axes import Horizontal
from tui.draw.chart import Level, Series, chart
from tui.draw.palette import GHOST, Ink
from tui.draw.text import Block, Panel, Part, bold, faint, line, table, window
from tui.scene import ink_of


def standings_panel(scene: AirfareScene) -> Panel:
    return Panel("The same demand for all", scene.slowly(_standings))


def _standings(scene: AirfareScene, width: int, height: int) -> Block:
    run, step = scene.run, scene.step
    optimum = run.solution_at(step).optimum.value
    decimals = decimals_for(optimum, 5)
    rows: list[list[Part]] = []
    for index in window(len(run.names), run.names.index(scene.focus), height - 2):
        name = run.names[index]
        sale, earned = run.sale(name, step) if step else None, run.flight_revenues(name, step)
        exact = _exact_revenue(run, name, step)
        rows.append(
            [
                scene.label(name),
                fare_name(sale.adjustment).removesuffix(" fare") if sale else MISSING,
                f"{sale.booked + sale.sold:,}" if sale else MISSING,
                amount(earned[-1] if len(earned) else math.nan, decimals),
                amount(earned.mean() if len(earned) else math.nan, decimals),
                amount(exact, decimals),
                percent(exact / optimum if optimum else math.nan, 1),
            ]
        )
    corner = f"{len(rows)} of {len(run.names)}" * (len(rows) < len(run.names))
    header = [corner, "fare", "booked", "last flight", "mean so far", "exact", "of best"]
    if scene.hidden:
        return table(header[:-2], rows, width=width)
    rows.append([faint("  optimum"), "", "", "", "", amount(optimum, decimals), "100.0%"])
    return table(header, rows, gap=2 if width < 100 else 5, width=width)


def _exact_revenue(run: AirfareRun, name: str, step: int) -> float:
    if name in run.scenario.learners:
        return run.policy_revenue(name, step)
    return math.nan if name == YOU else run.solution_at(step).policies[name].revenue


def race_panel(scene: AirfareScene) -> Panel:
    if scene.run.scenario.learners and not scene.hidden:
        title = line(bold("Exact revenue of each learned policy"), faint(" by flight"))
        return Panel(title, scene.slowly(_learning))
    baseline = scene.run.scenario.contenders[0]
    title = line(bold(f"Mean gain a flight over {baseline}"), faint(" by flight"))
    return Panel(title, scene.slowly(_gains))


def _gains(scene: AirfareScene, width: int, height: int) -> Block:
    run, step, baseline = scene.run, scene.step, scene.run.scenario.contenders[0]
    axis, flights = flight_axis(scene, width)

    def gains(source: AirfareRun, name: str, ink: Ink, label: str) -> Series:
        upto = min(step, source.length)
        totals = (
            source.flight_revenues(name, upto) - source.flight_revenues(baseline, upto)
        ).cumsum()
        flown = flights[flights <= len(totals)]
        return Series(flown, totals[flown - 1] / flown, ink, label)

    series = [gains(run, name, scene.ink(name), name) for name in run.names]
    if scene.unchanged:
        # The baseline's gain over itself would show nothing of a change.
        name = next((n for n in [scene.focus, *run.names] if n != baseline), baseline)
        series.insert(0, gains(scene.unchanged, name, GHOST, "unchanged"))
    levels = []
    if not scene.hidden:
        solution = run.solution_at(step)
        for name in list(solution.policies)[1:]:
            gain = solution.policies[name].revenue - solution.policies[baseline].revenue
            label = f"exact {amount(gain, decimals_for(gain, 3), signed=True)}"
            levels.append(Level(gain, label, Ink(scene.ink(name).colour, "")))
    return settling_chart(width, height, axis, series, levels)


def _learning(scene: AirfareScene, width: int, height: int) -> Block:
    run = scene.run
    names = sorted(run.scenario.learners, key=lambda name: name == scene.focus)
    series = [Series(*run.revenue_curve(n, scene.step), scene.ink(n), n) for n in names]
    if scene.unchanged and scene.focus in names:
        curve = scene.unchanged.revenue_curve(scene.focus, min(scene.step, scene.unchanged.length))
        series.insert(0, Series(*curve, GHOST, "unchanged"))
    return learning_chart(run.solution_at(scene.step), series, width, height)


def learning_chart(solution: Solution, series: Sequence[Series], width: int, height: int) -> Block:
    """Learners against the fixed policies and the optimum, on a log scale of flights."""
    scenario, optimum = solution.scenario, solution.optimum.value
    levels = [Level(optimum, f"optimum {amount(optimum, decimals_for(optimum, 5))}")]
    for name, policy in solution.policies.items():
        levels.append(Level(policy.revenue, name, Ink(ink_of(scenario, name).colour, "")))
    ends = [each.ys[-1] for each in series if len(each.ys)]
    lowest = min(
        0.97 * min(level.y for level in levels), max(0.8 * optimum, np.min([optimum, *ends]))
    )
    axis = Horizontal(1, max(10, scenario.episodes), log=True)
    return chart(width, height, axis, series, levels, y_range=(lowest, optimum))
