"""How the verdicts of `run` on fitted scenarios hold up in the markets that made the logs.

python -m tests.benchmarks.verdicts shops|routes [SEEDS [FIRST_SEED]]
"""

import sys
import tempfile
from itertools import count, islice
from pathlib import Path

from tests.truth.routes import MARKETS, routes
from tests.truth.shops import SHOPS
from tests.truth.verdicts import score_route, score_shop


def report(name, scores):
    held = [each for score in scores for each in score.held]
    named, wrong = (sum(score[part] for score in scores) for part in (0, 1))
    print(f"{name:24}{len(scores):6}{named:7}{wrong:7}{sum(held):7}/{len(held)}", flush=True)
    return scores


def main(study, seeds=3, first=1000):
    print(f"{'':24}  logs  named  wrong   held")
    numbers, scores = count(int(first)), []
    if study == "shops":
        for name, shop in SHOPS.items():
            scores += report(name, [score_shop(shop, n) for n in islice(numbers, int(seeds))])
    with tempfile.TemporaryDirectory() as folder:
        for kind in routes(MARKETS["exponential"]) if study == "routes" else ():
            found = (
                score_route(routes(market)[kind], number, Path(folder, "log.csv"))
                for market in MARKETS.values()
                for number in islice(numbers, int(seeds))
            )
            scores += report(kind, [score for score in found if score])
    report("all", scores)


if __name__ == "__main__":
    main(*sys.argv[1:])
