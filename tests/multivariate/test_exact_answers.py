"""The public answers against exact ones. Each comparison's false-alarm rate is at most 1e-4."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import bnpfast as bnp
from tests.exactness.agreement import FALSE_ALARM_RATE, assert_agrees
from tests.exactness.cases import STABLE
from tests.exactness.chains import GROUPS, KERNEL, build_process
from tests.exactness.enumeration import exact_posterior
from tests.exactness.marginal_likelihood import log_wishart_marginals
from tests.multivariate.chains import KERNELS, X, Y
from tests.shared_files import read_reference

CLASSES = {"multivariate": bnp.MultivariateGaussian, "diagonal": bnp.DiagonalGaussian}
N_DRAWS, Z = 20_000, 0.5
# For answers that come without their draws: the Monte Carlo error of a probability, and of a log
# density whose terms vary by up to twice their mean, if a quarter of the draws are effective.
PROBABILITY_ERROR = stats.norm.isf(FALSE_ALARM_RATE / 30) * 0.5 / np.sqrt(N_DRAWS / 4)
LOG_ERROR = 4 * PROBABILITY_ERROR


def fit(kernel, y, groups, process=STABLE, z=Z):
    model = bnp.Mixture(process=build_process(**process), z=z, kernel=kernel)
    return model.fit(y, groups, resolution=0, chains=1, draws=N_DRAWS, thin=2, rng=0)


@cache
def fitted(family):
    return fit(CLASSES[family](**KERNELS[family]), Y, GROUPS[2])


def exact(kernel, y=Y, groups=GROUPS[2], x=()):
    return exact_posterior(y, groups, z=Z, kernel=kernel, x=x, **STABLE)


def assert_matches(posterior, x, expected):
    draws = {name: values[0] for name, values in posterior.draws.items()}
    counts = 1 + np.arange(len(expected["coclustering"]))
    traces = {
        "p_n_clusters_total": draws["n_clusters_total"][:, None] == counts,
        "mean_n_clusters": draws["n_clusters"],
        "mean_n_shared": draws["n_shared"],
        "density": posterior.density(x).draws[0],
    }
    assert_agrees(traces, {name: expected[name] for name in traces})
    assert_allclose(posterior.coclustering(), expected["coclustering"], atol=PROBABILITY_ERROR)


def test_bivariate_reference():
    case = read_reference("mixture")["stable_bivariate"]
    kernel, process = bnp.MultivariateGaussian(**case["kernel"]), STABLE | {"sigma": case["sigma"]}
    posterior = fit(kernel, case["y"], case["groups"], process, case["z"])
    assert_matches(posterior, case["x"], case["exact"])


@pytest.mark.parametrize("family", KERNELS)
def test_three_columns(family):
    expected = exact(KERNELS[family], x=X)
    assert_matches(fitted(family), X, expected)
    found = fitted(family).log_predictive(X, [1, 0])
    assert_allclose(found, np.log(expected["density"][[1, 0], [0, 1]]), atol=LOG_ERROR)


@pytest.mark.parametrize(
    "kernel",
    [
        bnp.DiagonalGaussian(**KERNEL),
        bnp.MultivariateGaussian(
            mean=KERNEL["mean"],
            kappa=KERNEL["kappa"],
            df=2 * KERNEL["shape"],
            scale=2 * KERNEL["scale"],
        ),
    ],
    ids=lambda kernel: type(kernel).__name__,
)
def test_one_column_has_the_posterior_of_a_gaussian(kernel):
    expected = exact(KERNEL, Y[:, 0], x=X[:, 0])
    assert_matches(fit(kernel, Y[:, :1], GROUPS[2]), X[:, :1], expected)


def column_predictive(family, rows, column):
    """The law of one column of a new row, in a cluster that holds some rows."""
    kernel, values, n = KERNELS[family], rows[:, column], len(rows)
    if family == "diagonal":
        mean, kappa, shape, scale = (value[column] for value in kernel.values())
        df, squares = 2 * shape + n, 2 * scale
    else:
        mean, kappa = kernel["mean"][column], kernel["kappa"]
        df, squares = kernel["df"] + n - 2, kernel["scale"][column][column]
    centre = (kappa * mean + values.sum()) / (kappa + n)
    squares += np.sum((values - centre) ** 2) + kappa * (mean - centre) ** 2
    return df, centre, np.sqrt(squares * (1 + 1 / (kappa + n)) / df)


@pytest.mark.parametrize(("family", "column"), [("multivariate", 1), ("diagonal", 2)])
def test_marginal_curves(family, column):
    """In one Dirichlet process, a new row joins each cluster in proportion to its size."""
    process, x = {"process": "dirichlet", "mass": 2.0}, np.array([-3.0, -0.5, 0.4, 2.0])
    found = exact_posterior(Y, GROUPS[1], z=Z, kernel=KERNELS[family], **process)
    weights, laws = [process["mass"]], [column_predictive(family, Y[:0], column)]
    for labels, chance in found["partitions"].items():
        for members in np.unique(labels)[:, None] == labels:
            weights.append(chance * members.sum())
            laws.append(column_predictive(family, Y[members], column))
    weights, law = np.array(weights) / sum(weights), stats.t(*np.transpose(laws))
    marginal = fit(CLASSES[family](**KERNELS[family]), Y, None, process).marginal(column)
    assert_agrees(
        {"density": marginal.density(x).draws[0, :, 0], "cdf": marginal.cdf(x).draws[0, :, 0]},
        {"density": law.pdf(x[:, None]) @ weights, "cdf": law.cdf(x[:, None]) @ weights},
    )


@pytest.mark.parametrize("family", KERNELS)
def test_new_rows_follow_the_marginals(family):
    posterior, x = fitted(family), np.array([-1.0, 0.2, 1.5])
    rows = posterior.sample(N_DRAWS, 1, rng=0)
    expected = [posterior.marginal(c).cdf(x).mean[1] for c in range(3)]
    assert_allclose((rows[..., None] < x).mean(axis=0), expected, atol=PROBABILITY_ERROR)


@pytest.mark.parametrize("family", KERNELS)
def test_leave_one_out_is_a_ratio_of_evidences(family):
    kernel = KERNELS[family]
    others = [exact(kernel, np.delete(Y, i, 0), np.delete(GROUPS[2], i)) for i in range(len(Y))]
    expected = exact(kernel)["log_evidence"] - np.array([o["log_evidence"] for o in others])
    assert_allclose(fitted(family).loo().pointwise, expected, atol=LOG_ERROR)


def test_priors_are_in_the_units_of_the_data():
    """Against importance sampling from the prior, on points that are far more even than random."""
    y, scale = Y[:3, :2] * [10, 0.1] + [50, -3], np.array([[200, 0.9], [0.9, 0.015]])
    laws = stats.norm(55, 8), stats.norm(-3, 0.2), stats.gamma(3, scale=1 / 4), stats.gamma(4)
    points = stats.qmc.Sobol(len(laws), seed=0).random(2**14)
    prior = np.column_stack([law.ppf(u) for law, u in zip(laws, points.T, strict=True)])
    prior[:, 3] += 1
    logs = log_wishart_marginals(
        y, mean=prior[:, :2], kappa=prior[:, 2], df=prior[:, 3], scale=scale
    )
    # The five partitions of three rows, and their Ewens weights at a mass of 1.
    partitions = {(7,): 2, (1, 6): 1, (2, 5): 1, (4, 3): 1, (1, 2, 4): 1}
    terms = [np.log(w) + logs[:, subsets].sum(axis=1) for subsets, w in partitions.items()]
    expected = special.softmax(special.logsumexp(terms, axis=0)) @ prior
    kernel = bnp.MultivariateGaussian(
        mean=[bnp.Normal(mean=55, sd=8), bnp.Normal(mean=-3, sd=0.2)],
        kappa=bnp.Gamma(shape=3, rate=4),
        df=bnp.Gamma(shape=4, rate=1),
        scale=scale,
    )
    draws = fit(kernel, y, None, {"process": "dirichlet", "mass": 1.0}).draws
    found = np.column_stack([draws[name][0] for name in ("mean", "kappa", "df")])
    assert_agrees({"base": found}, {"base": expected})
    assert_allclose(draws["scale"][0, -1], scale)
    assert_array_equal(draws["scale"][0, 0], draws["scale"][0, -1])
