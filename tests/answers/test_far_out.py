"""Far from the rows a few tiny atoms decide a curve, so each point draws as many as it needs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_array_less
from scipy import stats

import bnpfast as bnp
from bnpfast.mixture.curves import draws
from tests.unit.fits import short_fit, two_groups

X = np.linspace(-30, 30, 601)
PROCESSES = [bnp.Dirichlet(mass=2), bnp.Stable(sigma=0.3), bnp.Stable(sigma=0.7)]
MODELS = {repr(process): bnp.Mixture(process=process, z=0.5) for process in PROCESSES}
MODELS["hierarchy"] = bnp.Mixture(sharing=bnp.Hierarchical())


@pytest.fixture(scope="module", params=MODELS)
def posterior(request):
    return short_fit(*two_groups(8), MODELS[request.param], draws=50)


def at_ratio(ratio, curve, x):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(draws, "ATOM_RATIO", ratio)
        return curve(x).draws


@pytest.mark.parametrize("z", [0, 1])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_far_tail_has_its_beta_law(z, side):
    """Atoms this narrow are points. The false-alarm rate is 4e-4 over the four cases."""
    kernel = bnp.Gaussian(mean=0, kappa=1e-8, shape=10, scale=1e-7)
    model = bnp.Mixture(process=bnp.Dirichlet(mass=2), z=z, kernel=kernel)
    posterior = short_fit([-0.5, 0.5], None, model, draws=2000, thin=3, resolution=0)
    x, law = side * stats.t(20).isf(0.05), stats.beta(2 * 0.05, 2 * 0.95 + 2)

    def p_value(below):
        tail = np.ravel(below if side < 0 else 1 - below)
        cuts = law.ppf([0.1, 0.2, 0.4, 0.6, 0.8])
        counts = np.bincount(cuts.searchsorted(tail), minlength=6)
        return stats.chisquare(counts, len(tail) * np.array([1, 1, 2, 2, 2, 2]) / 10).pvalue

    assert p_value(posterior.cdf(x).draws) > 1e-4
    assert p_value(at_ratio(0, posterior.cdf, x)) < 1e-100


def test_a_far_density_has_the_law_of_independent_stick_breaking():
    """The one row lies so far to the other side that only unoccupied atoms count."""
    kernel = bnp.Gaussian(mean=0, kappa=0.05, shape=20, scale=1)
    model = bnp.Mixture(process=bnp.Dirichlet(mass=2), z=1, kernel=kernel)
    posterior = short_fit([-3.0], None, model, draws=2000, thin=3, resolution=0)
    rng, shape = np.random.default_rng(0), (4000, 300)
    fractions = rng.beta(1, 2, shape)
    weights = fractions * np.cumprod(1 - fractions, axis=1) / (1 - fractions)
    sds = rng.gamma(20, 1, shape) ** -0.5
    terms = weights * stats.norm.pdf(2, rng.normal(0, sds / np.sqrt(0.05)), sds)
    exact = rng.beta(2, 1, shape[0]) * terms.sum(axis=1)
    assert stats.ks_2samp(posterior.density(2).draws.ravel(), exact).pvalue > 1e-4
    assert stats.ks_2samp(at_ratio(0, posterior.density, 2).ravel(), exact).pvalue < 1e-20


@pytest.mark.parametrize("concentration", [2, 1000])
def test_a_far_tail_under_the_hierarchy_has_its_beta_of_a_beta_law(concentration):
    """Each row has a table of its own. Values past the reach of floats count as ties."""
    kernel = bnp.Gaussian(mean=0, kappa=1e-8, shape=10, scale=1e-7)
    sharing = bnp.Hierarchical(concentration=concentration, shift=0, stretch=0, drift=0)
    model = bnp.Mixture(process=bnp.Dirichlet(mass=2), sharing=sharing, kernel=kernel)
    posterior = short_fit([-0.5, 0.5], [0, 1], model, draws=2000, thin=3, resolution=0)
    rng, x = np.random.default_rng(0), stats.t(20).ppf(0.1)
    top = rng.beta(2 * 0.1, 2 * 0.9 + 2, 40_000)
    exact = rng.beta(concentration * top + 1e-300, concentration * (1 - top) + 1)

    def p_value(below):
        return stats.ks_2samp(below[..., 0, 0].ravel().clip(1e-250), exact.clip(1e-250)).pvalue

    assert p_value(posterior.cdf(x).draws) > 1e-4
    assert p_value(at_ratio(0, posterior.cdf, x)) < 1e-20


def test_what_stays_spread_adds_at_most_a_tenth(posterior):
    assert (posterior.density(X).draws <= 1.1001 * at_ratio(1e300, posterior.density, X)).all()
    found, broken = posterior.cdf(X).draws, at_ratio(1e300, posterior.cdf, X)
    assert_array_less(found, 1.1001 * broken + 1e-14)
    assert_array_less(1 - found, 1.1001 * (1 - broken) + 1e-14)


@pytest.mark.parametrize("curve", ["density", "cdf"])
def test_the_mean_is_kept(curve):
    """The false-alarm rate is about 1e-4 at each point. A small sample has a large remainder."""
    kernel = bnp.Gaussian(mean=0, kappa=0.3, shape=3, scale=1)
    model = bnp.Mixture(process=bnp.Stable(sigma=0.5), z=0.5, kernel=kernel)
    ask, x = getattr(short_fit([0.0, 1.0], [0, 1], model, draws=10_000), curve), [-3, -1, 3]
    changes = (ask(x).draws - at_ratio(0, ask, x)).reshape(-1, 6)
    assert (changes != 0).mean() > 0.3
    assert_array_less(np.abs(changes.mean(axis=0)), 3.9 * stats.sem(changes))


def test_a_value_does_not_depend_on_the_other_points_or_groups(posterior):
    for curve in (posterior.density, posterior.cdf):
        assert_array_equal(curve(X[::-7]).draws, curve(X).draws[..., ::-7])
    both = posterior.density(X).draws
    assert_array_equal(posterior.compare("b", "a").density(X).draws, both[:, :, 1] - both[:, :, 0])


def test_every_draw_of_the_cdf_increases(posterior):
    assert np.diff(posterior.cdf(np.linspace(-30, 30, 4001)).draws).min() > -1e-15


def test_groups_break_a_shared_measure_alike():
    both = short_fit(*two_groups(8), bnp.Mixture(z=0)).density(X).draws
    assert_allclose(both[:, :, 0], both[:, :, 1], rtol=1e-12)


def test_a_draw_integrates_to_about_one():
    """Points that take different atoms make it inexact."""
    x = np.sinh(np.linspace(-7, 7, 4001))
    posterior = short_fit(*two_groups(40), warmup=100, draws=200)
    areas = np.sum(posterior.density((x[1:] + x[:-1]) / 2).draws * np.diff(x), axis=-1)
    assert np.quantile(np.abs(areas - 1), 0.95) < 0.005


def test_a_band_in_several_columns_falls_lower():
    y = np.random.default_rng(0).normal(size=(30, 2))
    posterior, x = (
        short_fit(y, None, bnp.Mixture(process=PROCESSES[0]), draws=200),
        [[0, 0], [9, 9]],
    )
    found, before = posterior.density(x).draws, at_ratio(0, posterior.density, x)
    assert_allclose(found[..., 0], before[..., 0], rtol=0.1)
    assert np.quantile(found[..., 1], 0.025) < 1e-3 * np.quantile(before[..., 1], 0.025)
