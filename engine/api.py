"""The engine from a script or a notebook. This module is its stable interface."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from engine import scenario as scenarios
from engine.airfare.scenario import AirfareScenario
from engine.airfare.score import Score
from engine.airfare.solution import Solution
from engine.arrays import Array
from engine.config.messages import spell
from engine.config.overrides import read_toml
from engine.config.schema import BaseScenario as Scenario
from engine.errors import InputError, suggestion
from engine.experiment.run import run_number
from engine.fit.options import Options
from engine.fit.reading.sources import InMemory, NamedColumns
from engine.storage.export import plain_data
from engine.studies import new_run, new_study

__all__ = ["InputError", "exact", "fit", "load", "score", "study", "trace"]

Arrays = dict[str, Array]


def load(
    source: str | Path,
    settings: Mapping[str, object] | None = None,
    strategies: Sequence[Callable[..., Any]] = (),
    plugins: Sequence[Callable[..., Any] | str | PathLike[str]] = (),
) -> Scenario:
    """A bundled scenario or a file, with settings by dotted key, and your own code.

    Both `strategies` and `plugins` take functions and classes; `plugins` also runs files.
    """
    written = [f"{key}={spell(plain_data(value))}" for key, value in (settings or {}).items()]
    if not isinstance(strategies, Sequence) or any(isinstance(s, Path) for s in strategies):
        raise InputError("strategies must be a list of functions or classes.")
    if not isinstance(plugins, list | tuple):
        raise InputError("plugins must be a list of functions, classes or files.")
    code = [Path(each) if isinstance(each, str | PathLike) else each for each in plugins]
    return scenarios.load(source, written, [*strategies, *code])


def study(scenario: Scenario, workers: int | None = None) -> dict[str, Arrays]:
    """For each strategy, policy or learner, its figures with a first axis for runs."""
    work = new_study(_checked(scenario))
    work.run(workers)
    summary = work.summary()
    return {name: summary.arrays(name) for name in scenario.contenders}


def trace(scenario: Scenario, run: int = 0) -> dict[str, Arrays]:
    """For each strategy, policy or learner, what happened in one run, with an axis for steps."""
    traced = new_run(_checked(scenario), run_number(run)).advance()
    return {name: traced.arrays(name) for name in traced.names}


def exact(scenario: Scenario) -> dict[str, Any]:
    """An airfare scenario's exact answers, with nothing simulated."""
    solution = Solution(_airfare(scenario, "exact"))
    policies = {
        name: {
            "revenue": policy.revenue,
            "values": policy.true_values,
            "td_fixed_point": policy.td_fixed_point(),
        }
        for name, policy in solution.policies.items()
    }
    return {"optimum": solution.optimum.value, "policies": policies}


def score(scenario: Scenario, function: Callable[..., Any]) -> Score:
    """The exact revenue of a function from a flight to an adjustment, and its gap to the best."""
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        raise InputError(f"{function!r:.80} must be a function that takes a flight.")
    return Score.of(function, _airfare(scenario, "score"))


class Fit(dict[str, Any]):
    """What `pricelab fit --format json` prints, and the scenario that `--out` would write."""

    def __init__(self, data: dict[str, Any], scenario_text: str) -> None:
        super().__init__(data)
        self.scenario_text = scenario_text

    @cached_property
    def scenario(self) -> Scenario:
        return scenarios.validate(read_toml(self.scenario_text), "the fitted scenario")


def fit(log: str | PathLike[str] | NamedColumns, **options: object) -> Fit:
    """Advice from a file, a DataFrame or a dict of lists. Keywords are the command's options."""
    from engine.fit import fitting  # SciPy's optimisers are slow to load

    known = vars(Options())
    for name in options.keys() - known:
        raise InputError(f"fit has no option {name}.{suggestion(name, known)}")
    typed: dict[str, Any] = {}
    for name, value in plain_data(options).items():
        parts = [str(part) for part in (value if isinstance(value, list) else [value])]
        if value is not None:
            typed[name] = parts if name == "where" else ",".join(parts)
    source = Path(log) if isinstance(log, str | PathLike) else InMemory(log)
    result = fitting.fit(source, Options(**typed))
    return Fit(plain_data(result.as_data(), nulls=True), result.scenario_text)


def _airfare(scenario: object, function: str) -> AirfareScenario:
    if not isinstance(scenario := _checked(scenario), AirfareScenario):
        raise InputError(f"{function} takes an airfare scenario.")
    return scenario


def _checked(scenario: object) -> Scenario:
    if not isinstance(scenario, Scenario):
        raise InputError(f"{scenario!r:.80} is not a scenario. Make one with api.load.")
    return scenario
