"""Each refusal names the argument and the remedy."""

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast._core import prior as core
from bnpfast.model.processes import core_process
from bnpfast.prior import calibrate, correlation, n_clusters, simulate, simulate_counts

MODEL, PROCESS, SHARING = bnp.Mixture(), bnp.Stable(sigma=0.5), bnp.Hierarchical()
REFUSALS = [
    (lambda: simulate(PROCESS, 5), TypeError, "model is Stable.*give a Mixture"),
    (lambda: simulate(MODEL, []), ValueError, "sizes is empty"),
    (lambda: simulate(MODEL, [5, 0]), ValueError, r"sizes\[1\] is 0"),
    (lambda: simulate(MODEL, 2.5), TypeError, "sizes is 2.5"),
    (lambda: simulate(MODEL, {1: 20, 2: 30}), TypeError, "sizes is {1: 20"),
    (lambda: simulate(MODEL, [10**8, 1]), ValueError, "limit is 100,000,000"),
    (lambda: simulate(MODEL, 5, like=[1, np.nan]), ValueError, r"like.*\[1\] is NaN"),
    (lambda: simulate(MODEL, 5, x=[0, np.inf]), ValueError, r"x\[1\] is inf"),
    (lambda: simulate(MODEL, 5, x=[[0.0]]), ValueError, "x has shape"),
    (lambda: simulate_counts(MODEL, 10**7), ValueError, "draws is 1000, .*; make them in several"),
    (lambda: n_clusters(MODEL, 5), TypeError, "a model's .process"),
    (lambda: n_clusters(PROCESS, 0), ValueError, "n is 0"),
    (lambda: n_clusters(PROCESS, 10**7 + 1), ValueError, "limit is 10,000,000"),
    (lambda: correlation(PROCESS, [0.5, 1.5]), ValueError, r"z\[1\] is 1.5"),
    (lambda: n_clusters(PROCESS, 10**4 + 1, sharing=SHARING), ValueError, "limit is 10,000;"),
    (lambda: n_clusters(PROCESS, 5, sharing=0.5), TypeError, "sharing is 0.5"),
    (lambda: correlation(PROCESS, [0.5], sharing=SHARING), ValueError, "not both"),
    (lambda: correlation(PROCESS, np.nan), ValueError, "z is NaN"),
    (lambda: calibrate(PROCESS, n=9, clusters=3), TypeError, "without parentheses"),
    (lambda: calibrate(bnp.Stable, n=9, clusters=3, mass=1), TypeError, "Stable has no mass"),
    (lambda: calibrate(bnp.Stable, n=9, clusters=3, sigma=0.5), ValueError, "leave out sigma"),
    (lambda: calibrate(bnp.Dirichlet, n=9, clusters=10), ValueError, "between 1 and 9;"),
    (lambda: calibrate(bnp.Dirichlet, n=9, clusters=1), ValueError, "between 1 and 9;"),
]


@pytest.mark.parametrize(("call", "error", "message"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_refusal(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_quadrature_that_does_not_settle_is_given_up():
    vague = bnp.GeneralizedGamma(
        sigma=bnp.Beta(1e-3, 1), mass=bnp.Gamma(shape=1e-3, rate=1e-3), tilt=1
    )
    with pytest.raises(ValueError, match="priors are too extreme"):
        core.tie_factor(core_process(vague, 0, 100), 0.5)
