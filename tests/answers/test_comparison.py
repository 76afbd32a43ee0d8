"""Comparisons of groups, and what borrowing gained, against brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_array_less

import bnpfast as bnp
from tests.unit.fits import PAPER, short_fit, two_groups

Y, GROUPS = two_groups()
_NOISE = np.random.default_rng(1).normal(size=120)
SAMPLES = {
    "apart": (Y, GROUPS),
    "alike": (_NOISE, GROUPS),
    "nested": (_NOISE * np.repeat([0.05, 3], 60), GROUPS),
    "six rows": (_NOISE[57:63], GROUPS[57:63]),
}


def by_quadrature(posterior):
    """Each draw's P(a > b) and total variation, on 20,000 cells that ignore the posterior."""
    x = 0.1 * np.sinh(np.linspace(-10, 10, 20_000))
    a, b = np.moveaxis(np.diff(posterior.cdf(x).draws, prepend=0, append=1), 2, 0)
    return (a * (b.cumsum(axis=-1) - b / 2)).sum(axis=-1), np.abs(a - b).sum(axis=-1) / 2


@pytest.mark.parametrize("model", [bnp.Mixture(), PAPER], ids=["hierarchy", "urns"])
@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.usefixtures("spread")
def test_every_draw_matches_quadrature(name, model):
    posterior = short_fit(*SAMPLES[name], model, warmup=100, thin=3)
    comparison, (greater, distance) = posterior.compare("a", "b"), by_quadrature(posterior)
    assert_allclose(comparison.probability_greater.draws, greater, atol=1e-3)
    # Cells can only hide a difference, as when a rare draw has a narrow atom inside one.
    hidden = distance - comparison.distance.draws
    assert hidden.min() > -1e-5
    assert hidden.mean() < 1e-3
    if model is PAPER:  # a hierarchy's groups have their own versions of what they share
        assert_array_less(distance, 1 - comparison.shared_mass.draws + 1e-9)


@pytest.fixture(scope="module")
def posterior():
    return short_fit(Y, GROUPS, warmup=100, draws=100)


def test_the_probability_greater_matches_samples(posterior):
    """Values come from separate draws here, so the mean distribution functions are compared."""
    a, b = (posterior.sample(40_000, group, rng=seed) for seed, group in enumerate("ab"))
    assert abs((a > b).mean() - posterior.compare("a", "b").probability_greater.mean) < 0.01


@pytest.mark.parametrize("curve", ["density", "cdf", "quantile"])
def test_differences_are_taken_draw_by_draw(posterior, curve):
    draws = getattr(posterior, curve)([0.2, 0.7]).draws
    difference = getattr(posterior.compare("b", "a", level=0.8), curve)([0.2, 0.7])
    assert_allclose(difference.draws, draws[:, :, 1] - draws[:, :, 0], atol=1e-9)
    assert_allclose(difference.lower, np.quantile(difference.draws, 0.1, axis=(0, 1)))


def test_swapping_the_groups(posterior):
    one, other = posterior.compare("a", "b"), posterior.compare("b", "a")
    assert_allclose(one.probability_greater.draws + other.probability_greater.draws, 1)
    assert_allclose(one.distance.draws, other.distance.draws)
    assert_allclose(one.shared_mass.draws, other.shared_mass.draws)


def test_under_the_papers_prior_groups_share_the_mass_that_coincides():
    mass = short_fit(Y, GROUPS, PAPER, warmup=100, draws=100).compare("a", "b").shared_mass
    assert mass.lower < 0.5 < mass.upper


def test_pooled_groups_are_the_same_and_separate_ones_share_nothing():
    pooled, apart = (short_fit(Y, GROUPS, bnp.Mixture(z=z)).compare("a", "b") for z in (0, 1))
    assert_allclose(pooled.to_pandas()["upper"], [0, 0, 0.5, 0, 1], atol=1e-8)
    assert_array_equal(apart.shared_mass.draws, 0)


def test_borrowing_scores_the_fits_that_it_says():
    order = np.random.default_rng(0).permutation(len(Y))
    y, groups = Y[order], GROUPS[order]
    kernel = bnp.Gaussian(mean=0, kappa=0.02, shape=2, scale=2)
    options = {"warmup": 100, "draws": 500, "chains": 2, "rng": 0}

    def fit(rows, z):
        model = bnp.Mixture(process=bnp.Stable(sigma=0.2), z=z, kernel=kernel)
        return model.fit(y[rows], groups[rows], **options)

    found = fit(slice(None), 0.5).borrowing(**options)
    assert_allclose(found.scores["pooled"].pointwise, fit(slice(None), 0).loo().pointwise, atol=0.3)
    alone = fit(groups == "b", 1).loo().pointwise
    assert_allclose(found.scores["separate"].pointwise[groups == "b"], alone, atol=0.3)
    gains = found.scores["dependent"].pointwise - found.scores["pooled"].pointwise
    assert_allclose(found.gain["pooled"], gains.sum())
    assert_allclose(found.gain_se["pooled"], np.sqrt(len(y)) * gains.std(ddof=1))
    assert_allclose(found.to_pandas()["gain_over_pooled"], np.bincount(groups == "b", gains))
    assert found.gain["pooled"] > 5 * found.gain_se["pooled"]


def test_a_negligible_probability_prints_as_zero():
    comparison = short_fit(*SAMPLES["alike"], PAPER, warmup=100, draws=500).compare("a", "b")
    assert comparison.distance.lower < 1e-5
    assert "e-" not in repr(comparison)
