"""The many-run result of an airfare study, for the study view and the printed report."""

import numpy as np

from engine.airfare.summary import AirfareSummary, Comparison
from engine.experiment.statistics import Interval, Stats
from engine.formatting import amount, count, decimals_for, percent
from tui.airfare.grids import advantage_grid, value_grid
from tui.airfare.race import learning_chart
from tui.airfare.values import evaluator_ink, settling_chart, target_name
from tui.draw.axes import Horizontal
from tui.draw.chart import Level, Series
from tui.draw.marks import labelled
from tui.draw.text import FRAME, Block, Panel, Part, bold, faint, indented, line, panels, table
from tui.scene import ink_of, label_of

# Grids in a report stop at this many lines; JSON and CSV have every state.
LONGEST_GRID = 41


def sections(summary: AirfareSummary, width: int, height: int, focus: str = "") -> Block:
    """The table and the first chart fit in `height`, if they can; the rest follows."""
    scenario = summary.scenario
    block = indented(_revenue_table(summary, width - 2, focus), 2)
    room = max(9, min(height - len(block), 20))
    if scenario.learners:
        title = line(bold("Median exact revenue of the learned policy"), faint(" by flight"))
        return block + panels(
            width, max(room, 14), Panel(title, lambda w, h: _learning(summary, w, h))
        )
    for name in [focus] if focus in scenario.policies else scenario.policies:
        block += _estimates(summary, name, width, min(room, 14))
    for comparison in summary.comparisons():
        block += _test(summary, comparison, width)
    return block


def _revenue_table(summary: AirfareSummary, width: int, focus: str) -> Block:
    scenario, solution = summary.scenario, summary.solution
    optimum = solution.optimum.value
    decimals = decimals_for(optimum, 5)
    rows: list[list[Part]] = []
    for name in scenario.contenders:
        earned = Interval.of(summary.revenues(name))
        if name in scenario.learners:
            revenues = summary.learner(name).revenues
            exact = float(np.median(revenues))
            ends = np.percentile(revenues, [5, 95])
            last = " to ".join(amount(end, decimals) for end in ends)
        else:
            exact = solution.policies[name].revenue
            last = "" if scenario.learners else percent(solution.policies[name].sell_out_chance, 2)
        rows.append(
            [
                label_of(scenario, name, focus),
                amount(exact, decimals),
                percent(exact / optimum if optimum else 1, 1),
                amount(earned.mean, decimals),
                amount(earned.high - earned.mean, decimals),
                last,
            ]
        )
    rows.append([faint("  optimum"), amount(optimum, decimals), "100.0%", "", "", ""])
    header = ["revenue a flight", "exact", "of best", "simulated", "± 95%", "sells out"]
    if scenario.learners:
        header = [
            header[0],
            "exact,\nmedian",
            "of best",
            "earned\non the way",
            "±",
            "9 runs in 10\nend within",
        ]
    return table(header, rows, gap=2 if width < 100 else 4, width=width)


def _learning(summary: AirfareSummary, width: int, height: int) -> Block:
    curves = {name: summary.learner(name) for name in summary.scenario.learners}
    series = [
        Series(each.curve_flights, each.median_curve, ink_of(summary.scenario, name), name)
        for name, each in curves.items()
    ]
    return learning_chart(summary.solution, series, width, height)


def _estimates(summary: AirfareSummary, name: str, width: int, chart_height: int) -> Block:
    scenario, exact = summary.scenario, summary.solution.policies[name].flight_value
    decimals = decimals_for(exact, 5)
    series, grids = [], []
    for evaluator in scenario.evaluators:
        learned, ink = summary.estimates(name, evaluator), evaluator_ink(scenario, evaluator)
        label = f"{evaluator} {amount(Stats.of(learned.flight_values).mean, decimals)}"
        series.append(Series(summary.curve_flights, learned.mean_curve, ink, label))
        title = line(
            labelled(ink, evaluator), faint(f" vs exact {target_name(scenario, evaluator)}")
        )
        grids.append(
            (title, learned.mean_values, summary.solution.target(name, evaluator), ink.style)
        )
    axis, levels = (
        Horizontal(0, scenario.episodes, whole=True),
        [Level(exact, f"exact {amount(exact, decimals)}")],
    )
    title = line(
        label_of(scenario, name), bold(" mean learned value of a flight"), faint(" by flight")
    )
    block = panels(
        width, chart_height, Panel(title, lambda w, h: settling_chart(w, h, axis, series, levels))
    )
    for first in range(0, len(grids), 2):
        pair = grids[first : first + 2]
        inner = width // len(pair) - FRAME
        boxes = [
            Panel(title, value_grid(values, target, inner, LONGEST_GRID, style))
            for title, values, target, style in pair
        ]
        block += panels(width, None, *boxes)
    return block


def _test(summary: AirfareSummary, comparison: Comparison, width: int) -> Block:
    scenario, test = summary.scenario, comparison.exact_test
    title = f"Exact advantage of {comparison.challenger} over {comparison.baseline}: {test.outcome}"
    block = panels(width, None, Panel(title, advantage_grid(test, width - FRAME, LONGEST_GRID)))
    rows: list[list[Part]] = [
        [
            line(
                label_of(scenario, each.challenger),
                faint(" vs "),
                label_of(scenario, each.baseline),
            ),
            each.evaluator[:14],
            f"{each.ahead} of {each.states}",
            f"{each.runs_better:,} of {count(summary.runs, 'run')}",
        ]
        for each in comparison.learned_tests
    ]
    header = [
        "challenger vs baseline",
        "values by",
        "states ahead,\nmedian run",
        "found\nbetter in",
    ]
    title = "The same test from learned values, and its controls"
    return block + panels(
        width, None, Panel(title, table(header, rows, left=2, width=width - FRAME))
    )
