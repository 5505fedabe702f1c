"""A what-if on a plugin's settings keeps what it has learned."""

from collections import deque

import pytest

from engine import api
from engine.experiment.run import Edit
from engine.studies import new_run


class Derived:
    """It keeps nothing under its setting's name, and learns both when told and when asked."""

    def __init__(self, prior=1, memory=100):
        self.told, self.asked, self.recent = prior, 0, deque(maxlen=memory)

    def choose(self, shop):
        self.asked += 1
        return [self.told, self.asked, len(self.recent), 0, 0]

    def learn(self, price, bought):
        self.told += 1
        self.recent.append(bought)


class Decaying:
    __slots__ = ("asked", "rate", "wins")

    def __init__(self, rate=1.0):
        self.rate, self.wins = rate, [0]

    def choose(self, shop):
        self.rate, self.asked = self.rate + 1, shop.step
        return [self.rate, self.wins[0], 0, 0, 0]

    def learn(self, price, bought):
        self.wins[0] += self.asked > 0  # fails unless it has chosen


def scores(plugin, *settings):
    """At step 31, just after the edits."""
    name = plugin.__name__
    scenario = api.load("bandit", {"steps": 40}, [plugin])
    scenario = scenario.model_copy(update={"strategies": {name: scenario.strategies[name]}})
    edits = [Edit(step=30, setting=f"strategies.{name}.{setting}") for setting in settings]
    return new_run(scenario, 0, edits).advance().pull(name, 31).scores.tolist()


@pytest.mark.parametrize(
    ("plugin", "setting", "expected"),
    [
        (Derived, "discount=0.5", [31, 31, 30]),
        (Derived, "prior=11", [41, 31, 30]),
        (Derived, "memory=5", [31, 31, 5]),
        (Decaying, "rate=100", [101, 30, 0]),
    ],
)
def test_a_class_keeps_what_it_has_learned(plugin, setting, expected):
    assert scores(plugin, setting)[:3] == expected


def test_a_function_takes_the_setting_and_goes_on_with_its_random_numbers():
    def lucky(shop, bias=0):
        return [shop.random.random(), bias, 0, 0, 0]

    assert scores(lucky, "bias=7")[:2] == [scores(lucky)[0], 7]
