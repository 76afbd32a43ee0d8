"""New rows from a fitted mixture. Each statistical test has a false-alarm rate of 1e-4."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats
from scipy.integrate import trapezoid

import bnpfast as bnp
from tests.unit.fits import short_fit, two_groups

FALSE_ALARM_RATE = 1e-4


@pytest.fixture(scope="module")
def posterior():
    """This kernel keeps components wide enough for a grid to integrate them."""
    model = bnp.Mixture(kernel=bnp.Gaussian(mean=0, kappa=0.1, shape=10, scale=10))
    return short_fit(*two_groups(10), model, warmup=200, draws=200)


def chances_between(posterior, low, high):
    """Of shape (draw, group)."""
    x = np.linspace(low, high, 401)
    return trapezoid(posterior.density(x).draws, x).reshape(-1, 2)


@pytest.mark.parametrize(("position", "group"), [(0, "a"), (1, "b")])
def test_values_follow_the_mean_density(posterior, position, group):
    edges = np.array([-60, -9, -7, -4, -1, 0, 1, 4, 7, 9, 60])
    expected = np.array(
        [chances_between(posterior, *edges[i : i + 2])[:, position].mean() for i in range(10)]
    )
    seen = np.histogram(posterior.sample(50_000, group, rng=0), edges)[0]
    assert stats.chisquare(seen, seen.sum() * expected / expected.sum()).pvalue > FALSE_ALARM_RATE


def test_the_rows_of_a_replicate_share_one_draw(posterior):
    m, size = 50, 4000
    chances = chances_between(posterior, -60, -4)[:, 0]
    expected = stats.binom.pmf(np.arange(m + 1)[:, None], m, chances).mean(axis=1)
    unshared = stats.binom.pmf(np.arange(m + 1), m, chances.mean())
    below = (posterior.sample_future(m, size, "a", rng=0) < -4).sum(axis=1)
    seen = np.bincount(below, minlength=m + 1) / size
    limit = np.sqrt(np.log(2 / FALSE_ALARM_RATE) / (2 * size))  # Dvoretzky, Kiefer and Wolfowitz
    assert np.abs(np.cumsum(seen - expected)).max() < limit
    assert np.abs(np.cumsum(seen - unshared)).max() > limit


def test_neighbouring_replicates_are_independent(posterior):
    means = posterior.sample_future(50, 4000, "a", rng=0).mean(axis=1)
    assert stats.spearmanr(means[1:], means[:-1]).pvalue > FALSE_ALARM_RATE


def test_the_seed_decides_the_values(posterior):
    first, again, other = (posterior.sample_future(3, 5, "b", rng=seed) for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert first.shape == (5, 3)
    assert (first != other).all()


def test_no_replicates(posterior):
    assert posterior.sample_future(3, 0, "a").shape == (0, 3)


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        ("m is 0", (0, 5, "a")),
        ("size is -1", (1, -1, "a")),
        ("would hold 1,000,000,000,000 numbers", (10**6, 10**6, "a")),
        ("group is None", (1, 5)),
        ("group is 'c'", (1, 5, "c")),
    ],
)
def test_bad_arguments(posterior, message, arguments):
    with pytest.raises(ValueError, match=message):
        posterior.sample_future(*arguments)
