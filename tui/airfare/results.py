"""The many-run result of an airfare study, for the study view and the printed report."""

from functools import partial

import numpy as np

from engine.airfare.study.results import Comparison
from engine.airfare.study.summary import AirfareSummary
from engine.experiment.statistics import Interval, Stats
from engine.formatting import count, percent
from tui.airfare import tables
from tui.airfare.compare import advantage_key, advantage_layer, advantage_panel
from tui.airfare.race import learning_chart
from tui.airfare.seats import seat_maps
from tui.airfare.values import error_key, error_panel, evaluator_ink, settling_chart
from tui.airfare.words import Words
from tui.draw.axes import Horizontal
from tui.draw.chart import Level, Series, Spans
from tui.draw.marks import range_bar
from tui.draw.text import (
    FRAME,
    Block,
    Panel,
    Part,
    bold,
    faint,
    line,
    panels,
    spread,
    table,
    widest,
)
from tui.reports import verdict
from tui.scene import ink_of, label_of


def sections(summary: AirfareSummary, width: int, height: int, focus: str = "") -> Block:
    """The table and the first chart fit in `height`, if they can; the rest follows."""
    scenario = summary.scenario
    words = Words(scenario)
    expected = {name: _expected(summary, name) for name in scenario.contenders}
    if scenario.possible_markets:
        block = verdict.standings(summary, words.money, width, focus)
    else:
        ranking = _ranking(summary, expected, width - FRAME, focus)
        block = panels(width, None, Panel(words.heading("Revenue a flight"), ranking))
    room = max(9, min(height - len(block), 30))
    if scenario.scored_learners:
        best = max(scenario.scored_learners, key=expected.__getitem__)
        shown = focus if focus in scenario.scored_learners else best
        title = line(bold("The median run"), faint(f" shaded: 9 in 10 runs of {shown}"))
        curves = Panel(title, lambda w, h: _learning(summary, shown, w, h))
        return block + panels(width, max(room, 14), curves) + _seats(summary, shown, width)
    for name in [focus] if focus in scenario.policies else scenario.policies:
        block += _estimates(summary, name, width, room if focus else 12)
    # The test names a winner with no allowance for doubt about the market.
    for comparison in [] if scenario.possible_markets else summary.comparisons():
        block += _test(summary, comparison, width)
    best = max(summary.performances, key=expected.__getitem__)
    return block + _seats(summary, focus if focus in summary.performances else best, width)


def _seats(summary: AirfareSummary, name: str, width: int) -> Block:
    curve, rows = summary.performances[name].curve, max(14, _map_rows(summary) + 2)
    return tables.figures(summary, width) + seat_maps(summary.solution, name, curve, width, rows)


def _expected(summary: AirfareSummary, name: str) -> float:
    """Exact; for a learner, that of its final policy in the median run. Failing that, simulated."""
    if name in summary.scenario.unscored:
        return float(summary.revenues(name).mean())
    if name in summary.scenario.scored_learners:
        return float(np.median(summary.learner(name).revenues))
    return summary.solution.policies[name].revenue


def _ranking(summary: AirfareSummary, expected: dict[str, float], width: int, focus: str) -> Block:
    """The best first, each placed on a line that ends at the optimum."""
    scenario, solution, words = summary.scenario, summary.solution, Words(summary.scenario)
    optimum, order = solution.optimum.value, sorted(expected, key=lambda name: -expected[name])
    rows: list[list[Part]] = [[faint("  optimum"), words.money(optimum), "100.0%", "", "", ""]]
    for name in order:
        earned = Interval.of(summary.revenues(name))
        if name in scenario.scored_learners:
            ends = np.percentile(summary.learner(name).revenues, [5, 95])
            last = " to ".join(map(words.money, ends))
        elif name in scenario.unscored or scenario.scored_learners:
            last = ""
        else:
            last = percent(solution.policies[name].sell_out_chance, 2)
        exact = np.nan if name in scenario.unscored else expected[name]
        share = percent(exact / optimum if optimum else 1, 1)
        simulated = [words.money(earned.mean), words.money(earned.high - earned.mean)]
        rows.append([label_of(scenario, name, focus), words.money(exact), share, *simulated, last])
    header = ["", "exact", "of best", "simulated", "± 95%", "sells out"]
    if scenario.scored_learners:
        header[1] = "exact,\nmedian"
        header[3:] = "earned\non the way", "±", "9 runs in 10\nend within"
    if scenario.scored_learners and width < 90:  # the bars matter more than what was earned
        header, rows = header[:3] + header[5:], [row[:3] + row[5:] for row in rows]
    block = table(header, rows, width=width)
    room, worst = min(60, width - widest(block) - 3), expected[order[-1]]
    if room >= 13 and worst < optimum:
        block[-len(rows) - 1] += line("   ", spread(faint("worst"), faint("optimum"), room))
        for row, name in zip(block[-len(order) :], order, strict=True):
            ink, revenue = ink_of(scenario, name), expected[name]
            way = range_bar((worst, optimum), room, ink, (revenue, optimum), revenue, optimum)
            row += line("   ", way)
    return block


