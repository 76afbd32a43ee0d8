"""Posterior predictive checks and their plot."""

import numpy as np
import pytest

from bnpfast import NormalInverseGamma, predictive_check
from tests.normal.references import CONJUGATE, Y


def test_the_share_matches_the_exact_law_of_the_statistic():
    check = predictive_check(CONJUGATE, Y, np.mean, size=10_000, rng=0)
    exact = CONJUGATE.future_mean(len(Y)).sf(Y.mean())
    # Five standard errors: a false alarm about once in a million runs.
    assert check.p_upper == pytest.approx(exact, abs=5 * np.sqrt(exact * (1 - exact) / 10_000))
    assert check.p_value == 2 * check.p_upper
    assert repr(check).startswith("PredictiveCheck(mean: observed 5.34167; of 10,000 replicates")


def test_any_simulator_will_do_and_large_samples_come_in_blocks():
    sizes = []

    def simulate(m, size, *, rng):
        sizes.append(size)
        return np.full((size, m, 2), float(len(sizes)))

    check = predictive_check(simulate, np.full((2**17, 2), 2.0), np.max, size=5)
    assert check.replicated.tolist() == [1, 1, 2, 2, 3]
    assert (check.p_lower, check.p_upper, check.p_value) == (0.8, 0.6, 1)


def test_a_statistic_cannot_change_the_data():
    y = Y.copy()
    predictive_check(CONJUGATE, y, lambda y: np.median(y, overwrite_input=True), size=1, rng=0)
    assert np.array_equal(y, Y)


def test_the_plot_accounts_for_every_replicate():
    figure = pytest.importorskip("matplotlib.figure")
    y, ax = [1.0, 2.0], figure.Figure().subplots()
    check = predictive_check(NormalInverseGamma.noninformative().update(y), y, np.min, rng=0)
    assert check.plot(ax=ax) is ax
    hidden = 4000 - int(sum(bar.get_height() for bar in ax.patches))
    assert ax.get_legend().get_texts()[0].get_text() == f"replicates ({hidden} off the axis)"
    assert ax.lines[0].get_xdata()[0] == 1


def test_the_plot_refuses_what_is_not_an_axes():
    with pytest.raises(TypeError, match=r"^ax is 'left'; give matplotlib Axes"):
        predictive_check(CONJUGATE, Y, np.min, size=10, rng=0).plot(ax="left")
