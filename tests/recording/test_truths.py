"""Default fits of values as they really come, against fixed truths."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bnpfast as bnp
from tests.shared_files import read_data
from tests.unit.fits import short_fit


def without_luck(law, n):
    return law.ppf((np.arange(n) + 0.5) / n)


def fit(y, groups=None, **model):
    return short_fit(y, groups, bnp.Mixture(**model), warmup=500, draws=400, thin=3)


@pytest.mark.parametrize("law", [stats.lognorm(1), stats.expon()], ids=["lognormal", "exponential"])
def test_a_low_quantile_is_positive_and_covered(law):
    """At a coverage of 93%, fewer than 30 of 40 has a chance of 1e-4."""
    samples = (law.rvs(300, random_state=seed) for seed in range(40))
    found = [short_fit(y, warmup=200, draws=200).quantile(0.01) for y in samples]
    assert all(it.lower > 0 for it in found)
    assert sum(it.lower < law.ppf(0.01) < it.upper for it in found) >= 30


@pytest.mark.parametrize("support", [None, "positive"])
def test_zeros_are_a_mass(support):
    y = np.append(np.zeros(120), without_luck(stats.lognorm(1), 180))
    assert_allclose(fit(y, support=support).cdf([-1e-9, 0, 1]).mean, [[0, 0.4, 0.7]], atol=0.015)


def test_small_groups_borrow_their_masses():
    rng, groups = np.random.default_rng(0), np.arange(240) % 30
    y = rng.lognormal(size=240) * (rng.random(240) > 0.4)
    errors = fit(y, groups).probability(0).mean[:, 0] - 0.4, np.bincount(groups, y == 0) / 8 - 0.4
    assert np.square(errors[0]).mean() < np.square(errors[1]).mean() / 3


@pytest.mark.parametrize("mass", [0, 0.5], ids=["at the end", "inside"])
def test_a_group_without_a_mass_gets_little(mass):
    y = without_luck(stats.lognorm(1), 150)
    posterior = fit([*y, *1.001 * y[::2], *[mass] * 75], np.arange(300) // 150)
    assert_allclose(posterior.probability(mass).mean[:, 0], [0, 0.5], atol=0.03)


def test_a_mass_inside_does_not_hide_differences_of_level():
    levels, y = np.linspace(-1, 1, 6), without_luck(stats.norm, 42)
    posterior = fit(np.ravel([[*y + level, *[0] * 18] for level in levels]), np.arange(360) // 60)
    means = posterior.mean()
    assert ((means.lower < 0.7 * levels) & (0.7 * levels < means.upper)).all()
    assert posterior.new_group().probability(0).mean == pytest.approx(0.3, abs=0.05)


def test_the_tails_of_large_counts_are_covered():
    """At a coverage of 93%, fewer than 65 of 80 has a chance of 3e-4."""
    law, model = stats.expon(scale=2000), bnp.Mixture(support="counts")
    samples = (law.rvs(200, random_state=seed).round() for seed in range(80))
    found = [short_fit(y, None, model, warmup=200, draws=200).quantile(0.99) for y in samples]
    assert sum(it.lower < law.ppf(0.99) < it.upper for it in found) >= 65


def test_scores_stop_at_their_limit():
    posterior = fit(without_luck(stats.norm(35, 25), 300).round().clip(0, 60))
    expected = [stats.norm.cdf(0.5, 35, 25), stats.norm.sf(59.5, 35, 25), 0]
    assert_allclose(posterior.probability([0, 60, 61]).mean[0], expected, atol=0.012)
    assert posterior.sample(10_000, rng=0).max() == 60


@pytest.mark.parametrize("law", [stats.poisson(0.3), stats.binom(6, 0.7)], ids=["rare", "regular"])
def test_counts_have_their_probabilities(law):
    posterior, x = fit(without_luck(law, 300), support="counts"), np.arange(-1, 8)
    assert_allclose(posterior.probability(x).mean[0], law.pmf(x), atol=0.025)
    assert_allclose([posterior.mean().mean, posterior.sd().mean], [[law.mean()], [law.std()]], 0.05)
    assert set(posterior.sample(1000, rng=0)) <= set(range(100))


def test_samples_of_skewed_values_have_a_sensible_mean():
    """These are like the totals of seizures in a trial: a zero, a mean of 33 and a long tail."""
    y = np.append(without_luck(stats.lognorm(1, scale=18), 57).round(), [0, 302])
    assert fit(y, support="positive").sample(50_000, rng=0).mean() == pytest.approx(y.mean(), 0.3)


def test_a_median_below_the_detection_limit_is_not_located():
    rows = read_data("tce")
    y = bnp.Interval(rows["TCEConc"].mask(rows["TCECen"], -np.inf), rows["TCEConc"])
    posterior = fit(y, rows["Density"])
    median, medium = posterior.quantile(0.5), posterior.groups.index("Medium")
    assert (median.lower[medium], median.upper[medium]) == (0, 1)
    assert "below 1, so the data cannot locate\n  the quantiles below" in str(posterior.summary())
    axes = posterior.plot()
    assert axes[0].get_xscale() == "log"
    assert axes[0].get_xlim()[0] < 1 < rows["TCEConc"].max() < axes[0].get_xlim()[1]
    (figure := axes[0].figure).draw_without_rendering()
    assert figure.legends[0].get_window_extent().width < figure.bbox.width


ROWS = np.random.default_rng(0).normal(size=(200, 3))


@pytest.mark.parametrize(
    "rows", [np.random.default_rng(1).integers(200, size=200), np.arange(500) % 100]
)
def test_resampled_rows_are_one_population(rows):
    assert fit(ROWS[rows]).partition().n_clusters == 1


@pytest.mark.parametrize("spoilt", ["float32", "a triple tie"])
def test_ties_do_not_blur_narrow_clusters(spoilt):
    y = 0.01 * ROWS[:, :2] + np.repeat([0, 9999], 100)[:, None]
    y[: 3 * (spoilt != "float32"), 0] = y[0, 0]
    clusters = fit(y.astype(np.float32 if spoilt == "float32" else float)).partition().clusters
    assert_allclose(clusters.spread, 0.01, rtol=0.2)


@pytest.mark.parametrize("law", [stats.norm(50, 20), stats.norm(100, 40)], ids=["dense", "sparse"])
def test_a_peak_among_rounded_values_has_its_share(law):
    y = np.append(without_luck(law, 480).round(-1), without_luck(stats.norm(33, 0.3), 20))
    posterior = fit(y)
    peak = np.diff(posterior.cdf([32, 34]).mean) - 0.96 * np.diff(law.cdf([32, 34]))
    assert peak == pytest.approx(0.04, abs=0.01)
    assert "far outside" not in str(posterior.summary())


def test_counts_are_drawn_as_bars_with_an_interval_each():
    y = without_luck(stats.poisson(2), 200)
    posterior = short_fit(y)
    (ax,) = posterior.plot()
    (heights, edges, _), (x, mean) = ax.patches[0].get_data(), ax.lines[0].get_data()
    assert_allclose(edges, np.arange(len(edges)) - 0.5)
    assert_allclose(heights, np.bincount(y.astype(int), minlength=len(heights)) / 200)
    assert_allclose(mean, posterior.probability(x).mean[0])


def test_areas_on_a_logarithmic_axis_are_probabilities():
    (ax,) = fit(without_luck(stats.lognorm(2), 200)).plot()
    (heights, edges, _), (x, mean) = ax.patches[0].get_data(), ax.lines[0].get_data()
    assert heights @ np.diff(np.log10(edges)) == pytest.approx(1)
    assert_allclose(mean, stats.norm.pdf(np.log10(x), scale=2 / np.log(10)), atol=0.04)
