"""The advice from a log of bookings, the demand behind it, and the values learned from the log."""

import numpy as np
from rich.segment import Segment

from engine.airfare.market.bands import Bands
from engine.arrays import Floats, Ints
from engine.experiment.statistics import ratio
from engine.fit.bookings.fit import BookingFit
from engine.formatting import amount, count, decimals_for, plain, span
from tui.draw import palette
from tui.draw.axes import Horizontal
from tui.draw.chart import Series, chart
from tui.draw.scales import Levels
from tui.draw.text import (
    FRAME,
    Block,
    Panel,
    Part,
    bold,
    faint,
    fit,
    flowed,
    line,
    panels,
    table,
    widest,
    width_of,
)

MOST_SEGMENTS_CHARTED = 4
_NARROWEST_CHART, _MOST_SEGMENTS_VALUED = 40, 8
_RARE = 0.002  # of flights


def size(result: BookingFit) -> str:
    return f"{count(result.row_count, 'row')}, {count(result.flights, 'flight')}"


def sections(result: BookingFit, width: int, height: int) -> Block:
    demand, (_, advised, gain) = _demand(result), result.verdict
    if advised is None or gain is None or result.reached is None:
        return [*panels(width, height, demand), [], *_values(result, width)]
    fares = _fare_table(result, advised, result.reached, width - FRAME)
    mean, low, high = (amount(100 * end, 1, signed=True) for end in gain)
    title = line(bold(f"Advised fares: {mean}%"), faint(f" (95%: {low} to {high})"))
    inner = max(widest(fares), width_of(title))
    if inner + 2 * FRAME + _NARROWEST_CHART <= width:
        block = panels(width, max(height, len(fares) + 2), Panel(title, fares, inner), demand)
    else:
        block = panels(width, None, Panel(title, fares)) + panels(width, height, demand)
    return [*block, [], *_values(result, width)]


def _fare_table(result: BookingFit, advised: Ints, reached: Floats, width: int) -> Block:
    """A row for each band and a column for each segment, wrapped if there are many."""
    fares, bands = result.fares[advised], result.layout.bands
    base = result.layout.base_fare
    colours = Levels.about_zero((result.fares - base).tolist()).colour(fares - base)
    wide = max(7, *(len(plain(fare)) + 4 for fare in fares.flat))

    def cell(segment: int, band: int) -> Part:
        fare, usual = fares[segment, band], result.usual_fares[segment, band]
        if reached[segment, band] < _RARE:
            return fit(faint(f"{plain(fare)}   "), wide, ">")
        mark = "▲" if fare > usual else "▼" if fare < usual else " "
        colour = int(colours[segment, band])
        style = palette.style(palette.text_on(colour), colour)
        return Segment(f"{plain(fare)} {mark} ".rjust(wide), style)

    days, seats = result.day_spans, _seat_spans(bands)
    across, block = max(1, (width - 10) // (wide + 1)), []
    for first in range(0, len(fares), across):
        shown = range(first, min(first + across, len(fares)))
        header = ["seats\nbooked", *(f"days \n{days[s]} " for s in shown)]
        rows = [[name, *(cell(s, band) for s in shown)] for band, name in enumerate(seats)]
        block += table(header, rows, gap=1)
    key = [
        "Columns are days before departure.",
        "▲▼ above or below today's usual.",
        "Unshaded states are seldom reached.",
    ]
    return block + flowed([faint(words) for words in key], max(widest(block), 40))


def _seat_spans(bands: Bands) -> list[str]:
    return [span(low, end - 1) for low, end in zip(bands.lowest, bands.ends, strict=True)]


def _demand(result: BookingFit) -> Panel:
    """Each line spans the fares that the log supports, and each point is what was seen."""
    last, series = len(result.fitted_demand) - 1, []
    for index, segment in enumerate(
        np.unique(np.linspace(0, last, MOST_SEGMENTS_CHARTED).astype(int))
    ):
        ink, tried = palette.ink(index), np.isin(result.fares, result.supported_fares[segment])
        fares, fitted = result.fares[tried], result.fitted_demand[segment, tried]
        seen = fitted * ratio(result.observed_sales, result.fitted_sales)[segment, tried]
        series.append(Series(fares, fitted, ink._replace(symbol="")))
        series.append(Series(fares, seen, ink, f"{result.day_spans[segment]} days", "points"))
    axis = Horizontal(result.fares[0], result.fares[-1])
    title = line(bold("Demand by fare"), faint(" fitted, and seen allowing for sell-outs"))
    return Panel(title, lambda w, h: chart(w, h, axis, series))


def _values(result: BookingFit, width: int) -> Block:
    """Side by side if both fit whole."""
    pairs = {
        "TD": (result.td_values, result.td_fixed_point),
        "Monte Carlo": (result.monte_carlo_values, result.exact_values),
    }
    grids = {name: _value_grid(result, *pair, width - FRAME) for name, pair in pairs.items()}
    note = faint(" revenue to come at today's fares")
    boxes = [Panel(line(bold(name), note), grid) for name, grid in grids.items()]
    if max(map(widest, grids.values())) <= width // 2 - FRAME:
        return panels(width, None, *boxes)
    return [row for box in boxes for row in panels(width, None, box)]


def _value_grid(result: BookingFit, learned: Floats, fitted: Floats, width: int) -> Block:
    """Each value learned from the log, with the scenario's beneath. JSON has every state."""
    decimals = decimals_for(float(np.nan_to_num(fitted).max()))
    rows: list[list[Part]] = []
    for segment, days in enumerate(result.day_spans[:_MOST_SEGMENTS_VALUED]):
        rows.append([f"{days} days", *(amount(value, decimals) for value in learned[segment])])
        beneath = (faint(amount(value, decimals)) for value in fitted[segment])
        rows.append([faint("  by the fit"), *beneath])
    header = ["seats booked", *_seat_spans(result.layout.states)]
    cut = len(learned) > _MOST_SEGMENTS_VALUED or widest(table(header, rows, gap=1)) > width
    return table(header, rows, gap=1, width=width) + [line(faint("JSON has the rest."))] * cut
