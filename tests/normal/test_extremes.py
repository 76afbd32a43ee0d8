"""Offsets, scales, sizes and tails at which the obvious formulas lose their digits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from bnpfast import NormalInverseGamma, SampleSummary, SemiConjugateNormal
from bnpfast.normal.laws.lattice import lattice_step
from tests.normal.references import Y, gauss_rule

BILLION = SampleSummary(n=10**9, mean=5, variance=4)
TAILS = np.array([1e-100, 1e-30, 1e-9, 1e-3, 0.3, 0.5])


def conjugate(offset=0.0, unit=1.0):
    return NormalInverseGamma(mean=offset + 3 * unit, kappa=0.5, shape=2, scale=unit**2)


def semi_conjugate(offset=0.0, unit=1.0):
    return SemiConjugateNormal(mean=offset + 3 * unit, sd=unit, shape=2, scale=unit**2)


BOTH = pytest.mark.parametrize("make", [conjugate, semi_conjugate])


def marginals(model):
    futures = [model.predictive(), model.future_variance(3), model.future_variance(10**6)]
    return [model.marginal_mean(), model.marginal_variance(), model.marginal_precision(), *futures]


@BOTH
def test_offset_costs_only_the_rounding_of_locations(make):
    y = (Y + 1e9) - 1e9  # so that both models see the same data
    near, far = make().update(y), make(offset=1e9).update(y + 1e9)
    ends = np.array(far.marginal_mean().interval()) - 1e9
    assert_allclose(ends, near.marginal_mean().interval(), rtol=0, atol=2 * np.spacing(1e9))
    assert_allclose(far.marginal_variance().interval(), near.marginal_variance().interval(), 1e-7)
    assert make(offset=1e9).log_evidence(y + 1e9) == pytest.approx(make().log_evidence(y), abs=1e-6)


@BOTH
@pytest.mark.parametrize("unit", [1e-12, 1e-6, 1e6, 1e12])
def test_answers_scale_with_the_data(make, unit):
    plain, scaled = make().update(Y), make(unit=unit).update(Y * unit)
    for power, one, other in zip(
        [1, 2, -2, 1, 2, 2], *map(marginals, [plain, scaled]), strict=True
    ):
        assert_allclose(other.ppf(TAILS[2:]) / unit**power, one.ppf(TAILS[2:]), rtol=1e-10)
        assert_allclose(other.std() / unit**power, one.std(), rtol=1e-10)
    regions = [model.marginal_variance().highest_density() for model in (plain, scaled)]
    assert_allclose(np.divide(regions[1], unit**2), regions[0], rtol=1e-10)
    evidence = make(unit=unit).log_evidence(Y * unit) + len(Y) * np.log(unit)
    assert evidence == pytest.approx(make().log_evidence(Y), abs=1e-10)


@BOTH
def test_a_billion_points_reach_the_normal_limit(make):
    posterior = make().update(BILLION)
    z = stats.norm.ppf([1e-6, 0.025, 0.975])
    mean = (posterior.marginal_mean().ppf(stats.norm.cdf(z)) - 5) / np.sqrt(4e-9)
    assert_allclose(mean, z, atol=2e-4)  # the prior shifts it by up to 1.3e-4
    assert posterior.marginal_variance().std() == pytest.approx(4 * np.sqrt(2e-9), rel=1e-7)
    expected = stats.norm.logpdf(Y, 5, 2).sum()
    assert posterior.log_evidence(Y) == pytest.approx(expected, abs=2e-7)


@BOTH
def test_variance_tails_after_a_billion_points(make):
    # Wilson and Hilferty's cube root is good to 1e-7 here, while scipy.stats.invgamma is not.
    variance, shape = make().update(BILLION).marginal_variance(), 5e8 + 2
    z = np.array([-8.0, -4.6, -1, 4.6, 8])
    x = variance.mean() * (shape - 1) / shape / (1 - 1 / (9 * shape) + z / np.sqrt(9 * shape)) ** 3
    assert_allclose(variance.sf(x), stats.norm.cdf(z), rtol=1e-6)
    assert_allclose(variance.cdf(x), stats.norm.sf(z), rtol=1e-6)


@pytest.mark.parametrize("n", [2, 3, 50, 10**9])
def test_a_flat_semi_conjugate_prior_is_the_noninformative_one(n):
    data = SampleSummary(n=n, mean=5, variance=4)
    flat = SemiConjugateNormal(mean=0, sd=1e60, shape=1e-30, scale=1e-30).update(data)
    exact = NormalInverseGamma.noninformative().update(data)
    for one, other in zip(marginals(flat), marginals(exact), strict=True):
        for x in (other.ppf(TAILS[1:]), other.isf(TAILS[1:])):
            assert_allclose(one.cdf(x), other.cdf(x), rtol=1e-8)
            assert_allclose(one.sf(x), other.sf(x), rtol=1e-8)
            assert_allclose(one.pdf(x), other.pdf(x), rtol=1e-8)


@BOTH
@pytest.mark.parametrize("y", [[], [4.0], [4.0, 4.0], BILLION], ids=["0", "1", "2", "1e9"])
def test_quantiles_invert_far_tails(make, y):
    for marginal in marginals(make().update(y)):
        assert_allclose(marginal.cdf(marginal.ppf(TAILS)), TAILS, rtol=1e-8)
        assert_allclose(marginal.sf(marginal.isf(TAILS)), TAILS, rtol=1e-8)


def test_cauchy_tails_reach_the_end_of_the_floats():
    mean = NormalInverseGamma.noninformative().update([-1.0, 1.0]).marginal_mean()
    p = np.array([1e-300, 1e-200, 1e-20])
    assert_allclose(mean.ppf(p), -1 / (np.pi * p), rtol=1e-11)
    assert np.isnan(mean.mean())


@pytest.mark.parametrize("shape", [0.001, 0.3, 1.01, 2.01])
def test_quadrature_recovers_a_vague_prior(shape):
    semi = SemiConjugateNormal(mean=0, sd=1e-40, shape=shape, scale=0.001)
    exact = NormalInverseGamma(mean=0, kappa=1e80, shape=shape, scale=0.001)
    p = [0.001, 0.2, 0.45, 0.7, 0.99]
    for one, other in zip(marginals(semi)[1:], marginals(exact)[1:], strict=True):
        assert_allclose(one.ppf(p), other.ppf(p), rtol=1e-8)
        assert_allclose([one.mean(), one.var()], [other.mean(), other.var()], rtol=1e-10)
    assert_allclose(semi.marginal_mean().ppf(p), stats.norm.ppf(p, 0, 1e-40), rtol=1e-10)


@pytest.mark.parametrize(("n", "gap"), [(30, 14.0), (400, 100.0), (10**4, 600.0)])
def test_two_narrow_distant_modes(n, gap):
    # The reference integrates in the other order: the variance in closed form, then the mean.
    shape = 1 + n / 2

    def log_density(mean, scale):
        return -(mean**2) / 2 - shape * np.log(scale + n * (mean - gap) ** 2 / 2)

    # This scale makes the modes about equally probable.
    left, left_weights = gauss_rule(np.linspace(-12, gap - 1, 2000))
    left_mass = special.logsumexp(log_density(left, 0), b=left_weights)
    scale = np.exp((-(gap**2) / 2 - left_mass + np.log(2 * np.pi / n / shape) / 2) / (shape - 0.5))
    reach = np.geomspace(np.sqrt(scale / n / shape) / 10, 1, 200)
    right, right_weights = gauss_rule(gap + np.r_[-reach[::-1], reach])
    points, weights = np.r_[left, right], np.r_[left_weights, right_weights]
    logs = log_density(points, scale)
    mass = weights * np.exp(logs - special.logsumexp(logs, b=weights))

    prior = SemiConjugateNormal(mean=0, sd=1, shape=1, scale=scale)
    posterior = prior.update(SampleSummary(n=n, mean=gap, variance=0))
    mean = posterior.marginal_mean()
    assert 0.2 < mean.cdf(gap - 1) < 0.8
    assert mean.cdf(gap - 1) == pytest.approx(mass[: len(left)].sum(), rel=1e-7)
    assert mean.mean() == pytest.approx(mass @ points, rel=1e-7)
    variances = (scale + n * (points - gap) ** 2 / 2) / (shape - 1)
    assert posterior.marginal_variance().mean() == pytest.approx(mass @ variances, rel=1e-7)
    (_, first_end), (second_start, second_end) = mean.highest_density(0.95)
    assert first_end < gap - 1 < second_start < gap < second_end


def test_log_densities_of_outliers_do_not_underflow():
    data = SampleSummary(n=1000, mean=5, variance=4)
    semi = SemiConjugateNormal(mean=0, sd=1e60, shape=1e-30, scale=1e-30).update(data)
    exact, x = NormalInverseGamma.noninformative().update(data), [5, 9, 100, -1e4, 1e30]
    assert_allclose(semi.marginal_mean().logpdf(x), exact.marginal_mean().logpdf(x), rtol=1e-11)
    for m in (1, 7):
        assert_allclose(semi.future_mean(m).logpdf(x), exact.future_mean(m).logpdf(x), rtol=1e-11)


def test_the_lattice_step_meets_its_error_bound():
    shapes = np.geomspace(1e-6, 1e9, 200)
    frequencies = 2 * np.pi / np.array([lattice_step(shape) for shape in shapes])
    ratios = special.loggamma(shapes + 2 + 1j * frequencies).real - special.gammaln(shapes + 2)
    assert 2 * np.exp(ratios).max() < 1e-14
