"""Cancellations and overbooking, against known digits, a plain recursion and literal refunds."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import stats

from engine import recording
from engine.airfare.evaluators import EVALUATORS
from engine.airfare.learners import LEARNERS
from engine.airfare.learning.rule import Rule
from engine.airfare.market.attrition import Binomials
from engine.airfare.market.demand import mean_demand
from engine.airfare.schema import cell_mix
from engine.airfare.solution import Solution
from engine.errors import InputError
from engine.experiment.run import Edit
from engine.experiment.statistics import Stats
from engine.scenario import load, validate
from engine.studies import new_run, new_sweep
from tests.helpers import random_overbooking, run_of, same_tracks, summary_of

NAME = "airfare-overbooking"
REVENUES = {  # by limit: standard, aggressive, the optimum
    500: [239.1955, 238.4389, 244.6955],
    520: [253.1643, 246.9519, 258.3340],
    540: [258.4976, 250.7206, 268.3082],
    560: [256.9288, 249.1904, 268.0349],
}


@pytest.mark.parametrize("limit", REVENUES)
def test_revenues(limit):
    solution = Solution(load(NAME, [f"overbooking.limit={limit}"]))
    found = [solution.policies[name].revenue for name in ("standard", "aggressive")]
    assert np.round([*found, solution.optimum.value], 4).tolist() == REVENUES[limit]
    assert solution.better("standard", "aggressive") == "standard"


def literal_flights(flights):
    """The standard policy at a limit of 560. Each booking remembers its fare, and is refunded."""
    scenario, rng = load(NAME), np.random.default_rng(5)
    table, demand = np.array(scenario.policies["standard"].table), scenario.demand
    held, paid = np.zeros((2, 5, flights))  # by when they were sold; those at opening paid nothing
    held[0] = rng.integers(250, 300, flights) + 50 * (rng.random(flights) < 0.3)
    seen = {key: np.zeros(flights) for key in ("turned_away", "cancellations", "refunds")}
    seen["seats_sold"], takings, curve = np.zeros(flights), np.zeros(flights), [held.sum(0)]
    for segment, chance in enumerate([0.04, 0.04, 0.02, 0.02]):
        x = table[segment, np.clip((held.sum(0) - 250) // 50, 0, 4).astype(int)]
        cancelled = rng.binomial(held.astype(int), chance)
        held -= cancelled
        wanted = np.floor(rng.normal(demand.mean[segment] - 2 * x, demand.sd[segment] + 0.2 * x))
        held[segment + 1] = sold = np.minimum(wanted.clip(0), 560 - held.sum(0))
        paid[segment + 1] = 1 + x / 100
        takings += sold * paid[segment + 1]
        seen["refunds"] += 0.8 * (cancelled * paid).sum(0)
        seen["cancellations"] += cancelled.sum(0)
        seen["turned_away"] += wanted.clip(0) - sold
        seen["seats_sold"] += sold
        curve.append(held.sum(0))
    showed = rng.binomial(curve[-1].astype(int), 0.92)
    seen["no_shows"], seen["empty_seats"] = curve[-1] - showed, (500 - showed).clip(0)
    seen["denied_boardings"], seen["load_factor"] = (
        (showed - 500).clip(0),
        showed.clip(0, 500) / 500,
    )
    seen["denied_costs"] = 3 * seen["denied_boardings"]
    seen["revenue"] = takings - seen["refunds"] - seen["denied_costs"]
    return seen, takings, np.array(curve)


def test_every_figure_agrees_with_flights_that_pay_literal_refunds():
    seen, takings, bookings = literal_flights(100_000)
    _, revenue, figures, curve = Solution(load(NAME, ["overbooking.limit=560"])).performance(
        "standard"
    )
    exact = figures._asdict() | {"revenue": revenue}
    surplus = Stats.of(takings - exact.pop("average_fare") * seen["seats_sold"])
    assert abs(surplus.mean) < 4 * surplus.se
    for key, value in exact.items():
        assert abs(seen[key].mean() - value) < 4 * Stats.of(seen[key]).se, key
    assert (abs(bookings.mean(1) - curve.mean) < 4 * curve.sd / 100_000**0.5).all()
    assert bookings.std(1) == pytest.approx(curve.sd, rel=0.02)
    assert abs(np.percentile(bookings, [5, 50, 95], axis=1) - curve[2:]).max() <= 1


def test_simulation_and_evaluators_reach_their_exact_targets():
    every = [f"evaluators.{kind}.kind={kind}" for kind in EVALUATORS]
    dear = ["overbooking.limit=560", "overbooking.denied_cost=40"]
    summary = summary_of(NAME, "runs=20", "evaluators={}", *dear, *every)
    for name, policy in summary.solution.policies.items():
        earned = Stats.of(summary.revenues(name))
        assert abs(earned.mean - policy.revenue) < 4 * earned.se
    policy = summary.solution.policies["standard"]
    common = policy.visit_chances > 0.1
    assert policy.true_values[common].min() < 0
    for evaluator in summary.scenario.evaluators:
        values = summary.estimates("standard", evaluator).values[:, common]
        error = values.mean(0) - summary.solution.target("standard", evaluator)[common]
        assert (abs(error) < 4.5 * values.std(0, ddof=1) / 20**0.5).all()


@pytest.mark.parametrize(("n", "chance"), [(0, 0.3), (1, 0.5), (7, 1), (540, 0.04), (9_000, 0.9)])
def test_losses_are_binomial_quantiles(n, chance):
    losses, us = Binomials.of(np.array([chance], float), n), np.linspace(1e-7, 1 - 1e-7, 40)
    assert [losses.draw(0, n, u) for u in us] == stats.binom.ppf(us, n, chance).tolist()


def by_recursion(scenario, table=None):
    """A policy's revenue, or with no table the optimum, for Poisson demand."""
    cancel, rules = scenario.cancellations, scenario.overbooking
    binomial = cache(lambda n, p: stats.binom.pmf(range(n + 1), n, p))

    @cache
    def selling(segment, held, percent):
        mean, room = (
            scenario.demand.mean[segment][scenario.adjustments.index(percent)],
            rules.limit - held,
        )
        lost = 1 - np.prod([1 - chance for chance in cancel.chance[segment + 1 :]])
        fare = scenario.fare(percent) * (1 - cancel.refund * lost)
        chances = [*stats.poisson.pmf(range(room), mean), stats.poisson.sf(room - 1, mean)]
        return sum(p * (n * fare + value(segment + 1, held + n)) for n, p in enumerate(chances))

    def worth(segment, booked, percent):
        lost = enumerate(binomial(booked, cancel.chance[segment]))
        return sum(p * selling(segment, booked - n, percent) for n, p in lost)

    @cache
    def value(segment, booked):
        if segment == scenario.segments:
            showing = enumerate(binomial(booked, rules.show_up))
            return -rules.denied_cost * sum(p * max(n - scenario.capacity, 0) for n, p in showing)
        if table is None:
            return max(worth(segment, booked, percent) for percent in scenario.adjustments)
        cell = table[segment][sum(lowest <= booked for lowest in scenario.bands[1:])]
        return sum(p * worth(segment, booked, percent) for percent, p in cell_mix(cell))

    fewest, most = scenario.start[0].booked
    return np.mean([value(0, booked) for booked in range(fewest, most + 1)]), value


