import csv
import re
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from engine import recording
from engine.airfare.solution import Solution
from engine.config.reading import read_text
from engine.scenario import load
from tests.helpers import summary_of
from tests.tui.driving import is_busy, opened
from tui.live import rescue

ON, BACK = "right_square_bracket", "left_square_bracket"


async def test_home_opens_a_study_that_plays_and_pauses():
    async with opened() as person:
        assert person.words.index("Guided tours") < person.words.index("airfare-learning")
        assert "● greedy" in await person.press("down")
        await person.press("down", "down", "enter")
        await person.until(lambda: re.search(r"step [1-9].*PLAYING", person.words))
        assert "PAUSED" in await person.press("space")
        assert "Guided tours" in await person.press("escape")


async def test_one_td_update_is_shown_with_its_numbers():
    async with opened("airfare") as person:
        words = await person.press(ON, "right")
        assert "$58.00 + 0.616 × ($50.00 + $79.80 − $58.00) = $102.20" in words
        assert "60 days to go, 250–299 seats booked" in words
        assert "Monte Carlo learns nothing until" in await person.press("v")
        assert "exactly $210.52 against $207.35" in await person.press("3")


async def test_a_value_of_zero_is_not_called_no_value():
    async with opened("clearance") as person:
        assert "This state had no value yet" in await person.press("right")
        words = await person.go_to(22)
        assert "$0.00 + 0.616" in words
        assert "so this state rises" in words


async def test_moving_through_time():
    async with opened("bandit") as person:
        for key, step in (
            (ON, 100),
            ("l", 101),
            ("h", 100),
            ("end", 10_000),
            (BACK, 9_900),
            ("r", 0),
        ):
            assert f"step {step:,}/" in await person.press(key)
        assert "step 1,234/" in await person.go_to("1,234")
        assert "Type a whole number from 0 to 10,000" in await person.go_to(10_001)
        assert "run 1" in await person.press("escape", "R")


@pytest.mark.parametrize("name", ["airfare", "airfare-learning", "bandit-curve", "bandit-segments"])
async def test_every_view_of_a_step_is_the_same_however_it_was_reached(name):
    async with opened(name, size=(120, 40)) as person:
        for view in "1234":
            await person.press(view)
            await person.go_to(402)
            direct = person.picture
            await person.press("end")
            await person.go_to(399)
            await person.press(ON, "right", "right", BACK, "right")
            assert person.picture == direct


async def test_frames_dropped_for_a_held_key_leave_nothing_stale(monkeypatch):
    async with opened("bandit") as person:
        await person.go_to(300)
        fresh = person.picture
        await person.press("home")
        monkeypatch.setattr("tui.screens.watching.REPEAT_SECONDS", 1e6)
        monkeypatch.setattr("tui.screens.watching.CHART_SECONDS", 1e6)
        with monkeypatch.context() as slow_link:
            slow_link.setattr("tui.terminal.painter.Painter.has_room", False)
            await person.hit(ON, ON, ON)
        stale = person.body
        await person.until(lambda: person.body != stale)
        monkeypatch.setattr("tui.screens.watching.REPEAT_SECONDS", 0)
        await person.until(lambda: not is_busy(person.app))
        assert person.picture == fresh


async def test_flat_out_plays_to_the_end():
    async with opened("bandit") as person:
        assert "flat out" in await person.press(*["plus"] * 9)
        await person.hit("space")
        await person.until(lambda: re.search("step 10,000/.*PAUSED", person.words))


async def test_marks():
    async with opened("bandit", "seed=41") as person:
        await person.press("down", "down")
        assert "Step 3: The first sale by greedy." in await person.press("n")
        await person.press("right", "M")
        await person.enter("[bold]mine[/]")
        assert "Step 4: [bold]mine[/]" in await person.press("home", "n", "n")
        assert "Take away this mark and its caption?" in await person.press("m")
        assert "step 3/" in await person.press("n", "N")


async def test_the_study_fills_in_and_opens_its_worst_run():
    worst = summary_of("bandit", "runs=200").strategies["greedy"].expected_regret
    async with opened("bandit", "runs=200") as person:
        assert "ucb1-tuned does best" in await person.press("down", "down", "5")
        assert f"Run {worst.argmax()}, the worst of 200 for greedy" in await person.press("w")
        assert f"{worst.max():,.0f}" in await person.press("2", "end")


async def test_a_long_study_leaves_keys_working_and_can_be_cancelled():
    async with opened("bandit", "runs=100000", "steps=100000") as person:
        await person.hit("5", "right")
        await person.until(lambda: "step 1/" in person.words and "c cancels" in person.words)
        assert "Cancelled after" in await person.press("c")


async def test_what_if_keeps_the_unchanged_curve_and_can_be_taken_back():
    async with opened("bandit") as person:
        await person.press("up", "up", "2", "end")
        plain = person.body
        await person.press("home", ON, "e")
        assert "must be a number from 0 to 1" in await person.enter("7")
        await person.enter("1")
        assert "○ unchanged" in await person.press("end")
        assert person.session.run.counts("epsilon-greedy", 10_000).shares.max() < 0.25
        await person.press("E", "right")
        assert person.body.partition("\n")[2] == plain.partition("\n")[2]


