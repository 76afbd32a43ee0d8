"""The core's moves for covariates, against the enumerated posteriors of four rows."""

from dataclasses import replace

import numpy as np
import pytest

from tests.exactness.agreement import assert_agrees
from tests.long import long
from tests.regression.oracle import BY_GROUP, CURVED, TWO_REGIMES, Case, basis_at

BASIS, Y = basis_at(np.array([-1.3, 0.9, -0.2, 1.4])), np.array([-1.5, 1.4, 0.9, -0.6])
ONE, TWO = np.zeros(4, int), np.array([0, 0, 1, 1])
WIDTHS = np.array([0, 1.5, 0.05, 2])
CASES = {
    "curves": Case(ONE, BASIS, CURVED),
    "groups": Case(TWO, BASIS, BY_GROUP, is_hierarchy=True, has_shifts=True),
    "three groups": Case(np.array([0, 1, 1, 2]), BASIS, CURVED, is_hierarchy=True, has_shifts=True),
    "urns": Case(TWO, BASIS, BY_GROUP),
    "regimes": Case(TWO, BASIS, TWO_REGIMES, 2, is_hierarchy=True, has_shifts=True),
}
N_DRAWS = 40_000


def compare(case, exact_case, is_rounded=False, **schedule):
    ends = (Y - WIDTHS / 2, Y + WIDTHS / 2) if is_rounded else (Y, None)
    assert_agrees(case.run(*ends, N_DRAWS, thin=2, **schedule), exact_case.exact(*ends))


@pytest.mark.parametrize(
    ("name", "is_rounded"),
    [
        ("regimes", True),
        *long(
            [
                ("curves", True),
                ("groups", False),
                ("three groups", True),
                ("urns", True),
                ("regimes", False),
            ]
        ),
    ],
)
def test_the_posterior_is_exact(name, is_rounded):
    compare(CASES[name], CASES[name], is_rounded)


@pytest.mark.parametrize("name", ["curves", *long(["urns", "groups"])])
def test_it_is_exact_when_every_row_is_released_and_trajectories_come_first(name):
    compare(CASES[name], CASES[name], persistence=30, trajectories=0.5)


@pytest.mark.long
def test_a_slightly_wrong_prior_is_caught():
    wrong = [it | {"chance": it["chance"] ** 1.2} for it in CURVED]
    with pytest.raises(AssertionError, match="disagrees"):
        compare(replace(CASES["curves"], blocks=wrong), CASES["curves"])
