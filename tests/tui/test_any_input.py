"""No sequence of keys and sizes ends the app, and no market breaks a view."""

import os
import random

import numpy as np
import pytest

from tests.helpers import plain_text, random_airfare, random_bandit, run_of, summary_of
from tests.tui.driving import opened
from tui.draw.axes import Horizontal
from tui.draw.chart import Level, Series, chart
from tui.draw.palette import ink
from tui.draw.text import widest
from tui.reports.layout import study_report
from tui.scene import Scene
from tui.screens.live_keys import KEYS
from tui.studies import presentation_of
from tui.terminal.encoding import Encoding

SEEDS = int(os.environ.get("FUZZ_ROUNDS", "120")) // 20
NAMES = [name for key in KEYS for name in key.names.split(",") if key.action != "app.quit"]
NAMES += [*"uUofD", *["enter", "escape"] * 5]
SIZES = [(1, 1), (59, 18), (60, 18), (80, 24), (61, 70), (120, 40), (230, 19)]
HALVES = [(29, 12), (39, 22), (49, 28)]  # side by side
SCENARIOS = [
    ("airfare", "episodes=30", "runs=2"),
    ("bandit", "steps=300", "runs=2"),
    ("airfare-learning", "episodes=30", "runs=2"),
    ("bandit-segments", "steps=300", "runs=2"),
    ("bandit-tour", "runs=2"),
    (),
]


@pytest.mark.parametrize("seed", range(SEEDS))
async def test_any_keys_and_sizes_leave_the_app_alive(seed):
    rng = random.Random(seed)
    async with opened(*SCENARIOS[seed % len(SCENARIOS)]) as person:
        for _ in range(150):
            if rng.random() < 0.04:
                await person.resize(*rng.choice(SIZES))
            await person.hit(rng.choice(NAMES))
            assert len(person.picture) == person.app.size.height
        assert person.app.is_running


@pytest.mark.parametrize("make", [random_airfare, random_bandit])
@pytest.mark.parametrize("seed", range(2 * SEEDS))
def test_any_market_can_be_drawn(make, seed):
    scenario, rng = make(seed), random.Random(seed)
    run = run_of(scenario)
    for name in run.names:
        for view in presentation_of(scenario).views.values():
            width, height = rng.choice([*SIZES[2:], *HALVES])
            step = rng.choice([0, 1, rng.randint(0, run.length), run.length])
            scene = Scene(run, step, name, next(iter(scenario.evaluator_names), ""))
            text = plain_text(view(scene, width, height - 5))
            assert "nan" not in text
            assert "?" not in Encoding(ascii_only=True).characters(text)
    report = study_report(summary_of(scenario), "made up", 80)
    assert widest(report) <= 80
    assert "nan" not in plain_text(report)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e300, -1e25])
def test_a_diverging_value_never_reaches_plotext(wild):
    series = Series(np.arange(4.0), np.array([1, wild, 2, 3]), ink(0), "it")
    for y_range in (None, (0, 4)):
        block = chart(60, 10, Horizontal(0, 3), [series], [Level(wild, "x")], y_range=y_range)
        assert len(block) == 10
