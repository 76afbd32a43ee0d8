"""Distributions behave as SciPy's do, draw correctly, and find their shortest regions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bnpfast import NormalInverseGamma, SemiConjugateNormal, average_models
from tests.normal.references import CONFLICTING, CONJUGATE, SEMI_CONJUGATE, Y, assert_draws_follow

BELIEFS = {
    "conjugate": CONJUGATE.update(Y),
    "one point": SEMI_CONJUGATE.update(Y[0]),
    "two modes": CONFLICTING.update(Y),
    "average": average_models([CONJUGATE, CONFLICTING], Y, [1, 1e15]),
}
QUESTIONS = {
    "mean": lambda belief: belief.marginal_mean(),
    "variance": lambda belief: belief.marginal_variance(),
    "precision": lambda belief: belief.marginal_precision(),
    "predictive": lambda belief: belief.predictive(),
    "future variance": lambda belief: belief.future_variance(6),
}


@pytest.fixture(params=BELIEFS)
def belief(request):
    return BELIEFS[request.param]


@pytest.fixture(params=QUESTIONS)
def distribution(request, belief):
    return QUESTIONS[request.param](belief)


@pytest.mark.parametrize(
    ("ours", "scipys"),
    [
        (CONJUGATE.marginal_mean(), stats.t(5, 3, np.sqrt(0.6 / 0.7))),
        (CONJUGATE.marginal_variance(), stats.invgamma(2.5, scale=1.5)),
        (CONJUGATE.marginal_precision(), stats.gamma(2.5, scale=1 / 1.5)),
        (CONJUGATE.conditional_mean(2.8), stats.norm(3, 2)),
        (CONJUGATE.future_variance(8), stats.f(7, 5, scale=0.6)),
    ],
)
def test_closed_forms_match_scipy(ours, scipys):
    x, q = [[-1, 0.2, np.nan], [1.5, 30, 60]], [0, 0.01, 0.5, 0.9, 1, np.nan]
    calls = dict.fromkeys(["pdf", "logpdf", "cdf", "sf"], (x,))
    calls |= dict.fromkeys(["ppf", "isf"], ([*q, -0.1, 1.1],))
    calls |= {"interval": (q,), "moment": (2,)}
    calls |= dict.fromkeys(["mean", "var", "std", "median", "support", "stats", "entropy"], ())
    for method, arguments in calls.items():
        expected = getattr(scipys, method)(*arguments)
        assert_allclose(getattr(ours, method)(*arguments), expected, rtol=1e-8, err_msg=method)
    assert_allclose(ours.logcdf(x), log_tail(scipys.cdf(x), scipys.sf(x)), rtol=1e-8)
    assert_allclose(ours.logsf(x), log_tail(scipys.sf(x), scipys.cdf(x)), rtol=1e-8)


def log_tail(tail, other):
    """SciPy 1.12's own takes the logarithm of a tail that has rounded to 1."""
    with np.errstate(divide="ignore"):
        return np.where(tail < 0.5, np.log(tail), np.log1p(-other))


def test_shapes_and_ends(distribution):
    ends = distribution.support()
    for method in (distribution.pdf, distribution.logpdf, distribution.cdf, distribution.ppf):
        assert isinstance(method(0.5), float)
        assert method(np.full((2, 3), 0.5)).shape == (2, 3)
        assert method([]).shape == (0,)
        assert_allclose(method([np.nan, 0.5]), [np.nan, method(0.5)])
    assert isinstance(distribution.rvs(random_state=0), float)
    assert distribution.cdf(ends).tolist() == distribution.sf(ends[::-1]).tolist() == [0, 1]
    assert distribution.pdf(ends).tolist() == [0, 0]
    assert distribution.interval(1) == ends


def test_rvs(distribution):
    assert_draws_follow(distribution.rvs(4000, random_state=1), distribution.cdf)


@pytest.mark.parametrize("level", [0.3, 0.95])
def test_highest_density_meets_its_definition(distribution, level):
    region = np.array(distribution.highest_density(level))
    assert np.diff(distribution.cdf(region)).sum() == pytest.approx(level, abs=1e-9)
    heights = distribution.pdf(region[region != 0])
    assert_allclose(heights, heights[0], rtol=1e-8)
    x = distribution.rvs(1000, random_state=2)
    inside = np.searchsorted(region.ravel(), x) % 2 == 1
    assert np.array_equal(inside, distribution.pdf(x) > heights[0])


def test_conflict_splits_the_region_in_two():
    assert len(BELIEFS["two modes"].marginal_mean().highest_density(0.8)) == 2


def test_a_falling_density_has_a_region_that_starts_at_zero():
    conjugate = NormalInverseGamma(mean=0, kappa=1, shape=0.5, scale=2)
    for prior in (conjugate, SemiConjugateNormal(mean=0, sd=1, shape=0.5, scale=2)):
        region = prior.marginal_precision().highest_density(0.9)
        assert_allclose(region, [(0, stats.gamma.ppf(0.9, 0.5, scale=0.5))], rtol=1e-9)


@pytest.mark.parametrize("name", ["conjugate", "one point", "two modes"])
def test_joint_draws_follow_both_conditionals(name):
    model = BELIEFS[name]
    means, variances = model.sample(50_000, rng=3)
    assert_draws_follow(model.conditional_mean(variances).cdf(means), "uniform")
    assert_draws_follow(model.conditional_variance(means).cdf(variances), "uniform")
    assert_draws_follow(variances, model.marginal_variance().cdf)
    assert len(np.unique(variances)) == len(variances)


def test_future_points_share_their_parameters(belief):
    points = belief.sample_future(6, 4000, rng=4)
    assert_draws_follow(points[:, 0], belief.predictive().cdf)
    summaries = points.mean(axis=1), points.var(axis=1, ddof=1)
    for means, variances in (summaries, belief.sample_future_summary(6, 4000, rng=5)):
        assert_draws_follow(means, belief.future_mean(6).cdf)
        assert_draws_follow(variances, belief.future_variance(6).cdf)


def test_independent_predictive_draws_would_fail_that_test():
    belief = CONJUGATE
    points = belief.predictive().rvs((4000, 6), random_state=4)
    with pytest.raises(AssertionError):
        assert_draws_follow(points.mean(axis=1), belief.future_mean(6).cdf)


def test_a_heavy_tail_counts_in_an_average_unless_its_weight_is_zero():
    priors = [CONJUGATE, NormalInverseGamma(mean=0, kappa=1, shape=0.2, scale=1)]
    assert average_models(priors, [3.0], [1, 1e-300]).marginal_variance().mean() == np.inf
    alone = CONJUGATE.update([3.0]).marginal_variance().mean()
    assert average_models(priors, [3.0], [1, 0]).marginal_variance().mean() == alone
