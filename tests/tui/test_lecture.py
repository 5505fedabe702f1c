"""Going off script, and giving the same show again."""

import csv
import json
import shlex
from html import escape
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyte
import pytest

from engine import recording
from engine.config.schema import WhatIf
from engine.experiment.run import Mark
from engine.recording import Recording
from engine.scenario import load
from engine.studies import new_revisions, new_run
from scenarios import BUNDLED
from tests.helpers import run_of
from tests.tui.driving import opened
from tui.live.labels import source_of
from tui.live.playback import Playback
from tui.screens.settings import editable
from tui.source import Source

SHORT = ("bandit", "steps=600")


def shown(screen):
    """The view and its caption. The lines around them say what is saved, and what is to come."""
    return [row.rstrip() for row in screen.splitlines()[2:22]]


def stops_in(cast):
    """What a terminal shows at each marker."""
    header, *events = map(json.loads, Path(cast).read_text().splitlines())
    terminal = pyte.Screen(header["width"], header["height"])
    stream = pyte.Stream(terminal)
    for _, kind, text in events:
        if kind == "m":
            yield "\n".join(terminal.display)
        else:
            stream.feed(text)


async def test_a_demo_is_the_same_as_given_replayed_and_exported(cli):
    given = []
    async with opened("airfare", "episodes=40") as person:
        for keys in (
            b"g30\roMOne <b>flight</b> is worth {standard.td.flight_value}.\r",
            b":constant step\rg120\r2vxMWith a constant step, at {step}.\r",
            b"g50\r:capacity=600\r",
            b"5p|\r",
            b"MMore seats earn {aggressive.revenue}.\r",
        ):
            await person.type(keys)
            given += [shown(person.screen)] * (b"M" in keys)
        assert "More seats earn 2" in person.words
        assert "Saved demo.pricelab" in await person.type(b"u|1sdemo.pricelab\r")
        await person.type(b"Lstalk.toml\r")
    assert len({tuple(screen) for screen in given}) == 3

    async with opened() as person:
        await person.type(b"odemo.pricelab\r")
        await person.type(b"+" * 9)
        for screen in given:
            await person.until(lambda: "PAUSED" in person.words)
            await person.settle()
            assert shown(person.screen) == screen
            await person.press("space")
        assert person.session.run.scenario.capacity == 500  # as its author left it

    for file in ("demo.cast", "demo.html"):
        assert cli(f"export demo.pricelab {file} --columns 80 --rows 23").status == 0
    assert [shown(screen) for screen in stops_in("demo.cast")] == given
    page = Path("demo.html").read_text()
    assert (page.count("<svg"), page.count(escape("<b>flight</b>")), "<b>" in page) == (3, 2, False)
    assert "already exists" in cli("export demo.pricelab demo.html").err

    assert cli("export talk.toml talk.cast --columns 80 --rows 23").status == 0
    assert [shown(screen)[:-1] for screen in stops_in("talk.cast")] == [s[:-1] for s in given]


async def test_a_restart_meets_the_same_customers_and_can_be_undone_and_saved():
    async with opened(*SHORT) as person:
        await person.type(b"g500\rMthe end\rg100\r:batch=2\rg400\r")
        assert "now at its end, step 300" in await person.type(b":steps=300\r")
        assert "Restarted on the same customers" in await person.type(b"asoftmax\r")
        assert person.session.focus == "softmax"
        await person.type(b"A\r:prices=[25, 35]\r")
        wanted = load("bandit", ["steps=300", "prices=[25, 35]"])
        expected = new_run(wanted, 0, person.session.edits).advance()
        np.testing.assert_equal(*(list(r.rows(range(300))) for r in (person.session.run, expected)))

        await person.type(b"smine.pricelab\r")
        await person.type(b"s\x1b[A\x1b[Amine.toml\r")
        assert load("mine.toml").as_data() == wanted.as_data() | {"batch": 2}
        assert "step 400/600" in await person.type(b"uuuu")
        assert "step 300/300" in await person.type(b"U")
    async with opened() as person:
        await person.type(b"omine.pricelab\r")
        assert "Step 500: the end" in await person.type(b"L\r")
        assert "step 300/300" in await person.press("escape")
        await person.type(b"u" * 5)
        assert (person.session.run.scenario.prices, person.session.edits) == (
            [*range(20, 70, 10)],
            (),
        )


async def test_a_person_keeps_their_choices_through_a_restart():
    async with opened(*SHORT) as person:
        await person.type(b"yjj]j]")
        assert "now at its end" in await person.type(b":steps=150\r")
        await person.type(b":prices=[15, 42]\r")
        assert person.session.run.counts("you", 150).pulls.tolist() == [0, 150]
        await person.type(b"smine.pricelab\r")
    async with opened() as person:
        await person.type(b"omine.pricelab\r")
        await person.type(b"uu\x1b[F")
        assert person.session.run.counts("you", 200).pulls.tolist() == [0, 0, 100, 100, 0]


async def test_a_constant_step_size_is_one_choice():
    async with opened("airfare", "episodes=40") as person:
        assert "It still decays" in await person.type(b"g100\r:alpha=0.5\r")
        await person.type(b":constant_step_size=0.5\r")
        await person.press("end")
        assert person.session.run.update("standard", "td", 160).alpha == 0.5


async def test_a_caption_names_a_wrong_figure_as_it_is_typed_and_old_braces_stay_text():
    recording.save(Recording(run_of(*SHORT), [Mark(step=5, caption="A set {a}")]), Path("old"))
    async with opened() as person:
        await person.type(b"oold\r")
        await person.until(lambda: "Step 5: A set {a}" in person.words)
        assert "{best} is not a figure" in await person.type(b"lM{best}")
        assert "It reads: 30" in await person.type(b"\x7f_price}")
        await person.type(b"\rLKjeOnly {a}\rstalk.toml\r")
    assert [(s.caption, s.figures) for s in load("talk.toml").tour] == [
        ("{best_price}", True),
        ("Only {a}", False),
    ]


