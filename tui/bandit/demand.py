"""How near are a strategy's estimates to true demand?"""

import numpy as np

from engine.arrays import Floats
from engine.experiment.statistics import ratio, wilson_interval
from engine.formatting import amount, percent
from tui.bandit.words import (
    NO_CUSTOMER,
    ROOMY,
    BanditScene,
    by_price,
    counts_shown,
    price_of,
    reward,
    rows_past_100,
    segment_shown,
    sentence,
    true_rewards,
    whose_counts,
)
from tui.clicks import clickable
from tui.draw.axes import Horizontal
from tui.draw.chart import Series, Spans, chart
from tui.draw.headings import first_to_fit, heading
from tui.draw.marks import labelled
from tui.draw.palette import TRUTH
from tui.draw.text import (
    NARROW,
    Block,
    Line,
    Panel,
    Part,
    bold,
    clip,
    faint,
    indented,
    line,
    paired_width,
    panels,
    table,
    widest,
)

MOST_POINTS = 20
BEST = TRUTH._replace(symbol="*")


def demand(scene: BanditScene, width: int, height: int) -> Block:
    foot = [line(" ", _key(scene, width - 2))]
    if height >= ROOMY:
        foot += scene.keep(("evidence", width), lambda: _evidence(scene, width - 2))
    foot += sentence(scene.keep("peaks", lambda: _in_words(scene)), width)
    each = paired_width(width)
    left = Panel(heading("Who buys", "% at each price"), scene.slowly(_chances))
    right = Panel(heading("What each price earns", "a customer", each), scene.slowly(_rewards))
    return panels(width, height - len(foot), *[left] * (width >= NARROW), right) + foot


def _has_curve(scene: BanditScene) -> bool:
    return scene.run.belief(scene.focus, scene.step) is not None


def _estimates(scene: BanditScene) -> tuple[Floats, Floats, Floats]:
    """(low, centre, high) for each price's chance of a sale."""
    if (belief := scene.run.belief(scene.focus, scene.step)) is not None:
        return belief[0], belief[1], belief[2]
    counts = counts_shown(scene)
    return _from_sales(counts.sales, counts.pulls)


def _from_sales(sales: Floats, pulls: Floats) -> tuple[Floats, Floats, Floats]:
    low, high = wilson_interval(np.minimum(sales, pulls), pulls)
    return np.where(pulls > 0, low, np.nan), ratio(sales, pulls), high


def _points(scene: BanditScene) -> tuple[Floats, tuple[Floats, ...]]:
    """Prices from the cheapest, and their estimates. Too many to tell apart are pooled."""
    order, prices = by_price(scene), scene.run.markets[0].prices
    if len(order) <= MOST_POINTS or _has_curve(scene):
        return prices[order], tuple(part[order] for part in _estimates(scene))
    counts, groups = counts_shown(scene), np.array_split(order, MOST_POINTS // 2)
    paid, sales, pulls = (
        np.array([each[group].sum() for group in groups])
        for each in (prices * counts.pulls, counts.sales, counts.pulls)
    )
    tried = pulls > 0
    return paid[tried] / pulls[tried], _from_sales(sales[tried], pulls[tried])


def _key(scene: BanditScene, width: int) -> Line:
    ink, whose = scene.ink(scene.focus), whose_counts(scene)
    what, doubt = (
        ("its curve", "shaded: 90% likely") if _has_curve(scene) else ("sales seen", "│ 95% range")
    )
    if len(scene.run.scenario.prices) > MOST_POINTS and not _has_curve(scene):
        what += ", near prices pooled"
    own = labelled(ink, f"{what} {whose}".rstrip())
    truth = "   ┈ truth  * best" * (not scene.hidden)
    ways = line(own, faint(f"   {doubt}"), truth), line(own, truth), clip(own, width)
    return first_to_fit(width, *ways)


def _in_words(scene: BanditScene) -> Line:
    rewards, truth = scene.run.markets[0].margins * _estimates(scene)[1], true_rewards(scene)
    if np.isnan(rewards).all():
        words = line("No customer's answer is known yet." if scene.step else NO_CUSTOMER)
    else:
        top = int(np.nanargmax(rewards))
        words = line("To ", scene.label(scene.focus), ", ", bold(price_of(scene, top)))
        words += line(f" looks best, at {reward(scene, rewards[top])} a customer.")
    if scene.hidden:
        return words
    best = int(truth.argmax())
    earns = f" is best, at {reward(scene, truth[best])}."
    if scene.run.scenario.stock:
        earns = f" earns most, {reward(scene, truth[best])}, but only while the stock lasts."
    return line(words, " In truth ", bold(price_of(scene, best)), earns)


def _evidence(scene: BanditScene, width: int) -> Block:
    """The figures behind the points, if there is room for every price."""
    arms, counts, seen = by_price(scene), counts_shown(scene), _estimates(scene)[1]
    truth = scene.run.market_at(scene.step).chances_at(scene.step, segment_shown(scene))
    prices = [clickable(bold(price_of(scene, arm)), f"inspect({arm})") for arm in arms]
    rows: list[list[Part]] = [
        [faint("price"), *prices],
        [faint("offers"), *(amount(counts.pulls[arm], 0) for arm in arms)],
        [faint("its estimate"), *(percent(seen[arm], 1) for arm in arms)],
    ]
    if not scene.hidden:
        rows.append([faint("true chance"), *(percent(truth[arm], 1) for arm in arms)])
    block = table([""] * len(rows[0]), rows, least=7)
    return [*indented(block), []] if widest(block) <= width else []


def _chances(scene: BanditScene, width: int, height: int) -> Block:
    return _against_truth(scene, width, height, as_reward=False)


def _rewards(scene: BanditScene, width: int, height: int) -> Block:
    return _against_truth(scene, width, height, as_reward=True)


def _against_truth(scene: BanditScene, width: int, height: int, *, as_reward: bool) -> Block:
    run, ink, order = scene.run, scene.ink(scene.focus), by_price(scene)
    market, joined = run.market_at(scene.step), _has_curve(scene)
    prices, (at, estimates) = market.prices[order], _points(scene)
    scale = at - run.scenario.unit_cost if as_reward else 100
    low, centre, high = (scale * part for part in estimates)
    series = [Series(at, centre, ink, form="joined points" if joined else "points")]
    bottom, top = 0.0, float(market.margins.max()) if as_reward else 100
    if not scene.hidden:
        # A table says nothing of the prices between its own.
        tabled = any(crowd.demand.curve == "table" for crowd in market.crowds_at(scene.step))
        fine = np.union1d(prices, np.linspace(prices[0], prices[-1], 0 if tabled else 40))
        chances = market.curve_at(scene.step, segment_shown(scene), fine)
        truth = chances * (fine - run.scenario.unit_cost if as_reward else 100)
        series.insert(0, Series(fine, truth, TRUTH))
        if as_reward:
            rewards = true_rewards(scene)
            best = [rewards.argmax()]
            series.insert(1, Series(market.prices[best], rewards[best], BEST, form="points"))
        highest = np.nanmax([1.4 * truth.max(), *centre])
        bottom, top = min(0, truth.min()), min(top, highest)
    spans = Spans(at, np.minimum(low, high), np.maximum(low, high), ink, filled=joined)
    edge = (prices[-1] - prices[0]) / 25
    axis = Horizontal(prices[0] - edge, prices[-1] + edge)
    spare = 0 if as_reward else rows_past_100(top, height)
    drawn = chart(width, height - spare, axis, series, spans=[spans], y_range=(bottom, top))
    return [*[[]] * spare, *drawn]
