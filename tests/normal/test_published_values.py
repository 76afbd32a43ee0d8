"""Textbook results on Newcomb's speed of light and on midges' wings."""

import numpy as np
import pytest

from bnpfast import Mixture, NormalInverseGamma, SemiConjugateNormal, predictive_check
from tests.shared_files import read_data

LAST_DIGIT = 5e-7


def test_newcomb_interval():
    posterior = NormalInverseGamma.noninformative().update(read_data("newcomb")["value"])
    interval = posterior.marginal_mean().interval(0.95)
    assert interval == pytest.approx((23.570591, 28.853652), abs=LAST_DIGIT)


def test_normal_model_misses_newcombs_minimum_but_not_his_variance():
    y = read_data("newcomb")["value"]
    posterior = NormalInverseGamma.noninformative().update(y)
    assert predictive_check(posterior, y, np.min, rng=0).p_value < 0.001
    assert predictive_check(posterior, y, np.var, rng=0).p_value > 0.9


def test_a_mixture_copes_with_newcombs_minimum():
    y = read_data("newcomb")["value"]
    assert predictive_check(Mixture().fit(y, rng=0), y, np.min, rng=0).p_value > 0.05


def test_conjugate_midge():
    prior = NormalInverseGamma.from_prior_variance(mean=1.9, kappa=1, df=1, variance=0.01)
    posterior = prior.update(read_data("midge")["wing_length"])
    assert (posterior.mean, posterior.variance) == pytest.approx((1.814, 0.015324), abs=LAST_DIGIT)
    assert posterior.marginal_mean().interval(0.95) == pytest.approx(
        (1.726778, 1.901222), abs=LAST_DIGIT
    )


def test_semi_conjugate_midge():
    prior = SemiConjugateNormal(mean=1.9, sd=0.95, shape=0.5, scale=0.005)
    mean = prior.update(read_data("midge")["wing_length"]).marginal_mean()
    assert mean.ppf([0.025, 0.5, 0.975]) == pytest.approx(
        [1.709248, 1.804657, 1.900306], abs=LAST_DIGIT
    )
