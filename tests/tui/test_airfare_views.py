"""What the airfare views show, read from their cells."""

import re
from dataclasses import replace

import numpy as np
import pytest

from engine.airfare.market.bands import Bands
from engine.airfare.names import Names
from engine.scenario import load
from tests.helpers import plain_text, run_of, summary_of
from tests.tui.driving import opened
from tui.airfare.flight import LAYERS
from tui.airfare.inspector import about_state
from tui.airfare.state_map import StateMap
from tui.airfare.views import VIEWS
from tui.airfare.words import Words
from tui.draw import palette
from tui.draw.text import widest
from tui.reports.layout import study_report
from tui.scene import Scene


@pytest.fixture(scope="module")
def run():
    return run_of("airfare-tour")


def on(block, colour):
    """The words on a background of this colour."""
    pieces = (piece for row in block for piece in row if piece.style and piece.style.bgcolor)
    return [piece.text.strip() for piece in pieces if piece.style.bgcolor.number == colour]


def is_dotted(char):
    return "⠁" <= char <= "⣿"


def flight(run, step, evaluator="td", focus="standard", size=(120, 34), **more):
    return VIEWS["flight"](Scene(run, step, focus, evaluator, **more), *size)


@pytest.mark.parametrize("size", [(80, 19), (120, 34), (200, 44)], ids=str)
def test_an_update_has_the_same_colours_on_the_map_and_in_the_equation(run, size):
    # By hand: 58 + 2^-0.7 × (50 + 79.80 − 58) = 102.20.
    block = flight(run, 5, size=size)
    assert on(block, palette.YELLOW).count("$102.20") == 2
    assert on(block, palette.PINK) == ["$79.80"] * 2
    assert re.search(
        "old value +step size +earned +next state +old value +new value", plain_text(block)
    )


def test_true_is_said_only_of_true_values(run):
    """With at most 50 seats left at $1.03, TD's fixed point of 106.8 cannot be revenue."""
    text = plain_text(about_state(Scene(run, 8_000, "standard", "td"), 9, 80))
    assert "40 days to go, 450–500 seats booked" in text
    assert re.search(r"learned +settles at +true\n.* td .* \$106\.\d\d +\$50\.\d\d", text)
    truths = run.solution_at(0).policies["standard"].true_values
    shown = re.findall(r"true \$([\d.]+)", plain_text(flight(run, 8_000, size=(100, 34))))
    assert len(shown) >= 10
    assert all(np.nanmin(np.abs(truths - float(each))) <= 0.5 for each in shown)


def test_monte_carlo_waits_and_then_walks_back(run):
    assert on(flight(run, 7, "monte-carlo"), palette.GREY) == ["waiting"] * 3
    moments = [flight(run, 8, "monte-carlo", through=share) for share in (0.1, 0.5, 0.7, 1)]
    assert [len(on(block, palette.GREY)) for block in moments] == [3, 2, 1, 0]
    days = [re.search(r"Walking back (\d+) days", plain_text(block))[1] for block in moments]
    assert days == ["10", "20", "40", "60"]
    assert not any(on(block, palette.PINK) for block in moments)  # it leans on no guess


async def test_the_walk_back_can_be_taken_one_state_at_a_time():
    async with opened("airfare-tour", size=(120, 40)) as person:
        await person.go_to(8)
        assert "one state at a time" in await person.press("v")
        # The flight earned 50, 75.05, 73 and 18.
        for days, earned in ((10, "18.00"), (20, "91.00"), (40, "166.05")):
            words = await person.press("x")
            assert f"From {days} days to go until departure, the flight earned ${earned}" in words
            assert f"◀ ${earned}" in words
        assert "◀ $216.05 from here" in await person.press("x")


@pytest.mark.parametrize("width", [80, 120, 200])
def test_the_labels_of_an_equation_never_run_together(width):
    text = plain_text(flight(run_of("airfare-original"), 403, size=(width, 30)))
    labels = ("old value", "step size", "earned", "discount", "next state", "old value")
    assert re.search(" {2,}".join(labels), text)


