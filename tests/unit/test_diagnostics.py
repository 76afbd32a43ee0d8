"""R-hat and effective sample sizes, against ArviZ wherever it defines them."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

from bnpfast._core import native
from bnpfast.results.diagnostics import COUNT_TARGET, CURVE_TARGET, diagnose, judge


def autoregressive(correlation, n_chains=4, n_draws=500):
    """Five traces, with shape (trace, chain, draw)."""
    noise = np.random.default_rng(0).normal(size=(5, n_chains, n_draws))
    return lfilter([1], [1, -correlation], noise)


def with_one_chain_stuck(traces):
    traces[:, 0] = traces[:, 0, :1]
    return traces


TRACES = {
    "independent": autoregressive(0),
    "autocorrelated": autoregressive(0.9),
    "random walk": autoregressive(1),
    "antithetic": autoregressive(-0.4),
    "strongly antithetic": autoregressive(-0.95),
    "heavy tails": np.exp(5 * autoregressive(0.5)),
    "counts": np.rint(autoregressive(0.7)),
    "coin flips": (autoregressive(0.7) > 0.5).astype(float),
    "one chain apart": autoregressive(0.5) + np.array([[0], [0], [0], [2]]),
    "one chain wider": autoregressive(0.5) * np.array([[1], [1], [1], [4]]),
    "one chain stuck": with_one_chain_stuck(autoregressive(0.5)),
    "seven chains": autoregressive(0.6, n_chains=7),
    **{f"{n} draws": autoregressive(0.6, n_draws=n) for n in (4, 5, 6, 9, 14, 33, 501)},
}


def arviz_sample_sizes(traces):
    """Splitting drops an odd middle draw, which only ArviZ still counts in the tail quantiles."""
    half = traces.shape[-1] // 2
    halves = np.concatenate([traces[..., :half], traces[..., -half:]], axis=-1)
    bulk = array_stats.ess(traces, method="bulk")
    return np.column_stack([bulk, array_stats.ess(halves, method="tail", prob=(0.05, 0.95))])


@pytest.mark.parametrize("name", TRACES)
def test_matches_arviz(name):
    traces = TRACES[name]
    rhat, sizes = array_stats.rhat(traces), arviz_sample_sizes(traces)
    assert_allclose(native.diagnose(traces), np.column_stack([rhat, sizes]), rtol=1e-6)
    assert_allclose(diagnose(traces), np.column_stack([rhat, sizes.min(axis=1)]), rtol=1e-6)


def test_one_chain_has_the_sample_sizes_of_arviz():
    traces = autoregressive(0.8, n_chains=1)
    assert_allclose(native.diagnose(traces)[:, 1:], arviz_sample_sizes(traces), rtol=1e-6)


def test_one_chain_is_judged_by_its_halves():
    steady = autoregressive(0, n_chains=1, n_draws=4000)
    assert (diagnose(steady)[:, 0] < CURVE_TARGET.rhat).all()
    assert (diagnose(steady + np.linspace(0, 3, 4000))[:, 0] > COUNT_TARGET.rhat).all()


@pytest.mark.parametrize("value", [0, 0.1, 7e200])
def test_the_same_constant_in_all_chains_is_settled(value):
    assert_array_equal(diagnose(np.full((4, 100), value)), [1, 400])


@pytest.mark.parametrize("values", [(2, 2, 2, 3), (2, 2, 3, 3)], ids=str)
def test_chains_stuck_at_different_counts_are_not(values):
    rhat, _ = diagnose(np.repeat(values, 100).reshape(4, 100))
    assert rhat == np.inf


@pytest.mark.parametrize("n_draws", [1, 2, 3])
def test_too_few_draws_never_pass(n_draws):
    assert_array_equal(diagnose(autoregressive(0, n_draws=n_draws)), [[np.inf, 0]] * 5)


def test_leading_axes_and_strides_do_not_matter():
    traces = autoregressive(0.5)[:4]
    strided = np.asfortranarray(traces.reshape(2, 2, 4, -1))
    assert_array_equal(diagnose(strided), diagnose(traces).reshape(2, 2, 2))


@pytest.mark.parametrize(
    ("figures", "passed", "worst"),
    [
        ([(1.0, 400), (1.01, 900)], True, "1"),
        ([(1.0, 399), (1.01, 900)], False, "0"),
        ([(1.0, 399), (1.02, 900)], False, "1"),
        ([(1.0, 900), (np.nan, 900)], False, "1"),
    ],
)
def test_a_check_blames_the_quantity_that_fails_it(figures, passed, worst):
    check = judge("curve", np.array(figures), CURVE_TARGET, str)
    assert (check.passed, check.worst) == (passed, worst)
