"""Leave-one-out scores against ratios of exact evidences, with a false-alarm rate of 1e-4 each."""

from functools import cache

import numpy as np
import pytest
from arviz_stats.base import array_stats
from numpy.testing import assert_allclose, assert_array_less
from scipy.special import logsumexp, stdtrit

import bnpfast as bnp
from bnpfast._core import native, summaries
from tests.answers.tiny import model_of
from tests.exactness.agreement import FALSE_ALARM_RATE, assert_agrees
from tests.exactness.cases import MIXED, ONE_OF_EACH, ROUNDED, STABLE, describe
from tests.exactness.chains import GROUPS, KERNEL, Table, Y, build_process, keep_draws, start_chain
from tests.exactness.enumeration import exact_posterior

N_FITS = 20
TIED = np.array([-1.4, -1.4, 2.0, 0.3, 0.3, 0.3])


def exact_scores(lower, upper, groups, process=STABLE, z=0.5):
    rows = list(zip(lower, upper, groups, strict=True))

    @cache
    def log_evidence(kept):
        low, high, codes = zip(*kept, strict=True)
        return exact_posterior(low, codes, upper=high, z=z, kernel=KERNEL, **process)[
            "log_evidence"
        ]

    without = [log_evidence((*rows[:i], *rows[i + 1 :])) for i in range(len(rows))]
    return log_evidence(tuple(rows)) - np.array(without)


def assert_loo_is(exact, model, y, groups, resolution=0, rows=slice(None), **options):
    options = {"resolution": resolution, "chains": 1, "draws": 2000, "warmup": 100} | options
    fits = (model.fit(y, groups, rng=seed, **options) for seed in range(N_FITS))
    found = np.array([fit.loo().pointwise[rows] for fit in fits])
    errors = found.std(axis=0, ddof=1) / np.sqrt(N_FITS)
    limit = -stdtrit(N_FITS - 1, FALSE_ALARM_RATE / (2 * len(exact)))
    assert_array_less(np.abs(found.mean(axis=0) - exact), limit * errors)
    assert errors.max() < 0.02


@pytest.mark.parametrize("process", ONE_OF_EACH, ids=describe)
def test_each_process(process):
    exact = exact_scores(Y, Y, GROUPS[2], process)
    assert_loo_is(exact, model_of(process), Y, GROUPS[2], draws=8000)


@pytest.mark.parametrize("z", [0, 1, (2, 1)])
def test_pooled_separate_and_learnt_dependence(z):
    assert_loo_is(exact_scores(Y, Y, GROUPS[3], z=z), model_of(STABLE, z), Y, GROUPS[3])


def test_an_outlier():
    y = np.append(40, Y[1:])
    assert_loo_is(exact_scores(y, y, GROUPS[2]), model_of(STABLE), y, GROUPS[2])


def test_ties_and_counts():
    exact, model = exact_scores(TIED, TIED, GROUPS[2]), model_of(STABLE)
    assert_loo_is(exact, model, TIED, GROUPS[2])
    assert_loo_is(exact[[3, 0, 2]], model, TIED[[3, 0, 2]], [1, 0, 0], counts=[3, 2, 1])


def test_rounded_values_get_the_mean_density_of_their_cell():
    y = 2 * ROUNDED.mean(axis=0)
    exact = exact_scores(y - 1, y + 1, GROUPS[2]) - np.log(2)
    assert_loo_is(exact, model_of(STABLE), y, GROUPS[2], resolution=2, draws=8000)


def test_exact_censored_and_interval_rows_together():
    exact = exact_scores(*MIXED, GROUPS[2])
    assert_loo_is(exact, model_of(STABLE), bnp.Interval(*MIXED), GROUPS[2])


def test_by_cells():
    """No sample that can be enumerated is large enough for `fit` to choose cells."""
    table = Table.of_rows(GROUPS[2], *ROUNDED)
    chain = start_chain(
        build_process(**STABLE), 0.5, KERNEL, table, edges=table.edges(), by_cells=True
    )
    chain.advance(500, np.inf, 0)
    tables = keep_draws(chain, 20_000, 2).tables
    terms = summaries.Measures(tables, native.KERNEL_FAMILIES["gaussian"], 1).leave_one_out(
        table.groups.astype(np.uintp), table.lower[None], table.upper, 0, table.counts
    )
    assert_agrees({"1/p": np.exp(-terms)}, {"1/p": np.exp(-exact_scores(*ROUNDED, GROUPS[2])[1:])})


@pytest.mark.parametrize("n_draws", [100, 101, 3600, 4000])
def test_pareto_smoothing_matches_arviz(n_draws):
    """ArviZ 0.23 rounds the tail's length up. Later ones round it down, so it must be whole."""
    arviz = pytest.importorskip("arviz")
    terms = -np.random.default_rng(0).exponential([0.01, 0.3, 0.7, 1.5], (n_draws, 4))
    if arviz.__version__.startswith("0."):
        log_weights, shapes = arviz.psislw(-terms.T, reff=1)
    elif n_draws in (100, 3600):
        log_weights, shapes = array_stats.psislw(terms.T.copy(), r_eff=1)
    else:
        pytest.skip("this ArviZ rounds down")
    expected = logsumexp(log_weights + terms.T, axis=1), shapes
    assert_allclose(summaries.pareto_harmonic_means(terms), expected, atol=1e-10)


def test_equal_weights_are_trusted_and_a_lone_spike_is_not():
    terms = np.full((400, 2), -3.0)
    terms[7, 1] = -50
    means, shapes = summaries.pareto_harmonic_means(terms)
    assert_allclose(means, np.log(400) - logsumexp(-terms, axis=0))
    assert shapes.tolist() == [0, np.inf]
