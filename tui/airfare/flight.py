"""What does one sale teach? The flight on its map, and the update that it causes."""

import numpy as np
from rich.segment import Segment

from engine.airfare.learning.explanation import Change, Explanation, Term
from engine.airfare.market.bands import Bands
from engine.config.schema import YOU
from engine.formatting import count
from tui.airfare import layers
from tui.airfare.cabin import cabin_panel, cabin_rows
from tui.airfare.equation import equations
from tui.airfare.flight_map import Moment, flight_map, walk_of
from tui.airfare.ladder import choice_panel, pick_panel
from tui.airfare.layers import Layer, true_values
from tui.airfare.policy import exact_revenue, fares_of
from tui.airfare.race import standings
from tui.airfare.update import EARNED, LEARNS, explanation_of, passed_back, stressed
from tui.airfare.values import flight_value_panel, settling_note
from tui.airfare.words import AirfareScene, Words, fare_name
from tui.draw.headings import first_to_fit, key_row
from tui.draw.marks import chip
from tui.draw.palette import ACCENT, style
from tui.draw.text import (
    FRAME,
    NARROW,
    Block,
    Line,
    Panel,
    Part,
    bold,
    faint,
    indented,
    line,
    panels,
    rule,
    sized,
    width_of,
    wrapped,
)

LAYERS = ("learned", "true", "error", "visits")  # what the map can be coloured by
WIDE, TALL = 110, 28


def flight(scene: AirfareScene, width: int, height: int) -> Block:
    explanation = explanation_of(scene)
    moment = Moment.of(scene, explanation)
    if scene.upcoming is None:
        foot = _update(scene, explanation, moment, width - FRAME, height)
    else:
        foot = _your_turn(scene, moment, width - FRAME, height)
    rows = height - len(foot)
    side = _side(scene, moment, width, rows)
    room = width - (width_of(side[0]) if side else 0)
    title, bands, layer = _colouring(scene, room)

    def draw(w: int, h: int) -> Block:
        picture = flight_map(scene, bands, layer, explanation, moment, w, h - keyed)
        return [*picture, _key(scene, layer, w)] if keyed else picture

    keyed = height >= TALL
    legend = [] if keyed else layer.legend(room - FRAME - width_of(title) - 3)
    block = panels(room, rows, Panel(title, draw, end=legend))
    if side:
        block = [left + right for left, right in zip(block, side, strict=True)]
    return block + indented(foot)


def _key(scene: AirfareScene, layer: Layer, width: int) -> Line:
    say, learner = scene.run.scenario.names.say, scene.focus in scene.run.learners
    ink = style(None if learner else LEARNS, bold=True)
    items = [line(Segment("⠶⠶", ink), faint(say(" this flight")))]
    if width >= 5 * scene.run.stride:  # narrower days have no dots
        items.append(line(Segment("●", ink), faint(say(" fare set"))))
    items += [line(faint("⠤⠤ earlier"))] * (not learner)
    return key_row(items, layer.legend(width - sum(width_of(item) + 2 for item in items)), width)


def _colouring(scene: AirfareScene, room: int) -> tuple[Line, Bands, Layer]:
    run, name, words = scene.run, scene.focus, Words(scene.run.scenario)
    if scene.layer == "visits":
        visits = scene.keep("visits", lambda: run.visits(name, scene.step))
        layer = layers.visits_layer(visits, int(visits[0].sum()))
        return words.heading("Visits", "by seats booked"), run.bands, layer
    if name in run.scenario.learners:
        return _fare_colouring(scene)
    learned, truth = run.values(name, scene.evaluator, scene.step), true_values(scene)
    if truth is not None and scene.layer == "true":
        title = words.heading("True revenue to come", "by seats booked")
        return title, run.bands, layers.truth_layer(words, learned, truth)
    if truth is not None and scene.layer == "error":
        title = line(bold(f"Error of {scene.evaluator}"), faint(" learned − true"))
        return title, run.bands, layers.error_layer(words, learned, truth)
    most = (run.scenario.booking_limit - run.scenario.fewest_booked) * run.scenario.base_fare
    title = words.heading("Revenue to come", "by seats booked," * (room >= 80))
    title += line(faint(" as "), bold(scene.evaluator), faint(" sees it"))
    return title, run.bands, layers.value_layer(words, learned, truth, most)


