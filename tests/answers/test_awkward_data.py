"""Every answer on every kind of data, with rows that follow the input."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from tests.shared_files import read_data
from tests.unit.fits import short_fit, two_groups

pytestmark = pytest.mark.filterwarnings("ignore:counts makes")

Y, GROUPS = two_groups()
_RNG = np.random.default_rng(0)
COUNTS = _RNG.integers(4, size=len(Y))
_AGES = _RNG.gamma(4, 10, 1500)
CASES = {
    "rounded": {"y": Y.round()},
    "tied": {"y": Y.round(), "resolution": 0},
    "constant": {"y": np.full(len(Y), 3.0)},
    "heaped": {"y": np.where(np.arange(1500) % 3, _AGES.round(2), _AGES.round(-1)), "groups": None},
    "counted": {"y": Y, "counts": COUNTS + 1},
    "counted in billions": {"y": Y.round(), "counts": 10 ** (3 * COUNTS)},
    "censored": {"y": bnp.Interval(np.minimum(Y, 8), np.where(Y > 8, np.inf, Y))},
    "positive": {"y": np.exp(Y / 3), "model": bnp.Mixture(support="positive")},
    "wild value": {"y": np.append(1e30, Y[1:])},
    "one row": {"y": np.array([1.0]), "groups": None},
    "one draw": {"y": Y, "chains": 1, "draws": 1},
    "pooled": {"y": Y, "model": bnp.Mixture(z=0)},
    "separate": {"y": Y, "model": bnp.Mixture(z=1)},
    "1,000 groups": {"y": _RNG.normal(size=2000), "groups": np.arange(2000) // 2, "chains": 1},
}


def assert_answers_hold_together(y, groups=GROUPS, **options):
    posterior, counts = short_fit(y, groups, **options), options.get("counts", 1)
    found, first = posterior.partition(), posterior.groups[0]
    assert_array_equal(
        found.clusters.rows.sum(axis=1), np.bincount(found.labels, counts + 0 * found.labels)
    )
    assert ((found.certainty >= 0) & (found.certainty <= 1)).all()
    assert (posterior.membership(y, groups).sum(axis=1) <= 1 + 1e-9).all()
    assert found.credible_ball(0.5).radius <= found.credible_ball(0.99).radius
    for score in (posterior.loo(), posterior.waic()):
        assert np.isfinite(score.elpd)
        assert_allclose([(counts * score.pointwise).sum(), score.by_group.sum()], score.elpd)
    median = posterior.quantile(0.5).draws[0, 0, 0]
    assert_allclose(posterior.cdf(median).draws[0, 0, 0], 0.5)
    assert np.isfinite(posterior.sample(100, first, rng=0)).all()
    if groups is not None:
        assert np.isfinite(posterior.compare(first, posterior.groups[-1]).to_pandas()).all(
            axis=None
        )


@pytest.mark.parametrize("name", CASES)
def test_simulated(name):
    assert_answers_hold_together(**CASES[name])


@pytest.mark.parametrize(
    ("name", "value", "group"),
    [("iris", "petal_length", "species"), ("flights_dep_delay_by_origin", "value", "group")],
)
def test_real(name, value, group):
    frame = read_data(name).dropna(subset=value)
    counts = {"counts": frame["count"].to_numpy()} if "count" in frame else {}
    assert_answers_hold_together(frame[value], frame[group], **counts)


def by_row(posterior):
    found, loo = posterior.partition(), posterior.loo()
    columns = found.labels, found.certainty, loo.pointwise, loo.pareto_k, posterior.waic().pointwise
    return np.column_stack(columns)


@pytest.mark.parametrize(("y", "counts"), [(Y, None), (Y.round(), None), (Y, COUNTS)])
def test_shuffled_rows_get_shuffled_answers(y, counts):
    order = np.random.default_rng(1).permutation(len(y))
    shuffled = short_fit(y[order], GROUPS[order], counts=None if counts is None else counts[order])
    assert_array_equal(by_row(shuffled), by_row(short_fit(y, GROUPS, counts=counts))[order])


def test_rows_that_were_counted_0_times_have_no_answer():
    seen, posterior = COUNTS > 0, short_fit(Y, GROUPS, counts=COUNTS)
    found = by_row(posterior)
    assert_array_equal(found[seen], by_row(short_fit(Y[seen], GROUPS[seen], counts=COUNTS[seen])))
    assert_array_equal(found[~seen], [[-1, *[np.nan] * 4]] * (~seen).sum())
    with pytest.raises(ValueError, match="count of 0"):
        posterior.coclustering()


def test_an_offset_moves_the_answers_and_a_scale_stretches_them():
    y = np.round(Y * 2**16) / 2**16  # so that the offset loses no bits
    plain, moved = (short_fit(values, GROUPS, resolution=0) for values in (y, 4 * y + 1e9))
    assert_array_equal(moved.partition().labels, plain.partition().labels)
    assert_allclose(moved.loo().pointwise, plain.loo().pointwise - np.log(4), atol=1e-4)
    assert_allclose(moved.quantile(0.3).mean - 1e9, 4 * plain.quantile(0.3).mean, atol=1e-4)
    tables = moved.partition().clusters, plain.partition().clusters
    assert_allclose(tables[0].location - 1e9, 4 * tables[1].location, atol=1e-4)
    assert_allclose(tables[0].spread, 4 * tables[1].spread, atol=1e-4)


def test_changing_the_inputs_afterwards_changes_nothing():
    y, groups, counts, x = Y.copy(), np.repeat([0, 1], 60), COUNTS.copy(), np.array([0.0, 1.0])
    posterior, twin = (short_fit(y, groups, counts=counts) for _ in range(2))
    expected, band = by_row(twin), posterior.density(x)
    for array in (y, groups, counts, x):
        array[:] = array[::-1].copy()
    assert_array_equal(by_row(posterior), expected)
    assert_array_equal(band.mean, twin.density([0, 1]).mean)
