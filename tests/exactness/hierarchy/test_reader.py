"""What the summaries read from a draw of the hierarchy, beyond the mean of its densities."""

from dataclasses import replace

import numpy as np
import pytest

from tests.exactness.agreement import assert_agrees
from tests.exactness.chains import keep_draws
from tests.exactness.hierarchy import cases
from tests.exactness.hierarchy.chains import (
    assert_matches_oracle,
    densities,
    inverse_scores,
    start_chain,
)
from tests.exactness.hierarchy.enumeration import exact_posterior

# A lone row can pull its atom's version far, so the terms have a variance only if atoms are alike.
FIRM = replace(
    cases.FIXED,
    kernel={"mean": 0.3, "kappa": 4.0, "shape": 30.0, "scale": 40.0},
    shift=0.2,
    stretch=0.08,
    drift=0.3,
)


@pytest.mark.parametrize("by_cells", [False, True])
def test_leave_one_out_terms(by_cells):
    case = FIRM
    if by_cells:
        case = replace(case, lower=cases.CENSORED.lower, upper=cases.CENSORED.upper)
    records = keep_draws(
        start_chain(case, by_cells=by_cells, schedule={"realignments": 1}), 15_000, 2
    )
    assert_matches_oracle(case, {"inverse_score": inverse_scores(case, records)})


def test_random_densities_have_the_exact_spread():
    """E[f_a(x) f_b(x)] is the density of two more rows at x. Group 2 has not been seen."""
    y, x, pairs = [-1.2, 1.9], -0.5, [(0, 0), (0, 1), (1, 2), (2, 2)]
    case = cases.with_rows(replace(cases.FIXED, x=np.c_[[x]]), (0, 1), y)
    extended = [cases.with_rows(case, (0, 1, *pair), [*y, x, x]) for pair in pairs]
    evidences = np.exp([exact_posterior(each, 13)["log_evidence"] for each in (case, *extended)])
    density = densities(case, keep_draws(start_chain(case), 30_000, 1))[..., 0]

    def assert_second_moments(density):
        products = np.column_stack([density[:, a] * density[:, b] for a, b in pairs])
        assert_agrees({"second moment": products}, {"second moment": evidences[1:] / evidences[0]})

    assert_second_moments(density)
    with pytest.raises(AssertionError, match="disagrees"):
        assert_second_moments(0.9 * density + 0.1 * density.mean(axis=0))
