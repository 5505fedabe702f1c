"""A log of bookings against what was fitted to it."""

import numpy as np

from engine.fit.bookings.fit import BookingFit
from engine.formatting import count
from tui.airfare.grids import value_grid
from tui.airfare.results import LONGEST_GRID
from tui.draw import palette
from tui.draw.axes import Horizontal
from tui.draw.chart import Series, chart
from tui.draw.text import FRAME, Block, Panel, bold, faint, line, panels

MOST_SEGMENTS_CHARTED = 8


def size(fit: BookingFit) -> str:
    return f"{count(fit.row_count, 'row')}, {count(fit.flights, 'flight')}"


def sections(fit: BookingFit, width: int, height: int) -> Block:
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
