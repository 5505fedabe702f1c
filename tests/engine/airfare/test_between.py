"""n-step TD and TD(λ), which lie between TD(0) and Monte Carlo."""

from pathlib import Path

import numpy as np
import pytest

from engine import recording
from engine.airfare.solution import Solution
from engine.errors import InputError
from engine.experiment.run import Edit
from engine.experiment.statistics import Stats
from engine.experiment.sweep import Sweep
from engine.scenario import load, validate
from engine.studies import definition_of, new_run
from tests.helpers import random_airfare, run_of, same_tracks, summary_of

STATES = ([0, 0, 1, 1, 2, 2], [0, 1, 1, 2, 2, 3])
FIXED_POINT = [212.748, 194.770, 161.040, 143.027, 97.396, 85.418]
TRUE_VALUES = [221.081, 175.327, 168.801, 128.870, 112.037, 80.565]
TARGETS = {
    "lambda=0": FIXED_POINT,
    "n=1": FIXED_POINT,
    "lambda=0.5": [216.045, 187.077, 164.039, 137.359, 104.717, 82.992],
    "lambda=0.9": [219.915, 178.046, 167.707, 130.794, 110.573, 81.051],
    "n=2": [217.690, 183.238, 160.691, 142.237, 112.037, 80.565],
    "n=3": [214.450, 190.799, 168.801, 128.870, 112.037, 80.565],
    "lambda=1": TRUE_VALUES,
    "n=4": TRUE_VALUES,
    "n=400": TRUE_VALUES,
}


def evaluators(*settings, extra=""):
    """Each is named by its one setting."""
    kinds = {each: "n-step" if each.startswith("n") else "td-lambda" for each in settings}
    tables = (f'"{each}"={{kind="{kind}", {each}{extra}}}' for each, kind in kinds.items())
    return "evaluators={" + ", ".join(tables) + "}"


@pytest.mark.parametrize("setting", TARGETS)
def test_targets_to_their_printed_digits(setting):
    target = Solution(load("airfare", [evaluators(setting)])).target("standard", setting)
    assert target[STATES].round(3).tolist() == TARGETS[setting]


LOSSES = (
    "discount=0.9",
    "cancellations={chance=[0.1, 0.1, 0.05, 0.05], refund=0.8}",
    "overbooking={limit=540, show_up=0.97, denied_cost=3}",
)


@pytest.mark.parametrize("market", [(), LOSSES], ids=["plain", "overbooked"])
def test_each_converges_to_its_own_target(market):
    both = ("lambda=0.5", "n=2")
    summary = summary_of("airfare", evaluators(*both), "episodes=10000", "runs=16", *market)
    reported = summary.as_data()["policies"]["standard"]["estimates"]
    for name in both:
        learned = summary.estimates("standard", name).values[:, *STATES].T
        for sample, target in zip(learned, reported[name]["target"][STATES], strict=True):
            assert abs(Stats.of(sample).mean - target) < 4 * Stats.of(sample).se < 1.5


@pytest.mark.parametrize("seed", range(6))
def test_no_trace_and_one_step_give_the_updates_of_td0_exactly(seed):
    rules = {"td": {"kind": "td0"}, "n": {"kind": "n-step", "n": 1}}
    rules["lambda"] = {"kind": "td-lambda", "lambda": 0}
    run = run_of(validate(random_airfare(seed, ()).as_data() | {"evaluators": rules}, "made up"))
    for name in ("n", "lambda"):
        for term in ("before", "future", "alpha", "after", "flight_value"):
            assert np.array_equal(run.column("a", f"{name}.{term}"), run.column("a", f"td.{term}"))
        tables = (run.values("a", each, run.length) for each in (name, "td"))
        assert np.array_equal(*tables, equal_nan=True)


@pytest.mark.parametrize("name", ["lambda=0.6", "n=2", "n=3"])
def test_each_flight_moves_values_toward_the_textbook_return(name):
    """The forward view: a λ-return is a weighted mean of n-step returns."""
    settings = (evaluators(name), "episodes=40", "discount=0.9", "runs=1")
    run, values, visits, errors = run_of("airfare", *settings), np.zeros((5, 5)), {}, []
    exact = run.solution_at(0).policies["standard"]
    weights = {"lambda=0.6": {1: 0.4, 2: 0.24, 3: 0.144, 4: 0.216}, "n=2": {2: 1}, "n=3": {3: 1}}
    for end in range(4, run.length + 1, 4):
        sales = [run.sale("standard", step) for step in range(end - 3, end + 1)]
        guesses = [values[sale.segment, sale.band] for sale in sales] + [0] * 4
        for t, sale in enumerate(sales):
            goal = sum(
                weight * sum(0.9**k * later.reward for k, later in enumerate(sales[t : t + n]))
                + weight * 0.9**n * guesses[t + n]
                for n, weight in weights[name].items()
            )
            visits[sale.state] = visits.get(sale.state, 0) + 1
            values[t, sale.band] += (goal - guesses[t]) / visits[sale.state] ** 0.7
        assert np.nan_to_num(run.values("standard", name, end)) == pytest.approx(values[:4])
        errors.append(np.nansum(exact.visit_chances * (values[:4] - exact.true_values) ** 2) / 4)
    [measured] = summary_of("airfare", *settings).estimates("standard", name).rms_errors
    assert measured == pytest.approx(np.sqrt(errors).mean())


