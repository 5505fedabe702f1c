"""One flight crossing the map of its states."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from engine.airfare.learning.explanation import Change, Explanation
from engine.airfare.market.bands import Bands
from engine.arrays import Floats
from engine.formatting import count
from tui.airfare.layers import Layer, money_labels
from tui.airfare.state_map import StateMap
from tui.airfare.update import EARNED, GUESS, LEARNS, glow, guessed_states
from tui.airfare.words import AirfareScene, Words, fare_name
from tui.draw import palette
from tui.draw.text import Block

TRAILS = 3
CANCELLING = 0.25  # the share of a segment's days over which its cancellations are drawn
# The share of a step's time in which the flight moves. When updates walk back, they take the rest.
MOVING, MOVING_BEFORE_A_WALK = 0.7, 0.2


class Path(NamedTuple):
    """Bookings by day. A step's cancellations and then its sales are spread out, for show only."""

    days: Floats  # as each segment began, and now
    booked: Floats
    dip_days: Floats = np.zeros(0)  # [segment]: when its cancellations are over
    dips: Floats = np.zeros(0)  # and the bookings that are left

    @classmethod
    def of(cls, scene: AirfareScene, step: int) -> Self:
        """The flight of `step`, as far as that step takes it."""
        run, sale = scene.run, scene.run.sale(scene.focus, step)
        sales, rows = run.sales(scene.focus), slice(step - 1 - sale.segment, step)
        booked = np.append(sales.booked[rows], sale.held).astype(float)
        days = np.cumsum([0.0, *run.scenario.segment_days[: sale.segment + 1]])
        dips = booked[1:] - sales.sold[rows]
        return cls(
            days, booked, days[:-1] + CANCELLING * np.diff(days) * (dips < booked[:-1]), dips
        )

    def points(self, first: int = 0) -> tuple[Floats, Floats]:
        """The line to draw, from the start of segment `first`."""
        after = np.arange(1, len(self.days))
        days = np.insert(self.days, after, self.dip_days)
        booked = np.insert(self.booked, after, self.dips)
        return days[2 * first :], booked[2 * first :]

    def partly(self, share: float) -> "Path":
        """With only that share of its last segment's days gone."""
        day = self.days[-2] + math.ceil(min(share, 1) * (self.days[-1] - self.days[-2]))
        shown = Path(*(part.copy() for part in self))
        shown.days[-1], shown.booked[-1] = day, round(float(np.interp(day, *self.points())))
        if day < self.dip_days[-1]:
            shown.dip_days[-1], shown.dips[-1] = day, shown.booked[-1]
        return shown


class Moment(NamedTuple):
    """How much of a step has been shown."""

    path: Path | None
    made: tuple[Change, ...] = ()
    to_come: tuple[Change, ...] = ()

    @classmethod
    def of(cls, scene: AirfareScene, explanation: Explanation) -> Self:
        run, changes, through = scene.run, explanation.changes, scene.through
        if scene.upcoming is not None and not scene.step % run.stride:
            return cls(Path(np.zeros(1), np.array([float(scene.upcoming)])))
        if not scene.step:
            return cls(None)
        path = Path.of(scene, scene.step)
        if len(changes) < 2:
            return cls(path.partly(through / MOVING), changes)
        walked = max(0, through - MOVING_BEFORE_A_WALK) / (1 - MOVING_BEFORE_A_WALK)
        made = min(len(changes), 1 + int(walked * len(changes)))
        if through == 1 and scene.selected in (walk := walk_of(scene, explanation)):
            made = walk.index(scene.selected) + 1
        return cls(path.partly(through / MOVING_BEFORE_A_WALK), changes[:made], changes[made:])


def walk_of(scene: AirfareScene, explanation: Explanation) -> list[int]:
    """The numbers of the states that this step walks back through. Selecting one stops it there."""
    if len(explanation.changes) < 2 or scene.focus in scene.run.learners:
        return []
    states = (change.state for change in explanation.changes)
    return [segment * len(scene.run.bands) + band for segment, band in states]


