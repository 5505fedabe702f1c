"""All about one price."""

import numpy as np

from engine.experiment.statistics import ratio, wilson_interval
from engine.formatting import amount, count, percent
from tui.bandit.words import (
    BanditScene,
    arm_offered,
    customer_axis,
    has,
    price_of,
    reward,
    with_news,
)
from tui.draw.chart import Series, Spans, chart, samples
from tui.draw.headings import heading
from tui.draw.palette import TRUTH
from tui.draw.text import Block, Part, bold, line, paragraph, rule, table, wrapped

HISTORY_ROWS = 9


def price_in_focus(scene: BanditScene) -> int:
    """The one that the person selected or is about to offer, or else the one just offered."""
    for arm in (scene.pick, scene.selected):
        if arm is not None and arm < len(scene.run.scenario.prices):
            return arm
    return arm_offered(scene) or 0


def about_price(scene: BanditScene, arm: int, width: int) -> Block:
    scene = with_news(scene)
    counts = scene.run.counts(scene.focus, scene.step)
    pulls, sales = int(counts.pulls[arm]), int(counts.sales[arm])
    offered = f"offered it to {count(pulls, 'customer')}, and {sales:,} bought."
    block = [
        line(bold(f"The price {price_of(scene, arm)}")),
        *wrapped(line(has(scene, scene.focus), offered), width),
    ]
    if pulls and not scene.hidden:
        block += [[], rule("Why its mean is not the truth", width)]
        block += paragraph(_why(scene, arm), width)
    if pulls:
        block += [[], rule(heading("Its mean so far", "shaded: 95% range"), width)]
        block += _history(scene, arm, width)
    return [*block, [], *_everyone(scene, arm, width)]


def _everyone(scene: BanditScene, arm: int, width: int) -> Block:
    run, market = scene.run, scene.run.market_at(scene.step)
    rows: list[list[Part]] = []
    if not scene.hidden:
        chance = market.chances_at(scene.step)[arm]
        earns = reward(scene, chance * market.margins[arm])
        rows.append([bold("  true"), "", "", bold(percent(chance, 1)), bold(earns)])
    for name in run.names:
        counts = run.counts(name, scene.step)
        seen = amount(counts.pulls[arm], 0), amount(counts.sales[arm], 0)
        learned = percent(counts.rates[arm], 1), reward(scene, counts.means[arm])
        rows.append([scene.label(name), *seen, *learned])
    return table(["", "offers", "sales", "buy", "earns a customer"], rows, width=width)


def _why(scene: BanditScene, arm: int) -> str:
    run, market = scene.run, scene.run.market_at(scene.step)
    counts, margin = run.counts(scene.focus, scene.step), market.margins[arm]
    chance, pulls = market.chances_at(scene.step)[arm], int(counts.pulls[arm])
    gap = counts.means[arm] - chance * margin
    luck = 1.96 * abs(margin) * np.sqrt(chance * (1 - chance) / pulls)
    words = (
        f"Its mean, {reward(scene, counts.means[arm])}, is {reward(scene, abs(gap))} "
        f"{'above' if gap > 0 else 'below'} the true {reward(scene, chance * margin)}. Over "
        f"{count(pulls, 'offer')}, luck moves a mean by less than {reward(scene, luck)}, about 19 "
        "times in 20; four times as many offers would halve that."
    )
    earlier = (run.market_at(s).chances_at(s)[arm] for s in samples(scene.step, scene.step, 60))
    if any(each != chance for each in earlier):
        words += " Demand has changed, too, and this mean includes the sales from before."
    if run.segment_in_mind(scene.focus, scene.step) is not None:
        words += " It picks who sees this price, while the true value is for all customers."
    return words


def _history(scene: BanditScene, arm: int, width: int) -> Block:
    run, ink, axis = scene.run, scene.ink(scene.focus), customer_axis(scene)
    steps, margin = samples(scene.step, int(axis.high), width), run.markets[0].margins[arm]
    seen = [run.counts(scene.focus, step) for step in steps.tolist()]
    pulls, sales = np.array([(each.pulls[arm], each.sales[arm]) for each in seen]).T
    series = [Series(steps, margin * ratio(sales, pulls), ink, "its mean")]
    if not scene.hidden:
        truth = [run.market_at(step).chances_at(step)[arm] for step in steps.tolist()]
        series.insert(0, Series(steps, margin * np.array(truth), TRUTH, "true"))
    low, high = np.sort(margin * np.array(wilson_interval(sales, pulls)), axis=0)
    spans = [Spans(steps, low, high, ink, filled=True)]
    return chart(width, HISTORY_ROWS, axis, series, spans=spans, including=[low[-1], high[-1]])
