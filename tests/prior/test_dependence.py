"""The correlation between groups, against enumeration and closed forms."""

import numpy as np
import pytest
from scipy import integrate

import bnpfast as bnp
from bnpfast.prior import correlation
from tests.exactness.cases import describe
from tests.prior.cases import ALL, enumerated, process_and_z

Z = np.array([0, 0.1, 0.5, 0.99, 1])


@pytest.mark.parametrize("case", ALL, ids=describe)
def test_against_enumeration(case):
    across, within = (enumerated(case, sizes)[1][0] for sizes in ([1, 1], [2]))
    assert correlation(*process_and_z(case)) == pytest.approx(across / within, abs=1e-5)


@pytest.mark.parametrize("sigma", [1e-6, 0.5, 0.999])
def test_the_stable_process(sigma):
    exact = integrate.quad_vec(
        lambda w: (1 - Z) / (1 - Z + Z * (w**sigma + (1 - w) ** sigma)), 0, 1
    )
    np.testing.assert_allclose(correlation(bnp.Stable(sigma=sigma), Z), exact[0], atol=1e-7)


@pytest.mark.parametrize(("mass", "exact"), [(1e-12, (1 - Z) / (1 + Z)), (1e12, 1 - Z)])
def test_the_limits_of_the_dirichlet_process(mass, exact):
    np.testing.assert_allclose(correlation(bnp.Dirichlet(mass=mass), Z), exact, atol=1e-7)


def test_the_result_has_the_shape_of_z():
    process = bnp.Stable()
    assert correlation(process, np.full((3, 2), 0.5)).shape == (3, 2)
    assert isinstance(correlation(process, 0.5), float)
    assert correlation(process, 0.5, n=1000) == pytest.approx(
        correlation(bnp.Stable(sigma=bnp.Beta(1, 10)), 0.5)
    )
