"""Columns whose pandas indexes disagree are refused by every call that takes several."""

import numpy as np
import pandas as pd
import pytest

import bnpfast as bnp
from bnpfast.sklearn import BayesianMixture
from tests.unit.fits import assert_same_draws, short_fit

FRAME = pd.DataFrame(
    {"y": [3.0, 11, 7, 52, 1, 9], "x": [4.0, 12, 9, 60, 8, 10], "g": list("ababab"), "n": 2}
)
PRIOR = bnp.NormalInverseGamma(mean=0, kappa=1, shape=2, scale=2)


def fitted(columns="y"):
    return short_fit(FRAME[columns], FRAME.g)


def survival_fit(*columns, **more):
    return bnp.HazardMixture().fit(*columns, **more, chains=1, warmup=2, draws=4, rng=0)


def estimator():
    return BayesianMixture(chains=1, warmup=5, draws=10, random_state=0)


def fitted_estimator():
    return estimator().fit(FRAME[["y"]], groups=FRAME.g)


# Each takes its first column from one frame, and another from the second.
CALLS = {
    "groups": lambda a, b: short_fit(a.y, b.g),
    "counts": lambda a, b: short_fit(a.y, counts=b.n),
    "counts and groups": lambda a, b: short_fit(a.y.to_numpy(), a.g, counts=b.n),
    "interval": lambda a, b: short_fit(bnp.Interval(a.y, b.x + 60)),
    "interval and groups": lambda a, b: short_fit(bnp.Interval(a.y, a.x), b.g),
    "frame": lambda a, b: short_fit(a[["y", "x"]], b.g),
    "sampler": lambda a, b: bnp.Mixture().sampler(a.y, b.g),
    "step": lambda a, b: bnp.Mixture().sampler(a.y).step(b.x),
    "log_predictive": lambda a, b: fitted().log_predictive(a.y, b.g),
    "predict": lambda a, b: fitted(["y", "x"]).predict(a[["y", "x"]], b.g),
    "membership": lambda a, b: fitted().membership(a.y, b.g),
    "estimator's fit": lambda a, b: estimator().fit(a[["y"]], groups=b.g),
    "estimator's predict": lambda a, b: fitted_estimator().predict(a[["y"]], groups=b.g),
    "sample_weight": lambda a, b: fitted_estimator().score(a[["y"]], groups="a", sample_weight=b.n),
    "event": lambda a, b: survival_fit(a.y.abs(), b.n > 0),
    "survival's groups": lambda a, b: survival_fit(a.y.abs(), a.n > 0, b.g),
    "entry": lambda a, b: survival_fit(a.y.abs(), a.n > 0, entry=0 * b.y),
    "cause": lambda a, b: survival_fit(a.y.abs(), a.n >= 0, cause=b.g),
    "covariates": lambda a, b: survival_fit(a.y.abs(), a.n > 0, covariates=b[["x"]]),
    "mapped covariates": lambda a, b: survival_fit(a.y.abs(), a.n > 0, covariates={"x": b.x}),
    "normal counts": lambda a, b: PRIOR.update(a.y, counts=b.n),
    "normal frames": lambda a, b: PRIOR.update(a[["y", "x"]], counts=b[["y", "x"]]),
    "normal frame and column": lambda a, b: PRIOR.update(a[["y", "x"]].T, counts=b.n),
    "normal summary": lambda a, b: bnp.SampleSummary(n=a.n, mean=a.y, variance=b.x),
    "normal prior": lambda a, b: bnp.NormalInverseGamma(mean=a.y, kappa=1, shape=2, scale=b.x),
    "normal density": lambda a, b: PRIOR.pdf(a.y, b.x),
}


@pytest.mark.parametrize("name", CALLS)
def test_indexes_must_agree(name):
    shuffled = FRAME.sort_values("y")
    CALLS[name](shuffled, shuffled.copy())
    with pytest.raises(ValueError, match=r"different pandas indexes.*to_numpy\(\)"):
        CALLS[name](shuffled, FRAME)


def test_both_remedies_work():
    y, groups = FRAME.y.sort_values(), FRAME.g
    assert_same_draws(short_fit(y, groups.loc[y.index]), fitted())
    assert_same_draws(short_fit(y, groups.to_numpy()), short_fit(list(y), list(groups)))


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]", float])
def test_equal_labels_agree_in_any_type(dtype):
    groups = FRAME.g.set_axis(pd.Index(np.arange(6), dtype=dtype))
    assert_same_draws(short_fit(FRAME.y, groups), fitted())
