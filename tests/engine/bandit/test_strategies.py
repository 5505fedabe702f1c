"""Each strategy's choices, worked out again here from the sales that it had seen."""

import math
from itertools import product

import numpy as np
import pytest
from scipy import optimize, special, stats

from engine.bandit.decision import Reason
from engine.bandit.strategies.kl_ucb import upper_bound
from engine.jit.beta import beta, quick_beta
from engine.jit.compiling import kernel
from engine.jit.streams import bits
from tests.helpers import BANDIT_KINDS, only, run_of, summary_of

PRICES = np.array([20.0, 30, 40, 50, 60])


def turns(table, *settings, window=None, discount=1.0, batch=1):
    """(t, pulls, sales, the pull made) for each step of one strategy."""
    run = run_of("bandit", f"strategies={{it={{{table}}}}}", "steps=400", *settings)
    arms, bought = run.column("it", "arm"), run.column("it", "bought")
    for t in range(1, run.length + 1):
        told = (t - 1) // batch * batch
        seen = slice(max(0, told - window) if window else 0, told)
        weights = discount ** np.arange(told)[::-1][seen]
        pulls, sales = (np.bincount(arms[seen], weights * w, 5) for w in (1, bought[seen]))
        yield t, pulls, sales, run.pull("it", t)


def means_of(pulls, sales):
    return PRICES * sales / np.maximum(pulls, 1e-300)


def test_greedy_guesses_until_a_sale_and_then_takes_the_best_mean():
    for _, pulls, sales, pull in turns('kind="greedy"', "seed=41"):
        if sales.any():
            assert pull.arm == means_of(pulls, sales).argmax()
        else:
            assert pull.reason == Reason.NO_SALE_YET


def test_the_first_guess_is_uniform():
    shares = summary_of("bandit", only("greedy"), "steps=1", "runs=5000").strategies["greedy"]
    assert stats.chisquare(shares.allocation.sum(axis=0)).pvalue > 0.001


def test_epsilon_greedy_explores_every_price_a_tenth_of_the_time():
    run = run_of("bandit", only("epsilon-greedy"), "steps=100000")
    explored = run.column("epsilon-greedy", "reason") == Reason.EXPLORING
    assert abs(explored.mean() - 0.1) < 4 * math.sqrt(0.09 / 100_000)
    assert (
        stats.chisquare(np.bincount(run.column("epsilon-greedy", "arm")[explored])).pvalue > 0.001
    )


@pytest.mark.parametrize(
    ("keys", "habits"),
    [
        ("c=1, normalize=false", {}),
        ("c=0.7", {}),
        ("c=0.7, window=60", {"window": 60}),
        ("c=0.7, discount=0.98", {"discount": 0.98}),
        ("c=0.7, batch=25", {"batch": 25}),
    ],
)
def test_ucb1(keys, habits):
    c, checked = 1 if "false" in keys else 0.7, 0
    for _, pulls, sales, pull in turns(f'kind="ucb1", {keys}', **habits):
        if sales.any() and not pulls.all():
            assert pull.arm == np.flatnonzero(pulls == 0)[0]
        elif sales.any():
            means = means_of(pulls, sales)
            means /= 1 if "false" in keys else means.max()
            scores = means + c * np.sqrt(2 * np.log(1 + pulls.sum()) / pulls)
            np.testing.assert_allclose(pull.scores, scores, rtol=1e-6)
            assert scores[pull.arm] == pytest.approx(scores.max())
            checked += 1
    assert checked > 200


def kl_bound(p, divergence):
    def excess(q):
        return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q) - divergence

    top = 1 - 1e-15
    return 1.0 if p >= top or excess(top) < 0 else optimize.brentq(excess, p, top, xtol=1e-15)


@pytest.mark.parametrize("discount", [1.0, 0.9])
def test_kl_ucb(discount):
    for _, pulls, sales, pull in list(turns(f'kind="kl-ucb", {discount=}', discount=discount))[5:]:
        log_t = math.log(1 + pulls.sum())
        bounds = [kl_bound(s / n, log_t / n) for s, n in zip(sales, pulls, strict=True)]
        kept = pulls > 1e-9  # a count that has faded away leaves its price untried
        np.testing.assert_allclose(pull.scores[kept], (PRICES * bounds)[kept], rtol=1e-6)


