"""How near the optimum the airfare learners get on a family of markets, with default settings.

    python -m tests.benchmarks.learners [--sample N] [--markets N] [--runs N] [KIND ...]

The defaults were tuned on sample 0. Report any other.
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.airfare.scenario import AirfareScenario
from engine.airfare.study.study import AirfareStudy
from engine.scenario import load

# The flights after which each kind is judged.
FLIGHTS = {"model-based": 300, "linear-q": 2_000, "dyna-q": 2_000} | dict.fromkeys(
    ("q-learning", "double-q", "sarsa", "expected-sarsa", "monte-carlo-control", "actor-critic"),
    20_000,
)
TARGETS = (0.985, 0.995)


def random_market(generator: np.random.Generator) -> dict[str, Any]:
    """10 to 1,000 seats, 2 to 12 segments, 3 to 15 fares, and too few or too many customers."""
    capacity = round(10 ** generator.uniform(1, 3))
    segments, fares = int(generator.integers(2, 13)), int(generator.integers(3, 16))
    reach = generator.uniform(10, 50)
    percents = np.linspace(-reach, reach, fares).round(1)
    fewest = int(capacity * generator.choice([0, generator.uniform(0, 0.5)]))
    most = fewest + int(capacity * generator.choice([0, generator.uniform(0, 0.2)]))

    shares = generator.uniform(0.5, 1.5, segments)
    customers = (capacity - (fewest + most) / 2) * generator.uniform(0.6, 1.5)
    means = customers * shares / shares.sum()
    if generator.random() < 0.5:
        # Late customers may care less about the fare, or more.
        elasticities = np.linspace(*generator.uniform(0.7, 3, 2), segments)[:, np.newaxis]
        curve = generator.choice([percents / 100, np.log1p(percents / 100)])
        table = means[:, np.newaxis] * np.exp(-elasticities * curve)
        demand = {"model": "poisson", "mean": table.tolist()}
    else:
        sd = np.sqrt(means) * generator.uniform(0.5, 2, segments)
        demand = {
            "model": "normal",
            "mean": means.tolist(),
            "sd": sd.tolist(),
            "mean_per_percent": float(-means.mean() * generator.uniform(0.7, 3) / 100),
            "sd_per_percent": float(sd.min() / reach * generator.uniform(-0.5, 0.5)),
        }
    return {
        "study": "airfare",
        "capacity": capacity,
        "adjustments": percents.tolist(),
        "segment_days": [5] * segments,
        "start": [{"booked": [fewest, most]}],
        "demand": demand,
    }


def markets(sample: int, count: int) -> Iterator[dict[str, Any]]:
    return (random_market(np.random.default_rng([sample, index])) for index in range(count))


def share_of_optimum(market: dict[str, Any], learner: dict[str, Any], runs: int) -> float:
    """The median, over runs, of the exact revenue of the learned policy."""
    settings = {"learners": {"it": learner}, "episodes": FLIGHTS[learner["kind"]], "runs": runs}
    study = AirfareStudy(AirfareScenario.model_validate(market | settings))
    study.run(workers=1)
    summary = study.summary()
    return float(summary.learner("it").median_curve[-1] / summary.solution.optimum.value)


def main() -> None:
    parser = argparse.ArgumentParser(description="Check the airfare learners on many markets.")
    for option, default in (("--sample", 1), ("--markets", 100), ("--runs", 9)):
        parser.add_argument(option, type=int, default=default)
    parser.add_argument("kinds", nargs="*", default=list(FLIGHTS))
    options = parser.parse_args()

    print("Share of the optimum earned by the median learned policy")
    heads: tuple[str, ...] = ("flights", "airfare", "clearance", "median", "tenth", "worst")
    heads += tuple(f"≥ {target:.1%}" for target in TARGETS)
    print(f"{'':20}", *(f"{head:>9}" for head in heads))
    for kind in options.kinds:
        bundled = [load(name).as_data() | {"tour": []} for name in ("airfare", "clearance")]
        airfare, clearance, *family = (
            share_of_optimum(market, {"kind": kind}, options.runs)
            for market in (*bundled, *markets(options.sample, options.markets))
        )
        figures = (airfare, clearance, *np.percentile(family, [50, 10, 0]))
        met = (f"{sum(share >= target for share in family):9}" for target in TARGETS)
        print(f"{kind:20} {FLIGHTS[kind]:9,}", *(f"{share:9.2%}" for share in figures), *met)


if __name__ == "__main__":
    main()
