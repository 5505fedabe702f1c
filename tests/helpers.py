"""Short ways to a study's result, and made-up scenarios for property tests."""

import sys
from pathlib import Path

import numpy as np

from engine.airfare.evaluators import EVALUATORS
from engine.airfare.learners import LEARNERS
from engine.bandit.strategy import STRATEGIES, Forgetful
from engine.config.settings import settings_of
from engine.scenario import load, validate
from engine.storage.export import plain_data
from engine.studies import new_run, new_study

ROOT = Path(__file__).parent.parent
PROGRAM = [
    sys.executable,
    "-c",
    f"import sys; sys.path.insert(0, {str(ROOT)!r}); from tui.cli import main; main()",
]
# Every registered strategy that needs no settings.
BANDIT_KINDS = tuple(
    kind for kind, rule in STRATEGIES.items() if not any(s.required for s in settings_of(rule))
)
LEARNER_KINDS = tuple(LEARNERS)


def summary_of(scenario, *settings):
    study = new_study(load(scenario, settings) if isinstance(scenario, str) else scenario)
    study.run()
    return study.summary()


def run_of(scenario, *settings, number=0):
    scenario = load(scenario, settings) if isinstance(scenario, str) else scenario
    return new_run(scenario, number).advance()


def same_tracks(one, other):
    return one.names == other.names and all(
        np.array_equal(one.column(name, key), other.column(name, key), equal_nan=True)
        for name in one.names
        for key in one.tracks[name]
    )


def only(*kinds):
    """A setting that replaces the strategies."""
    return "strategies={" + ", ".join(f'{kind}={{kind="{kind}"}}' for kind in kinds) + "}"


def random_bandit(seed):
    rng = np.random.default_rng(seed)
    arms, scale = int(rng.integers(1, 12)), 10.0 ** rng.integers(-3, 7)
    prices = (rng.permutation(40)[:arms] + (arms == 1)) * scale

    def demand():
        chances = rng.choice([0, 1, *rng.random(4)], arms).tolist()
        kind = str(rng.choice(["logistic", "linear", "exponential", "table"]))
        if kind == "table":
            return {"curve": kind, "probabilities": chances}
        return {"curve": kind, "a": rng.uniform(0.01, 1), "b": rng.random() ** 4 / scale}

    def strategy(kind):
        habits = [{}, {}, {"batch": 7}, {"per_segment": True}]
        if issubclass(STRATEGIES[kind], Forgetful):
            habits += [{"window": int(rng.integers(1, 50))}, {"discount": rng.uniform(0.01, 1)}]
        return {"kind": kind, **habits[rng.integers(len(habits))]}

    data = {
        "study": "bandit",
        "seed": seed,
        "runs": int(rng.integers(1, 5)),
        "steps": int(rng.choice([1, 2, 30, 300])),
        "prices": prices.tolist(),
        "unit_cost": float(rng.choice([0, 0.7]) * prices.max()),
        "strategies": {kind: strategy(kind) for kind in BANDIT_KINDS},
    }
    if rng.random() < 0.3:
        data["segments"] = {name: {"demand": demand()} for name in "abc"}
    else:
        data["demand"] = demand()
    if rng.random() < 0.3:
        data["changes"] = [{"step": int(rng.integers(40)), "demand": demand()}]
    if rng.random() < 0.2:
        data["season"] = {"period": int(rng.integers(1, 90)), "swing": 0.5}
    if rng.random() < 0.2:
        data["delay"] = int(rng.integers(1, 40))
    return validate(plain_data(data), "made up")


def random_airfare(seed, learners=LEARNER_KINDS):
    rng = np.random.default_rng(seed)
    capacity, segments = int(rng.choice([1, 2, 9, 40, 130])), int(rng.integers(1, 6))
    fares = rng.permutation(np.arange(-100, 60, 10))[: rng.integers(1, 6)].tolist()
    fewest, most = sorted(rng.integers(0, capacity + 1, 2).tolist())
    bands = sorted({0, *rng.integers(0, capacity + 1, 3).tolist()})
    size = capacity / segments * rng.choice([0, 0.5, 1, 20])
    demand = {"model": "poisson", "mean": (size * rng.random((segments, len(fares)))).tolist()}
    if rng.random() < 0.5:
        demand = {
            "model": "normal",
            "mean": (size * rng.random(segments)).tolist(),
            "sd": (rng.choice([0, 3]) * rng.random(segments)).tolist(),
            "mean_per_percent": -size / 100,
        }

    def cell():
        mixed = {str(fare): 1 / len(fares) for fare in fares}
        return mixed if rng.random() < 0.2 else int(rng.choice(fares))

    data = {
        "study": "airfare",
        "seed": seed,
        "runs": int(rng.integers(1, 4)),
        "episodes": int(rng.choice([1, 3, 60])),
        "discount": float(rng.choice([0, 0.9, 1, 1])),
        "capacity": capacity,
        "base_fare": 10.0 ** rng.integers(-2, 6),
        "adjustments": fares,
        "segment_days": rng.integers(1, 30, segments).tolist(),
        "bands": bands,
        "start": [{"booked": [fewest, most]}],
        "demand": demand,
        "policies": {
            n: {"table": [[cell() for _ in bands] for _ in range(segments)]} for n in "ab"
        },
        "evaluators": {kind: {"kind": kind} for kind in EVALUATORS},
        "learners": {kind: {"kind": kind} for kind in learners},
    }
    return validate(plain_data(data), "made up")


def random_overbooking(seed, **keys):
    scenario, rng = random_airfare(seed, **keys), np.random.default_rng([seed, 1])
    data = scenario.as_written()
    chances = rng.choice([0, 0.1, 0.5, 1], scenario.segments, p=[0.2, 0.4, 0.3, 0.1])
    data["cancellations"] = {"chance": chances, "refund": rng.choice([0, 0.6, 1])}
    data["overbooking"] = {
        "limit": scenario.capacity + rng.integers(4),
        "show_up": rng.choice([0, 0.8, 1], p=[0.1, 0.6, 0.3]),
        "denied_cost": scenario.base_fare * rng.choice([0, 2, 50]),
    }
    data["bands"][0] = min([scenario.fewest_booked, *(low - 1 for low in data["bands"][1:])])
    return validate(plain_data(data), "made up")


def written(change):
    return "".join(part if isinstance(part, str) else part.text for part in change.equation)


def last_line(explanation):
    return written(explanation.changes[-1]) if explanation.changes else explanation.note


def plain_text(block):
    return "\n".join("".join(segment.text for segment in row).rstrip() for row in block)
