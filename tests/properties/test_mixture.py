"""Any mixture of any data is refused clearly, or gives sound answers to every question."""

import tempfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from bnpfast.model.support import read_support
from tests.properties import inputs
from tests.properties.outcomes import (
    SLACK,
    assert_estimate,
    assert_finite,
    assert_rising,
    assert_sound_run,
    assert_within,
    attempt,
    examples,
)

LARGEST = np.finfo(float).max

pytestmark = pytest.mark.filterwarnings("ignore:counts makes")


def supports(y):
    low, high = float(y.min()), float(y.max())
    ordinary = [(low, None), (None, high), (low, high), (low - (high - low), high + (high - low))]
    return inputs.optional(inputs.among(ordinary, [(-1e300, 1e300), "positive"]))


@st.composite
def intervals(draw, y):
    widths = inputs.among([0, 0, 0.1], [np.inf, 1e-15, 1e6])
    below, above = np.reshape(draw(st.lists(widths, min_size=6, max_size=6)), (2, 3))
    unit = float(np.abs(y).max()) or 1.0
    with np.errstate(over="ignore"):
        return bnp.Interval(
            y - unit * np.resize(below, len(y)), y + unit * np.resize(above, len(y))
        )


def has_ranges(y):
    return isinstance(y, bnp.Interval) and not np.array_equal(y.lower, y.upper)


def fit_within(model, support, *arguments, **keywords):
    return replace(model, support=support).fit(*arguments, **keywords)


def check_curves(post, x, level):
    support = read_support(post.model.support)
    assert_estimate(post.density(x, level=level, simultaneous=True), 0)
    assert_estimate(post.density(x, part="shared"), 0)
    assert_estimate(cdf := post.cdf(x, level=level), 0, 1)
    assert_rising(cdf.draws + 1)
    quantiles = post.quantile(sorted([0.1, 0.5, level]))
    assert_estimate(quantiles, support.low, support.high, finite=not post._problem.columns[0].seen)
    assert_finite(quantiles.draws)
    assert_rising(quantiles.draws, slack=1e-6)
    assert_estimate(post.mean(level=level), support.low, support.high)
    assert_estimate(post.sd(level=level), 0)
    if len(post.groups) > 1:
        versus = post.compare(*post.groups[:2], level=level)
        for number in (versus.probability_greater, versus.distance, versus.shared_mass):
            assert_estimate(number, 0, 1 + SLACK)
        assert_estimate(versus.cdf(x), -1, 1)
        assert "nan" not in str(versus).split()


def check_clusters(post, x):
    partition, group = post.partition(), [post.groups[0]] * len(x)
    assert_within(partition.labels, -1, partition.n_clusters - 1)
    assert_within(partition.certainty[partition.labels >= 0], 0, 1)
    assert_within(partition.clusters.probability_shared, 0, 1)
    assert_finite(partition.expected_loss, partition.credible_ball().radius, len(str(partition)))
    assert_within(post.predict(x, group), -1, partition.n_clusters - 1)
    assert_within(membership := post.membership(x, group), 0, 1)
    assert_within(membership.sum(axis=1), 0, 1 + SLACK)
    assert_within(together := post.coclustering(partition.labels >= 0), 0, 1)
    assert_array_equal(together, together.T)
    assert_array_equal(together.diagonal(), 1)
    assert_allclose(post.n_clusters().by_group.sum(axis=1), 1)


def check_prediction(post, x, is_censored=False):
    group = post.groups[0]
    assert_within(post.log_predictive(x, [group] * len(x)), high=LARGEST)
    assert_finite(post.sample_future(2, 3, group, rng=0))
    for score in (attempt(post.loo), attempt(post.waic)):
        assert score is None or np.isfinite(score.elpd)
    if post._problem.roster.n_rows < 1000 and not is_censored:  # ranges have no statistic
        check = attempt(post.predictive_check, np.min, group, column=0, size=3, rng=0)
        assert check is None or 0 <= check.p_value <= 1


def check_going_on(post):
    sharing = post.model.sharing if isinstance(post, bnp.MixturePosterior) else None
    needs_data = sharing is not None and sharing.shift == 0 and sharing.stretch != 0
    with tempfile.TemporaryDirectory() as folder:
        post.save(f"{folder}/fit.npz")
        post.save(f"{folder}/bare.npz", data=needs_data)
        loaded, bare = (bnp.load(f"{folder}/{name}.npz") for name in ("fit", "bare"))
    assert loaded.groups == bare.groups == post.groups
    assert_sound_run(bare)
    assert_finite(*loaded.resume(draws=1, threads=1).draws.values())


def check_line(post, x, level, is_censored=False):
    assert_sound_run(post)
    check_curves(post, x, level)
    check_clusters(post, x)
    check_prediction(post, x, is_censored)
    check_going_on(post)


