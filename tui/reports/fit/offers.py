"""A price test: what each price gains, and the curve behind that."""

from rich.segment import Segment

from engine.errors import printable
from engine.fit.offers.answer import Answer
from engine.fit.offers.fit import OfferFit
from engine.fit.offers.words import headline, signed
from engine.formatting import amount, count, percent, plain
from tui.draw import palette
from tui.draw.axes import Horizontal
from tui.draw.chart import Level, Series, Spans, chart
from tui.draw.marks import bar, range_bar
from tui.draw.palette import ACCENT, BOLD, GHOST, GOOD, PLAIN, TRUTH
from tui.draw.text import (
    Block,
    Panel,
    Part,
    bold,
    faint,
    indented,
    line,
    panels,
    paragraph,
    rule,
    table,
    widest,
)

MOST_CHARTED = 4
BOTH_CHARTS = 100  # the width at which the chance of a sale gets a chart too


def size(fit: OfferFit) -> str:
    parts = (fit.row_count, "row"), (fit.offer_count, "offer"), (fit.sale_count, "sale")
    return ", ".join(count(*part) for part in parts)


def sections(fit: OfferFit, width: int, height: int) -> Block:
    block: Block = []
    for name, answer in fit.answers.items():
        if name:
            words = paragraph(headline(answer), width - 2)
            block += [[]] * bool(block) + indented([rule(printable(name), width - 2), *words, []])
        prices = indented(_prices(answer, width - 2))
        block += prices
        if len(fit.answers) <= MOST_CHARTED:
            block += [[], *_charts(answer, width, max(10, min(height - len(prices) - 1, 15)))]
    return block


def _prices(answer: Answer, width: int) -> Block:
    advice, gains = answer.advice, answer.gains
    ends = min(0, *(gain.low for gain in gains)), max(0, *(gain.high for gain in gains))
    over = "the mix" if answer.current is None else plain(answer.current)

    def row(index: int, room: int) -> list[Part]:
        price, gain, chance = answer.prices[index], gains[index], advice.chance_best[index]
        advised, today = price == advice.price, price == answer.current
        style, ink = (GOOD + BOLD, palette.ink(2)) if advised else (PLAIN, palette.ink(0))
        role = "today" if today else "leads" if advice.decision == "keep-testing" else "advice"
        span = range_bar(ends, room, ink._replace(symbol="●"), (gain.low, gain.high), gain.mean, 0)
        return [
            line(Segment(plain(price), style), faint(f" {role}" * bool(advised or today))),
            "" if today else Segment(signed(gain.mean), style),
            span,
            line(bar(chance, 6, GOOD if advised else ACCENT), f"{percent(chance):>5}"),
            percent(advice.next_split[index]),
            amount(answer.offers[index], 0),
            percent(answer.sales[index] / answer.offers[index], 1),
        ]

    header = ["price", f"gain over\n{over}", "with its\n95% interval", "chance of\nbeing best"]
    header += ["tomorrow's\nsplit", "visitors", "bought"]
    rows = range(len(gains))
    spare = width - widest(table(header, [row(index, 12) for index in rows]))
    return table(header, [row(index, 12 + min(max(spare, 0), 28)) for index in rows], width=width)


def _charts(answer: Answer, width: int, height: int) -> Block:
    prices, grid, ink = answer.prices, answer.model.grid, palette.ink(0)
    edge = (prices[-1] - prices[0]) / 25
    axis = Horizontal(prices[0] - edge, prices[-1] + edge)

    def panel(title: str, *, in_money: bool) -> Panel:
        on_grid, tried = (
            1000 * (p - answer.unit_cost) if in_money else 100 for p in (grid, prices)
        )
        curve = on_grid * answer.model.chances.mean(axis=0)
        low, high = tried * answer.observed_band
        series = [
            Series(grid, curve, TRUTH),
            Series(prices, tried * answer.rates, ink, "", "points"),
        ]
        today = "the mix" if answer.current is None else "today"
        levels = [Level(1000 * answer.today, today, GHOST._replace(symbol=""))] * in_money
        spans, ends = [Spans(prices, low, high, ink)], [low.min(), high.max()]
        return Panel(
            line(bold(title), Segment(f"  {ink.symbol} seen", ink.style), faint("  ┈ fit")),
            lambda w, h: chart(w, h, axis, series, levels, spans, including=ends),
        )

    money = "Profit" if answer.unit_cost else "Revenue"
    boxes = [panel(f"{money} from 1,000 visitors", in_money=True)]
    boxes += [panel("Chance of a sale, %", in_money=False)] * (width >= BOTH_CHARTS)
    return panels(width, height, *boxes)