@pytest.mark.parametrize("name", ["td-lambda", "2-step"])
def test_the_trace_gives_what_was_held_at_every_step(name):
    run = new_run(load("airfare-methods", ["learners={}", "episodes=12", "discount=0.9"]))
    held = []
    for step in range(1, run.steps + 1):
        run.advance(1)
        held.append(run._simulator._policies["standard"].evaluations[name].v.table())
        assert np.array_equal(run.values("standard", name, step), held[-1], equal_nan=True)
    for step, table in enumerate(held, 1):
        assert np.array_equal(run.values("standard", name, step), table, equal_nan=True)
    history = run.value_history("standard", name, (0, 0), np.arange(4, 49, 4))
    assert np.array_equal(history, [table[0, 0] for table in held[3::4]], equal_nan=True)


def test_a_what_if_changes_lambda_in_mid_flight_and_is_recorded():
    run = run_of("airfare-methods", "learners={}", "episodes=5")
    run = run.fork([Edit(step=6, setting="evaluators.td-lambda.lambda=0.9")]).advance()
    recording.save(recording.Recording(run), Path("it.pricelab"))
    opened = recording.load(Path("it.pricelab")).run
    assert same_tracks(run, opened)
    targets = [opened.solution_at(step).target("standard", "td-lambda")[0, 0] for step in (6, 7)]
    assert np.round(targets, 3).tolist() == [216.045, 219.915]
    credits = opened.explain("standard", 8, "td-lambda").credits
    assert [c.eligibility for c in credits] == pytest.approx([0.9, 0.81, 0.81 * 0.5])
    departed = opened.values("standard", "td-lambda", 8)
    assert [c.after for c in credits] == [departed[c.state] for c in credits]
    with pytest.raises(InputError, match="what 2-step learns"):
        run.fork([Edit(step=6, setting="evaluators.2-step.n=3")])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("lambda=2", "td-lambda.lambda = 2 must be a number from 0 to 1"),
        ("lambda_=1", "is not a known key. Did you mean lambda\\?.* lambda\\."),
    ],
)
def test_the_key_is_lambda(setting, message):
    with pytest.raises(InputError, match=message):
        load("airfare-methods", [f"evaluators.td-lambda.{setting}"])


def test_a_sweep_of_the_daily_flight_gives_u_shaped_curves():
    scenario, key = load("airfare-daily", ["runs=4"]), "evaluators.td-lambda"
    vary = [f"{key}.lambda=0,0.95,1", f"{key}.alpha=0.05,0.2,0.8,1"]
    sweep = Sweep(definition_of(scenario), scenario, vary)
    sweep.run(1)
    errors = np.reshape([point.sample.mean() for point in sweep.summary().points], (3, 4))
    assert errors.argmin(axis=1).tolist() == [2, 1, 1]  # more credit wants smaller steps
    assert errors.min(axis=1).argmin() == 1


def test_the_claims_of_the_daily_tour():
    run, summary = run_of("airfare-daily-tour"), summary_of("airfare-daily-tour", "runs=1")
    exact = run.solution_at(0).policies["flat"]
    assert exact.revenue_by_segment[40:].sum() > exact.revenue / 2

    def share(name, step):
        return run.flight_value("flat", name, step) / exact.flight_value

    assert share("td", 2_400) < 0.2
    assert share("td", 300 * 60) < 0.9
    assert min(share("10-step", 2_445), share("td-lambda", 2_445)) > 0.7
    assert share("lambda-1", 600) > share("td-lambda", 600) > share("td", 600)
    assert len(run.explain("flat", 2_445, "10-step").window) == 10
    assert {c.eligibility for c in run.explain("flat", 2_445, "lambda-1").credits} == {1}
    late = {
        name: np.array([share(name, s) for s in range(24_000, 30_001, 60)])
        for name in run.scenario.evaluators
    }
    assert np.abs(late["td"] - 1).max() < 0.2
    assert late["lambda-1"].std() > 2 * late["td-lambda"].std()
    errors = {name: summary.estimates("flat", name).rms_errors[0] for name in late}
    assert errors["td-lambda"] < min(errors["td"], errors["lambda-1"])
