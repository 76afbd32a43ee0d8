"""Forest plots and CDF plots draw the numbers that they stand for."""

from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from tests.unit.fits import short_fit, two_groups

Y, GROUPS = two_groups(20)


def many_groups(count):
    labels = pd.Series(np.repeat([f"$^{i}_$" for i in range(count)], 2), name="$site^$")
    y = pd.Series(np.random.default_rng(0).normal(size=2 * count), name="$y^$")
    return short_fit(y, labels, warmup=5, draws=5)


def row_labels(ax):
    ax.figure.canvas.draw()  # which fails if a label is read as mathematics
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert all(upper.y0 >= lower.y1 - 1 for upper, lower in pairwise(boxes))
    return [label.get_text().replace(r"\$", "$") for label in ax.get_yticklabels()]


def test_each_of_160_groups_has_its_label_and_interval():
    means = many_groups(160).mean()
    (ax,), order = means.plot_forest(), np.argsort(-means.median, kind="stable")
    assert row_labels(ax) == [means.groups[group] for group in order]
    assert_array_equal(ax.lines[0].get_xdata(), means.median[order])
    ends = np.array(ax.collections[0].get_segments())[..., 0]
    assert_array_equal(ends.T, [means.lower[order], means.upper[order]])
    assert 10 < len(row_labels(means.plot_forest(ax=plt.subplots()[1])[0])) < 160


def test_a_forest_has_a_panel_for_each_point():
    quantiles = short_fit(Y, GROUPS).quantile([0.1, 0.9])
    axes = quantiles.plot_forest(groups=["a", "b"], sort=False)
    assert row_labels(axes[0]) == ["a", "b"]
    assert [ax.get_title("left") for ax in axes] == ["p = 0.1", "p = 0.9"]
    assert_array_equal([ax.lines[0].get_xdata() for ax in axes], quantiles.median.T)


def test_a_median_that_is_not_reached_has_an_arrow():
    time, event = np.tile(np.arange(1.0, 41), 2), np.arange(80) < 41
    posterior = bnp.HazardMixture().fit(time, event, np.repeat(["a", "b"], 40), draws=100, rng=0)
    (ax,) = posterior.median().plot_forest()
    assert row_labels(ax) == ["b", "a"]
    assert_array_equal(ax.lines[1].get_xydata(), [[ax.get_xlim()[1], 0]])
    assert ax.get_xlabel() == "median survival time"


def test_what_a_forest_refuses():
    posterior = short_fit(Y, GROUPS)
    with pytest.raises(ValueError, match="no groups"):
        posterior.compare("a", "b").mean_difference.plot_forest()
    with pytest.raises(ValueError, match="1 to 6"):
        posterior.cdf(range(7)).plot_forest()
    with pytest.raises(ValueError, match="choose some"):
        posterior.mean().plot_forest(groups=[])
    assert plt.get_fignums() == []


def test_a_cdf_plot_has_the_empirical_steps_and_the_posterior_mean():
    counts, x = 1 + np.arange(40) % 3, np.linspace(-12, 12, 50)
    posterior = short_fit(Y, GROUPS, counts=counts, resolution=0)
    (ax,) = posterior.plot_cdf(x)
    for group, (steps, mean) in enumerate(np.reshape(ax.lines, (2, 2))):
        rows = np.repeat(Y, counts * (posterior.groups[group] == GROUPS))
        assert_allclose(steps.get_ydata(), (rows <= steps.get_xdata()[:, None]).mean(axis=1))
        assert np.isin(rows, steps.get_xdata()).all()
        assert_array_equal(mean.get_ydata(), posterior.cdf(x).mean[group])


def test_intervals_bound_the_empirical_cdf():
    y = bnp.Interval([-np.inf, 0, 1, 2], [0, 2, 1, np.inf])
    lowest, highest, _ = short_fit(y).plot_cdf([-1, 3])[0].lines
    assert lowest.get_xydata().tolist() == [[-1, 0], [0, 0.25], [1, 0.5], [2, 0.75], [3, 0.75]]
    assert highest.get_xydata().tolist() == [[-1, 0.25], [0, 0.5], [1, 0.75], [2, 1], [3, 1]]


@pytest.mark.parametrize(("count", "n_panels"), [(1, 1), (3, 1), (5, 5)])
def test_a_cdf_plot_keeps_labels_as_text_and_needs_no_data(count, n_panels, tmp_path):
    many_groups(count).save(tmp_path / "fit.npz", data=False)
    axes = bnp.load(tmp_path / "fit.npz").plot_cdf(simultaneous=True)
    axes[0].figure.canvas.draw()
    assert (len(axes), sum(len(ax.lines) for ax in axes)) == (n_panels, count)
