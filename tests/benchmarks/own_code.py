"""The speed of users' own code: the vector environments, and modules in the built-ins' form.

python -m tests.benchmarks.own_code
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium
import numpy as np

from engine import api
from tests.helpers import ROOT

MODULES = [
    ("bandit/strategies/ucb1", "ucb1", "strategies"),
    ("airfare/learners/q_learning", "q-learning", "learners"),
    ("airfare/evaluators/td0", "td0", "evaluators"),
]
COPIES, CALLS, ROUNDS = 1_024, 2_000, 5


def steps_a_second(name: str) -> float:
    """A step that only starts the next episode does not count, except for CartPole."""
    envs = gymnasium.make_vec(name, COPIES)
    envs.reset(seed=0)
    actions = [envs.action_space.sample() for _ in range(50)]
    envs.step(actions[0])
    rates = []
    for _ in range(ROUNDS):
        began = time.process_time()
        infos = [bool(envs.step(actions[call % 50])[4]) for call in range(CALLS)]
        rates.append(COPIES * (sum(infos) or CALLS) / (time.process_time() - began))
    return float(np.median(rates))


def seconds(study: str, settings: dict[str, object], plugins: list[Path]) -> float:
    scenario, times = api.load(study, settings, plugins=plugins), []
    for _ in range(3):  # the first may compile
        began = time.process_time()
        api.study(scenario, workers=1)
        times.append(time.process_time() - began)
    return min(times)


def main() -> None:
    for module, kind, roster in MODULES:
        study, source = module.split("/")[0], (ROOT / "engine" / f"{module}.py").read_text("utf-8")
        size = {"runs": 500} if study == "bandit" else {"runs": 4, "episodes": 200_000}
        with TemporaryDirectory() as folder:
            copy = Path(folder, "mine.py")
            copy.write_text(source.replace(f'"{kind}"', '"mine"'), "utf-8")
            own = seconds(study, size | {roster: {"it": {"kind": "mine"}}}, [copy])
        built_in = seconds(study, size | {roster: {"it": {"kind": kind}}}, [])
        print(f"A copy of {kind} as a plugin takes {own / built_in:.2f} times as long")
    cart_pole = steps_a_second("CartPole-v1")
    print(f"CartPole: {cart_pole / 1e6:.1f} million steps a second")
    for study in ("Airfare", "Bandit"):
        rate = steps_a_second(f"engine.gym:pricelab/{study}-v0")
        print(f"{study}: {rate / 1e6:.1f} million, {rate / cart_pole:.1f} times CartPole")


if __name__ == "__main__":
    main()
