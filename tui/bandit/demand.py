"""Demand and revenue at each price: the truth against one strategy's estimates."""

import numpy as np

from tui.bandit.prices import BanditScene, chance_belief, counts_shown, segment_shown
from tui.draw.axes import Horizontal
from tui.draw.chart import Series, Spans, chart
from tui.draw.palette import TRUTH
from tui.draw.text import Block, Panel, bold, faint, line


def demand_panel(scene: BanditScene) -> Panel:
    return Panel(line(bold("Chance of a sale, %"), faint(" by price")), scene.slowly(_demand))


def revenue_panel(scene: BanditScene) -> Panel:
    return Panel(line(bold("Reward a customer"), faint(" by price")), scene.slowly(_revenue))


def _demand(scene: BanditScene, width: int, height: int) -> Block:
    return _against_truth(scene, width, height, as_reward=False)


def _revenue(scene: BanditScene, width: int, height: int) -> Block:
    return _against_truth(scene, width, height, as_reward=True)


def _against_truth(scene: BanditScene, width: int, height: int, *, as_reward: bool) -> Block:
    run, ink = scene.run, scene.ink(scene.focus)
    market = run.market_at(scene.step)
    order = np.argsort(market.prices)
    prices = market.prices[order]
    scale = market.margins[order] if as_reward else 100
    low, centre, high = (scale * part[order] for part in chance_belief(scene, counts_shown(scene)))
    joined = run.belief(scene.focus, scene.step) is not None
    label = "belief, 90% band" if joined else "seen, 95% range"
    series = [Series(prices, centre, ink, label, "joined points" if joined else "points")]
    top = float(np.max(scale))
    bottom = 0.0
    if not scene.hidden:
        # A table says nothing of the prices between its own.
        tabled = any(crowd.demand.curve == "table" for crowd in market.crowds_at(scene.step))
        fine = np.union1d(prices, np.linspace(prices[0], prices[-1], 0 if tabled else 40))
        chances = market.curve_at(scene.step, segment_shown(scene), fine)
        truth = chances * (fine - run.scenario.unit_cost if as_reward else 100)
        series.insert(0, Series(fine, truth, TRUTH, "truth"))
        top, bottom = min(top, 1.4 * truth.max()), min(0, truth.min())
    spans = Spans(prices, np.minimum(low, high), np.maximum(low, high), ink, filled=joined)
    edge = (prices[-1] - prices[0]) / 25
    axis = Horizontal(prices[0] - edge, prices[-1] + edge)
    return chart(width, height, axis, series, spans=[spans], y_range=(bottom, top))
