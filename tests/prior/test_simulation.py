"""Draws from the prior. Each statistical check has a false-alarm rate of 1e-4."""

import numpy as np
import pytest
from scipy import integrate, stats

import bnpfast as bnp
from bnpfast.prior import correlation, n_clusters, simulate, simulate_counts
from bnpfast.prior.partitions import draw_partition
from tests.exactness.agreement import FALSE_ALARM_RATE, assert_agrees
from tests.exactness.cases import describe
from tests.long import long
from tests.prior.cases import ALL, FIXED, enumerated, p_value, process_and_z

KERNEL = bnp.Gaussian(mean=2, kappa=0.5, shape=3, scale=1.5)


def p_value_of_partitions(drawn_case, exact_case, sizes, n_later=0, draws=8000):
    rng, first_sizes = np.random.default_rng(0), np.array(sizes, np.uintp) - n_later
    process, z = process_and_z(drawn_case)
    drawn = [draw_partition(process, z, first_sizes, rng, n_later) for _ in range(draws)]
    return p_value(drawn, first_sizes, *enumerated(exact_case, sizes))


@pytest.mark.parametrize("case", ALL, ids=describe)
def test_partitions_against_enumeration(case):
    assert p_value_of_partitions(case, case, [2, 2]) > FALSE_ALARM_RATE


@pytest.mark.parametrize("case", [*FIXED[::2], *long(FIXED[1::2])], ids=describe)
def test_three_groups(case):
    assert p_value_of_partitions(case, case, [1, 2, 1]) > FALSE_ALARM_RATE


@pytest.mark.parametrize("case", [*FIXED[1::2], *long(FIXED[::2])], ids=describe)
def test_later_rows_come_from_the_same_measures(case):
    assert p_value_of_partitions(case, case, [2, 2], n_later=1) > FALSE_ALARM_RATE


def test_a_wrong_z_is_caught():
    assert p_value_of_partitions(FIXED[0] | {"z": 0.5}, FIXED[0], [2, 2]) < FALSE_ALARM_RATE


@pytest.mark.parametrize(
    "process",
    [
        bnp.Stable(),
        bnp.Stable(sigma=bnp.Beta(0.01, 0.01)),
        bnp.Dirichlet(mass=1e-12),
        bnp.Dirichlet(mass=bnp.Gamma(shape=0.05, rate=0.01)),
        bnp.GeneralizedGamma(sigma=0.6, mass=5, tilt=0.1),
        bnp.PitmanYor(sigma=0.4, strength=1e-12),
    ],
    ids=repr,
)
def test_each_group_has_the_law_of_one_alone(process):
    """Most of these spread u over more orders of magnitude than a float has."""
    model = bnp.Mixture(process=process, z=0.5)
    counts = simulate_counts(model, [60, 60], draws=3000, rng=0)["n_clusters"]
    law = n_clusters(simulate(model, [60, 60], rng=0).model.process, 60)
    assert_agrees({"count": counts}, {"count": [law.mean] * 2})


@pytest.mark.parametrize("process", [bnp.Dirichlet(mass=1e-12), bnp.Stable(sigma=1e-6)], ids=repr)
def test_sharing_when_one_atom_has_all_the_weight(process):
    counts = simulate_counts(bnp.Mixture(process=process, z=0.4), [50, 50], draws=3000, rng=0)
    assert_agrees({"shared": counts["n_shared"]}, {"shared": 0.6 / 1.4})


@pytest.mark.parametrize("process", [bnp.Stable(sigma=0.95), bnp.Dirichlet(mass=1e6)], ids=repr)
@pytest.mark.parametrize("sharing", [{"z": 0.3}, {"sharing": bnp.Hierarchical(concentration=1e4)}])
def test_the_truth_matches_the_labels(process, sharing):
    data = simulate(bnp.Mixture(process=process, **sharing), [60_000, 1, 40_000], rng=0)
    present = np.array([np.bincount(data.labels, data.groups == g) > 0 for g in range(3)])
    assert present.sum(axis=1).tolist() == data.truth["n_clusters"].tolist()
    assert present.any(axis=0).sum() == data.truth["n_clusters_total"] == len(data.atoms.mean)
    assert (present.sum(axis=0) > 1).sum() == data.truth["n_shared"] > 0


