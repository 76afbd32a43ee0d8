"""Values that are far commoner than their neighbours leave a smooth density, and still score."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bnpfast as bnp
from tests.storage.cases import reloaded
from tests.unit.fits import short_fit
from tests.unit.test_rounding import distance, quantiles, settled_fit, stacked

X = np.linspace(17, 23, 601)


def brackets(x, rng):
    """The middles of brackets that differ from year to year."""
    year = rng.integers(12, size=len(x))
    width, origin = 0.3 + 0.02 * year, 0.37 * year
    return (np.floor((x - origin) / width) + 0.5) * width + origin


def two_units(x, rng):
    return np.where(rng.random(len(x)) < 0.8, np.round(x * 15) / 15, np.round(x * 8.3) / 8.3)


def copies(x, rng):
    return np.repeat(x[: len(x) // 3], rng.integers(1, 6, len(x) // 3))


def even_numbers(x, rng):
    steps = np.where(rng.random(len(x)) < 0.5, 0.02, 0.04)
    return (np.round(x / steps) * steps).round(2)


def recorded(record, n=20_000, seed=0):
    rng = np.random.default_rng(seed)
    return record(rng.normal(20, size=n), rng)


def sample_of(y, groups=None, model=None, **options):
    return short_fit(y, groups, model, warmup=0, draws=1, chains=1, **options)._problem.sample


@pytest.fixture(scope="module")
def evens():
    return short_fit(recorded(even_numbers), np.arange(20_000) % 2, warmup=200, draws=100)


@pytest.mark.parametrize("record", [brackets, two_units, copies])
def test_the_density_is_that_of_the_values_before_they_were_recorded(record):
    posterior = settled_fit(recorded(record))
    assert "far commoner than their neighbours" in str(posterior.summary())
    assert distance(posterior, X, stats.norm.pdf(X, 20)) < 0.02


def test_a_peak_that_many_values_show_is_kept():
    rng = np.random.default_rng(0)
    y = np.where(
        rng.random(30_000) < 0.1, rng.normal(20.5, 0.03, 30_000), rng.normal(20, size=30_000)
    )
    posterior = settled_fit(copies(y, rng))
    truth = 0.9 * stats.norm.pdf(0.5) + 0.1 * stats.norm.pdf(0, 0, 0.03)
    assert posterior._problem.sample.comb is not None
    assert posterior.density([20.5]).mean == pytest.approx(truth, rel=0.15)


def test_teeth_that_differ_between_groups_leave_each_smooth():
    rng, groups = np.random.default_rng(0), np.arange(16_000) % 4
    x, steps = rng.normal(20, size=len(groups)), 0.21 + 0.02 * groups
    posterior = settled_fit(
        np.where(rng.random(len(x)) < 0.6, np.round(x / steps) * steps, x.round(2)), groups
    )
    sample = posterior._problem.sample
    fitted, own = sample.layout.table, sample.intervals.table
    assert (fitted.lower[sample.fitted_places()] <= own.lower).all()
    assert (fitted.upper[sample.fitted_places()] >= own.upper).all()
    assert max(distance(posterior, X, stats.norm.pdf(X, 20), group) for group in range(4)) < 0.03


@pytest.mark.parametrize("step", [1e-4, 0.01, 0.06])
@pytest.mark.parametrize("n", [1000, 200_000])
def test_a_smooth_density_is_no_comb_however_it_bends(n, step):
    rng = np.random.default_rng(0)
    peaks = rng.normal(rng.integers(12, size=n), 0.15)
    masses = np.where(rng.random(n) < 0.6, rng.integers(3, size=n), rng.normal(size=n))
    for y in (rng.normal(size=n), rng.exponential(size=n), peaks, masses):
        assert sample_of(np.round(y / step) * step).comb is None


def test_what_the_user_states_turns_it_off():
    y = recorded(even_numbers)
    assert sample_of(y, resolution=0.02).comb is None
    assert sample_of(np.rint(50 * y), model=bnp.Mixture(support="counts")).comb is None


def test_a_pile_and_a_towering_value_stay_point_masses():
    y = np.append(recorded(brackets).clip(19), np.full(5000, 20.123))
    posterior = short_fit(y, warmup=300, draws=100)
    assert posterior._problem.sample.comb is not None
    shares = [np.mean(y == 19), 0.2]
    assert_allclose(posterior.probability([19, 20.123]).mean[0], shares, atol=0.01)


def test_scores_are_a_density_of_recorded_values(evens):
    x = np.arange(10, 30, 0.001) + 0.0005
    assert np.exp(evens.log_predictive(x, 0)).sum() * 0.001 == pytest.approx(1, abs=1e-3)


def test_scores_know_which_values_are_commoner(evens):
    y = recorded(even_numbers, seed=1)
    ideal = stats.norm.logpdf(y, 20) + np.log(np.where(np.rint(y / 0.02) % 2, 0.5, 1.5))
    assert evens.log_predictive(y, 0).mean() == pytest.approx(ideal.mean(), abs=0.02)
    for score in (evens.loo(), evens.waic()):
        assert score.pointwise.mean() == pytest.approx(ideal.mean(), abs=0.03)


def test_a_saved_fit_scores_the_same_unless_its_rows_were_left_out(evens, tmp_path):
    assert_array_equal(reloaded(evens, tmp_path).log_predictive(X, 1), evens.log_predictive(X, 1))
    smooth = reloaded(evens, tmp_path, data=False).log_predictive(X, 1)
    assert_allclose(smooth, np.log(evens.density(X).mean[1]), atol=0.05)


def test_neither_the_order_of_rows_nor_a_second_spelling_of_a_value_matters():
    y = recorded(two_units)
    respelt = np.where(np.arange(len(y)) % 2, y, np.nextafter(y, 0))[::-1]
    assert_allclose(sample_of(respelt).comb.cells, sample_of(y).comb.cells, atol=1e-6)


@pytest.mark.parametrize("n", [150, 3000])
def test_a_group_that_is_rounded_more_coarsely_keeps_its_own_reading(n):
    y, groups = stacked(quantiles(n, 20).round(), recorded(even_numbers, 8000))
    posterior = settled_fit(y, groups)
    assert_array_equal(posterior._problem.sample.comb.groups, [False, True])
    assert distance(posterior, X, stats.norm.pdf(X, 20)) < 0.06
    assert_allclose(posterior.log_predictive([20], 0), stats.norm.logpdf(0), atol=0.15)


@pytest.mark.parametrize(("mean", "sd", "group"), [(70, 0.2, 1), (20, 0.005, 1), (35, 0.2, 0)])
def test_a_narrow_group_or_a_far_cluster_keeps_its_width(mean, sd, group):
    y, parts = stacked(recorded(brackets, 5000), quantiles(500, mean, sd))
    posterior = short_fit(y, parts * group, warmup=500, draws=100)
    below, above = posterior.cdf(mean + sd * np.array([-3.5, 3.5])).mean[group]
    assert posterior._problem.sample.comb is not None
    assert above - below == pytest.approx(np.mean(parts[parts * group == group]), rel=0.1)


@pytest.mark.parametrize("record", [brackets, copies])
def test_no_cell_reaches_past_a_censoring_limit(record):
    y = recorded(record).clip(17.995, 21.505)
    y = bnp.Interval(np.where(y == 17.995, -np.inf, y), np.where(y == 21.505, np.inf, y))
    sample = sample_of(y)
    first, *_, last = sample.scalings[0].restore(sample.comb.cells).ravel()
    assert 17.995 - 1e-9 <= first < last <= 21.505 + 1e-9


def test_no_cell_reaches_far_past_a_sharp_edge():
    rng = np.random.default_rng(0)
    assert_allclose(
        sample_of(copies(rng.uniform(5, 6, 9000), rng)).comb.ranges[[0, 1], [0, -1]],
        [5, 6],
        atol=0.003,
    )


def test_groups_too_small_to_show_a_comb_show_it_together():
    assert sample_of(recorded(brackets, 5000), np.arange(5000) % 10).comb.groups.all()
