"""Will the stock last, and what does each unit fetch?"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats
from engine.config.schema import YOU
from engine.formatting import MISSING, amount, count
from tui.bandit.words import (
    NO_CUSTOMER,
    ROOMY,
    BanditScene,
    has,
    named,
    reward,
    sentence,
    total,
)
from tui.draw.axes import Horizontal
from tui.draw.chart import Series, chart, samples
from tui.draw.headings import heading
from tui.draw.palette import TRUTH
from tui.draw.text import Block, Line, Panel, Part, bold, indented, line, panels, table

WIDE = 100  # columns, from which revenue is drawn alongside
LEAST_CHART = 14  # rows


class Sales(NamedTuple):
    sold: float
    revenue: float
    left: float
    sold_out_after: int | None = None  # customers


def stock(scene: BanditScene, width: int, height: int) -> Block:
    foot = sentence(scene.keep("stock", lambda: _in_words(scene)), width)
    figures = scene.keep(("sales", width), lambda: _figures(scene, width - 2))
    if height - len(foot) - len(figures) >= LEAST_CHART:
        air: Block = [[]] * (height >= ROOMY)
        foot = [*air, *indented(figures), *air, *foot]
    charts = [stock_panel(scene)]
    if width >= WIDE:
        charts.append(Panel(heading("Revenue", "so far"), scene.slowly(_revenue)))
    return panels(width, height - len(foot), *charts) + foot


def stock_panel(scene: BanditScene) -> Panel:
    return Panel(heading("Stock left", "as the customers come"), scene.slowly(_stock_left))


def _sales(scene: BanditScene, name: str) -> Sales:
    run, step = scene.run, scene.step
    bought, left = run.column(name, "bought")[:step], run.stock_left(name, step)
    last = int(np.flatnonzero(bought)[-1]) + 1 if not left else None
    return Sales(int(bought.sum()), run.standing(name, step).revenue, left, last)


def _best(scene: BanditScene, step: int) -> Sales:
    revenue, sold = (float(each[step]) for each in scene.run.pace)
    return Sales(sold, revenue, float(_left(scene, np.array([step]), np.array([sold]))[0]))


def _a_unit(scene: BanditScene, sales: Sales) -> str:
    return reward(scene, sales.revenue / sales.sold) if sales.sold else MISSING


def _figures(scene: BanditScene, width: int) -> Block:
    def row(label: Part, sales: Sales) -> list[Part]:
        after = amount(sales.sold_out_after, 0) if sales.sold_out_after else MISSING
        money = _a_unit(scene, sales), total(scene, sales.revenue)
        return [label, amount(sales.left, 0), after, *money]

    run = scene.run
    rows = [row(named(run.scenario, name, scene.focus), _sales(scene, name)) for name in run.names]
    if not scene.hidden:
        rows.insert(0, row(bold("┈ best pace"), _best(scene, scene.step)))
    header = ["", "units left", "sold out after", "earned a unit", "revenue"]
    return table(header, rows, gap=2, least=9, width=width)


def _in_words(scene: BanditScene) -> Line:
    run, who, own = scene.run, scene.label(scene.focus), _sales(scene, scene.focus)
    if not scene.step:
        return line(NO_CUSTOMER, f" The stock is {count(int(own.left), 'unit')}.")
    if own.sold_out_after:
        words = line(who, " sold out after ", bold(f"{own.sold_out_after:,}"))
        words += line(f" of {count(run.scenario.steps, 'customer')}")
    else:
        words = line(has(scene, scene.focus), bold(count(int(own.left), "unit")), " left for ")
        words += line(count(run.scenario.steps - scene.step, "customer"))
    words += line("; a sale earned ", bold(_a_unit(scene, own)), ".") if own.sold else line(".")
    best = _best(scene, run.scenario.steps)
    if scene.hidden or not best.sold:
        return words
    strategy = run.strategy_at(scene.focus, scene.step)
    if scene.focus != YOU and not strategy.PACES and own.left < _best(scene, scene.step).left:
        words += line(" It keeps none back for later.")
    return line(words, " The best pace gets ", bold(_a_unit(scene, best)), " over the run.")


def _left(scene: BanditScene, steps: Array, sold: Floats) -> Floats:
    stocks = np.array([scene.run.scenario_at(step).stock for step in steps.tolist()], float)
    return np.asarray(np.maximum(stocks - sold, 0))


def _chart(scene: BanditScene, width: int, height: int, *, of_stock: bool) -> Block:
    """Over the whole run, since the point is how much of it is still to come."""
    run, end = scene.run, scene.run.scenario.steps
    steps, whole = (np.append(0, samples(reach, end, width)) for reach in (scene.step, end))
    if not scene.hidden:
        best = _left(scene, whole, run.pace.sold[whole]) if of_stock else run.pace.revenue[whole]
        series = [Series(whole, best, TRUTH, "best pace")]
    else:
        even = _left(scene, whole, 0.0 * whole) * (1 - whole / end)
        series = [Series(whole, even, TRUTH, "even pace")] * of_stock
    for name in run.names:
        so_far = run.column(name, "bought" if of_stock else "revenue")[: scene.step]
        values = np.append(0, so_far.cumsum(dtype=float) if of_stock else so_far)[steps]
        values = _left(scene, steps, values) if of_stock else values
        # The label stands at the right, far from the line's end, so it says what it measures.
        label = f"{name[:16]}: {values[-1]:,.0f} left" if of_stock and width >= 70 else name
        series.append(Series(steps, values, scene.line_ink(name), label))
    axis = Horizontal(0, end, whole=True, title="customers")
    return chart(width, height, axis, series, including=[0])


def _stock_left(scene: BanditScene, width: int, height: int) -> Block:
    return _chart(scene, width, height, of_stock=True)


def _revenue(scene: BanditScene, width: int, height: int) -> Block:
    return _chart(scene, width, height, of_stock=False)
