"""The quick calibration. Right posteriors fail any of its cases at most once in 1,000 seeds."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import bnpfast as bnp
from tests.calibration.cases import CASES, LINE, STABLE, TWO, mixture
from tests.calibration.mixtures import exactly
from tests.calibration.ranks import N_DRAWS, alarms, draw_ranks, memory, p_values

QUICK = {name: case for name, case in CASES.items() if case.quick}


def quick_alarms(name, **changes):
    design = replace(QUICK[name].design, **changes)
    return alarms(p_values(draw_ranks(design, QUICK[name].quick, name)), len(QUICK))


@pytest.mark.parametrize("name", QUICK)
def test_ranks_are_uniform(name):
    assert not quick_alarms(name)


# ---- The same trials, with something wrong ----


def test_a_wrong_prior_is_caught():
    wrong = mixture(replace(STABLE, sigma=bnp.Beta(6, 7)), TWO, 1).model
    assert "location of sigma" in quick_alarms("stable", fitted_model=wrong)


def test_an_overconfident_prior_is_caught():
    kernel = replace(LINE, kappa=bnp.Gamma(shape=30, rate=150))
    wrong = mixture(STABLE, TWO, 1, kernel).model
    assert "spread of kappa" in quick_alarms("stable", fitted_model=wrong)


def test_a_wrong_hierarchy_is_caught():
    model = QUICK["hierarchy"].design.model
    wrong = replace(model, sharing=replace(model.sharing, concentration=1000))
    assert "location of n_shared" in quick_alarms("hierarchy", fitted_model=wrong)


def test_censored_values_taken_as_exact_are_caught():
    def clipped(y, groups):
        return exactly(y.clip(-1, 1), groups)

    smooth = replace(QUICK["censored"].design.model, support=(None, None))  # or piles are inferred
    assert "location of scale" in quick_alarms("censored", record=clipped, fitted_model=smooth)


def test_ignored_late_entry_is_caught():
    assert "location of cumulative[0, 1]" in quick_alarms("fading", ignores_entry=True)


def test_a_wrong_normal_prior_is_caught():
    wrong = bnp.NormalInverseGamma(mean=1, kappa=0.5, shape=3, scale=3)
    assert "location of variance" in quick_alarms("conjugate", fitted_model=wrong)


def test_a_fit_that_ignores_the_data_is_caught_by_the_likelihood_alone():
    class Unmoved:
        def update(self, y):
            return QUICK["conjugate"].design.model

    found = quick_alarms("conjugate", fitted_model=Unmoved())
    assert found.keys() == {"location of likelihood", "spread of likelihood"}


# ---- The statistics ----


class Coins:
    """Nearly every value ties. A stuck chain repeats its first draw."""

    def __init__(self, *, is_stuck=False):
        self.is_stuck = is_stuck

    def trial(self, rng):
        coins = rng.random(N_DRAWS + 1) < 0.3
        draws = coins[1::3].repeat(3) if self.is_stuck else coins[1:]
        return {"coin": coins[0]}, {"coin": draws}


def test_ties_are_broken_at_random():
    ranks = draw_ranks(Coins(), 3000, "coins")["coin"][:, 0]
    assert stats.chisquare(np.bincount(ranks)).pvalue > 1e-4


def test_memory_shows_a_stuck_chain():
    free, stuck = (memory(draw_ranks(Coins(is_stuck=s), 1000, "coins")) for s in (False, True))
    assert abs(free) < 0.1 < 0.4 < stuck


def test_p_values_are_exact():
    """Three trials all have the top rank once in 13 ** 3, and an end rank 8 times as often."""
    found = p_values({"x": np.full((3, 1), N_DRAWS)})
    assert found == pytest.approx({"location of x": 2 / 13**3, "spread of x": 16 / 13**3})
