"""The share of the best revenue that the curve learner and its rivals lose, on many markets.

    python -m tests.benchmarks.curve [named] [random] [stock] [segments] [--sample N] [--markets N]

The learner was tuned on sample 0. Report any other.
"""

import argparse
import time

import numpy as np

from engine.bandit.scenario import BanditScenario
from engine.bandit.study import BanditStudy
from engine.bandit.summary import BanditSummary
from tests.benchmarks.markets import Market, named_markets, random_markets, stocked_markets

FAR_BEHIND = 5  # points


def summary_of(scenario: dict[str, object]) -> BanditSummary:
    study = BanditStudy(BanditScenario.model_validate({"study": "bandit"} | scenario))
    study.run()
    return study.summary()


def _race(market: Market, kind: str, runs: int) -> tuple[float, float]:
    summary = summary_of(
        {
            "runs": runs,
            "steps": market.steps,
            "stock": market.stock,
            "prices": market.prices.tolist(),
            "unit_cost": market.unit_cost,
            "demand": {"curve": "table", "probabilities": market.chances.tolist()},
            "strategies": {kind: {"kind": kind}},
        }
    )
    return float(summary.strategies[kind].expected_regret.mean()), summary.best_revenue


def expected_regret(market: Market, kind: str, runs: int) -> float:
    return _race(market, kind, runs)[0]


def lost(market: Market, kind: str, runs: int) -> float:
    """In percent of the best revenue."""
    regret, best = _race(market, kind, runs)
    return 100 * regret / best


def _losses(markets: list[Market], kinds: tuple[str, ...], work: float) -> np.ndarray:
    """[market, kind]. Small markets are the noisiest and the cheapest, so they get most runs."""
    runs = [int(np.clip(work / len(m.prices) / (m.steps + 4_000), 16, 400)) for m in markets]
    losses = np.array([[lost(m, k, n) for k in kinds] for m, n in zip(markets, runs, strict=True)])
    print(f"{f'% lost in {len(markets)} markets':24}", *(f"{kind:>15}" for kind in kinds))
    for figure in (np.mean, np.median):
        print(f"{figure.__name__:24}", *(f"{each:15.2f}" for each in figure(losses, axis=0)))
    print(f"curve / {kinds[1]}: {losses[:, 0].mean() / losses[:, 1].mean():.2f}")
    return losses


def named(_: argparse.Namespace) -> None:
    print(f"{'1,000 runs':14} {'curve':>8} {'UCB1':>10} {'ratio':>8}")
    for market in named_markets():
        own, theirs = (expected_regret(market, kind, 1_000) for kind in ("curve", "ucb1"))
        print(f"{market.family:14} {own:8,.0f} {theirs:10,.0f} {own / theirs:8.2f}")


def random(options: argparse.Namespace) -> None:
    markets = random_markets(options.sample, options.markets)
    losses = _losses(markets, ("curve", "ucb1", "thompson"), 3e6)
    behind = losses[:, 0] - losses[:, 1:].min(axis=1)
    print(f"Over {FAR_BEHIND} points behind the better rival: {(behind > FAR_BEHIND).sum()}")
    for at in np.flatnonzero(behind > FAR_BEHIND):
        market, figures = markets[at], " ".join(f"{each:5.1f}" for each in losses[at])
        sales = market.steps * market.chances[market.rewards.argmax()]
        print(f"  {market.family:12} {len(market.prices):3} prices {sales:7,.0f} sales  {figures}")


def stock(options: argparse.Namespace) -> None:
    _losses(stocked_markets(options.sample, options.markets // 2), ("curve", "thompson-stock"), 1e6)


def segments(_: argparse.Namespace) -> None:
    demand = {"curve": "logistic", "a": 2, "b": 0.042}
    for prices, count in ((5, 1), (5, 1), (500, 1), (500, 100)):  # the first may compile
        began = time.process_time()
        summary_of(
            {
                "runs": 8,
                "prices": np.linspace(20, 60, prices).tolist(),
                "segments": {str(number): {"demand": demand} for number in range(count)},
                "strategies": {"curve": {"kind": "curve", "per_segment": True}},
            }
        )
        took = (time.process_time() - began) / 80_000
        print(f"{prices:4} prices, {count:4} segments: {1e6 * took:6.1f} µs a pull")


def main() -> None:
    parts = {part.__name__: part for part in (named, random, stock, segments)}
    parser = argparse.ArgumentParser(description="Race the curve learner against its rivals.")
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    for option, default in (("--sample", 1), ("--markets", 220)):
        parser.add_argument(option, type=int, default=default)
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options)
        print()


if __name__ == "__main__":
    main()
