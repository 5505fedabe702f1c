"""What the bandit views show, read from their cells, and that the tour's captions are true."""

import re
from pathlib import Path

import numpy as np
import pytest

from engine.bandit.decision import Reason
from engine.scenario import load
from tests.helpers import BANDIT_KINDS, only, plain_text, random_bandit, run_of, summary_of
from tests.tui.driving import opened
from tui.bandit.inspector import about_price
from tui.bandit.results import sections
from tui.bandit.views import VIEWS
from tui.draw.text import widest
from tui.scene import Scene

SMALL, USUAL, LARGE = (80, 19), (120, 34), (200, 44)


@pytest.fixture(scope="module")
def tour():
    return run_of("bandit-tour")


def shown(run, view, step, focus, size=SMALL, **more):
    return plain_text(VIEWS[view](Scene(run, step, focus, **more), *size))


@pytest.mark.parametrize("prices", [5, 40])
def test_the_numbers_in_the_sentence_are_in_the_picture(prices):
    listed = f"prices={np.linspace(20, 59, prices).tolist()}"
    run = run_of("bandit", "steps=300", listed, only(*BANDIT_KINDS))
    for name in run.names:
        for step in (60, 171, 300):
            picture = "\n".join(shown(run, "pulls", step, name).splitlines()[:17])
            picture = re.split(r"\n (?:Picked|Drew|Explored)", picture)[0]
            for number in re.findall(r"\d+\.\d+%?", run.reasoning(name, step).sentence):
                assert number in picture, (name, step)


