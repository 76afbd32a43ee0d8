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


@each_loss
def test_the_local_search_matches_enumeration_just_past_the_exhaustive_size(loss):
    rng = np.random.default_rng(4)
    for seed in range(20):
        labels = noisy_draws(rng.integers(3, size=9), 6, rng.uniform(0.2, 0.6), rng, alone=0.2)
        weights = rng.uniform(0.2, 5, 9) if seed % 2 else None
        estimate = search(labels, weights, loss=LOSSES[loss], seed=seed)
        least = losses(all_partitions(9), labels, weights, loss).mean(axis=1).min()
        assert mean_loss(labels, weights, estimate, loss) <= least + 1e-13


def overlapping_draws(n, n_draws, rng):
    """Rows on a line that choose among four drifting centres."""
    x = rng.uniform(0, 8, n)
    centres = rng.normal([1, 3, 5, 7], 0.3, (n_draws, 1, 4))
    scores = rng.gumbel(size=(n_draws, n, 4)) - (x[:, None] - centres) ** 2
    return scores.argmax(axis=2).astype(np.int32)


@each_loss
def test_no_draw_single_move_or_merge_beats_the_estimate(loss):
    rng = np.random.default_rng(5)
    labels, weights = overlapping_draws(80, 300, rng), rng.uniform(1, 9, 80)
    estimate = search(labels, weights, loss=LOSSES[loss], seed=0)
    clusters = range(estimate.max() + 2)
    moves = [np.where(np.arange(80) == i, k, estimate) for i in range(80) for k in clusters]
    merges = [np.where(estimate == j, k, estimate) for k in clusters for j in range(k)]
    least = min(mean_loss(labels, weights, rival, loss) for rival in [*moves, *merges, *labels])
    assert mean_loss(labels, weights, estimate, loss) <= least + 1e-13


@each_loss
def test_a_weight_stands_for_repeated_rows(loss):
    rng = np.random.default_rng(6)
    labels, counts = overlapping_draws(40, 200, rng), rng.integers(1, 6, 40)
    rows = np.ascontiguousarray(labels.repeat(counts, axis=1))
    estimate = search(labels, counts.astype(float), loss=LOSSES[loss], seed=0)
    assert_array_equal(search(rows, None, loss=LOSSES[loss], seed=0), estimate.repeat(counts))
    assert_allclose(
        distances(rows, None, estimate.repeat(counts), loss=LOSSES[loss]),
        distances(labels, counts.astype(float), estimate, loss=LOSSES[loss]),
    )


@each_loss
@pytest.mark.parametrize("n", [8, 90])
def test_single_rows_find_their_place_among_a_trillion(loss, n):
    truth = np.arange(n) % 3
    labels = noisy_draws(truth, 200, 0.05, np.random.default_rng(7))
    weights = np.r_[6e11, 3e11, 1e11, np.ones(n - 3)]
    assert_array_equal(search(labels, weights, loss=LOSSES[loss], seed=0), truth)


@each_loss
def test_a_seed_fixes_the_result_and_labels_go_by_weight(loss):
    rng = np.random.default_rng(8)
    labels, weights = overlapping_draws(300, 40, rng), rng.integers(1, 99, 300).astype(float)
    estimate = search(labels, weights, loss=LOSSES[loss], seed=2**64 - 1)
    assert_array_equal(search(labels, weights, loss=LOSSES[loss], seed=2**64 - 1), estimate)
    totals = np.bincount(estimate, weights)
    assert len(totals) > 2
    assert totals[-1] > 0
    assert (np.diff(totals) <= 0).all()


@each_loss
@pytest.mark.parametrize("by_number", [False, True])
def test_the_number_of_clusters_has_no_cap(loss, by_number):
    n = 20_000
    labels = np.tile(
        np.arange(n, dtype=np.int32) if by_number else np.full(n, -1, np.int32), (3, 1)
    )
    labels[:, :2] = 0
    estimate = search(labels, None, loss=LOSSES[loss], seed=0)
    assert_array_equal(estimate, np.r_[0, np.arange(n - 1)])


@pytest.mark.parametrize(
    ("labels", "weights", "loss"),
    [
        ([[0, -2]], None, 0),
        ([[]], None, 0),
        ([[0, 1]], None, 2),
        *(([[0, 1]], [1e308, bad], 0) for bad in (0, -1, np.nan, np.inf, 1e308)),
        ([[0, 1]], [1.0], 0),
    ],
)
def test_bad_arguments_are_refused(labels, weights, loss):
    labels, weights = np.array(labels, np.int32), weights and np.array(weights)
    with pytest.raises(ValueError, match=r"out of range|empty|length"):
        search(labels, weights, loss=loss, seed=0)
    with pytest.raises(ValueError, match=r"out of range|empty|length"):
        distances(labels, weights, np.zeros(2, np.int32), loss=loss)
