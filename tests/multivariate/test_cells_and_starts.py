"""Answers about rounded rows, and chains that must not lose themselves among lone rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bnpfast as bnp
from bnpfast.multivariate.kernels import atom_covariances


@pytest.mark.parametrize(
    ("kernel", "step", "tolerance"),
    [
        (bnp.DiagonalGaussian(), 2.0, 1e-3),
        (bnp.MultivariateGaussian(), 0.5, 0.01),
        (bnp.MultivariateGaussian(), 2.0, 0.6),
    ],
)
def test_the_mean_density_over_a_cell(kernel, step, tolerance):
    """Against SciPy, with correlations of 0.7 and a mass so small that no atom is born.

    The last case pins the error that the manual states for cells two standard deviations wide.
    """
    rng = np.random.default_rng(0)
    y = rng.multivariate_normal(np.zeros(3), 0.7 + 0.3 * np.eye(3), 300)
    model = bnp.Mixture(process=bnp.Dirichlet(mass=1e-12), kernel=kernel)
    post = model.fit(step * np.rint(y / step), resolution=step, chains=1, draws=1, rng=0)
    problem, records = post._problem, post._run.records
    cells = problem.data.entries()[:12]
    means, _ = problem.measures(records).moments()
    covariances = atom_covariances(problem.family, records.atoms[:, 5:], 3)
    weights = records.atoms[:, 4] / records.atoms[:, 4].sum()
    masses = sum(
        weight
        * stats.multivariate_normal(mean, cov, seed=0).cdf(cells.upper.T, lower_limit=cells.lower.T)
        for weight, mean, cov in zip(weights, means, covariances, strict=True)
    )
    expected = np.log(masses / (cells.upper - cells.lower).prod(axis=0))
    found = problem.measures(records).log_likelihood(*cells.query)[0]
    assert_allclose(found, expected, atol=tolerance)


def test_binary_columns_score_as_the_coins_that_they_are():
    y = np.random.default_rng(0).integers(2, size=(200, 4))
    post = bnp.Mixture().fit(y, draws=300, rng=0)
    assert -4 * np.log(2) - 0.15 < post.loo().elpd / 200 < -4 * np.log(2) + 0.05


@pytest.mark.parametrize(("n", "d"), [(60, 10), (1000, 10), (600, 30)])
def test_one_normal_population_is_one_cluster_in_every_chain(n, d):
    y = np.random.default_rng(1).normal(size=(n, d))
    post = bnp.Mixture().fit(y, np.arange(n) % 2, warmup=100, draws=100, rng=0)
    assert (np.median(post.draws["n_clusters_total"], axis=1) <= 3).all()
