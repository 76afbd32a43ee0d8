"""The law of the number of clusters, and parameters chosen from its mean."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import bnpfast as bnp
from bnpfast.prior import calibrate, n_clusters
from tests.exactness.cases import describe
from tests.prior.cases import ALL, enumerated, process_and_z


def dense(law, n):
    return np.bincount(law.counts, law.probabilities, n + 1)


@pytest.mark.parametrize("case", ALL, ids=describe)
def test_against_enumeration(case):
    partitions, chances = enumerated(case | {"z": 0.5}, [5])
    exact = np.bincount(partitions.max(axis=1) + 1, chances)
    np.testing.assert_allclose(dense(n_clusters(process_and_z(case)[0], 5), 5), exact, atol=2e-6)


def restaurant_law(sigma, strength, n):
    chances, counts = np.eye(1, n + 1, 1)[0], np.arange(n + 1)
    for seated in range(1, n):
        moved = chances * (strength + sigma * counts) / (strength + seated)
        chances += np.roll(moved, 1) - moved
    return chances


def pitman_yor(sigma, strength):
    if sigma == 0:
        return bnp.Dirichlet(mass=strength)
    return bnp.PitmanYor(sigma=sigma, strength=strength) if strength else bnp.Stable(sigma=sigma)


RESTAURANTS = [(0, 0.01), (0, 1), (0, 1e6), (0.02, 0), (0.5, 0), (0.95, 0), (0.3, 40), (0.999, 2)]


@pytest.mark.parametrize("n", [1, 2, 1500])
@pytest.mark.parametrize(("sigma", "strength"), RESTAURANTS)
def test_against_the_restaurant_recursion(sigma, strength, n):
    law = n_clusters(pitman_yor(sigma, strength), n)
    assert np.abs(dense(law, n) - restaurant_law(sigma, strength, n)).sum() < 1e-7


def restaurant_mean(sigma, strength, n):
    if sigma == 0:
        return strength * (special.digamma(strength + n) - special.digamma(strength))
    growth = special.poch(strength + n, sigma) / special.poch(strength + 1, sigma - 1)
    return (growth - strength) / sigma


@pytest.mark.parametrize(
    ("sigma", "strength", "n"), [*((*pair, 10**6) for pair in RESTAURANTS), (0, 1, 10**7)]
)
def test_means_of_large_samples(sigma, strength, n):
    law = n_clusters(pitman_yor(sigma, strength), n)
    assert law.mean == pytest.approx(restaurant_mean(sigma, strength, n), rel=1e-7)


def test_a_whole_law_at_a_million_rows():
    n = 10**6
    law = n_clusters(bnp.Stable(sigma=0.5), n)
    k = law.counts
    exact = stats.binom.pmf(n - 1, 2 * n - k - 1, 0.5)
    assert np.abs(law.probabilities - exact).sum() < 1e-7
    assert law.sd == pytest.approx(np.sqrt(exact @ k**2 - (exact @ k) ** 2))
    assert law.interval(0.9) == tuple(k[np.searchsorted(exact.cumsum(), [0.05, 0.95])])


def test_the_default_sigma_follows_the_rows():
    n, prior = 10**6, stats.beta(1, 100)
    exact = integrate.quad(lambda sigma: prior.pdf(sigma) * restaurant_mean(sigma, 0, n), 0, 1)[0]
    assert n_clusters(bnp.Stable(), n).mean == pytest.approx(exact, rel=1e-6)


def test_a_law_with_a_sharp_edge():
    """No sigma gives fewer clusters than 0 does, and a large strength leaves little spread."""
    n = 10**6
    exact = integrate.quad(restaurant_mean, 0, 1, args=(1e6, n))[0]
    law = n_clusters(bnp.PitmanYor(sigma=bnp.Beta(1, 1), strength=1e6), n)
    assert law.mean == pytest.approx(exact, rel=1e-6)


def test_a_small_tilt_lets_two_distant_sigmas_give_one_count():
    def law(sigma):
        return dense(n_clusters(bnp.GeneralizedGamma(sigma=sigma, mass=1e6, tilt=1e-12), 25), 25)

    nodes, weights = special.roots_sh_legendre(120)
    mixed = weights @ np.array([law(sigma) for sigma in nodes])
    np.testing.assert_allclose(law(bnp.Beta(1, 1)), mixed, atol=1e-7)


def test_a_gamma_mass_makes_a_pitman_yor_process():
    process = bnp.GeneralizedGamma(sigma=0.6, mass=bnp.Gamma(shape=3 / 0.6, rate=1 / 0.6))
    assert n_clusters(process, 10**6).mean == pytest.approx(restaurant_mean(0.6, 3, 10**6))


@pytest.mark.parametrize(
    ("family", "given", "chosen"),
    [
        (bnp.Stable, {}, "sigma"),
        (bnp.Dirichlet, {}, "mass"),
        (bnp.PitmanYor, {}, "sigma"),
        (bnp.PitmanYor, {"sigma": 0.2}, "strength"),
        (bnp.GeneralizedGamma, {}, "sigma"),
        (bnp.GeneralizedGamma, {"sigma": 0.2, "tilt": 3}, "mass"),
        (bnp.GeneralizedGamma, {"mass": 100, "tilt": 1e-12}, "sigma"),
    ],
)
def test_calibration_reaches_its_target(family, given, chosen):
    process = calibrate(family, n=200, clusters=25, **given)
    assert process == family(**given, **{chosen: getattr(process, chosen)})
    assert n_clusters(bnp.Mixture(process=process).process, 200).mean == pytest.approx(25)


def test_an_impossible_target_gets_the_range():
    least = restaurant_mean(0.5, 0, 100)
    with pytest.raises(
        ValueError, match=f"strength can only give means between {least:.6g} and 100"
    ):
        calibrate(bnp.PitmanYor, n=100, clusters=5, sigma=0.5)
