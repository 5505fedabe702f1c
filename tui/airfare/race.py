"""Who earns most on the same demand?"""

import math
from collections.abc import Sequence

import numpy as np

from engine.airfare.run import AirfareRun
from engine.airfare.solution import Solution
from engine.formatting import MISSING, count, percent
from tui.airfare.policy import exact_revenue
from tui.airfare.values import flight_axis
from tui.airfare.words import AirfareScene, Words, fare_name
from tui.draw.axes import Horizontal, growing_end
from tui.draw.chart import Level, Series, Spans, chart
from tui.draw.headings import first_to_fit
from tui.draw.palette import GHOST, SLATE, Ink
from tui.draw.text import Block, Panel, Part, bold, faint, indented, line, panels, table, wrapped

LEAST_CHART = 11  # rows


def race(scene: AirfareScene, width: int, height: int) -> Block:
    run, words = scene.run, Words(scene.run.scenario)
    if run.scenario.scored_learners and not scene.hidden:
        full = words.heading("What each learned policy earns a flight", "worked out exactly", width)
        title = first_to_fit(width - 2, full, words.heading("Each learned policy's revenue"))
        panel = Panel(title, scene.slowly(_learning))
    else:
        title = line(bold("Total revenue"), faint(f" above {run.scenario.contenders[0]}'s"))
        title = first_to_fit(width - 2, line(title, faint(", on the same demand")), title)
        panel = Panel(title, scene.slowly(_gains))
    foot = scene.keep(("leader", width), lambda: _leader(scene, width - 2))
    figures = scene.keep(("standings", width), lambda: standings(scene, width - 2))
    if height - len(figures) - 2 >= LEAST_CHART:
        foot = [*[[]] * (height >= 28), *figures, *foot]
    return panels(width, height - len(foot), panel) + indented(foot)


def _leader(scene: AirfareScene, width: int) -> Block:
    run, words, flights = scene.run, Words(scene.run.scenario), scene.step // scene.run.stride
    if not flights:
        return [line(words.say("No flight has departed yet."))]
    if run.scenario.learners and not run.scenario.unscored and not scene.hidden:
        scores = {name: exact_revenue(scene, name) for name in run.scenario.contenders}
        feat = "has the best policy:"
    else:
        scores = {name: float(run.flight_revenues(name, scene.step).mean()) for name in run.names}
        feat = "has earned most:"
    best = max(scores, key=scores.__getitem__)
    after, each = words.say(f"After {count(flights, 'flight')}, "), words.say(" a flight.")
    sentence = line(after, scene.label(best), f" {feat} ", bold(words.money(scores[best])), each)
    return wrapped(sentence, width)


def standings(scene: AirfareScene, width: int) -> Block:
    run, step, words = scene.run, scene.step, Words(scene.run.scenario)
    optimum = run.solution_at(step).optimum.value
    rows: list[list[Part]] = []
    for name in run.names:
        sale, earned = run.sale(name, step) if step else None, run.flight_revenues(name, step)
        exact = math.nan if scene.hidden else exact_revenue(scene, name)
        rows.append(
            [
                scene.label(name),
                fare_name(sale.adjustment) if sale else MISSING,
                f"{sale.held:,}" if sale else MISSING,
                words.money(earned[-1] if len(earned) else math.nan),
                words.money(earned.mean() if len(earned) else math.nan),
                words.money(exact),
                percent(exact / optimum if optimum else math.nan, 1),
            ]
        )
    header = ["", "fare", "booked", "last flight", "mean so far", "expected", "of best"]
    header, gap = [words.say(each) for each in header], 2 if width < 100 else 5
    if scene.hidden:
        return table(header[:-2], rows, gap=gap, width=width)
    rows.append([faint("  optimum"), "", "", "", "", words.money(optimum), "100.0%"])
    return table(header, rows, gap=gap, width=width)


def _gains(scene: AirfareScene, width: int, height: int) -> Block:
    run, step, baseline = scene.run, scene.step, scene.run.scenario.contenders[0]
    words, (axis, flights) = Words(run.scenario), flight_axis(scene, width)
    # The baseline's gain over itself is flat, so another is in focus.
    focus = next((name for name in [scene.focus, *run.names] if name != baseline), baseline)

    def gains(source: AirfareRun, name: str, ink: Ink, label: str) -> Series:
        upto = min(step, source.length)
        ahead = source.flight_revenues(name, upto) - source.flight_revenues(baseline, upto)
        totals, flown = np.append(0, ahead.cumsum()), np.append(0, flights[flights <= len(ahead)])
        figure = f" {words.rounded(totals[-1], signed=True)}" * (name != baseline)
        return Series(flown, totals[flown], ink, label + figure)

    series = [
        gains(run, name, scene.ink(name) if name == focus else scene.ink(name).greyed, name)
        for name in run.names
    ]
    if scene.unchanged:
        series.append(gains(scene.unchanged, focus, GHOST, "unchanged"))
    return chart(width, height, axis, series, currency=run.scenario.names.currency)


def _learning(scene: AirfareScene, width: int, height: int) -> Block:
    run = scene.run
    curves = {name: run.revenue_curve(name, scene.step) for name in run.scenario.scored_learners}
    series = [Series(*curve, scene.line_ink(name), name) for name, curve in curves.items()]
    if scene.unchanged and scene.focus in curves:
        curve = scene.unchanged.revenue_curve(scene.focus, min(scene.step, scene.unchanged.length))
        series.append(Series(*curve, GHOST, "unchanged"))
    return learning_chart(run.solution_at(scene.step), series, width, height)


def learning_chart(
    solution: Solution,
    series: Sequence[Series],
    width: int,
    height: int,
    spans: Sequence[Spans] = (),
) -> Block:
    """Learners against the fixed policies and the optimum, on a log scale of flights."""
    scenario, optimum, words = solution.scenario, solution.optimum.value, Words(solution.scenario)
    levels = [Level(optimum, f"optimum {words.money(optimum)}")]
    levels += [
        Level(each.revenue, name, Ink(SLATE, "")) for name, each in solution.policies.items()
    ]
    # A log scale has no place for the policy before the first flight.
    series = [each._replace(xs=each.xs[1:], ys=each.ys[1:]) for each in series]
    lasts = [each.ys[-1] for each in series if len(each.ys)]
    lowest = min(
        0.97 * min(level.y for level in levels), max(0.8 * optimum, np.min([optimum, *lasts]))
    )
    reached = int(max(each.xs.max(initial=1) for each in series))
    end = max(2, growing_end(reached, scenario.episodes, 2))
    axis = Horizontal(1, end, log=True, title=words.say("flights"))
    ends, currency = (lowest, optimum), scenario.names.currency
    return chart(width, height, axis, series, levels, spans, y_range=ends, currency=currency)
