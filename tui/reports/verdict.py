"""A study of a fitted scenario: who leads in its possible markets, and whether that is clear."""

import math
from collections.abc import Callable
from typing import Any

from engine.experiment.statistics import Interval
from engine.experiment.study import Summary
from engine.experiment.verdict import RELIES, Verdict
from engine.formatting import count, listing, percent
from engine.studies import verdict_of
from tui.draw.marks import bar, range_bar
from tui.draw.palette import FAINT
from tui.draw.text import (
    FRAME,
    Block,
    Panel,
    Part,
    bold,
    faint,
    indented,
    line,
    panels,
    paragraph,
    table,
    widest,
)
from tui.scene import ink_of, label_of

Money = Callable[[float], str]
FEW_RUNS = 5  # to a market
KEY = (
    "Intervals span 95% of the markets that the log leaves possible, so more runs will not close "
    "them. What is marked best, true or exact below is so only on the fitted demand."
)


def standings(summary: Summary[Any], money: Money, width: int, focus: str) -> Block:
    scenario, verdict = summary.scenario, verdict_of(summary)
    gaps = [end for each in verdict.standings.values() for end in each.behind_leader]
    ends = min(0, *gaps), max(0, *gaps)

    def row(name: str, room: int) -> list[Part]:
        (figure, behind, leads, _), ink = verdict.standings[name], ink_of(scenario, name)
        span = range_bar(ends, room, ink, (behind.low, behind.high), behind.mean, 0)
        gap: list[Part] = [money(behind.mean), _span(behind, money), span]
        return [
            label_of(scenario, name, focus),
            money(figure.mean),
            line(bar(leads, 8, ink.style), f"{percent(leads):>5}"),
            *(["", "", ""] if name == verdict.leader else gap),
        ]

    def drawn(room: int) -> Block:
        header = ["", "mean", "markets\nthat it leads", "behind\nthe first", "95% interval", ""]
        return table(header, [row(name, room) for name in verdict.standings], width=width - FRAME)

    title = line(
        bold(verdict.measure.words.capitalize()),
        faint(f" in {count(verdict.markets, 'possible market')}"),
    )
    body = drawn(min(40, max(6, width - FRAME - widest(drawn(0)))))
    key = indented(paragraph(KEY, width - 2, FAINT))
    return [*panels(width, len(body) + 1, Panel(title, body)), *key, []]


def findings(summary: Summary[Any], money: Money) -> list[str]:
    """The main one comes first."""
    verdict = verdict_of(summary)
    found = [_about_leader(verdict, money)]
    if verdict.beaten and not verdict.winner:
        found.append(f"Clearly behind {verdict.leader}: {listing(verdict.beaten)}.")
    found += [
        f"{name} {reliance(each.unsupported)}"
        for name, each in verdict.standings.items()
        if each.unsupported > RELIES
    ]
    if summary.runs < FEW_RUNS * (markets := summary.scenario.possible_markets):
        found.append(
            f"With {count(summary.runs, 'run')} for {count(markets, 'market')}, luck may widen "
            f"the intervals too; {FEW_RUNS * markets:,} runs would leave less of it."
        )
    return found


def reliance(share: float) -> str:
    return (
        f"makes {percent(share)} of its sales at fares that the log does not support, so its "
        "figure is no promise."
    )


def _span(interval: Interval, money: Money) -> str:
    return "" if math.isnan(interval.low) else f"{money(interval.low)} to {money(interval.high)}"


def _about_leader(verdict: Verdict, money: Money) -> str:
    (leader, first), *others = verdict.standings.items()
    words, markets = verdict.measure.words, count(verdict.markets, "possible market")
    if math.isnan(first.figure.low):
        return f"{leader} comes first, but one run in one possible market proves nothing."
    if not others:
        return (
            f"In the {markets}, {leader}'s {words} is {money(first.figure.mean)} "
            f"(95% interval {_span(first.figure, money)})."
        )
    second, gap = others[0][0], others[0][1].behind_leader
    lead = (
        f"{words} is {money(gap.mean)} {'more' if verdict.measure.more_is_better else 'less'} "
        f"than {second}'s (95% interval {_span(gap, money)})."
    )
    if verdict.winner:
        return f"{leader} does best, leading in {percent(first.leads)} of the {markets}: its {lead}"
    shares = [
        f"{name} in {percent(each.leads)}"
        for name, each in sorted(others, key=lambda other: -other[1].leads)
        if each.leads
    ]
    led = listing([f"{leader} leads in {percent(first.leads)} of the {markets}", *shares], 4)
    return f"The log cannot tell which does best: {led}. On average, {leader}'s {lead}"
