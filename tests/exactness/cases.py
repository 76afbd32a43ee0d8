"""Processes and tiny samples that several sets of tests share."""

from itertools import cycle

import numpy as np

STABLE = {"process": "stable", "sigma": 0.3}
ONE_OF_EACH = [
    STABLE,
    {"process": "dirichlet", "mass": 1.3},
    {"process": "generalized_gamma", "sigma": 0.4, "mass": 0.7, "tilt": 2.5},
    {"process": "pitman_yor", "sigma": 0.25, "strength": 0.8},
]
EXTREMES = [
    *({"process": "stable", "sigma": sigma} for sigma in (0.01, 0.9)),
    *({"process": "dirichlet", "mass": mass} for mass in (0.1, 8)),
    *({"process": "generalized_gamma", "sigma": sigma, "mass": 1.0} for sigma in (0.01, 0.9)),
    {"process": "generalized_gamma", "sigma": 0.3, "mass": 2.0, "tilt": 0},
    *({"process": "pitman_yor", "sigma": sigma, "strength": 1.5} for sigma in (0.01, 0.9)),
]
LEARNT = [
    {"process": "stable", "sigma": (1, 2), "z": (2, 1)},
    {"process": "dirichlet", "mass": (2, 1.5), "z": (1, 1)},
    {"process": "generalized_gamma", "sigma": (2, 3), "mass": (3, 2), "tilt": 0.5, "z": 0.4},
    {"process": "pitman_yor", "sigma": (2, 2), "strength": 1.0, "z": (1, 1)},
    {"process": "pitman_yor", "sigma": 0.3, "strength": (3, 2), "z": 0.6},
]

# Lower and upper ends of six rows. Equal neighbours reach the core as one entry with a count.
ROUNDED = np.add.outer([-0.5, 0.5], [-2, -2, 2, -1, 2, 0])
CENSORED = np.transpose(
    [(-np.inf, -1), (-np.inf, -1), (1.5, np.inf), (-2, 0.5), (2, 2.5), (2, 2.5)]
)
MIXED = np.transpose([(-1.4, -1.4), (-1.4, -1.4), (2.5, np.inf), (-np.inf, 0), (1, 3), (0.2, 0.2)])


def describe(value):
    return "-".join(map(str, value.values())) if isinstance(value, dict) else None


def with_groups_in_turn(processes, first=1):
    """Pairs of a process and 1, 2 or 3 groups, where the full product would only repeat itself."""
    return list(zip(processes, cycle(np.roll([1, 2, 3], 1 - first).tolist())))
