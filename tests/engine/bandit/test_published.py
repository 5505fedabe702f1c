"""Against Costacurta's published table, each of whose figures is one sample of 1,000 runs."""

import numpy as np
import pytest

from engine.experiment.statistics import Stats
from engine.scenario import load
from engine.studies import new_sweep
from tests.benchmarks.baseline import regret_curve
from tests.helpers import only, summary_of

PUBLISHED = {  # regret's mean and sd, the median of reactivity, and allocation in percent
    "greedy": (11_944, 11_737, 179.5, [34.4, 24.9, 20.4, 12.1, 8.2]),
    "epsilon-greedy": (4_370, 3_380, 202.5, [12.2, 64.8, 17.9, 2.9, 2.2]),
    "ucb1": (9_082, 8_694, 183.5, [41.5, 30.4, 17.9, 7.6, 2.5]),
    "thompson": (3_839, 2_185, 489, [4.9, 69.4, 19.4, 4.4, 2.0]),
    "ucb1-tuned": (2_620, 2_462, 210, [8.3, 76.1, 13.3, 1.8, 0.6]),
}
# Two samples differ by √2 standard errors.
REACH = 3.5 * 2**0.5


@pytest.fixture(scope="module")
def summary():
    return summary_of("bandit")


def test_the_best_price(summary):
    price, reward = summary.optimum
    assert (round(price, 4), round(reward, 6)) == (30.4396, 13.260216)
    chances = summary.market.chances_at(1).round(5).tolist()
    assert chances == [0.60307, 0.44195, 0.31419, 0.21819, 0.14894]


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_table(summary, name):
    mean, sd, reactivity, allocation = PUBLISHED[name]
    result = summary.strategies[name]
    regret = Stats.of(result.regret)
    assert abs(regret.mean - mean) < REACH * regret.se
    resampled = np.random.default_rng(0).choice(result.regret, (200, 1000))
    assert abs(regret.std - sd) < REACH * resampled.std(axis=1).std()
    assert abs((result.reactivity <= reactivity).mean() - 0.5) < REACH * (0.25 / 1000) ** 0.5
    for shares, percent in zip(result.allocation.T, allocation, strict=True):
        assert abs(shares.mean() - percent / 100) < REACH * Stats.of(shares).se + 0.0005


def test_thompson_starts_behind_epsilon_greedy_and_ends_ahead(summary):
    assert summary.lead("thompson", "epsilon-greedy").low > 0
    assert summary_of("bandit", "steps=2000").lead("epsilon-greedy", "thompson").low > 0


@pytest.mark.parametrize("kind", ["epsilon-greedy", "ucb1", "thompson"])
def test_a_separate_implementation_agrees(kind):
    summary = summary_of("bandit", only(kind), "steps=600", "runs=2000")
    own, market = Stats.of(summary.strategies[kind].expected_regret), summary.market
    other = regret_curve(kind, market.prices, market.chances_at(1), 2000, 600)[-1]
    assert abs(own.mean - other) < REACH * own.se


def test_a_sweep_finds_the_published_c():
    sweep = new_sweep(load("bandit"), ["strategies.ucb1-tuned.c=0.1:1.5:0.1"])
    sweep.run()
    summary = sweep.summary()
    samples = {c: Stats.of(p.sample) for p in summary.points for c in p.settings.values()}
    assert len(samples) == 15
    assert summary.best.settings["strategies.ucb1-tuned.c"] in (0.6, 0.7)
    for c, expected in {0.5: 3_120, 0.6: 2_630, 0.7: 2_570, 1: 3_510}.items():
        assert abs(samples[c].mean - expected) < REACH * samples[c].se


def test_the_segments_best_prices():
    summary = summary_of("bandit-segments", "runs=64")
    market = summary.market
    best = [crowd.rewards for crowd in market.crowds_at(1)]
    assert [market.prices[r.argmax()] for r in best] == [50, 35, 25, 40, 45, 20, 30, 55]
    assert round(market.shares @ [r.max() for r in best], 4) == 16.8829
    pooled = market.margins * market.chances_at(1)
    assert (market.prices[pooled.argmax()], round(pooled.max(), 4)) == (40, 15.9672)
