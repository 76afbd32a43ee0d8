"""Objects are immutable, print well and pickle, and importing them is cheap."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import bnpfast
from bnpfast import NormalInverseGamma, SampleSummary, average_models, predictive_check
from tests.normal.references import CONJUGATE, SEMI_CONJUGATE, Y

PRINT_AS_CODE = [
    NormalInverseGamma.noninformative(),
    CONJUGATE.update([Y, 2 * Y]),
    SEMI_CONJUGATE,
    SEMI_CONJUGATE.update(Y),
    SampleSummary(n=3, mean=1, variance=2),
]
AVERAGE = average_models([CONJUGATE, SEMI_CONJUGATE], Y)
VALUES = [*PRINT_AS_CODE, AVERAGE, predictive_check(AVERAGE, Y, np.min, size=10, rng=0)]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_values_are_immutable_and_pickle(value):
    copy = pickle.loads(pickle.dumps(value))
    assert (copy, hash(copy)) == (value, hash(value))
    assert [other == value for other in VALUES].count(True) == 1
    assert not any(f.flags.writeable for f in vars(copy).values() if isinstance(f, np.ndarray))
    with pytest.raises(AttributeError, match="immutable"):
        value.mean = 0


@pytest.mark.parametrize("value", PRINT_AS_CODE, ids=lambda value: type(value).__name__)
def test_printed_values_rebuild_themselves(value):
    assert eval(repr(value), dict(vars(bnpfast))) == value


def test_an_average_prints_a_row_for_each_model():
    assert repr(AVERAGE).splitlines()[2].endswith(repr(SEMI_CONJUGATE.update(Y)))


def test_distributions_pickle():
    for distribution in (AVERAGE.predictive(), AVERAGE.marginal_precision()):
        assert pickle.loads(pickle.dumps(distribution)).interval() == distribution.interval()


def test_parameters_are_copied_from_the_caller():
    means = np.zeros(2)
    prior = NormalInverseGamma(mean=means, kappa=1, shape=1, scale=1)
    means += 1
    assert not prior.mean.any()


def test_a_seed_fixes_the_draws():
    assert np.array_equal(AVERAGE.sample_future(3, 9, rng=7), AVERAGE.sample_future(3, 9, rng=7))


def test_importing_loads_neither_scipy_nor_matplotlib():
    code = "import sys, bnpfast.normal; assert not {'scipy', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
