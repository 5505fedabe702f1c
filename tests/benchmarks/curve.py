"""The share of the best revenue that the curve learner and its rivals lose, on many markets.

    python -m tests.benchmarks.curve [PART ...] [--sample N] [--markets N]

The parts are named, random, thin, stock, band and segments. The learner was tuned on the named
markets and on sample 0 of the others, so report any other sample.
"""

import argparse
import time

import numpy as np

from engine.bandit.scenario import BanditScenario
from engine.bandit.study import BanditStudy
from engine.bandit.summary import BanditSummary
from engine.studies import new_run
from tests.benchmarks.markets import (
    Market,
    awkward_markets,
    named_markets,
    random_markets,
    stocked_markets,
)
from tests.benchmarks.thin_markets import thin_markets

FAR_BEHIND = 5  # points
RIVALS = "ucb1", "thompson"


def _summary(scenario: BanditScenario) -> BanditSummary:
    study = BanditStudy(scenario)
    study.run()
    return study.summary()


def _scenario(market: Market, kind: str, runs: int) -> BanditScenario:
    return BanditScenario.model_validate(
        {
            "study": "bandit",
            "runs": runs,
            "steps": market.steps,
            "stock": market.stock,
            "prices": market.prices.tolist(),
            "unit_cost": market.unit_cost,
            "demand": {"curve": "table", "probabilities": market.chances.tolist()},
            "strategies": {kind: {"kind": kind}},
        }
    )


def _race(market: Market, kind: str, runs: int) -> tuple[float, float]:
    summary = _summary(_scenario(market, kind, runs))
    return float(summary.strategies[kind].expected_regret.mean()), summary.best_revenue


def expected_regret(market: Market, kind: str, runs: int) -> float:
    return _race(market, kind, runs)[0]


def lost(market: Market, kind: str, runs: int) -> float:
    """In percent of the best revenue."""
    regret, best = _race(market, kind, runs)
    return 100 * regret / best


def _losses(markets: list[Market], kinds: tuple[str, ...]) -> np.ndarray:
    """[market, kind]. Markets with few sales are the noisiest, so they get most runs."""
    runs = [int(np.clip(2_000 / np.sqrt(market.best_sales), 16, 800)) for market in markets]
    losses = np.array([[lost(m, k, n) for k in kinds] for m, n in zip(markets, runs, strict=True)])
    print(f"{f'% lost in {len(markets)} markets':24}", *(f"{kind:>15}" for kind in kinds))
    for figure in (np.mean, np.median):
        print(f"{figure.__name__:24}", *(f"{each:15.2f}" for each in figure(losses, axis=0)))
    print(f"curve / {kinds[1]}: {losses[:, 0].mean() / losses[:, 1].mean():.2f}")
    return losses


def named(_: argparse.Namespace) -> None:
    kinds = "curve", *RIVALS
    print(f"{'Regret, 2,000 runs':20}", *(f"{kind:>10}" for kind in kinds))
    for market in named_markets() + awkward_markets():
        print(
            f"{market.family:20}", *(f"{expected_regret(market, k, 2_000):10,.0f}" for k in kinds)
        )


def _against_rivals(markets: list[Market]) -> None:
    losses = _losses(markets, ("curve", *RIVALS))
    behind = losses[:, 0] - losses[:, 1:].min(axis=1)
    print(f"Over {FAR_BEHIND} points behind the better rival: {(behind > FAR_BEHIND).sum()}")
    for at in np.flatnonzero(behind > FAR_BEHIND):
        market, figures = markets[at], " ".join(f"{each:5.1f}" for each in losses[at])
        size = f"{len(market.prices):3} prices {market.best_sales:7,.0f} sales"
        print(f"  {market.family:12} {size}  {figures}")


def random(options: argparse.Namespace) -> None:
    _against_rivals(random_markets(options.sample, options.markets))


def thin(options: argparse.Namespace) -> None:
    _against_rivals(thin_markets(options.sample, options.markets // 2))


def stock(options: argparse.Namespace) -> None:
    _losses(stocked_markets(options.sample, options.markets // 8), ("curve", "thompson-stock"))


def band(options: argparse.Namespace) -> None:
    """One run of each market, each with customers of its own."""
    steps, held = (30, 300, 3_000, 10_000), []
    for number, market in enumerate(random_markets(options.sample, options.markets)):
        run = new_run(_scenario(market._replace(steps=steps[-1]), "curve", 1), number).advance()
        low, _, high = np.stack([run.belief("curve", step) for step in steps], axis=1)
        held.append(((low <= market.chances) & (market.chances <= high)).mean(axis=1))
    for step, share in zip(steps, np.mean(held, axis=0), strict=True):
        print(f"At step {step:6,} the 90% band holds {share:.0%} of true chances.")


def segments(_: argparse.Namespace) -> None:
    demand = {"curve": "logistic", "a": 2, "b": 0.042}
    for prices, count in ((5, 1), (5, 1), (500, 1), (500, 100)):  # the first may compile
        began = time.process_time()
        scenario = BanditScenario.model_validate(
            {
                "study": "bandit",
                "runs": 8,
                "prices": np.linspace(20, 60, prices).tolist(),
                "segments": {str(number): {"demand": demand} for number in range(count)},
                "strategies": {"curve": {"kind": "curve", "per_segment": True}},
            }
        )
        _summary(scenario)
        took = (time.process_time() - began) / 80_000
        print(f"{prices:4} prices, {count:4} segments: {1e6 * took:6.1f} µs a pull")


def main() -> None:
    parts = {part.__name__: part for part in (named, random, thin, stock, band, segments)}
    parser = argparse.ArgumentParser(description="Race the curve learner against its rivals.")
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    for option, default in (("--sample", 3), ("--markets", 880)):
        parser.add_argument(option, type=int, default=default)
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options)
        print()


if __name__ == "__main__":
    main()
