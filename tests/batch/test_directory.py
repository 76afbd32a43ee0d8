"""A killed batch carries on from its directory, and never reuses a stale fit."""

import re
import signal
import subprocess
import sys

import numpy as np
import pytest

import bnpfast as bnp
from tests.batch.cases import GENES, GROUPS, SHORT, short_batch, trace, traces
from tests.unit.fits import CHECKOUT

Y = GENES["gene 3"]

# It dies while saving its fourth fit.
KILLED_BATCH = """
import os, signal, sys
from tests.batch.cases import short_batch

writes = iter(range(3))
os.fsync = lambda _: next(writes, None) is None and os.kill(os.getpid(), signal.SIGKILL)
short_batch(directory=sys.argv[1], workers=1)
"""


def reused(batch):
    return batch.to_pandas()["reused"].tolist()


@pytest.mark.skipif(sys.platform == "win32", reason="has no SIGKILL")
def test_a_batch_carries_on_after_sigkill(tmp_path):
    folder = tmp_path / "new" / "fits"
    command = [sys.executable, "-c", KILLED_BATCH, folder]
    assert subprocess.run(command, cwd=CHECKOUT, timeout=300).returncode == -signal.SIGKILL
    assert len(list(folder.iterdir())) == 4
    batch = short_batch(directory=folder)
    assert reused(batch) == [True] * 3 + [False] * 3
    assert traces(batch) == traces(short_batch())
    assert set(folder.iterdir()) == set(batch.paths.values())


@pytest.mark.parametrize(
    "change",
    [
        {"datasets": {"a": np.append(Y[:-1], 0.5)}},
        {"datasets": {"A": Y}},
        {"groups": GROUPS[::-1]},
        {"resolution": 0.1},
        {"model": bnp.Mixture(z=1)},
        {"draws": 21},
        {"rng": 1},
        {"rng": None},
    ],
)
def test_a_stale_fit_is_neither_reused_nor_lost(change, tmp_path):
    call = {"model": bnp.Mixture(), "datasets": {"a": Y}, "groups": GROUPS, "rng": 0, **SHORT}
    batches = [bnp.fit_many(**call | it, directory=tmp_path) for it in ({}, change, {}, change)]
    assert list(map(reused, batches)) == [[False], [False], [True], [True]]


def test_a_damaged_file_is_fitted_again(tmp_path):
    first = short_batch(directory=tmp_path, summarise=trace)
    first.paths["gene 1"].write_bytes(first.paths["gene 1"].read_bytes()[:-1])
    second = short_batch(directory=tmp_path, summarise=trace, workers=3, threads=2)
    assert reused(second) == [True, False, True, True, True, True]
    assert second == first


def test_a_mistake_in_summarise_costs_no_fit(tmp_path):
    with pytest.warns(RuntimeWarning, match="6 of 6"):
        short_batch(directory=tmp_path, summarise=lambda posterior: posterior.desnity)
    assert all(reused(short_batch(directory=tmp_path, summarise=trace)))


def test_any_key_makes_a_safe_name(tmp_path):
    keys = [
        "../../up",
        "/abs",
        "",
        ".",
        "-rf",
        "CON",
        "a",
        "A",
        "語" * 300,
        "a\0\n",
        ("x", 1),
        1,
        "1",
    ]
    batch = short_batch(dict.fromkeys(keys, Y), directory=tmp_path / "fits", draws=2)
    names = {path.name.lower() for path in (tmp_path / "fits").iterdir()}
    assert len(names) == len(batch) == len(keys)
    assert all(re.fullmatch(r"\w[\w-]{0,70}\.npz", name, re.ASCII) for name in names)
    assert list(tmp_path.iterdir()) == [tmp_path / "fits"]


def test_a_file_is_not_a_directory(tmp_path):
    (tmp_path / "fits").write_text("notes")
    with pytest.raises(FileExistsError):
        short_batch(directory=tmp_path / "fits")
