"""The rule, on components that are written down."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, norm

from bnpfast.mixture.populations.borders import Borders
from bnpfast.mixture.populations.components import Components
from bnpfast.mixture.populations.merging import merging_heights


def heights(means, rows, sds=1):
    """On the line, with rows by (component, group)."""
    means, rows = np.array(means, float)[:, None], np.array(rows, float).reshape(len(means), -1)
    variances = np.broadcast_to(np.square(sds), len(means)).astype(float)[:, None]
    return merging_heights(Components(rows.sum(axis=1), means, variances), rows)


@pytest.mark.parametrize("gap", [1, 3.5, 3.7, 8])
def test_two_equal_normals_part_at_three_point_six_standard_deviations(gap):
    density = norm.pdf(np.linspace(0, gap, 1001)[:, None] - [0, gap]).sum(axis=1)
    expected = gap * (2 - density[500] / density.max()) / 5.6
    assert_allclose(heights([0, gap], [1e9, 1e9])[0, 1], expected, rtol=2e-3)
    assert (expected > 1) == (gap > 3.6)


def test_a_shallow_valley_counts_only_if_the_groups_differ_across_it():
    assert heights([0, 2.6], [[900, 300], [900, 300]])[0, 1] < 1
    assert heights([0, 2.6], [[900, 300], [300, 900]])[0, 1] > 1
    assert heights([0, 2.6], [[9, 6], [6, 9]])[0, 1] < 1  # as chance would have them
    assert heights([0, 1.5], [[1200, 0], [0, 1200]])[0, 1] < 1  # there is no valley


def test_a_long_tail_is_merged_and_a_rare_peak_is_not():
    found = heights([0, 1.5, 4, 8, -7], [5000, 3000, 1500, 400, 20], [0.7, 1, 1.6, 3, 0.7])
    assert found[:4, :4].max() < 1 < found[4, :4].min()


def test_heights_do_not_depend_on_the_coordinates():
    rng = np.random.default_rng(0)
    rows, means = rng.uniform(50, 500, (6, 2)), rng.normal(scale=2, size=(6, 3))
    roots, turn = rng.normal(size=(6, 3, 5)) / 2, rng.normal(size=(3, 3))

    def under(matrix):
        covariances = matrix @ roots @ roots.swapaxes(1, 2) @ matrix.T
        components = Components(rows.sum(axis=1), 9 + means @ matrix.T, covariances.reshape(6, -1))
        return merging_heights(components, rows)

    assert_allclose(under(turn), under(np.eye(3)), rtol=1e-6)


@pytest.mark.parametrize("is_diagonal", [False, True])
def test_terms_are_sizes_times_normal_densities(is_diagonal):
    rng = np.random.default_rng(1)
    means, x, roots = rng.normal(size=(2, 3)), rng.normal(size=(4, 3)), rng.normal(size=(2, 3, 5))
    full = roots @ roots.swapaxes(1, 2) * (np.eye(3) if is_diagonal else 1)
    kept = full.diagonal(axis1=1, axis2=2) if is_diagonal else full.reshape(2, -1)
    expected = [multivariate_normal(*law).logpdf(x) for law in zip(means, full, strict=True)]
    found = Components(np.array([1.0, 5]), means, kept).log_terms(x)
    assert_allclose(found, np.transpose(expected) + np.log([1, 5]) + 1.5 * np.log(2 * np.pi))


def test_a_bridge_is_divided_at_the_floor_of_the_valley():
    sizes, means, sds = np.array([[1000, 1000, 300], [-3, 3, 0], [1, 1, 2.0]])
    borders = Borders(Components(sizes, means[:, None], sds[:, None] ** 2), np.array([0, 1, 0]))
    x = np.array([[-0.2], [0.2], [np.nan]])
    chances = borders.chances(np.nan_to_num(x, nan=0.2))
    assert chances[:, 0].min() > 0.5
    assert list(borders.labels(x, chances)) == [0, 1, 0]
    assert_allclose(borders.shares()[:, 1], norm.cdf(means / sds), atol=0.02)


def test_a_population_that_curves_round_another_stays_whole():
    means, cut = np.array([[0.0, 0], [9, 9], [9, -9], [6, 0]]), np.array([0, 0, 0, 1])
    variances = np.array([[0.5, 9], [9, 0.5], [9, 0.5], [0.5, 0.5]])
    sizes = np.array([1000, 100, 100, 1000.0])
    borders = Borders(Components(sizes, means, variances), cut)
    assert list(borders.labels(means, borders.chances(means))) == list(cut)
    assert_allclose(borders.shares(), np.eye(2)[cut], atol=0.01)
