"""The prior tools under a hierarchy. Each statistical check has a false-alarm rate of 1e-4."""

import math
from functools import cache

import numpy as np
import pytest
from scipy import integrate, stats

import bnpfast as bnp
from bnpfast._core import native
from bnpfast.prior import calibrate, correlation, n_clusters, simulate, simulate_counts
from bnpfast.prior.partitions import draw_partition
from tests.exactness.agreement import FALSE_ALARM_RATE, assert_agrees
from tests.exactness.cases import describe
from tests.exactness.partition_prior import list_partitions
from tests.long import long
from tests.prior.cases import ALL, FIXED, enumerated, first_mates, p_value, process_and_z

KERNEL = bnp.Gaussian(mean=2, kappa=0.5, shape=3, scale=1.5)
# Each with its density, for quadrature that shares nothing with the library's.
CONCENTRATIONS = {
    1.5: None,
    bnp.Gamma(shape=2, rate=0.5): stats.gamma(2, scale=2),
    bnp.LogLogistic(median=10, shape=1): stats.fisk(1, scale=10),
}


@cache
def chance_of_seating(table_sizes, group_sizes, concentration):
    def given(c):
        opened = math.prod(c * math.factorial(size - 1) for size in table_sizes)
        return opened / math.prod(c + i for size in group_sizes for i in range(size))

    law = CONCENTRATIONS.get(concentration)
    if law is None:
        return given(concentration)
    return integrate.quad(lambda at: given(np.exp(at)) * law.pdf(np.exp(at)) * np.exp(at), -30, 30)[
        0
    ]


def franchise(case, concentration, sizes):
    """Every partition and its probability, from every seating and every partition of its tables."""
    groups, partitions = np.repeat(range(len(sizes)), sizes), list_partitions(sum(sizes))
    mates, chances = first_mates(partitions), np.zeros(len(partitions))
    of_tables = cache(lambda n_tables: enumerated(case, [n_tables]))
    for seating, first in zip(partitions, mates, strict=True):
        if (groups[first] == groups).all():
            tables = np.bincount(seating)
            chance = chance_of_seating(tuple(tables.tolist()), tuple(sizes), concentration)
            dishes, given = of_tables(len(tables))
            chances += chance * given @ (first_mates(dishes[:, seating])[:, None] == mates).all(2)
    assert chances.sum() == pytest.approx(1, abs=1e-5)
    return partitions, chances


def p_value_of_partitions(case, drawn_with, exact_with, sizes, n_later=0):
    process, sharing = process_and_z(case)[0], bnp.Hierarchical(concentration=drawn_with)
    rng, first_sizes = np.random.default_rng(0), np.array(sizes, np.uintp) - n_later
    drawn = [draw_partition(process, sharing, first_sizes, rng, n_later) for _ in range(8000)]
    return p_value(drawn, first_sizes, *franchise(case, exact_with, sizes))


@pytest.mark.parametrize("case", [*FIXED, *long(ALL[len(FIXED) :])], ids=describe)
def test_partitions_against_enumeration(case):
    assert p_value_of_partitions(case, 1.5, 1.5, [3, 2]) > FALSE_ALARM_RATE


@pytest.mark.parametrize("concentration", CONCENTRATIONS, ids=repr)
def test_three_groups_and_later_rows(concentration):
    for sizes, n_later in [([1, 3, 1], 0), ([3, 2], 1)]:
        found = p_value_of_partitions(FIXED[0], concentration, concentration, sizes, n_later)
        assert found > FALSE_ALARM_RATE / 2


def test_a_wrong_concentration_is_caught():
    assert p_value_of_partitions(FIXED[0], 2, 1.5, [3, 2]) < FALSE_ALARM_RATE


@pytest.mark.parametrize("concentration", CONCENTRATIONS, ids=repr)
@pytest.mark.parametrize("case", ALL, ids=describe)
def test_laws_against_enumeration(case, concentration):
    process, sharing = process_and_z(case)[0], bnp.Hierarchical(concentration=concentration)
    across, within = (franchise(case, concentration, sizes)[1][0] for sizes in ([1, 1], [2]))
    assert correlation(process, sharing=sharing) == pytest.approx(across / within, abs=1e-5)
    partitions, chances = franchise(case, concentration, [4])
    law = n_clusters(process, 4, sharing=sharing)
    found = np.bincount(law.counts - 1, law.probabilities, 4)
    np.testing.assert_allclose(found, np.bincount(partitions.max(axis=1), chances), atol=1e-5)


def law_by_rows(sigma, strength, concentration, n):
    """Follows the joint law of the numbers of tables and of clusters, a row at a time."""
    tables, clusters = np.ogrid[1 : n + 1, 1 : n + 1]
    is_new = (strength + sigma * clusters) / (strength + tables)
    law = np.zeros((n, n))
    law[0, 0] = 1
    for seated in range(1, n):
        opened = law * concentration / (concentration + seated)
        law -= opened
        law[1:] += (opened * (1 - is_new))[:-1]
        law[1:, 1:] += (opened * is_new)[:-1, :-1]
    return law.sum(axis=0)


@pytest.mark.parametrize("concentration", [1e-12, 0.5, 40, 1e4, 1e12])
@pytest.mark.parametrize(("sigma", "strength"), [(0.3, 2), (0.95, 50)])
def test_the_law_of_many_rows(sigma, strength, concentration):
    sharing = bnp.Hierarchical(concentration=concentration)
    law = n_clusters(bnp.PitmanYor(sigma=sigma, strength=strength), 300, sharing=sharing)
    found = np.bincount(law.counts - 1, law.probabilities, 300)
    assert np.abs(found - law_by_rows(sigma, strength, concentration, 300)).sum() < 1e-6


