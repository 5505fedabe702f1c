"""Advice from booking logs, scored on the markets that made them.

    python -m tests.benchmarks.bookings [--first N] [--seeds N] [--flights N] [--only TEXT]

The fit was tuned on seeds below 1,000. Report any others.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from itertools import count, islice
from pathlib import Path

import numpy as np

from engine.fit.fitting import fit
from engine.fit.options import Options
from tests.truth.routes import MARKETS, routes

WORST_LOSS, LEAST_COVERED, LEAST_CAPTURED = -0.01, 0.85, 0.7


def score(route, seed, flights, path):
    """Seconds; then the real gain and the claimed one with its interval, or NaN with no advice."""
    route.log(path, seed, flights)
    began = time.process_time()
    advice = fit(path, Options(study="airfare")).as_data()["advice"]
    seconds = time.process_time() - began
    gains = [route.real_gain(advice), *advice["gain"].values()] if advice else [np.nan] * 4
    return [seconds, *gains, route.available_gain()]


def report(name, scores):
    """Prints a line, and returns the worst real gain and the shares covered and captured."""
    seconds, real, claimed, low, high, available = np.transpose(scores)
    advised = ~np.isnan(real)
    available = np.fmax(available, real)  # a table can also learn which flights are busy
    captured = np.nansum(real) / available.sum()
    line = f"{name:<30}{seconds.max():5.1f}{advised.sum():5}/{len(real):<4}{available.mean():9.1%}"
    if not advised.any():
        print(line, flush=True)
        return 0, 1, captured
    worst, covered = np.nanmin(real), ((low <= real) & (real <= high))[advised].mean()
    means = (np.nanmean(each) for each in (claimed, (high - low) / 2, real))
    line += "".join(f"{each:9.2%}" for each in (*means, worst))
    print(
        line + f"{covered:9.0%}" + (f"{captured:9.0%}" if available.mean() > 0 else ""), flush=True
    )
    return worst, covered, captured


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in (("first", 1000), ("seeds", 3), ("flights", 300), ("only", "")):
        parser.add_argument(f"--{option}", type=type(default), default=default)
    given, totals = parser.parse_args(), defaultdict(list)
    titles = ("available", "claimed", "±", "real", "worst", "covered", "captured")
    print(f"{'':<30}{'s':>5}{'advised':>10}" + "".join(f"{title:>9}" for title in titles))
    seeds = count(given.first)
    with tempfile.TemporaryDirectory() as folder:
        for market, base in MARKETS.items():
            for kind, route in routes(base).items():
                if given.only not in (name := f"{market} {kind}"):
                    continue
                path = Path(folder, "log.csv")
                scores = [
                    score(route, seed, given.flights, path) for seed in islice(seeds, given.seeds)
                ]
                report(name, scores)
                for total in (kind, "all", *["all with nudges"] * bool(route.nudges)):
                    totals[total] += scores
    print()
    results = {name: report(name, totals[name]) for name in sorted(totals)}
    worst, covered, _ = results["all"]
    captured = results.get("all with nudges", [1] * 3)[2]
    raise SystemExit(
        int(worst < WORST_LOSS or covered < LEAST_COVERED or captured < LEAST_CAPTURED)
    )


if __name__ == "__main__":
    main()
