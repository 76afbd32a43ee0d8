"""Counts, intervals and huge inputs all become one table."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bnpfast as bnp
from bnpfast.data.input import groups as group_module
from bnpfast.data.input import table as table_module
from bnpfast.data.layout import lay_out
from bnpfast.data.reading import read_data
from bnpfast.model.support import Support
from tests.unit.fits import Y, assert_same_draws, short_fit, two_groups


@pytest.mark.filterwarnings("ignore:counts makes")
@pytest.mark.parametrize("resolution", ["auto", 0])
@pytest.mark.parametrize("most", [4, 400])
def test_counts_give_the_draws_of_repeated_rows(most, resolution):
    y, groups = two_groups()
    y, counts = y.round(1), np.random.default_rng(0).integers(most, size=len(y))
    assert_same_draws(
        short_fit(y, groups, counts=counts, resolution=resolution),
        short_fit(y.repeat(counts), groups.repeat(counts), resolution=resolution),
    )


def test_rows_counted_zero_times_change_nothing():
    assert_same_draws(short_fit([*Y, 1e6], counts=[1, 1, 1, 1, 0]), short_fit(Y))


@pytest.mark.parametrize("decimals", [0, 15])
def test_intervals_with_equal_ends_are_plain_values(decimals):
    y = two_groups()[0].round(decimals)
    assert_same_draws(short_fit(bnp.Interval(y, y)), short_fit(y))


def test_censoring_is_undone():
    y = stats.norm.ppf((np.arange(600) + 0.5) / 600)
    censored = (np.arange(600) % 2 == 0) & (y > 0)
    rows = bnp.Interval(np.where(censored, 0, y), np.where(censored, np.inf, y))
    posterior, x = short_fit(rows, warmup=300, draws=300), [-1, 0, 1]
    assert_allclose(posterior.density(x).mean[0], stats.norm.pdf(x), rtol=0.15)
    assert "Censored: 150 rows" in str(posterior.summary())


N_ROWS, PIECE_ROWS = 40_000, 4000
LABELS = {
    "shuffled": np.random.default_rng(1).integers(3, size=N_ROWS),
    "sorted": np.arange(N_ROWS) // 15_000,
    "periodic": np.arange(N_ROWS) % 10 - 5,
    "one rare row": np.arange(N_ROWS) == 4321,
}


@pytest.fixture
def read_both_ways(monkeypatch):
    def read(*arguments, **options):
        whole = read_data(*arguments, **options).recordings[0]
        monkeypatch.setattr(table_module, "PIECE_ROWS", PIECE_ROWS)
        monkeypatch.setattr(group_module, "_PIECE_ROWS", PIECE_ROWS)
        return whole, read_data(*arguments, **options).recordings[0]

    return read


def values(labels):
    y = np.random.default_rng(0).normal(size=N_ROWS)
    return np.sort(y) if labels == "sorted" else y + LABELS[labels]


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("form", ["rounded", "exact", "intervals", "counts"])
def test_pieces_give_the_same_table(read_both_ways, form, labels):
    y = values(labels)
    arguments = {
        "rounded": {"y": y.round(1)},
        "exact": {"y": y, "resolution": 0},
        "intervals": {"y": bnp.Interval(np.floor(y), np.where(y > 1, np.inf, np.ceil(y)))},
        "counts": {"y": y.round(1), "counts": np.arange(N_ROWS) % 3},
    }
    whole, pieces = read_both_ways(groups=LABELS[labels], **arguments[form])
    for name, expected in vars(lay_out(whole).table).items():
        assert_array_equal(getattr(lay_out(pieces).table, name), expected)
    assert (pieces.scaling, pieces.roundings) == (whole.scaling, whole.roundings)


@pytest.mark.parametrize("labels", LABELS)
def test_pieces_move_unrounded_values_only_a_little(read_both_ways, labels):
    whole, pieces = read_both_ways(values(labels), LABELS[labels])
    moved = pieces.recorded.lower.repeat(pieces.recorded.counts.astype(int))
    assert_allclose(moved, whole.recorded.lower, atol=1e-4 * whole.scaling.spread)
    assert_array_equal(pieces.recorded.group_rows, whole.recorded.group_rows)
    assert pieces.scaling.spread == pytest.approx(whole.scaling.spread, rel=0.1)
    assert (pieces.resolution, pieces.has_ties) == (0, False)


def test_pieces_keep_a_rounded_group_beside_an_unrounded_one(read_both_ways):
    y, is_rounded = 3 * values("shuffled"), np.arange(N_ROWS) % 2
    whole, pieces = read_both_ways(np.where(is_rounded, y.round(), y), is_rounded)
    assert [r.step for r in pieces.roundings] == [r.step for r in whole.roundings] == [0, 1]


def test_pieces_keep_values_on_the_boundary(read_both_ways):
    _, pieces = read_both_ways(values("shuffled").clip(0, 3), support=Support(0, 3))
    assert_array_equal(pieces.recorded.lower[[0, -1]], [0, 3])
