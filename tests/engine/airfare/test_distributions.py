"""The engine's own normal, Poisson, binomial and t distributions, against SciPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from engine.airfare.market.attrition import Binomials, Survivors
from engine.airfare.market.distributions import normal_at_most, poisson_at_most
from engine.experiment.student import t_for_95

CHANCES = [0, 1e-9, 0.03, 0.5, 0.97, 1]


def test_normal():
    z = np.linspace(-30, 30, 600).reshape(20, 30).T
    assert_allclose(normal_at_most(z), stats.norm.cdf(z), rtol=1e-12)
    assert normal_at_most(np.array([-1e22, -39, 8.3, 1e22])).tolist() == [0, 0, 1, 1]
    assert stats.norm.cdf([-39, 8.3]).tolist() == [0, 1]


def test_student():
    freedoms = [*range(1, 12), 30, 299, 300, 301, 1_000, 10**7]
    assert_allclose([*map(t_for_95, freedoms)], stats.t.ppf(0.975, freedoms), rtol=1e-11)


def test_poisson():
    means = np.array([[0], [1e-9], [0.5], [17], [900], [1e6]])
    expected = stats.poisson.cdf(np.arange(1_201), means)
    assert_allclose(poisson_at_most(1_200, means), expected, rtol=1e-11, atol=1e-300)


def test_where_a_draw_of_losses_starts():
    tables, n = Binomials.of(np.array(CHANCES), 1_000), np.arange(1_001)
    for stage, chance in enumerate(CHANCES):
        expected = stats.binom.cdf((n * chance).astype(int), n, chance)
        assert_allclose(tables.at_most[stage], expected, rtol=1e-10)


@pytest.mark.parametrize("chance", CHANCES)
@pytest.mark.parametrize("limit", [1, 63, 64, 400])
def test_survivors(limit, chance):
    counts, held = np.arange(limit + 1), slice(limit // 3, limit)
    table = stats.binom.pmf(counts, counts[:, np.newaxis], chance)
    survivors, values = Survivors(limit, chance), np.random.default_rng(0).random((3, limit + 1))
    assert_allclose(survivors.mean_of(values), values @ table.T, atol=1e-12)
    expected = (values[:, held] @ table[held])[:, :limit]
    assert_allclose(survivors.left_of(values[:, held], held), expected, atol=1e-12)