def test_the_kl_bound_is_found_from_any_start():
    for p, divergence in product((0, 1e-12, 1e-4, 0.3, 0.999, 1), (1e-6, 0.01, 1, 15, 1e9)):
        for guess in (0, p * (1 + 1e-9), p + 1e-4, 0.5, 1 - 1e-6, 1 - 1e-9, 1 - 1e-15, 1):
            found = upper_bound(p, divergence, guess)
            assert found == pytest.approx(kl_bound(p, divergence), rel=1e-6)


def test_thompsons_draws_come_from_its_posteriors():
    ranks = [
        stats.beta.cdf(pull.scores / PRICES, 1 + sales, 1 + pulls - sales)
        for _, pulls, sales, pull in turns('kind="thompson"')
    ]
    assert stats.kstest(np.ravel(ranks), "uniform").pvalue > 0.001


def _draws(a, b, exact, quick):
    for index in range(len(exact)):
        key = bits(np.uint64(7), index)
        exact[index], quick[index] = beta(a, b, key), quick_beta(a, b, key)


@pytest.fixture(scope="module")
def draws():
    return kernel(_draws)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 9), (2.5, 1.2), (40, 60), (3, 90_000)])
def test_beta_draws_are_exact(draws, a, b):
    exact, quick = np.zeros((2, 400_000))
    draws(float(a), float(b), exact, quick)
    assert stats.kstest(exact, stats.beta(a, b).cdf).pvalue > 0.001
    for tail in (exact < stats.beta.ppf(1e-4, a, b), exact > stats.beta.isf(1e-4, a, b)):
        assert abs(tail.sum() - 40) < 4 * math.sqrt(40)
    assert np.array_equal(quick[~np.isnan(quick)], exact[~np.isnan(quick)])


def test_softmax():
    for _, pulls, sales, pull in turns('kind="softmax", temperature=0.3'):
        if pulls.all() and sales.any():
            means = means_of(pulls, sales)
            np.testing.assert_allclose(
                pull.scores, special.softmax(means / means.max() / 0.3), 1e-6
            )


def test_exp3():
    weights = np.ones(5)
    for *_, pull in turns('kind="exp3", gamma=0.2'):
        chances = 0.8 * weights / weights.sum() + 0.2 / 5
        np.testing.assert_allclose(pull.scores, chances, rtol=1e-5)
        weights[pull.arm] *= math.exp(
            0.2 * pull.bought * PRICES[pull.arm] / 60 / 5 / chances[pull.arm]
        )


@pytest.mark.parametrize("batch", [1, 25])
def test_the_gradient_bandit(batch):
    preferences, told, waiting = np.zeros(5), [], []
    for t, *_, pull in turns(f'kind="gradient", alpha=0.5, {batch=}'):
        chances = special.softmax(preferences)
        np.testing.assert_allclose(pull.scores, chances, rtol=1e-5)
        waiting.append((pull.arm, pull.bought * PRICES[pull.arm] / 60))
        if t % batch == 0:
            baseline = np.mean([reward for _, reward in told or waiting])
            for arm, reward in waiting:
                preferences += 0.5 * (reward - baseline) * (np.eye(5)[arm] - chances)
            told, waiting = told + waiting, []


def test_an_ab_test_takes_turns_and_then_commits():
    history = list(turns('kind="explore-then-commit", test_share=0.25'))
    winner = means_of(*history[100][1:3]).argmax()
    assert [pull.arm for *_, pull in history] == [0, 1, 2, 3, 4] * 20 + [winner] * 300


@pytest.mark.parametrize("factor", [0.001, 3, 1e6])
def test_the_currency_changes_no_decision(factor):
    settings = [only(*BANDIT_KINDS), "steps=3000"]
    scaled = [f"prices={(PRICES * factor).tolist()}", f"demand.b={0.042 / factor}"]
    one, other = run_of("bandit", *settings), run_of("bandit", *settings, *scaled)
    for kind in BANDIT_KINDS:
        assert np.array_equal(one.column(kind, "arm"), other.column(kind, "arm")), kind


def test_all_strategies_meet_the_same_customers():
    fixed = 'strategies={low={kind="fixed", price=20}, high={kind="fixed", price=60}}'
    run = run_of("bandit", fixed)
    assert (run.column("low", "bought") >= run.column("high", "bought")).all()
    assert run.standing("high", 10_000).expected_regret == pytest.approx(43_222, abs=1)


def test_the_why_line_gives_the_deciding_numbers():
    run = run_of("bandit", "seed=41", "steps=40")
    assert run.explain("ucb1", 40) == (
        "Picked 20: mean 12.00 + bonus 0.46 = 12.46 beat 30's 2.72. The customer left."
    )
