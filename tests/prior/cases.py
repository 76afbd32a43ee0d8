"""Processes in the oracle's notation, and the oracle's answers for them."""

import numpy as np
from scipy import stats

from tests.exactness.cases import EXTREMES, LEARNT, ONE_OF_EACH
from tests.exactness.chains import as_prior, build_process
from tests.exactness.partition_prior import Model, list_partitions, partition_prior

FIXED = [case | {"z": 0.4} for case in ONE_OF_EACH]
ALL = [*FIXED, *(case | {"z": 0.7} for case in EXTREMES), *LEARNT]


def process_and_z(case):
    parameters = {name: value for name, value in case.items() if name != "z"}
    return build_process(**parameters), as_prior("z", case["z"])


def enumerated(case, sizes):
    """Every partition, and its probability."""
    groups = tuple(np.repeat(np.arange(len(sizes)), sizes).tolist())
    return list_partitions(len(groups)), partition_prior(Model(**case), groups)[0]


def first_mates(labels):
    return (labels[:, :, None] == labels[:, None, :]).argmax(axis=2)


def p_value(drawn, first_sizes, partitions, chances):
    """Pearson's test over every partition, with the rare ones in one cell."""
    labels = np.array([np.append(one.labels, one.later_labels) for one in drawn])
    groups, draws, n_later = np.arange(len(first_sizes)), len(drawn), drawn[0].later_labels.shape[1]
    groups = np.append(groups.repeat(first_sizes.astype(int)), groups.repeat(n_later))
    labels = labels[:, groups.argsort(kind="stable")]
    seen = (first_mates(labels)[:, None] == first_mates(partitions)).all(axis=2).sum(axis=0)
    order = chances.argsort()
    n_rare = max(
        np.sum(chances * draws < 10), np.searchsorted(chances[order].cumsum(), 10 / draws) + 1
    )
    cells = np.maximum(np.arange(len(order)) - n_rare + 1, 0)
    expected = np.bincount(cells, chances[order]) * draws / chances.sum()
    return stats.chisquare(np.bincount(cells, seen[order]), expected).pvalue
