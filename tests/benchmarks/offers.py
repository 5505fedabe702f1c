"""How advice from price tests holds up in the markets that made them.

python -m tests.benchmarks.offers [SEEDS [FIRST_SEED [SHOP...]]]
"""

import sys

import numpy as np

from engine import api
from tests.truth.shops import SHOPS

COLUMNS = (
    "best in",
    "gain in",
    "claim-real",
    "its se",
    "real",
    "possible",
    "width",
    "switch",
    "harm",
)


def score(shop, seed):
    result = api.fit(shop.log(seed), current=shop.current)
    advice, (low, high) = result["advice"], result["best_price_interval"].values()
    gain, real = advice["gain"], shop.real_gain(advice["price"])
    return (
        low <= shop.best_price() <= high,
        gain["low"] - 1e-12 <= real <= gain["high"] + 1e-12,
        gain["mean"] - real,
        real,
        max(map(shop.real_gain, shop.prices)),
        (high - low) / np.ptp(shop.prices),
        advice["decision"] == "switch",
        advice["decision"] == "switch" and real < 0,
    )


def main(seeds=40, first=1000, *names):
    print(f"{'%':22}", *(f"{name:>10}" for name in COLUMNS))
    for name in names or SHOPS:
        scores = np.array([score(SHOPS[name], int(first) + seed) for seed in range(int(seeds))])
        error = scores[:, 2].std() / len(scores) ** 0.5
        print(f"{name:22}", *(f"{100 * x:10.1f}" for x in np.insert(scores.mean(axis=0), 3, error)))


if __name__ == "__main__":
    main(*sys.argv[1:])
