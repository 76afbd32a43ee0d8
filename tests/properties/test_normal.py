"""The normal models. A vague one has quantiles and draws beyond the floats, which are infinite."""

import warnings

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bnpfast as bnp
from tests.properties import inputs
from tests.properties.inputs import POSITIVE, REAL, SHAPES, built
from tests.properties.outcomes import (
    assert_ordered,
    assert_rising,
    assert_within,
    attempt,
    examples,
)

_VARIANCE = {"shape": SHAPES | POSITIVE, "scale": POSITIVE}
CONJUGATE = built(bnp.NormalInverseGamma, mean=REAL, kappa=POSITIVE, **_VARIANCE)
SEMICONJUGATE = built(bnp.SemiConjugateNormal, mean=REAL, sd=POSITIVE, **_VARIANCE)
SAMPLES = st.one_of(
    inputs.SIZES.flatmap(inputs.columns),
    built(
        bnp.SampleSummary, n=inputs.among([10, 1e6], [1e12, 1e300]), mean=REAL, variance=POSITIVE
    ),
)
LAWS = st.sampled_from(
    [
        lambda belief: belief.marginal_mean(),
        lambda belief: belief.marginal_variance(),
        lambda belief: belief.marginal_precision(),
        lambda belief: belief.predictive(),
        lambda belief: belief.future_mean(10**9),
        lambda belief: belief.future_variance(3),
    ]
)
POINTS = inputs.points([0.0, 1.0])


def check_law(law, x, level):
    assert_within(law.pdf(x), 0)
    assert_within(law.logpdf(x))
    assert_within(cdf := law.cdf(x), 0, 1)
    assert_rising(cdf + 1)
    assert_allclose(cdf + law.sf(x), 1, atol=1e-6)
    lower, upper = law.interval(level)
    assert_ordered(law.ppf(0), lower, law.median(), upper, law.ppf(1), slack=1e-6)
    assert_within(law.var(), 0)
    assert_within(law.rvs(3, 0))


def check_belief(belief, ask, x, level):
    if (law := attempt(ask, belief)) is not None:
        check_law(law, x, level)
    if (pairs := attempt(belief.sample, 3, rng=0)) is not None:
        assert_within(pairs[0])
        assert_within(pairs[1], 0)
        assert_within(belief.pdf(x, 1.0), 0)
    for simulate in (belief.sample_future, belief.sample_future_summary):
        assert (drawn := attempt(simulate, 2, 3, rng=0)) is None or not np.isnan(drawn).any()


def check_model(prior, y, *questions):
    belief = prior if y is None else attempt(prior.update, y)
    if belief is not None:
        check_belief(belief, *questions)
    if y is not None and (evidence := attempt(prior.log_evidence, y)) is not None:
        assert evidence < np.inf


@examples(150, CONJUGATE, inputs.optional(SAMPLES), LAWS, POINTS, inputs.LEVELS)
def test_conjugate_models(prior, y, ask, x, level):
    check_model(prior, y, ask, x, level)


@examples(30, SAMPLES, LAWS, POINTS, inputs.LEVELS)
def test_the_noninformative_prior(y, ask, x, level):
    prior = bnp.NormalInverseGamma.noninformative()
    if (belief := attempt(prior.update, y)) is not None:
        check_belief(belief, ask, x, level)
    with pytest.raises(ValueError, match="improper"):
        prior.log_evidence(y)


@examples(40, SEMICONJUGATE, inputs.optional(SAMPLES), LAWS, POINTS, inputs.LEVELS)
def test_semiconjugate_models(prior, y, ask, x, level):
    check_model(prior, y, ask, x, level)


@examples(30, st.tuples(CONJUGATE, CONJUGATE | SEMICONJUGATE), SAMPLES, LAWS, POINTS, POSITIVE)
def test_averages(priors, y, ask, x, weight):
    factor = attempt(bnp.log_bayes_factor, *priors, y)
    assert factor is None or not np.isnan(factor)
    if (average := attempt(bnp.average_models, priors, y, [1, weight])) is not None:
        assert_allclose(average.probabilities.sum(), 1)
        check_belief(average, ask, x, 0.9)


@examples(15, CONJUGATE | SEMICONJUGATE, LAWS, st.sampled_from([0.95, 0.01]))
def test_regions_and_expectations(prior, ask, level):
    if (law := attempt(ask, prior)) is None:
        return
    assert_ordered(*np.ravel(law.highest_density(level)))
    if ".future_variance" in repr(law) and prior.shape < 0.1:
        return  # its quadrature over thousands of nodes would take minutes
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* converge")  # which `expect` documents
        assert_within(law.expect(np.tanh), -1 - 1e-6, 1 + 1e-6)
