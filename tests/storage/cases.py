"""Data of every layout, and exact comparison of runs."""

import numpy as np
from numpy.testing import assert_array_equal

import bnpfast as bnp
from tests.unit.fits import two_groups

Y, GROUPS = two_groups(20)

PROCESSES = {
    "stable": bnp.Stable(),
    "dirichlet": bnp.Dirichlet(mass=bnp.Gamma(shape=2, rate=2)),
    "generalized gamma": bnp.GeneralizedGamma(),
    "pitman-yor": bnp.PitmanYor(strength=bnp.Gamma(shape=2, rate=2)),
}

_WHOLE = np.arange(-3.0, 4)
LAYOUTS = {
    "rows": {"y": Y, "groups": GROUPS},
    "trajectories": dict(zip(("y", "groups"), two_groups(210), strict=True)),
    "rounded": {"y": Y.round(), "groups": GROUPS},
    "censored": {"y": bnp.Interval(np.minimum(Y, 7), np.where(Y > 7, np.inf, Y)), "groups": GROUPS},
    "two columns": {"y": np.column_stack([Y, Y[::-1]]), "groups": GROUPS},
    "cells": {
        "y": np.concatenate([_WHOLE, _WHOLE + 9]),
        "groups": np.repeat(["a", "b"], 7),
        "counts": np.tile([31, 303, 1209, 1915, 1209, 303, 31], 2),
    },
}


LIFETIMES = np.random.default_rng(0).exponential(size=len(Y)), np.arange(len(Y)) % 3 > 0, GROUPS


def short_survival_fit(**options):
    return bnp.HazardMixture().fit(*LIFETIMES, **{"chains": 2, "warmup": 20, "rng": 0} | options)


def assert_same_run(first, second):
    """Every number of every draw, and each chain's state."""
    assert first._run.shape == second._run.shape
    for own, other in zip(first._run.records.tables, second._run.records.tables, strict=True):
        assert_array_equal(own, other)
    assert first._run.snapshots == second._run.snapshots
    assert first.checks == second.checks


def reloaded(posterior, directory, **options):
    posterior.save(directory / "fit.npz", **options)
    return bnp.load(directory / "fit.npz")
