"""Densities, distribution functions, quantiles, log predictives and samples tell one story."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

import bnpfast as bnp
from bnpfast.results.estimate import Curves, Estimate
from tests.unit.fits import short_fit, two_groups

Y, GROUPS = two_groups(20)
SUPPORTS = {
    None: lambda y: y,
    "positive": lambda y: np.exp(y / 4),
    (2, 5): lambda y: 2 + 3 / (1 + np.exp(-y / 4)),
}


@pytest.fixture(scope="module", params=SUPPORTS, ids=str)
def fitted(request):
    """A posterior, and points that span its data."""
    warp = SUPPORTS[request.param]
    posterior = short_fit(warp(Y), GROUPS, bnp.Mixture(support=request.param), warmup=100)
    return posterior, warp(np.linspace(-11, 11, 2001))


@pytest.mark.parametrize("part", ["all", "shared", "own"])
@pytest.mark.usefixtures("one_law")
def test_each_draw_of_the_cdf_is_the_integral_of_its_density(fitted, part):
    posterior, x = fitted
    below = posterior.cdf(x, part=part).draws
    areas = integrate.cumulative_simpson(posterior.density(x, part=part).draws, x=x, initial=0)
    assert_allclose(below - below[..., :1], areas, atol=1e-5)


def test_each_draw_of_the_quantiles_inverts_its_cdf(fitted):
    posterior, _ = fitted
    p = [0.02, 0.3, 0.5, 0.9]
    quantiles = posterior.quantile(p).draws
    for index in [(0, 0, 0), (0, 7, 1), (1, 19, 1)]:
        assert_allclose(posterior.cdf(quantiles[index]).draws[index], p, rtol=1e-8)


def test_far_quantiles_keep_their_relative_precision():
    posterior, p = short_fit(Y), [1e-30, 1e-12, 1e-4]
    quantiles = posterior.quantile(p).draws[1, 3, 0]
    assert_allclose(posterior.cdf(quantiles).draws[1, 3, 0], p, rtol=1e-8)


@pytest.mark.usefixtures("spread")
def test_the_log_predictive_is_the_mean_density_or_probability(fitted):
    posterior, x = fitted
    x, codes = x[::100], np.arange(21) % 2
    labels = np.array(posterior.groups)[codes]
    density = posterior.density(x).mean[codes, np.arange(21)]
    assert_allclose(posterior.log_predictive(x, labels), np.log(density), atol=1e-10)
    ends = np.concatenate([[-np.inf], x, [np.inf]])
    chances = np.exp(posterior.log_predictive(bnp.Interval(ends[:-1], ends[1:]), "b"))
    assert_allclose(chances, np.diff(posterior.cdf(x).mean[1], prepend=0, append=1), atol=1e-12)


def test_samples_follow_the_mean_cdf(fitted):
    posterior, _ = fitted
    values = posterior.sample(20_000, "b", rng=0)
    assert stats.kstest(values, lambda x: posterior.cdf(x).mean[1]).pvalue > 1e-4


def test_there_is_nothing_outside_the_support():
    posterior = short_fit(SUPPORTS[2, 5](Y), model=bnp.Mixture(support=(2, 5)))
    assert_allclose(posterior.cdf([1, 2, 5, 6]).draws[0, 0, 0], [0, 0, 1, 1], atol=1e-12)
    assert_array_equal(posterior.density([1, 6]).upper, 0)
    assert_array_equal(posterior.log_predictive([1, 6]), -np.inf)


@pytest.mark.parametrize("shape", [0.05, 0.5, 1, 2.5, 1e3, 1e6, 1e12])
def test_with_a_huge_mass_the_cdf_is_the_base_measures_student_law(shape):
    kernel = bnp.Gaussian(mean=1, kappa=0.5, shape=shape, scale=2 * shape)
    model = bnp.Mixture(process=bnp.Dirichlet(mass=1e12), kernel=kernel)
    law = stats.t(2 * shape, 1, np.sqrt(6))
    x = law.ppf([0.01, 0.04, 0.3, 0.5, 0.8, 0.999])
    assert_allclose(
        short_fit([0.0, 1.0], None, model, draws=2).cdf(x).mean[0], law.cdf(x), atol=1e-5
    )


@pytest.mark.parametrize("mass", [30, 1e5])
def test_a_large_mass_keeps_the_dirichlet_variance_with_few_atoms(mass):
    """Atoms this narrow are points, so the probability below 0 has a Beta law."""
    kernel = bnp.Gaussian(mean=0, kappa=1e-8, shape=10, scale=1e-7)
    model = bnp.Mixture(process=bnp.Dirichlet(mass=mass), z=1, kernel=kernel)
    posterior = short_fit([-1.0, 1.0], None, model, draws=5000, resolution=0)
    law = stats.beta(mass / 2 + 1, mass / 2 + 1)
    squares = (posterior.cdf(0).draws - 0.5).ravel() ** 2
    assert abs(squares.mean() - law.var()) < 3.9 * stats.sem(squares) < 0.1 * law.var()


def estimate_of(draws, level, simultaneous):
    """From draws of shape (point, draw)."""
    points, n_draws = np.arange(len(draws)), draws.shape[1]
    curves = Curves(lambda _, some: draws[None, some].copy(), 1, n_draws, [0], points)
    return Estimate(curves, level, simultaneous)


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_a_simultaneous_band_holds_fresh_curves_at_its_level(level):
    kept, fresh = np.random.default_rng(0).normal(size=(2, 50, 8000)).cumsum(axis=1)

    def coverage(band):
        return ((fresh >= band.lower.T) & (fresh <= band.upper.T)).all(axis=0).mean()

    error = np.sqrt(2 * level * (1 - level) / 8000)  # of the band, and of the count
    assert abs(coverage(estimate_of(kept, level, True)) - level) < 3.9 * error
    assert coverage(estimate_of(kept, level, False)) < level - 0.1


def test_a_point_where_all_draws_agree_does_not_widen_a_simultaneous_band():
    draws = np.random.default_rng(0).normal(size=(5, 1000))
    with_ties = estimate_of(np.vstack([draws, np.zeros(1000)]), 0.9, True)
    assert_array_equal(with_ties.upper[:, :5], estimate_of(draws, 0.9, True).upper)


@pytest.mark.parametrize(("level", "shown"), [(0.95, "95%"), (0.975, "97.5%"), (0.999, "99.9%")])
def test_a_number_shows_its_level_in_full(level, shown):
    assert f"({shown} interval" in repr(Estimate.of_number(np.arange(9.0)[None], level))


def test_a_number_shows_enough_digits_to_tell_its_ends_apart():
    number = Estimate.of_number(1e6 + np.linspace(0, 1, 101)[None], 0.5)
    assert repr(number) == "1000000.5 (50% interval 1000000.25 to 1000000.75)"
