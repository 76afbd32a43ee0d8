"""Choosing a way of sharing, and the priors of a hierarchy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bnpfast as bnp
from bnpfast.model.priors import draw_parameter
from tests.exactness.agreement import assert_agrees
from tests.unit.fits import PAPER, assert_same_draws, short_fit, two_groups

Y, GROUPS = two_groups(10)


def test_several_groups_get_a_hierarchy_and_one_gets_a_single_measure():
    several, one = short_fit(Y, GROUPS), short_fit(Y)
    assert several.model == bnp.Mixture(sharing=bnp.Hierarchical())
    assert "z" not in several.draws
    assert one.model == PAPER
    assert_same_draws(one, short_fit(Y, model=PAPER))
    assert "shift" in short_fit(Y, model=several.model).draws


def test_z_selects_the_papers_prior():
    assert PAPER.process == bnp.Stable()
    for model in (bnp.Mixture(z=0), bnp.Mixture.from_paper(Y)):
        draws = short_fit(Y, GROUPS, model).draws
        assert "z" in draws
        assert "shift" not in draws


def test_fixed_scales_come_back_as_they_were_given():
    given = {"concentration": 3, "shift": 250, "stretch": 0, "drift": 0.5}
    draws = short_fit(100 * Y, GROUPS, bnp.Mixture(sharing=bnp.Hierarchical(**given))).draws
    for name, value in given.items():
        assert_allclose(draws[name], value)
    assert (draws["group_stretch"] == 1).all()


@pytest.mark.parametrize(
    ("prior", "law"),
    [
        (bnp.LogLogistic(median=40, shape=3), stats.fisk(3, scale=40)),
        (bnp.Gamma(shape=3, rate=0.1), stats.gamma(3, scale=10)),
    ],
    ids=["log-logistic", "gamma"],
)
def test_a_prior_on_the_shift_is_in_the_datas_units(prior, law):
    """The rows say nothing of it, as the base measure's mean is all but flat and takes it up."""
    kernel = bnp.Gaussian(mean=bnp.Normal(mean=0, sd=1e5))
    model = bnp.Mixture(sharing=bnp.Hierarchical(shift=prior), kernel=kernel)
    shift = model.fit(10 * Y, chains=1, draws=10_000, thin=3, rng=0).draws["shift"][0]
    levels = np.array([0.1, 0.5, 0.9])
    assert_agrees({"below": shift[:, None] < law.ppf(levels)}, {"below": levels})


def test_draws_of_a_log_logistic_prior():
    rng, prior = np.random.default_rng(0), bnp.LogLogistic(median=2, shape=1.5)
    draws = [draw_parameter(prior, rng) for _ in range(4000)]
    assert stats.kstest(draws, stats.fisk(1.5, scale=2).cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: bnp.Mixture(z=0.5, sharing=bnp.Hierarchical()), ValueError, "either z or sharing"),
        (lambda: bnp.Mixture(sharing=bnp.Hierarchical), TypeError, r"give Hierarchical\(\)"),
        (lambda: bnp.Hierarchical(concentration=0), ValueError, "concentration is 0; give a pos"),
        (lambda: bnp.Hierarchical(shift=-1), ValueError, "shift is -1; give a positive one, or 0"),
        (lambda: bnp.Hierarchical(stretch=1e13), ValueError, r"to 1e\+12, or 0"),
        (lambda: bnp.Hierarchical(drift=np.nan), ValueError, "drift is nan"),
        (lambda: bnp.Hierarchical(drift=bnp.Beta(1, 1)), TypeError, "Gamma or LogLogistic"),
        (lambda: bnp.LogLogistic(median=0, shape=1), ValueError, "median is 0"),
        (lambda: bnp.LogLogistic(median=1, shape=-1), ValueError, "shape is -1"),
        (lambda: bnp.Dirichlet(mass=bnp.LogLogistic(median=1, shape=1)), TypeError, "Gamma prior"),
        (
            lambda: bnp.Mixture(sharing=bnp.Hierarchical(shift=1e20)).fit(Y, GROUPS),
            ValueError,
            "shift is 1e.20, out of all proportion",
        ),
    ],
)
def test_bad_input(make, error, message):
    with pytest.raises(error, match=message):
        make()
