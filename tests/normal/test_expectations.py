"""Entropy, higher moments and `expect`, against closed forms and sums over a fine grid."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import IntegrationWarning

import bnpfast as bnp
from tests.normal.references import CONFLICTING, CONJUGATE, Y


def test_a_batch_of_unlike_scales_matches_scipy():
    shape, scale = np.array([4.5, 30, 5e8]), np.array([1e-24, 1, 1e24])
    ours = bnp.NormalInverseGamma(mean=0, kappa=1, shape=shape, scale=scale).marginal_variance()
    scipys = stats.invgamma(shape, scale=scale)
    assert_allclose(ours.stats("ksvm"), scipys.stats("mvsk"), rtol=1e-7, atol=1e-8)
    assert_allclose(ours.entropy(), scipys.entropy(), rtol=1e-8)
    assert np.array_equal(ours.support(), scipys.support())


def test_two_modes_match_a_sum_over_a_grid():
    mean = CONFLICTING.update(Y).marginal_mean()
    x, step = np.linspace(*mean.interval(1 - 1e-15), 4001, retstep=True)
    masses = step * mean.pdf(x)
    assert mean.moment(3) == pytest.approx(masses @ x**3, rel=1e-7)
    assert mean.entropy() == pytest.approx(-masses @ mean.logpdf(x), rel=1e-7)


@pytest.mark.parametrize("conditional", [False, True])
def test_expect_takes_bounds_and_a_function_of_one_number(conditional):
    arguments = {"func": math.log, "lb": 0.3, "ub": 4, "conditional": conditional}
    expected = stats.invgamma(2.5, scale=1.5).expect(**arguments)
    assert CONJUGATE.marginal_variance().expect(**arguments) == pytest.approx(expected, rel=1e-8)


def test_expect_reaches_a_far_tail():
    shortfall = CONJUGATE.conditional_mean(2.8).expect(lb=43, conditional=True)
    assert shortfall == pytest.approx(3 + 2 * stats.norm.pdf(20) / stats.norm.sf(20), rel=1e-9)


def test_heavy_tails_leave_moments_infinite_or_undefined():
    semi_conjugate = bnp.SemiConjugateNormal(mean=0, sd=1, shape=1.5, scale=1)
    conjugate = bnp.NormalInverseGamma(mean=0, kappa=1, shape=1.5, scale=1)
    average = bnp.average_models([CONJUGATE, semi_conjugate], [])
    for belief in (conjugate, semi_conjugate, average):
        assert_allclose(belief.predictive().stats("sk"), [np.nan, np.inf])
        assert belief.marginal_variance().moment(2) == belief.future_variance(3).moment(2) == np.inf


def test_expect_warns_of_a_divergent_integral():
    with pytest.warns(IntegrationWarning, match="may not exist"):
        CONJUGATE.marginal_variance().expect(lambda x: x**2.5)


def test_entropy_survives_quantiles_beyond_the_floats():
    prior = bnp.NormalInverseGamma(mean=0, kappa=1, shape=0.1, scale=1)
    assert prior.marginal_variance().entropy() == pytest.approx(stats.invgamma(0.1).entropy())
    assert prior.marginal_precision().entropy() == pytest.approx(stats.gamma(0.1).entropy())
