"""The tables that `run --table` prints for people. CSV and JSON have every digit."""

from itertools import groupby

from engine.airfare.exact.figures import FareRange, fare_ranges
from engine.airfare.study.summary import AirfareSummary
from engine.airfare.study.tables import Entry
from engine.formatting import amount, percent, plain, span
from tui.airfare.seats import figure_table
from tui.airfare.words import Words
from tui.draw.text import (
    FRAME,
    Block,
    Line,
    Panel,
    Part,
    bold,
    faint,
    fit,
    flowed,
    line,
    panels,
    table,
    width_of,
)
from tui.scene import label_of


def figures(summary: AirfareSummary, width: int) -> Block:
    note = "; a learner's are of its policy as run 0 ended" * bool(summary.scenario.learners)
    title = Words(summary.scenario).heading("Seats and customers", f"exact{note}")
    body = figure_table(summary.solution, summary.performances, width - FRAME)
    return panels(width, None, Panel(title, body))


def fares(summary: AirfareSummary, width: int) -> Block:
    scenario, market, words = summary.scenario, summary.solution.market, Words(summary.scenario)

    decimals = max(len(plain(round(fare, 4)).partition(".")[2]) for fare in market.fares.tolist())
    names = [words.money(fare, 2 if decimals == 1 else decimals) for fare in market.fares.tolist()]

    def cell(each: FareRange) -> Line:
        seats = span(each.fewest, each.most)
        action = int(each.chances.argmax())
        chance = f" {percent(each.chances[action])}" * bool(each.chances[action] < 0.995)
        return line(faint(seats + " "), bold(names[action]), faint(chance))

    block: Block = []
    for entry in summary.entries:
        ranges = list(fare_ranges(market, entry.performance.plan, scenario.fewest_held))
        size = max((width_of(cell(r)) for r in ranges), default=0)
        margin = len(words.days_to_go(0)) + 2
        rows: Block = []
        for segment, own in groupby(ranges, lambda each: each.segment):
            cells = flowed([fit(cell(each), size, ">") for each in own], width - FRAME - margin)
            heads = [words.days_to_go(segment), *[""] * len(cells)]
            rows += [line(fit(head, margin), row) for head, row in zip(heads, cells, strict=False)]
        block += panels(width, None, Panel(_title(summary, entry, "fares by seats booked"), rows))
    return block


def bookings(summary: AirfareSummary, width: int) -> Block:
    header, block = ["days to go", "mean", "sd", "5%", "median", "95%"], []
    for entry in summary.entries:
        rows: list[list[Part]] = [
            [f"{days:,}", amount(mean, 1), amount(sd, 1), *(f"{count:,}" for count in counts)]
            for days, mean, sd, *counts in zip(
                [*summary.scenario.days_before, 0], *entry.performance.curve, strict=True
            )
        ]
        title = _title(summary, entry, "seats booked")
        block += panels(width, None, Panel(title, table(header, rows, left=0, gap=3)))
    return block


def bid_prices(summary: AirfareSummary, width: int) -> Block:
    scenario, solution, words = summary.scenario, summary.solution, Words(summary.scenario)
    spans = zip(solution.bands.lowest.tolist(), (solution.bands.ends - 1).tolist(), strict=True)
    header = ["", *(span(fewest, most) for fewest, most in spans)]
    rows = [
        [words.days_to_go(segment), *map(words.price, prices)]
        for segment, prices in enumerate(solution.bid_prices_by_band)
    ]
    title, block = words.heading("Bid price", "one more seat's worth, by seats booked"), []
    size = max(len(cell) for row in (header, *rows) for cell in row[1:]) + 2
    across = max(1, (width - FRAME - len(words.days_to_go(0))) // size)
    for first in range(1, len(scenario.bands) + 1, across):
        head, *body = ([row[0], *row[first : first + across]] for row in (header, *rows))
        block += panels(width, None, Panel(title, table(head, body)))
    return block


def _title(summary: AirfareSummary, entry: Entry, what: str) -> Line:
    scenario, words = summary.scenario, Words(summary.scenario)
    name = bold("The optimum") if entry.role == "optimum" else label_of(scenario, entry.name)
    when = " as run 0 ended" * (entry.role == "learner")
    earns = words.money(entry.performance.revenue)
    return line(name, faint(f"{when} earns {earns}: {words.say(what)}"))


TABLES = {"figures": figures, "fares": fares, "bookings": bookings, "bid-prices": bid_prices}
