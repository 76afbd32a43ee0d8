"""Threads, files, resuming and export."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from tests.multivariate.fits import (
    FRAME,
    GROUPS,
    NAMES,
    Y,
    assert_same_draws,
    blobs,
    each_kernel,
    fit,
)

PARTLY_ROUNDED = FRAME.round({"weight": 0})


@each_kernel
def test_a_blocked_chain_depends_on_neither_threads_nor_pauses(kernel):
    y, groups, _ = blobs(21_000)
    options = {"chains": 1, "warmup": 2, "draws": 8}
    whole = fit(y, groups, kernel, threads=1, **options)
    assert_same_draws(fit(y, groups, kernel, threads=3, **options), whole)
    half = fit(y, groups, kernel, threads=2, **options | {"draws": 4})
    assert_same_draws(half.resume(4, threads=1), whole)


@each_kernel
@pytest.mark.parametrize("y", [FRAME, PARTLY_ROUNDED], ids=["exact", "rounded"])
def test_a_saved_fit_is_the_same_and_resumes_draw_for_draw(y, kernel, tmp_path):
    posterior, longer = fit(y, GROUPS, kernel), fit(y, GROUPS, kernel, draws=30)
    posterior.save(tmp_path / "fit.npz")
    for copy in (bnp.load(tmp_path / "fit.npz"), pickle.loads(pickle.dumps(posterior))):
        assert (copy.columns, copy.model) == (NAMES, posterior.model)
        assert_same_draws(copy, posterior)
        assert_array_equal(copy.loo().pointwise, posterior.loo().pointwise)
        assert_same_draws(copy.resume(10), longer)


@each_kernel
def test_a_fit_saved_without_data_keeps_its_curves(kernel, tmp_path):
    posterior = fit(FRAME, GROUPS, kernel)
    posterior.save(tmp_path / "fit.npz", data=False)
    copy = bnp.load(tmp_path / "fit.npz")
    assert_allclose(copy.density(Y).draws, posterior.density(Y).draws, rtol=1e-8, atol=1e-100)
    assert_allclose(copy.draws["mean"], posterior.draws["mean"])
    assert_allclose(*(p.marginal("age").cdf([0, 12]).mean for p in (copy, posterior)))
    with pytest.raises(ValueError, match="data"):
        copy.loo()


@pytest.mark.parametrize(
    "kernel",
    [
        bnp.MultivariateGaussian(mean=[0, bnp.Normal(mean=1, sd=2), 3], df=5, scale=np.eye(3) + 1),
        bnp.DiagonalGaussian(shape=np.array([1, 2, 3]), scale=bnp.Gamma(shape=2, rate=1)),
    ],
    ids=["full", "diagonal"],
)
def test_priors_and_marginals_are_saved(kernel, tmp_path):
    posterior = fit(FRAME, kernel=kernel)
    posterior.marginal("age").save(tmp_path / "age.npz")
    copy = bnp.load(tmp_path / "age.npz")
    assert copy.model.kernel == kernel
    assert_same_draws(copy, posterior.marginal("age"), x=[0.0, 12.0])


@each_kernel
def test_arviz_gets_the_names_of_the_columns(kernel):
    pytest.importorskip("arviz")
    posterior = fit(FRAME, GROUPS, kernel)
    exported = posterior.to_arviz().posterior
    assert list(exported["column"].values) == NAMES
    assert_array_equal(exported["mean"].sel(column="age"), posterior.draws["mean"][..., 2])
    assert_array_equal(exported["scale"], posterior.draws["scale"])
