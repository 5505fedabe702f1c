"""Cancellations, overbooking and the revenue manager's tables, as a person meets them."""

import csv
import io
import json
from itertools import product

import pytest

from engine.airfare.learning.rule import Rule
from tests.helpers import plain_text, random_overbooking, run_of, summary_of
from tests.tui.driving import opened
from tui.airfare.flight import LAYERS
from tui.airfare.flight_map import Path
from tui.airfare.inspector import about_state
from tui.airfare.tables import TABLES
from tui.airfare.views import VIEWS
from tui.draw.text import widest
from tui.reports.layout import study_report
from tui.scene import Scene
from tui.terminal.encoding import Encoding

NAME = "airfare-overbooking"
SMALL = f"{NAME} --set runs=2 --set episodes=20"


async def test_a_flight_loses_bookings_and_departs():
    async with opened(
        NAME, "episodes=5", "runs=2", "overbooking.show_up=1", size=(120, 40)
    ) as person:
        words = await person.press("right")
        sale = person.session.run.sale("standard", 1)
        assert f"{sale.cancelled} cancelled, {sale.sold} sold for" in words
        refunds = sale.sold * sale.fare * 0.8 * (1 - 0.96 * 0.98**2)
        assert f"less ${refunds:.2f} in expected refunds" in words
        words = await person.press("right", "right", "right")
        held = person.session.run.sale("standard", 4).held
        assert (
            f"{held} of {held} turned up, and {held - 500} left behind cost ${3 * (held - 500)}"
            in words
        )
        assert f"{held} turned up for 500 seats" in words
        words = await person.press("7")
        assert all(title in words for title in ("Booking curve", "Bid price", "9 in 10 flights"))
        await person.press("down", "down", "e", "escape")
        assert "Editing rule-of-thumb-table" in await person.press("P")


def test_the_booking_curve_falls_before_it_rises():
    run = run_of(NAME, "episodes=1")
    path, sale = Path.of(Scene(run, 1, "standard"), 1), run.sale("standard", 1)
    assert path.points()[1].tolist() == [sale.booked, sale.booked - sale.cancelled, sale.held]
    assert path.partly(0.2).booked[-1] < sale.booked < path.partly(0.9).booked[-1] < sale.held


def test_tables_in_every_format(cli):
    data = json.loads(cli(f"run {SMALL} --format json").out)
    figures = data["policies"]["standard"]["figures"]
    assert f"{figures['load_factor']:.1%}" in cli(f"run {SMALL}").out
    assert len(data["optimum"]["bid_prices"]) + 1 == len(data["optimum"]["booking_curve"]["high"])
    assert (
        f"standard,,empty_seats,,{figures['empty_seats']}," in cli(f"run {SMALL} --format csv").out
    )
    for table in TABLES:
        assert "$" in cli(f"run {SMALL} --table {table}").out
        rows = list(
            csv.DictReader(io.StringIO(cli(f"run {SMALL} --table {table} --format csv").out))
        )
        listed = json.loads(cli(f"run {SMALL} --table {table} --format json").out)
        assert len(rows) == len(listed[table.replace("-", "_")]) > 3
    assert "400–449 $116.40" in cli(f"run {SMALL} --table fares --set base_fare=120").out


@pytest.mark.parametrize("seed", range(8))
def test_any_such_market_can_be_drawn(seed, monkeypatch):
    monkeypatch.setattr(Rule, "COMPILED", False)
    scenario = random_overbooking(seed, learners=["q-learning"])
    run, summary = run_of(scenario), summary_of(scenario)
    blocks = [study_report(summary, "made up", 80, table) for table in ("summary", *TABLES)]
    for name, layer in zip(["a", "q-learning"] * 2, LAYERS, strict=True):
        scene = Scene(run, run.length - seed % 2, name, "td0", layer=layer)
        blocks += [view(scene, 80, 19) for view in VIEWS.values()] + [about_state(scene, 0, 70)]
    assert max(map(widest, blocks)) <= 80
    for step, through in product((0, run.length), (0.1, 1)):
        blocks.append(VIEWS["flight"](Scene(run, step, "a", "td0", through=through), 120, 35))
    text = "".join(map(plain_text, blocks))
    assert "nan" not in text
    assert "?" not in Encoding(ascii_only=True).characters(text)