def test_a_value_is_drawn_moving_its_step_sizes_share_of_the_way(run):
    text = plain_text(flight(run, 5, size=(200, 44)))
    gone, left = map(len, re.search("●(━+)▶(┈+)○", text).groups())
    assert gone / (gone + left) == pytest.approx(2**-0.7, abs=0.01)
    assert re.search(r"old \$58.00 +target \$129.80", text)
    assert re.search(r"target \$8.00 +old \$19.73\n.*○┈+◀━+●", plain_text(flight(run, 40)))


def test_labels_make_way_for_the_flight(run):
    for step in range(404, 484, 4):
        picture = plain_text(flight(run, step, size=(200, 44))).split("60 days to go")[0]
        assert picture.count("●") == 4


def test_a_map_too_fine_for_tiles_names_its_patches(run):
    rows = plain_text(VIEWS["policy"](Scene(run, 0, "standard", "td"), 120, 34)).splitlines()
    best = run.solution_at(0).optimum.actions[0, 250:500]
    fares = [run.scenario.adjustments[action] for action in dict.fromkeys(best[::-1])]
    first_days = " ".join(row[65:80] for row in rows[1:30]).replace("▀", "").split()
    assert first_days == [f"{fare:+g}%" if fare else "base" for fare in fares]


def test_bid_prices_that_dip_say_why(run):
    prices, fares = run.solution_at(0).bid_prices[-1], run.solution_at(0).optimum.actions[-1]
    dips = np.flatnonzero(np.diff(prices) < -0.05)
    assert len(dips)
    assert (fares[dips + 2] > fares[dips]).all()
    for height, fine_enough in ((19, False), (34, True)):
        text = plain_text(VIEWS["seats"](Scene(run, 0, "standard"), 120, height))
        assert ("worth dips where the best fare rises" in text) == fine_enough


def test_traces_glow_and_fade_and_a_window_shows_its_days():
    run = run_of("airfare-daily", "episodes=2")

    def columns(evaluator, colour):
        """Of the map's cells that the flight's line draws in that colour."""
        rows = flight(run, 105, evaluator, "flat", (80, 19))[:12]
        cells = ([(c, p.style) for p in row for c in p.text] for row in rows)
        drawn = ((x, look) for row in cells for x, (c, look) in enumerate(row) if is_dotted(c))
        return {x for x, look in drawn if look.color and look.color.number == colour}

    middles = [np.mean(list(columns("td-lambda", colour))) for colour in palette.GLOW]
    assert middles == sorted(middles)
    assert "× 0.90" in plain_text(flight(run, 105, "td-lambda", "flat"))
    assert 10 <= len(columns("10-step", palette.GLOW[-1])) <= 14  # 1.25 columns a day
    assert re.search("┌─*10 rewards─*┐", plain_text(flight(run, 105, "10-step", "flat")))
    assert "Waiting for 10 rewards" in plain_text(flight(run, 65, "10-step", "flat"))


def test_the_state_that_an_n_step_return_leans_on_shows_its_own_value():
    run = run_of("airfare-methods", "episodes=30", "learners={}")
    on_map, in_equation = on(flight(run, 118, "2-step"), palette.PINK)
    value = run.values("standard", "2-step", 118)[2, run.sale("standard", 118).next_band]
    assert on_map == in_equation == f"${value:.2f}"


def test_a_stochastic_learner_is_shown_with_its_chances():
    run = run_of("airfare-methods", "episodes=2")
    text = plain_text(flight(run, 1, "td-lambda", "actor-critic"))
    assert len(re.findall(r"(?:%|base) +10\.0%", text)) == 10


