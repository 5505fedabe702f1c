"""Times the engine beside its alternatives, then every command and every view.

    python -m tests.benchmarks.speed [engine] [commands] [views]

Run it on a quiet machine, after `pip install -e '.[bench]'`. Compare figures within one run only.
"""

import argparse
import subprocess
import sys
import time
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np

from engine.airfare.solution import Solution
from engine.scenario import load
from engine.studies import new_study
from tests.benchmarks import sizes
from tests.benchmarks.baseline import regret_curve
from tests.helpers import BANDIT_KINDS, PROGRAM, only, run_of
from tui.scene import Scene
from tui.studies import presentation_of

PRICES = np.arange(20.0, 61, 10)
CHANCES = 2 / (1 + np.exp(0.042 * PRICES))
RUNS, STEPS = 1_000, 10_000


def seconds(work, tries=3):
    """The best of a few tries, of which the first may compile."""
    taken = []
    for _ in range(tries):
        began = time.perf_counter()
        work()
        taken.append(time.perf_counter() - began)
    return min(taken)


def in_turn(*works, tries=5):
    """The best time of each. They take turns, so that a slow spell of the machine favours none."""
    return np.min([[seconds(work, 1) for work in works] for _ in range(tries)], axis=0)


def study(name, *settings, workers=1):
    scenario = load(name, settings)
    return lambda: new_study(scenario).run(workers)


def study_seconds(name, *settings):
    return seconds(study(name, *settings))


def engine():
    import dynamic_pricing_lab.simulator as rival

    market = rival.Scenario(prices=(*PRICES,), demands=(*CHANCES,), T=STEPS, n_reps=RUNS)
    print(f"{'million pulls/s, one core':28}{'pricelab':>10}{'NumPy':>10}{'ratio':>10}")
    for kind in BANDIT_KINDS:
        works = [study("bandit", only(kind))]
        if kind in ("epsilon-greedy", "ucb1", "thompson"):
            works.append(partial(regret_curve, kind, PRICES, CHANCES, RUNS, STEPS))
        if kind == "thompson":
            works.append(partial(rival.simulate, market))
        own, *others = RUNS * STEPS / 1e6 / in_turn(*works)
        row = f"{kind:28}{own:10.1f}"
        row += "   dynamic-pricing-lab".join(f"{each:10.1f}{own / each:10.1f}" for each in others)
        print(row)
    longer = 'airfare episodes=200000 runs=20 learners.q.kind="q-learning"'
    for name in ("bandit", "airfare", "airfare-learning", longer):
        one, two = in_turn(*(study(*name.split(), workers=workers) for workers in (1, 2)))
        print(f"{name}: two cores are {one / two:.2f} times one ({one:.2f} s, {two:.2f} s)")

    long = ("episodes=500000", "runs=5", 'evaluators={td={kind="td0"}}')
    long += (f"policies={{flat={{table={[[0] * 5] * 4}}}}}",)
    alone = study_seconds("airfare", *long)
    print(f"td0: {10 / alone:.1f} million updates/s, selling the flights included")
    for kind in ("q-learning", "sarsa", "monte-carlo-control"):
        added = study_seconds("airfare", *long, f'learners.it.kind="{kind}"') - alone
        print(f"{kind}: {10 / added:.1f} million updates/s")

    large = load("airfare", sizes.aircraft(1_000, 60, 30))
    for words, scenario in (("airfare", load("airfare")), ("1,000 × 60 × 30", large)):
        took = seconds(lambda scenario=scenario: Solution(scenario).solve())
        print(f"exact solution of {words}: {1000 * took:.0f} ms")


def _timed(arguments, folder):
    """Seconds and peak MB. A child's peak begins at its parent's, so a small process starts it."""
    script = (
        "import resource as r, subprocess as s, sys, time; t = time.perf_counter(); "
        "s.run(sys.argv[1:], stdout=s.DEVNULL, stderr=s.DEVNULL, check=True); "
        "print(time.perf_counter() - t, r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", script, *PROGRAM, *arguments]
    return tuple(map(float, subprocess.check_output(command, cwd=folder).split()))


def commands():
    print(f"{'command':64}{'seconds':>9}{'MB':>7}")
    with TemporaryDirectory() as folder:
        sizes.write_offers(f"{folder}/million.csv", 1_000_000)
        cases = {command: command.split() for command in sizes.COMMANDS}
        for words, (name, *settings) in sizes.LARGER.items():
            cases[f"run {name}, {words}"] = ["run", name, *(f"--set={each}" for each in settings)]
        for words, arguments in cases.items():
            took, megabytes = _timed(arguments, folder)
            if took < 5:
                took, megabytes = _timed(arguments, folder)
            print(f"{words[:63]:64}{took:9.2f}{megabytes:7.0f}", flush=True)


def views():
    print("The slowest jump to a random step, in ms, at 120x40, over all strategies")
    cases = {"": ("bandit", only(*BANDIT_KINDS)), " ": ("airfare-learning",)} | sizes.LARGER
    cases |= {"a million steps": ("bandit", "steps=1000000")}
    cases |= {"1,000,000 steps": ("airfare-learning", "episodes=250000")}
    rng = np.random.default_rng(0)
    for words, (name, *settings) in cases.items():
        run, slowest = run_of(name, *settings), {}
        if name.startswith("airfare"):
            run.solution_at(0).solve()
        evaluator = next(iter(run.scenario.evaluator_names), "")
        for title, view in presentation_of(run.scenario).views.items():
            view(Scene(run, 1, run.names[0], evaluator), 120, 35)  # imports
            scenes = [Scene(run, int(rng.integers(run.length)), n, evaluator) for n in run.names]
            slowest[title] = max(seconds(partial(view, scene, 120, 35), 1) for scene in scenes)
        print(f"{name + ' ' + words:40}", *(f"{k} {1000 * v:<4.0f}" for k, v in slowest.items()))


def main():
    parts = {part.__name__: part for part in (engine, commands, views)}
    parser = argparse.ArgumentParser(description="Time pricelab.")
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    for name in parser.parse_args().parts or parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()
