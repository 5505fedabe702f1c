"""Any algorithm fits between the market and the readers: the registered ones, and others."""

from typing import ClassVar

import numpy as np
import pytest

from engine.airfare import dynamic_programming as dp
from engine.airfare.evaluators import EVALUATORS, Evaluator
from engine.airfare.explanation import Explanation, Term
from engine.airfare.learners import LEARNERS, Learner
from engine.airfare.market import Environment, Market, Streams
from engine.airfare.rule import Rule
from engine.airfare.scenario import AirfareScenario
from engine.airfare.solution import Solution
from engine.config.messages import spell
from engine.config.settings import settings_of
from engine.experiment.statistics import Stats
from engine.scenario import load
from engine.studies import new_run
from tests.helpers import ROOT, random_airfare, run_of, same_tracks, summary_of

KINDS = {**EVALUATORS, **LEARNERS}


def airfare_with(**keys):
    return AirfareScenario.model_validate(load("airfare").as_data() | keys)


@pytest.mark.parametrize("kind", KINDS)
def test_the_manual_lists_each_kind_with_its_settings(kind):
    rule, manual = KINDS[kind], (ROOT / "docs" / "scenarios.md").read_text("utf-8")
    settings = settings_of(rule)
    assert {setting.key for setting in settings} == set(rule.model_fields) - {"kind"}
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
    discount, steps = run.scenario.discount, range(1, min(run.length, 15) + 1)
    watchers = [("a", e) for e in EVALUATORS] + [(name, "") for name in LEARNERS]
    for (name, evaluator), step in ((watcher, step) for watcher in watchers for step in steps):
        explanation = run.explain(name, step, evaluator)
        assert explanation.sentence
        assert explanation.line
        for change in explanation.changes:
            t = {part.role: part.value for part in change.equation if isinstance(part, Term)}
            error = t["reward"] + discount * t["future"] - t["estimate"]
            after = t["estimate"] + t["step size"] * error
            assert t["result"] == pytest.approx(after, abs=1e-9 * run.scenario.base_fare)
        if evaluator:
            values = run.values(name, evaluator, step - 1)
            for change in explanation.changes:
                values[change.state] = change.update.after
            assert np.array_equal(values, run.values(name, evaluator, step), equal_nan=True)


def test_monte_carlo_waits_and_then_walks_back():
    run = run_of("airfare", "episodes=2")
    path = [(sale.segment, sale.band) for sale in (run.sale("standard", s) for s in range(5, 9))]
    waiting, departed = (run.explain("standard", step, "monte-carlo") for step in (7, 8))
    assert (waiting.changes, list(waiting.waiting)) == ((), path[:3])
    assert [change.state for change in departed.changes] == path[::-1]
    [future] = [t for t in departed.changes[-1].equation if getattr(t, "role", "") == "future"]
    assert (future.label, list(future.states)) == ("what followed", path[1:])


class Traces(Evaluator):
    """TD(0.5), which updates a state again at every later step of its flight."""

    REVISITS: ClassVar = True
    COMPILED: ClassVar = False
    kind: str = "traces"

    def learn(self, v, flight, last):
        error = last.reward + flight.discount * v.values[last.next_state] - v.values[last.state]
        for segment in range(last.segment, -1, -1):
            step, alpha = flight.step(segment), 0.1 * 0.5 ** (last.segment - segment)
            before = v.values[step.state]
            v.store(flight, step, before, 0.0, alpha, before + alpha * error)

    def target(self, policy):
        def back_up(segment, later):
            returns = dp.plan_values(policy.market, policy.plan, segment, later)
            return 0.5 * returns + 0.5 * policy.band_means(segment, returns)

        return policy.by_state(dp.backward_induction(policy.market, 1.0, back_up))

    def explain(self, track, step, words):
        return Explanation("", track.changes(step, "next state", words))


class Late(Traces):
    """Updates each state one step late, as 2-step TD does."""

    REVISITS: ClassVar = False

    def learns_at(self, segment, segments):
        return min(segment + 1, segments - 1)

    def learn(self, v, flight, last):
        for segment in range(last.segment, -1, -1):
            if self.learns_at(segment, flight.segments) == last.segment:
                v.store(flight, flight.step(segment), 0.0, 0.0, 1.0, last.reward + segment)


@pytest.mark.parametrize(("rule", "counts"), [(Traces, [1, 2, 3, 4]), (Late, [0, 1, 1, 2])])
def test_a_step_may_update_any_states_of_the_flight(rule, counts):
    scenario = airfare_with(episodes=30, evaluators={"it": rule()})
    run, growing = run_of(scenario), new_run(scenario)
    for step in range(1, run.length + 1):
        held = growing.advance(1)._simulator._policies["standard"].evaluations["it"].v.table()
        assert np.array_equal(run.values("standard", "it", step), held, equal_nan=True)
    assert [len(run.explain("standard", step, "it").changes) for step in range(5, 9)] == counts
    history = run.value_history("standard", "it", (0, 0), np.array([run.length]))
    assert history.tolist() == [held[0, 0]]
    assert [row["after"] for row in run.rows(range(4, 8)) if row["policy"] == "standard"] == [
        run.update("standard", "it", step).after for step in range(5, 9)
    ]


def test_an_evaluator_brings_its_own_target():
    target = Solution(airfare_with(evaluators={"it": Traces()})).target("standard", "it")
    assert np.round([target[0, 0], target[1, 2], target[2, 3]], 3).tolist() == [
        216.045,
        137.359,
        82.992,
    ]


class Coin(Learner):
    """Has no table, and tosses a coin between the lowest fare and the highest."""

    COMPILED: ClassVar = False
    kind: str = "coin"

    def memory(self, problem, columns):
        return None

    def choose(self, memory, flight, state):
        return 0 if flight.random(flight.segment) < 0.5 else 9

    def learn(self, memory, flight, step):
        pass

    def policy(self, memory, problem):
        chances = np.zeros((*problem.shape, problem.actions))
        chances[..., [0, 9]] = 0.5
        return problem.stochastic(chances, np.ones(problem.shape, bool))

    def policies(self, track):
        return lambda step: self.policy(None, track.problem)


def test_a_stochastic_policy_is_scored_exactly():
    scenario = airfare_with(episodes=100, runs=10, learners={"it": Coin()})
    summary, run = summary_of(scenario), run_of(scenario)
    saved = run.policy("it", 400).as_policy(scenario).model_dump()
    exact = Solution(airfare_with(policies={"it": saved})).policies["it"].revenue
    assert summary.learner("it").revenues == pytest.approx(exact)
    assert run.policy_revenue("it", 400) == pytest.approx(exact)
    earned = Stats.of(summary.revenues("it"))
    assert abs(earned.mean - exact) < 4 * earned.se < 5
