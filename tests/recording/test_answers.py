"""Every answer is about the same recorded value. No test's false-alarm rate is above 1e-4."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import trapezoid

import bnpfast as bnp
from bnpfast.mixture.curves.moments import limits
from tests.unit.fits import short_fit

pytestmark = pytest.mark.usefixtures("spread")

RNG = np.random.default_rng(1)
GROUPS = np.arange(200) % 2
NORMAL, IS_KEPT = RNG.normal(GROUPS / 2), RNG.random(200) > 0.3
DISCRETE = {
    "counts": RNG.negative_binomial(2, 0.3 + 0.2 * GROUPS),
    "scores": (6 + 5 * NORMAL).round().clip(0, 12),
    "rounded": 100 + 2.5 * (2 * NORMAL).round(),
}
WITH_MASSES = {
    "zeros": (np.exp(NORMAL / 2) * IS_KEPT, [0]),
    "cut off": (NORMAL.clip(-0.5, 1).round(2), [-0.5, 1]),
    "inside": (NORMAL * IS_KEPT, [0]),
}


def fit(y):
    return short_fit(y, GROUPS, warmup=200, draws=50)


@pytest.fixture(params=DISCRETE)
def discrete(request, spread):
    """The posterior, all values that matter, and their probabilities by draw and group."""
    y = DISCRETE[request.param]
    posterior = fit(y).as_recorded()
    x = y.min() + np.diff(np.unique(y)).min() * np.arange(-150, 151)
    return posterior, x, posterior.probability(x).draws


def test_probabilities_add_up_to_the_cdf_and_give_the_quantiles(discrete):
    posterior, x, masses = discrete
    cdf = posterior.cdf(x).draws
    assert_allclose(masses.cumsum(axis=-1) + cdf[..., :1], cdf + masses[..., :1], atol=1e-12)
    assert_array_equal(posterior.cdf(x + 0.4).draws, cdf)
    assert_array_equal(posterior.probability(x + 0.4).draws, 0)
    assert_allclose(posterior.density(x).draws * (x[1] - x[0]), masses, atol=1e-300)
    for p in (0.1, 0.5, 0.9):
        assert_allclose(posterior.quantile(p).draws[..., 0], x[(cdf >= p).argmax(axis=-1)])


def test_scores_are_log_probabilities(discrete):
    posterior, x, masses = discrete
    assert_allclose(np.exp(posterior.log_predictive(x, 1)), masses.mean((0, 1))[1], atol=1e-9)
    between = posterior.log_predictive(bnp.Interval([x[151]], [x[153]]), 1)
    assert_allclose(np.exp(between), masses.mean((0, 1))[1, 151:154].sum())
    y = posterior._problem.data.rows.columns.lower
    fitted = posterior.log_predictive(y, GROUPS)
    assert_allclose(posterior.waic().elpd + posterior.waic().p, fitted.sum())
    assert -0.1 < (posterior.loo().pointwise - fitted).mean() < 0


def test_samples_have_those_probabilities(discrete):
    posterior, x, masses = discrete
    values = posterior.sample(100_000, 1, rng=0)
    assert_allclose(values / (x[1] - x[0]) % 1, 0)
    shares = [np.mean(values == it) for it in x[145:175]]
    assert_allclose(shares, masses.mean((0, 1))[1, 145:175], atol=0.008)


def test_moments_and_comparisons_are_sums_over_the_values(discrete):
    posterior, x, _ = discrete
    below = posterior.cdf(x[:-1]).draws
    masses = np.diff(below, prepend=0, append=1)
    ends = posterior._problem.scaling.record(limits(posterior._problem, posterior._run.records, 0))
    mean = masses[:, :, 0] @ x.clip(*ends)
    assert_allclose(posterior.mean().draws[..., 0], mean, atol=1e-3)
    variance = masses[:, :, 0] @ x.clip(*ends) ** 2 - mean**2
    assert_allclose(posterior.sd().draws[..., 0], variance**0.5, rtol=2e-3)
    (a, b), comparison = np.moveaxis(masses, 2, 0), posterior.compare(0, 1)
    greater = (a * (b.cumsum(axis=-1) - b / 2)).sum(axis=-1)
    assert_allclose(comparison.probability_greater.draws, greater, atol=1e-4)
    assert_allclose(comparison.distance.draws, np.abs(a - b).sum(axis=-1) / 2, atol=2e-3)


@pytest.fixture(scope="module", params=WITH_MASSES)
def mixed(request):
    y, points = WITH_MASSES[request.param]
    return fit(y), y, np.array(points, float)


def test_masses_are_the_jumps_and_the_density_has_the_rest(mixed):
    posterior, y, points = mixed
    masses = posterior.probability(points).mean
    assert_allclose(masses, posterior.cdf(points).mean - posterior.cdf(points - 1e-12).mean)
    assert_allclose(masses.mean(axis=0), (y == points[:, None]).mean(axis=1), atol=0.04)
    assert_allclose(np.exp(posterior.log_predictive(points, 0)), masses[0])
    x = np.linspace(-12, 12, 24_001)
    assert_allclose(trapezoid(posterior.density(x).mean, x) + masses.sum(axis=1), 1, atol=3e-3)


def test_samples_quantiles_and_means_hold_the_masses(mixed):
    posterior, _, points = mixed
    values, masses = posterior.sample(100_000, 0, rng=0), posterior.probability(points).mean[0]
    assert_allclose((values == points[:, None]).mean(axis=1), masses, atol=0.008)
    within = posterior.cdf(points).mean[0] - masses / 2
    assert_array_equal(posterior.quantile(within).median[0], points)
    ends = posterior._problem.scaling.record(limits(posterior._problem, posterior._run.records, 0))
    assert posterior.mean().mean[0] == pytest.approx(values.clip(*ends).mean(), abs=0.012)


def test_a_mass_is_one_value_in_a_comparison(mixed):
    posterior, _, _ = mixed
    tail = np.geomspace(8, 1e12, 1000)
    x = np.union1d(np.linspace(-8, 8, 3201).round(3), [*(mixed[2] - 1e-9), *tail, *-tail])
    a, b = np.moveaxis(np.diff(posterior.cdf(x).draws, prepend=0, append=1), 2, 0)
    comparison = posterior.compare(0, 1)
    greater = (a * (b.cumsum(axis=-1) - b / 2)).sum(axis=-1)
    assert_allclose(comparison.probability_greater.draws, greater, atol=1e-3)
    assert_allclose(comparison.distance.draws, np.abs(a - b).sum(axis=-1) / 2, atol=5e-3)


@pytest.mark.parametrize("data", [True, False])
def test_a_saved_fit_keeps_its_masses(mixed, data, tmp_path):
    posterior, _, points = mixed
    posterior.save(tmp_path / "fit.npz", data=data)
    loaded = bnp.load(tmp_path / "fit.npz")
    assert_allclose(loaded.probability(points).mean, posterior.probability(points).mean)
    assert_allclose(loaded.quantile(0.7).mean, posterior.quantile(0.7).mean)


def test_exact_values_have_no_probabilities():
    with pytest.raises(ValueError, match="not all rounded to one even grid"):
        short_fit().probability(3)


def test_bands_take_in_every_shape_that_censoring_hides():
    y = bnp.Interval(
        np.where(NORMAL < 0, -np.inf, NORMAL.clip(max=1)),
        np.where(NORMAL > 1, np.inf, NORMAL.clip(0)),
    )
    posterior = fit(y)
    first, last = y.upper.min(), y.lower.max()
    quantiles, cdf = posterior.quantile([0.1, 0.6, 0.99]), posterior.cdf([-3, first, last, 3])
    assert_array_equal(quantiles.lower[:, [0, 2]], [[-np.inf, last]] * 2)
    assert_array_equal(quantiles.upper[:, [0, 2]], [[first, np.inf]] * 2)
    assert first < quantiles.lower[1, 1] < quantiles.upper[1, 1] < last
    assert_allclose(cdf.lower[:, [0, 3]], cdf.lower[:, [2]] * [0, 1])
    assert_allclose(cdf.upper[:, [0, 3]], np.column_stack([cdf.upper[:, 1], [1, 1]]))
    assert posterior.compare(0, 1).quantile(0.1, simultaneous=True).upper == np.inf


def test_a_censored_row_among_seen_values_hides_nothing():
    posterior = short_fit(bnp.Interval([-np.inf, 0, *NORMAL], [0, np.inf, *NORMAL]))
    tails = posterior.quantile([0.001, 0.999])
    assert np.isfinite([tails.lower, tails.upper]).all()


def test_a_new_value_on_a_bound_is_too_near_it_to_tell():
    y = np.exp(NORMAL)
    posterior, reach = fit(y), y.min() / 2
    interval = posterior.log_predictive(bnp.Interval([0], [reach]), 0)
    assert np.isfinite(interval)
    assert_allclose(posterior.log_predictive(0, 0), interval - np.log(reach))
