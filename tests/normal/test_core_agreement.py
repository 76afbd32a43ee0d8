"""The core's marginal likelihood of one cluster is the conjugate model's evidence."""

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast._core import native
from bnpfast.model.priors import core_parameter


@pytest.mark.parametrize("n", [1, 2, 10, 1000, 10**6])
@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (1e9, 1), (0, 1e-25), (0, 1e25)])
@pytest.mark.parametrize(("kappa", "shape"), [(1, 2), (1e-6, 0.01), (1e4, 500)])
def test_log_marginal_is_the_log_evidence(kappa, shape, origin, unit, n):
    y = origin + unit * np.random.default_rng(0).normal(0.5, 2, n)
    prior = {"mean": origin - unit, "kappa": kappa, "shape": shape, "scale": 3 * shape * unit**2}
    from_core = native.log_marginal([core_parameter(value) for value in prior.values()], y)
    expected = bnp.NormalInverseGamma(**prior).log_evidence(y)
    # A mean near the origin is itself known only to the spacing of floats there.
    assert from_core == pytest.approx(expected, rel=1e-10 + np.spacing(float(origin)) / unit)
