"""A log's data against what was fitted to it."""

import numpy as np

from engine.fit.bookings.fit import BookingFit
from engine.fit.offers.fit import OfferFit
from engine.formatting import MISSING, amount, count, decimals_for, percent, plain
from tui.airfare.grids import value_grid
from tui.airfare.results import LONGEST_GRID
from tui.draw import palette
from tui.draw.axes import Horizontal
from tui.draw.chart import Series, Spans, chart
from tui.draw.palette import TRUTH
from tui.draw.text import FRAME, Block, Panel, Part, bold, faint, indented, line, panels, table

MOST_SEGMENTS_CHARTED = 8


def size(fit: OfferFit | BookingFit) -> str:
    if isinstance(fit, BookingFit):
        return f"{count(fit.row_count, 'row')}, {count(fit.flights, 'flight')}"
    offers, sales = (amount(part.sum(), 0) for part in (fit.offers, fit.sales))
    return f"{count(fit.row_count, 'row')}, {offers} offers, {sales} sales"


def sections(fit: OfferFit | BookingFit, width: int, height: int) -> Block:
    height = max(10, min(height, 16))
    return (
        _offers(fit, width, height) if isinstance(fit, OfferFit) else _bookings(fit, width, height)
    )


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


def _bookings(fit: BookingFit, width: int, height: int) -> Block:
    segments = np.unique(
        np.linspace(0, len(fit.fitted_demand) - 1, MOST_SEGMENTS_CHARTED).astype(int)
    )
    order = np.argsort(fit.fares)
    fares, series = fit.fares[order], []
    for index, segment in enumerate(segments):
        ink = palette.ink(index)
        series.append(Series(fares, fit.fitted_demand[segment, order], ink._replace(symbol="")))
        series.append(
            Series(fares, fit.observed_sales[segment, order], ink, f"P{segment + 1}", "points")
        )
    axis = Horizontal(fares[0], fares[-1])
    title = line(bold("Fitted demand and mean sales"), faint(" by fare; a sell-out caps sales"))
    block = panels(width, height, Panel(title, lambda w, h: chart(w, h, axis, series)))
    grids = [
        ("TD", " from the log vs exact", fit.td_values, fit.td_fixed_point),
        ("Monte Carlo", " from the log vs exact", fit.monte_carlo_values, fit.exact_values),
    ]
    inner = width // 2 - FRAME
    boxes = [
        Panel(line(bold(name), faint(note)), value_grid(learned, exact, inner, LONGEST_GRID))
        for name, note, learned, exact in grids
    ]
    return block + panels(width, None, *boxes)
