"""Errors name the argument and the value."""

import re

import numpy as np
import pytest

from bnpfast import (
    NormalInverseGamma,
    SampleSummary,
    SemiConjugateNormal,
    average_models,
    log_bayes_factor,
    predictive_check,
)
from tests.normal.references import CONJUGATE, SEMI_CONJUGATE, Y

IMPROPER = NormalInverseGamma.noninformative()
BATCH = CONJUGATE.update([Y, Y])
MEAN = CONJUGATE.marginal_mean()


def conjugate(**changes):
    return NormalInverseGamma(**{"mean": 0, "kappa": 1, "shape": 1, "scale": 1} | changes)


def semi_conjugate(**changes):
    return SemiConjugateNormal(**{"mean": 0, "sd": 1, "shape": 1, "scale": 1} | changes)


BAD_VALUES = {
    "kappa is 0.0": lambda: conjugate(kappa=0),
    "scale[1] is -2.0": lambda: conjugate(scale=[1, -2]),
    "mean is NaN": lambda: conjugate(mean=np.nan),
    "kappa has shape (3,)": lambda: conjugate(mean=[0, 1], kappa=[1, 2, 3]),
    "df is -1.0": lambda: NormalInverseGamma.from_prior_variance(
        mean=0, kappa=1, df=-1, variance=1
    ),
    "sd is 0": lambda: semi_conjugate(sd=0),
    "shape + n / 2 is 1e+20": lambda: semi_conjugate(shape=1e20).marginal_mean(),
    "n is 2.5": lambda: SampleSummary(n=2.5, mean=0, variance=1),
    "variance is -1.0": lambda: SampleSummary(n=2, mean=0, variance=-1),
    "give 0 if n is below 2": lambda: SampleSummary(n=1, mean=0, variance=1),
    "y[1] is NaN": lambda: CONJUGATE.update([1, np.nan]),
    "y[0] is inf": lambda: SEMI_CONJUGATE.update([np.inf]),
    "y[1, 0] is NaN": lambda: CONJUGATE.update([[1, 2], [np.nan, 3]], counts=[0, 1]),
    "y[0] is masked": lambda: CONJUGATE.update(np.ma.masked_equal([1, 2], 1)),
    "y has shape (12, 1)": lambda: CONJUGATE.update(Y[:, None]),
    "rescale the data": lambda: CONJUGATE.update([1e200, -1e200]),
    "counts[1] is -1.0": lambda: CONJUGATE.update([1, 2], counts=[1, -1]),
    "one count per value": lambda: CONJUGATE.update([1, 2], counts=[3]),
    "samples has shape (3,)": lambda: BATCH.update([Y, Y, Y]),
    "a semi-conjugate model takes one": lambda: SEMI_CONJUGATE.update([Y, Y]),
    "the size of y is 1.0": lambda: IMPROPER.update([1.0]),
    "the variance of y is 0.0": lambda: IMPROPER.update([0.1] * 1001),
    "the variance of y[1] is 0.0": lambda: IMPROPER.update(
        [[0, 1, 2], [7, 0.1, 0.1]], counts=[0, 3, 4]
    ),
    "is improper": lambda: IMPROPER.log_evidence(Y),
    "priors[1] cannot be compared": lambda: average_models([CONJUGATE, IMPROPER], Y),
    "second cannot be compared": lambda: log_bayes_factor(CONJUGATE, IMPROPER, Y),
    "priors is empty": lambda: average_models([], Y),
    "priors[0] has parameters of shape (2,)": lambda: average_models([BATCH], Y),
    "weights has shape (2,)": lambda: average_models([CONJUGATE], Y, [1, 1]),
    "weights[0] is -1.0": lambda: average_models([CONJUGATE], Y, [-1]),
    "weights are all 0": lambda: average_models([CONJUGATE], Y, [0]),
    "variance is 0.0": lambda: CONJUGATE.pdf(0, 0),
    "m is 1": lambda: CONJUGATE.future_variance(1),
    "too large for a float": lambda: conjugate(shape=0.001).sample_future(2, 100, rng=0),
    "order is -1": lambda: MEAN.moment(-1),
    "moments is 'mean'": lambda: MEAN.stats("mean"),
    "confidence is 95.0": lambda: MEAN.interval(95),
    "level is 1": lambda: MEAN.highest_density(1),
    "ends in (2,)": lambda: BATCH.marginal_mean().rvs(1),
    "the statistic of y has shape (12,)": lambda: predictive_check(CONJUGATE, Y, np.sort),
    "the statistic of y is NaN": lambda: predictive_check(CONJUGATE, Y, lambda y: np.nan),
    "drew data sets of shape (2, 12)": lambda: predictive_check(BATCH, Y, np.min),
    "y has shape (0,)": lambda: predictive_check(CONJUGATE, [], np.min),
}
BAD_TYPES = {
    "y[0] is 'a'": lambda: CONJUGATE.update(["a"]),
    "drop counts": lambda: CONJUGATE.update(SampleSummary(n=2, mean=0, variance=1), counts=[1]),
    "sd is [1, 2]": lambda: semi_conjugate(sd=[1, 2]),
    "size is 2.5": lambda: CONJUGATE.sample(2.5),
    "give a list of priors": lambda: average_models(CONJUGATE, Y),
    "priors[0] is 3": lambda: average_models([3], Y),
    "posterior is 3": lambda: predictive_check(3, Y, np.min),
    "statistic is 'min'": lambda: predictive_check(CONJUGATE, Y, "min"),
}


@pytest.mark.parametrize("message", BAD_VALUES | BAD_TYPES)
def test_message(message):
    with pytest.raises(TypeError if message in BAD_TYPES else ValueError, match=re.escape(message)):
        (BAD_VALUES | BAD_TYPES)[message]()


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        *[(f"marginal_{name}", ()) for name in ("mean", "variance", "precision")],
        *[(name, (2,)) for name in ("conditional_mean", "conditional_variance", "future_variance")],
        ("predictive", ()),
        ("pdf", (0, 1)),
        ("sample", (1,)),
    ],
)
def test_the_improper_prior_can_only_be_updated(method, arguments):
    with pytest.raises(ValueError, match="improper"):
        getattr(IMPROPER, method)(*arguments)
