"""Small data and short fits that the tests of the public calls share."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import bnpfast as bnp
from tests.unit.fits import short_fit

NAMES = ["height", "weight", "age"]
each_kernel = pytest.mark.parametrize(
    "kernel", [bnp.MultivariateGaussian(), bnp.DiagonalGaussian()], ids=["full", "diagonal"]
)


def blobs(n=80, d=3):
    """Rows, their groups and their two distant clusters, in no order."""
    rng = np.random.default_rng(0)
    clusters = rng.integers(2, size=n)
    return rng.normal(12 * clusters[:, None], size=(n, d)), rng.choice(["a", "b"], n), clusters


Y, GROUPS, CLUSTERS = blobs()
FRAME = pd.DataFrame(Y, columns=NAMES)


def fit(y=Y, groups=None, kernel=None, **options):
    return short_fit(y, groups, kernel and bnp.Mixture(kernel=kernel), **options)


def assert_same_draws(first, second, x=Y[:2]):
    assert first.draws.keys() == second.draws.keys()
    for name, values in first.draws.items():
        assert_array_equal(values, second.draws[name], err_msg=name)
    assert_array_equal(first.density(x).draws, second.density(x).draws)


def assert_same_partition(labels, expected):
    assert_array_equal(labels[:, None] == labels, expected[:, None] == expected)