def test_marks_and_hills_stand_where_the_scale_says(tour):
    rows = shown(tour, "pulls", 300, "thompson", (110, 34)).splitlines()
    axis = next(row for row in rows if "earned a customer" in row)
    ticks = [(int(m[0]), m.start() + len(m[0]) // 2) for m in re.finditer(r"\d+(?=─)", axis)]
    slope, start = np.polyfit(*np.array(ticks).T, 1)
    grounds = [y for y, row in enumerate(rows) if "▔" in row]
    beliefs = tour.reasoning("thompson", 300).picture
    for price, y, draw, a, b in zip(
        range(20, 70, 10), grounds, *beliefs[3:], *beliefs[1:3], strict=True
    ):
        truth, mode = price * 2 / (1 + np.exp(0.042 * price)), price * (a - 1) / (a + b - 2)
        peak = np.mean([m.start() for m in re.finditer("█", rows[y - grounds[1] + grounds[0] + 1])])
        for column, value in (
            (rows[y - 1].index("┃"), truth),
            (rows[y].index("▲"), draw),
            (peak, mode),
        ):
            assert column == pytest.approx(start + slope * value, abs=1.5)


def test_the_coin_shows_the_side_that_came_up(tour):
    assert "● EXPLORE 10%" in shown(tour, "pulls", 14, "epsilon-greedy")
    assert "● EXPLOIT 90%" in shown(tour, "pulls", 15, "epsilon-greedy")
    assert "not tossed" in shown(tour, "pulls", 1, "epsilon-greedy")


@pytest.mark.parametrize("view", ["race", "allocation"])
@pytest.mark.parametrize("count", [1, 7, 15, 16, 64])
def test_no_contender_is_hidden_on_a_small_screen(view, count):
    strategies = ", ".join(f'rule-{n:02}={{kind="greedy"}}' for n in range(count))
    run = run_of("bandit", "steps=50", f"strategies={{{strategies}}}")
    rows = shown(run, view, 50, "rule-00").splitlines()
    assert len(rows) <= 19
    assert set(re.findall(r"rule-\d\d", " ".join(rows))) == set(run.names)


@pytest.mark.parametrize("seed", range(8))
def test_any_scenario_fits_any_screen(seed):
    scenario, rng = random_bandit(seed), np.random.default_rng(seed)
    run = run_of(scenario)
    for name in run.names:
        step, hidden = int(rng.choice([0, 1, run.steps])), rng.random() < 0.3
        width, height = [(60, 13), SMALL, USUAL, LARGE][rng.integers(4)]
        scene = Scene(run, step, name, hidden=hidden)
        for view in VIEWS.values():
            block = view(scene, width, height)
            assert (len(block), widest(block) <= width) == (height, True)
            assert not re.search(r"\bnan\b", plain_text(block))
        assert widest(about_price(scene, 0, width)) <= width


def test_nothing_drawn_depends_on_a_hidden_truth():
    """Two markets that differ only at a price which is never offered."""
    runs = [
        run_of(
            "bandit",
            "steps=40",
            f'demand={{curve="table", probabilities=[0.6, 0.4, {chance}, 0.2, 0.1]}}',
            'strategies={a={kind="fixed", price=20}}',
        )
        for chance in (0.1, 0.9)
    ]
    one, other = (Scene(run, 40, "a", hidden=True) for run in runs)
    for view in VIEWS.values():
        assert view(one, *LARGE) == view(other, *LARGE)
    assert about_price(one, 2, 80) == about_price(other, 2, 80)


def test_the_inspector_sets_a_mean_against_luck(tour):
    # 35 of 80 at 30 is 13.125; 1.96 × 30 × √(0.442 × 0.558 / 80) = 3.26.
    words = " ".join(plain_text(about_price(Scene(tour, 300, "thompson"), 1, 80)).split())
    assert "offered it to 80 customers, and 35 bought" in words
    assert "0.13 below the true 13.26. Over 80 offers, luck moves" in words
    assert "by less than 3.26" in words


def test_a_scaled_score_stands_beside_a_scaled_truth(tour):
    # The best mean is 39 sales in 65 offers at 20, and 30 truly earns 13.26.
    screen = shown(tour, "pulls", 100, "ucb1-tuned")
    assert "× 12.00 (best mean)" in screen
    assert f"true {13.258 / 12:.3f} *" in screen


def test_names_are_whole_and_keep_their_symbols(tour):
    assert "…" not in shown(tour, "pulls", 800, "epsilon-greedy", USUAL)
    for width in range(60, 84):
        assert "■ epsilon-greedy has" in " ".join(
            shown(tour, "race", 800, "epsilon-greedy", (width, 19)).replace("■\n", "").split()
        )


def test_no_axis_of_percentages_passes_100():
    run = run_of("bandit-stock", "steps=100")
    for height in range(12, 45):
        ticks = re.findall(r"^ +(\d+) ", shown(run, "demand", 100, "ucb1", (80, height)), re.M)
        assert 80 <= max(map(int, ticks)) <= 100


async def test_prices_and_strategies_are_picked_by_key_and_mouse():
    async with opened("bandit") as person:
        assert "What it believes" in await person.go_to(801)
        assert "The price 30" in await person.press("x", "x", "i")
        await person.press("escape")
        assert "The price 60" in await person.click("sold 2 of 33")
        await person.press("escape", "2")
        await person.click("ucb1-tuned")
        assert person.session.focus == "ucb1-tuned"
        await person.press("y", "down")
        assert "Enter offers 30" in person.words
        await person.click("50  ")
        assert "You offered 50" in await person.press("enter")
        await person.press("3")
        await person.click("greedy")
        assert person.session.focus == "greedy"


def test_a_plugins_own_rule_is_drawn_as_its_means():
    Path("mine.py").write_text("def steady(shop):\n    return 40")
    settings = ["steps=20", 'strategies={mine={kind="plugin", function="steady"}}']
    text = shown(run_of(load("bandit", settings, plugins=[Path("mine.py")])), "pulls", 20, "mine")
    assert re.search(r"has earned so far.*▶ 40 .* of 19.*by its own rule", text, re.DOTALL)


def test_the_tour_is_true_of_greedy_and_the_coin(tour):
    first = tour.reasoning("greedy", 4)
    assert (first.arm, first.picture.scores.tolist()) == (0, [20, 0, 0, 0, 0])
    assert {tour.pull("greedy", step).reason for step in (1, 2, 3)} == {Reason.NO_SALE_YET}
    counts = tour.counts("greedy", 10_000)
    assert (counts.pulls[1], counts.sales[1], counts.pulls.argmax()) == (1, 0, 0)
    assert tour.counts("epsilon-greedy", 3_000).shares[1] < 0.1
    assert set(tour.column("epsilon-greedy", "arm")[-500:]) == set(range(5))


def test_the_tour_is_true_of_ucb(tour):
    bonuses = tour.reasoning("ucb1", 40).picture.bonuses
    assert bonuses[0] < bonuses[1:].min()
    counts = tour.counts("ucb1", 10_000)
    assert counts.pulls[1:].tolist() == [1] * 4
    assert not counts.sales[1:].any()
    tuned = tour.reasoning("ucb1-tuned", 100)
    assert tuned.picture.means[tuned.arm] < tuned.picture.means.max() == 1
    assert np.mean(tour.column("ucb1-tuned", "arm")[-5_000:] == 1) > 0.95


def test_the_tour_is_true_of_thompson_and_the_race(tour):
    assert "still in doubt" in tour.reasoning("thompson", 14).sentence
    margins, a, b, _ = tour.reasoning("thompson", 3_000).picture
    widths = margins * np.sqrt(a * b / (a + b + 1)) / (a + b)
    assert widths.argmin() == tour.counts("thompson", 3_000).pulls.argmax() == 1
    assert abs(30 * a[1] / (a[1] + b[1]) - 13.26) < widths[1] < np.delete(widths, 1).min() / 2
    early, half, late = (
        {name: tour.standing(name, step).expected_regret for name in tour.names}
        for step in (1_000, 5_000, 10_000)
    )
    assert (max(early, key=early.get), min(late, key=late.get)) == ("thompson", "ucb1-tuned")
    assert late["thompson"] - half["thompson"] < half["thompson"] / 2
    for stuck in ("greedy", "ucb1"):
        assert late[stuck] == pytest.approx(2 * half[stuck], rel=0.01)


def test_the_study_shows_greedys_separate_heaps():
    rows = plain_text(sections(summary_of("bandit-tour", "runs=100"), 80, 15, "greedy"))
    greedy = next(row for row in rows.splitlines() if "● greedy" in row)
    assert len(re.findall("[▁-█]+", greedy)) >= 4
