"""A log's data against what was fitted to it."""

import numpy as np

from engine.fit.bookings.fit import BookingFit
from engine.fit.offers.fit import OfferFit
from engine.formatting import MISSING, amount, count, decimals_for, percent, plain
from tui.draw import palette
from tui.draw.axes import Horizontal
from tui.draw.chart import Series, Spans, chart
from tui.draw.palette import TRUTH
from tui.draw.text import Block, Panel, Part, bold, faint, indented, line, panels, table
from tui.reports.fit import bookings


def size(fit: OfferFit | BookingFit) -> str:
    if isinstance(fit, BookingFit):
        return bookings.size(fit)
    offers, sales = (amount(part.sum(), 0) for part in (fit.offers, fit.sales))
    return f"{count(fit.row_count, 'row')}, {offers} offers, {sales} sales"


def sections(fit: OfferFit | BookingFit, width: int, height: int) -> Block:
    height = max(10, min(height, 16))
    if isinstance(fit, BookingFit):
        return bookings.sections(fit, width, height)
    return _offers(fit, width, height)


def _offers(fit: OfferFit, width: int, height: int) -> Block:
    prices, ink = fit.prices, palette.ink(0)
    fine = np.linspace(prices.min(), prices.max(), 60)
    edge = (prices.max() - prices.min()) / 25
    axis = Horizontal(prices.min() - edge, prices.max() + edge)

    def panel(title: str, *, as_reward: bool) -> Panel:
        at_fine, at_prices = ((p - fit.unit_cost if as_reward else 100) for p in (fine, prices))
        series = [
            Series(fine, at_fine * fit.chance(fine), TRUTH, fit.chosen.name),
            Series(prices, at_prices * fit.rates, ink, "seen, 95% range", "points"),
        ]
        low, high = np.sort([at_prices * end for end in fit.observed_band], axis=0)
        spans = [Spans(prices, low, high, ink)] if len(prices) <= 30 else []
        heading = line(bold(title), faint(" by price"))
        return Panel(heading, lambda w, h: chart(w, h, axis, series, spans=spans, including=[0]))

    block = panels(
        width,
        height,
        panel("Chance of a sale, %", as_reward=False),
        panel("Reward a visitor", as_reward=True),
    )
    least = min(candidate.bic for candidate in fit.candidates)
    rows: list[list[Part]] = [
        [
            bold(each.name + " (chosen)") if each.chosen else each.name,
            amount(each.bic - least, 1),
            MISSING if np.isnan(each.fit_chance) else percent(each.fit_chance, 1),
            plain(round(each.best_price, decimals_for(each.best_price))),
        ]
        for each in fit.candidates
    ]
    header = ["curve", "BIC above\nthe least", "chance of so\npoor a fit", "its best\nprice"]
    return block + indented(table(header, rows, gap=3), 2)
