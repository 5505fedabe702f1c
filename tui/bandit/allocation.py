"""Where do the offers go?"""

from itertools import pairwise

import numpy as np
from rich.segment import Segment

from engine.arrays import Array, Floats
from engine.formatting import count, percent
from tui.bandit.shares import best_arms, segment_table, share_table
from tui.bandit.stock import stock
from tui.bandit.words import (
    NO_CUSTOMER,
    ROOMY,
    BanditScene,
    by_price,
    customer_axis,
    favourite,
    has,
    named,
    price_of,
    rows_past_100,
    sentence,
)
from tui.clicks import clickable
from tui.draw.canvas import Canvas
from tui.draw.chart import Series, chart, samples
from tui.draw.headings import heading
from tui.draw.marks import bar
from tui.draw.palette import BLACK, PANEL, SLATE, STEEL, TEAL, YELLOW, Ink, style
from tui.draw.scales import Scale
from tui.draw.text import (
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
)

MOST_LINES = 6
LEAST_CHART = 8  # rows
SHARES = Scale.sequential(1)
KEY = SHARES.legend(lambda share: "most" if share else "few")


def allocation(scene: BanditScene, width: int, height: int) -> Block:
    if scene.run.scenario.stock:
        return stock(scene, width, height)
    run, foot = scene.run, sentence(scene.keep("offers", lambda: _in_words(scene)), width)
    room, shown = height - len(foot), not scene.hidden
    rivals = scene.keep(("rivals", width, room), lambda: _everyone(scene, width, room))
    room -= len(rivals)
    if room < LEAST_CHART // 2:
        return rivals + foot
    if run.scenario.segments:
        title = heading("Its offers to each segment", "* the best price" * shown, width)
        return panels(width, room, Panel(title, scene.slowly(_segments), end=KEY)) + rivals + foot
    rows = min(len(run.scenario.prices), 10)
    strip = rows * max(1, min(3, (room // 2 - 3) // rows)) + 3
    strip *= height >= ROOMY and room - strip >= LEAST_CHART
    title = heading("Each price's share of its offers", "% so far", width)
    block = panels(width, room - strip, Panel(title, scene.slowly(_shares_so_far)))
    title = heading("When it offered each", "the line is the best price" * shown, width)
    return block + panels(width, strip, Panel(title, scene.slowly(_when), end=KEY)) + rivals + foot


def own_shares(scene: BanditScene, width: int, _: int) -> Block:
    shares, arms = scene.run.counts(scene.focus, scene.step).shares, by_price(scene)
    length = width - max(len(price_of(scene, arm)) for arm in arms) - 7
    look = scene.ink(scene.focus).style
    rows: list[list[Part]] = [
        [price_of(scene, arm), percent(shares[arm]).rjust(4), bar(shares[arm], length, look)]
        for arm in arms
    ]
    lines = table(["", "", ""], rows, gap=1)[1:]
    return [clickable(row, f"inspect({arm})") for arm, row in zip(arms, lines, strict=True)]


def _best(scene: BanditScene) -> list[int] | None:
    """For each segment."""
    return None if scene.hidden else best_arms(scene.run.market_at(scene.step), scene.step)


def _in_words(scene: BanditScene) -> Line:
    if not scene.step:
        return line(NO_CUSTOMER)
    offers, best = scene.run.offers(scene.focus, scene.step), _best(scene)
    shares, who = offers.sum(axis=0) / scene.step, has(scene, scene.focus)
    top = int(shares.argmax())
    if not offers.any():
        return line(who, f"offered {favourite(scene, scene.focus)[0]}, which is not on the list.")
    if best and len(best) > 1:
        right = bold(percent(offers[range(len(best)), best].sum() / scene.step))
        return line(who, "offered ", right, " of customers their segment's best price.")
    words = line(who, "made ", bold(percent(shares[top])), f" of {count(scene.step, 'offer')}")
    words += line(f" at {price_of(scene, top)}.")
    if not best:
        return words
    now = "" if scene.run.market_at(scene.step).is_steady else " now"
    if best[0] == top:
        return line(words, f" That is the best price{now}.")
    share = bold(percent(shares[best[0]]))
    return line(words, f" The best price{now}, {price_of(scene, best[0])}, has had ", share, ".")


def _everyone(scene: BanditScene, width: int, room: int) -> Block:
    """A table if it leaves room for the picture, and otherwise each one's favourite."""
    run, best, focus = scene.run, _best(scene), scene.focus
    offers = {name: run.offers(name, scene.step) for name in run.names}
    if run.scenario.segments:
        title = heading("Price offered most")
        favourites = {
            name: [int(row.argmax()) if row.any() else None for row in each]
            for name, each in offers.items()
        }
        block = segment_table(run.scenario, best, favourites, width - 2, focus)
    else:
        title = heading("Every strategy's shares", "* the best price" * bool(best), width)
        shares = {name: each[0] / max(1, scene.step) for name, each in offers.items()}
        block = share_table(run.scenario, shares, best[0] if best else None, width - 2, focus)
    if room - len(block) - 1 < LEAST_CHART:
        title = heading("Price offered most")
        tops = {name: favourite(scene, name)[0] for name in run.names}
        parts = [line(named(run.scenario, n, focus), f" {top}") for n, top in tops.items()]
        block = flowed(parts, width - 2)
    elif run.scenario.segments and room - len(block) < len(run.scenario.segments) + 3:
        return indented(block)  # a heading would cost the map a segment
    return panels(width, len(block) + 1, Panel(title, block))


def _offers_between(scene: BanditScene, edges: Array) -> Floats:
    """[stretch, arm]"""
    arms, prices = scene.run.tracks[scene.focus]["arm"], len(scene.run.scenario.prices)
    offers = (np.bincount(arms[a : max(b, a + 1)], minlength=prices) for a, b in pairwise(edges))
    return np.array([each[:prices] for each in offers], float).reshape(-1, prices)


def _shares_so_far(scene: BanditScene, width: int, height: int) -> Block:
    """The best price is in colour; while that is hidden, the favourite."""
    axis, best = customer_axis(scene), _best(scene)
    steps = samples(scene.step, int(axis.high), width)
    shares = _offers_between(scene, np.append(0, steps)).cumsum(axis=0) / steps[:, np.newaxis]
    now = scene.run.counts(scene.focus, scene.step).shares
    most = np.argsort(-now, kind="stable")[: np.clip(height - 3, 1, MOST_LINES)].tolist()
    inks = dict.fromkeys(most, Ink(SLATE, ""))
    inks[most[0]] = Ink(STEEL, "•")
    if best:
        inks[best[0]] = Ink(TEAL, "*")
    if scene.selected is not None:
        inks[scene.selected] = Ink(YELLOW, "▶")
    series = []
    for arm, ink in inks.items():
        label = f"{price_of(scene, arm)}: {percent(now[arm])}" + ", best" * ([arm] == best)
        series.append(Series(steps, 100 * shares[:, arm], ink, label))
    top = min(100, 250 * float(now.max())) or 100
    spare = rows_past_100(top, height)
    return [*[[]] * spare, *chart(width, height - spare, axis, series, y_range=(0, top))]


def _colours(shares: Floats) -> Array:
    return np.where(shares > 0, SHARES.colour(shares), PANEL)


def _when(scene: BanditScene, width: int, height: int) -> Block:
    """A row for each price, coloured by its share of the offers at that time."""
    arms = by_price(scene)
    groups = np.array_split(arms, max(1, min(len(arms), height - 2)))
    labels = [price_of(scene, group[0]) + "+" * (len(group) > 1) for group in groups]
    left, axis = max(3, *map(len, labels)) + 1, customer_axis(scene)
    columns = max(1, width - left - len(axis.title) - 1)
    edges = np.linspace(0, axis.high, columns + 1).astype(int)
    edges = np.minimum(edges[: np.count_nonzero(edges < scene.step) + 1], scene.step)
    offers, rows = _offers_between(scene, edges), max(1, (height - 2) // len(groups))
    shares = np.array([offers[:, group].sum(axis=1) for group in groups])
    canvas = Canvas(width, rows * len(groups) + 1)
    canvas.paint(
        left, 0, _colours(shares / shares.max(axis=0).clip(min=1)).repeat(2 * rows, axis=0)
    )
    ends = np.maximum(edges[1:], edges[:-1] + 1).tolist()
    best = [best_arms(scene.run.market_at(end), end)[0] for end in ends if not scene.hidden]
    for lane, (group, label) in enumerate(zip(groups, labels, strict=True)):
        y = lane * rows + rows // 2
        canvas.put(left - 1 - len(label), y, faint(label))
        for x in np.flatnonzero(np.isin(best, group)).tolist():
            canvas.write(left + x, y, "─")
        canvas.on_click(0, lane * rows, width, rows, f"inspect({group[0]})")
    canvas.put(left, canvas.height - 1, line(axis.line(columns), faint(f" {axis.title}")))
    return canvas.block()


def _segments(scene: BanditScene, width: int, height: int) -> Block:
    """Segments down and prices across, coloured by the price's share of that segment's offers."""
    names, best, arms = list(scene.run.scenario.segments), _best(scene), by_price(scene)
    offers = scene.run.offers(scene.focus, scene.step)
    left = min(14, max(map(len, names))) + 1
    groups = np.array_split(arms, max(1, min(len(arms), width - left)))
    size, canvas = (width - left) // len(groups), Canvas(width, min(height, 5 * len(names)))
    shown = min(len(names), canvas.height - 1 - (len(names) >= canvas.height))
    tops = np.linspace(0, canvas.height - 1 - (shown < len(names)), shown + 1).astype(int).tolist()
    for segment, (top, bottom) in enumerate(pairwise(tops)):
        y, seen = (top + bottom - 1) // 2, np.array([offers[segment, g].sum() for g in groups])
        canvas.put(0, y, names[segment][: left - 1])
        colours = _colours(seen / max(1, seen.max())).repeat(size)
        canvas.paint(left, top, np.tile(colours, (2 * (bottom - top), 1)))
        for column, (group, share) in enumerate(
            zip(groups, seen / max(1, seen.sum()), strict=True)
        ):
            words = percent(share) * bool(size > 5 and share >= 0.1)
            x = left + column * size + (size - len(words)) // 2
            canvas.write(x, y, words)
            if best and best[segment] in group:
                canvas.put(x - bool(words), y, Segment("*", style(BLACK, YELLOW, bold=True)))
    if shown < len(names):
        canvas.put(0, tops[-1], faint(f"and {count(len(names) - shown, 'more segment')}"))
    free = 0
    for column, group in enumerate(groups):
        label, x = price_of(scene, group[0]), left + column * size
        canvas.on_click(x, 0, size, canvas.height, f"inspect({group[0]})")
        if (x := x + (size - len(label)) // 2) >= free and x + len(label) <= width:
            canvas.put(x, canvas.height - 1, faint(label))
            free = x + len(label) + 1
    canvas.put(0, canvas.height - 1, faint("price"[: left - 1]))
    return canvas.block()
