"""Data and fits that several test files use."""

from functools import cache

import numpy as np

import bnpfast as bnp


def trial(per_arm=40, seed=0, scales=(10, 20)):
    rng = np.random.default_rng(seed)
    lifetime = np.repeat(scales, per_arm) * rng.weibull(1.3, per_arm * len(scales))
    dropout = rng.exponential(50, len(lifetime))
    arms = np.repeat([chr(ord("a") + i) for i in range(len(scales))], per_arm)
    return np.minimum(lifetime, dropout), lifetime <= dropout, arms


def cohort(n=60, seed=0):
    """The arguments of a fit with two groups, two covariates and two causes."""
    rng = np.random.default_rng(seed)
    covariates = rng.normal(size=(n, 2))
    lifetimes = rng.exponential(2, (n, 2)) / np.exp(covariates @ [[0.7, 0], [-0.4, 0.7]])
    dropout = rng.exponential(4, n)
    return {
        "time": np.minimum(lifetimes.min(axis=1), dropout),
        "event": lifetimes.min(axis=1) < dropout,
        "groups": np.resize(["a", "b"], n),
        "covariates": covariates,
        "cause": np.array(["death", "relapse"])[lifetimes.argmin(axis=1)],
    }


def short_fit(*data, model=None, **options):
    options = {"chains": 2, "warmup": 30, "draws": 60, "rng": 0, "threads": 1} | options
    return (model or bnp.HazardMixture()).fit(*data, **options)


@cache
def default_fit():
    return bnp.HazardMixture().fit(*trial(), rng=0)


def kaplan_meier(time, event, at, entry=-np.inf):
    """From a table of who is at risk when, so that it shares nothing with the library's own."""
    deaths, counts = np.unique(time[event == 1], return_counts=True)
    at_risk = ((entry < deaths[:, None]) & (deaths[:, None] <= time)).sum(axis=1)
    return np.array([np.prod(1 - (counts / at_risk)[deaths <= t]) for t in at])
