"""Answers about rounded rows, and chains that must not lose themselves among lone rows."""

import numpy as np
import pytest
from scipy import stats

import bnpfast as bnp
from bnpfast._core import native, summaries
from bnpfast.model.kernels import FAMILIES


def one_atom(family, covariance):
    """The measures of a draw that has nothing else."""
    factor = np.linalg.inv(np.linalg.cholesky(covariance))
    log_peak = np.log(factor.diagonal()) - np.log(2 * np.pi) / 2
    if family == "diagonal":
        base = [0, 1, 1, 1] * 3
        atom = np.column_stack([np.zeros(3), 1 / covariance.diagonal(), log_peak]).ravel()
    else:
        base = [0, 0, 0, 1, 5, 1, 0, 1, 0, 0, 1]
        atom = [0, 0, 0, *factor[np.tril_indices(3)], log_peak.sum()]
    draw = np.append(np.eye(1, len(FAMILIES[family](3).draw_columns()["draws"]) - len(base)), base)
    atoms = np.array([[9, 1, -1, 1, 0, *atom]])
    tables = draw[None], np.array([[[1.0, 1, 0]]]), atoms, np.empty((0, 0))
    return summaries.Measures(tables, native.KERNEL_FAMILIES[family], 3)


@pytest.mark.parametrize(
    ("family", "correlation", "step", "typical", "worst"),
    [
        ("diagonal", 0, 2.0, 1e-3, 1e-3),
        ("multivariate", 0, 2.0, 1e-3, 1e-3),
        ("multivariate", 0.7, 0.5, 0.01, 0.06),
        ("multivariate", 0.7, 2.0, 0.06, 0.4),
    ],
)
def test_the_mean_density_over_a_cell(family, correlation, step, typical, worst):
    """Against SciPy. With correlation it is approximate, by the errors that the manual gives."""
    covariance = correlation + (1 - correlation) * np.eye(3)
    law = stats.multivariate_normal(np.zeros(3), covariance, seed=0)
    lower = step * (np.rint(law.rvs(40) / step) - 0.5)
    expected = np.log(law.cdf(lower + step, lower_limit=lower) / step**3)
    ends = lower.T.copy(), (lower.T + step).ravel()
    errors = (
        one_atom(family, covariance).log_likelihood(np.zeros(40, np.uintp), *ends)[0] - expected
    )
    assert np.abs(errors).mean() < typical
    assert np.abs(errors).max() < worst


def test_binary_columns_score_as_the_coins_that_they_are():
    y = np.random.default_rng(0).integers(2, size=(200, 4))
    post = bnp.Mixture().fit(y, draws=300, rng=0)
    assert -4 * np.log(2) - 0.15 < post.loo().elpd / 200 < -4 * np.log(2) + 0.05


@pytest.mark.parametrize(("n", "d"), [(1000, 10), (600, 30)])
def test_one_normal_population_is_one_cluster_in_every_chain(n, d):
    y = np.random.default_rng(1).normal(size=(n, d))
    post = bnp.Mixture().fit(y, np.arange(n) % 2, warmup=100, draws=200, rng=0)
    assert (np.median(post.draws["n_clusters_total"], axis=1) <= 3).all()


def test_few_rows_of_one_population_mostly_stay_together():
    """A quarter of the posterior has most rows alone, so a few may be best left out."""
    y = np.random.default_rng(1).normal(size=(60, 10))
    post = bnp.Mixture().fit(y, np.arange(60) % 2, draws=1000, thin=6, rng=0)
    assert np.bincount(post.partition().labels).max() >= 45