def _fare_colouring(scene: AirfareScene) -> tuple[Line, Bands, Layer]:
    run, words = scene.run, Words(scene.run.scenario)
    (bands, fares), solution = fares_of(scene, scene.focus), run.solution_at(scene.step)
    listed = run.scenario.adjustments
    if scene.layer == "true" and not scene.hidden:
        return words.heading("The best fares"), bands, layers.best_fares_layer(solution)
    if scene.layer == "error" and not scene.hidden:
        best = np.array(listed)[solution.optimum.actions[:, (bands.lowest + bands.ends - 1) // 2]]
        layer = layers.fare_error_layer(fares - best, float(np.ptp(listed)) / 2)
        return words.heading("Learned − best fare"), bands, layer
    if scene.focus in run.scenario.unscored:
        return words.heading("Fares last charged"), bands, layers.fare_layer(listed, fares)
    earns = "" if scene.hidden else f"earn {words.money(exact_revenue(scene, scene.focus))}"
    return words.heading("Learned fares", earns), bands, layers.fare_layer(listed, fares)


def _side(scene: AirfareScene, moment: Moment, width: int, rows: int) -> Block:
    run, room = scene.run, max(30, width // 4)
    if scene.upcoming is not None:
        return panels(24, rows, pick_panel(scene, 22))
    if scene.focus in run.scenario.learners and width >= NARROW:
        room = max(min(32, width // 2 - 2), width // 3 - 6)
        return panels(room + FRAME, rows, choice_panel(scene, room))
    if width < WIDE or rows < 12:
        return []
    path, showed = moment.path, None
    if path and path.days[-1] == sum(run.scenario.segment_days):
        showed = run.sale(scene.focus, scene.step).showed
    before, booked = (int(path.dips[-1]), int(path.booked[-1])) if path else (0, 0)
    cabin = cabin_panel(run.scenario, before, booked, showed)
    upper = 1 + cabin_rows(run.scenario, room, rows * 2 // 5 - 1)
    chart = panels(room + FRAME, rows - upper, flight_value_panel(scene))
    return panels(room + FRAME, upper, cabin) + chart


def _update(
    scene: AirfareScene, explanation: Explanation, moment: Moment, width: int, height: int
) -> Block:
    """Always as tall for one algorithm, so that the map above holds still."""
    run, words, roomy = scene.run, Words(scene.run.scenario), height >= TALL
    lines = 1 + sum(width < least for least in (160, 74, 50))
    walks = bool(walk_of(scene, explanation))
    sentence = _walked(words, moment.made[-1]) if walks and moment.to_come else explanation.sentence
    block = sized(wrapped(stressed(words.say(sentence)), width, lines), width, lines)
    if len(run.sales(scene.focus).cancelled):
        told = Words(run.scenario_at(scene.step)).losses
        losses = told(run.sale(scene.focus, scene.step)) if scene.step else ""
        block[:0] = _steady(losses, width)
    working: Block = [[], line(words.say(explanation.note))]
    segment, title = (scene.step - 1) % run.stride, words.heading("This update")
    track = run.learners.get(scene.focus) or run.evaluations[scene.focus][scene.evaluator]
    most = min(run.stride, 4) if roomy and track.waits else 1
    if moment.made:
        shown = moment.made[-most:]
        heads = [words.days_to_go(change.state[0]) for change in shown]
        working = equations(words, shown, segment, width, heads * (len(explanation.changes) > 1))
        what = "Walking back" if len(explanation.changes) > 1 else "This update"
        state = words.state(shown[-1].state, track.bands)
        title = first_to_fit(width, line(bold(what), faint(f" {state}")), bold(state))
    elif explanation.waiting:
        awaited = len(explanation.window) or run.stride
        what = "departure" if awaited == run.stride else count(awaited, "reward")
        title, working = words.heading(f"Waiting for {what}"), _earnings(scene, awaited, width)
    block += [line()] * (height >= 40)
    block += sized(working, width, 1 + most)
    if track.shares_credit and height >= 18:
        block.append(passed_back(words, explanation.credits, width))
    heading = rule(title, width, Segment("x: one state at a time", ACCENT) if walks else "")
    if roomy:
        return [[], heading, *block, settling_note(scene, moment.made[-1:], width)]
    return [heading] * (height >= 18) + block


def _steady(sentence: Part, width: int) -> Block:
    """In as many rows at every step."""
    rows = -(-76 // width)
    return sized(wrapped(sentence, width, rows), width, rows)


def _walked(words: Words, change: Change) -> str:
    earned, before = words.money(change.update.target), words.money(change.update.before)
    if any(isinstance(part, Term) and part.role == "discount" for part in change.equation):
        earned += ", once discounted"
    return (
        f"From {words.days_to_go(change.state[0])} until departure, the flight earned {earned}. "
        f"This state moves from {before} toward that."
    )


def _earnings(scene: AirfareScene, awaited: int, width: int) -> Block:
    """The return, as far as it is known."""
    run, words = scene.run, Words(scene.run.scenario)
    done = (scene.step - 1) % run.stride + 1
    rewards = run.tracks[scene.focus]["reward"][scene.step - done : scene.step]
    terms = [line(chip(words.money(each), EARNED)) for each in rewards]
    terms += [line(faint("to come"))] * (awaited - done)
    total = line(*(line(" + " * (index > 0), term) for index, term in enumerate(terms)))
    if width_of(total) > width:
        total = line(chip(words.money(rewards.sum()), EARNED), faint(" + what is still to come"))
    return [line(faint("earned so far")), total]


def _your_turn(scene: AirfareScene, moment: Moment, width: int, height: int) -> Block:
    run, step, words = scene.run, scene.step, Words(scene.run.scenario)
    left = run.scenario.booking_limit - int(moment.path.booked[-1] if moment.path else 0)
    unit = "booking" if run.scenario.booking_limit > run.scenario.capacity else "seat"
    adjustment = run.scenario.adjustments[scene.pick or 0]
    days = count(run.scenario.segment_days[step % run.stride], "day")
    question = line(
        bold(words.say(f"{count(left, unit)} left, {words.days_to_go(step % run.stride)}.")),
        f" Enter sells at {words.fare(run.scenario.fare(adjustment))} for {days}.",
    )
    last = ""
    if step:
        sale = run.sale(YOU, step)
        sold = f"sold {sale.sold:,} for {words.money(sale.reward)}"
        sold += f", and {sale.cancelled:,} cancelled" * bool(sale.cancelled)
        last = f"Last time, {fare_name(sale.adjustment)} {sold}."
        if not step % run.stride:
            earned = words.money(run.flight_revenues(YOU, step)[-1])
            aboard = (
                f"{sale.held:,} booked" if sale.showed is None else f"{sale.showed:,} at the gate"
            )
            last += f" That flight departed with {aboard}, and earned {earned}."
    block = [rule(words.heading("Your turn", f"flight {step // run.stride + 1:,}"), width)]
    block += _steady(question, width) + _steady(faint(words.say(last)), width)
    if height - len(run.names) >= 16:
        block += standings(scene, width)
    return block
