"""Co-clustering and point partitions against enumeration, with a false-alarm rate of 1e-4 each."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_array_less
from scipy import stats

import bnpfast as bnp
from bnpfast.mixture.clusters.anchors import draw_labels
from tests.answers.tiny import allowed_error, assert_coclustering_is, long_fit, model_of
from tests.exactness.agreement import FALSE_ALARM_RATE
from tests.exactness.cases import ONE_OF_EACH, describe
from tests.exactness.chains import KERNEL
from tests.exactness.enumeration import exact_posterior

# In no order, so that every answer has to follow the input's.
Y, GROUPS = np.array([2.3, -1.6, 0.2, 1.9, -1.4, -1.2]), np.array([1, 0, 1, 0, 1, 0])
PROCESSES = [*ONE_OF_EACH, {"process": "stable", "sigma": 0.55}]


@cache
def fitted_and_exact(case):
    process = PROCESSES[case]
    exact = exact_posterior(Y, GROUPS, z=0.3, kernel=KERNEL, **process)
    return long_fit(model_of(process, z=0.3), Y, GROUPS), exact


@pytest.mark.parametrize("case", range(len(PROCESSES)), ids=map(describe, PROCESSES))
def test_coclustering_and_counts_match_enumeration(case):
    posterior, exact = fitted_and_exact(case)
    assert_coclustering_is(posterior, exact["coclustering"])
    law, found = exact["p_n_clusters_total"], np.zeros(1 + len(Y))
    found[: len(posterior.n_clusters().total)] = posterior.n_clusters().total
    assert_array_less(np.abs(found[1:] - law), allowed_error(posterior, law * (1 - law)))


def test_the_check_can_tell_one_process_from_another():
    with pytest.raises(AssertionError, match=r"Arrays are not .*ordered"):
        assert_coclustering_is(fitted_and_exact(0)[0], fitted_and_exact(3)[1]["coclustering"])


@pytest.mark.parametrize("sigma", [0.6, 0.9])
def test_redrawn_labels_have_as_many_small_clusters_as_the_chain_had(sigma):
    """Redrawing is a Gibbs step. Here most unoccupied atoms have stand-ins, which could bias it."""
    y = np.random.default_rng(0).standard_t(2, 60)
    posterior = bnp.Mixture(process=bnp.Stable(sigma=sigma)).fit(y, chains=1, draws=4000, rng=0)
    problem, records = posterior._problem, posterior._run.records
    labels = draw_labels(problem, records, problem.data.entries())
    kept = np.split(records.atom("size"), records.first_atoms[1:])
    redrawn = [np.append(np.bincount(row[row >= 0]), np.ones(np.sum(row < 0))) for row in labels]
    for size in (1, 2, 3):
        changes = [
            np.sum(a == size) - np.sum(b == size) for a, b in zip(redrawn, kept, strict=True)
        ]
        batches = np.reshape(changes, (100, -1)).mean(axis=1)
        assert stats.ttest_1samp(batches, 0).pvalue > FALSE_ALARM_RATE / 3


def together(labels):
    return labels[..., :, None] == labels[..., None, :]


def losses(partitions, loss):
    """Between each pair of partitions."""
    first, second = together(partitions)[:, None], together(partitions)[None]
    if loss == "binder":
        return (first != second).sum(axis=(2, 3)) / len(Y) ** 2
    return np.log2(first.sum(3) * second.sum(3) / (first & second).sum(3) ** 2).mean(axis=2)


@pytest.mark.parametrize("loss", ["vi", "binder"])
@pytest.mark.parametrize("case", range(len(PROCESSES)), ids=map(describe, PROCESSES))
def test_the_partition_is_the_true_minimiser(case, loss):
    posterior, exact = fitted_and_exact(case)
    partitions, chances = (
        np.array(part) for part in zip(*exact["partitions"].items(), strict=True)
    )
    table = losses(partitions, loss)
    regrets = table - table[(table @ chances).argmin()]
    means = regrets @ chances
    is_contender = means <= allowed_error(posterior, regrets**2 @ chances - means**2)
    assert is_contender.sum() <= 2  # one, unless two are within Monte Carlo error

    found = posterior.partition(loss)
    (place,) = np.flatnonzero((together(partitions) == together(found.labels)).all(axis=(1, 2)))
    assert is_contender[place]
    expected = table[place] @ chances
    allowed = allowed_error(posterior, table[place] ** 2 @ chances - expected**2)
    assert abs(found.expected_loss - expected) <= allowed

    radius, slack = found.credible_ball(0.8).radius, allowed_error(posterior, 0.16)
    assert chances[table[place] <= radius + 1e-9].sum() >= 0.8 - slack
    assert chances[table[place] < radius - 1e-9].sum() <= 0.8 + slack


def test_chosen_rows_may_repeat_and_count_from_the_end():
    posterior, exact = fitted_and_exact(0)
    rows = [5, 0, -1, 3]
    found, expected = posterior.coclustering(rows), exact["coclustering"][np.ix_(rows, rows)]
    assert_array_less(np.abs(found - expected), allowed_error(posterior, np.full((4, 4), 0.25)))
    assert_allclose(found[0, 2], 1)
    assert_array_equal(posterior.coclustering(GROUPS == 1), posterior.coclustering(slice(0, 6, 2)))