def test_any_small_market_agrees_with_plain_recursion():
    markets = [random_overbooking(seed, learners=()) for seed in range(50)]
    small = [each for each in markets if each.capacity < 10 and each.demand.model == "poisson"]
    assert len(small) >= 10
    for scenario in small:
        solution, close = Solution(scenario), {"rel": 1e-9, "abs": 1e-9 * scenario.base_fare}
        best, value = by_recursion(scenario)
        assert solution.optimum.value == pytest.approx(best, **close)
        assert solution.optimal_performance.revenue == pytest.approx(best, **close)
        assert solution.bid_prices[0, 0] == pytest.approx(value(0, 0) - value(0, 1), **close)
        expected, _ = by_recursion(scenario, scenario.policies["a"].table)
        assert solution.policies["a"].revenue == pytest.approx(expected, **close)


@pytest.mark.parametrize("seed", range(8))
def test_every_algorithm_runs_explains_itself_and_is_recorded(seed, monkeypatch, tmp_path):
    monkeypatch.setattr(Rule, "COMPILED", False)  # which also checks every index
    run = new_run(random_overbooking(seed), limit=12).advance()
    watchers = [("a", e) for e in run.scenario.evaluators] + [(n, "") for n in LEARNERS]
    for (name, evaluator), step in product(watchers, range(1, run.length + 1)):
        assert run.explain(name, step, evaluator).sentence
    recording.save(recording.Recording(run), tmp_path / "it.pricelab")
    assert same_tracks(run, recording.load(tmp_path / "it.pricelab").run)


@pytest.mark.parametrize(
    ("kind", "flights", "share"),
    [("model-based", 300, 0.995), ("policy-iteration", 8, 1 - 1e-9), ("q-learning", 20_000, 0.99)],
)
def test_learners_near_the_optimum_when_overbooking_loses_money(kind, flights, share, monkeypatch):
    monkeypatch.setattr(Rule, "COMPILED", flights > 300)  # compiling takes longer than a short run
    dear = ["overbooking.limit=580", "overbooking.denied_cost=600", "base_fare=100"]
    summary = summary_of(NAME, "runs=1", f"episodes={flights}", *dear, f"learners.it.kind={kind}")
    optimum = summary.solution.optimum.value
    assert summary.solution.policies["standard"].revenue < 0.96 * optimum
    assert summary.learner("it").revenues[0] > share * optimum


