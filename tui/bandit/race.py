"""Which strategy loses least, on the same customers?"""

from collections.abc import Callable

import numpy as np
from rich.segment import Segment

from engine.arrays import Array, Floats
from engine.bandit.run import BanditRun
from engine.formatting import count, percent, plain
from tui.bandit.words import (
    ROOMY,
    BanditScene,
    customer_axis,
    favourite,
    focusing,
    has,
    named,
    no_news,
    offers_in,
    sentence,
    total,
    with_news,
)
from tui.draw.chart import Series, chart, samples
from tui.draw.headings import heading
from tui.draw.palette import FAINT, GHOST, GOOD
from tui.draw.text import (
    NARROW,
    Block,
    Line,
    Panel,
    Part,
    bold,
    faint,
    flowed,
    indented,
    line,
    panels,
    table,
    widest,
)

Curve = Callable[[BanditRun, str, Array], Floats]
LEAST_CHART = 14  # rows


def race(scene: BanditScene, width: int, height: int) -> Block:
    charts, scene = [race_panel(scene)], with_news(scene)
    foot = sentence(scene.keep("leader", lambda: _leader(scene)), width)
    if height - len(foot) - len(scene.run.names) - 1 >= LEAST_CHART:
        air: Block = [[]] * (height >= ROOMY)
        figures = scene.keep(("standings", width), lambda: _standings(scene, width - 2))
        foot = [*air, *indented(figures), *air, *foot]
    elif _is_crowded(scene, height - len(foot) - 1):
        foot = scene.keep(("ranking", width), lambda: indented(_ranking(scene, width - 2))) + foot
    if width >= 150 and not scene.hidden:
        title = heading(_regret_name(scene).capitalize(), "with the luck left in")
        charts.append(Panel(title, scene.slowly(_regret_chart), width // 3))
    return panels(width, height - len(foot), *charts) + foot


def race_panel(scene: BanditScene) -> Panel:
    if scene.hidden:
        return Panel(heading("Revenue", "more is better"), with_news(scene).slowly(_race_chart))
    return Panel(heading("Expected regret", "less is better"), scene.slowly(_race_chart))


def _regret_name(scene: BanditScene) -> str:
    """Until the end, a shop that squanders its stock is ahead of the best pace, and not better."""
    return "behind pace" if scene.run.scenario.stock else "regret"


def _is_crowded(scene: BanditScene, height: int) -> bool:
    """Whether a chart has too few rows to name every line in full."""
    return len(scene.run.names) >= height


def _ranked(scene: BanditScene) -> dict[str, float]:
    """The figure that the race is judged by, the best first."""
    standings = {name: scene.run.standing(name, scene.step) for name in scene.run.names}
    figures = {n: s.revenue if scene.hidden else s.expected_regret for n, s in standings.items()}
    return dict(sorted(figures.items(), key=lambda entry: entry[1], reverse=scene.hidden))


def _ranking(scene: BanditScene, width: int) -> Block:
    scenario, figures = scene.run.scenario, _ranked(scene).items()
    parts = [line(named(scenario, n, scene.focus), f" {total(scene, x)}") for n, x in figures]
    return flowed(parts, width)


def _leader(scene: BanditScene) -> Line:
    if not scene.step:
        return line(no_news(scene))
    figures = _ranked(scene)
    best = next(iter(figures))
    verb, most = ("earned", "most") if scene.hidden else ("lost", "least")
    words = line(f"After {count(scene.step, 'customer')}, ", has(scene, best))
    words += line(f"{verb} {most}: ", bold(total(scene, figures[best])))
    yardstick = "the optimum" if scene.run.scenario.stock else "the best price"
    words += line("." if scene.hidden else f" against {yardstick}.")
    if scene.focus != best:
        own = bold(total(scene, figures[scene.focus]))
        words += line(" ", has(scene, scene.focus), f"{verb} ", own, ".")
    return words


def _standings(scene: BanditScene, width: int) -> Block:
    """With the latest offers beside them, if there is room."""
    run, step = scene.run, scene.step
    rows: list[list[Part]] = []
    for name in run.names:
        revenue, regret, expected = (total(scene, each) for each in run.standing(name, step))
        figures = [revenue] if scene.hidden else [expected, regret, revenue]
        rows.append([named(run.scenario, name, scene.focus), *figures, _favourite(scene, name)])
    header = ["revenue"] if scene.hidden else ["expected regret", _regret_name(scene), "revenue"]
    block = table(["", *header, "favourite"], rows, gap=2, least=9, width=width)
    prices = (run.scenario.offers_of(run.strategy_at(name, step)) for name in run.names)
    cell = max(len(plain(price)) for price in set().union(*prices) if price is not None) + 2
    room = (width - widest(block) - 3) // cell
    if room < 8 or not step:
        return block
    tapes = [_tape(scene, name, range(max(0, step - room), step), cell) for name in run.names]
    heads = line(faint(" the same customers: ✓ bought"))
    return [line(row, "  ", tape) for row, tape in zip(block, [heads, *tapes], strict=True)]


def _tape(scene: BanditScene, name: str, rows: range, cell: int) -> Line:
    answers = scene.run.tracks[name]["bought"][rows.start : rows.stop]
    return [
        Segment((price + " ✓"[bought]).rjust(cell), GOOD if bought else FAINT)
        for price, bought in zip(offers_in(scene, name, rows), answers, strict=True)
    ]


def _favourite(scene: BanditScene, name: str) -> str:
    price, share = favourite(scene, name)
    return f"{price} {f'({percent(share)})':>6}" if share else price


def _expected_regret(run: BanditRun, name: str, steps: Array) -> Floats:
    return np.asarray(run.tracks[name]["expected_regret"][steps - 1])


def _revenue(run: BanditRun, name: str, steps: Array) -> Floats:
    return np.asarray(run.tracks[name]["revenue"][steps - 1])


def _regret(run: BanditRun, name: str, steps: Array) -> Floats:
    return run.benchmark(steps) - _revenue(run, name, steps)


def _curves(scene: BanditScene, curve: Curve, width: int, height: int) -> Block:
    axis, scenario = customer_axis(scene), scene.run.scenario
    key: Block = []
    if width < NARROW:  # names at the lines' ends would be cut, and leave little of the chart
        key = flowed([named(scenario, name, scene.focus) for name in scene.run.names], width)
        key *= height - len(key) >= len(scene.run.names) + 3

    def points(run: BanditRun, name: str) -> tuple[Array, Floats]:
        steps = samples(min(scene.step, run.length), int(axis.high), width)
        return np.append(0, steps), np.append(0, curve(run, name, steps))

    lines, names = [], {}
    for name in scene.run.names:
        (steps, values), ink = points(scene.run, name), scene.line_ink(name)
        figure = total(scene, values[-1])
        label = f"{name[:16]} {figure}" if width >= 70 else name
        if key:
            label = figure.ljust(len(axis.title) - 2)  # the title goes beneath the labels
        if _is_crowded(scene, height) and name != scene.focus:
            label, ink = "", ink._replace(symbol="")
        lines.append(Series(steps, values, ink, label))
        names[f"{ink.symbol} {label}"] = name
    if scene.unchanged:
        lines.append(Series(*points(scene.unchanged, scene.focus), GHOST, "unchanged"))

    def linked(part: Segment) -> Part:
        return focusing(scenario, names[part.text], part) if part.text in names else part

    return [line(*map(linked, row)) for row in chart(width, height - len(key), axis, lines)] + key


def _race_chart(scene: BanditScene, width: int, height: int) -> Block:
    return _curves(scene, _revenue if scene.hidden else _expected_regret, width, height)


def _regret_chart(scene: BanditScene, width: int, height: int) -> Block:
    return _curves(scene, _regret, width, height)
