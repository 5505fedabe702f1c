"""What the bandit's views say of a stock, of late news and of a price off the list."""

import re

import numpy as np
import pytest

from engine.scenario import load
from engine.studies import new_run
from tests.helpers import only, plain_text, run_of, summary_of
from tui.bandit import results
from tui.bandit.inspector import about_price
from tui.bandit.presentation import PRESENTATION
from tui.bandit.views import VIEWS
from tui.draw.text import widest
from tui.scene import Scene


def shown(run, view, step, focus, **more):
    return " ".join(plain_text(VIEWS[view](Scene(run, step, focus, **more), 80, 19)).split())


def test_a_shop_that_ignores_its_stock_sells_out_early_and_cheap():
    run = run_of("bandit-stock")
    track = run.arrays("thompson")
    last, a_unit = np.flatnonzero(track["bought"])[-1] + 1, track["reward"].sum() / 250
    text = shown(run, "allocation", 600, "thompson")
    assert f"sold out after {last} of 1,000 customers; a sale earned {a_unit:.2f}" in text
    assert "The best pace gets 40.38 over the run." in text
    assert re.search("SOLD OUT.*Sold out: nothing", shown(run, "pulls", 600, "thompson"))
    assert re.search(r"39\.9[^*]*true 11\.97 \*", shown(run, "pulls", 0, "thompson"))


def test_a_person_sees_no_answer_before_it_is_due():
    """Two markets in which every customer buys, and none does."""
    scenes = []
    for chance in (0, 1):
        demand = f'demand={{curve="table", probabilities={[chance] * 5}}}'
        run = new_run(load("bandit", [only("thompson"), demand, "delay=9"]), interactive=True)
        scenes.append(Scene(run.advance(9, 1), 9, "you", hidden=True, pick=1))
    for view in VIEWS.values():
        assert view(scenes[0], 120, 35) == view(scenes[1], 120, 35)
    assert about_price(scenes[0], 1, 80) == about_price(scenes[1], 1, 80)


def test_a_person_can_offer_nothing():
    scenario = load("bandit-stock", [only("thompson"), "delay=3"])
    nothing = len(PRESENTATION.options(scenario)) - 1
    run = new_run(scenario, interactive=True).advance(2, nothing)
    text = shown(run, "pulls", 2, "you", hidden=True, pick=nothing)
    assert re.search("250 left.*You offered nothing. ↑.*Enter offers nothing", text)


@pytest.mark.parametrize(
    "settings",
    [["stock=3"], ["stock=900", "delay=5"], ["stock=2", f"prices={list(range(15, 60))}"], []],
)
@pytest.mark.parametrize("name", ["bandit", "bandit-segments"])
def test_every_view_draws_them(name, settings):
    strategies = only("thompson-stock", "curve")[:-1] + ', off={kind="fixed", price=30.4}}'
    scenario = load(name, [strategies, "steps=40", "runs=2", *settings])
    run, rng = run_of(scenario), np.random.default_rng(0)
    for focus in run.names:
        for view in VIEWS.values():
            width, height = [(60, 13), (80, 19), (120, 35)][rng.integers(3)]
            scene = Scene(run, int(rng.choice([0, 1, 40])), focus, hidden=rng.random() < 0.3)
            block = view(scene, width, height)
            assert (len(block), widest(block) <= width) == (height, True)
            assert not re.search(r"\bnan\b", plain_text(block))
    summary = summary_of(scenario)
    assert "nan" not in plain_text(results.sections(summary, 80, 19))
    assert ("The optimum earns" in results.conclusion(summary)[-1]) == bool(scenario.stock)