def test_atoms_and_values_have_the_kernels_laws():
    model = bnp.Mixture(process=bnp.Dirichlet(mass=5000), kernel=KERNEL, support="positive")
    data = simulate(model, 10_000, rng=0)
    mean, sd = data.atoms.mean, data.atoms.sd
    for values, law in [
        (sd**2, stats.invgamma(3, scale=1.5)),
        ((mean - 2) / sd, stats.norm(0, 2**0.5)),
        ((np.log(data.y) - mean[data.labels]) / sd[data.labels], stats.norm()),
    ]:
        assert stats.kstest(values, law.cdf).pvalue > FALSE_ALARM_RATE / 3


def test_default_priors_take_their_units_from_a_sample():
    like = 50 + 7 * stats.norm.ppf(np.linspace(0, 1, 2001)[1:-1])
    standard, scaled = (simulate(bnp.Mixture(), 30, like=y, rng=0) for y in (None, like))
    spread = scaled.model.kernel.mean.sd
    assert spread == pytest.approx(7, rel=0.01)
    np.testing.assert_allclose(scaled.y, 50 + spread * standard.y)
    assert scaled.truth["scale"] == pytest.approx(spread**2 * standard.truth["scale"])


def test_the_spelled_out_model_has_the_defaults_of_a_fit():
    y = np.random.default_rng(0).normal(30, 4, 40)
    data = simulate(bnp.Mixture(), 40, like=y, rng=0)
    default, spelled = (m.fit(y, draws=4, warmup=0, rng=0) for m in (bnp.Mixture(), data.model))
    assert data.truth.keys() <= default.draws.keys()
    for name in data.truth:
        np.testing.assert_allclose(spelled.draws[name], default.draws[name], rtol=1e-6)


def test_learnt_parameters_have_their_priors():
    rng = np.random.default_rng(0)
    truths = [simulate(bnp.Mixture(), 1, rng=rng).truth for _ in range(1000)]
    laws = {
        "sigma": stats.beta(1, 3),
        "z": stats.uniform(),
        "mean": stats.norm(),
        "kappa": stats.expon(scale=1 / 5),
        "scale": stats.expon(scale=1 / 4),
    }
    for name, law in laws.items():
        assert stats.kstest([t[name] for t in truths], law.cdf).pvalue > FALSE_ALARM_RATE / 5


@pytest.mark.parametrize("support", [None, "positive"])
@pytest.mark.parametrize(
    "sharing", [{"z": 0.7}, {"sharing": bnp.Hierarchical(shift=1, stretch=0.2, drift=0.8)}]
)
def test_densities_are_those_of_the_rows(support, sharing):
    model = bnp.Mixture(process=bnp.Stable(sigma=0.4), **sharing, kernel=KERNEL, support=support)
    line = np.linspace(-15, 20, 1500)
    x = np.exp(line) if support else line
    data = simulate(model, [500, 500], x=x, rng=0)
    np.testing.assert_array_equal(data.y, simulate(model, [500, 500], rng=0).y)
    for group, cdf in enumerate(integrate.cumulative_trapezoid(data.density, x, initial=0)):
        assert cdf[-1] == pytest.approx(1, abs=1e-3)
        uniform = np.interp(data.y[data.groups == group], x, cdf)
        assert stats.kstest(uniform, "uniform").pvalue > FALSE_ALARM_RATE / 2


def test_shared_clusters_of_two_rows_give_the_correlation():
    process = bnp.PitmanYor(sigma=0.3, strength=1)
    model = bnp.Mixture(process=process, z=bnp.Beta(1, 1))
    shared = simulate_counts(model, [1, 1], draws=4000, rng=0)["n_shared"]
    tie_within = (1 - 0.3) / (1 + 1)
    assert_agrees({"tie": shared}, {"tie": tie_within * correlation(process, bnp.Beta(1, 1))})


@pytest.mark.parametrize("support", [None, "positive", (0, 1)])
def test_vague_priors_give_finite_values(support):
    vague = bnp.Gamma(shape=1e-3, rate=1e-3)
    model = bnp.Mixture(
        process=bnp.PitmanYor(sigma=bnp.Beta(1e-3, 1e-3), strength=vague),
        z=bnp.Beta(1e-3, 1e-3),
        kernel=bnp.Gaussian(kappa=vague, shape=1e-3, scale=vague),
        support=support,
    )
    for seed in range(15):
        data = simulate(model, [5, 5], x=[-1, 0, 0.5, 1], rng=seed)
        assert np.isfinite(data.y).all()
        assert np.isfinite(data.density).all()
