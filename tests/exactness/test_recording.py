"""Counts, piles and point masses against enumeration, through the public calls.

Each test has a false-alarm rate of at most 1e-4.
"""

import numpy as np
import pytest
from numpy import inf, log

import bnpfast as bnp
from tests.exactness.agreement import assert_agrees
from tests.exactness.enumeration import exact_posterior

KERNEL = {"mean": 0.5, "kappa": 0.4, "shape": 2.0, "scale": 1.5}
GROUPS = [0, 0, 0, 1, 1]

# The support, the values, their latent intervals, and those of some values to ask about.
CASES = {
    "counts": (
        "counts",
        [0, 0, 1, 0, 3],
        [(-inf, 0.5), (-inf, 0.5), (0.5, 1.5), (-inf, 0.5), (2.5, 3.5)],
        {0: (-inf, 0.5), 2: (1.5, 2.5)},
    ),
    "piles": (
        (0, 1),
        [0, 0, 0.2, 0.6, 1],
        [(-inf, -log(9)), (-inf, -log(9)), (-log(4), -log(4)), (log(1.5), log(1.5)), (log(4), inf)],
        {0: (-inf, -log(9)), 1: (log(4), inf)},
    ),
}


def log_evidence(intervals, groups):
    lower, upper = np.transpose(intervals)
    options = {"process": "dirichlet", "mass": 1.3, "z": 0.5, "kernel": KERNEL}
    return exact_posterior(lower, groups, upper=upper, **options)["log_evidence"]


@pytest.mark.parametrize("name", CASES)
def test_the_probability_of_a_value_is_a_ratio_of_evidences(name):
    support, y, intervals, asked = CASES[name]
    model = bnp.Mixture(
        process=bnp.Dirichlet(mass=1.3), z=0.5, kernel=bnp.Gaussian(**KERNEL), support=support
    )
    resolution = 1 if support == "counts" else 0
    posterior = model.fit(y, GROUPS, resolution=resolution, chains=1, draws=20_000, thin=5, rng=0)
    extended = [
        [log_evidence([*intervals, new], [*GROUPS, group]) for new in asked.values()]
        for group in (0, 1)
    ]
    expected = np.exp(np.array(extended) - log_evidence(intervals, GROUPS))
    assert_agrees({"mass": posterior.probability(list(asked)).draws[0]}, {"mass": expected})
