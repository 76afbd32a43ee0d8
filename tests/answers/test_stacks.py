"""Populations in unequal proportions come out whole, and distinct ones stay apart."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import bnpfast as bnp


def fit(y, groups, **model):
    y = y[:, 0] if y.shape[1] == 1 else y
    return bnp.Mixture(**{"z": bnp.Beta(1, 1)} | model).fit(
        y, groups, chains=1, warmup=300, draws=100, rng=0
    )


def unequal(d):
    """Each of three groups has most of its rows in another of three populations."""
    counts = np.array([[900, 300, 100], [100, 900, 300], [300, 100, 900]])
    groups, truth = np.divmod(np.repeat(np.arange(9), counts.ravel()), 3)
    return np.random.default_rng(d).normal(12 * truth[:, None], size=(len(truth), d)), groups, truth


@pytest.mark.parametrize(
    ("d", "kernel"),
    [(1, bnp.Gaussian()), (4, bnp.MultivariateGaussian()), (8, bnp.DiagonalGaussian())],
)
def test_populations_in_unequal_proportions_are_one_cluster_each(d, kernel):
    y, groups, truth = unequal(d)
    post = fit(y, groups, kernel=kernel)
    merged, plain = post.partition(), post.partition(merge_stacks=False)
    assert adjusted_rand_score(truth, merged.labels) > 0.995
    assert adjusted_rand_score(truth, plain.labels) < 0.95
    assert_allclose(
        np.sort(merged.clusters.weights[:3], axis=0).T, np.tile([1, 3, 9], (3, 1)) / 13, atol=0.005
    )
    assert merged.clusters.probability_shared[:3].min() > 0.9
    assert merged.certainty.mean() > 0.98
    assert merged.credible_ball(0.5).radius < 0.05  # one split population adds 0.2 bits
    for population in range(3):
        rows = np.full((3, d), 12.0 * population)
        assert len(set(post.predict(rows[:, 0] if d == 1 else rows, [0, 1, 2]))) == 1


@pytest.mark.parametrize("d", [1, 5])
def test_populations_with_a_valley_between_them_are_not_merged(d):
    truth, groups = np.repeat([0, 1, 0, 2], 900), np.repeat([0, 1], 1800)
    y = np.random.default_rng(d).normal(size=(len(truth), d))
    y[:, 0] += np.array([12, 0, 2.8])[truth]
    partition = fit(y, groups).partition()
    assert adjusted_rand_score(truth, partition.labels) > 0.99
    assert np.sort(partition.clusters.probability_shared[:3]).round().tolist() == [0, 0, 1]


def test_a_small_population_beside_a_large_one_is_not_merged():
    truth, groups = np.repeat([0, 1], [3000, 15]), np.repeat([0, 1], [1500, 1515])
    y = np.random.default_rng(0).normal(7 * truth[:, None])
    assert adjusted_rand_score(truth, fit(y, groups).partition().labels) > 0.9


def test_groups_that_are_modelled_as_independent_keep_their_own_clusters():
    y, groups, truth = unequal(1)
    assert adjusted_rand_score(3 * groups + truth, fit(y, groups, z=1).partition().labels) > 0.99


def test_tiny_fits_have_no_stacks():
    post = fit(np.array([[0.3, 1.1, 0.7, 0.2, 1.0, 0.9]]).T, list("aaabbb"))
    assert_array_equal(post.partition().labels, post.partition(merge_stacks=False).labels)
    assert post.partition().expected_loss == post.partition(merge_stacks=False).expected_loss
    with pytest.raises(TypeError, match="merge_stacks"):
        post.partition(merge_stacks="no")
