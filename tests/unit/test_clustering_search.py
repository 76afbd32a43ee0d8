"""The core's summaries of sampled partitions, against their definitions in terms of pairs."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bnpfast._core.clustering import LOSSES, coclustering, distances, search

each_loss = pytest.mark.parametrize("loss", LOSSES)


def together(labels):
    same = labels[..., :, None] == labels[..., None, :]
    return same & (labels[..., None] >= 0) | np.eye(labels.shape[-1], dtype=bool)


def losses(estimates, labels, weights, loss):
    """Shaped (estimate, draw)."""
    share = np.ones(labels.shape[1]) if weights is None else weights
    share = share / share.sum()
    one, other = together(estimates)[:, None], together(labels)
    if loss == "binder":
        return (one != other) @ share @ share
    return np.log2((one @ share) * (other @ share) / ((one & other) @ share) ** 2) @ share


def mean_loss(labels, weights, estimate, loss):
    return distances(labels, weights, estimate.astype(np.int32), loss=LOSSES[loss]).mean()


@cache
def all_partitions(n):
    if n == 1:
        return np.zeros((1, 1), np.int32)
    rows = [[*row, k] for row in all_partitions(n - 1) for k in range(row.max() + 2)]
    return np.array(rows, np.int32)


def noisy_draws(truth, n_draws, noise, rng, alone=0.05):
    """Copies of `truth` with some items reassigned and some alone, under sparse labels."""
    shape, n_labels = (n_draws, len(truth)), truth.max() + 2
    labels = np.where(rng.random(shape) < noise, rng.integers(n_labels, size=shape), truth)
    names = np.array([rng.choice(2**31, n_labels, replace=False) for _ in range(n_draws)])
    labels = np.take_along_axis(names, labels, axis=1)
    return np.where(rng.random(shape) < alone, -1, labels).astype(np.int32)


def random_case(n, n_draws, rng):
    truth = rng.integers(rng.integers(1, 5), size=n)
    labels = noisy_draws(truth, n_draws, rng.random(), rng, alone=rng.choice([0, 0.2]))
    return labels, [None, rng.uniform(0.1, 5, n), np.rint(10 ** rng.uniform(0, 11, n))][
        rng.integers(3)
    ]


@each_loss
def test_tiny_samples_get_the_true_minimiser(loss):
    rng = np.random.default_rng(0)
    n_outside_the_draws = 0
    for seed in range(160):
        n = seed % 8 + 1
        labels, weights = random_case(n, rng.integers(1, 9), rng)
        estimate = search(labels, weights, loss=LOSSES[loss], seed=seed)
        least = losses(all_partitions(n), labels, weights, loss).mean(axis=1).min()
        assert losses(estimate[None], labels, weights, loss).mean() <= least + 1e-13
        n_outside_the_draws += losses(labels, labels, weights, loss).mean(1).min() > least + 1e-9
    assert n_outside_the_draws >= 20


@each_loss
def test_distances_match_their_definition(loss):
    rng = np.random.default_rng(1)
    for n in [1, 2, 3, 17, 60] * 6:
        labels, weights = random_case(n, 9, rng)
        found = distances(labels, weights, labels[0], loss=LOSSES[loss])
        assert_allclose(found, losses(labels[:1], labels, weights, loss)[0], atol=1e-13)
        assert found[0] == 0


@pytest.mark.parametrize(
    ("n", "n_clusters", "n_draws"), [(1, 1, 1), (7, 1, 9000), (70, 4, 33), (900, 400, 5)]
)
def test_coclustering_counts_the_draws(n, n_clusters, n_draws):
    labels = noisy_draws(np.arange(n) % n_clusters, n_draws, 0.1, np.random.default_rng(2))
    assert_array_equal(coclustering(labels), together(labels).mean(axis=0))


@each_loss
@pytest.mark.parametrize(("n", "n_clusters"), [(300, 3), (1200, 300)])
def test_a_planted_partition_is_found(loss, n, n_clusters):
    truth = np.arange(n) % n_clusters
    labels = noisy_draws(truth, 150, 0.1, np.random.default_rng(3))
    assert_array_equal(search(labels, None, loss=LOSSES[loss], seed=0), truth)
