"""Awkward samples that are large enough to be fitted by cells."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bnpfast as bnp
from bnpfast.data.reading import read_data
from examples.paper_design import simulate
from tests.unit.fits import short_fit

PEAK = stats.norm.pdf(0)


def fit(y, groups=None, model=None, **options):
    return short_fit(y, groups, model, **{"chains": 4, "warmup": 300, "draws": 200} | options)


def normal(size, mean=0.0, sd=1.0):
    return np.random.default_rng(size).normal(mean, sd, size)


def test_every_chain_finds_the_sharing_of_the_papers_design():
    posterior = fit(*simulate(200_000, rng=0))
    assert "fine cells" in str(posterior.summary())
    assert [np.bincount(chain).argmax() for chain in posterior.draws["n_shared"]] == [2] * 4


def test_chains_cross_between_rival_accounts_of_unequal_proportions():
    """Either group may be the one that tops up the shared clusters, and no chain keeps to one."""
    y = np.concatenate([normal(21_000), normal(9000, 5), normal(16_500), normal(13_500, 5)])
    shared = fit(y, np.repeat([0, 1], 30_000)).draws["shared_weight"]
    first_shares_more = (shared[..., 0] > shared[..., 1]).mean(axis=1)
    assert ((first_shares_more > 0.05) & (first_shares_more < 0.95)).all()


def test_every_chain_finds_a_narrow_peak_of_a_thousandth_of_the_rows():
    y = np.append(normal(199_800), normal(200, 1, 1e-4))
    heights = fit(y).density([1.0]).draws.mean(axis=1).ravel()
    # The peak's weight and width each have a relative standard error of under 0.1.
    assert_allclose(heights, stats.norm.pdf(1) + 1e-3 * PEAK / 1e-4, rtol=0.3)


def test_cells_resolve_a_far_cluster_of_tens_of_rows():
    def fullest_cell(centre):
        cluster = normal(50, centre, 0.05)
        problem = bnp.Mixture()._prepare(np.append(normal(30_000), cluster)).problem
        return np.histogram(cluster, problem.scaling.restore(problem.data.layout.edges))[0].max()

    # A cell one standard deviation wide, at the centre, would hold 19.
    assert np.mean([fullest_cell(centre) for centre in np.linspace(8, 10, 11)]) < 19


def test_a_constant_sample_stays_at_its_value():
    assert_allclose(np.median(fit(np.full(20_000, 7.0)).sample(1000, rng=0)), 7, atol=1e-3)


@pytest.mark.parametrize(("size", "distance"), [(300, 1e5), (20_000, 1e8)])
def test_distant_groups_keep_their_own_width_despite_a_chance_tie(size, distance):
    y = np.append(normal(size), normal(size + 1, distance))
    y[1] = y[0]
    density = fit(y, np.repeat([0, 1], [size, size + 1])).density([0, distance]).mean
    assert_allclose(density.diagonal(), PEAK, rtol=4 / np.sqrt(size))


@pytest.mark.parametrize(
    ("size", "tied"), [(2000, 500), (5000, 100), (50_000, 12_500), (200_000, 200)]
)
def test_a_point_mass_shows_and_leaves_no_dent_around_it(size, tied):
    posterior = fit(np.append(normal(size), np.full(tied, 0.5)), warmup=1500)
    x = np.array([-1.0, 0.45, 0.5, 0.55])
    density = posterior.density(x).mean[0]
    assert np.median(posterior.draws["n_clusters_total"], axis=1).max() < 10
    assert density[2] > 5 * PEAK
    assert_allclose(
        density[x != 0.5],
        size / (size + tied) * stats.norm.pdf(x[x != 0.5]),
        rtol=5 / np.sqrt(size),
    )


def test_many_rows_on_the_boundary():
    y = np.append(np.exp(normal(50_000)), np.zeros(50_000))
    posterior = fit(y, model=bnp.Mixture(support="positive"))
    assert_allclose(posterior.density([1.0]).mean, PEAK / 2, rtol=0.03)


def test_huge_counts_do_not_multiply_the_cells():
    x = np.linspace(-4, 4, 2001)
    sample = read_data(x, counts=np.ceil(1e9 * stats.norm.pdf(x))).sample
    assert sample.layout.by_cells
    assert len(sample.layout.edges) < 1000


def test_a_modest_sample_goes_by_cells_only_if_they_lose_nothing():
    y = normal(2400, sd=3)
    tied, distinct = read_data(y.round()).sample.layout, read_data(y).sample.layout
    assert tied.by_cells
    assert not tied.is_coarsened
    assert not distinct.by_cells
