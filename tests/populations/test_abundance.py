"""Log ratios from given counts, against Student's t and against fixed truths."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ttest_rel

from bnpfast.mixture.populations.abundance import log_ratios


def intervals(first, second, paired, n_draws=40_000):
    sides = (np.repeat(np.array(rows, float)[..., None], n_draws, -1) for rows in (first, second))
    return np.quantile(log_ratios(*sides, paired), [0.025, 0.975], axis=-1)


def test_paired_intervals_are_those_of_the_t_test():
    first, second = np.random.default_rng(0).uniform(1e5, 1e6, (2, 6, 3))
    logs = (np.log(rows / rows.sum(axis=1, keepdims=True)) for rows in (first, second))
    assert_allclose(
        intervals(first, second, True), ttest_rel(*logs).confidence_interval(), atol=0.03
    )


@pytest.mark.parametrize("paired", [False, True])
def test_a_population_that_is_absent_from_unequal_samples_shows_no_change(paired):
    lower, upper = intervals([[1000, 0]] * 6, [[3000, 0]] * 6, paired)[:, 1]
    assert lower < 0 < upper


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("rows", [5, 500])
def test_intervals_cover_when_a_population_doubles(rows, paired):
    """Each of 2,000 populations is a replicate. If 95% cover, 93% is four standard errors off."""
    rng = np.random.default_rng(rows)
    means = rows * np.exp(rng.normal(scale=0.3, size=(2, 6, 2000))) * [[[2]], [[1]]]
    counts = np.concatenate([rng.poisson(means), np.full((2, 6, 1), 1e12)], axis=-1)
    lower, upper = intervals(*counts, paired, n_draws=400)[:, :-1]
    assert 0.93 < np.mean((lower < np.log(2)) & (np.log(2) < upper)) < 0.99
