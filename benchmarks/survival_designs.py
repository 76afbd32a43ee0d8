"""Two-arm trials with known survival curves, and a quarter of the subjects censored."""

from functools import cache

import numpy as np
from scipy import stats
from scipy.optimize import brentq

CENSORED_SHARE = 0.25
_TIMES = np.geomspace(1e-12, 1e5, 40_000)

# Each arm's cumulative hazard.
SCENARIOS = {
    "crossing": (lambda t: t**0.8, lambda t: t**2),
    "bathtub": (lambda t: 0.5 * t**0.5 + (t / 1.6) ** 4, lambda t: 0.3 * t**0.5 + (t / 1.6) ** 4),
    "lognormal": (
        lambda t: -stats.norm.logsf(np.log(t), 0, 1.5),
        lambda t: -stats.norm.logsf(np.log(t), 0.5, 1.5),
    ),
    "equal": (lambda t: t**1.5, lambda t: t**1.5),
}
PROPORTIONAL = {
    f"ratio {ratio}": (lambda t: t**1.5, lambda t, ratio=ratio: ratio * t**1.5)
    for ratio in (1, 1.5, 2, 3)
}
DESIGNS = SCENARIOS | PROPORTIONAL


@cache
def _tabulated(scenario):
    return [cumulative(_TIMES) for cumulative in DESIGNS[scenario]]


def _times_at(scenario, cumulative_hazards):
    """For values of shape (arm, ...)."""
    pairs = zip(cumulative_hazards, _tabulated(scenario), strict=True)
    return np.array([np.interp(values, table, _TIMES) for values, table in pairs])


@cache
def _censoring_rate(scenario):
    lifetimes = _times_at(scenario, [-np.log((np.arange(4000) + 0.5) / 4000)] * 2)
    return brentq(lambda rate: np.mean(-np.expm1(-rate * lifetimes)) - CENSORED_SHARE, 1e-3, 10)


def simulate(scenario, per_arm, rng):
    """Times, events and arms, with the dtypes that a CSV file would give."""
    lifetime = _times_at(scenario, rng.exponential(size=(2, per_arm))).ravel()
    dropout = rng.exponential(1 / _censoring_rate(scenario), 2 * per_arm)
    event = (lifetime <= dropout).astype(np.int64)
    return np.minimum(lifetime, dropout), event, np.repeat([0, 1], per_arm)


def truth(scenario):
    """25 times up to the earlier 90% quantile, and each arm's survival at them."""
    times = _times_at(scenario, [np.log(10)] * 2).min() * np.arange(1, 26) / 25
    return times, np.exp([-cumulative(times) for cumulative in DESIGNS[scenario]])
