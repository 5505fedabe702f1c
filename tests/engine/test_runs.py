"""A run is a pure function of its scenario, number, edits and choices."""

import json

import numpy as np
import pytest

from engine.airfare.study.study import AirfareStudy
from engine.bandit.study import BanditStudy
from engine.errors import InputError
from engine.experiment.run import Edit
from engine.scenario import load
from engine.storage.export import json_text
from engine.studies import definition_of, new_run, new_study
from tests.helpers import (
    BANDIT_KINDS,
    only,
    random_airfare,
    random_bandit,
    run_of,
    same_tracks,
    summary_of,
)

SMALL = {
    "bandit": [only(*BANDIT_KINDS), "steps=700", "runs=21"],
    "bandit-drift": [
        "steps=700",
        "runs=21",
        "changes.0.step=200",
        "strategies.ucb1-window.window=90",
    ],
    "bandit-segments": ["steps=700", "runs=21", 'strategies.c={kind="curve", per_segment=true}'],
    "airfare-learning": ["episodes=150", "runs=5"],
}


@pytest.mark.parametrize("name", SMALL)
def test_the_size_of_the_steps_changes_nothing(name):
    run, sizes = new_run(load(name, SMALL[name]), 3), np.random.default_rng(0)
    while run.length < run.steps:
        run.advance(int(sizes.integers(1, 30)))
    assert same_tracks(run, run_of(name, *SMALL[name], number=3))


@pytest.mark.parametrize("name", SMALL)
def test_workers_and_batches_change_no_result(name):
    scenario, found = load(name, SMALL[name]), []
    kind = BanditStudy if scenario.study == "bandit" else AirfareStudy
    for workers, batch_size in ((1, None), (3, None), (2, 1), (2, 8)):
        study = kind(scenario, batch_size)
        study.run(workers)
        found.append(study.summary())
    assert json_text(found[0].as_data()) == json_text(found[1].as_data())
    assert all(list(each.run_rows()) == list(found[0].run_rows()) for each in found)


@pytest.mark.parametrize("name", SMALL)
def test_run_n_on_screen_is_run_n_of_the_study(name):
    summary, run = summary_of(name, *SMALL[name]), run_of(name, *SMALL[name], number=4)
    for each in run.names:
        if name.startswith("bandit"):
            assert (
                run.standing(each, 700).expected_regret
                == summary.strategies[each].expected_regret[4]
            )
        else:
            assert run.flight_revenues(each, 600).mean() == pytest.approx(summary.revenues(each)[4])


def test_the_other_strategies_listed_change_nothing():
    alone, among = run_of("bandit", only("thompson")), run_of("bandit")
    assert np.array_equal(alone.column("thompson", "scores"), among.column("thompson", "scores"))


def test_an_edit_holds_from_its_step_on():
    edit = Edit(step=500, setting="strategies.epsilon-greedy.epsilon=1")
    plain, edited = run_of("bandit"), new_run(load("bandit"), 0, [edit]).advance()
    arms = edited.column("epsilon-greedy", "arm")
    assert np.array_equal(arms[:500], plain.column("epsilon-greedy", "arm")[:500])
    assert np.bincount(arms[500:]).min() > 1_700
    assert np.array_equal(edited.column("thompson", "arm"), plain.column("thompson", "arm"))


def test_an_edit_to_demand_moves_the_exact_values():
    edit = Edit(step=40, setting="demand.mean=[10, 10, 10, 10]")
    run = new_run(load("airfare"), 0, [edit]).advance()
    exact = run.solution_at(41).policies["standard"].revenue
    later = run.flight_revenues("standard", run.length)[10:]
    assert round(run.solution_at(40).policies["standard"].revenue, 4) == 207.3545
    assert abs(later.mean() - exact) < 4 * later.std() / len(later) ** 0.5


@pytest.mark.parametrize("setting", ["prices=[1, 2]", "strategies.new.kind=greedy", "seed=2"])
def test_some_things_cannot_change_in_a_run(setting):
    with pytest.raises(InputError, match="cannot change"):
        new_run(load("bandit"), 0, [Edit(step=5, setting=setting)])


def test_a_person_meets_the_same_customers():
    run = new_run(load("bandit", ['strategies={it={kind="fixed", price=40}}']), interactive=True)
    run.advance(300, 2)
    assert np.array_equal(run.column("you", "bought"), run.column("it", "bought"))


def test_a_cancelled_study_stops():
    study = new_study(load("bandit", ["steps=10_000_000"]))
    study.cancel()
    study.run()
    assert study.parts_done == 0


def test_bandit_moments_are_where_they_say():
    run, summary = run_of("bandit", "seed=41"), summary_of("bandit", "seed=41", "runs=1")
    moments = {
        mark.caption.split()[0]: mark.step
        for mark in definition_of(run.scenario).moments(run, "ucb1-tuned")
    }
    assert moments["The"] == 1 + run.column("ucb1-tuned", "bought").argmax()
    assert moments["Reactivity"] == summary.strategies["ucb1-tuned"].reactivity[0]
    favourites = [run.counts("ucb1-tuned", moments["A"] + at).pulls.argmax() for at in (-1, 0)]
    assert favourites == [0, 1]


def test_airfare_moments_are_where_they_say():
    run = run_of("airfare")
    empty = [
        mark
        for mark in definition_of(run.scenario).moments(run, "aggressive")
        if "empty" in mark.caption
    ]
    assert empty
    for mark in empty:
        sale = run.sale("aggressive", mark.step)
        assert f"leaves with {500 - sale.booked - sale.sold} empty" in mark.caption


@pytest.mark.parametrize("seed", range(60))
def test_any_bandit_market_gives_sound_results(seed):
    scenario = random_bandit(seed)
    run, summary = run_of(scenario), summary_of(scenario)
    for name, result in summary.strategies.items():
        assert np.isfinite(result.regret).all()
        assert result.allocation.sum(axis=1) == pytest.approx(1)
        assert (np.diff(run.column(name, "expected_regret"), prepend=0) >= 0).all()
        assert all(c.admits(run.column(name, key)) for key, c in run.layouts[name].items())
    assert json.loads(json_text(summary.as_data()))["runs"] == scenario.runs


@pytest.mark.parametrize("seed", range(40))
def test_any_airfare_market_gives_sound_results(seed):
    scenario = random_airfare(seed)
    run, summary = run_of(scenario), summary_of(scenario)
    most = summary.solution.optimum.value * (1 + 1e-9) + 1e-12 * scenario.base_fare
    assert all(policy.revenue <= most for policy in summary.solution.policies.values())
    assert all(summary.learner(name).curves.max() <= most for name in scenario.learners)
    for name in run.names:
        seats = run.column(name, "booked").astype(int) + run.column(name, "sold")
        assert seats.max() <= scenario.capacity
        assert np.isfinite(summary.revenues(name)).all()
        assert all(c.admits(run.column(name, key)) for key, c in run.layouts[name].items())
    assert json.loads(json_text(summary.as_data()))["runs"] == scenario.runs
