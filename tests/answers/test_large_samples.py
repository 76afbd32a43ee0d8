"""The short cuts that large samples take, against the long way round."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from bnpfast.mixture import row_functions
from bnpfast.mixture.prediction import likelihood
from tests.unit.fits import PAPER, short_fit

N_ROWS = 3000
_RNG = np.random.default_rng(0)
_BULK = _RNG.normal(size=N_ROWS)
_SPIKED = np.where(np.arange(N_ROWS) % 5, _BULK, 0.5 + 2e-4 * _BULK)
SAMPLES = {
    "skewed": _RNG.gamma(2, size=N_ROWS),
    "heavy tails": _RNG.standard_cauchy(N_ROWS),
    "narrow peak": _SPIKED,
    "finely rounded": bnp.Interval(_BULK - 5e-4, _BULK + 5e-4),
    "unequal widths": bnp.Interval(_SPIKED, _SPIKED + 1e-3 * (_RNG.random(N_ROWS) < 0.1)),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_splines_match_direct_evaluation(name, monkeypatch):
    y = SAMPLES[name]
    posterior = short_fit(y, warmup=100, resolution=0)

    def answers():
        return posterior.log_predictive(y), posterior.waic().pointwise, posterior.membership(y)

    interpolated = answers()
    monkeypatch.setattr(row_functions, "_MOST_DIRECT_ROWS", N_ROWS)
    for found, direct, error in zip(interpolated, answers(), [1e-4, 1e-4, 3e-3], strict=True):
        assert_allclose(found, direct, atol=error, rtol=0)
    assert (interpolated[0] != posterior.log_predictive(y)).any()


@pytest.mark.parametrize(
    ("name", "loss"), [("skewed", "binder"), ("heavy tails", "vi"), ("narrow peak", "vi")]
)
def test_the_likeliest_cluster_is_found_among_a_few_rivals(name, loss, monkeypatch):
    y = SAMPLES[name]
    partition = short_fit(y, warmup=100, resolution=0).partition(loss)
    monkeypatch.setattr(row_functions, "_LEAST_SPLINE_WIDTH", 10_000)  # for many short blocks
    found = partition.predict(y)
    monkeypatch.setattr(row_functions, "_MOST_DIRECT_ROWS", N_ROWS)
    chances = partition.membership(y)
    chances = np.column_stack([chances, 1 - chances.sum(axis=1)])
    assert_allclose(chances[np.arange(N_ROWS), found], chances.max(axis=1), atol=3e-3, rtol=0)


@pytest.mark.parametrize("n_rows", [3000, 7500], ids=["all rows", "subsampled"])
def test_short_lists_of_clusters_lose_less_than_the_tolerance(n_rows):
    """Each of 150 groups has a cluster of its own, besides one that all have."""
    rng, groups = np.random.default_rng(0), np.arange(n_rows) % 150
    y = rng.normal(np.where(rng.random(n_rows) < 0.4, 3 + groups / 10, 0), 0.5)
    partition = short_fit(y, groups, PAPER, warmup=60).partition("binder", merge_stacks=False)
    assert partition._best_chances._n_places < 0.75 * partition.n_clusters
    assert (partition._anchors.weights is None) == (n_rows == 3000)
    chances, rows = partition.membership(y, groups), np.arange(n_rows)
    is_lone = np.bincount(partition.labels)[partition.labels] == 1  # and so adds a new one's chance
    own = chances[rows, partition.labels]
    assert_allclose(partition.certainty[~is_lone], own[~is_lone], atol=1e-3, rtol=0)
    chances = np.column_stack([chances, 1 - chances.sum(axis=1)])
    found = chances[rows, partition.predict(y, groups)]
    assert_allclose(found, chances.max(axis=1), atol=1e-3, rtol=0)


@pytest.mark.parametrize("model", [bnp.Mixture(), PAPER], ids=["hierarchy", "urns"])
def test_each_group_has_knots_at_its_own_peaks(model):
    """Few of the new rows are at a peak, so knots by rank or by value would miss it."""
    y, groups = np.append(_SPIKED + 0.37, _SPIKED), np.repeat([0, 1], N_ROWS)
    posterior, peaks = short_fit(y, groups, model, warmup=100, resolution=0), [0.87, 0.5]
    new = np.append(peaks, np.tile(np.linspace(-3, 3, N_ROWS), 2))
    found = posterior.log_predictive(new, np.append([0, 1], groups))[:2]
    assert_allclose(found, posterior.log_predictive(peaks, [0, 1]), atol=1e-4, rtol=0)


def test_scores_do_not_depend_on_how_many_draws_are_taken_at_once(monkeypatch):
    posterior = short_fit(_BULK[:50], np.arange(50) % 2)
    whole = posterior.waic().to_pandas()
    monkeypatch.setattr(likelihood, "_DRAWS_AT_ONCE", 7)
    assert_allclose(posterior.waic().to_pandas(), whole, atol=1e-12)


def test_many_equal_new_rows():
    posterior = short_fit()
    assert_allclose(posterior.log_predictive(np.full(N_ROWS, 5.0)), posterior.log_predictive(5)[0])


@pytest.fixture(scope="module")
def with_a_rare_cluster():
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.repeat([0, 1, 2], [60_000, 39_950, 50]))
    y, groups = rng.normal(np.array([0, 14, 30])[truth]), rng.integers(2, size=len(truth))
    return short_fit(y, groups, warmup=200, draws=100), y, groups, truth


@pytest.mark.parametrize("loss", ["vi", "binder"])
def test_a_subsampled_partition_finds_a_cluster_of_one_row_in_2000(with_a_rare_cluster, loss):
    posterior, _, _, truth = with_a_rare_cluster
    found = posterior.partition(loss)
    assert_array_equal(found.labels == 2, truth == 2)
    assert (found.labels == truth).mean() > 0.999
    assert_allclose(found.clusters.location[:3], [0, 14, 30], atol=0.5)
    assert_allclose(found.clusters.spread[:2], 1, atol=0.02)
    assert len(found.credible_ball().rows) < len(truth) / 10


def test_fitted_rows_are_predicted_as_they_were_labelled(with_a_rare_cluster):
    posterior, y, groups, _ = with_a_rare_cluster
    found, rows = posterior.partition(), slice(None, None, 100)
    assert_array_equal(posterior.predict(y[rows], groups[rows]), found.labels[rows])
    chances = posterior.membership(y[rows], groups[rows])
    assert_allclose(chances.max(axis=1), found.certainty[rows], atol=3e-3)


def test_scores_by_cells_are_those_of_the_rows(with_a_rare_cluster):
    """With so many rows, leaving one out costs what WAIC's penalty says."""
    posterior, y, groups, truth = with_a_rare_cluster
    loo, waic = posterior.loo(), posterior.waic()
    common = (truth < 2) & (np.abs(y - 14 * truth) < 3)
    assert_allclose(loo.pointwise[common], posterior.log_predictive(y, groups)[common], atol=0.01)
    assert abs(loo.elpd - waic.elpd) < waic.p / 2


def test_a_matrix_of_all_rows_is_refused_before_any_work(with_a_rare_cluster, monkeypatch):
    posterior = with_a_rare_cluster[0]
    monkeypatch.setattr(type(posterior._problem), "measures", None)
    with pytest.raises(ValueError, match=r"100,000 rows, .*; choose some with rows="):
        posterior.coclustering()
    with pytest.raises(ValueError, match="ask for fewer points"):
        _ = posterior.density(np.zeros(3_000_000)).draws
