import json
import subprocess
from pathlib import Path

import pytest

from engine import api
from tests.helpers import PROGRAM, ROOT, plain_text, run_of, summary_of
from tests.test_docs import blocks
from tests.tui.driving import opened
from tui.reports.layout import study_report
from tui.scene import Scene
from tui.studies import presentation_of

SMALL = "bandit --set runs=4 --set steps=200 --plugin mine.py"


def regret(cli, source, name, *more):
    Path("mine.py").write_text(source)
    outcome = cli(f"run {SMALL} --format json", *more)
    assert outcome.status == 0, outcome.err
    strategies = json.loads(outcome.out)["strategies"]
    return [strategies[each]["regret"] for each in name.split()]


def test_a_plugin_goes_through_the_same_loop_as_a_built_in(cli):
    source = "def forty(shop):\n    print('noise')\n    return 40"
    own, built_in = regret(cli, source, "forty f", "--set", 'strategies.f={kind="fixed", price=40}')
    assert own == built_in


def test_a_policy_that_prints_leaves_the_results_alone(cli):
    Path("mine.py").write_text("def f(flight):\n    print('noise')\n    return 0")
    for command in ("run", "sweep --vary capacity=500,510"):
        assert json.loads(cli(f"{command} airfare --plugin mine.py --set runs=1 --format json").out)


def test_a_class_is_told_each_outcome_and_has_a_copy_for_each_run(cli):
    source = """
class Counter:
    def __init__(self):
        self.sales = 0
    def choose(self, shop):
        assert self.sales == shop.sales.sum() and shop.pulls.sum() == shop.step - 1
        return shop.random.choice(shop.prices)
    def learn(self, price, bought):
        self.sales += bought
"""
    one, two = (regret(cli, source, "Counter", "--workers", workers) for workers in (1, 2))
    assert one == two


def test_a_plugins_setting_can_be_swept(cli):
    Path("mine.py").write_text("def at(shop, price=20):\n    return price")
    out = cli(f"sweep {SMALL} --vary strategies.at.price=20:60:10 --format json").out
    assert json.loads(out)["best"]["settings"] == {"strategies.at.price": 30}


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def f(shop):\n    x = 0\n    return 1 / x", "mine.py, line 3: ZeroDivisionError"),
        ("def f(shop):\n    return 21", "mine.py, line 1: f returned 21 at step 1"),
        ("def f(shop):\n    return [None] * 5", "mine.py, line 1: f returned"),
        ("def f(shop):\n    shop.sales[0] = 9", "mine.py, line 2: ValueError"),
        ("def f(shop):\n    raise SystemExit", "mine.py, line 2: SystemExit"),
        ("\ndef f(shop)", "mine.py, line 2: SyntaxError"),
        ("def f(shop, window=5):\n    return 20", "already has a setting called window"),
        (
            "def f(shop):\n    return int(input('?'))",
            "mine.py, line 2: RuntimeError: a plugin cannot",
        ),
        ("import sys\nsys.stdin.readline()", "mine.py, line 2: RuntimeError: a plugin cannot"),
        ("def greedy(shop):\n    return 20", "already has a strategy called greedy"),
        ("x = 1", "holds no strategy"),
    ],
)
def test_a_fault_names_the_file_and_line(cli, source, words):
    Path("mine.py").write_text(source)
    status, out, err = cli(f"run {SMALL}")
    assert (status, out) == (2, "")
    assert words in err


def test_a_plugin_can_import_a_file_beside_it(cli):
    Path("my_prices.py").write_text("BEST = 30")
    source = "from my_prices import BEST\ndef f(shop):\n    return BEST"
    own, built_in = regret(cli, source, "f g", "--set", 'strategies.g={kind="fixed", price=30}')
    assert own == built_in


def test_two_files_cannot_use_one_name(cli):
    for file in ("mine.py", "yours.py"):
        Path(file).write_text("def f(shop):\n    return 20")
    assert "Two plugins are called f" in cli(f"run {SMALL} --plugin yours.py").err


def test_a_scenario_alone_never_loads_code(cli):
    Path("trap.py").write_text("open('sprung', 'w')")
    status, _, err = cli("run bandit --set", 'strategies.x={kind="plugin", function="trap"}')
    assert (status, Path("sprung").exists()) == (2, False)
    assert "--plugin" in err


@pytest.mark.parametrize("name", ["airfare-overbooking", "fitted.toml"])
def test_every_view_draws_airfare_plugins(cli, name):
    noisy = "def noisy(flight):\n    return flight.adjustments[flight.random.gauss(0, 1) > 0]"
    Path("mine.py").write_text(blocks("your-code.md", "python")[1] + noisy)
    if name == "fitted.toml":
        cli(f"fit sample-bookings --out {name}")
    scenario = api.load(name, {"runs": 2, "episodes": 3}, plugins=["mine.py"])
    run = run_of(scenario)
    for view in presentation_of(scenario).views.values():
        for focus in ("by_pace", "Learner", "noisy"):
            for step in (0, 2, run.length):
                assert "nan" not in plain_text(view(Scene(run, step, focus, "steady"), 100, 30))
    report = plain_text(study_report(summary_of(scenario), name, 100))
    assert "nan" not in report
    assert "simulat" in report.lower()


async def test_a_policys_parameter_is_a_what_if_and_its_fares_can_be_edited():
    Path("mine.py").write_text("def at(flight, fare=0):\n    return fare")
    api.load("airfare", plugins=["mine.py"])
    only = 'policies={at={kind="plugin", function="at", fare=0}}'
    async with opened("airfare", only, "episodes=5", "runs=1") as person:
        assert "policies.at.fare" in await person.press("right", "5", "e")
        await person.enter("-15")
        cheapest = api.score(api.load("airfare"), lambda flight: -15).revenue
        assert f"at earns ${cheapest:.2f}" in await person.press("right")
        assert f"Your fares earn ${cheapest:.2f}" in await person.press("P")


def test_a_compiled_strategy_that_chooses_no_price_is_named():
    source = (ROOT / "engine/bandit/strategies/ucb1.py").read_text("utf-8")
    source = source.replace('"ucb1"', '"stray"').replace("shop.any_arm()", "len(shop.prices)")
    Path("stray.py").write_text(source)
    command = [*PROGRAM, "trace", "bandit", "--plugin", "stray.py", "--limit", "3"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "stray chose no listed price" in done.stderr
