"""Means and standard deviations, against the integrals of each draw and against fixed truths."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bnpfast as bnp
from bnpfast.mixture.curves.moments import limits
from tests.unit.fits import short_fit, two_groups

Y, GROUPS = two_groups(30)
WARPS = {
    "positive": lambda y: np.exp(y / 4),
    (None, 3): lambda y: 3 - np.exp(-y / 4),
    (2, 5): lambda y: 2 + 3 / (1 + np.exp(-y / 4)),  # each group is nearer to another end
    (0, 1e9): lambda y: np.exp(y / 4),
}


def by_quadrature(posterior, group, edges):
    """The mass beyond the first and the last edge is at them."""
    masses = np.diff(posterior.cdf(edges).draws[:, :, group], prepend=0, append=1)
    values = np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])
    mean = masses @ values
    return mean, np.sqrt((masses * (values - mean[..., None]) ** 2).sum(axis=-1))


@pytest.mark.parametrize("z", [0.5, None], ids=["urns", "hierarchy"])
@pytest.mark.parametrize("support", [None, *WARPS], ids=str)
@pytest.mark.parametrize("mean", [bnp.Normal(mean=0, sd=30), None], ids=["logarithm", "bent link"])
def test_each_draw_is_that_of_its_distribution(mean, support, z, monkeypatch):
    """The curves take more of the smallest atoms, which hold up to 1e-4 of the probability.

    Under a bent link the moments leave them spread, and so do the curves here.
    """
    ratio = 0 if support and mean is None else 1e300
    monkeypatch.setattr("bnpfast.mixture.curves.draws.ATOM_RATIO", ratio)
    kernel = bnp.Gaussian(mean=mean, shape=5, kappa=0.1)
    model = bnp.Mixture(process=bnp.Dirichlet(mass=1), z=z, kernel=kernel, support=support)
    posterior = short_fit(WARPS[support](Y) if support else Y, GROUPS, model, warmup=100)
    problem = posterior._problem
    for group in range(2):
        ends = limits(problem, posterior._run.records, group) if support else (-15, 15)
        mean, sd = by_quadrature(
            posterior, group, problem.scaling.restore(np.linspace(*ends, 4000))
        )
        assert_allclose(posterior.mean().draws[..., group], mean, atol=2e-3 * sd.mean())
        assert_allclose(posterior.sd().draws[..., group], sd, rtol=2e-3)


def test_the_mean_has_the_moments_of_a_dirichlet_process():
    """With atoms that are points, it has mean m and variance v / (mass + n + 1), where m and v are
    those of the predictive. The false-alarm rate is 2e-4."""
    kernel = bnp.Gaussian(mean=0, kappa=1e-8, shape=10, scale=9e-8)  # with a variance of 1
    model = bnp.Mixture(process=bnp.Dirichlet(mass=3), z=1, kernel=kernel)
    posterior = short_fit([1.0, 2.0], None, model, draws=10_000, thin=3, resolution=0)
    means, variances = posterior.mean().draws.ravel(), posterior.sd().draws.ravel() ** 2
    mean, variance = 3 / 5, (3 + 1 + 4) / 5 - (3 / 5) ** 2
    for values, expected in (
        (means, mean),
        ((means - mean) ** 2, variance / 6),
        (variances, variance * 5 / 6),
    ):
        assert abs(values.mean() - expected) < 4 * stats.sem(values) < 0.05 * expected


@pytest.mark.parametrize(
    ("law", "support"),
    [(stats.norm(10, 2), None), (stats.lognorm(1), "positive"), (stats.beta(2, 8), (0, 1))],
    ids=["normal", "lognormal", "beta"],
)
def test_intervals_cover_the_truth_and_are_not_wide(law, support):
    """At a coverage of 93%, fewer than 30 of 40 has a chance of 1e-4."""
    found = []
    for seed in range(40):
        y, model = law.rvs(60, random_state=seed), bnp.Mixture(support=support)
        posterior = short_fit(y, None, model, warmup=100, draws=200)
        found.append([[*it.lower, *it.upper] for it in (posterior.mean(), posterior.sd())])
    lower, upper = np.moveaxis(found, -1, 0)
    truth = law.mean(), law.std()
    assert ((lower < truth) & (upper > truth)).sum(axis=0).min() >= 30
    assert np.median(upper - lower, axis=0)[0] < 1.5 * 2 * 1.96 * law.std() / np.sqrt(60)


@pytest.mark.parametrize("support", [None, *WARPS], ids=str)
@pytest.mark.parametrize("shape", [0.01, None])
def test_the_smallest_samples_give_finite_answers(support, shape):
    y, model = (
        np.array([-8.0, 0, 9]),
        bnp.Mixture(support=support, kernel=bnp.Gaussian(shape=shape)),
    )
    posterior = short_fit(WARPS[support](y) if support else y, [0, 0, 1], model, draws=500)
    ends = posterior._problem.scaling.support
    assert ((posterior.mean().draws >= ends.low) & (posterior.mean().draws <= ends.high)).all()
    assert np.isfinite([posterior.mean().draws, posterior.sd().draws]).all()
    is_median = np.array_equal(posterior.mean().mean, posterior.mean().median)
    assert is_median == (shape is not None and support is None)


@pytest.mark.parametrize("support", [None, "positive"])
def test_a_large_offset_costs_no_precision(support):
    posterior = short_fit(1e9 + Y, GROUPS, bnp.Mixture(support=support), warmup=100, draws=200)
    assert_allclose(posterior.mean().median - 1e9, Y.reshape(2, -1).mean(axis=1), atol=0.5)
    assert_allclose(posterior.sd().median, Y.reshape(2, -1).std(axis=1), rtol=0.1)


def test_differences_and_ratios_are_taken_draw_by_draw():
    posterior = short_fit(Y + 20, GROUPS, draws=100)
    comparison, (a, b) = posterior.compare("b", "a"), np.moveaxis(posterior.mean().draws, -1, 0)
    assert_array_equal(comparison.mean_difference.draws, b - a)
    assert_array_equal(comparison.mean_ratio.draws, b / a)
    assert comparison.mean_ratio.mean == np.median(b / a)
    assert_allclose(comparison.to_pandas().loc["mean difference", "mean"], (b - a).mean())
    assert list(posterior.mean().to_pandas()) == ["group", "mean", "median", "lower", "upper"]


def test_a_ratio_warns_if_its_divisor_may_be_zero():
    posterior = short_fit(Y - Y[:30].mean(), GROUPS, draws=100)
    assert posterior.compare("a", "b").mean_ratio.lower < 0
    with pytest.warns(UserWarning, match="mean of 'a' may be 0") as caught:
        _ = posterior.compare("b", "a").mean_ratio
    assert caught[0].filename == __file__


def test_the_limits_of_an_unseen_group_leave_room_for_the_groups_to_differ():
    rng = np.random.default_rng(0)
    y = np.exp(rng.normal(np.repeat(rng.normal(size=20), 10), 0.1))
    model = bnp.Mixture(sharing=bnp.Hierarchical(), support="positive")
    unseen = short_fit(y, np.repeat(range(20), 10), model, warmup=200, draws=300).new_group()
    mean, median = unseen.mean(), unseen.quantile(0.5)  # close together in a narrow group
    assert_allclose([mean.lower, mean.upper], [median.lower[0], median.upper[0]], rtol=0.25)
    assert mean.upper > 10 * mean.lower


def test_several_columns_have_moments_one_at_a_time():
    y = np.random.default_rng(0).normal([0, 50], [1, 5], (200, 2))
    posterior = short_fit(y, warmup=100, draws=100)
    assert_allclose(posterior.marginal(1).mean().mean, y[:, 1].mean(), atol=0.3)
    assert_allclose(posterior.marginal(1).sd().mean, y[:, 1].std(), rtol=0.1)
    with pytest.raises(ValueError, match=r"marginal\(column\).sd"):
        posterior.sd()