def _learning(summary: AirfareSummary, shown: str, width: int, height: int) -> Block:
    series = []
    for name in summary.scenario.scored_learners:
        each, ink = summary.learner(name), ink_of(summary.scenario, name)
        ink = ink if name == shown else ink.greyed
        series.append(Series(each.curve_flights, each.median_curve, ink, name))
    each = summary.learner(shown)
    low, high = np.percentile(each.curves[:, 1:], [5, 95], axis=0)
    band = Spans(each.curve_flights[1:], low, high, ink_of(summary.scenario, shown), filled=True)
    return learning_chart(summary.solution, series, width, height, [band])


def _map_rows(summary: AirfareSummary) -> int:
    return min(22, 2 + 2 * len(summary.solution.bands))


def _estimates(summary: AirfareSummary, name: str, width: int, chart_height: int) -> Block:
    scenario, solution, words = summary.scenario, summary.solution, Words(summary.scenario)
    policy, series, maps = solution.policies[name], [], []
    for evaluator in scenario.evaluators:
        learned, ink = summary.estimates(name, evaluator), evaluator_ink(scenario, evaluator)
        label = f"{evaluator} {words.money(Stats.of(learned.flight_values).mean)}"
        series.append(Series(summary.curve_flights, learned.mean_curve, ink, label))
        values = learned.mean_values
        maps.append(error_panel(scenario, solution.bands, evaluator, values, policy.true_values))
    axis = Horizontal(0, scenario.episodes, whole=True, title=words.say("flights"))
    levels = [Level(policy.flight_value, f"true {words.money(policy.flight_value)}")]
    title = line(
        words.heading("Mean learned value of a flight", "under "), label_of(scenario, name)
    )
    curves = Panel(title, lambda w, h: settling_chart(scenario, w, h, axis, series, levels))
    block = panels(width, chart_height, curves)
    for first in range(0, len(maps), 2):
        pair = (panel for panel, _ in maps[first : first + 2])
        block += [[], *panels(width, _map_rows(summary), *pair)]
    return [*block, error_key(words, maps[0][1], width), []]


def _test(summary: AirfareSummary, comparison: Comparison, width: int) -> Block:
    scenario, solution, test = summary.scenario, summary.solution, comparison.exact_test
    title = f"True advantage of {comparison.challenger} over {comparison.baseline}: {test.outcome}"
    layer = advantage_layer(solution, test, test)
    block = panels(width, _map_rows(summary), advantage_panel(solution, layer, title))
    block += [advantage_key(Words(scenario), layer, comparison.challenger, width), []]
    label = partial(label_of, scenario)
    rows: list[list[Part]] = [
        [
            line(label(each.challenger), faint(" vs "), label(each.baseline)),
            each.evaluator[:14],
            f"{each.ahead} of {each.states}",
            f"{each.runs_better:,} of {count(summary.runs, 'run')}",
        ]
        for each in comparison.learned_tests
    ]
    header = ["challenger vs baseline", "values by", "states ahead,\nmedian run"]
    controls = table([*header, "found\nbetter in"], rows, left=2, width=width - FRAME)
    title = "The same test from learned values, and its controls"
    return block + panels(width, None, Panel(title, controls))
