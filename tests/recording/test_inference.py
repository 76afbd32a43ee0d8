"""Which bounds, masses, counts and copies are inferred, and which are not."""

import numpy as np
import pytest
from numpy import inf
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from bnpfast.mixture.problem import MixtureProblem
from tests.unit.fits import UNBOUNDED, assert_same_draws, short_fit

RNG = np.random.default_rng(0)
NORMAL, POSITIVE, COUNTS = RNG.normal(size=300), RNG.lognormal(size=300), RNG.poisson(2, 300)
SHARES, IS_SPECIAL = RNG.beta(2, 1, 300), RNG.random(300) < 0.3
MATRIX = RNG.normal(size=(200, 3))


def problem_of(y, groups=None, **model):
    return MixtureProblem.of(bnp.Mixture(**model), y, groups)


# The values, their ends, their masses, and whether they are counts.
CASES = {
    "both signs": (NORMAL, (-inf, inf), [], False),
    "far from zero": (170 + 10 * NORMAL, (-inf, inf), [], False),
    "whole and far from zero": ((170 + 10 * NORMAL).round(), (-inf, inf), [], False),
    "too few": (POSITIVE[:5], (-inf, inf), [], False),
    "censored at zero": (bnp.Interval([-inf, *POSITIVE], [0, *POSITIVE]), (-inf, inf), [], False),
    "positive": (POSITIVE, (0, inf), [], False),
    "negative": (-POSITIVE, (-inf, 0), [], False),
    "small": (POSITIVE / POSITIVE.max(), (0, inf), [], False),
    "just under 100": (99.9 + 3 * (NORMAL - NORMAL.max()), (-inf, inf), [], False),
    "shares": (SHARES, (0, 1), [], False),
    "percentages": (100 * SHARES, (0, 100), [], False),
    "zeros": (POSITIVE * IS_SPECIAL, (0, inf), [0], False),
    "top-coded": (POSITIVE.clip(max=3), (0, 3), [3], False),
    "a floor": (50 + NORMAL.clip(-1), (49, inf), [49], False),
    "no change": (NORMAL * ~IS_SPECIAL, (-inf, inf), [0], False),
    "no change, rounded": ((NORMAL * ~IS_SPECIAL).round(2), (-inf, inf), [0], False),
    "counts": (COUNTS, (0, inf), [0], True),
    "rare counts": (IS_SPECIAL, (0, inf), [0], True),
    "scores": ((35 + 25 * NORMAL).round().clip(0, 60), (0, 60), [0, 60], True),
    "prices": ((1e5 * np.append(POSITIVE, POSITIVE[0])).round(), (0, inf), [], False),
    "tens": (10 * COUNTS, (0, inf), [0], False),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_inferred(name):
    y, ends, masses, are_counts = CASES[name]
    support = problem_of(y).scaling.support
    assert (support.low, support.high) == ends
    assert [mass.value for mass in support.masses] == masses
    assert support.is_discrete == are_counts
    plain = MixtureProblem.of(UNBOUNDED, y).scaling.support
    assert plain.is_continuous
    assert not plain.is_bounded


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("positive", "Support (0, inf), as the values suggest; support=(None, None) turns"),
        ("zeros", "taken as exact"),
        ("top-coded", f"Point mass at 3: {(POSITIVE >= 3).sum()} rows."),
        ("counts", "taken as counts"),
    ],
)
def test_the_summary_says_so(name, words):
    assert words in str(short_fit(CASES[name][0]).summary())


def test_a_bound_changes_with_the_units():
    small, large = short_fit(POSITIVE), short_fit(1024 * POSITIVE)
    assert_allclose(large.quantile(0.1).draws, 1024 * small.quantile(0.1).draws, rtol=1e-6)


def test_priors_in_the_units_of_the_data_keep_their_scale():
    kernel = bnp.Gaussian(mean=2, scale=1)
    plain = bnp.Mixture(kernel=kernel, support=(None, None))
    assert_same_draws(*(short_fit(POSITIVE, model=m) for m in (bnp.Mixture(kernel=kernel), plain)))
    counts = problem_of(COUNTS, kernel=kernel).scaling.support
    assert counts.is_discrete
    assert not counts.link.is_bounded


def test_a_row_outside_the_pilot_of_a_huge_sample_refutes_a_bound(monkeypatch):
    monkeypatch.setattr("bnpfast.data.input.table.PIECE_ROWS", 500)
    y = np.random.default_rng(0).exponential(size=20_000)
    assert problem_of(y).scaling.support.low == 0
    assert problem_of([*y, -0.1]).scaling.support.low == -inf
    assert [mass.value for mass in problem_of([*y, 0]).scaling.support.masses] == [0]


@pytest.mark.parametrize("y", [NORMAL[:200], (1e4 * POSITIVE[:200]).round(), MATRIX])
def test_weights_are_told_from_counts_before_the_fit(y):
    with pytest.warns(UserWarning, match="Weights are not counts") as caught:
        bnp.Mixture()._prepare(y, counts=20 + np.arange(200))
    assert len(caught) == 1


ROUNDED = MATRIX[:, 0].round(1)
REPEATS_BY_CHANCE = {
    "coarse": MATRIX.round(),
    "functions of one column": np.column_stack([ROUNDED, ROUNDED**2, np.exp(ROUNDED)]),
    "a rare flag": np.column_stack([ROUNDED, np.arange(200) < 3]),
    "one mass": np.where(IS_SPECIAL[:200, None], 0, MATRIX),
}


@pytest.mark.parametrize("name", REPEATS_BY_CHANCE)
def test_rows_that_are_not_copies_are_all_fitted(name):
    assert problem_of(REPEATS_BY_CHANCE[name]).roster.n_rows == 200


def test_copies_share_the_answers_of_their_original(tmp_path):
    short_fit(np.tile(MATRIX[:50], (3, 1))).save(tmp_path / "fit.npz")
    posterior = bnp.load(tmp_path / "fit.npz")
    assert "copies of other rows: 100." in str(posterior.summary())
    assert_array_equal(
        posterior.loo().pointwise, np.tile(short_fit(MATRIX[:50]).loo().pointwise, 3)
    )