def flight_map(
    scene: AirfareScene,
    bands: Bands,
    layer: Layer,
    explanation: Explanation,
    moment: Moment,
    width: int,
    height: int,
) -> Block:
    run, path, deciding = scene.run, moment.path, scene.upcoming is not None
    with_sales = height >= 11 or height > 2 * len(bands) + 1
    floor = run.solution_at(scene.step).fewest_likely if run.scenario.cancellations else None
    chart = StateMap(run.scenario, bands, width, height, below=with_sales, floor=floor)
    chart.paint(layer.colours, layer.bands, crowded=True)
    if run.scenario.booking_limit > run.scenario.capacity:
        chart.mark_capacity(named=True)
    chart.make_clickable(run.bands)
    flown = (scene.step - (not deciding)) // run.stride
    trails = 0 if scene.focus in run.learners else TRAILS if height > 14 else 1
    for flight in range(max(0, flown - trails), flown):
        chart.trail(*Path.of(scene, (flight + 1) * run.stride).points())
    walks = len(explanation.changes) > 1 and not deciding
    # Yellow would be lost among the colours of the fares.
    ink = None if scene.focus in run.learners else LEARNS
    if path:
        chart.track(*path.points(), ink)
        # The whole step's line, so that labels hold still while it is drawn.
        chart.keep_clear(*(path if deciding else Path.of(scene, scene.step)).points())
    if path and not deciding and (explanation.credits or explanation.window):
        _show_reach(chart, path, explanation)
    if path and walks and ink:
        chart.track(*path.points(moment.made[-1].state[0]), EARNED)
    if path and chart.has_room("000"):
        for day, booked in zip(path.days[:-1], path.booked[:-1], strict=True):
            chart.stop(day, booked, ink)
    if scene.focus in run.learners and bands is run.learners[scene.focus].bands:
        for state in explanation.replayed:
            chart.dot(state, "◆")
    chart.label(layer.labels, layer.colours, layer.bands)
    if scene.selected is not None and bands is run.bands:
        state = divmod(scene.selected, len(bands))
        texts = [lines[0] for lines in layer.labels(state)]
        chart.mark(state, texts or ["◆"], palette.WHITE)
    if not path:
        return chart.block()
    if deciding:
        here = (len(path.days) - 1, int(bands.of_seats[int(path.booked[-1])]))
        chart.mark(here, ["you are here", "here", "?"], LEARNS)
    else:
        _mark_states(scene, chart, explanation, moment)
        if window := explanation.window:
            chart.bracket(window, [count(len(window), "reward"), str(len(window))], EARNED)
    if with_sales:
        _list_sales(scene, chart, path, moment.made if walks and ink else ())
    if walks:
        back = moment.made[-1].state[0]
        chart.pin(path.days[back], path.booked[back], "◀", EARNED)
    plane = "✈" if run.scenario.names.episode == "flight" else "●"
    chart.pin(path.days[-1], path.booked[-1], plane, LEARNS)
    return chart.block()


def _show_reach(chart: StateMap, path: Path, explanation: Explanation) -> None:
    """How far back along the flight this step's news goes."""
    traces, window = np.zeros(len(path.days) - 1), explanation.window
    traces[window.start if window else -1 :] = 1
    for credit in explanation.credits:
        traces[credit.state[0]] = credit.eligibility
    days, booked = path.points()
    for segment, colour in enumerate(glow(traces)):
        at = slice(2 * segment, 2 * segment + 3)
        chart.track(days[at], booked[at], colour)


def _mark_states(
    scene: AirfareScene, chart: StateMap, explanation: Explanation, moment: Moment
) -> None:
    run, words = scene.run, Words(scene.run.scenario)
    sale = run.sale(scene.focus, scene.step)
    if scene.focus in run.scenario.learners:
        # Its map shows the fare that it holds best, which need not be the one that it played.
        played, band = fare_name(sale.adjustment), int(chart.bands.of_seats[sale.booked])
        chart.mark((sale.segment, band), [f"played {played}", played], LEARNS)
        return
    if not chart.has_room("waits"):
        return  # a chip would cover its neighbours; the line and the equation must do
    for state in [*explanation.waiting, *(change.state for change in moment.to_come)]:
        chart.mark(state, ["waiting", "waits"], palette.GREY)
    if scene.layer not in ("", "learned"):
        return
    for change in moment.made:
        chart.mark(change.state, money_labels(words, change.update.after), LEARNS)
    for change in moment.made[-1:]:
        for state, value in guessed_states(change, sale.segment).items():
            chart.mark(state, money_labels(words, value), GUESS)


def _list_sales(scene: AirfareScene, chart: StateMap, path: Path, walked: Sequence[Change]) -> None:
    """Under each segment, what it sold; once walked back over, all that was earned from it on."""
    last, words = len(path.days) - 2, Words(scene.run.scenario)
    returns = {change.state[0]: change.update.target for change in walked}
    deciding, latest = scene.upcoming is not None, min(returns, default=last)
    for segment in range(last + 1) if chart.has_room("000") else [latest] * (not deciding):
        if segment in returns:
            full, *shorter = money_labels(words, returns[segment])
            texts = [f"◀ {full} from here", f"◀ {full}", *shorter]
            chart.beneath(segment, texts, EARNED, always=segment == latest)
            continue
        sale = scene.run.sale(scene.focus, scene.step - last + segment)
        fare = fare_name(sale.adjustment)
        sold = f"{path.booked[segment + 1] - path.dips[segment]:,.0f}"
        texts = [f"sold {sold} at {fare}", f"{sold} at {fare}", sold]
        if lost := int(path.booked[segment] - path.dips[segment]):
            texts = [f"{lost:,} cancel, {sold} at {fare}", f"−{lost:,} +{sold} at {fare}"]
            texts += [f"−{lost:,} +{sold}", sold]
        elif path.booked[segment + 1] != sale.held:
            texts = [f"selling at {fare}: {sold}", f"{sold}… at {fare}", sold]
        now = segment == last and not deciding
        chart.beneath(
            segment, texts[: len(texts) - now], LEARNS if now else palette.GREY, always=now
        )
    if deciding:
        pick = fare_name(scene.run.scenario.adjustments[scene.pick or 0])
        chart.beneath(last + 1, [f"{pick}?"], LEARNS, always=True)
