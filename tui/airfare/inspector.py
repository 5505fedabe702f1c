"""All about one state. States are numbered band by band within each segment."""

import numpy as np
from rich.segment import Segment

from engine.airfare.learning.explanation import State
from engine.arrays import Floats
from engine.config.schema import YOU
from engine.formatting import count, percent
from tui.airfare.layers import evaluated, true_values
from tui.airfare.policy import fares_of
from tui.airfare.update import GUESS
from tui.airfare.values import evaluator_ink, history_chart, settles_at
from tui.airfare.words import AirfareScene, Words, fare_name
from tui.draw.marks import bar, labelled
from tui.draw.palette import style
from tui.draw.text import Block, Part, bold, line, paragraph, rule, table, wrapped

MOST_DESTINATIONS = 4
HISTORY_ROWS = 8


def state_in_focus(scene: AirfareScene) -> int:
    """The one that the person selected, or else the flight's."""
    if scene.selected is not None or not scene.step:
        return scene.selected or 0
    sale = scene.run.sale(scene.focus, scene.step)
    return sale.segment * len(scene.run.bands) + sale.band


def about_state(scene: AirfareScene, number: int, width: int) -> Block:
    run, name, words = scene.run, evaluated(scene), Words(scene.run.scenario)
    state = divmod(number % (run.stride * len(run.bands)), len(run.bands))
    met = run.visits(name, scene.step)[state[0]]
    visits = words.say(f"{met[state[1]]:,} of {count(int(met.sum()), 'flight')} came here under ")
    block = [line(bold(words.state(state, run.bands))), line(visits, scene.label(name))]
    block += [*_fares(scene, state, width), []]
    block += _values(scene, state, width)
    if why := _why(scene, state):
        block += [[], rule("Why they differ", width), *paragraph(why, width)]
    if met[state[1]]:
        block += [[], rule(words.heading("Where flights went next"), width)]
        block += _destinations(scene, state, width)
        block += [[], rule("Its value so far", width)]
        block += history_chart(scene, state, width, HISTORY_ROWS)
    return block


def _fares(scene: AirfareScene, state: State, width: int) -> Block:
    """What the policy in focus charges over the state's seat counts, beside the best fares."""
    run, (segment, band) = scene.run, state
    seats = np.arange(run.bands.lowest[band], min(run.bands.ends[band], run.scenario.booking_limit))
    if scene.focus == YOU or not len(seats):
        return []

    def span(fares: Floats) -> Segment:
        known = np.unique(fares[np.isfinite(fares)].round(2))
        ends = dict.fromkeys(map(fare_name, [*known[:1], *known[-1:]]))
        return bold(" to ".join(ends) or "none yet")

    (bands, own), say = fares_of(scene, scene.focus), run.scenario.names.say
    told = line(say("Fare here: "), span(own[segment, bands.of_seats[seats]]))
    told += line(" under ", scene.label(scene.focus))
    if not scene.hidden:
        best = run.solution_at(scene.step).optimum.actions[segment, seats]
        told += line("; the best is ", span(np.array(run.scenario.adjustments, float)[best]))
    return wrapped(told, width)


def _values(scene: AirfareScene, state: State, width: int) -> Block:
    run, words, truth = scene.run, Words(scene.run.scenario), true_values(scene)
    rows: list[list[Part]] = []
    for name in run.scenario.evaluators:
        figures = [run.values(evaluated(scene), name, scene.step)[state]]
        if truth is not None:
            target = run.solution_at(scene.step).target(evaluated(scene), name)[state]
            figures += [target, truth[state]]
        rows.append([labelled(evaluator_ink(run.scenario, name), name), *map(words.money, figures)])
    header = ["revenue to come", "learned", "settles at", "true"]
    return table(header[: len(rows[0])], rows, gap=3, width=width)


def _why(scene: AirfareScene, state: State) -> str:
    """The evaluator's error, as the part that will fade and the part that will not."""
    run, name, words = scene.run, scene.evaluator, Words(scene.run.scenario)
    learned, truth = run.values(evaluated(scene), name, scene.step)[state], true_values(scene)
    if truth is None or np.isnan(learned - truth[state]):
        return ""

    def off(gap: float) -> str:
        return f"{words.money(abs(gap))} {'above' if gap > 0 else 'below'}"

    target, luck = settles_at(scene, name, state), "That is luck, and what is left of early errors."
    method = run.scenario.evaluators[name]
    if np.isnan(target):
        return f"{name} is {off(learned - truth[state])} the true value. {luck}"
    return (
        f"{name} is {off(learned - target)} where it settles. {luck} It settles "
        f"{off(target - truth[state])} the true value, and that will stay. "
        + words.say(
            f"This is the {method.TARGET}: {method.TARGET_IDEA[0].lower()}{method.TARGET_IDEA[1:]}"
        )
    )


def _destinations(scene: AirfareScene, state: State, width: int) -> Block:
    run, words, (segment, band) = scene.run, Words(scene.run.scenario), state
    sales, rows = run.sales(evaluated(scene)), slice(segment, scene.step, run.stride)
    held = sales.held(rows)[run.bands.of_seats[sales.booked[rows]] == band]
    if segment == run.stride - 1:
        booked = f"{held.mean():,.1f} of {run.scenario.capacity:,} seats booked"
        return paragraph(words.say(f"To departure, with {booked} on average."), width)
    shares = np.bincount(run.bands.of_seats[held]) / len(held)
    commonest = np.argsort(-shares)[: min(MOST_DESTINATIONS, np.count_nonzero(shares))]
    listed: list[list[Part]] = [
        [
            words.state((segment + 1, to), run.bands),
            percent(shares[to]),
            bar(shares[to], max(4, min(30, width - 48)), style(GUESS)),
        ]
        for to in sorted(commonest.tolist(), reverse=True)
    ]
    return table(["", "", ""], listed, width=width)[1:]
