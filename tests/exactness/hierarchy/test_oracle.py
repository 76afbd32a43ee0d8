"""The oracle of hierarchical sharing, against other programs' numbers and against itself."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate

from tests.exactness import enumeration as urns
from tests.exactness.hierarchy import cases
from tests.exactness.hierarchy.enumeration import LOG2_NODES, Case, exact_posterior
from tests.shared_files import read_reference


@pytest.mark.parametrize(
    "name", ["dirichlet", "stable_three_groups", "pitman_yor_drift", "stable_shift_drift"]
)
def test_reference(name):
    given = read_reference("hierarchical")[name]
    process = {key: given[key] for key in ("process", "sigma", "mass", "strength") if key in given}
    scales = {key: given[key] for key in ("concentration", "shift", "drift")}
    y, x = np.c_[given["y"]], np.c_[given["x"]]
    found = exact_posterior(
        Case(process, given["kernel"], tuple(given["groups"]), y, y, x, **scales), 12
    )
    found["density"] = found["density"][:-1]
    for key, value in given["exact"].items():  # which are written to six decimals
        assert_allclose(
            found[key.removeprefix("mean_")], value, atol=2e-4 if given["shift"] else 2e-6
        )


def test_the_prior_of_partitions_sums_to_one():
    prior, _ = cases.LEARNT.prior((0, 0, 1, 1, 1, 2))
    assert prior.sum() == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("name", ["CENSORED", "DIAGONAL", "BOXES"])
def test_groups_that_cannot_differ_are_one_sample(name):
    case = replace(getattr(cases, name), concentration=1e7, shift=0.0, stretch=0.0, drift=0.0)
    lower, upper = case.lower.squeeze(), case.upper.squeeze()
    kernel = case.kernel | {"mean": np.full(case.dimension, case.kernel["mean"]).squeeze().tolist()}
    pooled = urns.exact_posterior(
        lower, [0] * len(lower), upper=upper, kernel=kernel, z=0.0, **case.process
    )
    found = exact_posterior(case, 13)
    for key in ("log_evidence", "coclustering"):
        assert_allclose(found[key], pooled[key], atol=3e-3)


def test_a_stretched_density_integrates_to_one():
    x = np.sinh(np.linspace(-6, 6, 61))
    case = cases.with_rows(replace(cases.FIXED, x=np.c_[x]), (0, 1), [-1.0, 2.0])
    density = exact_posterior(case, 11)["density"]
    assert_allclose(integrate.trapezoid(density * np.hypot(1, x), dx=0.2), 1, atol=1e-4)


def test_more_nodes_change_little():
    """This case has the most coordinates. A chain's averages are allowed errors of about 0.02."""
    case = cases.ROUNDED_NO_DRIFT
    usual, finer = exact_posterior(case), exact_posterior(case, LOG2_NODES + 1)
    for key in usual.keys() - {"log_evidence", "inverse_score"}:
        assert_allclose(usual[key], finer[key], atol=0.005, err_msg=key)
