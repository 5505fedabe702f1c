"""What `run` says of a fitted scenario, against the market that made its log."""

from functools import cache
from typing import NamedTuple

import numpy as np

from engine import api
from engine.config.overrides import read_toml
from engine.scenario import validate
from engine.studies import new_study, verdict_of

CLEARLY = 0.005  # of revenue or profit


class Score(NamedTuple):
    named: bool  # a winner
    wrong: bool  # who is in truth clearly worse than another
    held: list[bool]  # whether each interval holds the true difference from the leader


def verdict_on(result, **changes):
    study = new_study(validate(read_toml(result.scenario_text) | changes, "the fit"))
    study.run()
    return verdict_of(study.summary())


def _score(verdict, truth, unit):
    """`truth` is what each contender really earns, as a share of `unit`."""
    leader, *others = verdict.standings
    held = [
        low - 1e-9 <= (truth[leader] - truth[name]) * unit <= high + 1e-9
        for name in others
        for _, low, high in [verdict.standings[name].behind_leader]
    ]
    named = verdict.winner is not None
    return Score(named, named and max(truth.values()) - truth[leader] > CLEARLY, held)


@cache
def _learners_regret(shop, steps, runs):
    prices = np.array(shop.prices, float)
    chances = shop.profit(prices) / (prices - shop.cost)
    data = {"study": "bandit", "prices": prices.tolist(), "unit_cost": shop.cost, "steps": steps}
    data |= {
        "runs": runs,
        "seed": 2,
        "demand": {"curve": "table", "probabilities": chances.tolist()},
    }
    data["strategies"] = {kind: {"kind": kind} for kind in ("curve", "thompson")}
    found = api.study(validate(data, "the truth"))
    return {name: each["expected_regret"].mean() for name, each in found.items()}


def score_shop(shop, seed, steps=10_000, runs=200):
    result = api.fit(shop.log(seed), current=shop.current)
    most, regrets = steps * max(map(shop.profit, shop.prices)), _learners_regret(shop, steps, runs)
    truth = {
        name: steps * shop.profit(each.price) if each.kind == "fixed" else most - regrets[name]
        for name, each in result.scenario.strategies.items()
    }
    verdict = verdict_on(result, steps=steps, runs=runs)
    return _score(verdict, {name: profit / most for name, profit in truth.items()}, most)


def score_route(route, seed, path, flights=300):
    """The advised table against the airline's own rule, for which `logged` stands; or None."""
    route.log(path, seed, flights)
    result = api.fit(path, study="airfare")
    if not result["advice"]:
        return None
    verdict = verdict_on(result, episodes=1, runs=40)
    truth = {"logged": 0.0, "advice": route.real_gain(result["advice"])}
    return _score(verdict, truth, verdict.standings["logged"].figure.mean)
