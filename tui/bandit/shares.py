"""Tables of the prices that every strategy offered, for one run or for a study."""

from collections.abc import Mapping, Sequence
from textwrap import wrap

import numpy as np

from engine.arrays import Floats
from engine.bandit.market import Market
from engine.bandit.scenario import BanditScenario
from engine.formatting import MISSING, percent, plain
from tui.bandit.words import named
from tui.draw.marks import bar
from tui.draw.text import Block, Part, bold, line, table, widest
from tui.scene import LONGEST_NAME, ink_of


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
    length = min(24, room // len(arms) - 6)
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
        rows.append([named(scenario, name, focus), *cells])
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

    def cell(name: str, segment: int, arm: int | None) -> Part:
        if arm is None:
            return MISSING
        listed = arm < len(scenario.prices)
        offer = (
            scenario.prices[arm] if listed else scenario.offers_of(scenario.strategies[name])[arm]
        )
        price = MISSING if offer is None else plain(offer)
        return bold(f"*{price}") if best and arm == best[segment] else price

    rows: list[list[Part]] = [
        [named(scenario, name, focus), *(cell(name, *entry) for entry in enumerate(arms))]
        for name, arms in favourites.items()
    ]
    if best:
        rows.insert(0, ["true best", *(plain(scenario.prices[arm]) for arm in best)])
    names, gap = [name[:12] for name in scenario.segments], 1 if width < 100 else 2
    if widest(table(["", *names], rows, gap=gap)) > width:
        names = ["\n".join(wrap(name, 6)[:2]) for name in names]
    cut = widest(table(["", *names], rows, gap=gap)) > width
    corner = f"first of {len(names)}" if cut else "favourite"
    return table([corner, *names], rows, gap=gap, width=width)


def best_arms(market: Market, step: int) -> list[int]:
    return [int(crowd.rewards.argmax()) for crowd in market.crowds_at(step)]
