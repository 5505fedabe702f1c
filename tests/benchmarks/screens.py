"""From a key to the finished screen: python -m tests.benchmarks.screens [CASE ...]

Each view and dialog is opened at the last step, in the real app, at the usual size and at ten times
that. It prints milliseconds. Run it twice, since a first what-if compiles.
"""

import sys

from engine.scenario import load
from tests.benchmarks.launch import END, launched

DIALOGS = {"inspector": "i", "help": "?", "palette": ":", "edit": "e", "add": "a", "marks": "L"}
DIALOGS |= {"compare": "|", "policy": "P", "sweep": "S", "save": "s"}
CASES = {
    "bandit": ("bandit", []),
    "bandit-long": ("bandit", ["steps=100000"]),
    "stock": ("bandit-stock", []),
    "stock-large": ("bandit-stock", ["steps=10000", "stock=2500"]),
    "airfare": ("airfare", []),
    "airfare-long": ("airfare", ["episodes=20000"]),
    "overbooking": ("airfare-overbooking", []),
    "overbooking-long": ("airfare-overbooking", ["episodes=20000"]),
    "daily": ("airfare-daily", []),
    "daily-long": ("airfare-daily", ["episodes=5000"]),
    "learning": ("airfare-learning", []),
    "methods": ("airfare-methods", []),
    "methods-long": ("airfare-methods", ["episodes=50000"]),
}


def timings(name, settings):
    scenario = load(name, settings)
    with launched(["play", name, "--paused", *(f"--set={each}" for each in settings)]) as view:

        def seconds(keys, silence=0.4):
            view.press(keys.encode())
            return view.seconds_to_settle(silence)

        view.watch(4)
        yield "end", seconds(END.decode(), 1)
        for number, shown in enumerate(scenario.VIEWS, 1):
            if shown != "study":
                yield shown, seconds(str(number))
        for dialog, key in DIALOGS.items():
            if key != "P" or scenario.study == "airfare":
                yield dialog, seconds(key)
                seconds("\x1b", 0.3)
        seconds("1[:seed=2")
        yield "what-if", seconds("\r", 1)


if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        figures = (f"{what} {1000 * took:.0f}" for what, took in timings(*CASES[case]))
        print(f"{case}: {', '.join(figures)}", flush=True)
