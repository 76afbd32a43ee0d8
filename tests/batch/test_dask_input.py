"""Dask arrays and columns give the fit that the same rows give in memory."""

from dataclasses import asdict, replace

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import bnpfast as bnp
from bnpfast._base import limits
from bnpfast.data.input import table as table_module
from bnpfast.data.reading import read_data
from bnpfast.model.support import Support
from bnpfast.storage.codec import encode
from tests.storage.cases import assert_same_run, reloaded
from tests.unit.fits import short_fit

N = 12_000
Y = np.random.default_rng(0).normal(np.repeat([5, 9], N // 2))
SITES = np.repeat(["west", "east", "north"], N // 3)  # so most chunks lack some
CHUNKS = ((1, 0, 4999, *[1000] * 7),)
FRAME = pd.DataFrame(
    {
        "height": Y,
        "site": SITES,
        "ranked": pd.Categorical(SITES, categories=["west", "south", "north", "east"]),
        "day": pd.to_datetime(np.arange(N) % 3, unit="D"),
        "seen": np.arange(N) % 4,
    }
)

pytestmark = pytest.mark.filterwarnings("ignore:counts makes")


def read_sample(*arguments, **options):
    return read_data(*arguments, **options).sample


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """So that there is a pilot, and the values are snapped."""
    monkeypatch.setattr(table_module, "PIECE_ROWS", 3000)
    with dask.config.set(scheduler="synchronous"):
        yield


def lazy(column, chunks=CHUNKS):
    if isinstance(column, bnp.Interval):
        return bnp.Interval(lazy(column.lower), lazy(column.upper, 777))
    return da.from_array(column, chunks) if isinstance(column, np.ndarray) else column


def assert_same_sample(found, expected):
    assert found.rows is None
    assert found.roster.labels == expected.roster.labels
    assert encode(asdict(found)).digest() == encode(asdict(replace(expected, rows=None))).digest()


@pytest.mark.parametrize(
    "given",
    [
        {"y": Y},
        {"y": Y, "groups": SITES},
        {"y": Y.astype(np.float32), "groups": np.arange(N) % 5, "support": Support(low=0)},
        {"y": np.where(SITES == "east", Y.round(1), Y), "groups": SITES},
        {"y": Y.round().astype(np.int8), "counts": np.arange(N) % 3},
        {"y": Y, "resolution": 0},
        {"y": bnp.Interval(np.minimum(Y, 10), np.where(Y > 10, np.inf, Y)), "groups": SITES},
        {"y": bnp.Interval(Y, Y)},
    ],
)
def test_arrays(given):
    chunks = {"groups": 2500, "counts": N}
    found = read_sample(**{name: lazy(it, chunks.get(name, CHUNKS)) for name, it in given.items()})
    assert_same_sample(found, read_sample(**given))


def test_column_vectors_local_groups_and_chunks_of_unknown_size():
    y, sites = lazy(Y), lazy(SITES)
    assert_same_sample(read_sample(y, SITES), read_sample(Y, SITES))
    assert_same_sample(read_sample(y[:, None], sites[:, None]), read_sample(Y, SITES))
    assert_same_sample(read_sample(y[y > 7], sites[y > 7]), read_sample(Y[Y > 7], SITES[Y > 7]))


@pytest.mark.parametrize(
    "choose",
    [
        lambda rows: (rows[["height"]]["height"],),
        lambda rows: (rows["height"], rows["site"]),
        lambda rows: (rows["height"] * 2, rows["ranked"]),
        lambda rows: (rows["height"], rows["day"], rows["seen"]),
        lambda rows: (rows[rows["height"] > 8]["height"], rows[rows["height"] > 8]["site"]),
    ],
)
def test_columns_of_a_frame(choose):
    found = read_sample(*choose(dd.from_pandas(FRAME, npartitions=5)))
    assert_same_sample(found, read_sample(*choose(FRAME)))


def test_files_whose_partitions_repeat_their_index(tmp_path):
    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    rows = dd.read_csv(tmp_path / "rows.csv", blocksize=100_000, dtype={"site": "category"})
    local = pd.read_csv(tmp_path / "rows.csv")
    assert rows.npartitions > 3
    found = read_sample(rows[["height"]], rows["site"])
    assert_same_sample(found, read_sample(local["height"], local["site"]))


def test_parquet_files_whose_partitions_dask_merges(tmp_path):
    wide = FRAME.assign(**{f"unused {k}": Y for k in range(9)})
    dd.from_pandas(wide, npartitions=8).to_parquet(tmp_path)
    rows = dd.read_parquet(tmp_path)
    assert len(rows["height"].rename("y").to_frame().to_delayed()) < rows.npartitions
    for names in (["height"], ["height", "site"], ["height", "ranked", "seen"]):
        found = read_sample(*(rows[name] for name in names))
        assert_same_sample(found, read_sample(*(FRAME[name] for name in names)))


def test_categories_that_dask_does_not_yet_know():
    local = FRAME[::200]
    rows = dd.from_pandas(local, npartitions=5)
    sites, brief = rows["site"].astype("category"), {"chains": 1, "warmup": 2, "draws": 4}
    assert not sites.cat.known
    survival = bnp.HazardMixture().fit(rows["height"], rows["seen"] >= 0, sites, **brief)
    posterior = short_fit(local["height"], sites)
    assert survival.groups == posterior.groups == ["east", "north", "west"]
    expected = posterior.log_predictive(local["height"], local["site"])
    assert_array_equal(posterior.log_predictive(rows["height"], sites), expected)
    ends = bnp.Interval(rows["height"], rows["height"])
    assert_array_equal(posterior.log_predictive(ends, sites), expected)


def test_a_dask_column_is_not_paired_with_pandas_rows_in_another_order():
    local = FRAME[::200]
    sites = dd.from_pandas(local, npartitions=5)["site"]
    for y in (local["height"].sort_values(), local[["height", "seen"]].sort_values("height")):
        with pytest.raises(ValueError, match="different pandas indexes"):
            short_fit(y, sites)


def test_counts_are_limited_over_all_chunks():
    with pytest.raises(bnp.LimitError, match="limit is 1,000,000,000,000"):
        read_sample(lazy(Y), counts=lazy(np.full(N, 10**8)))


def test_rows_keep_their_groups_after_a_shuffle():
    rows = dd.from_pandas(FRAME, npartitions=5).shuffle("seen", ignore_index=True)
    found = read_sample(rows["height"].round(1), rows["site"])
    assert_same_sample(found, read_sample(FRAME["height"].round(1), FRAME["site"]))


def test_a_fit_that_never_held_its_rows(tmp_path):
    posterior, local = short_fit(lazy(Y), lazy(SITES)), short_fit(Y, SITES)
    assert_same_run(reloaded(posterior, tmp_path).resume(draws=2), local.resume(draws=2))
    assert_array_equal(posterior.predict(Y[:9], "west"), local.predict(Y[:9], "west"))
    assert posterior.loo().elpd == local.loo().elpd
    with pytest.raises(ValueError, match="never held its rows"):
        posterior.partition().labels  # noqa: B018


def spoilt(value):
    return lazy(np.where(np.arange(N) == 7003, value, Y))


def frame():
    return dd.from_pandas(FRAME, npartitions=4)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (lambda: [spoilt(np.nan)], ValueError, r"^y\[7003\] is NaN"),
        (lambda: [spoilt(1e300)], ValueError, r"^y\[7003\] is 1e\+300; that is too far"),
        (lambda: [lazy(Y), spoilt(np.nan).round()], ValueError, r"^groups\[7003\] is missing"),
        (lambda: [frame()["height"].mask(frame()["site"] == "north")], ValueError, "partition"),
        (lambda: [lazy(SITES)], TypeError, "not a real number"),
        (lambda: [lazy(Y)[:0]], ValueError, "y is empty"),
        (lambda: [lazy(Y), lazy(SITES)[1:]], ValueError, "11,999 values but y has 12,000"),
        (lambda: [lazy(Y)[lazy(Y) > 7], lazy(SITES, 10**4)], ValueError, "compute_chunk_sizes"),
        (lambda: [lazy(Y), list(SITES)], TypeError, "give groups as one column of Dask"),
        (lambda: [lazy(Y), frame()["site"]], TypeError, "from one frame"),
        (lambda: [frame()], ValueError, "not one column"),
        (lambda: [da.ones((9, 2))], ValueError, "not one column"),
        (lambda: [dask.delayed(Y)], ValueError, "not one column"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        read_sample(*arguments())


def test_several_columns_are_not_read_into_memory_unasked():
    for y in (da.ones((9, 2)), dd.from_pandas(pd.DataFrame({"a": Y, "b": Y}), 2)):
        with pytest.raises(TypeError, match=r"into memory.*compute\(\)"):
            bnp.Mixture().fit(y)


def test_a_frame_is_a_batch_of_its_columns():
    table = pd.DataFrame({"a": Y[:9], "b": Y[9:18]})
    short = {"chains": 1, "warmup": 2, "draws": 4, "rng": 0}
    found, expected = (
        bnp.fit_many(bnp.Mixture(), it, **short) for it in (dd.from_pandas(table, 2), table)
    )
    assert_array_equal(found["b"].draws["kappa"], expected["b"].draws["kappa"])


def test_rows_that_change_between_passes():
    sizes = iter([5, 6])
    block = dask.delayed(lambda: np.arange(next(sizes)))()
    with pytest.raises(ValueError, match="other rows when it was read again"):
        read_sample(da.from_delayed(block, (np.nan,), int))


def test_a_table_that_would_fill_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "DASK_ENTRIES", replace(limits.DASK_ENTRIES, most=6000))
    with pytest.raises(ValueError, match="pairs of group and value, and the limit is 6,000"):
        read_sample(lazy(Y), resolution=0)