def test_a_what_if_brings_in_cancellations(tmp_path):
    edit = Edit(step=8, setting="cancellations.chance=[0.5, 0.5, 0.5, 0.5]")
    plain = run_of("airfare", "episodes=4")
    run = plain.fork([edit])
    run.retrace(plain, 8)
    sales = run.advance().sales("standard")
    assert (sales.cancelled > 0).tolist() == [False] * 8 + [True] * 8
    assert (sales.held(slice(8, 11)) == sales.booked[9:12]).all()
    assert sales.booked[9] < sales.booked[8]
    recording.save(recording.Recording(run), tmp_path / "it.pricelab")
    assert same_tracks(run, recording.load(tmp_path / "it.pricelab").run)
    with pytest.raises(InputError, match="the booking limit cannot change"):
        new_run(load(NAME), 0, [Edit(step=4, setting="overbooking.limit=520")])


def test_a_sweep_names_the_best_limit_but_no_best_cost():
    def swept(values):
        sweep = new_sweep(load(NAME, ["runs=1", "episodes=1"]), [values], None, "standard")
        sweep.run()
        return sweep.summary().best

    assert swept("overbooking.limit=500:560:20").settings == {"overbooking.limit": 540}
    assert swept("overbooking.denied_cost=1,3") is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["overbooking.limit=499"], "at least the capacity, 500"),
        (["overbooking={limit=520}"], "denied_cost is missing"),
        (["cancellations.chance=[0.1]"], "one for each segment"),
        (["cancellations.refund=80"], "from 0 to 1"),
        (["start=[{booked=[250, 541]}]"], "the booking limit, 540"),
        (["policies.standard.kind=rule-of-thumb"], "cannot also have a table"),
        (["overbooking.limit=10000", "cancellations.chance=[0.5, 0.5, 0.5, 0.5]"], "the limit is"),
    ],
)
def test_rules_that_do_not_fit_together_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        load(NAME, settings)


@pytest.mark.parametrize(("mean", "sd"), [(3, 0), (0.4, 2), (700, 7.9), (5, 8), (900, 300)])
def test_mean_demand_counts_customers_past_the_limit(mean, sd):
    demand = f"demand={{model='normal', mean={[mean] * 4}, sd={[sd] * 4}, mean_per_percent=0}}"
    expected = stats.norm.sf(range(1, 5_000), mean, sd).sum() if sd else mean
    assert mean_demand(load(NAME, [demand])) == pytest.approx(expected, abs=1e-5)


def test_the_rule_of_thumb_takes_the_first_fare_of_the_best_sure_plan():
    scenario = load(NAME, ["overbooking.limit=560"])
    solution, means = Solution(scenario), mean_demand(scenario)
    plans, rule = np.array([*product(range(10), repeat=4)]).T, solution.policies["rule-of-thumb"]
    for booked in range(250, 350, 7):
        held, earned = booked, 0
        for segment, actions in enumerate(plans):
            held = held * (1 - scenario.cancellations.chance[segment])
            sold = np.minimum(means[segment, actions], 560 - held)
            held, earned = held + sold, earned + sold * solution.market.net_fares[segment, actions]
        earned -= 3 * (0.92 * held - 500).clip(0)
        chosen = rule.plan.by_seats(0)[:, booked].argmax()
        assert earned[plans[0] == chosen].max() > earned.max() - 0.03  # it interpolates seats
    assert solution.policies["standard"].revenue < rule.revenue < solution.optimum.value


def test_the_rule_of_thumb_is_optimal_when_demand_is_sure():
    sure = ["demand.sd=[0, 0, 0, 0]", "demand.sd_per_percent=0", "policies.it.kind=rule-of-thumb"]
    solution = Solution(load("airfare", sure))
    assert solution.policies["it"].revenue == pytest.approx(solution.optimum.value)


def test_exported_fare_tables_earn_what_is_reported():
    summary = summary_of(
        NAME, "runs=2", "episodes=50", "base_fare=120", "learners.q.kind=q-learning"
    )
    rows, data = list(summary.table("fares")), summary.scenario.as_data()
    for name, revenue in [
        ("optimum", summary.solution.optimum.value),
        ("q", summary.learner("q").revenues[0]),
    ]:
        own = [row for row in rows if row["policy"] == name]
        bands = sorted({row["from_booked"] for row in own})
        table = [
            [
                round(row["fare"] / 1.2 - 100)
                for row in own
                for booked in bands
                if row["segment"] == segment and row["from_booked"] <= booked <= row["to_booked"]
            ]
            for segment in ("P1", "P2", "P3", "P4")
        ]
        again = validate(data | {"policies": {"it": {"bands": bands, "table": table}}}, "again")
        assert Solution(again).policies["it"].revenue == pytest.approx(revenue)