def test_a_learner_is_shown_with_the_fare_that_it_played():
    run, name = run_of("airfare-learning", "episodes=400"), "q-learning"
    choices = {step: run.choice(name, step) for step in range(1_201, 1_600, 4)}
    step = next(s for s, c in choices.items() if c.action not in (6, np.nanargmax([*c.values, 0])))
    played = f"{run.sale(name, step).adjustment:+g}%".replace("-", "−")
    chips = [" ".join(words.split()) for words in on(flight(run, step, focus=name), palette.YELLOW)]
    assert f"played {played}" in chips
    assert played in [words.lstrip("▶ ") for words in chips]
    for layer in LAYERS:  # visits are in the scenario's bands, and fares in the learner's own
        assert f"played {played}" in plain_text(flight(run, step, focus=name, layer=layer))
    race = plain_text(VIEWS["race"](Scene(run, 1_600, name, "td"), 80, 19))
    assert all(each in race for each in run.names)


@pytest.mark.parametrize("size", [(80, 19), (200, 44)], ids=str)
def test_a_day_by_day_flight_of_a_thousand_seats_fits(tmp_path, size):
    path = tmp_path / "long.toml"
    path.write_text(
        f"""study = "airfare"
        capacity = 1000
        episodes = 20
        adjustments = [-10, 0, 10]
        segment_days = {[1] * 60}
        bands = {[*range(0, 1000, 20)]}
        demand = {{ model = "poisson", mean = {[[20, 16, 12]] * 60} }}"""
    )
    run = run_of(str(path))
    for view in VIEWS.values():
        for step, evaluator in ((630, "td"), (659, "monte-carlo"), (660, "monte-carlo")):
            block = view(Scene(run, step, "flat", evaluator), *size)
            assert len(block) <= size[1]
            assert widest(block) <= size[0]
    assert "✈" in plain_text(flight(run, 630, focus="flat", size=size))


def test_a_booking_curve_may_pass_the_capacity_and_fall():
    bands = Bands.of([250, 400, 500], 560)
    picture = StateMap(load("airfare"), bands, 80, 20)
    picture.paint(np.full((4, 3), palette.PANEL))
    picture.track(np.array([0.0, 40, 60]), np.array([260.0, 550, 450]), palette.YELLOW)
    rows = [row.ljust(80) for row in plain_text(picture.block()).splitlines()]
    full = next(y for y, row in enumerate(rows) if "┈" in row)
    heights = [next(y for y, row in enumerate(rows) if is_dotted(row[x])) for x in (5, 54, 78)]
    assert heights[0] > heights[2] > full > heights[1]


def test_a_clearance_is_never_a_flight():
    run = run_of("clearance", "episodes=40")
    scene = Scene(run, 163, "by-stock", "td")
    scenes = [scene, replace(scene, evaluator="monte-carlo"), replace(scene, step=168)]
    blocks = [view(each, 120, 40) for view in VIEWS.values() for each in scenes]
    blocks += [about_state(scene, number, 80) for number in (0, 9, 31)]
    blocks.append(study_report(summary_of("clearance", "episodes=40", "runs=2"), "", 100))
    text = "\n".join(map(plain_text, blocks))
    assert not re.findall(r"(?i)\b(?:seat|flight|fare|booked|depart)\w*|✈", text)
    assert "units sold" in text


def test_a_better_policy_stands_nearer_the_optimum():
    report = plain_text(study_report(summary_of("airfare", "episodes=20", "runs=2"), "", 120))
    better, worse = (len(re.search(f"{mark}(─+)┃", report)[1]) for mark in "■●")
    assert better / worse == pytest.approx((219.99 - 210.52) / (219.99 - 207.35), abs=0.03)


def test_names_and_money():
    hotel = Names(unit="room", episode="evening", price="rate", deadline="check-in")
    said = hotel.say("A flight of low-fare has 2 empty seats at departure. Fares rise.")
    assert said == "An evening of low-fare has 2 unsold rooms at check-in. Rates rise."
    assert Names(unit="box", episode="day").say("seats and flights") == "boxes and days"
    assert Words(load("airfare")).money(-3.456, signed=True) == "−$3.46"
    assert (
        Words(load("airfare", ["names.currency='CHF'", "base_fare=90"])).money(12345.6)
        == "CHF 12,346"
    )


