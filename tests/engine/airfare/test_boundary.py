"""Any algorithm fits between the market and the readers: the registered ones, and others."""

import numpy as np
import pytest

from engine.airfare.evaluators import EVALUATORS
from engine.airfare.learners import LEARNERS, Learner
from engine.airfare.learning.explanation import Term
from engine.airfare.learning.rule import Rule
from engine.airfare.market.environment import Environment, Streams
from engine.airfare.market.rules import Market
from engine.airfare.scenario import AirfareScenario
from engine.config.messages import spell
from engine.config.settings import settings_of
from engine.scenario import load
from tests.helpers import ROOT, last_line, random_airfare, run_of, same_tracks

KINDS = {**EVALUATORS, **LEARNERS}


def airfare_with(**keys):
    return AirfareScenario.model_validate(load("airfare").as_data() | keys)


@pytest.mark.parametrize("kind", KINDS)
def test_the_manual_lists_each_kind_with_its_settings(kind):
    rule, manual = KINDS[kind], (ROOT / "docs" / "scenarios.md").read_text("utf-8")
    settings = settings_of(rule)
    assert {setting.key for setting in settings} == set(rule.fields_by_key()) - {"kind"}
    [row] = [line for line in manual.splitlines() if line.startswith(f"| `{kind}` |")]
    listed = {entry.strip() for entry in row.split("|")[2].split(",")} - {""}
    own = [s for s in settings if s.key not in Learner.model_fields]
    assert listed == {f"`{s.key}`" + f" {spell(s.default)}" * (s.default is not None) for s in own}
    assert all(f"| `{s.key}` | {s.purpose} |" in manual for s in settings)
    methods = (ROOT / "docs" / "methods.md").read_text("utf-8")
    assert f"| {rule.TITLE} | {rule.IDEA} |" in methods


@pytest.mark.parametrize("seed", range(6))
def test_plain_python_gives_the_compiled_results(seed, monkeypatch):
    scenario = random_airfare(seed)
    compiled = run_of(scenario)
    monkeypatch.setattr(Rule, "COMPILED", False)
    assert same_tracks(compiled, run_of(scenario))


def test_the_environment_can_be_stepped_from_outside():
    run = run_of("airfare", "episodes=1", "base_fare=120")
    market = Environment.of(Market.of(run.scenario), run.scenario)
    streams = Streams.of(run.scenario.seed, 0)
    with np.errstate(over="ignore"):
        booked = market.reset(streams, 0)
        for t in range(4):
            sale = run.sale("standard", t + 1)
            sold, booked, revenue, reward, _ = market.step(streams, t, t, booked, sale.action)
            assert (sold, booked, revenue) == (sale.sold, sale.held, sale.reward)
            assert reward == pytest.approx(revenue / 120)


@pytest.mark.parametrize("seed", range(12))
def test_each_explanation_adds_up_and_accounts_for_all_that_changed(seed):
    run = run_of(random_airfare(seed))
    steps = range(1, min(run.length, 15) + 1)
    watchers = [("a", e) for e in EVALUATORS] + [(name, "") for name in LEARNERS]
    for (name, evaluator), step in ((watcher, step) for watcher in watchers for step in steps):
        explanation = run.explain(name, step, evaluator)
        assert explanation.sentence
        assert last_line(explanation)
        for change in explanation.changes:
            t = {part.role: part.value for part in change.equation if isinstance(part, Term)}
            error = t["reward"] + t.get("discount", 1) * t["future"] - t["estimate"]
            after = t["estimate"] + t["step size"] * error
            assert t["result"] == pytest.approx(after, abs=1e-7 * run.scenario.base_fare)
        if evaluator:
            values = run.values(name, evaluator, step - 1)
            for change in explanation.changes:
                values[change.state] = change.update.after
            for credit in explanation.credits:
                assert values[credit.state] == credit.before
                values[credit.state] = credit.after
            assert np.array_equal(values, run.values(name, evaluator, step), equal_nan=True)


def test_monte_carlo_waits_and_then_walks_back():
    run = run_of("airfare", "episodes=2")
    path = [(sale.segment, sale.band) for sale in (run.sale("standard", s) for s in range(5, 9))]
    waiting, departed = (run.explain("standard", step, "monte-carlo") for step in (7, 8))
    assert (waiting.changes, list(waiting.waiting)) == ((), path[:3])
    assert [change.state for change in departed.changes] == path[::-1]
    [future] = [t for t in departed.changes[-1].equation if getattr(t, "role", "") == "future"]
    assert (future.label, list(future.states)) == ("what followed", path[1:])
