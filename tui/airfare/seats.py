"""How full do flights get, and what is a seat worth? What a revenue manager reads."""

from collections.abc import Mapping

import numpy as np
from rich.segment import Segment

from engine.airfare.exact.figures import BookingCurve, Performance
from engine.airfare.learning.explanation import State
from engine.airfare.solution import Solution
from engine.config.schema import YOU
from engine.experiment.statistics import ratio
from engine.formatting import amount, percent
from tui.airfare.flight_map import Path
from tui.airfare.state_map import StateMap
from tui.airfare.update import LEARNS
from tui.airfare.words import AirfareScene, Words
from tui.draw import palette
from tui.draw.axes import round_numbers
from tui.draw.headings import first_to_fit, key_row
from tui.draw.scales import Scale, swatch
from tui.draw.text import (
    FRAME,
    NARROW,
    Block,
    Panel,
    Part,
    faint,
    fit,
    indented,
    line,
    paired_width,
    panels,
    table,
    widest,
    window,
)
from tui.scene import ink_of, label_of

STRIPES = "Stripes: a seat's worth dips where the best fare rises."


def seats(scene: AirfareScene, width: int, height: int) -> Block:
    if scene.hidden:
        return [line(" The truth is hidden: t reveals it.")]
    run, solution = scene.run, scene.run.solution_at(scene.step)
    if scene.focus in run.scenario.unscored:
        return [line(f" {scene.focus} states no policy, so it has no exact figures.")]
    names = [*run.scenario.policies, *run.scenario.scored_learners]
    name = names[0] if scene.focus == YOU else scene.focus
    listed = [names[at] for at in window(len(names), names.index(name), max(1, height // 5))]
    performances = {each: _performance(scene, each) for each in listed}
    foot = figure_table(solution, performances, width - FRAME, name)
    path = Path.of(scene, scene.step) if scene.step else None
    maps = seat_maps(solution, name, performances[name].curve, width, height - len(foot), path)
    return maps + indented(foot)


def _performance(scene: AirfareScene, name: str) -> Performance:
    run, solution = scene.run, scene.run.solution_at(scene.step)
    if name not in run.scenario.learners:
        return solution.performance(name)
    fares = len(run.scenario.adjustments)
    return scene.keep(
        ("performance", name),
        lambda: solution.performance_of(run.policy(name, scene.step).plan(fares)),
    )


def figure_table(
    solution: Solution, performances: Mapping[str, Performance], width: int, focus: str = ""
) -> Block:
    """A row for the optimum, and one for each policy. The least needed columns go last."""
    scenario, words = solution.scenario, Words(solution.scenario)
    labels: list[Part] = [faint("  optimum"), *(label_of(scenario, n, focus) for n in performances)]
    each = [solution.optimal_performance, *performances.values()]
    figures = [performance.figures for performance in each]
    columns = {
        "revenue": [words.money(performance.revenue) for performance in each],
        "load\nfactor": [percent(f.load_factor, 1) for f in figures],
        "empty\nseats": [amount(f.empty_seats, 1) for f in figures],
        "turned\naway": [amount(f.turned_away, 1) for f in figures],
        "denied\nboarding": [amount(f.denied_boardings, 2) for f in figures],
        "average\nfare": [words.price(f.average_fare) for f in figures],
        "seats\nsold": [amount(f.seats_sold, 1) for f in figures],
    }
    if scenario.booking_limit == scenario.capacity:
        del columns["denied\nboarding"]
    if scenario.cancellations:
        columns["cancelled"] = [amount(f.cancellations, 1) for f in figures]
        columns["refunds"] = [words.money(f.refunds) for f in figures]
    if scenario.overbooking:
        columns["no-shows"] = [amount(f.no_shows, 1) for f in figures]
    header = [words.say(heading) for heading in ("mean, a flight", *columns)]
    rows = [[label, *row] for label, *row in zip(labels, *columns.values(), strict=True)]
    roomy = table(header, rows, gap=3)
    return roomy if widest(roomy) <= width else table(header, rows, width=width)


def seat_maps(
    solution: Solution,
    name: str,
    curve: BookingCurve,
    width: int,
    height: int,
    path: Path | None = None,
) -> Block:
    """The booking curve beside the bid prices, on the same axes, over their legends and a note."""
    scenario, words = solution.scenario, Words(solution.scenario)
    ink, days = ink_of(scenario, name), np.cumsum([0.0, *scenario.segment_days])
    floor, by_band = int(curve.low.min()), solution.bid_prices_by_band
    highest = float(np.nan_to_num(solution.bid_prices[:, floor:]).max())
    # Near the limit a price may be that of a passenger left behind, which would flatten the rest.
    dearest = min(highest, 1.5 * float(scenario.fares.max())) or 1.0
    scale = Scale.sequential(next(round_numbers(dearest, (1, 1.2, 1.5, 2, 3, 4, 5, 6, 8))))
    # Prices zigzag from seat to seat, so any one seat of a strip would be a poor sample.
    strips = StateMap(scenario, solution.bands, width, height - 3, floor=floor).strips
    prices = solution.bid_prices
    means = ratio(strips.means(np.nan_to_num(prices)), strips.means(1.0 * np.isfinite(prices)))

    def bookings(w: int, h: int) -> Block:
        chart = StateMap(scenario, solution.bands, w, h, floor=floor)
        chart.shade(days, curve.low, curve.high)
        chart.mark_capacity(named=True)
        chart.track(days, curve.mean, ink.colour)
        if path:
            chart.trail(path.days, path.booked, LEARNS)
            chart.pin(path.days[-1], path.booked[-1], "●", LEARNS)
        return chart.block()

    def labels(state: State) -> list[list[str]]:
        price = by_band[state]
        return (
            [] if np.isnan(price) else [[words.price(price, 3)], [amount(price, int(price < 9.95))]]
        )

    def bid_prices(w: int, h: int) -> Block:
        chart = StateMap(scenario, solution.bands, w, h, floor=floor)
        chart.paint(scale.colour(means), strips)
        chart.label(labels, scale.colour(by_band))
        chart.make_clickable(solution.bands)
        return chart.block()

    each, title = paired_width(width), words.heading("Booking curve")
    title = first_to_fit(each - FRAME, line(title, faint(" of "), label_of(scenario, name)), title)
    worth = words.heading("Bid price", "what one more seat is worth", each)
    key = line(Segment("⠶⠶", ink.style), faint(" mean  "), swatch(palette.BAND))
    key += line(faint(words.say(" 9 in 10 flights")))
    if width < NARROW:
        return [*panels(width, height - 2, Panel(title, bookings)), line(" ", key), []]
    striped = ((np.diff(means) < 0) & (np.diff(scale.colour(means)) != 0)).any()
    note = fit(faint(words.say(STRIPES) if striped else ""), width - 1, ">")
    block = panels(width, height - 2, Panel(title, bookings), Panel(worth, bid_prices))
    legend = scale.legend(lambda price: words.price(price, 3) + "+" * (0 < price < highest))
    this = line(Segment("⠤⠤", palette.style(LEARNS)), faint(" this one"))
    return [*block, line(" ", key_row([key, this] if path else [key], legend, width - 2)), note]
