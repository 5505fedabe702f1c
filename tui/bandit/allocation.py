"""Which prices were offered: in all, and as time went on."""

from collections.abc import Mapping, Sequence
from textwrap import wrap

import numpy as np
from rich.segment import Segment

from engine.arrays import Floats
from engine.bandit.market import Market
from engine.bandit.scenario import BanditScenario
from engine.formatting import MISSING, percent, plain
from tui.bandit.prices import BanditScene
from tui.bandit.race import step_axis
from tui.draw.marks import bar, shade
from tui.draw.palette import BOLD, FAINT, PLAIN
from tui.draw.text import (
    Block,
    Panel,
    Part,
    bold,
    cells_to_line,
    faint,
    fit,
    line,
    table,
    widest,
    window,
)
from tui.scene import LONGEST_NAME, ink_of, label_of


def share_table(
    scenario: BanditScenario, shares: Mapping[str, Floats], best: int | None, width: int, focus: str
) -> Block:
    """Each strategy's share of offers at each price; with many prices, those offered most."""
    room = width - min(LONGEST_NAME, 2 + max(map(len, shares)))
    narrowest = 2 + max(4, *(len(plain(price)) + 1 for price in scenario.prices))
    popularity = sum(shares.values(), np.zeros(len(scenario.prices)))
    if best is not None:
        popularity[best] = np.inf
    arms = sorted(np.argsort(-popularity, kind="stable")[: max(1, room // narrowest)])
    length = min(14, room // len(arms) - 6)
    header = [f"{'*' * (arm == best)}{plain(scenario.prices[arm])}" for arm in map(int, arms)]
    rows: list[list[Part]] = []
    for name, own in shares.items():
        style = ink_of(scenario, name).style
        cells = [
            line(
                f"{percent(own[arm]):>4}",
                line(" ", bar(own[arm], length, style)) if length > 2 else [],
            )
            for arm in arms
        ]
        rows.append([label_of(scenario, name, focus), *cells])
    corner = "price" if len(arms) == len(popularity) else f"{len(arms)} of {len(popularity)}"
    header = [name.rjust(4) + " " * (length + 1) * (length > 2) for name in header]
    return table([corner, *header], rows, gap=1 if length > 2 else 2)


def segment_table(
    scenario: BanditScenario,
    best: Sequence[int] | None,
    favourites: Mapping[str, Sequence[int | None]],
    width: int,
    focus: str,
) -> Block:
    """The price that each strategy offers each segment most, in bold where it is the best."""

    def cell(segment: int, arm: int | None) -> Part:
        price = MISSING if arm is None else plain(scenario.prices[arm])
        return bold(f"*{price}") if best and arm == best[segment] else price

    rows: list[list[Part]] = [
        [label_of(scenario, name, focus), *(cell(*entry) for entry in enumerate(arms))]
        for name, arms in favourites.items()
    ]
    if best:
        rows.insert(0, ["exact best", *(plain(scenario.prices[arm]) for arm in best)])
    names, gap = [name[:12] for name in scenario.segments], 1 if width < 100 else 2
    if widest(table(["", *names], rows, gap=gap)) > width:
        names = ["\n".join(wrap(name, 6)[:2]) for name in names]
    cut = widest(table(["", *names], rows, gap=gap)) > width
    return table([f"first of {len(names)}" * cut, *names], rows, gap=gap, width=width)


def best_arms(market: Market, step: int) -> list[int]:
    return [int(crowd.rewards.argmax()) for crowd in market.crowds_at(step)]


def shares_panel(scene: BanditScene) -> Panel:
    what = (
        "Price offered most to each segment" if scene.run.scenario.segments else "Share of offers"
    )
    note = "" if scene.hidden else " · * the best price"
    return Panel(line(bold(what), faint(note)), scene.slowly(_shares))


def _shares(scene: BanditScene, width: int, height: int) -> Block:
    run, step = scene.run, scene.step
    best = None if scene.hidden else best_arms(run.market_at(step), step)
    room = height - 1 - 2 * bool(run.scenario.segments)
    names = [run.names[i] for i in window(len(run.names), run.names.index(scene.focus), room)]
    if run.scenario.segments:
        favourites = {
            name: [int(row.argmax()) if row.any() else None for row in run.offers(name, step)]
            for name in names
        }
        return segment_table(run.scenario, best, favourites, width, scene.focus)
    shares = {name: run.counts(name, step).shares for name in names}
    return share_table(run.scenario, shares, best[0] if best else None, width, scene.focus)


def history_panel(scene: BanditScene) -> Panel:
    note = " · offers by customer" + ("" if scene.hidden else ", ┈ the best price")
    return Panel(line(scene.label(scene.focus), faint(note)), scene.slowly(_history))


def _history(scene: BanditScene, width: int, height: int) -> Block:
    """A row for each price, shaded by its share of the offers at that time."""
    run, axis, prices = scene.run, step_axis(scene), np.array(scene.run.scenario.prices)
    groups = np.array_split(np.argsort(prices), max(1, min(len(prices), height - 1)))
    labels = [plain(prices[g[0]]) + ("+" if len(g) > 1 else "") for g in groups]
    margin = max(map(len, labels))
    columns = max(1, width - margin - 1)
    edges = np.linspace(0, axis.high, columns + 1)
    starts = edges[:-1].astype(int)
    starts = starts[starts < scene.step]
    stops = np.minimum(np.maximum(edges[1 : len(starts) + 1].astype(int), starts + 1), scene.step)
    arms = run.tracks[scene.focus]["arm"]
    offers = np.zeros((len(starts), len(prices)))
    best = np.full(len(starts), -1)
    for column, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        offers[column] = np.bincount(arms[start:stop], minlength=len(prices)) / (stop - start)
        if not scene.hidden and not run.scenario.segments:
            [best[column]] = best_arms(run.market_at(int(stop)), int(stop))
    style, thickness = scene.ink(scene.focus).style, max(1, min(3, (height - 1) // len(groups)))
    block: Block = []
    for group, label in reversed(list(zip(groups, labels, strict=True))):
        shares, is_best = offers[:, group].sum(axis=1), np.isin(best, group)
        cells = [
            ("┈", FAINT) if wanted and not share else (shade(share), style if share else PLAIN)
            for share, wanted in zip(shares, is_best, strict=True)
        ]
        starred = len(is_best) > 0 and is_best[-1]
        for layer in range(thickness):
            middle = layer == thickness // 2
            name = fit(Segment(label * middle, BOLD if starred else FAINT), margin, ">")
            block.append(
                line(name, bold("*") if starred and middle else faint("│"), cells_to_line(cells))
            )
    return [*block, line(" " * margin, faint("└"), axis.line(columns))]
