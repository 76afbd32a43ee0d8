"""Answers in a notebook, in pandas and in ArviZ, whatever the labels."""

import datetime
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.unit.fits import short_fit, two_groups

Y, GROUPS = two_groups()
MARKUP = "<script>alert(1)</script>&"
LABELS = {
    "text": ["a", "b"],
    "booleans": [False, True],
    "tuples": [("a", 1), ("b", 2)],
    "dates": [datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)],
    "alike as text": [1, "1"],
    "huge": [2**70, 2**71],
}


def fit_with(labels, name=None):
    return short_fit(Y, pd.Series([labels[group == "b"] for group in GROUPS.tolist()], name=name))


def test_notebook_tables_escape_labels():
    posterior = fit_with([MARKUP, "two\nlines"], name="<img src=x>")
    answers = [
        posterior.summary(),
        posterior.n_clusters(),
        posterior.partition(),
        posterior.partition().clusters,
        posterior.compare(*posterior.groups),
        posterior.borrowing(draws=20, warmup=20, rng=0),
    ]
    for answer in answers:
        page = answer._repr_html_()
        assert "&lt;script&gt;alert(1)&lt;/script&gt;&amp;" in page
        assert "<script" not in page
        assert "<img" not in page
        assert MARKUP in repr(answer)
        assert "two\nlines" not in repr(answer)


@pytest.mark.parametrize("kind", LABELS)
def test_frames_keep_every_group(kind):
    posterior = fit_with(LABELS[kind])
    band = posterior.density([0, 1, 2])
    assert band.to_pandas()["group"].tolist() == [g for g in posterior.groups for _ in range(3)]
    assert_array_equal(
        band.to_pandas()[["mean", "upper"]].T, [band.mean.ravel(), band.upper.ravel()]
    )
    counts, clusters = posterior.n_clusters(), posterior.partition().clusters
    assert_array_equal(counts.to_pandas().filter(like="group[").T, counts.by_group)
    assert_array_equal(clusters.to_pandas().filter(like="weight["), clusters.weights)
    draws = posterior.to_pandas()
    assert_array_equal(draws.filter(like="n_clusters[").loc[1], posterior.draws["n_clusters"][1])
    assert_allclose(posterior.summary().to_pandas()["mean"], draws.mean())


def test_frames_of_rows():
    posterior = fit_with(LABELS["text"])
    assert_array_equal(posterior.partition().to_pandas()["cluster"], posterior.partition().labels)
    assert_allclose(posterior.loo().to_pandas()["elpd"].sum(), posterior.loo().elpd)
    assert_allclose(posterior.waic().to_pandas()["p"].sum(), posterior.waic().p)


def test_a_comparison_shows_enough_digits_to_tell_the_ends_apart():
    y = np.random.default_rng(0).normal(np.repeat([1e4, 0], 60))
    line = repr(short_fit(y, GROUPS, warmup=200).compare("a", "b")).splitlines()[1]
    low, _, high = line.split()[-3:]
    assert float(low) < float(high)


@pytest.mark.parametrize("kind", LABELS)
def test_arviz_holds_the_draws_and_writes_them(kind, tmp_path):
    with warnings.catch_warnings(action="ignore"):  # ArviZ 0.23 announces its successor
        pytest.importorskip("arviz")
    posterior = fit_with(LABELS[kind])
    posterior.to_arviz().to_netcdf(tmp_path / "draws.nc")
    read = pytest.importorskip("xarray").load_dataset(tmp_path / "draws.nc", group="posterior")
    assert read["n_clusters"].dims == ("chain", "draw", "group")
    assert len(set(read["group"].to_numpy().tolist())) == 2
    for name, values in posterior.draws.items():
        assert_array_equal(read[name], values)
