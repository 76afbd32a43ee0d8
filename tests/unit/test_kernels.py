"""Each family's account of its atoms agrees with the core's and with textbook formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bnpfast as bnp

KERNELS = {
    "gaussian": (bnp.Gaussian(), 1),
    "multivariate": (bnp.MultivariateGaussian(), 3),
    "one correlated column": (bnp.MultivariateGaussian(), 1),
    "diagonal": (bnp.DiagonalGaussian(), 3),
}


@pytest.fixture(scope="module", params=KERNELS)
def posterior(request):
    kernel, d = KERNELS[request.param]
    y = np.random.default_rng(0).normal(size=(30, d)).cumsum(axis=1)
    return bnp.Mixture(kernel=kernel).fit(y, chains=1, warmup=10, draws=10, rng=0)


def test_means_and_covariances_are_the_cores(posterior):
    problem, records = posterior._problem, posterior._run.records
    atoms = records.parameters("atoms")
    means, variances = problem.kernel.moments(atoms)
    assert_allclose(problem.kernel.means(atoms), means)
    assert_allclose(problem.kernel.covariances(atoms).diagonal(axis1=1, axis2=2), variances)


def test_a_shift_moves_only_the_means(posterior):
    problem, records = posterior._problem, posterior._run.records
    kernel, shifts = problem.kernel, 1.0 + np.arange(problem.dimension)
    base, atoms = records.parameters("draws"), records.parameters("atoms")
    moved_base, moved_atoms = base.copy(), atoms.copy()
    kernel.base_means(moved_base)[:] += shifts
    kernel.means(moved_atoms)[:] += shifts
    assert_allclose(kernel.means(moved_atoms), kernel.means(atoms) + shifts)
    assert_allclose(kernel.covariances(moved_atoms), kernel.covariances(atoms))
    for column, shift in enumerate(shifts):
        expected = kernel.marginal_base(base, column) + np.array([shift, 0, 0, 0])
        assert_allclose(kernel.marginal_base(moved_base, column), expected)


def test_the_fitted_model_is_an_equal_mixture(posterior):
    assert posterior.model == bnp.Mixture(z=bnp.Beta(1, 1), kernel=posterior.model.kernel)