def test_a_calibrated_process_simulates_that_many_clusters():
    sharing = bnp.Hierarchical()
    process = calibrate(bnp.Dirichlet, n=200, clusters=6, sharing=sharing)
    counts = simulate_counts(bnp.Mixture(process=process), [200, 200], draws=4000, rng=0)
    assert_agrees({"count": counts["n_clusters"]}, {"count": [6, 6]})


def test_the_default_correlation_is_that_of_the_default_model():
    model = bnp.Mixture(sharing=bnp.Hierarchical())
    across = simulate_counts(model, [1, 1], draws=4000, rng=0)["n_shared"]
    within = n_clusters(model.process, 2, sharing=model.sharing).probabilities[0]
    assert_agrees({"tie": across}, {"tie": within * correlation(model.process)})


def test_scales_and_groups_have_their_priors():
    sharing = bnp.Hierarchical(
        concentration=bnp.Gamma(shape=1e-3, rate=1),
        shift=bnp.LogLogistic(median=30, shape=2),
        stretch=bnp.Gamma(shape=3, rate=10),
        drift=bnp.LogLogistic(median=0.2, shape=3),
    )
    rng, model = np.random.default_rng(0), bnp.Mixture(sharing=sharing)
    truths = [simulate(model, [1, 1], like=[0, 50, 90], rng=rng).truth for _ in range(1000)]
    drawn = {name: np.array([truth[name] for truth in truths]) for name in truths[0]}
    vague = stats.gamma(1e-3)
    checks = [
        (vague.sf(drawn["concentration"]) / vague.sf(1e-12), stats.uniform()),
        (drawn["shift"], stats.fisk(2, scale=30)),
        (drawn["stretch"], stats.gamma(3, scale=0.1)),
        (drawn["drift"], stats.fisk(3, scale=0.2)),
        (drawn["group_shift"][:, 0] / drawn["shift"], stats.norm()),
        (np.log(drawn["group_stretch"][:, 1]) / drawn["stretch"], stats.norm()),
    ]
    for values, law in checks:
        assert stats.kstest(values, law.cdf).pvalue > FALSE_ALARM_RATE / len(checks)


def test_a_wide_stretch_is_truncated_as_in_a_fit():
    model = bnp.Mixture(sharing=bnp.Hierarchical(stretch=3))
    logs = np.log(simulate(model, [1] * 2000, rng=0).truth["group_stretch"])
    reach = native.WIDEST_LOG_STRETCH / 3
    assert stats.kstest(logs, stats.truncnorm(-reach, reach, scale=3).cdf).pvalue > FALSE_ALARM_RATE


def test_values_come_from_their_groups_versions():
    sharing = bnp.Hierarchical(concentration=5, shift=3, stretch=0.5, drift=0.7)
    model = bnp.Mixture(process=bnp.Dirichlet(mass=5), sharing=sharing, kernel=KERNEL)
    data = simulate(model, [60] * 300, like=[9, 10, 11], rng=0)
    shift, stretch = (data.truth[name][data.groups] for name in ("group_shift", "group_stretch"))
    common = 10 + (data.y - 10 - shift) / stretch
    errors = (common - data.atoms.mean[data.labels]) / data.atoms.sd[data.labels]
    parts = np.unique(300 * data.labels + data.groups, return_inverse=True)[1]
    rows = np.bincount(parts)
    means = np.bincount(parts, errors) / rows
    assert stats.kstest(means / np.sqrt(0.7**2 + 1 / rows), "norm").pvalue > FALSE_ALARM_RATE / 2
    within = stats.chi2(len(errors) - len(rows)).cdf(np.sum((errors - means[parts]) ** 2))
    assert FALSE_ALARM_RATE / 4 < within < 1 - FALSE_ALARM_RATE / 4


def test_the_spelled_out_model_has_the_defaults_of_a_fit():
    y = np.random.default_rng(0).normal(30, 4, 40)
    data = simulate(bnp.Mixture(), [20, 20], like=y, rng=0)
    default, spelled = (
        model.fit(y, data.groups, draws=2, warmup=0, rng=0) for model in (bnp.Mixture(), data.model)
    )
    assert None not in vars(data.model.sharing).values()
    for name, value in data.truth.items():
        assert default.draws[name].shape[2:] == np.shape(value)
        np.testing.assert_allclose(spelled.draws[name], default.draws[name], rtol=1e-6)


@pytest.mark.parametrize(
    "scale", [1e12, bnp.Gamma(shape=1e-12, rate=1e-12), bnp.LogLogistic(median=1, shape=1e-12)]
)
def test_extreme_scales_give_finite_answers(scale):
    sharing = bnp.Hierarchical(concentration=scale, shift=scale, stretch=scale, drift=scale)
    for seed in range(10):
        data = simulate(bnp.Mixture(sharing=sharing), [5, 5], x=[-1, 0, 1], rng=seed)
        assert np.isfinite([*data.y, *data.density.ravel()]).all()
        assert np.abs(np.log(data.truth["group_stretch"])).max() <= native.WIDEST_LOG_STRETCH
    assert 0 < correlation(bnp.Dirichlet(), sharing=sharing) <= 1
    assert 1 < n_clusters(bnp.Dirichlet(), 20, sharing=sharing).mean < 20
