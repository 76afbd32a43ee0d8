"""The maps between recorded and latent values, against their definitions."""

import numpy as np
import pytest
from numpy import inf
from numpy.testing import assert_allclose, assert_array_equal

from bnpfast.model.link import Link
from bnpfast.model.support import COUNTS, Mass, Support

ENDS = [(0, inf), (-inf, 5), (0, 5)]
Y = np.array([1e-12, 0.01, 1, 2.5, 4.9, 5 - 1e-9])


@pytest.mark.parametrize("bend", [0.02, 1, 50, inf])
@pytest.mark.parametrize("ends", ENDS, ids=str)
def test_a_link_has_its_inverse_and_its_slope(ends, bend):
    link, inner = Link(*ends, bend), Y[1:-1]
    assert_allclose(link.from_line(link.to_line(Y)), Y, rtol=1e-9, atol=1e-13 * (ends[0] < 0))
    rises = link.to_line(inner + 1e-7) - link.to_line(inner - 1e-7)
    assert_allclose(link.slope(inner), rises / 2e-7, rtol=1e-5)


@pytest.mark.parametrize("ends", ENDS, ids=str)
def test_a_far_bend_leaves_the_logarithm(ends):
    assert_allclose(Link(*ends, 1e12).to_line(Y), Link(*ends).to_line(Y), atol=1e-9)


PILES = (Mass(0, -inf, 0.05), Mass(2, 1.95, 2.05, room=0.7), Mass(5, 4.95, inf))
SUPPORTS = {
    "counts": COUNTS,
    "masses": Support(0, 5, Link(-0.3, inf, 2), PILES),
    "grid": Support(0, 5, Link(-0.3, inf, 2), PILES, step=0.1, is_discrete=True),
    "shifted grid": Support(step=0.3, origin=0.1, is_discrete=True),
}


@pytest.mark.parametrize("name", SUPPORTS)
def test_a_range_of_recorded_values_is_the_interval_between_its_cuts(name):
    support, x = SUPPORTS[name], np.random.default_rng(0).uniform(-4, 8, 2000)
    recorded = support.record(x)
    y = np.append(recorded[:40], [-1, 0, 0.03, 1.97, 2, 2.02, 5, 6])[:, None]
    assert_array_equal(recorded <= y + 1e-9, x <= support.cut(y, after=True) + 1e-9)
    assert_array_equal(recorded < y - 1e-9, x < support.cut(y, after=False) - 1e-9)
