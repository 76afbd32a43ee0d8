"""Few rows, many columns, heaps, coarse rounding and wild rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bnpfast as bnp
from tests.multivariate.fits import Y, assert_same_partition, blobs, each_kernel, fit


@each_kernel
@pytest.mark.parametrize("n", [1, 2, 5])
def test_fewer_rows_than_columns(n, kernel):
    y = blobs(n, 8)[0]
    posterior = fit(y, kernel=kernel)
    assert np.isfinite([posterior.log_predictive(y + 1), posterior.loo().pointwise]).all()
    assert posterior.partition().labels.shape == (n,)
    assert posterior.sample(3, rng=0).shape == (3, 8)


@pytest.mark.parametrize(
    ("kernel", "n", "d"), [(None, 300, 50), (bnp.DiagonalGaussian(), 60, 400)], ids=["full", "diag"]
)
def test_many_columns(kernel, n, d):
    y, _, clusters = blobs(n + 20, d)
    posterior = fit(y[:n], kernel=kernel, chains=1, warmup=200, draws=10)
    assert_same_partition(posterior.partition().labels, clusters[:n])
    assert_same_partition(posterior.predict(y[n:]), clusters[n:])
    entropy = (1 + np.log(2 * np.pi)) / 2  # of each column, given the cluster
    assert posterior.log_predictive(y[n:]).mean() / d == pytest.approx(-entropy, abs=0.15)
    assert posterior.loo().pointwise.mean() / d == pytest.approx(-entropy, abs=0.15)


@each_kernel
def test_wild_rows_leave_the_rest_alone(kernel):
    y, _, clusters = blobs(200)
    y[0], y[1, 1] = 5e5, -5e5  # the spread is about 5
    posterior = fit(y, kernel=kernel, warmup=200, draws=100)
    assert_same_partition(posterior.partition().labels, np.append([2, 3], clusters[2:]))
    tame = fit(y[2:], kernel=kernel, warmup=200, draws=100)
    assert posterior.loo().pointwise[2:].mean() == pytest.approx(
        tame.loo().pointwise.mean(), abs=0.1
    )


@each_kernel
def test_a_heap_of_zeros_is_found_and_spoils_no_other_column(kernel):
    y, _, clusters = blobs(300)
    y[:, 1] += 6
    y[::2, 1] = 0
    posterior = fit(y, kernel=kernel, warmup=300, draws=100)
    assert_same_partition(posterior.partition().labels, 2 * clusters + (y[:, 1] == 0))
    for column, x in [(0, [-1, 1, 6, 12]), (1, [-1, 1, 6, 18])]:
        observed = (y[:, column, None] < x).mean(axis=0)
        assert_allclose(posterior.marginal(column).cdf(x).mean[0], observed, atol=0.05)


@each_kernel
@pytest.mark.parametrize(
    ("y", "cuts"),
    [
        (np.round(blobs(300)[0] * [0.8, 0.7, 0.9] % 4.8 + 0.6).astype(int), [1.5, 2.5, 3.5, 4.5]),
        (np.round(blobs(300)[0] * 20).clip(0, 255).astype(np.uint8), [-3, 10.5, 120.5, 240.5, 258]),
    ],
    ids=["five-point scale", "clipped pixels"],
)
def test_coarse_columns_get_the_chances_of_their_cells(y, cuts, kernel):
    posterior = fit(y, kernel=kernel, chains=1, warmup=400, draws=100)
    summary = str(posterior.summary())
    assert "column 0 is taken as rounded" in summary
    observed = (y[:, 0, None] < cuts).mean(axis=0)
    assert_allclose(posterior.marginal(0).cdf(cuts).mean[0], observed, atol=0.06)


@each_kernel
def test_a_small_heap_in_a_large_sample_does_not_collapse_the_scale(kernel):
    y = blobs(80_000)[0]
    y[:12] = [-30, 40, 3]
    floor = 1e-6 * 0.25 * 5**2  # of the prior mean, which is a quarter of the squared spread
    scale = fit(y, kernel=kernel, chains=1, warmup=20, draws=20).draws["scale"]
    assert (np.einsum("...ii->...i", scale) if scale.ndim == 4 else scale).min() > floor


def test_a_prior_that_holds_df_at_its_least_still_runs():
    kernel = bnp.MultivariateGaussian(df=bnp.Gamma(shape=1e-3, rate=1e5))
    excess = fit(Y, kernel=kernel).draws["df"] - 2
    assert ((excess > 0) & (excess < 1e-3)).all()
