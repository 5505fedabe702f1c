"""The engine from a script or a notebook. This module is its stable interface."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from engine import scenario as scenarios
from engine.airfare.solution import Solution
from engine.arrays import Array
from engine.bandit import plugins
from engine.bandit.summary import BanditSummary
from engine.errors import InputError
from engine.export import plain_data
from engine.problems import spell
from engine.scenario import Scenario
from engine.schema import MAX_RUN_NUMBER
from engine.studies import new_run, new_study

__all__ = ["InputError", "exact", "load", "study", "trace"]

Arrays = dict[str, Array]


def load(
    source: str | Path,
    settings: Mapping[str, object] | None = None,
    strategies: Sequence[Callable[..., Any]] = (),
) -> Scenario:
    """A bundled scenario or a file, with settings by dotted key, and your own strategies."""
    written = [f"{key}={spell(plain_data(value))}" for key, value in (settings or {}).items()]
    if not isinstance(strategies, Sequence):
        raise InputError("strategies must be a list of functions or classes.")
    tables: dict[str, dict[str, Any]] = {}
    for strategy in strategies:
        table = plugins.table_for(plugins.register(strategy))
        if tables.setdefault(strategy.__name__, table) is not table:
            raise InputError(f"Two strategies are called {strategy.__name__}. Set their __name__.")
    return scenarios.load(source, written, tables)


def study(scenario: Scenario, workers: int | None = None) -> dict[str, Arrays]:
    """For each strategy, policy or learner, its figures with a first axis for runs."""
    work = new_study(_checked(scenario))
    work.run(workers)
    summary = work.summary()
    if isinstance(summary, BanditSummary):
        figures = ("regret", "expected_regret", "reactivity", "allocation")
        return {
            name: {figure: getattr(result, figure) for figure in figures}
            for name, result in summary.strategies.items()
        }
    results: dict[str, Arrays] = {name: {} for name in scenario.contenders}
    for name, evaluator, metric, sample in summary.samples():
        if evaluator:
            results[name][f"{evaluator}.values"] = summary.estimates(name, evaluator).values
        results[name][f"{evaluator}.{metric}" if evaluator else metric] = sample
    return results


def trace(scenario: Scenario, run: int = 0) -> dict[str, Arrays]:
    """For each strategy, policy or learner, what happened in one run, with an axis for steps."""
    if not isinstance(run, int | np.integer) or not 0 <= run <= MAX_RUN_NUMBER:
        raise InputError(f"run = {run} must be a whole number from 0 to {MAX_RUN_NUMBER:,}.")
    return {
        name: _columns(scenario, t)
        for name, t in new_run(_checked(scenario), int(run)).advance().tracks.items()
    }


def exact(scenario: Scenario) -> dict[str, Any]:
    """An airfare scenario's exact answers, with nothing simulated."""
    scenario = _checked(scenario)
    if scenario.study != "airfare":
        raise InputError("exact takes an airfare scenario.")
    solution = Solution(scenario)
    policies = {
        name: {
            "revenue": policy.revenue,
            "values": policy.true_values,
            "td_fixed_point": policy.td_fixed_point(),
        }
        for name, policy in solution.policies.items()
    }
    return {"optimum": solution.optimum.value, "policies": policies}


def _checked(scenario: object) -> Scenario:
    if not isinstance(scenario, Scenario):
        raise InputError(f"{scenario!r:.80} is not a scenario. Make one with api.load.")
    return scenario


def _columns(scenario: Scenario, track: Arrays) -> Arrays:
    """Counts are widened, so that arithmetic on them cannot wrap around."""
    if scenario.study == "bandit":
        prices, bought = np.array(scenario.prices)[track["arm"]], track["bought"].astype(bool)
        rewards = np.where(bought, prices - scenario.unit_cost, 0.0)
        kept = {key: track[key] for key in ("expected_regret", "scores")}
        return {"price": prices, "bought": bought, "reward": rewards, **kept}
    fares = np.array([scenario.fare(adjustment) for adjustment in scenario.adjustments])
    counts = {key: track[key].astype(np.int64) for key in ("booked", "sold")}
    learned = {key: column for key, column in track.items() if key.endswith(".flight_value")}
    return {**counts, "fare": fares[track["action"]], "reward": track["reward"], **learned}
