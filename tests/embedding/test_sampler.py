"""A mixture as one step of another sampler."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

import bnpfast as bnp
from examples import regression
from tests.exactness.agreement import assert_agrees
from tests.exactness.enumeration import exact_posterior

# Unsorted groups, tied values and units far from the core's.
X = np.array([1.0, -1.0, 0.5, 0.0, -0.5])
Y = np.array([130.0, 90.0, 130.0, 85.0, 120.0])
GROUPS = [1, 0, 1, 0, 0]
KERNEL = {"mean": 100, "kappa": 0.2, "shape": 3, "scale": 200}
MODEL = bnp.Mixture(process=bnp.Stable(sigma=0.4), z=0.5, kernel=bnp.Gaussian(**KERNEL))
PRIOR_SD = 15


@pytest.fixture(scope="module")
def exact_regression():
    """Lists every partition of the errors, at each slope of a grid."""
    slopes = PRIOR_SD * np.linspace(-5, 5, 61)
    options = {"process": "stable", "kernel": KERNEL, "z": 0.5, "sigma": 0.4}
    found = [exact_posterior(Y - slope * X, GROUPS, **options) for slope in slopes]
    weights = softmax([each["log_evidence"] for each in found] - (slopes / PRIOR_SD) ** 2 / 2)
    clusters = np.array([each["mean_n_clusters"] for each in found])
    return {
        "slope": weights @ slopes,
        "square": weights @ slopes**2,
        "clusters": weights @ clusters,
        "product": (weights * slopes) @ clusters,
    }


def regression_traces():
    slopes, errors = regression.fit_regression(
        X[:, None], Y, GROUPS, MODEL, prior_sd=PRIOR_SD, draws=12_000, rng=0
    )
    (slope,), (clusters,) = slopes.T, errors.draws["n_clusters"]
    return {"slope": slope, "square": slope**2, "clusters": clusters, "product": slopes * clusters}


def test_regression_example_has_the_exact_posterior(exact_regression):
    assert_agrees(regression_traces(), exact_regression)


def test_that_check_fails_if_the_new_values_are_ignored(exact_regression, monkeypatch):
    step = bnp.MixtureSampler.step
    monkeypatch.setattr(bnp.MixtureSampler, "step", lambda self, y, keep: step(self, keep=keep))
    with pytest.raises(AssertionError, match="disagrees"):
        assert_agrees(regression_traces(), exact_regression)


def test_regression_example_runs(capsys):
    regression.main()
    lines = capsys.readouterr().out.splitlines()
    assert [float(line.split()[2]) for line in lines[:2]] == pytest.approx([2, -1], abs=0.12)
    assert [float(line.split()[-1]) for line in lines[2:]] == pytest.approx([0, 1 / 3], abs=0.12)


def test_simulating_the_values_of_several_measurements_leaves_the_prior():
    """The joint-distribution test, which needs each row's whole component in the user's units."""
    rng, mean, scale = np.random.default_rng(0), [100, -3], np.array([[400, 6], [6, 0.25]])
    kernel = bnp.MultivariateGaussian(mean=mean, kappa=2, df=12, scale=9 * scale)
    model = bnp.Mixture(process=bnp.Stable(sigma=0.4), z=0, kernel=kernel)
    sampler = model.sampler([[90, -3], [120, -2], [100, -2.9]], ["b", "a", "b"], rng=0)
    traces = {"means": [], "covariances": [], "tie": []}
    for _ in range(7000):
        labels, means = sampler.labels, sampler.means
        covariances = sampler.cluster_covariances[labels]
        assert_array_equal(sampler.covariances, covariances)
        noise = np.linalg.cholesky(covariances) @ rng.standard_normal((3, 2, 1))
        sampler.step(means + noise[..., 0])
        for name, value in zip(traces, (means, covariances, labels[0] == labels[1]), strict=True):
            traces[name].append(value)
    assert_agrees(traces, {"means": [mean] * 3, "covariances": [scale] * 3, "tie": 0.6})


@pytest.mark.parametrize("d", [1, 2])
def test_simulating_the_values_leaves_the_prior_of_a_hierarchy(d):
    """A row's component is its group's version, which is shifted, stretched and drifts."""
    rng, mean, scale = np.random.default_rng(0), [100, -3][:d], np.array([[4, 1], [1, 2]])[:d, :d]
    model = bnp.Mixture(
        process=bnp.Stable(sigma=0.4),
        sharing=bnp.Hierarchical(concentration=3, shift=1.5, stretch=0.3, drift=0.8),
        kernel=bnp.MultivariateGaussian(mean=mean, kappa=2, df=d + 13, scale=12 * scale)
        if d == 2
        else bnp.Gaussian(mean=100, kappa=2, shape=7, scale=24),
    )
    first = mean + np.array([[-2, 1], [3, -1], [0, 0]])[:, :d]  # its median is `mean`
    sampler = model.sampler(first, ["b", "a", "b"], rng=0)
    traces = {"means": [], "squares": [], "covariances": [], "ties": []}
    for _ in range(25_000):
        labels, means, covariances = (
            sampler.labels,
            sampler.means.reshape(3, d),
            sampler.covariances,
        )
        noise = np.linalg.cholesky(covariances) @ rng.standard_normal((3, d, 1))
        sampler.step(means + noise[..., 0])
        found = means, (means - mean) ** 2, covariances, labels[1:] == labels[0]
        for name, value in zip(traces, found, strict=True):
            traces[name].append(value)
    covariance = scale * np.exp(0.3**2 * (1 + np.eye(d)))
    squares = 1.5**2 + np.diag(covariance) * (1 / 2 + 0.8**2)
    expected = {"means": [mean] * 3, "squares": [squares] * 3, "covariances": [covariance] * 3}
    assert_agrees(traces, expected | {"ties": [0.6, 1 / 4 + 3 / 4 * 0.6]})


def test_clusters_have_one_covariance_only_if_groups_do_not_stretch():
    unstretched = bnp.Mixture(sharing=bnp.Hierarchical(stretch=0)).sampler(Y, GROUPS, rng=0)
    assert_allclose(unstretched.cluster_covariances[unstretched.labels], unstretched.covariances)
    with pytest.raises(ValueError, match="use covariances"):
        _ = bnp.Mixture().sampler(Y, GROUPS, rng=0).cluster_covariances


def two_clusters(n, columns=()):
    rng = np.random.default_rng(0)
    centres = np.multiply.outer(rng.choice([1000.0, 3000.0], n), np.ones(columns))
    return rng.normal(centres, 20), rng.choice(["c", "a", "b"], n), centres


KINDS = {
    "rows": (bnp.Gaussian(), 60, ()),
    "subsamples and trajectories": (bnp.Gaussian(), 1500, ()),
    "blocks": (bnp.Gaussian(), 21_000, ()),
    "multivariate": (bnp.MultivariateGaussian(), 90, (2,)),
    "diagonal": (bnp.DiagonalGaussian(), 90, (3,)),
}


@pytest.fixture(params=[None, bnp.Beta(1, 1)], ids=["hierarchy", "urns"])
def z(request):
    return request.param


@pytest.fixture(params=KINDS)
def moved(request, z):
    """A sampler whose values have all changed, those values, and their true means."""
    kernel, n, columns = KINDS[request.param]
    y, groups, centres = two_clusters(n, columns)
    sampler = bnp.Mixture(z=z, kernel=kernel).sampler(y, groups, rng=0)
    for shift in np.linspace(0, 100, 200):
        sampler.step(y + shift)
    return sampler, y + 100, centres + 100


def test_state_follows_the_input_in_its_order_and_units(moved):
    sampler, y, centres = moved
    assert sampler.means.shape == sampler.variances.shape == y.shape
    assert np.median(np.abs(sampler.means - centres)) < 20
    assert 10 < np.median(sampler.variances) ** 0.5 < 60
    diagonals = np.diagonal(sampler.covariances, axis1=1, axis2=2)
    assert_allclose(diagonals.reshape(y.shape), sampler.variances)
    assert (sampler.sweeps, sampler.groups) == (201, ["a", "b", "c"])


def test_a_pickle_or_copy_goes_on_with_the_same_draws(moved):
    sampler, y, _ = moved
    sampler.step(keep=True)
    samplers = [sampler, pickle.loads(pickle.dumps(sampler)), copy.copy(sampler)]
    for values in (None, y + 1, None, y):
        for each in samplers:
            each.step(values, keep=True)
        for each in samplers[1:]:
            assert_array_equal(each.means, sampler.means)
    for each in samplers[1:]:
        assert each.posterior().draws["kappa"].shape[:2] == (1, 5)
        assert_array_equal(each.posterior().draws["kappa"], sampler.posterior().draws["kappa"])


def test_posterior_answers_from_the_kept_sweeps_alone(tmp_path, z):
    y, groups, _ = two_clusters(200)
    sampler = bnp.Mixture(z=z).sampler(y, groups, rng=0)
    with pytest.raises(ValueError, match="keep=True"):
        sampler.posterior()
    for sweep in range(400):
        sampler.step(y + min(sweep, 100), keep=sweep >= 200)
    post = sampler.posterior()
    assert_allclose(post.quantile([0.15, 0.85]).mean, [[1090, 3110]] * 3, atol=30)
    assert "200 rows in 3 groups" in str(post.summary())
    post.save(tmp_path / "errors.npz")
    assert_array_equal(bnp.load(tmp_path / "errors.npz").draws["kappa"], post.draws["kappa"])
    with pytest.raises(ValueError, match="sampler"):
        post.loo()


def test_support_gives_the_moments_of_the_transformed_values():
    y = np.exp(np.random.default_rng(0).normal(7, 0.1, 100))
    sampler = bnp.Mixture(support="positive").sampler(y, rng=0)
    assert np.median(sampler.means) == pytest.approx(7, abs=0.2)
    with pytest.raises(ValueError, match=r"y\[0\] is -.*inside the support"):
        sampler.step(-y)


@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        (Y[:4], ValueError, r"shape \(4,\).*5 rows"),
        (Y[None], ValueError, "shape"),
        (1.0, ValueError, "shape"),
        ([1, 2, np.nan, 4, 5], ValueError, r"y\[2\] is NaN"),
        ([1, 2, 3, 1e300, 5], ValueError, r"y\[3\] is 1e\+300"),
        (list("abcde"), TypeError, "not a real number"),
    ],
)
def test_bad_values_are_refused_and_change_nothing(y, error, message):
    sampler, twin = (MODEL.sampler(Y, GROUPS, rng=0) for _ in range(2))
    with pytest.raises(error, match=message):
        sampler.step(y)
    sampler.step()
    twin.step()
    assert_array_equal(sampler.means, twin.means)


def test_intervals_are_refused():
    with pytest.raises(TypeError, match="exact values"):
        MODEL.sampler(bnp.Interval(Y, Y + 1))


def test_threads_take_turns():
    sampler, twin = (MODEL.sampler(Y, GROUPS, rng=0) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(sampler.step, [Y] * 200))
    for _ in range(200):
        twin.step()
    assert_array_equal(sampler.means, twin.means)
