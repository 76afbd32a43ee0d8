"""Chains, batches and arrays on a real Dask cluster, which these tests start on loopback."""

from functools import partial

import dask.array as da
import numpy as np
import pytest

from bnpfast.data.input import table as table_module
from tests.batch.cases import GENES, short_batch, trace, trace_or_die_once, traces
from tests.batch.cluster import local_cluster
from tests.storage.cases import LAYOUTS, assert_same_run
from tests.unit.fits import short_fit


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with local_cluster(tmp_path_factory.mktemp("workers")) as client:
        yield client


def test_chains(client):
    remote = short_fit(**LAYOUTS["censored"], executor=client.get_executor())
    assert_same_run(remote, short_fit(**LAYOUTS["censored"]))


def test_an_array_is_reduced_on_the_workers(client, monkeypatch):
    monkeypatch.setattr(table_module, "PIECE_ROWS", 5000)
    y = da.random.default_rng(0).normal(size=30_000, chunks=5000)
    remote = short_fit(y, y > 1, executor=client.get_executor())
    rows = y.compute()
    assert remote._problem.data.rows is None
    assert_same_run(remote, short_fit(rows, rows > 1))
    with pytest.raises(ValueError, match=rf"y\[{rows.argmax()}\] is NaN"):
        short_fit(da.where(y == rows.max(), np.nan, y))


def test_equal_data_sets_with_no_seed_have_their_own_streams(client):
    datasets = [GENES["gene 0"]] * 4
    batch = short_batch(datasets, rng=None, executor=client.get_executor(), summarise=trace)
    assert len({found[0][-1] for found in batch.values()}) == 4


def test_a_batch_outlives_a_killed_worker(client, tmp_path):
    summarise = partial(trace_or_die_once, tmp_path / "died")
    workers = set(client.nthreads())
    batch = short_batch(executor=client.get_executor(), summarise=summarise)
    assert len(workers - set(client.nthreads())) == 1
    assert dict(batch) == traces(short_batch())
