"""New rows on the boundary of a support, and bands from few draws."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bnpfast as bnp
from bnpfast.results.estimate import Curves, Estimate


@pytest.mark.parametrize("support", ["positive", (0, 12)])
def test_a_rounded_value_on_the_boundary_is_read_as_in_the_fit(support):
    rng = np.random.default_rng(0)
    y = np.append(rng.exponential(0.4, 100), rng.normal(10, 1.5, 100)).round().clip(0, 12)
    post = bnp.Mixture(support=support).fit(y, draws=200, rng=0)
    below_half = post.cdf([0.5]).mean[0, 0]
    assert_allclose(np.exp(post.log_predictive([0.0])), below_half, rtol=1e-6)
    assert np.isfinite(post.log_predictive(y)).all()
    assert post.log_predictive([-1.0]) == -np.inf
    assert post.predict([0.0]) == post.partition().labels[y.argmin()]


def test_a_simultaneous_band_from_few_draws_still_holds_new_curves():
    """Here the range of the draws holds 74% of them. The standard error below is about 0.005."""
    rng, n_groups, n_points, n_draws = np.random.default_rng(0), 40, 30, 200
    draws = rng.normal(size=(n_groups, n_points, n_draws))
    curves = Curves(
        lambda g, p: draws[g, p].copy(), 1, n_draws, range(n_groups), np.arange(n_points)
    )
    band = Estimate(curves, 0.95, simultaneous=True)
    fresh = rng.normal(size=(1000, n_groups, n_points))
    assert 0.93 < ((band.lower < fresh) & (fresh < band.upper)).all(axis=-1).mean() < 0.97


def test_editing_the_labels_does_not_change_the_partition():
    partition = bnp.Mixture().fit([0.1, 0.2, 9.0], draws=50, rng=0).partition()
    partition.labels[:] = 7
    assert partition.labels.max() < 3