@pytest.mark.parametrize(("name", "truth"), [("bandit", "13.26"), ("airfare", "207.35")])
async def test_playing_yourself_hides_the_truth_until_asked(name, truth):
    async with opened(name, size=(120, 40)) as person:
        assert "step 2/" in await person.press("y", "down", "enter", "enter")
        seen = [await person.press(view, "p") for view in "123456" * 3]
        assert not any(truth in words for words in seen)
        assert "would give the truth away" in await person.press("S")
        assert truth in await person.press("1" if name == "bandit" else "4", "t")


@pytest.mark.parametrize("name", ["airfare-tour", "bandit-tour"])
async def test_a_tour_is_walked_with_one_key(name):
    stops = load(name).tour
    async with opened(name) as person:
        for number, stop in enumerate(stops, 1):
            assert f"step {stop.step:,}/" in person.words
            assert f"{number}/{len(stops)} {stop.caption.split()[0]}" in person.words
            assert stop.caption.split("}")[-1].split()[-1] in person.words
            await person.press("enter")
        assert "That was the last stop" in person.words


async def test_a_saved_recording_replays_from_the_home_screen():
    async with opened("bandit") as person:
        await person.press("y", "down", ON, "m", "s")
        assert "Saved demo.pricelab" in await person.enter("demo.pricelab")
        await person.press("s")
        assert "already exists" in await person.enter("demo.pricelab")
    run, marks, *_ = recording.load(Path("demo.pricelab"))
    assert (run.counts("you", 100).pulls.tolist(), marks[0].step) == ([0, 100, 0, 0, 0], 100)
    async with opened() as person:
        assert "step 100/" in await person.press("up", "enter", "end")


async def test_exports():
    async with opened("airfare", 'title="<&>"', "episodes=5") as person:
        for name in ("slide.svg", "run.csv"):
            await person.press("end", "s")
            await person.enter(name)
    assert "step 20" in "".join(ElementTree.parse("slide.svg").getroot().itertext())
    assert len(list(csv.DictReader(Path("run.csv").read_text().splitlines()))) == 20 * 2 * 2


async def test_quitting_asks_only_about_unsaved_work():
    async with opened("bandit") as person:
        assert "are not saved. Quit anyway?" in await person.press("m", "q")
        assert "unsaved" in await person.press("n")
        await person.press("q", "y")
    assert (person.app.return_code, rescue.waiting()) == (0, [])


async def test_work_that_was_cut_off_is_offered_next_time():
    async with opened("airfare") as person:
        await person.press(ON, "m")
        person.app.cut_off(signal.SIGHUP)
    async with opened() as person:
        assert "Kept from last time" in person.words
        assert "Step 4: Your mark." in await person.press("enter")
        await person.press("s")
        await person.enter("kept.pricelab")
    assert rescue.waiting() == []


async def test_editing_a_policy():
    Path("mine.toml").write_text(read_text("airfare"))
    changed = Solution(load("airfare", ["policies.standard.table.P4.O5=3"])).policies["standard"]
    async with opened("mine.toml") as person:
        assert f"this policy ${changed.revenue:.3f}" in await person.press(
            "P", "down", "left", "plus"
        )
        assert "this policy $207.354" in await person.press("u")
        await person.press("U", "s", "enter", "y")
    assert load("mine.toml").policies["standard"].table[3] == [-15, -12, -8, -3, 3]
    assert Path("mine.toml").read_text().count("#") == read_text("airfare").count("#")


async def test_saving_a_learned_policy():
    async with opened("airfare-learning", "episodes=300") as person:
        await person.press("end", "s")
        await person.enter("learned.toml")
    assert Solution(load("learned.toml")).policies["model-based-learned"].revenue > 218


async def test_a_sweep_from_the_screen():
    async with opened("bandit", "runs=50", "steps=2000") as person:
        await person.press("S")
        assert "at unit_cost = 0 to" in await person.enter("unit_cost=0,10")


async def test_fitting_from_the_home_screen():
    async with opened() as person:
        await person.press("f")
        assert "neither a file nor a sample log" in await person.enter("nothing.csv")
        assert "The best price is" in await person.enter("sample-offers")
        await person.press("enter", "enter")
        await person.until(lambda: "PLAYING" in person.words)
    assert load("sample-offers.toml").study == "bandit"


async def test_a_failing_plugin_is_named_on_screen():
    Path("mine.py").write_text("def brittle(shop):\n    return 20 if shop.step < 40 else 1 / 0")
    load("bandit", plugins=[Path("mine.py")])
    async with opened("bandit", 'strategies.b={kind="plugin", function="brittle"}') as person:
        assert "mine.py, line 2: ZeroDivisionError" in await person.press("end")
        assert "step 39/" in person.words
        assert person.session.run.counts("b", 39).pulls[0] == 39


async def test_all_eight_segments_fit_a_small_terminal():
    async with opened("bandit-segments") as person:
        assert "true best 50 35 25 40 45 20 30 55" in await person.press("3")


async def test_a_small_window_says_so():
    async with opened("airfare") as person:
        await person.resize(40, 10)
        assert "Too small: 40x10" in person.words
        await person.resize(80, 24)
        assert "What does one sale teach?" in await person.press("question_mark")