@examples(80, st.data(), inputs.SIZES, inputs.RUNS, inputs.LEVELS)
def test_any_data(data, n, run, level):
    y = data.draw(inputs.columns(n))
    recorded = data.draw(st.one_of(st.just(y), intervals(y)))
    post = attempt(
        fit_within,
        bnp.Mixture(),
        data.draw(supports(y)),
        recorded,
        data.draw(inputs.groups(n)),
        counts=data.draw(inputs.counts(n, 60)),
        resolution=data.draw(inputs.resolutions(y)),
        **run,
    )
    if post is not None:
        check_line(post, data.draw(inputs.points(y)), level, has_ranges(recorded))


@examples(15, st.data(), inputs.SEEDS)
def test_any_large_sample(data, seed):
    """These reach the trajectories, and the sweep over cells."""
    n, count = data.draw(st.sampled_from([(450, 1), (5, 100), (30, 10**3), (700, 200)]))
    # Some models give each row a cluster, which many rows would make slow.
    model = data.draw(inputs.mixtures()) if n * count < 1000 else bnp.Mixture()
    y = data.draw(inputs.columns(n))
    recorded = data.draw(st.one_of(st.just(y), intervals(y)))
    post = attempt(
        fit_within,
        model,
        data.draw(supports(y)),
        recorded,
        np.arange(n) % 2,
        counts=np.full(n, count),
        resolution=data.draw(inputs.resolutions(y)) or "auto",
        chains=1,
        warmup=5,
        draws=4,
        rng=seed,
    )
    if post is not None:
        assert_sound_run(post)
        check_curves(post, y[:1], 0.9)
        check_prediction(post, y, has_ranges(recorded))
        check_going_on(post)


@examples(80, st.data(), inputs.SIZES, inputs.mixtures(), inputs.RUNS, inputs.LEVELS)
def test_any_model(data, n, model, run, level):
    y = data.draw(st.one_of(st.just(np.sin(np.arange(n))), inputs.columns(n)))
    post = attempt(fit_within, model, data.draw(supports(y)), y, np.arange(n) % 2, **run)
    if post is not None:
        check_line(post, data.draw(inputs.points(y)), level)


@examples(60, st.data(), inputs.SIZES, inputs.mixtures(inputs.MULTIVARIATE_KERNELS), inputs.RUNS)
def test_several_measurements(data, n, model, run):
    plain = st.builds(lambda seed: np.random.default_rng(seed).normal(size=n), inputs.SEEDS)
    any_columns = st.lists(plain | inputs.columns(n), min_size=2, max_size=3).map(np.column_stack)
    y = data.draw(inputs.either(inputs.matrices(n, 2) | inputs.matrices(n, 3), any_columns))
    options = {
        "groups": data.draw(inputs.groups(n)),
        "counts": data.draw(inputs.counts(n, 20)),
        "resolution": data.draw(inputs.resolutions(y)),
    }
    if (post := attempt(model.fit, y, **options, **run)) is None:
        return
    x = np.vstack([y[:2], np.full(y.shape[1], data.draw(inputs.REAL))])
    assert_sound_run(post)
    assert_estimate(post.density(x), 0, finite=False)  # a product of tiny spreads can overflow
    check_curves(post.marginal(1), np.unique(x[:, 1]), 0.9)
    check_clusters(post, x)
    check_prediction(post, x)
    check_going_on(post)


@examples(10, st.data(), inputs.mixtures(), inputs.RUNS)
def test_borrowing(data, model, run):
    if (
        post := attempt(model.fit, data.draw(inputs.columns(6)), list("aaaabc"), **run)
    ) is not None:
        found = attempt(post.borrowing, **run)
        assert found is None or np.isfinite([*found.gain.values()]).all()


@examples(60, st.data(), inputs.SIZES, st.integers(1, 2), inputs.SEEDS)
def test_the_stepping_sampler(data, n, d, seed):
    model = data.draw(inputs.mixtures(inputs.GAUSSIANS if d == 1 else inputs.MULTIVARIATE_KERNELS))
    any_columns = st.lists(inputs.columns(n), min_size=d, max_size=d).map(np.column_stack)
    values = inputs.either(inputs.matrices(n, d), any_columns)
    if (sampler := attempt(model.sampler, data.draw(values), np.arange(n) % 2, rng=seed)) is None:
        return
    for y in data.draw(st.lists(values, max_size=2)):
        attempt(sampler.step, y)
        for _ in range(5):
            sampler.step(keep=True)
    sampler.step(keep=True)
    of_clusters = [] if model.sharing else ["cluster_covariances"]
    for name in ("means", "variances", "covariances", *of_clusters):
        assert (moments := attempt(getattr, sampler, name)) is None or np.isfinite(moments).all()
    assert_within(sampler.labels, 0, n - 1)
    assert_sound_run(sampler.posterior())
