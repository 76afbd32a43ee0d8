"""What may be given as rows of several measurements, and what is refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from tests.multivariate.fits import (
    CLUSTERS,
    FRAME,
    GROUPS,
    NAMES,
    Y,
    assert_same_draws,
    assert_same_partition,
    blobs,
    each_kernel,
    fit,
)

FRAMES = {"pandas": FRAME, "polars": pl.DataFrame(Y, schema=NAMES)}


@pytest.mark.parametrize("y", [*FRAMES.values(), Y.tolist(), np.asfortranarray(Y)], ids=type)
def test_every_table_gives_the_same_draws(y):
    assert_same_draws(fit(y, GROUPS), fit(Y, GROUPS))


@pytest.mark.parametrize("library", FRAMES)
def test_columns_of_new_rows_are_matched_by_name(library):
    posterior, reordered = fit(FRAMES[library], GROUPS), FRAMES[library][NAMES[::-1]]
    assert posterior.columns == NAMES
    expected = posterior.log_predictive(Y, GROUPS)
    assert_array_equal(posterior.log_predictive(reordered, GROUPS), expected)
    assert_array_equal(posterior.log_predictive(FRAME.assign(note="text"), GROUPS), expected)
    assert_array_equal(posterior.density(reordered).mean, posterior.density(Y).mean)
    assert_same_draws(posterior.marginal("weight"), posterior.marginal(1), x=[0.0, 12.0])
    with pytest.raises(ValueError, match="no column 'age'"):
        posterior.predict(FRAMES[library][NAMES[:2]], GROUPS)


def test_one_row_of_a_frame_is_matched_by_name():
    posterior, row = fit(FRAME), FRAME.iloc[0]
    assert_array_equal(posterior.density(row[::-1]).mean, posterior.density(Y[0]).mean)
    assert_array_equal(posterior.density(pd.Series(Y[0])).mean, posterior.density(Y[0]).mean)


@each_kernel
@pytest.mark.parametrize("step", [0, 0.5], ids=["exact", "rounded"])
def test_units_and_offsets_do_not_matter(step, kernel):
    y = np.round(Y / step) * step if step else Y
    units, offsets = np.array([1e-60, 2.54, 1e40]), np.array([1e-57, -1000, 0])
    plain, scaled = fit(y, GROUPS, kernel), fit(y * units + offsets, GROUPS, kernel)
    assert_array_equal(scaled.draws["n_clusters"], plain.draws["n_clusters"])
    assert_allclose((scaled.draws["mean"] - offsets) / units, plain.draws["mean"], atol=1e-5)
    squares = np.outer(units, units) if "df" in plain.draws else units**2
    assert_allclose(scaled.draws["scale"] / squares, plain.draws["scale"], atol=1e-5)
    log_volume = np.log(units).sum()
    assert_allclose(scaled.loo().pointwise + log_volume, plain.loo().pointwise, atol=1e-5)
    assert_allclose(
        scaled.density(y * units + offsets).mean * units.prod(), plain.density(y).mean, rtol=1e-5
    )


@pytest.mark.parametrize(("row", "unit"), [(0, 1e-9), (1, 1e9), (2, 1e-9)])
def test_a_column_that_seldom_varies_still_has_units(row, unit):
    """The pilot holds a third of these rows, so it misses the odd one in most cases."""
    y = blobs(17_000, 2)[0] * [1, 0]
    y[row, 1] = 1
    plain, scaled = (fit(y * [1, u], chains=1, warmup=1, draws=4) for u in (1, unit))
    assert_allclose(scaled.draws["mean"] / [1, unit], plain.draws["mean"], rtol=1e-5)


@each_kernel
def test_results_follow_the_order_of_the_rows(kernel):
    y = Y.copy()
    y[17] += [4, -4, 4]
    posterior = fit(y, GROUPS, kernel, warmup=200, draws=100)
    others = np.arange(len(y)) != 17
    assert_same_partition(posterior.partition().labels[others], CLUSTERS[others])
    assert_array_equal(posterior.predict(Y, GROUPS)[others], posterior.partition().labels[others])
    together = posterior.coclustering(others) > 0.5
    assert_array_equal(together, CLUSTERS[others, None] == CLUSTERS[others])
    assert posterior.loo().pointwise.argmin() == posterior.waic().pointwise.argmin() == 17
    one_by_one = [posterior.log_predictive(y[i], GROUPS[i])[0] for i in range(8)]
    assert_allclose(posterior.log_predictive(y[:8], GROUPS[:8]), one_by_one)


def test_counts_are_repeated_rows():
    counts = np.arange(len(Y)) % 3
    counted = fit(Y, GROUPS, counts=counts, resolution=0.1)
    repeated = fit(Y.repeat(counts, axis=0), GROUPS.repeat(counts), resolution=0.1)
    assert_same_draws(counted, repeated)
    assert counted.loo().elpd == pytest.approx(repeated.loo().elpd)
    assert_array_equal(np.isnan(counted.loo().pointwise), counts == 0)
    assert_array_equal(counted.partition().labels < 0, counts == 0)


def spoilt(value):
    return FRAME.assign(weight=FRAME["weight"].mask(FRAME.index == 7, value))


@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        (FRAME.assign(weight=3.0), ValueError, "column 'weight' of y has one value"),
        (FRAME.assign(age=Y[:, 0] - 2 * Y[:, 1]), ValueError, "column 'age' .* combination"),
        (Y[:, [0, 1, 0]].astype(np.float32), ValueError, "column 2 .* combination"),
        (FRAME.assign(weight="heavy"), TypeError, r"y\['weight'\]\[0\] is 'heavy'"),
        (pl.DataFrame({"a": [1, 2], "b": ["x", "y"]}), TypeError, r"y\['b'\]\[0\] is 'x'"),
        (pl.DataFrame({"a": [1, 2], "b": [1, None]}), ValueError, r"y\[1, 'b'\] is NaN"),
        (spoilt(np.nan), ValueError, r"y\[7, 'weight'\] is NaN"),
        (spoilt(np.inf), ValueError, r"y\[7, 'weight'\] is inf"),
        (spoilt(1e9), ValueError, r"y\[7, 'weight'\] .* million spreads"),
        (spoilt(1e300), ValueError, r"y\[7, 'weight'\] .* too far"),
        (spoilt(1e200)[2:10], ValueError, r"y\[5, 'weight'\] is 1e\+200; that is too far"),
        (FRAME * [1, 1e200, 1], ValueError, "column 'weight'.* rescale"),
        (FRAME[["age", "age"]], ValueError, "two columns named 'age'"),
        (Y[:0], ValueError, "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_column_is_named(y, error, message):
    with pytest.raises(error, match=message):
        fit(y)


@pytest.mark.parametrize(
    ("kernel", "d", "message"),
    [
        (None, 51, "is 50; .*DiagonalGaussian"),
        (bnp.DiagonalGaussian(), 1001, "limit is 1,000"),
    ],
)
def test_too_many_columns_are_refused_unread(kernel, d, message):
    with pytest.raises(ValueError, match=message):
        fit(np.broadcast_to(np.nan, (10**7, d)), kernel=kernel)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"df": 2}, "df is 2; with 3 columns"),
        ({"df": 1e7}, "df is .* at most"),
        ({"mean": [0, 0]}, "mean has 2 entries"),
        ({"kappa": -1}, "kappa is -1"),
        ({"scale": np.eye(2)}, r"scale has shape \(2, 2\)"),
        ({"scale": np.ones((3, 3))}, "positive definite"),
        ({"scale": np.tri(3)}, "symmetric"),
        ({"scale": 1e40}, "out of all proportion"),
    ],
)
def test_bad_priors(parameters, message):
    with pytest.raises(ValueError, match=message):
        fit(kernel=bnp.MultivariateGaussian(**parameters))


@pytest.mark.parametrize(
    ("resolution", "error", "message"),
    [
        ([0, 0], ValueError, "resolution has 2 entries"),
        ([0, -1, 0], ValueError, "column 'weight': resolution is -1"),
        (dict.fromkeys(NAMES, 0), TypeError, "resolution is a mapping"),
    ],
)
def test_bad_resolutions(resolution, error, message):
    with pytest.raises(error, match=message):
        fit(FRAME, resolution=resolution)


def test_bad_questions():
    posterior = fit(FRAME)
    with pytest.raises(ValueError, match="give 3 columns"):
        posterior.density(Y[:, :2])
    with pytest.raises(ValueError, match="column is 'size'"):
        posterior.marginal("size")
    with pytest.raises(ValueError, match=r"marginal\(column\).cdf"):
        posterior.cdf([0.0])
