"""A support bounds the density, and results stay in the user's units."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import trapezoid

import bnpfast as bnp
from bnpfast.data.reading import read_data
from bnpfast.model.support import Support, read_support
from tests.unit.fits import assert_same_draws, short_fit

SHARES = np.random.default_rng(0).beta(2, 4, 100)
SUPPORTS = ["positive", (0, 1), (-3, 40), (None, 1), (-2, np.inf)]


@pytest.fixture(scope="module", params=SUPPORTS, ids=str)
def fitted(request):
    model = bnp.Mixture(support=request.param)
    return read_support(request.param), short_fit(SHARES, model=model, warmup=200, draws=200)


def test_the_density_integrates_to_one(fitted):
    support, posterior = fitted
    x = np.unique(support.from_line(np.linspace(-15, 15, 6001)))
    assert_allclose(trapezoid(posterior.density(x).mean, x), 1, atol=3e-3)


def test_the_density_is_zero_on_the_boundary_and_beyond(fitted):
    support, posterior = fitted
    x = np.array([support.low - 1, support.low, support.high, support.high + 1])
    assert_array_equal(posterior.density(x[np.isfinite(x)]).draws, 0)


def test_simulated_values_stay_inside(fitted):
    support, posterior = fitted
    values = np.append(posterior.sample(10_000, rng=0), support.from_line(np.array([-1e9, 1e9])))
    assert ((support.low < values) & (values < support.high)).all()


def test_under_a_given_prior_positive_values_are_fitted_as_their_logarithms():
    x, kernel = np.array([0.1, 0.3, 0.9]), bnp.Gaussian(mean=-1)
    positive = short_fit(SHARES, model=bnp.Mixture(kernel=kernel, support="positive"))
    logged = short_fit(np.log(SHARES), model=bnp.Mixture(kernel=kernel))
    assert_allclose(positive.density(x).draws, logged.density(np.log(x)).draws / x)


@pytest.mark.parametrize(("resolution", "reach"), [("auto", [0.1, 0.85]), (0.3, [0.15, 0.85])])
def test_under_the_logit_a_value_on_the_boundary_is_censored_near_it(resolution, reach):
    y, support = [0, 0.2, 0.43, 0.7, 1], Support.between(0, 1)
    sample = read_data(y, resolution=resolution, support=support).sample
    cells = sample.layout.table
    assert (cells.lower[0], cells.upper[-1]) == (-np.inf, np.inf)
    assert_allclose(sample.scalings[0].restore(np.array([cells.upper[0], cells.lower[-1]])), reach)


def test_an_interval_that_only_touches_the_support_is_on_its_boundary():
    model = bnp.Mixture(support="positive")
    touching = short_fit(bnp.Interval([-np.inf, *SHARES], [0, *SHARES]), model=model)
    assert_same_draws(touching, short_fit([0, *SHARES], model=model))
    assert "Point mass at 0: 1 row." in str(touching.summary())