async def test_a_tour_asks_plays_on_and_takes_its_what_ifs_back(monkeypatch):
    monkeypatch.setattr("tui.live.session.PLAY_ON_SECONDS", 1)
    stops = [
        '{step=50, view="race", caption="Plain."}',
        '{step=50, view="demand", caption="Cheap.", what_if="prices=[5, 9]", play=true}',
        '{step=53, view="pulls", question="Best at {step}?", caption="It is {best_price}."}',
    ]
    async with opened(*SHORT, f"tour=[{', '.join(stops)}]") as person:
        assert "2/3 Cheap." in await person.press("enter")
        await person.hit("enter")
        await person.until(lambda: "3/3 Best at 53?" in person.words)
        assert person.session.view == "demand"
        assert "3/3 It is 9." in await person.press("enter")
        assert "1/3 Plain." in await person.press("N", "N", "N")
        assert max(person.session.run.scenario.prices) == 60
        assert "keep the run that they were written for" in await person.type(b":steps=20\r")
        assert "step 50/600" in await person.press("enter")


async def test_two_contenders_share_a_cursor_in_every_view():
    async with opened("bandit", "steps=200", "runs=2") as person:
        await person.type(b"g150\r|greedy\r")
        for view in "12345":
            await person.press(view)
            left, _, right = person.screen.splitlines()[2].partition("│")
            assert ("thompson" in left, "greedy" in right) == (True, True), person.screen


async def test_a_restart_that_cannot_run_changes_nothing():
    async with opened(*SHORT) as person:
        await person.type(b"g50\r:batch=2\r")
        words = await person.type(b':strategies.mine={kind="plugin", function="absent"}\r')
        assert "absent is a plugin" in words
        assert "Took back batch=2" in await person.press("u")


@pytest.mark.parametrize("name", BUNDLED)
def test_the_form_offers_the_market_in_plain_words(name):
    scenario = load(name)
    fields = editable(scenario, scenario.contenders[0], "")
    assert all(field.hint and "_" not in field.label for field in fields)
    market = {"bandit": {"prices", "steps"}, "airfare": {"capacity", "bands", "discount"}}
    assert {field.key for field in fields} >= market[scenario.study]


async def test_the_labels_of_a_restarted_trace_repeat_it(cli):
    async with opened("bandit", "steps=40", "demand.b=0.03") as person:
        await person.type(b"g10\r:batch=2\r:prices=[25,35]\rg20\r:add season\r:steps=30\r")
        await person.type(b"srun.csv\r")
    saved = list(csv.DictReader(Path("run.csv").read_text().splitlines()))
    options = [f"--set={each}" for each in shlex.split(saved[0]["settings"])]
    options += [f"--what-if={each}" for each in shlex.split(saved[0]["what_ifs"])]
    assert len(options) == 5
    typed = ["--what-if=10:batch=2", "--what-if=10:prices=[25,35]", options[-1], "--set=steps=30"]
    for given in (options, ["--set=demand.b=0.03", *typed]):
        again = csv.DictReader(cli("trace bandit --format csv", *given).out.splitlines())
        assert [row["revenue"] for row in again][: len(saved)] == [row["revenue"] for row in saved]


@pytest.mark.parametrize(
    ("name", "given", "changes"),
    [
        ("bandit-stock", ["stock=99"], ["stock=", "prices=[20,30]"]),
        ("bandit-tour", [], ["strategies.greedy=", "strategies.new.kind=softmax", "steps=9"]),
        ("airfare", ["policies.standard.table.0.0=3"], ["capacity=300", "bands=[0,200]"]),
        ("airfare-overbooking", [], ["overbooking=", "segment_days=[30,30]"]),
        ("airfare-learning", [], ["capacity=700", "discount=0.9"]),
    ],
)
def test_the_settings_of_a_restart_make_its_scenario_again(name, given, changes):
    origin = load(name, given)
    changed = new_revisions(origin).of([WhatIf(step=0, settings=[c]) for c in changes]).scenario
    again = load(*source_of(changed, Source(name, given), origin))
    assert (again.as_data(), again.contenders) == (changed.as_data(), changed.contenders)


async def test_a_change_at_the_end_of_a_run_is_seen_and_extras_take_one_choice():
    async with opened("airfare", "episodes=3") as person:
        await person.press("end")
        assert "after step 0, since the run is over" in await person.type(b":add cancel\r")
        assert person.session.run.sales("standard").cancelled.sum() > 0
        await person.type(b":add overbooking\r:remove cancellations\r")
        scenario = person.session.scenario_now
        assert (scenario.booking_limit, scenario.cancellations) == (542, None)


async def test_slow_play_waits_for_the_walk_back(monkeypatch):
    async with opened("airfare", "episodes=3") as person:
        await person.type(b"vg4\r")
        session = person.session
        beats = session.presentation.beats(session.scene({}), "flight")
    playback, clock = Playback(1), iter(range(7))
    monkeypatch.setattr("tui.live.playback.time", SimpleNamespace(monotonic=lambda: next(clock)))
    playback.play()
    # After the step that starts it, a beat to fly the last segment and one for each of 4 states.
    assert [playback.steps_due(beats) for _ in range(5)] == [1, 0, 0, 0, 1]


async def test_help_cuts_off_no_key():
    async with opened(*SHORT, size=(120, 40)) as person:
        words = await person.press("question_mark")
        assert all(key.title in words for key in person.app.screen_stack[-2].KEYS)
