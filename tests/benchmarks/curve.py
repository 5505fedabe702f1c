"""The curve learner's expected regret as a share of tuned UCB1's, on many markets.

    python -m tests.benchmarks.curve [--sample N] [--markets N] [--runs N]

The learner was tuned on sample 0. Report any other.
"""

import argparse
from collections import defaultdict

import numpy as np

from engine.bandit.scenario import BanditScenario
from engine.bandit.study import BanditStudy
from tests.benchmarks.markets import Market, named_markets, random_markets

WORST_ALLOWED = 1.25


def regret(market: Market, kind: str, runs: int) -> float:
    scenario = {
        "study": "bandit",
        "runs": runs,
        "prices": market.prices.tolist(),
        "unit_cost": market.unit_cost,
        "demand": {"curve": "table", "probabilities": market.chances.tolist()},
        "strategies": {kind: {"kind": kind}},
    }
    study = BanditStudy(BanditScenario.model_validate(scenario))
    study.run()
    return float(study.summary().strategies[kind].expected_regret.mean())


def spread(ratios: list[float]) -> str:
    over = sum(ratio > WORST_ALLOWED for ratio in ratios)
    return f"{len(ratios):8} {np.exp(np.log(ratios).mean()):10.2f} {max(ratios):8.2f} {over:8}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Race the curve learner against tuned UCB1.")
    for option, default in (("--sample", 1), ("--markets", 220), ("--runs", 256)):
        parser.add_argument(option, type=int, default=default)
    options = parser.parse_args()

    print(f"{'1,000 runs':14} {'curve':>8} {'UCB1':>10} {'ratio':>8}")
    for market in named_markets():
        own, theirs = (regret(market, kind, 1_000) for kind in ("curve", "ucb1"))
        print(f"{market.family:14} {own:8,.0f} {theirs:10,.0f} {own / theirs:8.2f}")

    families = defaultdict(list)
    for market in random_markets(options.sample, options.markets):
        # UCB1's regret comes from its few stuck runs, so it needs more of them.
        ratio = regret(market, "curve", options.runs) / regret(market, "ucb1", 4 * options.runs)
        families[market.family].append(ratio)
    families["all"] = [ratio for ratios in families.values() for ratio in ratios]
    print(
        f"\n{'ratios':14} {'markets':>8} {'geo. mean':>10} {'worst':>8} {f'> {WORST_ALLOWED}':>8}"
    )
    for family, ratios in families.items():
        print(f"{family:14} {spread(ratios)}")


if __name__ == "__main__":
    main()
