"""Every route from the same data leads to the same posterior."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bnpfast import NormalInverseGamma, SampleSummary, SemiConjugateNormal
from tests.normal.references import CONJUGATE, SEMI_CONJUGATE, Y

BOTH = pytest.mark.parametrize("prior", [CONJUGATE, SEMI_CONJUGATE], ids=["conjugate", "semi"])


def random_case(seed):
    rng = np.random.default_rng(seed)
    spread, shape, scale, noise = 10 ** rng.uniform(-2, 2, 4)
    y = rng.normal(rng.normal(0, 10), noise, rng.integers(3, 12))
    if seed % 2:
        return NormalInverseGamma(mean=1, kappa=spread, shape=shape, scale=scale), y, rng
    return SemiConjugateNormal(mean=1, sd=spread, shape=shape, scale=scale), y, rng


def assert_same(first, second):
    means, variances = second.sample(5, rng=0)
    assert_allclose(first.pdf(means, variances), second.pdf(means, variances), rtol=1e-10)


@pytest.mark.parametrize("seed", range(40))
def test_batches_in_any_order_equal_one_update(seed):
    prior, y, rng = random_case(seed)
    posterior = prior
    for batch in np.split(rng.permutation(y), np.sort(rng.integers(0, len(y) + 1, 3))):
        posterior = posterior.update(batch)
    assert_same(posterior, prior.update(y))


@pytest.mark.parametrize("seed", range(40))
def test_evidence_is_the_product_of_one_step_predictives(seed):
    prior, y, _ = random_case(seed)
    steps = [prior.update(y[:i]).predictive().logpdf(y[i]) for i in range(len(y))]
    assert prior.log_evidence(y) == pytest.approx(sum(steps), abs=1e-10)
    assert prior.update(y[:2]).log_evidence(y[2:]) == pytest.approx(sum(steps[2:]), abs=1e-10)


def test_noninformative_batches_equal_one_update():
    prior = NormalInverseGamma.noninformative()
    assert_same(prior.update(Y[:2]).update(Y[2]).update(Y[3:]), prior.update(Y))


@BOTH
def test_counts_and_summaries_equal_the_data(prior):
    counts = np.arange(len(Y)) % 4
    y = np.repeat(Y, counts)
    summary = SampleSummary(n=len(y), mean=y.mean(), variance=y.var(ddof=1))
    assert_same(prior.update(Y, counts=counts), prior.update(y))
    assert_same(prior.update(summary), prior.update(y))
    assert prior.log_evidence(Y, counts=counts) == pytest.approx(prior.log_evidence(y), rel=1e-12)


@BOTH
def test_no_data_change_nothing(prior):
    assert_same(prior.update([]), prior)
    assert_same(prior.update(Y, counts=np.zeros(len(Y))), prior)
    assert prior.log_evidence([]) == 0


def test_broadcasting_equals_a_loop():
    rng = np.random.default_rng(0)
    y, counts, kappas = rng.normal(size=(3, 6)), rng.integers(0, 3, (3, 6)), np.array([[1], [9]])
    priors = NormalInverseGamma(mean=0, kappa=kappas, shape=2, scale=1)

    def answers(prior, y, counts):
        posterior = prior.update(y, counts=counts)
        return [
            prior.log_evidence(y, counts=counts),
            posterior.pdf(0.3, 1.2),
            *posterior.predictive().interval(0.9),
            *posterior.marginal_variance().highest_density(0.9)[0],
            posterior.future_variance(4).ppf(0.8),
        ]

    together = np.array(answers(priors, y, counts))
    for i, j in np.ndindex(2, 3):
        prior = NormalInverseGamma(mean=0, kappa=kappas[i, 0], shape=2, scale=1)
        assert_allclose(together[:, i, j], answers(prior, y[j], counts[j]), rtol=1e-9)
    assert priors.update(y).sample_future(4, 5, rng=0).shape == (5, 2, 3, 4)


def test_a_million_samples_update_in_one_call():
    y = np.random.default_rng(0).normal(size=(10**6, 3))
    posterior = NormalInverseGamma.noninformative().update(y)
    assert np.abs(posterior.mean - y.mean(axis=1)).max() < 1e-14
    assert np.abs(posterior.variance / y.var(axis=1, ddof=1) - 1).max() < 1e-11