async def test_states_are_chosen_by_key_and_by_mouse():
    async with opened("airfare", "episodes=200", size=(120, 40)) as person:
        await person.go_to(402)
        for title in ("True revenue", "Error of td", "Visits", "Revenue to come by"):
            assert title in await person.press("o")
        assert "20 days to go, 350–399 seats booked" in await person.click("$94.13")
        assert "60 days to go, 300–349 seats" in await person.press("escape", "2", "x")
        assert "40 days to go, 400–449 seats" in await person.click("$119.41")


async def test_playing_yourself_shows_the_next_decision():
    async with opened("clearance", "episodes=3") as person:
        words = await person.press("y")
        assert "12 units left, 8 days to go. Enter sells at $1.00" in words
        assert "here" in words
        row = person.screen[: person.screen.index("▶")].count("\n")
        assert "Enter sells at $0.70" in await person.press("down")
        assert person.screen[: person.screen.index("▶")].count("\n") > row
        assert "12 units left, 8 days to go" in await person.press("right_square_bracket")


async def test_a_caption_is_shown_only_at_its_stop():
    async with opened("airfare-tour") as person:
        assert "takes an action" in await person.press("enter")
        assert "takes an action" not in await person.press("home")
        assert "A policy is a fare" in await person.press("enter")


def test_the_tours_claims(run):
    solution = run.solution_at(0)
    standard, aggressive = solution.policies.values()
    true, listed = standard.true_values, np.array(run.scenario.adjustments)

    def td(step):
        return run.values("standard", "td", step)

    # The policy cuts the fare most when the flight is empty and time is short.
    fares = standard.plan.chances @ listed
    assert fares[-1, 0] == fares.min() < 0
    # After one flight, four first guesses, and the early ones far too low.
    assert np.isfinite(td(4)).sum() == 4
    assert np.nanmax((td(4) / true)[:2]) < 0.5
    # After ten, the last days are nearly right and the whole is not; after 300 it is close.
    assert np.nanmax(np.abs(td(40) / true - 1)[-1]) < 0.1
    assert run.flight_value("standard", "td", 40) < 0.8 * standard.flight_value
    assert run.flight_value("standard", "td", 1_200) == pytest.approx(standard.flight_value, 0.02)
    assert run.update("standard", "td", 1_197).alpha < run.update("standard", "td", 5).alpha / 5
    # Monte Carlo's map is all of the quiet colour, and TD's is not.
    maps = VIEWS["values"](Scene(run, 8_000, "standard", "td"), 80, 17)[1:6]
    loud = set(palette.ERRORS) - {palette.ERRORS[3]}
    columns = [
        sum(len(before.text) for before in row[:at])
        for row in maps
        for at, piece in enumerate(row)
        if piece.style and piece.style.bgcolor and piece.style.bgcolor.number in loud
    ]
    assert 0 < max(columns) < 40
    assert td(8_000)[0, 0] == pytest.approx(solution.target("standard", "td")[0, 0], abs=1)
    # The emptiest flights arrive in each tile with more seats left than the others there.
    booked = run.tracks["standard"]["booked"].reshape(-1, 4)
    there, emptiest = run.bands.of_seats[booked[:, 1]] == 2, booked[:, 0] < 300
    assert booked[there & emptiest, 1].mean() < booked[there, 1].mean() - 5
    # The test is mixed, yet aggressive pulls ahead in every tenth of the run.
    assert solution.exact_test("standard", "aggressive").outcome == "mixed"
    gains = run.flight_revenues("aggressive", 8_000) - run.flight_revenues("standard", 8_000)
    assert gains.reshape(10, -1).sum(axis=1).min() > 0
    assert standard.revenue < aggressive.revenue < solution.optimum.value
    # The best fares are dearer on a full flight, and cheaper on an empty one near departure.
    best, own = listed[solution.optimum.actions], aggressive.plan.chances @ listed
    assert (best[1:, 480] > own[1:, -1]).all()
    assert (best[2:, 260] < own[2:, 0]).all()
