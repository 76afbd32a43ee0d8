"""With default priors, the answer does not depend on how the data were written down."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bnpfast as bnp
from tests.exactness.agreement import assert_agrees
from tests.unit.fits import assert_same_draws, short_fit, two_groups

X = np.array([-8.0, -1.0, 0.0, 4.0, 8.0])
RECORDINGS = {"exact": lambda y: y, "rounded": lambda y: np.rint(2 * y) / 2}


def traces(y, groups, *, seed, unit=1.0, origin=0.0):
    """Fit ``origin + unit * y``, and report in the units of y with groups in the rows' order."""
    posterior = short_fit(
        origin + unit * y, groups, chains=1, warmup=500, draws=10_000, thin=3, rng=seed
    )
    order = [posterior.groups.index(label) for label in dict.fromkeys(groups)]
    return {
        "density": abs(unit) * posterior.density(origin + unit * X).draws[0][:, order],
        "n_clusters": posterior.draws["n_clusters"][0][:, order],
        "n_shared": posterior.draws["n_shared"][0],
    }


def assert_same_posterior(first, second):
    """Independent chains differ by zero on average. The false-alarm rate is 1e-4."""
    differences = {name: first[name] - second[name] for name in first}
    zeros = {name: np.zeros(values.shape[1:]) for name, values in differences.items()}
    assert_agrees(differences, zeros, max_relative_error=0.06)


@pytest.fixture(scope="module", params=RECORDINGS)
def original(request):
    y, groups = two_groups(16)
    y = RECORDINGS[request.param](y)
    return y, groups, traces(y, groups, seed=0)


@pytest.mark.parametrize(("unit", "origin"), [(1e-90, 0), (2.54e90, 0), (1, 1e9), (-1.8, 32)])
def test_units_offset_and_sign(original, unit, origin):
    y, groups, expected = original
    assert_same_posterior(traces(y, groups, seed=1, unit=unit, origin=origin), expected)


def test_labels_that_sort_differently(original):
    y, groups, expected = original
    assert_same_posterior(traces(y, np.where(groups == "a", "z", groups), seed=1), expected)


def test_row_order_and_label_names_leave_the_draws_unchanged(original):
    y, groups, _ = original
    order = np.random.default_rng(0).permutation(len(y))
    assert_same_draws(short_fit(y[order], groups[order] == "b"), short_fit(y, groups))


def test_a_given_prior_is_in_the_units_of_the_data():
    def fit(unit, origin):
        kernel = bnp.Gaussian(
            mean=bnp.Normal(mean=origin + 2 * unit, sd=3 * unit),
            scale=bnp.Gamma(shape=2, rate=0.5 / unit**2),
        )
        return short_fit(origin + unit * y, model=bnp.Mixture(kernel=kernel)).draws

    y = np.array([-3.0, 0.5, 1.0, 4.25, 9.0])  # these, and the change of units, are exact in binary
    plain, changed = fit(1, 0), fit(1024, 4096)
    assert_allclose(changed["mean"], 4096 + 1024 * plain["mean"])
    assert_allclose(changed["scale"], 1024**2 * plain["scale"])


@pytest.mark.parametrize(
    ("values", "label"), [([-9999], "a"), ([0.5] * 30, "c")], ids=["wild value", "constant group"]
)
def test_odd_rows_do_not_spoil_the_rest(values, label):
    y, groups = two_groups(100)
    x, step = np.linspace(-14, 14, 1401, retstep=True)
    extended = np.append(y, values), np.append(groups, [label] * len(values))
    clean, odd = (
        short_fit(*data, warmup=500, draws=3000, thin=10).density(x)
        for data in ((y, groups), extended)
    )
    # An estimate from 100 rows is itself about 0.1 from the truth in total variation.
    assert (np.abs(odd.mean[:2] - clean.mean).sum(axis=1) * step / 2 < 0.05).all()
    assert (odd.upper - odd.lower)[:2].max() < 2 * (clean.upper - clean.lower).max()


@pytest.mark.parametrize("sigma", [1e-6, 1e-3, 0.3])
def test_the_mass_does_nothing_without_a_tilt(sigma):
    def n_clusters(mass):
        process = bnp.GeneralizedGamma(sigma=sigma, mass=mass, tilt=0)
        fit = short_fit(*two_groups(), bnp.Mixture(process=process), warmup=5, draws=5)
        return fit.draws["n_clusters"]

    assert_allclose(n_clusters(1e6), n_clusters(1e-3))
