"""Every answer against two-dimensional integration of prior times likelihood."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bnpfast import NormalInverseGamma, average_models, log_bayes_factor
from tests.normal.references import CONFLICTING, CONJUGATE, SEMI_CONJUGATE, BruteForce, Y

PROPER = {"conjugate": CONJUGATE, "semi-conjugate": SEMI_CONJUGATE, "two modes": CONFLICTING}
PRIORS = {"non-informative": NormalInverseGamma.noninformative(), **PROPER}
MEANS, VARIANCES = BruteForce.MEAN_CUTS, BruteForce.VARIANCE_CUTS


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-7)


@pytest.fixture(scope="module", params=PRIORS)
def brute(request):
    return BruteForce(PRIORS[request.param])


@pytest.fixture
def posterior(brute):
    return brute.prior.update(Y)


def assert_moments(distribution, brute, values, spread=0):
    mean = brute.expect(values)
    assert_close(distribution.mean(), mean)
    assert_close(distribution.var(), brute.expect((values - mean) ** 2 + spread))


def test_joint_density(posterior, brute):
    expected = brute.product(MEANS[:, None], VARIANCES) / brute.evidence
    assert_close(posterior.pdf(MEANS[:, None], VARIANCES), expected)


def test_conditionals(posterior, brute):
    for mean, variance in [(5.0, 0.8), (2.0, 11.0)]:
        joint = brute.product(mean, variance) / brute.evidence
        given_variance = posterior.conditional_mean(variance).pdf(mean)
        assert_close(given_variance, joint / brute.variance_pdf(variance))
        assert_close(
            posterior.conditional_variance(mean).pdf(variance), joint / brute.mean_pdf(mean)
        )


def test_mean(posterior, brute):
    mean = posterior.marginal_mean()
    below = [brute.expect(brute.mean < cut) for cut in MEANS]
    assert_close(mean.pdf(MEANS), [brute.mean_pdf(cut) for cut in MEANS])
    assert_close(mean.cdf(MEANS), below)
    assert_close(mean.ppf(below), MEANS)
    assert_moments(mean, brute, brute.mean)


def test_variance_and_precision(posterior, brute):
    variance, precision = posterior.marginal_variance(), posterior.marginal_precision()
    density = np.array([brute.variance_pdf(cut) for cut in VARIANCES])
    above = [brute.expect(brute.variance > cut) for cut in VARIANCES]
    assert_close(variance.pdf(VARIANCES), density)
    assert_close(precision.pdf(1 / VARIANCES), density * VARIANCES**2)
    assert_close(variance.sf(VARIANCES), above)
    assert_close(precision.cdf(1 / VARIANCES), above)
    assert_close(variance.isf(above), VARIANCES)
    assert_moments(variance, brute, brute.variance)
    assert_moments(precision, brute, 1 / brute.variance)


@pytest.mark.parametrize("m", [1, 4])
def test_future_mean(posterior, brute, m):
    future = posterior.predictive() if m == 1 else posterior.future_mean(m)
    given = stats.norm(brute.mean, np.sqrt(brute.variance / m))
    assert_close(future.pdf(MEANS), [brute.expect(given.pdf(x)) for x in MEANS])
    assert_close(future.cdf(MEANS), [brute.expect(given.cdf(x)) for x in MEANS])
    assert_moments(future, brute, brute.mean, given.var())


@pytest.mark.parametrize("m", [2, 9, 60])
def test_future_variance(posterior, brute, m):
    future = posterior.future_variance(m)
    given = stats.chi2(m - 1, scale=brute.variance / (m - 1))
    assert_close(future.pdf(VARIANCES), [brute.expect(given.pdf(x)) for x in VARIANCES])
    assert_close(future.sf(VARIANCES), [brute.expect(given.sf(x)) for x in VARIANCES])
    assert_moments(future, brute, brute.variance, given.var())


def test_evidence_and_averaging():
    priors, weights = list(PROPER.values()), np.array([1.0, 2.0, 1e15])
    brutes = [BruteForce(prior) for prior in priors]
    evidences = np.array([brute.evidence for brute in brutes])
    assert_close(np.exp([prior.log_evidence(Y) for prior in priors]), evidences)
    assert_close(np.exp(log_bayes_factor(*priors[:2], Y)), evidences[0] / evidences[1])

    average, chances = average_models(priors, Y, weights), weights * evidences
    chances /= chances.sum()
    assert chances.min() > 0.05
    assert_close(average.probabilities, chances)

    def expect(function):
        return chances @ [brute.expect(function(brute.mean, brute.variance)) for brute in brutes]

    assert_close(average.marginal_mean().ppf(expect(lambda mu, v: mu < 4.5)), 4.5)
    assert_close(average.marginal_variance().cdf(1), expect(lambda mu, v: v < 1))
    assert_close(average.marginal_precision().mean(), expect(lambda mu, v: 1 / v))
    predictive = average.predictive()
    assert_close(predictive.pdf(2), expect(lambda mu, v: stats.norm.pdf(2, mu, np.sqrt(v))))
    assert_close(predictive.var(), expect(lambda mu, v: (mu - predictive.mean()) ** 2 + v))
    joints = [brute.product(5, 1) / brute.evidence for brute in brutes]
    assert_close(average.pdf(5, 1), chances @ joints)


@pytest.mark.skipif(not hasattr(stats, "normal_inverse_gamma"), reason="new in SciPy 1.15")
def test_joint_density_is_scipys():
    expected = stats.normal_inverse_gamma(3, 0.7, 2.5, 1.5).logpdf(MEANS[:, None], VARIANCES)
    assert_close(CONJUGATE.logpdf(MEANS[:, None], VARIANCES), expected)
