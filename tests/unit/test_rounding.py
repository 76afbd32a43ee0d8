"""Rounding is read from the ties, and leaves no comb in the fitted density."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bnpfast.data.reading import read_data
from bnpfast.data.recording.rounding import EXACT, UNEVEN
from tests.unit.fits import short_fit

SIZES = [20, 300, 10**6]


def recording_of(*arguments):
    return read_data(*arguments).recordings[0]


def quantiles(n, mean=0.0, sd=1.0):
    """A normal sample without the luck."""
    return stats.norm.ppf((np.arange(n) + 0.3) / n, mean, sd)


def stacked(*groups):
    return np.concatenate(groups), np.repeat(range(len(groups)), list(map(len, groups)))


def settled_fit(y, groups=None, **options):
    return short_fit(y, groups, warmup=500, draws=300, threads=1, **options)


def distance(posterior, x, truth, group=0):
    """Total variation. A comb, even with teeth half as wide as its gaps, is over 0.3 away."""
    return np.abs(posterior.density(x).mean[group] - truth).sum() * (x[1] - x[0]) / 2


# Each maps whole numbers to what was written down, and gives the step.
RECORDINGS = {
    "whole numbers": (lambda k: k, 1),
    "sevenths": (lambda k: k / 7, 1 / 7),
    "sevenths with two decimals": (lambda k: (k / 7).round(2), 1 / 7),
    "other units": (lambda k: 32 - 1.8 * k, 1.8),
    "a large offset": (lambda k: 1e9 + k / 10, 0.1),
    "float32": (lambda k: (170 + 0.254 * k).astype(np.float32), 0.254),
    "float noise": (lambda k: (k / 10 + np.arange(len(k)) % 9) - np.arange(len(k)) % 9, 0.1),
    "a stray value": (lambda k: np.append(k, 0.37), 1),
    "a stray half": (lambda k: np.append(k, 0.5), 1),
    "a wild value": (lambda k: np.append(k, -9999), 1),
    "zeros and ones": (lambda k: k > 1, 1),
    "a Likert scale": (lambda k: k.clip(-2, 2) + 3, 1),
    "three values": (lambda k: np.select([k < 0, k < 2], [0, 5], 20), 5),
}


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("name", RECORDINGS)
def test_the_step_is_found(name, n):
    record, step = RECORDINGS[name]
    recording = recording_of(record(quantiles(n, sd=3).round()))
    assert recording.resolution == pytest.approx(step, rel=0.01)


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("logarithm", [np.log, np.log1p, np.log2, np.log10])
def test_the_step_is_found_behind_a_logarithm(logarithm, n):
    recording = recording_of(logarithm(np.exp(quantiles(n, 1, 0.6)).round().clip(1)))
    (rounding,) = recording.roundings
    assert rounding.before_logarithm
    assert rounding.step == pytest.approx(1)
    assert recording.resolution is None


@pytest.mark.parametrize("n", SIZES)
def test_one_accidental_tie_is_not_rounding(n):
    y = np.random.default_rng(0).normal(size=n)
    assert recording_of(np.append(y, y[0])).roundings == (EXACT,)


def test_distant_narrow_peaks_are_not_points_of_a_grid():
    y = np.add.outer([0, 1e6, 2e6], quantiles(100, sd=3).round()).ravel()
    assert recording_of(y).resolution == 1


@pytest.mark.parametrize("record", [np.sqrt, lambda k: (1.8 * k).round()], ids=["root", "twice"])
def test_the_cells_of_an_uneven_grid_leave_no_gaps(record):
    recording = recording_of(record(np.repeat(np.arange(20), 10)))
    cells = recording.fitted
    assert recording.roundings == (UNEVEN,)
    assert_allclose(cells.lower[2:], cells.upper[1:-1])


COARSE, FINE = quantiles(300, sd=3).round(), quantiles(400, sd=3)
GROUPS = {
    "hundredths": ((COARSE, np.repeat(FINE.round(2), 2)), [1, 0.01]),
    "not rounded": ((COARSE, FINE), [1, 0]),
    "a few not rounded": ((COARSE, FINE[::40]), [1, 0]),
    "halves": ((COARSE.clip(-2, 2), (2 * FINE).round() / 2), [1, 0.5]),
    "inches": ((2.54 * COARSE, (2.54 * FINE).round()), [2.54, 1]),
    "small groups borrow the grid": ((COARSE, [0, 0, 4, 8], [2, 2], [5]), [1, 1, 1, 1]),
}


@pytest.mark.parametrize("name", GROUPS)
def test_each_group_gets_its_own_step(name):
    groups, steps = GROUPS[name]
    assert_allclose(
        [rounding.step for rounding in recording_of(*stacked(*groups)).roundings], steps
    )


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ([COARSE], {}, "as rounded to a resolution of 1."),
        ([COARSE], {"resolution": 2}, "as rounded to a resolution of 2."),
        ([COARSE], {"resolution": 0}, "as exact"),
        ([np.log(COARSE + 10)], {}, "as logarithms of numbers rounded to a resolution of 1."),
        (stacked(COARSE, FINE), {}, "of 1 in group 0\n  exact (resolution 0) in group 1\n"),
    ],
)
def test_the_summary_says_what_was_assumed(data, options, words):
    assert words in str(short_fit(*data, **options).summary())


TOLERATED = {20: 0.2, 300: 0.06, 10**6: 0.01}  # about the error of a random sample, or more


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("name", ["whole numbers", "sevenths with two decimals", "a stray value"])
def test_rounding_leaves_no_comb(name, n):
    record, step = RECORDINGS[name]
    x = step * np.linspace(-8, 8, 801)
    posterior = settled_fit(record(quantiles(n, sd=1.5).round()))
    assert distance(posterior, x, stats.norm.pdf(x, 0, 1.5 * step)) < TOLERATED[n]


@pytest.mark.parametrize("n", SIZES)
def test_logarithms_of_small_counts_leave_no_comb(n):
    x = np.linspace(-1, 4, 801)
    posterior = settled_fit(np.log(np.exp(quantiles(n, 1.2, 0.35)).round()))
    assert distance(posterior, x, stats.norm.pdf(x, 1.2, 0.35)) < TOLERATED[n]


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("decimals", [2, 15])
def test_groups_of_different_precision_leave_no_comb(decimals, n):
    x, y = np.linspace(-8, 8, 801), quantiles(n, sd=1.5)
    posterior = settled_fit(*stacked(y.round(), y.round(decimals)))
    for group in (0, 1):
        assert distance(posterior, x, stats.norm.pdf(x, 0, 1.5), group) < TOLERATED[n]


@pytest.mark.parametrize("n", SIZES[1:])
@pytest.mark.parametrize("decimals", [0, 15])
def test_a_liking_for_round_numbers_leaves_no_comb(decimals, n):
    x, y = np.linspace(40, 200, 1601), 120 + quantiles(n, sd=18)
    recorded = np.where(np.arange(n) % 2, y.round(-1), y.round(decimals))
    posterior = settled_fit(recorded)
    assert "resolution of 10" in str(posterior.summary())
    assert distance(posterior, x, stats.norm.pdf(x, 120, 18)) < TOLERATED[n]


@pytest.mark.parametrize("shares", [[0.7, 0.3], [0.1, 0.2, 0.4, 0.2, 0.1]], ids=["0/1", "Likert"])
def test_each_answer_on_a_short_scale_gets_its_share(shares):
    posterior = settled_fit(range(len(shares)), counts=np.rint(1000 * np.array(shares)))
    answers = np.rint(posterior.sample(20_000, rng=0))
    assert_allclose([np.mean(answers == k) for k in range(len(shares))], shares, atol=0.03)


@pytest.mark.parametrize("n", [300, 10**5])
@pytest.mark.parametrize(("peak_sd", "decimals"), [(0, 15), (0, 2), (0.01, 2)])
def test_a_real_peak_shows_and_spares_the_rest(peak_sd, decimals, n):
    y = np.append(quantiles(n), 0.5 + peak_sd * quantiles(n // 3)).round(decimals)
    posterior = settled_fit(y)
    assert np.mean(np.abs(posterior.sample(20_000, rng=0) - 0.5) < 0.1) > 0.25
    x = np.linspace(-4, 0, 401)
    assert distance(posterior, x, 0.75 * stats.norm.pdf(x)) < 0.03
