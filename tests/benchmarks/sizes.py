"""What the speed benchmark times: usual commands, and ten times the usual size each way."""

import numpy as np

from tests.helpers import BANDIT_KINDS, only

COMMANDS = [
    *("--help", "list", "check airfare", "new bandit --force"),
    *(f"run {name}" for name in ("bandit", "airfare", "airfare-original", "clearance")),
    *(
        f"run {name}"
        for name in ("airfare-learning", "bandit-curve", "bandit-drift", "bandit-segments")
    ),
    *(f"run {name}" for name in ("airfare-overbooking", "airfare-methods", "airfare-daily")),
    "run bandit-stock",
    "run bandit-stock --set steps=10000 --set stock=2500",
    'run bandit --set strategies={it={kind="curve"}}',
    "sweep bandit --vary strategies.ucb1-tuned.c=0.1:1.5:0.1",
    *(f"trace bandit --format {form}" for form in ("text", "csv", "jsonl")),
    "trace airfare --format csv",
    "record bandit long.pricelab --set steps=1000000 --force",
    "trace long.pricelab --limit 10",
    "export airfare-tour tour.html --force",
    *(f"fit {log}" for log in ("sample-offers", "sample-bookings", "million.csv")),
]


def aircraft(seats, segments, fares):
    """Settings for an airfare market of this size that is about as full as the usual one."""
    mean = 1.1 * seats / segments
    demand = f"mean={[mean] * segments}, sd={[mean**0.5] * segments}, mean_per_percent={-mean / 35}"
    tables = ", ".join(f"p{fare}={{table={[[fare] * 5] * segments}}}" for fare in (0, 1))
    return [
        f"capacity={seats}",
        f"segment_days={[2] * segments}",
        f"adjustments={sorted({0, 1, *np.linspace(-20, 20, fares - 2).round(2).tolist()})}",
        f"bands={[seats * fifth // 5 for fifth in range(5)]}",
        "start=[{booked=[0, 0]}]",
        f'demand={{model="normal", {demand}}}',
        f"policies={{{tables}}}",
    ]


def _learning(*settings):
    return ("airfare-learning", *settings, 'learners.policy-iter.start="p0"', "runs=4")


_MANY = ", ".join(f'u{n}={{kind="ucb1", c={n / 25}}}' for n in range(50))
LARGER = {
    "10× steps": ("bandit", "steps=100000"),
    "10× runs": ("bandit", "runs=10000"),
    "10× prices": ("bandit", f"prices={list(range(11, 61))}"),
    "10× prices, all kinds": (
        "bandit",
        f"prices={list(range(11, 61))}",
        only(*BANDIT_KINDS),
        "runs=100",
    ),
    "10× strategies": ("bandit", f"strategies={{{_MANY}}}"),
    "10× flights": ("airfare", "episodes=20000"),
    "10× seats": ("airfare", *aircraft(2_500, 4, 10)),
    "10× segments": ("airfare", *aircraft(250, 40, 10)),
    "10× fares": ("airfare", *aircraft(250, 4, 100)),
    "10× seats, 4 runs": _learning(*aircraft(2_500, 4, 10)),
    "10× segments, 4 runs": _learning(*aircraft(250, 40, 10)),
    "10× fares, 4 runs": _learning(*aircraft(250, 4, 100)),
}


def write_offers(path, rows):
    rng = np.random.default_rng(0)
    prices = rng.choice([19.99, 24.99, 29.99, 39.99], rows)
    columns = np.column_stack([np.arange(rows), prices, rng.random(rows) < 1 - prices / 55])
    np.savetxt(path, columns, "%d,%.2f,%d", header="visitor_id,price,bought", comments="")
