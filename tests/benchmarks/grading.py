"""Thirty plugins, each with 20 runs of 10,000 customers: python -m tests.benchmarks.grading

It prints the processor time of the command and all its processes, and that as a ratio to running
the same plugins in one process with no protection.
"""

import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from engine.scenario import load
from tests.helpers import PROGRAM, summary_of

PLUGINS = (
    """
def strategy(shop):
    if shop.random.random() < 0.0{n}:
        return shop.random.choice(shop.prices)
    return shop.means
""",
    """
import numpy as np
def strategy(shop):
    return shop.means + {n} * np.sqrt(np.log(shop.step) / (shop.pulls + 1e-9))
""",
    """
def strategy(shop):
    draw = shop.random.betavariate
    return [p * draw({n} + s, 1 + k - s) for p, k, s in zip(shop.prices, shop.pulls, shop.sales)]
""",
)


def write_class(folder):
    for number in range(30):
        (folder / f"student{number}.py").write_text(PLUGINS[number % 3].format(n=number // 3 + 1))


def main():
    with tempfile.TemporaryDirectory() as name:
        write_class(folder := Path(name))
        began = time.monotonic()
        command = [*PROGRAM, "grade", "bandit", name, "--set", "runs=20", "--format", "json"]
        entries = json.loads(subprocess.check_output(command))["entries"]
        elapsed, used = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
        assert [entry["error"] for entry in entries] == [None] * 30
        graded, plain = used.ru_utime + used.ru_stime, 10 * unprotected(folder)
    print(
        f"{elapsed:.1f} s, and {graded:.1f} s of processor time: {graded / plain:.2f} x unprotected"
    )


def unprotected(folder):
    """The processor time of one plugin of each kind."""
    settings, took = ["runs=20", 'strategies={a={kind="plugin", function="strategy"}}'], []
    for number in (0, 0, 1, 2):  # the first loads the compiled code
        began = time.process_time()
        summary_of(load("bandit", settings, [folder / f"student{number}.py"]))
        took.append(time.process_time() - began)
    return sum(took[1:])


if __name__ == "__main__":
    main()
